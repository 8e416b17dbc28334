"""A linear model's weights, and the scores that they give."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.kernels.scores import fill_scores
from rosenblatt.training.blocks import Matrix, as_rows, read_only, rows_per_call


@dataclass(frozen=True, eq=False)
class Weights:
    """`coef` has a row per score: one for two classes, or else one per class. `intercept` matches."""

    coef: np.ndarray
    intercept: np.ndarray

    @classmethod
    def zeros(cls, n_classes: int, n_features: int, dtype: np.dtype | type = np.float64) -> "Weights":
        n_scores = 1 if n_classes == 2 else n_classes
        return cls(np.zeros((n_scores, n_features), dtype), np.zeros(n_scores))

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

    def plus(self, other: "Weights") -> "Weights":
        return Weights(self.coef + other.coef, self.intercept + other.intercept)

    def shrunk(self, factor: float, constant: np.ndarray) -> "Weights":
        """With the lead of the scores over a `constant`'s multiplied by `factor`."""
        return Weights(factor * self.coef, constant + factor * (self.intercept - constant))

    def distance(self, other: "Weights") -> float:
        return float(np.linalg.norm(np.c_[self.coef - other.coef, self.intercept - other.intercept]))

    def scores(self, matrix: Matrix) -> np.ndarray:
        """A column per row of `coef`."""
        n_rows, n_features = matrix.shape
        coef = read_only(self.coef.astype(np.result_type(self.coef, matrix.dtype), copy=False))
        intercept = read_only(self.intercept.astype(np.float64, copy=False))
        if intercept.ndim != 1 or coef.shape != (len(intercept), n_features):
            raise ValueError(
                f"Weights of shapes {coef.shape} and {intercept.shape} do not fit {n_features} features."
            )
        rows, at_once = as_rows(matrix), rows_per_call(matrix, len(coef))
        scores = np.empty((n_rows, len(coef)))
        for done in range(0, n_rows, at_once):
            fill_scores(rows, done, coef, intercept, scores[done : done + at_once])
        return scores
