"""A line that learns by the margin rule or the delta rule: its steps, its penalty, and when it stops."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from rosenblatt.features import Features, Widening
from rosenblatt.messages import Message
from rosenblatt.models.base.linear import LinearModel
from rosenblatt.models.base.margin import MarginModel
from rosenblatt.models.base.rule import Train
from rosenblatt.predictors.line import Weights
from rosenblatt.threads import count_threads
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Checkpoint, Run
from rosenblatt.training.margin import trials
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.margin.loss import LossStopping, SampleLoss
from rosenblatt.training.margin.memory import Memory, weighted_by_age
from rosenblatt.training.margin.penalty import Penalty
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.stopping import Stopping, unfinished
from rosenblatt.training.validation.rehearsal import RehearsedStopping, rehearsed


class LineModel(LinearModel, MarginModel):
    """`Perceptron` describes the settings. A subclass supplies `_learn`, `_gain` and `_column_stats`."""

    average: bool
    standardize: bool
    fit_intercept: bool
    penalty: Literal["l2", "l1", "elasticnet"] | None
    alpha: float
    l1_ratio: float
    max_iter: int
    n_iter_no_change: int | None
    n_jobs: int | None

    _is_trial = False

    def _learn(self, source: Source, train: Train, features: Features | None = None) -> Run:
        raise NotImplementedError

    def _gain(self) -> float | None:
        raise NotImplementedError

    def _column_stats(self, source: Source, earlier: ColumnStats | None) -> ColumnStats:
        """Of all the rows so far."""
        raise NotImplementedError

    def _fit(
        self,
        source: Source,
        callback: Callback | None,
        recorder: Recorder | None = None,
        checkpoint: Checkpoint | None = None,
        features: Features | None = None,
    ) -> None:
        with self._by_age(source) as rows:
            self._fit_by(partial(self._learn, features=features), rows, callback, recorder, checkpoint)

    def _fit_batch(self, source: Source) -> None:
        with self._by_age(source) as rows:
            super()._fit_batch(rows)

    def _by_age(self, source: Source) -> AbstractContextManager[Source]:
        if self.half_life is None:
            return nullcontext(source)
        return source.derived(partial(weighted_by_age, source.last_number, self.half_life))

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        zeros = Weights.zeros(self._n_scores, self.n_features_in_)
        self._memory = Memory(zeros, zeros)

    def _widen(self, wider: Widening) -> None:
        super()._widen(wider)
        self.coef_ = wider.columns(self.coef_)

    @property
    def _guards_against_noise(self) -> bool:
        """Unless the caller has said how to keep it from learning its rows by heart."""
        left_to_us = self.penalty is None and self.half_life is None and self.n_iter_no_change is not None
        return left_to_us and self.fit_intercept

    def _shrink(self, source: Source, rule: MarginRule, run: Run, sample: SampleLoss) -> None:
        """After a first fit."""
        rehearsal = run.stopping.rehearsal if isinstance(run.stopping, RehearsedStopping) else None
        is_small = not source.is_mixed and source.shape[0] <= trials.MOST_ROWS
        if self._is_trial or not (rehearsal or (is_small and self._guards_against_noise)):
            return
        settings = self.get_params() | {"random_state": self._seed, "verbose": False, "monotonic_cst": None}
        fit = partial(_trial, type(self), settings, getattr(self, "classes_", None))
        facts = rule.target, rule.n_weights, sample.long_rows, self._seed, rehearsal
        if memory := source.on_one(trials.Trials(self._weights(), self._memory, fit, *facts).shrunk):
            self._memory = memory
            self._adopt(memory.average)

    def _trained_rule(
        self, source: Source, train: Train, features: Features | None
    ) -> tuple[MarginRule, Run, float]:
        """Last comes the number of rows that it has seen, earlier ones included."""
        rule = self._rule(source, features)
        rows_seen = rule.visits + source.shape[0]
        run = train(rule)
        if run.unvisited:  # a visit would have noticed NaN or infinity
            source.require_finite()
        rule.charge_penalty()
        return rule, run, rows_seen

    def _finish(self, source: Source, rule: MarginRule, features: Features | None) -> None:
        self._adopt(self._with_group_offsets(self._weights(), source, rule.target, features))
        self._adopt(self._with_right_signs(self._weights(), source, rule.target, self.fit_intercept))

    def _rule(self, source: Source, features: Features | None) -> MarginRule:
        """Take in the rows' columns and weights, and get ready to learn from them."""
        self._see_directions(features)
        n_rows, past, earlier = source.shape[0], self._memory, self._stats
        self._stats = stats = self._column_stats(source, earlier)
        steps = self._steps(source, stats, self._gain(), self.fit_intercept)
        n_free_scores = steps.target.n_free_scores
        inputs = Inputs.of(stats, self.standardize, self.fit_intercept, n_free_scores)
        inputs = replace(inputs, clipping=not self.is_numeric)
        if earlier is not None and self.standardize:
            before = Inputs.of(earlier, True, self.fit_intercept, n_free_scores).scaling
            past = past.rescaled(before, inputs.scaling, earlier.n_rows)
        if self.half_life is not None:
            past = past.faded(self.half_life, n_rows)
        steps = replace(steps, penalty=self._penalty(stats, inputs), n_rows=n_rows)
        if steps.penalty is None:  # which is on the weights of single columns
            inputs = inputs.whitened(source)
        rule = MarginRule(inputs, steps, past)
        rule.spare_threads = count_threads(self.n_jobs) - 1
        return rule

    def _penalty(self, stats: ColumnStats, inputs: Inputs) -> Penalty | None:
        if self.penalty is None or not self.alpha:
            return None
        l1 = self.alpha * {"l2": 0.0, "l1": 1.0, "elasticnet": self.l1_ratio}[self.penalty]
        density = float(stats.non_zero.mean()) / stats.n_rows
        return Penalty(l1, self.alpha - l1, stats.mean_squares(inputs.scaling), density)

    def _stopping(self, source: Source, rule: MarginRule) -> Stopping:
        if self.n_iter_no_change is None:
            return Stopping(self.max_iter, source.shape[0], can_settle=rule.can_settle)
        is_usual = self.shuffle and self.average and self._gain() and not self.n_iter_no_change
        may_rehearse = is_usual and self._guards_against_noise and not rule.visits
        planned = rehearsed(source, rule, self.max_iter, self._seed) if may_rehearse else None
        return planned or LossStopping(self.max_iter, source, rule, self.n_iter_no_change)

    def _advice_at_max_iter(self) -> Message | None:
        if self.converged_ or self.n_iter_no_change is None:
            return None
        return unfinished(self.max_iter, "the loss")


def _trial(kind: type[LineModel], settings: dict[str, Any], classes: Any, block: Block) -> Weights:
    model = kind(**settings)
    model._is_trial = True
    with warnings.catch_warnings(action="ignore"):  # the real fit gives any that matter
        return model.fit_source(InMemory(block), classes)._weights()
