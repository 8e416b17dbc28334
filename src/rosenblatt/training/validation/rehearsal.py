"""Find how long a wide line should train, by a rehearsal on a sample with validation rows.

With about as many weights as rows, as for words, the training loss falls for ever, and falls fastest where
the labels are noisy and the line only learns them by heart. A rare word gains as much from each of its rows
however many others there are. So a sample is at its best after about as many epochs as the whole is, and its
scores are too bold by about as much.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from rosenblatt.matrices import stratified_rows
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.loss import CHEAP_EPOCHS, GROWTH
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.stopping import Stopping, StopReason
from rosenblatt.training.validation.shrinking import Shrinking
from rosenblatt.training.validation.splitting import Splitter

MOST_ROWS_A_WEIGHT = 4
FEWEST_ROWS, SAMPLED_ROWS = 1000, 10_000  # a fifth of them validate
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
    n_rows = source.shape[0]
    # An epoch on a cluster moves the weights only as far as one partition's rows would.
    if not FEWEST_ROWS <= n_rows <= MOST_ROWS_A_WEIGHT * rule.n_weights or source.n_partitions > 1:
        return None
    found = source.on_one(partial(_rehearse, rule.fork(), n_rows, max_iter, seed))
    return RehearsedStopping(found, n_rows, rule) if found else None


def _size_steps(rule: MarginRule, epoch: int) -> None:
    rule.scale_steps(1.0 if epoch < CAREFUL_EPOCHS else LATER_STEPS)


def _rehearse(rule: MarginRule, n_rows: int, max_iter: int, seed: int, block: Block) -> Rehearsal | None:
    sample = block.take(stratified_rows(len(block), SAMPLED_ROWS)) if len(block) > SAMPLED_ROWS else block
    splitter = Splitter.of(sample)
    if len(sample) < FEWEST_ROWS or not (folds := splitter.validation(1, seed, most_folds=1)):
        return None
    (kept, held), shrinking = folds[0], Shrinking.of(sample, splitter, rule.target)
    epochs, held_rows = InMemory(sample.take(kept)).epochs(rule, seed), rule.prepare(sample, held)
    done, best, least, factor, has_levelled_off = 0, 0, math.inf, 1.0, False
    while not has_levelled_off and done < max_iter:
        before, done = done, min(max(math.ceil(GROWTH * done), 1), max_iter)
        for epoch in range(before, done):
            _size_steps(rule, epoch)
            epochs.run(epoch, 1, lambda _: False)
        scores = rule.scores(held_rows)[:, : rule.target.n_scores]
        loss, factor = shrinking.least_loss(held, scores, factor)
        needed = LEAST_GAIN * (loss + done / CHEAP_EPOCHS)
        has_levelled_off = before > 0 and least - loss < needed * math.log2(done / before)
        if loss < least or not best:
            best, least, best_scores = done, loss, scores
    if (
        best > CAREFUL_EPOCHS + 1
    ):  # clean labels, of which several to a weight can teach more than the sample's
        best = min(round(best * math.sqrt(max(n_rows / max(len(sample), rule.n_weights), 1))), max_iter)
    return Rehearsal(best, has_levelled_off, shrinking.factor([held], [best_scores]), shrinking.constant)
