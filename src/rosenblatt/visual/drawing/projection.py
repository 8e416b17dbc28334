"""How rows and weights map into the plane that is drawn. It needs no matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.messages import listed, quoted
from rosenblatt.predictors.line import Weights
from rosenblatt.visual.drawing.points import Points, dense

REMAINING = "main remaining direction"
_POWER_STEPS = 60
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Plane:
    """The rows are drawn at `xy`, and the spot p stands for the row `origin + p @ basis`."""

    xy: np.ndarray
    origin: np.ndarray
    basis: np.ndarray
    labels: tuple[str, str]
    note: str = ""
    of_columns: bool = True  # rather than of directions worked out from them

    def rows_at(self, spots: np.ndarray) -> np.ndarray:
        return self.origin + spots @ self.basis

    def restrict(self, weights: Weights) -> Weights:
        """The same scores as a function of the spot: two entries for each row of `coef`.

        A drawn row gets its true score if the plane has all its columns, or was made from these weights.
        """
        return Weights(weights.coef @ self.basis.T, weights.coef @ self.origin + weights.intercept)


def column_plane(points: Points, columns: Sequence[int | str] | None = None) -> Plane:
    """Two columns, by name or position from 0, with any others held at their means.

    A table's only column is drawn against the row's place.
    """
    names = list(points.feature_names)
    if columns is None:
        chosen = list(range(len(names)))[:2]
    elif len(chosen := [_position(column, names) for column in columns]) != 2 or chosen[0] == chosen[1]:
        raise InputError("columns must be two different columns.")
    origin, basis = points.moments[0].copy(), np.zeros((2, len(names)))
    origin[chosen], basis[range(len(chosen)), chosen] = 0, 1
    xy = dense(points.matrix[:, chosen]).astype(float)
    if len(names) == 1:
        return Plane(np.c_[xy, np.arange(1, len(xy) + 1)], origin, basis, (names[0], "rows, in order"))
    others = "column at its mean" if len(names) == 3 else f"{len(names) - 2:,} columns at their means"
    note = f"A slice, with the other {others}." if len(names) > 2 else ""
    return Plane(xy, origin, basis, (names[chosen[0]], names[chosen[1]]), note)


def score_plane(points: Points, scores: np.ndarray, label: str = "score") -> Plane:
    """A score across, so that its boundary is the vertical line at 0, and the main remaining direction up."""
    return fitted_plane(points, np.c_[scores, remaining_direction(points, scores)], (label, REMAINING))


def turning_plane(points: Points, final: np.ndarray, current: np.ndarray) -> Plane:
    """A plane in which the boundaries of two linear scores are both true: for following a run.

    The `final` score runs across, so rows keep their horizontal place throughout. Upwards is the part of
    the `current` score that the final one does not explain, and the line turns upright as that shrinks.
    """
    upwards = unexplained(current, final)
    if not upwards.any():
        upwards = remaining_direction(points, final)
    return fitted_plane(
        points, np.c_[final, upwards], ("score under the final weights", "the rest of the current score")
    )


def fitted_plane(points: Points, xy: np.ndarray, labels: tuple[str, str]) -> Plane:
    """Rows drawn at `xy`. A spot stands for the least-squares guess at a row that is drawn there."""
    centre, means = xy.mean(axis=0), points.moments[0]
    spreads = np.where(xy.std(axis=0) > 0, xy.std(axis=0), 1)
    solver = np.linalg.pinv((xy - centre) / spreads) / spreads[:, None]
    basis = (points.matrix.T @ solver.T).T - np.outer(solver.sum(axis=1), means)
    return Plane(xy, means - centre @ basis, basis, labels, of_columns=False)


def remaining_direction(points: Points, scores: np.ndarray) -> np.ndarray:
    """The first principal component of the standardised columns, less what `scores` explain of them."""
    # Scaled by its deviation alone, a rare word or category would make one row the main direction.
    ranges = dense(points.matrix.max(axis=0) - points.matrix.min(axis=0)).ravel()
    spreads = np.maximum(points.moments[1], ranges / (2 if sparse.issparse(points.matrix) else 8))
    factors = np.divide(1, spreads**2, out=np.zeros_like(spreads), where=spreads > 0)
    # Power iteration needs only products, so sparse rows stay sparse. Centring happens in `unexplained`.
    heights = unexplained(np.random.default_rng(0).standard_normal(len(points)), scores)
    for _ in range(_POWER_STEPS):
        heights = unexplained(points.matrix @ (factors * (points.matrix.T @ heights)), scores)
    return heights


def unexplained(values: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The residuals of a straight-line fit on `scores`, in standard deviations. Zeros if it is perfect."""
    values, scores = values - values.mean(), scores - scores.mean()
    left = values - scores * (scores @ values / (scores @ scores)) if scores.any() else values
    return left / left.std() if left.std() > _NEGLIGIBLE * values.std() else np.zeros(len(values))


def _position(column: int | str, names: list[str]) -> int:
    if column in names:
        return names.index(str(column))
    if isinstance(column, str) or not 0 <= column < len(names):
        raise InputError(
            f"There is no column {quoted(column)}. Give a position from 0, or one of {listed(names, 20)}."
        )
    return column
