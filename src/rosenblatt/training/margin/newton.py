"""Logistic regression on a few columns, by Newton's method."""

from dataclasses import dataclass

import numpy as np

MOST_STEPS, MOST_HALVINGS, LEAST_FALL = 50, 40, 1e-4
_CACHED_VALUES = 2**15
_ROUNDING = 1e-12  # keeps columns that are copies of each other from making the equations singular


@dataclass(frozen=True, eq=False)
class LogisticProblem:
    """The scores are `coef @ values + rest`, with a row for each. A prior holds `coef` near `start`."""

    values: np.ndarray  # (columns, rows)
    rest: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    start: np.ndarray
    precisions: np.ndarray  # of the prior, for each column

    def losses(self, coef: np.ndarray) -> np.ndarray:
        return self._forward(coef)[0]

    def penalty(self, coef: np.ndarray) -> float:
        return float((self.precisions * np.square(coef - self.start)).sum()) / 2

    def solve(self, coef: np.ndarray) -> np.ndarray:
        """The weights with the least cost, from these."""
        cost = self._cost(coef)
        for _ in range(MOST_STEPS):
            step, before = self._newton_step(coef), cost
            # Steps are halved until they gain. Along a tail they fall short, so there they are doubled.
            for _ in range(MOST_HALVINGS):
                if (cost := self._cost(coef + step)) < before:
                    break
                step = step / 2
            else:
                return coef
            while (further := self._cost(coef + 2 * step)) < cost:
                cost, step = further, 2 * step
            coef = coef + step
            if before - cost < LEAST_FALL * cost:
                break
        return coef

    def _cost(self, coef: np.ndarray) -> float:
        return float(self.weights @ self.losses(coef)) + self.penalty(coef)

    def _forward(self, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' log losses, and the probabilities of the classes that have scores."""
        scores = coef @ self.values + self.rest
        scores = np.vstack([0 * scores, scores]) if len(scores) == 1 else scores
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -40))
        total = odds.sum(axis=0)
        return np.log(total) - scores[self.labels, np.arange(len(total))], odds[-len(coef) :] / total

    def _newton_step(self, coef: np.ndarray) -> np.ndarray:
        n_scores, probabilities = len(coef), self._forward(coef)[1]
        truth = self.labels == np.arange(max(n_scores, 2))[-n_scores:, None]
        gradient = ((probabilities - truth) * self.weights) @ self.values.T + self.precisions * (
            coef - self.start
        )
        pulls, rooted = np.tile(self.precisions, n_scores), self.values * np.sqrt(self.weights)
        hessian = np.zeros((coef.size, coef.size))
        for first in range(0, len(self.labels), at_once := max(_CACHED_VALUES // coef.size, 1)):
            some = slice(first, first + at_once)
            hessian += _hessian(probabilities[:, some], rooted[:, some])
        scales = np.sqrt(hessian.diagonal() + pulls)
        scaled = (hessian + np.diag(pulls)) / scales / scales[:, None] + _ROUNDING * np.eye(coef.size)
        step = np.linalg.solve(scaled, gradient.ravel() / scales) / scales
        return -step.reshape(coef.shape)


def _hessian(probabilities: np.ndarray, rooted: np.ndarray) -> np.ndarray:
    """Of the loss of some rows, whose values have been multiplied by the roots of their weights."""
    n_scores, width = len(probabilities), len(rooted)
    if n_scores == 1:
        spread = np.sqrt(probabilities * (1 - probabilities)) * rooted
        return spread @ spread.T
    between = probabilities[:, None] * rooted
    within = (between * (1 - probabilities)[:, None]).reshape(n_scores * width, -1) @ rooted.T
    between = between.reshape(n_scores * width, -1)
    hessian = -(between @ between.T)
    for own in (slice(k * width, (k + 1) * width) for k in range(n_scores)):
        hessian[own, own] = within[own]
    return hessian
