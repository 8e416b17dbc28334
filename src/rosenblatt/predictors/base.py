"""What every predictor does, and the two ways to score that they share."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np

from rosenblatt.matrices import Matrix, explain_non_finite, require_finite

Score = Callable[[Matrix], np.ndarray]

MOST_PLAIN_WORK = 2**24  # multiplications and tests in one call, past which the kernels repay their loading
WORK_AT_ONCE = 2**17  # whose products stay in the processor's cache


class Predictor(ABC):
    """All that it takes to score rows. An estimator gives its own as `predictor_`."""

    @abstractmethod
    def scores(self, matrix: Matrix) -> np.ndarray:
        """A column for each score of some validated rows. It may raise FloatingPointError."""

    def cold_scores(self, matrix: Matrix) -> np.ndarray:
        """The scores of float64 rows, without loading the kernels unless the rows repay that."""
        with explain_non_finite(matrix):
            return self.scores(matrix)


class AdditivePredictor(Predictor):
    """One whose scores are sums over the features. They can be explained, exported, and had in NumPy."""

    @abstractmethod
    def scores(self, matrix: Matrix, compiled: bool = True) -> np.ndarray:
        """The same to the last bit, whether the kernels work them out or NumPy does."""

    @abstractmethod
    def _work(self, matrix: Matrix) -> int:
        """The multiplications and tests that the rows take."""

    def cold_scores(self, matrix: Matrix) -> np.ndarray:
        n_rows, work = matrix.shape[0], self._work(matrix)
        if work <= MOST_PLAIN_WORK:
            size = max(WORK_AT_ONCE * n_rows // (work + 1), 1)
            try:
                with np.errstate(all="ignore"):
                    if size >= n_rows:
                        return self.scores(matrix, compiled=False)
                    blocks = (matrix[first : first + size] for first in range(0, n_rows, size))
                    return np.concatenate([self.scores(block, compiled=False) for block in blocks])
            except FloatingPointError:
                pass  # the kernels fill the gaps, or fail in their turn
        return super().cold_scores(matrix)


@cache
def arithmetic(compiled: bool) -> ModuleType:
    """`compiled.py` or its twin `plain.py`, which both have `line_scores`, `bounded` and `unit_scores`."""
    return importlib.import_module(f"rosenblatt.predictors.{'compiled' if compiled else 'plain'}")


def score_in_blocks(score: Score, matrix: Matrix, size: int, rounding: float | None = None) -> np.ndarray:
    """Apply `score` to `size` rows at a time, refusing NaN and infinity.

    A product's rounding depends on the number of rows in it. So a row whose two best classes are within
    `rounding` of each other is scored again on its own.
    """
    with explain_non_finite(matrix), np.errstate(all="ignore"):
        blocks = (require_finite(matrix[start : start + size]) for start in range(0, matrix.shape[0], size))
        scores = require_finite(np.concatenate([score(block) for block in blocks]))
        if rounding is not None and len(scores) > 1:
            for i in np.flatnonzero(_leads(scores) <= rounding):
                scores[i] = score(matrix[i : i + 1])[0]
    return scores


def _leads(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 1:
        return abs(scores[:, 0])
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return best - second
