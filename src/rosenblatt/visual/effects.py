"""What each column does to the probabilities of a model with association units."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rosenblatt.errors import InputError
from rosenblatt.messages import listed, quoted
from rosenblatt.tables.effects import Curve
from rosenblatt.tables.model import TableModel
from rosenblatt.visual.drawing.canvas import (
    draw_grid,
    head,
    label_axes,
    name_ticks,
    number,
    shortened,
    styled,
)
from rosenblatt.visual.drawing.palette import look

MOST_TICKS = 5


def plot_effect(model: Any, column: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a column's partial dependence: the mean probability if every row had each value in turn.

    Parameters
    ----------
    model : TableModel
        With association units, as `rosenblatt.workflow.train` returns it or `load` reads it.
    column : str, optional
        One of the ten that matter most. By default, the first.
    ax : Axes, optional

    Examples
    --------
    >>> from rosenblatt import AssociationPerceptron
    >>> from rosenblatt.workflow import train
    >>> model = train("example:albatross-condor", AssociationPerceptron()).model
    >>> plot_effect(model, "weight_g").get_xlabel()
    'weight_g'
    """
    effects = model.effects if isinstance(model, TableModel) else None
    if effects is None or not effects.curves:
        raise InputError(
            "This model has no curves. Train an AssociationPerceptron with rosenblatt.workflow.train."
        )
    curves = {curve.column: curve for curve in effects.curves}
    if column is not None and column not in curves:
        raise InputError(f"There is no curve for {quoted(column)}, only for {listed(curves, 10)}.")
    curve = effects.curves[0] if column is None else curves[column]
    ax, key = styled(ax), []
    names = shortened(model.labels.names, 28)
    for position, label in enumerate(model.labels.names):
        if (line := curve.probabilities.get(label)) is None:
            continue
        colour, marker = look(position)
        style: dict[str, Any] = {"color": colour, "marker": marker}
        if curve.places is None:
            ax.plot(line, range(len(line)), linestyle="", markersize=9, **style)
        else:
            ax.plot(curve.places, line, linewidth=2, markersize=4, **style)
        key.append((Line2D([], [], linestyle="", markersize=7, **style), names[position]))
    # One scale for all the model's curves, so that a weak column looks weak.
    top = (
        min(1.1 * max(max(line) for each in effects.curves for line in each.probabilities.values()), 1.02)
        or 1
    )
    # A lone entry in the key, such as "Yes", could be taken for one of the column's values.
    quantity, key = (f"probability of “{key[0][1]}”", []) if len(key) == 1 else ("probability", key)
    (_label_levels if curve.places is None else _label_numbers)(ax, curve, top, quantity)
    head(
        ax,
        f"The effect of {shortened([curve.column, *curves], 36)[0]}",
        "The mean probability, if every row had this value."
        + " These are the classes that it moves most." * (1 < len(key) < len(names)),
        key,
    )
    return ax


def _percent(share: float, _: float) -> str:
    return f"{100 * share:.3g}%"


def _label_levels(ax: Axes, curve: Curve, top: float, quantity: str) -> None:
    name_ticks(ax.yaxis, range(len(curve.values)), shortened(curve.values, 24))
    ax.set(xlim=(-0.02 * top, top), ylim=(len(curve.values) - 0.4, -0.6))
    ax.xaxis.set_major_formatter(_percent)
    ax.tick_params(axis="y", length=0)
    draw_grid(ax, "both")
    label_axes(ax, quantity, "")


def _label_numbers(ax: Axes, curve: Curve, top: float, quantity: str) -> None:
    """The ticks are values from the table, so that dates and units read as they do there."""
    places = np.array(curve.places)
    values = [
        number(float(text), 5) if re.fullmatch(r"-?\d+\.\d{5,}", text) else text for text in curve.values
    ]
    room = min(int(48 / (max(map(len, values)) + 3)), MOST_TICKS)  # a line holds about 48 letters
    ticks = [0]
    for index, place in enumerate(places):
        if place - places[ticks[-1]] >= (np.ptp(places) or 1) / max(room, 1):
            ticks.append(index)
    name_ticks(ax.xaxis, places[ticks], [values[index] for index in ticks])
    ax.set_ylim(-0.02 * top, top)
    ax.yaxis.set_major_formatter(_percent)
    draw_grid(ax)
    label_axes(ax, curve.column, quantity)
