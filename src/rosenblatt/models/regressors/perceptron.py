"""The perceptron's sibling for numbers: the delta rule of Widrow and Hoff."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from rosenblatt.features import Features
from rosenblatt.models.base.rule import Train
from rosenblatt.models.entries.perceptron import ENTRY
from rosenblatt.models.families.line import LineModel
from rosenblatt.models.regressors.base import OnlineRegressor
from rosenblatt.predictors.line import Weights
from rosenblatt.training.loop import Run
from rosenblatt.training.margin.columns import plain_stats, stats_of
from rosenblatt.training.margin.loss import SampleLoss
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source

GAIN = 2.0  # as for `Perceptron` at its defaults: a first update takes a third off a typical residual


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(OnlineRegressor, LineModel):
    """Least squares, row by row. It needs no scaling of the columns or the target, and no tuning.

    Each visit adds the row to the weights, times its residual. It returns the average of the weights. A few
    wild targets are left out, with a warning.

    The settings are those of `Perceptron`, less `margin` and `class_weight`. A penalty is added to half the
    mean squared error of the standardised target.

    Attributes
    ----------
    coef_ : ndarray of shape (features,)
    intercept_ : float
        In the caller's units: the predictions are `X @ coef_ + intercept_`.
    n_iter_ : int
    history_ : record array
        `epoch` and `updates` for each epoch.
    converged_ : bool
        Whether training had stopped helping before `max_iter`.
    stop_reason_ : {"no_improvement", "max_iter", "partial_fit"}

    References
    ----------
    B. Widrow and M. Hoff (1960). Adaptive switching circuits.

    Examples
    --------
    >>> model = LinearRegressor().fit([[1], [2], [3], [4]], [5, 7, 9, 11])
    >>> model.coef_.round(3), round(model.intercept_, 3)
    (array([2.]), 3.0)
    """

    average: bool = True
    standardize: bool = True
    penalty: Literal["l2", "l1", "elasticnet"] | None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15
    half_life: float | None = None
    monotonic_cst: Any = None
    max_iter: int = 1000
    n_iter_no_change: int | None = 0
    shuffle: bool = True
    fit_intercept: bool = True
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0
    warm_start: bool = False
    verbose: bool = False

    _entry = ENTRY.for_numbers

    def _weights(self) -> Weights:
        return self._fitting_shapes(Weights(np.reshape(self.coef_, (1, -1)), np.reshape(self.intercept_, -1)))

    def _adopt(self, weights: Weights) -> None:
        """In the shapes that scikit-learn's regressors have."""
        self.coef_, self.intercept_ = weights.require_finite().coef[0], weights.intercept.item()

    def _part(self, part: str) -> dict[str, object]:
        line = self._weights()
        return super()._part(part) | (
            {"coef_": line.coef, "intercept_": line.intercept} if part == "prediction" else {}
        )

    def _restore(self, parts: dict[str, dict[str, object]]) -> None:
        super()._restore(parts)
        self._adopt(self._weights())

    def _convert(self, factor: float, offset: float) -> None:
        self._adopt(self._weights().converted(factor, offset))
        self._memory = self._memory.converted(factor, offset)

    def _gain(self) -> float:
        return GAIN

    def _column_stats(self, source: Source, earlier: ColumnStats | None) -> ColumnStats:
        """Not robust ones: a row far out in a column has to be fitted, since its error counts squared."""
        stats = stats_of(source, plain_stats)
        return stats if earlier is None else earlier.merged(stats)

    def _learn(self, source: Source, train: Train, features: Features | None = None) -> Run:
        rule, run, rows_seen = self._trained_rule(source, train, features)
        memory, is_batch = rule.memory(), run.stop_reason == "partial_fit"
        sample = None if is_batch else SampleLoss.after(run, source, rule)
        if sample and sample.favours_last():
            memory = replace(memory, average=memory.last)
        self._memory = memory.counting_as(rows_seen)
        self._adopt(rule.with_zeros(memory) if self.average else memory.last)
        if sample and rows_seen == source.shape[0]:
            self._shrink(source, rule, run, sample)
        self._finish(source, rule, features)
        return run
