"""Shrink a model toward the constant, as far as validation rows show that it has learned noise.

With many weights for its rows, as with a few patients, many rare categories or tails that new rows will
outdo, a model fits its own rows far better than new ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.scores import MOST_LOSS
from rosenblatt.training.blocks import Block
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.splitting import Splitter

MOST_JUDGED_SCORES = 2**16
_FACTORS = np.r_[
    np.linspace(1, 0.3, 8), np.geomspace(0.2, 0.01, 7), np.geomspace(3e-3, 1e-6, 5)
]  # 0 would lose the order
# Of two factors that the rows cannot tell apart, the smaller is safer. This is its lead in their summed loss.
CAUTION = 1.0


@dataclass(frozen=True, eq=False)
class Shrinking:
    """The rows' `weights` include those of their classes, and add up to the number of independent rows."""

    target: Target
    labels: np.ndarray
    weights: np.ndarray
    constant: np.ndarray

    @classmethod
    def of(cls, block: Block, splitter: Splitter, target: Target) -> Self:
        weights = target.row_weights(block)
        weights = weights * (splitter.n_independent(weights) / (weights.sum() or 1))
        return cls(target, block.labels, weights, target.constant(block.labels, weights))

    def judged(self, held: np.ndarray) -> np.ndarray:
        """Enough of a fold's rows to judge by."""
        return held[:: len(held) * len(self.constant) // MOST_JUDGED_SCORES + 1]

    def n_telling(self) -> float:
        """How many rows the constant's loss is spread over. It is few with a rare class or a heavy tail."""
        scores = np.broadcast_to(self.constant, (len(self.labels), len(self.constant)))
        losses = self.weights * self.target.losses(scores, self.labels)
        return float(losses.sum() ** 2 / (losses @ losses or 1))

    def gain(self, scores: np.ndarray) -> float:
        """How far the summed loss of all the rows lies below the constant's."""
        rows = np.arange(len(scores))
        return self._loss(rows, scores, 0.0) - self._loss(rows, scores, 1.0)

    def factor(self, held: Sequence[np.ndarray], scores: Sequence[np.ndarray], boldest: float = 0.0) -> float:
        """For the lead of the scores over the constant's. Each fold's `scores` are from a fit without it.

        `boldest` is the largest lead in a row with an extreme value. A new row is likely to outdo that
        one, and too few are like it to show that the model will then be right. So it counts as half wrong.
        """
        rows, found = np.concatenate(held), np.vstack(scores)
        costs = [self._loss(rows, found, factor) for factor in _FACTORS]
        # Where the scores are sure and right, the loss is too small for caution to count.
        costs += min(CAUTION, min(costs) / 10) * _FACTORS
        costs += np.minimum(_FACTORS * boldest, MOST_LOSS) / 2
        return float(_FACTORS[np.argmin(costs)])

    def least_loss(self, rows: np.ndarray, scores: np.ndarray, most: float) -> tuple[float, float]:
        """As a share of the constant's, and the factor that gives it, which is at `most`."""
        least, best = math.inf, most
        for factor in _FACTORS[most >= _FACTORS].tolist():
            if (loss := self._loss(rows, scores, factor)) >= least:
                break
            least, best = loss, factor
        return least / (self._loss(rows, scores, 0.0) or 1), best

    def _loss(self, rows: np.ndarray, scores: np.ndarray, factor: float) -> float:
        losses = self.target.losses(self.constant + factor * (scores - self.constant), self.labels[rows])
        return float(self.weights[rows] @ losses)
