"""The columns that matter most."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rosenblatt.errors import InputError
from rosenblatt.models.separator import linear_model
from rosenblatt.tables import TableModel
from rosenblatt.visual.drawing.canvas import draw_grid, head, inks, label_axes, name_ticks, shortened, styled
from rosenblatt.visual.drawing.palette import look
from rosenblatt.visual.drawing.points import Scorer, read_matrix, read_values
from rosenblatt.workflow.influence import Influence, influential_columns, influential_words
from rosenblatt.workflow.loading import around_estimator


def plot_weights(
    model: Any, X: Any, *, top: int = 15, feature_names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Rank a linear model's columns by influence, as the summary of `train` does.

    That is the root mean square change in the scores when a column is shuffled among the rows. For a number
    and two classes it goes by the weight times the standard deviation, and so not by the column's unit.
    A model whose only column is free text gets its words ranked.

    Parameters
    ----------
    model, X, feature_names, ax
        As for `plot_boundary`.
    top : int, default=15
        The most columns to show.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> from rosenblatt.datasets import example
    >>> birds = example("albatross-condor")
    >>> plot_weights(Perceptron().fit(*birds), birds).get_yticklabels()[0].get_text()
    'weight_g'
    """
    is_table = isinstance(model, TableModel)
    if not (model.is_linear if is_table else (line := Scorer(model).weights)):
        raise InputError("Only a linear model has a weight for each column. Try plot_boundary.")
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    is_one_column = is_table and len(model.encoding.spans) == 1
    if is_one_column and (words := influential_words(model, read_values(model, X), top)):
        return draw_influence(words, model, ax, of_words=True)
    matrix, names = read_matrix(X, feature_names, model)
    if not is_table:
        assert line is not None
        model = around_estimator(linear_model(line.coef, line.intercept, model.classes_), names)
    return draw_influence(influential_columns(model, matrix, top), model, ax)


def draw_influence(
    ranked: Sequence[Influence], model: TableModel, ax: Axes | None = None, of_words: bool = False
) -> Axes:
    """A bar for each column. Where a higher number favours a class, it has that class's colour."""
    ax, classes = styled(ax), model.sides
    favoured = {
        name: look(i).colour for i, name in enumerate(classes) if any(each.favours == name for each in ranked)
    }
    colours = [favoured.get(each.favours or "", inks(ax).muted) for each in ranked]
    ax.barh(range(len(ranked)), [each.share for each in ranked], 0.7, color=colours)
    rows = shortened([each.column for each in ranked], 30)
    rows = [
        f"{row} (+{len(each.copies)})" if each.copies else row for row, each in zip(rows, ranked, strict=True)
    ]
    if of_words and (rest := 1 - sum(each.share for each in ranked)) > 1e-9:
        _draw_others(ax, len(rows), rest, ranked[0].share)
        rows.append("(others)")
    name_ticks(ax.yaxis, range(len(rows)), rows)
    spare = max(5 - len(rows), 0) / 2  # keeps a bar or two from filling the picture
    ax.set_ylim(len(rows) - 0.4 + spare, -0.6 - spare)
    ax.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    draw_grid(ax, "x")
    label_axes(ax, "share of the influence on the scores", "")
    total = len(model.encoding.spans) or model.encoding.width
    what = "the side" if model.is_numeric else "the class"
    count = sum(1 + len(each.copies) for each in ranked)
    notes = [f"The {count} strongest of {total:,} columns."] * (count < total)
    notes += ["A number in brackets counts near-copies, which share the bar."] * (count > len(ranked))
    notes += [f"A higher number favours {what} of its colour."] * bool(favoured)
    if of_words:
        notes = [f"A word favours {what} of its colour."]
    names = dict(zip(classes, shortened(classes, 28), strict=True))
    key = [(Patch(color=colour), names[name]) for name, colour in favoured.items()]
    head(ax, f"{'Words' if of_words else 'Columns'} by influence", " ".join(notes), key)
    return ax


def _draw_others(ax: Axes, place: int, share: float, largest: float) -> None:
    """Thousands of rare words can dwarf the strongest, so their bar may run off the picture."""
    ax.barh(place, share, 0.7, color=inks(ax).faint)
    ax.set_xlim(0, 1.05 * max(largest, min(share, 1.3 * largest)))
    words = f"{share:.1%} together" + (" →" if share > ax.get_xlim()[1] else "")
    ax.annotate(words, (0, place), (4, 0), textcoords="offset points", va="center", color=inks(ax).strong)
