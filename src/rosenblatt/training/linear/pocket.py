"""The pocket: keep the best weights seen, for data on which the classic rule never settles."""

import math

import numpy as np

from rosenblatt.predictors.line import Weights
from rosenblatt.scores import winners
from rosenblatt.training.blocks import Block
from rosenblatt.training.rules import Rule, VisitCounts

# Scoring weights takes a pass over the rows. Spacing the passes keeps them to about this many rows an epoch.
ROWS_SCORED_PER_EPOCH = 1_000_000


class Pocket:
    """Scores the weights on all rows after every `interval` wrong rows, and at the end of each epoch."""

    def __init__(self, block: Block, class_weights: np.ndarray, start: Weights, zero_fires: bool) -> None:
        self.interval = math.ceil(len(block) ** 2 / ROWS_SCORED_PER_EPOCH)
        self.best = start
        self._block, self._zero_fires = block, zero_fires
        self._costs = class_weights[block.labels] * (1 if block.weights is None else block.weights)
        self._least_wrong = self._wrong(start)
        self._unscored = 0

    def countdown(self) -> int:
        return self.interval - self._unscored

    def advance(self, rule: Rule, tally: VisitCounts, row: int) -> None:
        self._unscored += tally.corrections
        if self._unscored == self.interval:
            self._offer(rule.weights())

    def end_epoch(self, rule: Rule) -> None:
        if self._unscored:
            self._offer(rule.weights())

    def _offer(self, weights: Weights) -> None:
        self._unscored = 0
        wrong = self._wrong(weights)
        if wrong < self._least_wrong:
            self.best, self._least_wrong = weights, wrong

    def _wrong(self, weights: Weights) -> float:
        predicted = winners(weights.scores(self._block.matrix), self._zero_fires)
        return self._costs[predicted != self._block.labels].sum()
