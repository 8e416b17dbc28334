"""Weigh the scores of several models on validation rows.

One of them is a constant's. So where the others have only learned noise, the blend is that constant.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

PRIOR_PRECISION = 5.0  # about the usual factors, so that a few rows cannot move them far
MOST_NEWTON_STEPS, LEAST_FALL = 20, 0.02
LEAST_NOISE = 1e-9  # as a variance, in standard units
LEAST_FACTOR = 0.01  # of a model that is kept, so that its rows keep their order


@dataclass(frozen=True, eq=False)
class Validation:
    """The rows' `weights` add up to their effective number. `usual` has a factor for each model."""

    labels: np.ndarray
    weights: np.ndarray
    usual: np.ndarray

    def blend(self, scores: np.ndarray, start: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """The factors, from 0 up, with the lowest loss, and the rows' summed loss.

        `scores` has the shape (models, scores, rows).
        """
        if self.labels.dtype.kind == "f":
            return self._least_squares(scores[:, 0].astype(np.float64))
        leads, weights = self._leads(scores), self.weights

        def measure(factors: np.ndarray) -> tuple[float, np.ndarray]:
            mixed: Any = sum(factor * own for factor, own in zip(factors.tolist(), leads, strict=True))
            best = mixed.max(axis=0)
            odds = np.exp(np.maximum(mixed - best, -40))
            total = odds.sum(axis=0)
            return float(weights @ (best + np.log(total))), odds / total

        factors = self.usual if start is None else start
        loss, probabilities = measure(factors)
        for _ in range(MOST_NEWTON_STEPS):
            means = (weighted := leads * probabilities).sum(axis=1, dtype=np.float64)
            gradient = means @ weights + PRIOR_PRECISION * (factors - self.usual)
            hessian = np.einsum("akr,bkr->abr", weighted, leads) @ weights - (means * weights) @ means.T
            step = _newton_step(factors, gradient, hessian)
            while -gradient @ step > LEAST_FALL:
                new_loss, new_probabilities = measure(factors + step)
                if new_loss + self._penalty(factors + step) < loss + self._penalty(factors):
                    factors, loss, probabilities = factors + step, new_loss, new_probabilities
                    break
                step = step / 2
            else:
                break
        return factors, loss

    def _least_squares(self, scores: np.ndarray) -> tuple[np.ndarray, float]:
        """Against the prior, the rows count as if their noise were that of the best model."""
        noise = float((np.square(scores - self.labels) @ self.weights).min() / (self.weights.sum() or 1))
        weighted = scores * (self.weights / max(noise, LEAST_NOISE))
        gradient = weighted @ (self.usual @ scores - self.labels)
        factors = self.usual + _newton_step(self.usual, gradient, weighted @ scores.T)
        return factors, float(self.weights @ np.square(factors @ scores - self.labels))

    def _leads(self, scores: np.ndarray) -> np.ndarray:
        """Of each class over the row's own."""
        if scores.shape[1] == 1:
            scores = np.concatenate([np.zeros_like(scores), scores], axis=1)
        return scores - scores[:, self.labels, np.arange(len(self.labels))][:, None]

    def _penalty(self, factors: np.ndarray) -> float:
        return PRIOR_PRECISION / 2 * float(np.square(factors - self.usual).sum())


def _newton_step(factors: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """To the lowest point of the quadratic at which no factor is negative."""
    eigenvalues, axes = np.linalg.eigh(hessian)
    hessian = (axes * (eigenvalues.clip(0) + PRIOR_PRECISION)) @ axes.T  # rounding can leave one below 0
    # The factors are so few that each choice of those to be 0 can be tried.
    frees = np.array(list(product((False, True), repeat=len(factors))))
    systems = np.where(frees[:, :, None], hessian, np.eye(len(factors)))
    steps = np.linalg.solve(systems, -np.where(frees, gradient, factors)[..., None])[..., 0]
    steps = np.maximum(steps, -factors)
    return steps[((gradient + steps @ hessian / 2) * steps).sum(axis=1).argmin()]
