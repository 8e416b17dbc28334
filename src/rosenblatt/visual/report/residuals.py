"""How far the predictions of a number lie from the truth, in the measured rows."""

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.messages import figure
from rosenblatt.tables.measured.intervals import USUAL_COVERAGE
from rosenblatt.tables.model import TableModel
from rosenblatt.visual.drawing.canvas import (
    draw_grid,
    head,
    inks,
    label_axes,
    quantity_tick,
    shortened,
    styled,
)
from rosenblatt.visual.drawing.palette import COLOURS
from rosenblatt.visual.drawing.points import MOST_DRAWN
from rosenblatt.workflow.metrics import Residuals

FAR = 3  # times the range of nearly all the values. One wild target would squeeze the others into a line


def draw_predicted(residuals: Residuals, model: TableModel, ax: Axes | None = None) -> Axes:
    ax, target, found = styled(ax), shortened([model.target], 30)[0], residuals.metrics()
    predictions, truth = _drawn(residuals)
    note = _scatter(ax, predictions, truth, f"predicted {target}", f"true {target}")
    ends = [predictions.min(), predictions.max()]
    (ideal,) = ax.plot(ends, ends, color=inks(ax).strong, linestyle="--", linewidth=1)
    head(
        ax,
        "Predicted against true" if found.r2 is None else f"R² is {found.r2:.3f}",
        note,
        [(ideal, "ideal")],
    )
    return ax


def draw_residuals(residuals: Residuals, model: TableModel, ax: Axes | None = None) -> Axes:
    ax, key = styled(ax), []
    predictions, truth = _drawn(residuals)
    across = f"predicted {shortened([model.target], 30)[0]}"
    note = _scatter(ax, predictions, truth - predictions, across, "true − predicted")
    ax.axhline(0, color=inks(ax).strong, linestyle="--", linewidth=1)
    if model.intervals and model.intervals.can_reach(USUAL_COVERAGE):
        widths = model.intervals.half_widths(places := np.sort(predictions), USUAL_COVERAGE)
        upper, _ = ax.plot(places, np.c_[widths, -widths], color=COLOURS[1], linewidth=1.5)
        key.append((upper, f"{USUAL_COVERAGE:.0%} interval"))
    head(ax, f"The RMSE is {figure(residuals.loss**0.5)}", note, key)
    return ax


def _drawn(residuals: Residuals) -> tuple[np.ndarray, np.ndarray]:
    rows = residuals.sample.sort("draw").head(MOST_DRAWN)
    return rows["prediction"].to_numpy(), rows["truth"].to_numpy()


def _scatter(ax: Axes, across: np.ndarray, up: np.ndarray, *labels: str) -> str:
    """Return the note for the picture."""
    low, high = np.quantile(up, [0.01, 0.99])
    shown = (abs(up - (low + high) / 2) <= FAR * (high - low)) | (low == high)
    size, alpha = (26, 0.8) if len(up) < 300 else (9, 0.35)
    ax.scatter(across[shown], up[shown], size, COLOURS[0], alpha=alpha, linewidths=0)
    ax.locator_params(nbins=5)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(quantity_tick)
    draw_grid(ax, "both")
    label_axes(ax, *labels)
    note = f"A sample of {MOST_DRAWN:,} rows." if len(up) == MOST_DRAWN else "Each point is a row."
    return note if shown.all() else f"{note} Far outside the picture: {np.count_nonzero(~shown):,}."
