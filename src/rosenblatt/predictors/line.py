"""A linear model's weights, and the scores that they give."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.features import Widening
from rosenblatt.matrices import Matrix
from rosenblatt.predictors.base import AdditivePredictor, arithmetic
from rosenblatt.scores import with_exact_ties


@dataclass(frozen=True, eq=False)
class Weights:
    """`coef` has a row per score: one for two classes, or else one per class. `intercept` matches."""

    coef: np.ndarray
    intercept: np.ndarray

    @classmethod
    def zeros(cls, n_scores: int, n_features: int, dtype: np.dtype | type = np.float64) -> "Weights":
        return cls(np.zeros((n_scores, n_features), dtype), np.zeros(n_scores))

    def widened(self, wider: Widening) -> "Weights":
        return Weights(wider.columns(self.coef), self.intercept)

    def require_finite(self) -> "Weights":
        if not (np.isfinite(self.coef).all() and np.isfinite(self.intercept).all()):
            raise FloatingPointError
        return self

    def towards(self, other: "Weights", share: float) -> "Weights":
        """The weighted mean in which `other` has the given share."""
        return Weights(
            self.coef + share * (other.coef - self.coef),
            self.intercept + share * (other.intercept - self.intercept),
        )

    def times(self, factor: float) -> "Weights":
        return Weights(factor * self.coef, factor * self.intercept)

    def converted(self, factor: float, offset: float | np.ndarray) -> "Weights":
        """With each score s turned into `factor` × s + `offset`."""
        return Weights(factor * self.coef, factor * self.intercept + offset)

    def plus(self, other: "Weights") -> "Weights":
        return Weights(self.coef + other.coef, self.intercept + other.intercept)

    def shrunk(self, factor: float, constant: np.ndarray) -> "Weights":
        """With the lead of the scores over a `constant`'s multiplied by `factor`."""
        return Weights(factor * self.coef, constant + factor * (self.intercept - constant))

    def distance(self, other: "Weights") -> float:
        return float(np.linalg.norm(np.c_[self.coef - other.coef, self.intercept - other.intercept]))

    def scores(self, matrix: Matrix, compiled: bool = True) -> np.ndarray:
        """A column per row of `coef`. Raise FloatingPointError unless all are finite."""
        return arithmetic(compiled).line_scores(self.coef, self.intercept, matrix)


class DecimalWeights(Weights):
    """Weights that stand for decimals, so a score that only rounding keeps from 0 is a tie."""

    def scores(self, matrix: Matrix, compiled: bool = True) -> np.ndarray:
        sizes = Weights(abs(self.coef), abs(self.intercept)).scores(abs(matrix), compiled)
        return with_exact_ties(super().scores(matrix, compiled), sizes, matrix.shape[1])


@dataclass(eq=False)
class LinePredictor(AdditivePredictor):
    line: Weights

    def scores(self, matrix: Matrix, compiled: bool = True) -> np.ndarray:
        return self.line.scores(matrix, compiled)

    def _work(self, matrix: Matrix) -> int:
        return matrix.size * len(self.line.coef)
