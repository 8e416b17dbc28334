"""Ways to show the rows to a solver that sees only about nine digits. Each suits data that defeat another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.separability.design import Matrix, dense
from rosenblatt.separability.rows import row_scales, scale_rows
from rosenblatt.separability.solving import rational as exact
from rosenblatt.separability.solving.question import Question
from rosenblatt.separability.solving.rational import Vector

MOST_ROTATED = 1000


@dataclass(frozen=True)
class RoundedRows:
    """Rounded rows, and the way back from a direction for them to the question's coordinates."""

    floats: Matrix
    coordinates: Callable[[np.ndarray], Vector]


def by_typical(question: Question) -> RoundedRows:
    """Columns scaled by their typical values, so that outliers do not squash the rest."""
    return RoundedRows(question.rounded[0], lambda found: exact.from_floats(found, question.subspace.free))


def by_largest(question: Question) -> RoundedRows:
    """Columns scaled by their largest values, for those that are mostly next to nothing."""
    floats, factors = question.rounded
    factors = factors.copy()
    factors[: len(question.members)] *= np.abs(question.rows.factors[question.members])
    floats, scales = _levelled(scale_rows(floats, 1 / factors))
    return RoundedRows(floats, lambda found: exact.from_floats(found * scales, question.subspace.free))


def magnified(question: Question) -> RoundedRows:
    """The rows on their principal axes, each at full size, for columns that are collinear up to rounding.

    A witness must cancel even that rounding. Rotating in exact arithmetic makes it a column like any other.
    """
    free = question.subspace.free
    if not 0 < len(free) <= MOST_ROTATED:
        return by_typical(question)
    axes = [exact.from_floats(axis, free) for axis in np.linalg.svd(dense(question.rounded[0]), False)[2]]
    floats, scales = _levelled(
        exact.products(question.vectors(np.arange(question.count)), axes, question.clock)
    )
    return RoundedRows(
        floats, lambda found: exact.combine(map(exact.rational, found * scales), axes, question.clock)
    )


def _levelled(floats: Matrix) -> tuple[Matrix, np.ndarray]:
    scales = row_scales(floats.T)
    floats = floats @ sparse.diags_array(scales)
    return scale_rows(floats, row_scales(floats)), scales
