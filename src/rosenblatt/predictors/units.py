"""A trained layer of units, the line beside it, and the scores that they give together."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rosenblatt.features import Widening
from rosenblatt.matrices import Matrix
from rosenblatt.predictors.base import AdditivePredictor, arithmetic
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.wiring import ROWS_PER_CALL, Wiring
from rosenblatt.threads import map_ahead

_LEAST_COUNT = 1e-3  # so that units which no sampled row fired have a mean too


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
    def tables(self) -> np.ndarray:
        """The weights in the kernels' layout."""
        return arithmetic(True).in_lanes(self.weights)

    @cached_property
    def running_means(self) -> np.ndarray:
        """For each score and group, a tree of mean weights. Node 1 is for all rows, and a test splits node n
        into nodes 2n and 2n + 1."""
        counts, means = self.counts[..., None] + _LEAST_COUNT, [self.weights.astype(np.float64)]
        while counts.shape[1] > 1:
            sums, counts = means[0] * counts, counts[:, ::2] + counts[:, 1::2]
            means.insert(0, (sums[:, ::2] + sums[:, 1::2]) / counts)
        return np.concatenate([means[0], *means], axis=1).transpose(2, 0, 1).copy()

    def __reduce__(self) -> tuple[type, tuple[Wiring, np.ndarray, np.ndarray, np.ndarray]]:
        return Units, (self.wiring, self.weights, self.counts, self.bounds)  # leaves out the cached copies

    def line_inputs(self, matrix: Matrix, compiled: bool = True) -> Matrix:
        """Raw rows as the line sees them."""
        return arithmetic(compiled).bounded(matrix, self.wiring.fills, self.bounds)

    def scores(self, matrix: Matrix, compiled: bool = True) -> np.ndarray:
        return arithmetic(compiled).unit_scores(self, matrix, self.wiring.statistics(matrix))

    def times(self, factor: float) -> "Units":
        return replace(self, weights=factor * self.weights)

    def widened(self, wider: Widening) -> "Units":
        return replace(self, wiring=self.wiring.widened(wider), bounds=wider.columns(self.bounds))


@dataclass(eq=False)
class UnitPredictor(AdditivePredictor):
    """Scores raw rows, which may hold NaN. A row's scores do not depend on the other rows."""

    line: Weights
    units: Units
    threads: int = 1

    def scores(self, matrix: Matrix, compiled: bool = True) -> np.ndarray:
        if (n_rows := matrix.shape[0]) > ROWS_PER_CALL:
            blocks = (matrix[first : first + ROWS_PER_CALL] for first in range(0, n_rows, ROWS_PER_CALL))
            score, threads = partial(self.scores, compiled=compiled), self.threads if compiled else 1
            return np.concatenate(list(map_ahead(score, blocks, threads if threads > 1 else 0)))
        from_line = self.line.scores(self.units.line_inputs(matrix, compiled), compiled)
        return from_line + self.units.scores(matrix, compiled)

    def _work(self, matrix: Matrix) -> int:
        (n_groups, _, n_scores), n_tests = self.units.weights.shape, self.units.wiring.columns.size
        return matrix.size * n_scores + matrix.shape[0] * (n_tests + n_groups * n_scores)
