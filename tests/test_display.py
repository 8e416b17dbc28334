import html
from pathlib import Path

import pandas as pd
import pytest

import rosenblatt
from rosenblatt.cli.spelling import with_flags
from rosenblatt.display import text_lines
from rosenblatt.workflow import inspect

NASTY = "<b>$1$\x1b[31m"
BIRDS = pd.DataFrame({NASTY: [9.5, 1.25, 8.0, 2.5] * 3, "bird": [f"{NASTY}gull", "owl"] * 6})


def shown_in_notebook(result):
    page = result._repr_html_()
    assert page.count("<") == 2 and page.startswith("<pre") and page.endswith("</pre>")
    return html.unescape(page[page.index(">") + 1 : -len("</pre>")])


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("train birds.csv", lambda model: rosenblatt.train("birds.csv")),
        ("train birds.csv --model classic", lambda model: rosenblatt.train("birds.csv", "classic")),
        ("train birds.csv --cv 2", lambda model: rosenblatt.train("birds.csv", cv=2).summary),
        ("evaluate model birds.csv", lambda model: rosenblatt.evaluate(model, "birds.csv")),
        ("update model birds.csv -o new", lambda model: rosenblatt.update(model, "birds.csv")),
        ("check birds.csv --margin", lambda model: rosenblatt.check("birds.csv", margin=True)),
        ("inspect model", inspect),
    ],
)
def test_a_result_shows_what_the_command_prints(line, call, command):
    BIRDS.to_csv("birds.csv", index=False)
    command("train", "birds.csv", "-o", "model")
    result, printed = call(rosenblatt.load("model")), command(*line.split()).out
    assert "<b>$1$\\x1b[31m" in printed
    assert f"{result}\n".endswith(printed)
    assert str(result) == repr(result) == shown_in_notebook(result)
    assert "\x1b" not in repr(result)


def test_notices_come_first_and_settings_are_spelled_for_the_caller():
    result = rosenblatt.train("example:xor", "classic", max_iter=2)
    assert repr(result).startswith('example:xor: the target is the last column, "xor" (target=...).\n')
    assert "it reached max_iter." in repr(result) and "--" not in repr(result)
    assert "it reached --max-iter." in "\n".join(text_lines(result.layout(), with_flags))


def test_predictions_show_their_first_rows():
    result = rosenblatt.predict(rosenblatt.train(BIRDS).model, BIRDS, carry=[1])
    lines = shown_in_notebook(result).splitlines()
    assert lines[0] == "Predictions for 12 rows:" and lines[-1] == "  and 2 more, in its frame"
    assert [line.split() for line in lines[2:4]] == [["9.5", "<b>$1$\\x1b[31mgull"], ["1.25", "owl"]]


def test_explanations_turn_into_a_frame_with_a_line_for_every_row():
    model = rosenblatt.train({"kg": [9, 1, 8, 2], "bird": ["gull", "owl"] * 2}).model
    found = model.explain({"kg": [1, 5]})  # the second is an average row
    assert found.to_frame().select("row", "prediction", "column", "value", "contribution").rows() == [
        (0, "owl", "kg", "1", found[0].reasons[0].contribution),
        (1, found[1].prediction, None, None, None),
    ]


def test_a_step_table_says_which_cells_got_an_apostrophe(command):
    Path("signs.csv").write_text("x,y\n1,=a\n-1,=b\n", "utf-8")
    outcome = command("train", "signs.csv", "--model", "classic", "--steps", "steps.csv")
    assert "'=a" in Path("steps.csv").read_text("utf-8") and "apostrophe" in outcome.err
    command("train", "signs.csv", "--model", "classic", "--steps", "steps.csv", "--no-escape-formulas")
    assert ",=a" in Path("steps.csv").read_text("utf-8")
