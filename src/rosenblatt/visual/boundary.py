"""Rows, the regions in which each class is predicted, and the boundary between them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from rosenblatt.predictors.line import Weights
from rosenblatt.scores import winners
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import head, inks, name_classes, share, shortened, styled
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import TINT, look
from rosenblatt.visual.drawing.points import Points, Scorer, read_points
from rosenblatt.visual.drawing.projection import (
    Plane,
    column_plane,
    fitted_plane,
    remaining_direction,
    score_plane,
)

_GRID = 220
_CELLS_AT_ONCE = 2**22


def plot_boundary(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    columns: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows, the decision regions, the boundary and its normal w, and ring the wrong rows.

    With more than two columns the axes are made from the scores, so that the boundary is the true one.

    Parameters
    ----------
    model : fitted classifier or TableModel
    X : array, sparse matrix, data frame or Dataset
        For a TableModel, anything that it predicts from, such as a path.
    y : array, optional
        Needed unless `X` is a Dataset, or a TableModel's table with its target column.
    columns : two names or positions from 0, optional
        Draw the slice through these columns instead, with the others held at their means.
    feature_names : list of str, optional
        For an `X` that has none.
    ax : Axes, optional
        By default, those of a new pyplot figure.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> from rosenblatt.datasets import example
    >>> birds = example("albatross-condor")
    >>> plot_boundary(Perceptron().fit(*birds), birds).get_xlabel()
    'weight_g'
    """
    everything, scorer = read_points(X, y, feature_names, model), Scorer(model)
    scores = scorer(everything.matrix)
    wrong = scorer.predicted(scores) != everything.labels
    drawn = everything.sample()
    points, scores = everything.take(drawn), scores[drawn]
    if needs_strips(points) and columns is None:
        ax = styled(ax)
        xy, key = _draw_strips(ax, points, scores), []
        note = f"A row is right if its own class leads. {name_classes(ax.yaxis, points.class_names)}"
    else:
        plane, weights = choose_plane(points, scorer, scores, columns)
        ax = styled(ax)
        box = frame(ax, plane)
        if weights is None:
            _draw_curved(ax, box, scorer, plane)
        else:
            draw_straight(ax, box, weights)
        if weights is not None and scorer.weights is not None and len(weights.coef) == 1:
            for ends in box.borders(weights):
                marks.draw_normal(ax, ends, weights.coef[0], plane.xy)
        xy, note, key = plane.xy, plane.note, marks.class_key(points.class_names)
        if columns is not None and note:
            note += " Rings judge the whole row, which may lie off the slice."
    marks.draw_rows(ax, xy, points.labels, len(points.class_names))
    marks.draw_rings(ax, xy[wrong[drawn]], len(xy))
    if scores.shape[1] == 1 and not scores.all():
        tied = shortened(points.class_names, 28)[scorer.predicted(np.zeros(1))[0]]
        note += f" A row on the line is a tie, and is predicted as “{tied}”."
    if scorer.has_threshold and columns is None and len(points.feature_names) > 2:
        note += " Scores are shown less the threshold."
    note += f" {marks.sample_note(len(points), len(everything))}"
    if wrong.any():
        key.append(marks.ring_key(ax, f"{wrong.sum():,} wrong"))
    head(ax, f"{share(1 - wrong.mean())} of {len(wrong):,} rows right", note, key)
    return ax


def needs_strips(points: Points) -> bool:
    """Whether no plane can show the true regions."""
    return len(points.feature_names) > 2 and len(points.class_names) > 3


def choose_plane(
    points: Points, scorer: Scorer, scores: np.ndarray, columns: Sequence[int | str] | None
) -> tuple[Plane, Weights | None]:
    """The plane, and the model as weights in it, unless its boundaries are curved there."""
    if columns is not None or len(points.feature_names) <= 2:
        plane = column_plane(points, columns)
        return plane, scorer.weights and plane.restrict(scorer.weights)
    note = f"All {len(points.feature_names):,} features, in a view where the boundary is exact."
    if scores.shape[1] == 1:
        plane, coef = score_plane(points, scores[:, 0]), np.array([[1.0, 0.0]])
    else:
        # Only the differences of three scores matter, and there are two of them.
        first, second, third = shortened(points.class_names, 14)
        labels = f"score of {second} − score of {first}", f"score of {third} − mean of the others"
        plane = fitted_plane(points, scores @ np.array([[-1, -0.5], [1, -0.5], [0, 1]]), labels)
        coef = np.array([[-0.5, 0], [0.5, 0], [0, 1]])
    if scorer.weights and not scorer.weights.coef.any():  # there is no boundary, in any view
        return plane, plane.restrict(scorer.weights)
    return replace(plane, note=note), Weights(coef, np.zeros(len(coef)))


def frame(ax: Axes, plane: Plane) -> Box:
    """Show the rows and, where the axes are scores, their zero."""
    box = Box.around(plane.xy if plane.of_columns else np.vstack([plane.xy, [0, 0]]))
    marks.show_box(ax, box, plane.labels)
    return box


def draw_straight(ax: Axes, box: Box, weights: Weights) -> None:
    marks.draw_regions(ax, box.regions(weights))
    lines = LineCollection(
        box.borders(weights), colors=inks(ax).strong, linewidths=1.8, zorder=3.5, gid="boundary"
    )
    ax.add_collection(lines, autolim=False)


def _draw_curved(ax: Axes, box: Box, scorer: Scorer, plane: Plane) -> None:
    across, up = np.meshgrid(*np.linspace(box.low, box.high, _GRID).T)
    spots, step = np.c_[across.ravel(), up.ravel()], max(_CELLS_AT_ONCE // len(plane.origin), 1)
    scores = np.vstack([scorer(plane.rows_at(spots[i : i + step])) for i in range(0, len(spots), step)])
    predicted = np.unique(winners(scores))
    if scores.shape[1] == 1:
        scores = np.c_[np.zeros(len(scores)), scores]
    for position in predicted:
        # Contours of the lead are smooth, where those of the prediction would show the grid.
        lead = _leads(scores, np.full(len(scores), position)).reshape(across.shape)
        if len(predicted) == 1:
            lead = np.ones_like(lead)
        else:
            ax.contour(across, up, lead, [0], colors=inks(ax).strong, linewidths=1.5, zorder=3.5).set_gid(
                "boundary"
            )
        region = ax.contourf(
            across, up, lead, [0, np.inf], colors=look(position).colour, alpha=TINT, zorder=0
        )
        region.set_gid(f"region {position}")


def _leads(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How far each row's score for its label is above the best of the others."""
    own = np.arange(scores.shape[1]) == labels[:, None]
    return scores[own] - np.where(own, -np.inf, scores).max(axis=1)


def _draw_strips(ax: Axes, points: Points, scores: np.ndarray) -> np.ndarray:
    """A strip for each class, with its lead across. Return the rows' places."""
    leads, count = _leads(scores, points.labels), len(points.class_names)
    heights = remaining_direction(points, leads)
    for position in np.unique(points.labels):
        own = points.labels == position
        heights[own] = 0.64 * ((heights[own].argsort().argsort() + 0.5) / own.sum() - 0.5)
    xy = np.c_[leads, points.labels + heights]
    box = Box.around(np.vstack([xy, [0, 0]]))
    marks.show_box(ax, box, ("score of the row's class − best other score", "true class"))
    strips = [Box(np.array([0, i - 0.46]), np.array([box.high[0], i + 0.46])).corners for i in range(count)]
    marks.draw_regions(ax, strips)
    ax.axvspan(box.low[0], 0, color=inks(ax).faint, alpha=0.35, linewidth=0, zorder=0)
    ax.axvline(0, color=inks(ax).strong, linewidth=1.8, zorder=3.5, gid="boundary")
    ax.set_ylim(count - 0.5, -0.5)
    return xy
