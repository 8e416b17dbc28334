"""The proof that two classes can be separated, or cannot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from scipy.spatial import ConvexHull

from rosenblatt.datasets import Dataset
from rosenblatt.errors import InputError
from rosenblatt.messages import counted
from rosenblatt.predictors.line import Weights
from rosenblatt.separability import Separability, check_separability
from rosenblatt.separability.clock import Clock
from rosenblatt.separability.design import read_design
from rosenblatt.visual.boundary import draw_straight, frame
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import Key, head, inks, number, styled
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import look
from rosenblatt.visual.drawing.points import Points, read_points
from rosenblatt.visual.drawing.projection import (
    REMAINING,
    column_plane,
    fitted_plane,
    remaining_direction,
    score_plane,
)


def plot_separability(
    X: Any,
    y: Any = None,
    result: Separability | None = None,
    *,
    positive: Any = None,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the empty band between separable classes, or else the witness rows whose hulls cross.

    Parameters
    ----------
    X, y, feature_names, ax
        As for `plot_boundary`. A data frame may have categorical columns.
    result : Separability, optional
        What `check_separability` found for these rows. By default it is called, for the widest margin.
    positive : label, optional
        The class to set against the rest.

    Examples
    --------
    >>> from rosenblatt.datasets import example
    >>> plot_separability(example("xor")).get_title("left")
    'Not separable: the hulls cross'
    """
    if isinstance(X, Dataset):
        X, y, feature_names = X.X, X.y, feature_names or X.feature_names
    if result is None and isinstance(X, Points):
        position = None if positive is None else X.class_position(positive)
        result = check_separability(X.matrix, X.labels, positive=position, margin=True)
    elif result is None:
        result = check_separability(X, y, positive=positive, margin=True)
    if hasattr(X, "columns"):
        design = read_design(X, fit_intercept=True, clock=Clock())
        X, feature_names = design.values, feature_names or design.names
    everything = read_points(X, y, feature_names)
    if len(everything.class_names) < 2:
        raise InputError("y has only one class, so there is nothing to separate.")
    if len(everything.feature_names) != len(result.feature_names):
        raise InputError("result was not found for these columns. Leave it out, or pass the same X.")
    # The labels of `Points` are positions, so a result found for them names a position.
    by_position = isinstance(X, Points) and not isinstance(result.positive, str)
    everything = everything.against_rest(
        int(result.positive) if by_position else everything.class_position(result.positive)
    )

    ax = styled(ax)
    title, note, key = (_draw_band if result.separable else _draw_witness)(ax, everything, result)
    head(ax, title, note, [*marks.class_key(everything.class_names), *key])
    return ax


def _draw_band(ax: Axes, everything: Points, result: Separability) -> tuple[str, str, Key]:
    assert result.coef is not None and result.intercept is not None
    length = np.linalg.norm(result.coef)
    weights = Weights(result.coef[None] / length, np.array([result.intercept / length]))
    distances = everything.matrix @ weights.coef[0] + weights.intercept[0]
    margin = abs(distances).min()
    nearest = np.array([abs(distances).argmin()]) if result.support_rows is None else result.support_rows
    drawn = everything.sample(keep=nearest)
    points = everything.take(drawn)
    if len(points.feature_names) <= 2:
        plane = column_plane(points)
        weights, note = plane.restrict(weights), ""
    else:
        plane = score_plane(points, distances[drawn], "distance from the hyperplane")
        weights = Weights(np.array([[1.0, 0.0]]), np.zeros(1))
        note = f"All {len(points.feature_names):,} features, seen along the hyperplane."
    box = frame(ax, plane)
    draw_straight(ax, box, weights)
    normal, offset = weights.coef[0], weights.intercept[0]
    ax.add_patch(
        Polygon(box.band(normal, offset, margin), color=inks(ax).ground, linewidth=0, zorder=0.5, gid="band")
    )
    edges = [box.segment(normal, offset + side) for side in (-margin, margin)]
    ax.add_collection(
        LineCollection(edges, colors=inks(ax).muted, linewidths=1, linestyles="--", zorder=1), autolim=False
    )
    marks.draw_rows(ax, plane.xy, points.labels, 2)
    marks.draw_rings(ax, plane.xy[np.searchsorted(drawn, nearest)], len(points))
    if margin < 0.004 * abs(normal) @ box.size:
        note += " The band is too thin to see at this scale."
    widest, row = ("", "nearest row") if result.margin is None else ("widest ", "supporting row")
    band = Patch(facecolor=inks(ax).ground, edgecolor=inks(ax).muted, linestyle="--")
    return (
        f"Separable, with a {widest}margin of {number(margin)}",
        f"{note} {marks.sample_note(len(points), len(everything))}",
        [(band, "empty band"), marks.ring_key(ax, counted(len(nearest), row))],
    )


def _draw_witness(ax: Axes, everything: Points, result: Separability) -> tuple[str, str, Key]:
    assert result.witness_rows is not None and result.witness_weights is not None
    drawn = everything.sample(keep=result.witness_rows)
    points, witness = everything.take(drawn), np.searchsorted(drawn, result.witness_rows)
    plane = column_plane(points)
    note = "No line has the marked point on both sides."
    if len(points.feature_names) > 2:
        across = remaining_direction(points, np.zeros(len(points)))
        plane = fitted_plane(
            points, np.c_[across, remaining_direction(points, across)], ("main direction", REMAINING)
        )
        note = f"The marked point lies in both hulls in all {len(points.feature_names):,} features."
    elif len(points.feature_names) == 1:
        # Heights mean nothing here, and hulls of different heights would not be seen to cross.
        heights = np.where(np.isin(np.arange(len(points)), witness), 0, plane.xy[:, 1])
        plane = replace(
            plane, xy=np.c_[plane.xy[:, 0], heights], labels=(plane.labels[0], "witness, then other rows")
        )
    box = Box.around(plane.xy)
    zoom = 2.5 * (np.ptp(plane.xy[witness], axis=0) / box.size).max()
    if 0 < zoom < 0.7:
        centre = Box.around(plane.xy[witness]).centre
        box = Box(centre - zoom * box.size / 2, centre + zoom * box.size / 2)
        note += " Zoomed in on the witness."
    marks.show_box(ax, box, plane.labels)
    sides, shares = points.labels[witness], np.array(result.witness_weights, float)
    faded = marks.draw_rows(ax, plane.xy, points.labels, 2, alpha=0.3)
    for side, rows in enumerate(faded):
        colour, marker = look(side)
        own = plane.xy[witness[sides == side]]
        area = max(1.6 * rows.get_sizes()[0], 30)
        x, y = own.T
        ax.scatter(
            x,
            y,
            area,
            colour,
            marker=marker,
            edgecolors=inks(ax).strong,
            linewidths=1,
            zorder=5,
            gid="witness",
        )
        if len(own):
            hull = Polygon(
                _hull(own), facecolor=(colour, 0.22), edgecolor=colour, linewidth=2.2, zorder=4, gid="hull"
            )
            ax.add_patch(hull)
    key = [marks.ring_key(ax, counted(len(witness), "witness row"))]
    sampled = marks.sample_note(len(points), len(everything))
    if not np.allclose(np.bincount(sides, shares, 2), 1):
        note = "With their signs, a weighted sum of the witness rows is zero."
        if len(witness) == 1:
            note = "The witness lies at the origin, and so scores 0 under any weights."
        return "Not separable by a hyperplane through the origin", f"{note} {sampled}", key
    crossing = shares @ plane.xy[witness] / 2
    style: dict[str, Any] = {
        "ls": "",
        "marker": "x",
        "markersize": 9,
        "markeredgewidth": 2.2,
        "color": inks(ax).strong,
    }
    ax.plot(*crossing, zorder=6, gid="crossing", **style)
    verb = "meet" if result.kind == "quasi-complete" else "cross"
    title = f"Not separable: the hulls {verb}" if result.exact else "The classes touch within rounding"
    return title, f"{note} {sampled}", [*key, (Line2D([], [], **style), "in both hulls")]


def _hull(xy: np.ndarray) -> np.ndarray:
    if len(xy) < 4:
        return xy
    # Joggling lets Qhull take points that lie on one line.
    spread = np.where(np.ptp(xy, axis=0) > 0, np.ptp(xy, axis=0), 1)
    return xy[ConvexHull((xy - xy[0]) / spread, qhull_options="QJ").vertices]
