"""Run the examples of the manual, page by page and in order, in an empty folder.

`pycon` blocks are doctests, `python` blocks are executed, `sh` blocks hold `rosenblatt` commands, and a
block opened with `csv NAME` is saved as that file. `text` blocks are not run.

`released/` holds the examples of the latest release's manual, which must keep working. Never edit them.
"""

import doctest
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt import ClassicPerceptron

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|pycon|sh|csv) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]+)[^)]*\)")
FIGURE = re.compile(r" *-?\d+(\.(?!\.\.)\d*)?(e[-+]\d+)? *")


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


class AnyFigures(doctest.OutputChecker):
    """A better model may print other numbers. All else must be as it was."""

    def check_output(self, want, got, optionflags):
        return super().check_output(want, got, optionflags) or super().check_output(
            FIGURE.sub("#", want), FIGURE.sub("#", got), optionflags
        )


def run_examples(page, command, checker=None):
    if any("onnxruntime" in code for *_, code in blocks(page)):
        pytest.importorskip("onnxruntime")  # it comes late to each new Python
    names = {"__name__": "example"}
    for language, file_name, code in blocks(page):
        if language == "csv":
            Path(file_name).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page.name, page.name, 0)
            runner = doctest.DocTestRunner(checker, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            report = []
            assert runner.run(example, out=report.append, clear_globs=False).failed == 0, "".join(report)
            names = example.globs
        else:
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "rosenblatt"
                outcome = command(*arguments)
                assert outcome.status == 0, f"{line}\n{outcome.err}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, command):
    run_examples(page, command)


@pytest.mark.parametrize("page", sorted(ROOT.glob("tests/released/*/*.md")), ids=lambda page: page.name)
def test_released_examples_still_run(page, command):
    run_examples(page, command, AnyFigures())


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    assert [
        link
        for link in LINK.findall(BLOCK.sub("", page.read_text("utf-8")))
        if not (page.parent / link).exists()
    ] == []


@pytest.fixture(scope="module")
def textbook_rule():
    (code,) = (code for *_, code in blocks(ROOT / "docs/tutorial.md") if "def perceptron(" in code)
    names = {}
    exec(code, names)
    return names["perceptron"]


@pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)
@given(
    seed=st.integers(0, 2**32 - 1),
    shape=st.tuples(st.integers(2, 30), st.integers(1, 12)),
    eta=st.sampled_from([0.25, 1.0, 3.0]),
    epochs=st.integers(1, 20),
)
def test_the_tutorials_rule_learns_the_kernels_weights(textbook_rule, seed, shape, eta, epochs):
    random = np.random.default_rng(seed)
    X = random.integers(-4, 5, shape).astype(float)  # small whole numbers: exact sums, and many ties
    y = random.permutation([0, 1, *random.integers(0, 2, len(X) - 2)])
    w, b = textbook_rule(X, y, eta, epochs)
    model = ClassicPerceptron(eta0=eta, max_iter=epochs).fit(X, y)
    assert (w.tolist(), b) == (model.coef_[0].tolist(), model.intercept_[0])
