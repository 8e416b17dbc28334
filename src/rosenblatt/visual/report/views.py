"""Where the player draws each row under each set of weights. Places run from 0 to 1 on both axes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.ticker import MaxNLocator

from rosenblatt.predictors.line import Weights
from rosenblatt.visual.drawing.canvas import shortened
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.drawing.projection import column_plane, remaining_direction, unexplained

MOST_REGIONS = 12
MOST_NAMED_STRIPS = 20
FARTHEST_LINE = 1.5  # from the middle of the rows, in their extent. Any further would leave them too small.
FARTHEST_TURNING_LINE = 4.0  # where each state has a range of its own, so only its frames pay

Ticks = list[tuple[float, str]]


@dataclass(frozen=True, eq=False)
class View:
    """Row i lies at `spots[i]`, except that under state s its place along `axis` is `moving[s, i]`.

    `lines[s, k]` holds (a, b, c) such that score k at the place (x, y) is a multiple of ax + by + c.
    Without them, the view is a strip for each class.
    """

    spots: np.ndarray
    labels: tuple[str, str]
    ticks: tuple[Ticks, Ticks]
    note: str = ""
    lines: np.ndarray | None = None
    axis: int | None = None
    moving: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))


def choose_view(points: Points, states: Sequence[Weights]) -> View:
    """A view in which every row lies on its true side under every state. The last state is the result."""
    if len(points.feature_names) <= 2 and len(points.class_names) <= MOST_REGIONS:
        return _columns(points, states)
    return _turning(points, states) if len(points.class_names) == 2 else _strips(points, states)


def _columns(points: Points, states: Sequence[Weights]) -> View:
    plane = column_plane(points)
    lines = np.array([np.c_[each.coef, each.intercept] for each in map(plane.restrict, states)])
    box = _reaching(Box.around(plane.xy), lines)
    heights = _ticks(box, 1) if len(points.feature_names) == 2 else []
    spots = (plane.xy - box.low) / box.size
    return View(spots, plane.labels, (_ticks(box, 0), heights), lines=_within(box, lines))


def _turning(points: Points, states: Sequence[Weights]) -> View:
    """The animation's plane: the final score across, and upwards what it leaves of the current score."""
    across = states[-1].scores(points.matrix)[:, 0]
    label = "score under the final weights"
    if not np.ptp(across):
        across, label = remaining_direction(points, across), "main direction"
    heights, lines = [], []
    middle = (across.min() + across.max()) / 2
    upwards = remaining_direction(points, across)
    for state in states:
        scores = state.scores(points.matrix)[:, 0]
        # Weights with no direction of their own, such as the last, keep the view that came before.
        if (rest := unexplained(scores, across)).any():
            upwards = rest
        # Heights have no unit, so each state can have a range of its own, which takes in a nearby line.
        low, high = upwards.min(), upwards.max()
        a, b, c = _plane_through(np.c_[across, upwards], scores)
        crossing = -(a * middle + c) / b if b and len(set(scores > 0)) == 1 else np.inf
        if abs(crossing - (low + high) / 2) < FARTHEST_TURNING_LINE * (high - low):
            low, high = min(low, crossing), max(high, crossing)
        heights.append(0.5 + (upwards - (low + high) / 2) / (high - low or 1))
        lines.append([_plane_through(np.c_[across, heights[-1]], scores)])
    box = Box.around(np.c_[np.r_[across, 0], np.r_[heights[0], 0.5]])
    box = Box(np.array([box.low[0], -0.1]), np.array([box.high[0], 1.1]))
    return View(
        (np.c_[across, heights[0]] - box.low) / box.size,
        (label, "the rest of the current score"),
        (_ticks(box, 0), []),
        f"All {len(points.feature_names):,} features are in play. The view turns with the weights, so rows "
        "slide up and down, and each always lies on its true side of the line.",
        _within(box, np.array(lines)),
        axis=1,
        moving=(np.array(heights) - box.low[1]) / box.size[1],
    )


def _plane_through(xy: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(a, b, c) for scores that are ax + by + c, where x and y are uncorrelated."""
    centred = xy - xy.mean(axis=0)
    squares = np.square(centred).sum(axis=0)
    slopes = (scores - scores[0]) @ centred / np.where(squares > 0, squares, 1)
    return np.r_[slopes, scores.mean() - slopes @ xy.mean(axis=0)]


def _strips(points: Points, states: Sequence[Weights]) -> View:
    count = len(points.class_names)
    own = np.arange(count) == points.labels[:, None]
    places = []
    for state in states:
        scores = state.scores(points.matrix)
        leads = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
        places.append(0.5 + 0.47 * leads / (abs(leads).max() or 1))
    scatter = np.random.default_rng(0).uniform(0.2, 0.8, len(points))
    names = shortened(points.class_names, 20)
    named = range(0, count, -(-count // MOST_NAMED_STRIPS))
    return View(
        np.c_[places[0], 1 - (points.labels + scatter) / count],
        ("score of the row's class − best other score", "true class"),
        (
            [(0.25, "wrong"), (0.5, "0"), (0.75, "right")],
            [(1 - (i + 0.5) / count, names[i]) for i in named],
        ),
        "Each class has a strip. A row is right when its own class's score leads, which puts it to the right "
        "of the line. The scale follows the largest lead.",
        axis=0,
        moving=np.array(places),
    )


def _reaching(rows: Box, lines: np.ndarray) -> Box:
    """Widen the box for the lines that pass the rows by, as in raw units most do."""
    if lines.shape[1] > 1:
        return rows
    normals = lines[:, 0, :2] * rows.size
    lengths = np.hypot(*normals.T)
    scores = lines[:, 0, :2] @ rows.centre + lines[:, 0, 2]
    misses = abs(scores) > 0.45 * abs(normals).sum(axis=1)
    wanted = misses & (abs(scores) < FARTHEST_LINE * lengths)
    beyond = scores[wanted] / lengths[wanted] + 0.08 * np.sign(scores[wanted])
    feet = rows.centre - (beyond / lengths[wanted])[:, None] * normals[wanted] * rows.size
    corners = np.vstack([rows.low, rows.high, feet])
    return Box(corners.min(axis=0), corners.max(axis=0))


def _within(box: Box, lines: np.ndarray) -> np.ndarray:
    """The lines in the box's units. All states get one steepness, so the page can blend them evenly."""
    placed = np.dstack([lines[..., :2] * box.size, lines[..., :2] @ box.low + lines[..., 2]])
    sizes = abs(placed[..., :2]).max(axis=(1, 2))
    sizes = np.where(sizes > 0, sizes, abs(placed).max(axis=(1, 2)))
    return placed / np.where(sizes > 0, sizes, 1)[:, None, None]


def _ticks(box: Box, axis: int) -> Ticks:
    low, high, size = box.low[axis], box.high[axis], box.size[axis]
    long = not 1e-3 < max(abs(low), abs(high)) < 1e6
    values = MaxNLocator(3 if long else 6, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [
        ((value - low) / size, f"{value if abs(value) > 1e-9 * size else 0:.12g}".replace("-", "−"))
        for value in map(float, values)
        if low <= value <= high
    ]
