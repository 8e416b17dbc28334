"""Wire a layer of association units, and learn its weights and those of the line beside it."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.features import Features, Widening
from rosenblatt.kernels.base.formulas import RECENCY
from rosenblatt.matrices import explain_non_finite
from rosenblatt.models.base import saved
from rosenblatt.models.base.margin import MarginModel
from rosenblatt.models.base.tabular import TabularModel
from rosenblatt.predictors.categories import FoldSums
from rosenblatt.predictors.contributions import split_scores
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.units import UnitPredictor, Units
from rosenblatt.threads import count_threads
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.early import EarlyRows
from rosenblatt.training.association.inputs import (
    BoundedInputs,
    bounded_stats,
    find_fills,
    no_bounds,
)
from rosenblatt.training.association.monotone import in_order, signs_of_tests
from rosenblatt.training.association.pilot import Groundwork, make_plan
from rosenblatt.training.association.rule import Schedule, StepSizes, UnitRule, find_rates
from rosenblatt.training.association.sensors import least_shares
from rosenblatt.training.association.setup import TrainingSetup, choose_shape
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.loop import Checkpoint, Run
from rosenblatt.training.margin.columns import robust_scaling, stats_of
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.margin.loss import LossStopping, SampleLoss
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import MarginRule, UpdateSettings
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.stopping import Stopping
from rosenblatt.training.validation.rehearsal import rehearsed


class UnitModel(TabularModel, MarginModel):
    """`AssociationPerceptron` describes the settings and the attributes."""

    n_units: int | Literal["auto"]
    depth: int | Literal["auto"]
    max_iter: int
    n_jobs: int | None

    _saved = saved.LINE_AND_UNITS + saved.Saved(
        training={
            "pace": (
                "_step_sizes",
                saved.fields(StepSizes, line_boost=saved.plain(float), gain=saved.plain(float)),
            ),
            "folded_categories": ("_folded", saved.optional(saved.FOLDED_CATEGORIES)),
            "last_unit_weights": ("_last_tables", saved.optional(saved.UNIT_WEIGHTS)),
            "early_rows": (
                "_early",
                saved.optional(
                    saved.fields(
                        EarlyRows,
                        matrix=saved.floats("early rows", "features", may_be_sparse=True),
                        labels=saved.array("early rows"),
                        weights=saved.floats("early rows"),
                        fitted=saved.count(),
                    )
                ),
            ),
        },
    )

    def _learn_batch(self, X: Any, y: Any, sample_weight: Any, first: bool) -> None:
        if (levels := getattr(self, "_levels", None)) and (found := levels.extended(X)):
            self._levels, wider = found
            if self.__sklearn_is_fitted__() and self._can_go_on():
                self._widen(wider)
                self.n_features_in_ = len(levels.counts)
        super()._learn_batch(X, y, sample_weight, first)

    def with_more_features(self, places: np.ndarray, width: int) -> Self:
        if getattr(self, "_levels", None) is not None:
            raise InputError(
                "A model that was fitted with categories cannot take more columns. Fit a new one."
            )
        return super().with_more_features(places, width)

    def split_scores(self, X: Any, positions: Any = None) -> tuple[np.ndarray, Any]:
        """Split each row's score into a baseline and a part for each feature, which add up to it.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, features)
        positions : int or array of shape (rows,), optional
            Whose score to split, by position in `classes_`. By default, the predicted class's. Two classes
            have one score, that of the second, as a numeric target does. Then this is ignored.

        Returns
        -------
        baselines : array of shape (rows,)
        parts : array of shape (rows, features), which is sparse if `X` is
        """
        self._require_fitted()
        matrix, scores = self._matrix(X, reset=False), np.arange(len(self.line_.intercept))
        if len(scores) == 1:
            positions = 0
        elif positions is None:
            positions = self._scores(matrix).argmax(axis=1)
        which = np.broadcast_to(scores[positions], matrix.shape[0])
        baselines, parts = split_scores(self.predictor_, matrix, which)
        return baselines, parts if self._levels is None else self._levels.by_column(parts)

    @property
    def predictor_(self) -> UnitPredictor:
        return UnitPredictor(self.line_, self.units_, count_threads(self.n_jobs))

    def _folded_categories(self) -> FoldedCategories | None:
        categories = self.units_.wiring.categories
        return (
            FoldedCategories(categories, *self._folded, self.is_numeric)
            if categories and self._folded
            else None
        )

    def _restore(self, parts: dict[str, dict[str, Any]]) -> None:
        super()._restore(parts)
        early = self._early if "training" in parts else None
        if early is not None and not self._are_labels(early.labels):
            raise ValueError("early_rows has a label that is not a class")
        if "training" in parts and (self._folded is None) != (self.units_.wiring.categories is None):
            raise ValueError("folded_categories does not fit the units")
        if "training" in parts and self._folded:
            sums = self._folded.sums
            counts = sums[..., -1:] if self.is_numeric else sums
            if sums.shape[:2] != (1, TUNING.n_category_folds) or not (
                0 <= counts.min() < counts.max() and np.isfinite(sums).all()
            ):
                raise ValueError(f"folded_categories does not hold {TUNING.n_category_folds} folds of counts")

    def _are_labels(self, labels: np.ndarray) -> bool:
        """The kernels trust them."""
        if self.is_numeric:
            return labels.dtype == np.float64 and bool(np.isfinite(labels).all())
        return labels.dtype.kind == "i" and bool(np.isin(labels, range(max(self._n_scores, 2))).all())

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        self._early: EarlyRows | None = None
        self._folded: FoldSums | None = None

    def _widen(self, wider: Widening) -> None:
        super()._widen(wider)
        self.line_: Weights = self.line_.widened(wider)
        self.units_: Units = self.units_.widened(wider)
        self._early = self._early and wider.fields(self._early, "matrix")
        self._folded = self._folded and self._folded._replace(salts=wider.columns(self._folded.salts))

    def _advice_at_max_iter(self) -> None:
        """Rows without noise gain a little from every epoch, so this is an ordinary way to end."""

    def _fit(
        self,
        source: Source,
        callback: Callback | None,
        recorder: Recorder | None = None,
        checkpoint: Checkpoint | None = None,
        features: Features | None = None,
        groundwork: Groundwork | None = None,
    ) -> None:
        with explain_non_finite(None):
            self._conclude(self._wire_and_learn(source, callback, checkpoint, features, groundwork), source)

    def _fit_batch(self, source: Source) -> None:
        early = None
        if not self.__sklearn_is_fitted__() or self._early is not None:
            early = EarlyRows.of(source.whole(), self._early)
        with explain_non_finite(None):
            if early is not None and early.call_for_a_fit:
                self._forget(source.dtype)
                source, early = InMemory(early.block()), replace(early, fitted=len(early.labels))
                run = self._wire_and_learn(source, None, None)
            else:
                run = self._carry_on(source)
            self._early = None if early is None or early.are_enough else early
            self._conclude(Run(run.counts, "partial_fit"), source)

    def _wire_and_learn(
        self,
        source: Source,
        callback: Callback | None,
        checkpoint: Checkpoint | None,
        features: Features | None = None,
        groundwork: Groundwork | None = None,
    ) -> Run:
        (n_rows, width), n_scores, features = source.shape, self._n_scores, self._described(features)
        self._see_directions(features)
        shape = choose_shape(self.n_units, self.depth, n_rows, n_scores)
        inputs, steps, stats = self._see(source, source.on_one(find_fills), no_bounds(width))
        groundwork = groundwork or Groundwork(FoldedCategories.of(source, features, steps.target))
        categories = groundwork.categories
        least = least_shares(width, features, categories.categories if categories else None)
        setup = TrainingSetup(
            inputs, steps, stats, least, categories, n_rows, source.n_partitions, shape, self.max_iter
        )
        plan = source.on_one(partial(make_plan, setup, groundwork.rows))
        groundwork.held_scores = plan.held_scores
        if len(plan.gains):
            rule = setup.unit_rule(plan.step_sizes, plan.counts, plan.wiring)
            run = self._run(
                source, Schedule(rule, plan.gains, n_rows, plan.reason), rule, callback, checkpoint
            )
            with_units, alone, of_constant = plan.factors
            line, tables = rule.memory().average.times(with_units), with_units * rule.tables()[1]
            if alone:
                line = line.plus(setup.fit_line(source).memory().average.times(alone))
            constant = steps.target.constant_for(source)
            line = Weights(line.coef, line.intercept + of_constant * constant)
            memory = Memory(line, line, float(n_rows))
        else:  # nothing to test, as with words alone
            plain = setup.line_rule()
            planned = rehearsed(source, plain, TUNING.most_line_epochs, self._seed) if self.shuffle else None
            stopping = planned or LossStopping(TUNING.most_line_epochs, source, plain, patience=0)
            run = self._run(source, stopping, plain, callback, checkpoint)
            line = plain.memory().average.times(SampleLoss.after(run, source, plain).calibration(True))
            line = planned.rehearsal.shrunk(line) if planned else line
            memory = replace(plain.memory(), last=line, average=line).counting_as(n_rows)
            tables = np.empty((*plan.wiring.shape, n_scores), np.float32)
        self.line_ = line.require_finite()
        self.units_ = Units(plan.wiring, tables, plan.counts, inputs.bounds)
        self._memory = memory
        self.line_ = self._with_group_offsets(line, source, steps.target, features)
        self._keep_directions(source, steps)
        self._step_sizes: StepSizes = plan.step_sizes
        self._folded = categories.for_updates() if categories else None
        self._last_tables: np.ndarray | None = None  # unless they differ from the averaged ones
        return run

    def _carry_on(self, source: Source) -> Run:
        self._see_directions(self._described(None))
        earlier, past = self._stats, self._memory
        wiring, average = self.units_.wiring, self.units_.weights
        inputs, steps, _ = self._see(source, wiring.fills, self.units_.bounds)
        if earlier is not None:
            past = past.rescaled(
                robust_scaling(earlier, True, steps.target.n_free_scores), inputs.scaling, earlier.n_rows
            )
        if len(average):
            tables = average if self._last_tables is None else self._last_tables, average
            rule: MarginRule = UnitRule(
                inputs,
                steps,
                past,
                self._step_sizes,
                self.units_.counts,
                wiring,
                self._folded_categories(),
                tables,
            )
        else:
            rule = MarginRule(inputs, steps, past)
        run = self._run(source, Stopping(1, source.shape[0]), rule, None, None)
        self._memory = rule.memory()
        self.line_ = self._memory.average.require_finite()
        if isinstance(rule, UnitRule):
            self._last_tables, average = rule.tables()
        self.units_ = replace(self.units_, weights=average, bounds=inputs.bounds)
        self._keep_directions(source, steps)
        return run

    def _keep_directions(self, source: Source, steps: UpdateSettings) -> None:
        """Learning keeps the effects nearly monotone, and this makes them exactly so."""
        if self._directions is not None:
            units = self.units_
            signs = signs_of_tests(units.wiring, self._directions)
            self.units_ = replace(
                units, weights=in_order(units.weights, find_rates(units.counts)[..., None], signs)
            )
            self.line_ = self._with_right_signs(self.line_, source, steps.target, True, units.line_inputs)

    def _run(
        self,
        source: Source,
        stopping: Stopping,
        rule: MarginRule,
        callback: Callback | None,
        checkpoint: Checkpoint | None,
    ) -> Run:
        rule.spare_threads = count_threads(self.n_jobs) - 1
        return self._train(source, stopping, callback, None, checkpoint, rule)

    def _see(
        self, source: Source, fills: np.ndarray, bounds: np.ndarray
    ) -> tuple[BoundedInputs, UpdateSettings, ColumnStats]:
        """Take in the rows' columns and weights, and work out the line's inputs and steps."""
        earlier = self._stats
        # Wider bounds would let a weight reach values that it was not learned on. So only a column that has
        # had no spread, or no bounds, gets new ones.
        is_settled = np.isfinite(bounds[0]) & (bounds[0] < bounds[1])
        bounds = np.where(is_settled, bounds, no_bounds(len(fills)))
        stats = stats_of(source, partial(bounded_stats, fills, bounds, earlier))
        self._stats = stats = stats if earlier is None else earlier.merged(stats, RECENCY)
        bounds = np.where(is_settled, bounds, [np.minimum(stats.lows, fills), np.maximum(stats.highs, fills)])
        steps = self._steps(source, stats, TUNING.plain_line_gain, fit_intercept=True)
        plain = Inputs.of(stats, True, True, steps.target.n_free_scores)
        inputs = BoundedInputs(**vars(plain), fills=fills, bounds=bounds).whitened(source)
        return inputs, steps, stats
