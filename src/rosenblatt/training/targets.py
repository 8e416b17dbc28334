"""What a model learns to predict, and the loss that it learns by.

Blocks, sources, the scaling and the epoch loop carry labels without knowing what they mean. The target knows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from rosenblatt.predictors.base import Score
from rosenblatt.scores import count_scores, log_losses, winners
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Source

_LEAST_SHARE = 1e-9  # of a class with no rows
_SAMPLE_ROWS = 1024
_MOST_AUDIT_SCORES = 2**22  # at once


@dataclass(frozen=True, eq=False)
class Classes:
    """Labels are positions among classes, each with one of `weights`. Scores are log-odds, with log loss."""

    weights: np.ndarray
    is_numeric: ClassVar[bool] = False
    step_factor: ClassVar[float] = 1.0

    @property
    def n_scores(self) -> int:
        return count_scores(len(self.weights))

    @property
    def n_free_scores(self) -> int:
        """Those that rows can tell apart: raising all the scores alike changes nothing."""
        return len(self.weights) - 1

    def row_weights(self, block: Block) -> np.ndarray:
        """Each row's own weight times that of its class."""
        weights = self.weights[block.labels]
        return weights if block.weights is None else weights * block.weights

    def total_weight(self, source: Source) -> float:
        return float(self.weights @ class_totals(source, len(self.weights)))

    def constant(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best scores for a model that sees no features. The rows' `weights` include their classes'."""
        return _log_odds(np.bincount(labels, weights, len(self.weights)))

    def constant_for(self, source: Source) -> np.ndarray:
        return _log_odds(self.weights * class_totals(source, len(self.weights)))

    def losses(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return log_losses(scores, labels)

    def truth(self, labels: np.ndarray) -> np.ndarray:
        """What a perfect model would predict, with a column per score."""
        return labels[:, None] == np.arange(len(self.weights))[-self.n_scores :]

    def derivatives(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradients and the hessians of the rows' losses, with a column per score."""
        probabilities = expit(scores) if self.n_scores == 1 else softmax(scores.clip(-40, 40), axis=1)
        return probabilities - self.truth(labels), probabilities * (1 - probabilities)


@dataclass(frozen=True, eq=False)
class Numbers:
    """Labels are numbers in standard units. A score is a prediction, with half the squared error as its loss.

    `weights` has one entry, for all rows. Gains are given for log-odds, whose loss curves a quarter as much.
    """

    weights: np.ndarray
    is_numeric: ClassVar[bool] = True
    step_factor: ClassVar[float] = 0.25
    n_scores: ClassVar[int] = 1
    n_free_scores: ClassVar[int] = 1

    def row_weights(self, block: Block) -> np.ndarray:
        return self.weights * (np.ones(len(block)) if block.weights is None else block.weights)

    def total_weight(self, source: Source) -> float:
        return float(sum(source.scan(self._sums, features=False))[0])  # type: ignore[index]

    def constant(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.array([weights @ labels / (weights.sum() or 1)])

    def constant_for(self, source: Source) -> np.ndarray:
        weight, total = sum(source.scan(self._sums, features=False), np.zeros(2))
        return np.array([total / (weight or 1)])

    def _sums(self, block: Block) -> np.ndarray:
        weights = self.row_weights(block)
        return np.array([weights.sum(), weights @ block.labels])

    def losses(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.square(scores[:, 0] - labels) / 2

    def truth(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, None]

    def derivatives(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (scores - labels[:, None]).astype(scores.dtype), np.ones_like(scores)


Target = Classes | Numbers


def class_totals(rows: Block | Source, n_classes: int) -> np.ndarray:
    """The summed weight of the rows in each class."""
    if isinstance(rows, Block):
        return np.bincount(rows.labels, rows.weights, n_classes)
    return sum(rows.scan(partial(class_totals, n_classes=n_classes), features=False), np.zeros(n_classes))


def _log_odds(totals: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(totals / (totals.sum() or 1), _LEAST_SHARE))
    return np.diff(logs) if len(logs) == 2 else logs - logs.mean()


@dataclass(frozen=True, eq=False)
class Audit:
    """Whether a model gets every training row right, and which classes it predicts for at least one."""

    all_right: bool
    predicted: np.ndarray

    @classmethod
    def of(cls, score: Score, n_classes: int, block: Block, zero_fires: bool = False) -> "Audit":
        """A sample goes first. It spans the rows, which may be sorted by class, and often settles it."""
        n_rows, size = len(block), _MOST_AUDIT_SCORES // n_classes + 1
        sample = (
            [block.take(np.arange(0, n_rows, n_rows // _SAMPLE_ROWS))] if n_rows > 2 * _SAMPLE_ROWS else []
        )
        slices = (block.take(slice(start, start + size)) for start in range(0, n_rows, size))
        blocks = chain(sample, [block] if n_rows <= size else slices)
        found = ((winners(score(rows.matrix), zero_fires), rows.labels) for rows in blocks)
        return cls.until_settled(
            cls(bool((chosen == labels).all()), np.bincount(chosen, minlength=n_classes) > 0)
            for chosen, labels in found
        )

    @classmethod
    def of_source(cls, score: Score, n_classes: int, source: Source, zero_fires: bool = False) -> "Audit":
        return cls.until_settled(source.map(partial(cls.of, score, n_classes, zero_fires=zero_fires)))

    @classmethod
    def until_settled(cls, audits: Iterable["Audit"]) -> "Audit":
        """Add up audits until no further row could change the findings. On noisy data the first does."""
        all_right, predicted = True, np.zeros(1, bool)
        for audit in audits:
            all_right, predicted = all_right and audit.all_right, predicted | audit.predicted
            if not all_right and predicted.all():
                break
        return cls(all_right, predicted)
