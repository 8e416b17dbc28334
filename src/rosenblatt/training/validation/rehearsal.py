"""Find how long a wide line should train, by a rehearsal in which a fifth of the rows validate.

With about as many weights as rows, as for words, the training loss falls for ever, and falls fastest where
the labels are noisy and the line only learns them by heart. A sample cannot stand in for the rows: to it, a
rare class or a column that it meets only once looks like noise.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from rosenblatt.matrices import require_finite
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.loss import CHEAP_EPOCHS, GROWTH, MOST_ROWS_A_WEIGHT
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.sources import Source, epochs_among
from rosenblatt.training.stopping import Stopping, StopReason
from rosenblatt.training.validation.shrinking import Shrinking
from rosenblatt.training.validation.splitting import Splitter

LONG_TABLE = 50_000  # past so many rows, a second run repays its time only where the columns outnumber them
FEWEST_ROWS = 1000
FEWEST_TELLING = 300  # which a rare class reaches with about 200 rows
LEAST_GAIN = 0.004  # of the loss, from doubling the epochs. It grows with them, since the loss may near zero
# Noisy labels are learned within CAREFUL_EPOCHS. The others bear larger steps, which save epochs.
CAREFUL_EPOCHS, LATER_STEPS = 2, 2.0


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """After its `epochs`, the line did best with its lead over the `constant` multiplied by `factor`."""

    epochs: int
    has_levelled_off: bool
    factor: float
    constant: np.ndarray
    rows_each: float  # for each independent one

    def shrunk(self, line: Weights) -> Weights:
        return line.shrunk(self.factor, self.constant)


class RehearsedStopping(Stopping):
    """Runs the epochs of a rehearsal, with the same steps."""

    def __init__(self, rehearsal: Rehearsal, n_rows: int, rule: MarginRule) -> None:
        super().__init__(rehearsal.epochs, n_rows, can_settle=False)
        self.rehearsal, self._rule = rehearsal, rule

    def allowance(self) -> int:
        _size_steps(self._rule, self.epochs)
        return 1

    def _further_reason(self) -> StopReason | None:
        return "no_improvement" if self.epochs >= self.max_iter and self.rehearsal.has_levelled_off else None


def rehearsed(source: Source, rule: MarginRule, max_iter: int, seed: int) -> RehearsedStopping | None:
    """For a `rule` that has yet to learn. None unless it is wide, and has rows enough to validate on."""
    n_rows, width = source.shape
    most_rows = max(min(MOST_ROWS_A_WEIGHT * rule.n_weights, LONG_TABLE), width)
    if source.is_mixed or not FEWEST_ROWS <= n_rows <= most_rows:
        return None
    found = source.on_one(partial(_rehearse, rule.fork(), max_iter, seed))
    return RehearsedStopping(found, n_rows, rule) if found else None


def _size_steps(rule: MarginRule, epoch: int) -> None:
    rule.scale_steps(1.0 if epoch < CAREFUL_EPOCHS else LATER_STEPS)


def _rehearse(rule: MarginRule, max_iter: int, seed: int, block: Block) -> Rehearsal | None:
    splitter = Splitter.of(block)
    shrinking = Shrinking.of(block, splitter, rule.target)
    if shrinking.n_telling() < FEWEST_TELLING or not (folds := splitter.validation(1, seed, most_folds=1)):
        return None
    kept, held = folds[0]
    epochs, held_rows = epochs_among(rule, block, kept, seed), rule.prepare(block, held)
    done, best, least, factor, has_levelled_off = 0, 0, math.inf, 1.0, False
    while not has_levelled_off and done < max_iter:
        before, done = done, min(max(math.ceil(GROWTH * done), 1), max_iter)
        for epoch in range(before, done):
            _size_steps(rule, epoch)
            epochs.run(epoch, 1, lambda _: False)
        scores = require_finite(rule.scores(held_rows)[:, : rule.target.n_scores])
        loss, factor = shrinking.least_loss(held, scores, factor)
        loss = math.sqrt(loss) if rule.target.is_numeric else loss
        needed = LEAST_GAIN * (loss + done / CHEAP_EPOCHS)
        has_levelled_off = before > 0 and least - loss < needed * math.log2(done / before)
        if loss < least or not best:
            best, least, best_scores = done, loss, scores
    factor, rows_each = shrinking.factor([held], [best_scores]), len(block) / splitter.n_independent()
    return Rehearsal(best, has_levelled_off, factor, shrinking.constant, rows_each)
