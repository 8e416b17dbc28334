"""The loss on a sample of the training rows: it decides when to stop, and checks the probabilities."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy.special import entr

from rosenblatt.kernels.margin import sum_losses
from rosenblatt.matrices import sample_rows
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Run
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.sources import Source
from rosenblatt.training.stopping import Stopping, StopReason
from rosenblatt.training.targets import class_totals

SAMPLED_ROWS = 8192
CALIBRATION_STEP = 0.02  # of the logarithm of the factor
# Doubling the visits has to lower the loss by LEAST_GAIN of the classes' entropy. After the first epoch it
# must also beat memorising, which gains half the weights per row in all, and MEMORISING of that each time.
LEAST_GAIN, MEMORISING, MOST_MEMORISED = 0.001, 0.17, 0.28
MOST_ROWS_A_WEIGHT = 4  # for rows to count as wide
NOISY = 0.65  # of the entropy. Where the first epoch leaves less loss, there is less noise to memorise
# On separable rows the loss falls for ever. So past this much work, the gain has to grow with the work.
CHEAP_EPOCHS, CHEAP_VISITS = 64, 250_000
LEAST_VISITS = 25_000  # fewer are too noisy to judge by, and cost nothing
# Rows that were never visited cannot be missed once each weight has had squared updates that add up to this.
AMPLE_SQUARED_UPDATES = 2000
SIGNIFICANT_GAIN = 4.0  # in log-likelihood; chance exceeds it once in 200 times
LEAST_SQUARED_ERROR = 1e-12  # in standard units. Below it, float32 rounds
GROWTH = 1.33  # of the visits, between measurements
EXTREME = 0.25  # the shortening of a row that is eight times the typical length


@dataclass(frozen=True, eq=False)
class LongRows:
    """The `numbers` in the block of those sampled rows whose steps are shortened, and of the `extreme` ones.

    `loss` is the sample's mean, and `gain` how far that lies below a constant's, as the rule weighs the rows.
    """

    numbers: np.ndarray
    extreme: np.ndarray
    n_heavy_columns: int  # that make those extreme
    n_sampled: int
    loss: float
    gain: float


@dataclass(frozen=True)
class _Sample(Block):
    shortening: np.ndarray = field(kw_only=True)


class SampleLoss:
    """Keeps a sample of a source's rows, prepared for `rule`, where the rows are."""

    def __init__(self, source: Source, rule: MarginRule) -> None:
        self._rule, self._n_rows = rule, source.shape[0]
        self._apply = source.hold(partial(_prepared_sample, rule))

    @classmethod
    def after(cls, run: Run, source: Source, rule: MarginRule) -> "SampleLoss":
        """The one that the run stopped by, if any."""
        return run.stopping.sample if isinstance(run.stopping, LossStopping) else cls(source, rule)

    def measure(self, average: bool = True) -> float:
        """The mean loss of the averaged weights or else the last, with any penalty."""
        return self._apply(partial(_mean_loss, self._rule, average=average)) + self._rule.cost()

    def favours_last(self) -> bool:
        """Whether the last weights are far better than their average, as where the rows have no noise."""
        return self._rule.penalty is None and self.measure(average=False) < self.measure() / 2

    def entropy(self) -> float:
        """The loss of a model that knows only the classes' shares, or the mean."""
        return self._apply(_entropy)

    @cached_property
    def long_rows(self) -> LongRows:
        return self._apply(partial(_long_rows, self._rule))

    def calibration(self, average: bool) -> float:
        """The factor, at most 1, that gives the scores their lowest loss.

        Large steps inflate the weights evenly. Training rows can show that scores are too bold, but never
        that they are too timid, since the model has seen them.
        """
        return self._apply(partial(_calibration, self._rule, average, self._n_rows))


def _prepared_sample(rule: MarginRule, block: Block) -> _Sample:
    sample = rule.prepare(block, rows := sample_rows(block.matrix, SAMPLED_ROWS))
    assert sample.weights is not None
    own = np.ones(len(rows)) if block.weights is None else block.weights[rows]
    shortening = np.divide(sample.weights, own, np.ones(len(rows)), where=own > 0)
    weights = rule.target.row_weights(sample)
    return _Sample(sample.matrix, sample.labels, weights / (weights.sum() or 1), rows, shortening=shortening)


def _long_rows(rule: MarginRule, sample: Any) -> LongRows:
    loss, extreme = _mean_loss(rule, sample), sample.numbers[sample.shortening < EXTREME]
    values = abs(sample.matrix[sample.shortening < EXTREME])
    n_heavy = len(np.unique(values.argmax(axis=1))) if len(extreme) else 0
    return LongRows(
        sample.numbers[sample.shortening < 1], extreme, n_heavy, len(sample), loss, _entropy(sample) - loss
    )


def _entropy(sample: Block) -> float:
    if sample.is_numeric:
        return _loss(np.full((len(sample), 1), sample.examples().weights @ sample.labels), sample, 1.0)
    return float(entr(class_totals(sample, 1)).sum())


def _loss(scores: np.ndarray, sample: Block, factor: float) -> float:
    examples = sample.examples()
    if sample.is_numeric:
        return float(examples.weights @ np.square(factor * scores[:, 0] - sample.labels)) / 2
    return sum_losses(scores, examples.labels, examples.weights, factor, np.empty_like(scores[0]))


def _mean_loss(rule: MarginRule, sample: Block, average: bool = True) -> float:
    return _loss(rule.scores(sample, average), sample, 1.0)


def _calibration(rule: MarginRule, average: bool, n_rows: int, sample: Block) -> float:
    scores = rule.scores(sample, average)

    @cache
    def loss(steps: int) -> float:
        return _loss(scores, sample, math.exp(-steps * CALIBRATION_STEP))

    if loss(1) > loss(0):
        return 1.0
    most = 2.0 if rule.state.soft else 2 + math.log1p(float(abs(scores[:, 0]).mean()))
    # It has one minimum. To import SciPy's search for it would take longer than most fits.
    best = bisect_left(range(round(most / CALIBRATION_STEP)), True, key=lambda k: loss(k + 1) >= loss(k))
    chance = 0 if len(sample) == n_rows else SIGNIFICANT_GAIN * np.square(sample.examples().weights).sum()
    return math.exp(-best * CALIBRATION_STEP) if loss(0) - loss(best) > chance else 1.0


class LossStopping(Stopping):
    """Stop once doubling the visits has stopped helping, and `patience` more epochs have not helped either.

    The loss is measured each time that the visits have grown by a third. `memory` lists the visits, the
    loss and whether it had gained, for each measurement.
    """

    def __init__(self, max_iter: int, source: Source, rule: MarginRule, patience: int) -> None:
        super().__init__(max_iter, source.shape[0], can_settle=rule.can_settle)
        self._rule, self.sample, self._patience = rule, SampleLoss(source, rule), patience
        self._entropy = 1 if rule.target.is_numeric else self.sample.entropy()
        self._least_gain = LEAST_GAIN * self._entropy
        memorised = min(rule.n_weights / self.n_rows / 2, MOST_MEMORISED)
        self._memorising = MEMORISING * memorised / (1 - memorised)  # it grows faster as the rows run out
        if rule.penalty is not None:  # it guards against memorising, and has an optimum to be reached
            self._least_gain, self._memorising = self._least_gain / 5, 0.0
        self._least_visits = min(LEAST_VISITS, max_iter * self.n_rows)
        self._first_visit, self._first_squared_updates = rule.visits, float(rule.state.sum_squared_updates[0])
        self.memory = np.empty((0, 3))

    def allowance(self) -> int:
        return min(self._next_check(), self.max_iter) - self.epochs

    def _next_check(self) -> int:
        """The epoch after which to measure again."""
        latest = self.memory[-1:, 0].sum() // self.n_rows
        due = max(self._least_visits / 2 / self.n_rows, GROWTH * latest)
        if self._patience and len(self.memory):
            due = min(due, latest + self._patience)
        return math.ceil(due)

    def cuts_short(self, visited: int) -> bool:
        """Only the first epoch can be cut short, and only if it is far longer than the weights need."""
        if self.epochs or visited < max(GROWTH * self.memory[-1:, 0].sum(), LEAST_VISITS / 2):
            return False
        ample = (
            self._rule.state.sum_squared_updates[0] - self._first_squared_updates
            >= AMPLE_SQUARED_UPDATES * self._rule.n_weights
        )
        halfway = 2 * visited >= self.n_rows and not len(self.memory)  # to compare the epoch's end with
        # `_has_levelled_off` also records the loss, so it has to run halfway even if that cannot end the run.
        if (ample or halfway) and self._has_levelled_off(visited) and ample:
            self.unvisited = self.n_rows - visited
        return self.unvisited > 0

    def _further_reason(self) -> StopReason | None:
        due = self.epochs >= min(self._next_check(), self.max_iter)
        levelled_off = self.unvisited or (due and self._has_levelled_off(self.epochs * self.n_rows))
        return "no_improvement" if levelled_off else None

    def _last_gain(self) -> float:
        return self.memory[self.memory[:, 2] > 0, 0][-1]

    def _noise(self) -> float:
        """From 0 to 1, for wide rows such as words. A loss from a later epoch has memorising in it."""
        (visits, loss, _), rule = self.memory[0], self._rule
        if (
            rule.target.is_numeric
            or visits > self.n_rows
            or MOST_ROWS_A_WEIGHT * rule.n_weights < self.n_rows
        ):
            return 1.0
        return min(loss / (NOISY * self._entropy or 1), 1.0)

    def _has_levelled_off(self, visits: int) -> bool:
        is_numeric = self._rule.target.is_numeric
        self.loss = loss = self.sample.measure(average=not (is_numeric and self.sample.favours_last()))
        if is_numeric:  # as a log-likelihood, so that a gain is a share of the RMSE
            loss = math.log(loss + LEAST_SQUARED_ERROR) / 2
        gained = True
        if len(earlier := self.memory[self.memory[:, 0] <= visits / GROWTH]) and visits >= self._least_visits:
            gain = (earlier[-1, 1] - loss) / math.log2(visits / earlier[-1, 0])
            epochs = visits / self.n_rows
            effort = max(min(epochs, epochs / CHEAP_EPOCHS + visits / CHEAP_VISITS), 1)
            # The rule counts a mixed epoch as one partition's visits, which is how far it moves the weights.
            repeating = self._rule.visits - self._first_visit > self.n_rows + 0.5
            gained = gain > self._least_gain * effort + self._memorising * self._noise() * repeating
        self.memory = np.vstack([self.memory, [visits, loss, gained]])
        return not gained and visits - self._last_gain() >= self._patience * self.n_rows
