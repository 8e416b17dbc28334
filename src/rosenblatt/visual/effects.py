"""What each column does to the predictions of a model with association units."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rosenblatt.errors import InputError
from rosenblatt.messages import listed, quoted
from rosenblatt.tables.measured.effects import Curve, Effects
from rosenblatt.tables.model import TableModel
from rosenblatt.visual.drawing.canvas import (
    draw_grid,
    head,
    inks,
    label_axes,
    name_ticks,
    number,
    quantity_tick,
    shortened,
    styled,
)
from rosenblatt.visual.drawing.palette import look
from rosenblatt.workflow.effects.cutoff import Cutoff

MOST_TICKS = 5
_HOLLOW: dict[str, Any] = {"markerfacecolor": "none", "linestyle": "--", "linewidth": 1}


def plot_effect(model: Any, column: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the model's mean probability or prediction in the rows that have each value of a column.

    Hollow marks show the partial dependence, which holds all else equal, where the table has such rows.

    Parameters
    ----------
    model : TableModel
        With association units, as `rosenblatt.workflow.train` returns it or `load` reads it.
    column : str, optional
        One of the ten that matter most, or a near-copy of one. By default, the first.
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
            "This model has no curves. Train association units or an ensemble with rosenblatt.train."
        )
    curves = {curve.column: curve for curve in effects.curves}
    if column is not None and column not in curves:
        raise InputError(f"There is no curve for {quoted(column)}, only for {listed(curves, 10)}.")
    curve = effects.curves[0] if column is None else curves[column]
    ax, key = styled(ax), []
    names = shortened(labels := model.labels.names or [model.target], 28)
    for position, label in enumerate(labels):
        if (line := curve.probabilities.get(label)) is None:
            continue
        colour, marker = look(position)
        style: dict[str, Any] = {"color": colour, "marker": marker}
        _draw_line(ax, curve, line, style)
        if alone := curve.all_else_equal.get(label):
            _draw_line(ax, curve, alone, style | _HOLLOW)
        key.append((Line2D([], [], linestyle="", markersize=7, **style), names[position]))
    low, high = _scale(effects, model.is_numeric)
    note = _note(curve, effects) + " These are the classes that it moves most." * (1 < len(key) < len(names))
    quantity, look_of_all = "probability", {"color": inks(ax).muted, "marker": "o"}
    if len(key) == 1:  # a lone entry in the key, such as "Yes", could be taken for one of the column's values
        quantity = f"predicted {key[0][1]}" if model.is_numeric else f"probability of “{key[0][1]}”"
        look_of_all, key = style, []
    if curve.all_else_equal:
        solid: dict[str, Any] = {"linestyle": "", "markersize": 7, **look_of_all}
        key += [(Line2D([], [], **solid), "these rows")] * (not key)
        key.append((Line2D([], [], **solid, markerfacecolor="none"), "all else equal"))
    if (cutoff := Cutoff.of(model)) and cutoff.probability < high:
        key.append(draw_cutoff(ax, cutoff, upright=curve.places is None))
    (_label_levels if curve.places is None else _label_numbers)(ax, curve, (low, high), quantity)
    (ax.xaxis if curve.places is None else ax.yaxis).set_major_formatter(
        quantity_tick if model.is_numeric else _percent
    )
    head(ax, f"The effect of {shortened([curve.column, *curves], 36)[0]}", note, key)
    return ax


def _scale(effects: Effects, is_numeric: bool) -> tuple[float, float]:
    """One for all the model's curves, so that a weak column looks weak."""
    lines = (
        own
        for each in effects.curves
        for own in (*each.probabilities.values(), *each.all_else_equal.values())
    )
    means = [mean for line in lines for mean in line if mean is not None]
    low, high = min(means), max(means)
    if is_numeric:
        room = 0.06 * (high - low or abs(high) or 1)
        return low - room, high + room
    top = min(1.1 * high, 1.02) or 1
    return -0.02 * top, top


def draw_cutoff(ax: Axes, cutoff: Cutoff, upright: bool) -> tuple[Line2D, str]:
    """Mark it on an axis of probabilities, and return the entry for the key."""
    draw = ax.axvline if upright else ax.axhline
    line = draw(cutoff.probability, color=inks(ax).strong, linestyle=":", linewidth=1.5, gid="cutoff")
    return line, f"cut-off {cutoff.percent}"


def _draw_line(ax: Axes, curve: Curve, line: tuple[float | None, ...], style: dict[str, Any]) -> None:
    shares = np.array(line, float)
    if curve.places is None:
        ax.plot(shares, range(len(line)), markersize=9, **style)[0].set_linestyle("")
    else:
        ax.plot(curve.places, shares, markersize=4, linewidth=2)[0].set(**style)


def _note(curve: Curve, effects: Effects) -> str:
    if curve.rows is None:
        return "The mean probability, if every row had this value."
    lead = f"The model's mean in the rows {'with' if curve.places is None else 'at or near'} each value."
    groups = ((first, *rest) for first, rest in effects.copies.items())
    if copies := [name for own in groups if curve.column in own for name in own if name != curve.column]:
        more = f" and {len(copies) - 1} more" * (len(copies) > 1)
        return (
            f"{lead} It is a near-copy of {shortened(copies, 30)[0]}{more}, so the effect is theirs together."
        )
    other = curve.goes_with and shortened([curve.goes_with], 30)[0]
    if not curve.all_else_equal:
        return (
            f"{lead} They differ in {other} too, and too few are alike to hold all else equal."
            if other
            else lead
        )
    why = f" The two can differ, as these rows differ in {other} too." if other else ""
    gaps = any(None in line for line in curve.all_else_equal.values())
    return f"{lead} “All else equal” gives every row that value{', where such rows exist' * gaps}.{why}"


def _percent(share: float, _: float) -> str:
    return f"{100 * share:.3g}%"


def _label_levels(ax: Axes, curve: Curve, scale: tuple[float, float], quantity: str) -> None:
    name_ticks(ax.yaxis, range(len(curve.values)), shortened(curve.values, 24))
    ax.set(xlim=scale, ylim=(len(curve.values) - 0.4, -0.6))
    ax.locator_params(axis="x", nbins=MOST_TICKS)
    ax.tick_params(axis="y", length=0)
    draw_grid(ax, "both")
    label_axes(ax, quantity, "")


def _label_numbers(ax: Axes, curve: Curve, scale: tuple[float, float], quantity: str) -> None:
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
    ax.set_ylim(*scale)
    draw_grid(ax)
    label_axes(ax, curve.column, quantity)
