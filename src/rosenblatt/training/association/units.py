"""A trained layer of units, the line beside it, and the scores that they give together."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rosenblatt.kernels.association.learning import add_unit_scores
from rosenblatt.kernels.base.classes import LANES
from rosenblatt.threads import map_ahead
from rosenblatt.training.association.inputs import bounded
from rosenblatt.training.association.wiring import ROWS_PER_CALL, Wiring
from rosenblatt.training.blocks import Matrix, aligned, read_only
from rosenblatt.training.weights import Weights


def count_lanes(n_scores: int) -> int:
    return 1 if n_scores == 1 else n_scores + -n_scores % LANES


def in_lanes(tables: np.ndarray) -> np.ndarray:
    """A copy of tables with an entry per score, in the kernels' layout."""
    *shape, n_scores = tables.shape
    padded = aligned(np.broadcast_to(np.float32(0), (*shape, count_lanes(n_scores))))
    padded[..., :n_scores] = tables
    return padded


def sum_firing(cells: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """The units' part of the rows' scores, with a column per lane."""
    scores = np.zeros((len(cells), tables.shape[2]), np.float32)
    add_unit_scores(read_only(cells), tables, scores)
    return scores


@dataclass(frozen=True, eq=False)
class Units:
    """`weights` (float32) has an entry for each group, each of its units and each score.

    `counts` says how many rows fired each unit, in the sample from which they were wired. The line sees
    each column within its `bounds`: a row of floors, and one of ceilings.
    """

    wiring: Wiring
    weights: np.ndarray
    counts: np.ndarray
    bounds: np.ndarray

    def __post_init__(self) -> None:
        if self.weights.shape[:2] != self.wiring.shape or not np.isfinite(self.weights).all():
            raise ValueError("has weights that are not finite, or do not fit its tests")
        if self.counts.shape != self.wiring.shape or (self.counts < 0).any():
            raise ValueError("has counts that do not fit its tests")
        if self.bounds.shape != (2, len(self.wiring.fills)) or not (self.bounds[0] <= self.bounds[1]).all():
            raise ValueError("has bounds that do not fit its columns")

    @cached_property
    def _tables(self) -> np.ndarray:
        return in_lanes(self.weights)

    def __reduce__(self) -> tuple[type, tuple[Wiring, np.ndarray, np.ndarray, np.ndarray]]:
        return Units, (self.wiring, self.weights, self.counts, self.bounds)  # leaves out the cached copy

    def line_inputs(self, matrix: Matrix) -> Matrix:
        """Raw rows as the line sees them."""
        return bounded(matrix, self.wiring.fills, self.bounds)

    def scores(self, matrix: Matrix) -> np.ndarray:
        cells = self.wiring.cells(matrix, np.arange(matrix.shape[0], dtype=np.uint32))
        return sum_firing(cells, self._tables)[:, : self.weights.shape[2]]


def score_with_units(line: Weights, units: Units, threads: int, matrix: Matrix) -> np.ndarray:
    """The scores of raw rows, which may hold NaN. A row's do not depend on the other rows."""
    firsts = range(0, matrix.shape[0], ROWS_PER_CALL)
    if len(firsts) == 1:
        return line.scores(units.line_inputs(matrix)) + units.scores(matrix)
    blocks = (matrix[first : first + ROWS_PER_CALL] for first in firsts)
    score = partial(score_with_units, line, units, 1)
    return np.concatenate(list(map_ahead(score, blocks, threads if threads > 1 else 0)))
