"""A trained kernel perceptron's scores: sums over its stored rows, or the votes of all its past selves."""

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.kernels.dual import ROUNDING, UpdateLog, count_votes
from rosenblatt.matrices import Matrix, read_only
from rosenblatt.predictors.base import Predictor, score_in_blocks
from rosenblatt.predictors.line import Weights
from rosenblatt.training.dual.functions import Similarity, squared_lengths
from rosenblatt.training.scaling import Scaling

_SIMILARITIES_AT_ONCE = 2**22


class DualPredictor(Predictor):
    """Scores raw rows in float64. With a `log` of `visits` visits, a score is the lead in the vote."""

    def __init__(
        self,
        similarity: Similarity,
        scaling: Scaling,
        stored: Matrix,
        weights: Weights,
        log: UpdateLog | None,
        visits: int,
    ) -> None:
        self._similarity, self._scaling, self._weights = similarity, scaling, weights
        self._stored = scaling.apply(stored, np.float64)
        self._lengths = squared_lengths(self._stored)
        self._log, self._visits = log, visits
        own = similarity.own(self._lengths)
        self._rounding = ROUNDING * float((abs(weights.coef) @ own).max())
        if log is not None:
            self._check(log)

    def scores(self, matrix: Matrix) -> np.ndarray:
        size = min(max(_SIMILARITIES_AT_ONCE // max(len(self._lengths), 1), 64), 4096)
        if self._log is None:
            return score_in_blocks(self._sums, matrix, size, self._rounding)
        return score_in_blocks(self._votes, matrix, size)

    def _similarities(self, rows: Matrix) -> np.ndarray:
        return self._similarity.between(self._scaling.apply(rows, np.float64), self._stored, self._lengths)

    def _sums(self, rows: Matrix) -> np.ndarray:
        return self._similarities(rows) @ self._weights.coef.T + self._weights.intercept

    def _votes(self, rows: Matrix) -> np.ndarray:
        assert self._log is not None
        votes = np.zeros((rows.shape[0], len(self._weights.coef)))
        log, scratch = UpdateLog(*map(read_only, self._log)), np.empty((3, votes.shape[1]))
        count_votes(self._similarities(rows), log, self._visits, scratch, votes)
        return votes / self._visits

    def _check(self, log: UpdateLog) -> None:
        """The compiled count trusts these numbers, which may have come from a file."""
        limits = (log.problems, len(self._weights.coef)), (log.slots, len(self._lengths))
        if any(((n < 0) | (n >= top)).any() for n, top in limits):
            raise InputError("The model is damaged: its votes do not fit its stored rows. Train it again.")
