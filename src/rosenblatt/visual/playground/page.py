"""Write the playground: its sets of points and its first settings go into the page as data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from rosenblatt.datasets import Dataset
from rosenblatt.destinations import StrPath, atomic_write
from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.models.base.settings import is_number
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.training.linear.classic import Ties
from rosenblatt.visual.drawing.palette import MARKERS
from rosenblatt.visual.page import Assets, in_frame
from rosenblatt.visual.playground import presets
from rosenblatt.workflow.start import Start

RULES = {"classic": "Classic", "pocket": "Pocket", "averaged": "Averaged + margin", "adaline": "Adaline"}
SETTING_RANGE = (1e-40, 1e6)  # of a step or a margin. Adaline's step is tiny where the values are huge.
TITLE = "Perceptron playground"

_SCRIPTS = (
    *("numbers.js", "trainer.js", "geometry.js", "address.js", "run.js"),  # these draw nothing
    *("words.js", "board.js", "editor.js", "lane.js", "playground.js", "controls.js"),
)
_ASSETS = Assets(__package__, "playground.css", _SCRIPTS)


@dataclass(frozen=True, eq=False, repr=False)
class Playground:
    """A self-contained page. It shows in a notebook, and `save` writes it to a file.

    Attributes
    ----------
    html : str
    notices : tuple of str
        What was chosen or left out in reading the table.
    """

    html: str
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join(["<Playground>", *self.notices])

    def save(self, path: StrPath) -> None:
        """Write the page to an .html file."""
        check_output(path)
        with atomic_write(path) as scratch:
            scratch.write_text(self.html, "utf-8", newline="\n")

    def _repr_html_(self) -> str:
        return in_frame(self.html, TITLE)


def check_output(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The playground is a web page. End the name {path} in .html.")


def play(
    X: Any = None,
    y: Any = None,
    *,
    across: str | int | None = None,
    up: str | int | None = None,
    positive: Any = None,
    rule: str | Sequence[str] = "classic",
    eta0: float | None = None,
    ties: Ties = "negative",
    start: Sequence[float] | None = None,
    title: str = TITLE,
    reading: ReadOptions | None = None,
    columns: ColumnOptions | None = None,
) -> Playground:
    """A page on which to add and drag points, and watch four learning rules work on them.

    Parameters
    ----------
    X, y : arrays or data frames, optional
        Without `y`, `X` is a Dataset, or any table that `train` reads. Without either, the page opens on its
        presets. Of more than 500 rows, it holds a sample.
    across, up : str or int, optional
        The two columns, by name or by position from 1. By default, the first that hold numbers.
    positive : label, optional
        The class that w points to. With more than two classes it stands against the rest, and defaults
        to the first.
    rule : {"classic", "pocket", "averaged", "adaline"}, or a list of two, default="classic"
        Two run side by side.
    eta0 : float, optional
        The step. By default 1, or for Adaline one that suits the points. The averaged rule sets its own.
    ties : {"negative", "positive", "mistake"}, default="negative"
        As in `ClassicPerceptron`.
    start : list of float, optional
        The first weights: w₁, w₂ and then the bias.
    title : str
    reading, columns : ReadOptions, ColumnOptions, optional
        How to read a table, and which column is its target.

    Examples
    --------
    >>> from rosenblatt.datasets import example
    >>> play(example("and"), ties="positive", eta0=0.1, start=[0.3, -0.1, -0.2])
    <Playground>
    """
    settings = {"rules": _rules(rule, eta0), "ties": ties, "exact": True}
    ClassicPerceptron(ties=ties)._check_settings()
    offered = presets.built_in()
    if y is not None or isinstance(X, Dataset):
        offered = {"table": presets.from_arrays(X, y, (across, up), positive), **offered}
    elif X is not None:
        offered = {"table": presets.from_table(X, (across, up), positive, reading, columns), **offered}
    elif (across, up, positive) != (None, None, None):
        choices = Setting("across"), ", ", Setting("up"), " and ", Setting("positive")
        raise InputError(*choices, " choose from a table, and none was given.")
    name, first = next(iter(offered.items()))
    if start is not None:
        offered[name] = replace(first, start=_start(start, first.points.feature_names))
    data = {
        "settings": settings,
        "presets": {name: {"note": each.note, "state": each.state()} for name, each in offered.items()},
        "markers": MARKERS[:2],
        "mostPoints": presets.MOST_POINTS,
        "longestName": presets.LONGEST_NAME,
        "largest": presets.LARGEST,
        "settingRange": SETTING_RANGE,
    }
    text = htmlsafe_json_dumps(data, separators=(",", ":"))
    page = _ASSETS.render("playground.html", title=title, presets=offered, rules=RULES, data=text)
    return Playground(page, first.notices)


def _rules(rule: str | Sequence[str], eta0: float | None) -> list[dict[str, Any]]:
    names = [rule] if isinstance(rule, str) else list(rule)
    if not (1 <= len(names) <= 2 and all(name in RULES for name in names)):
        raise InputError(Setting("rule"), f" takes one or two of {', '.join(RULES)}.")
    low, high = SETTING_RANGE
    if eta0 is not None and not (is_number(eta0) and low <= eta0 <= high):
        raise InputError(Setting("eta0"), f" must be a number from {low:g} to {high:g}, not {eta0!r}.")
    return [{"name": name, "setting": None if name == "averaged" else eta0 and float(eta0)} for name in names]


def _start(given: Sequence[float], features: Sequence[str]) -> list[float]:
    weights = Start.of(given, features, 2).weights[0]
    if abs(weights).max() > presets.LARGEST**2:
        raise InputError(Setting("start"), f" takes numbers up to {presets.LARGEST**2:g} in size.")
    return weights.tolist()
