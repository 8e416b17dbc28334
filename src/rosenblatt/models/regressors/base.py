"""What the regressors share: they learn in standard units, and leave out wild targets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from rosenblatt.errors import TableWarning, warn_caller
from rosenblatt.messages import counted
from rosenblatt.models.base import saved
from rosenblatt.models.base.estimator import Supervised
from rosenblatt.models.base.labels import as_numbers
from rosenblatt.models.base.online import OnlineLearner
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Run
from rosenblatt.training.margin.numbers import TargetUnits, target_bounds, target_stats
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Numbers


class Regressor(RegressorMixin, Supervised):
    """A model whose one score is its prediction. A subclass supplies `_convert` too."""

    is_numeric = True
    fit_intercept: bool = True

    _target_stats: ColumnStats | None = None

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row."""
        return self.row_scores(X)

    def _convert(self, factor: float, offset: float) -> None:
        """Rebind all that is in the target's units, so that a score s becomes `factor` × s + `offset`."""
        raise NotImplementedError

    def _labels(self, y: Any, n_rows: int, afresh: bool) -> np.ndarray:
        return as_numbers(y, n_rows)

    def _target(self, rows: Block | Source) -> Numbers:
        return Numbers(np.ones(1))

    def _begin(self, dtype: np.dtype, afresh: bool) -> None:
        super()._begin(dtype, afresh)
        if afresh:
            self._target_stats = None

    @contextmanager
    def _learning(self, source: Source) -> Iterator[Source]:
        bounds, earlier = source.on_one(partial(target_bounds, source.shape[0])), self._target_stats
        stats, wild = target_stats(source, bounds)
        warn_of_wild(wild)
        stats = stats if earlier is None else earlier.merged(stats)
        units = TargetUnits.of(stats, self.fit_intercept)
        if earlier is not None:
            self._convert(1 / units.scale, -units.centre / units.scale)
        with source.derived(partial(units.standard, bounds)) as rows:
            yield rows
        self._convert(units.scale, units.centre)
        self._target_stats = stats

    def _conclude(self, run: Run, source: Source) -> None:
        self.n_iter_, self.stop_reason_ = len(run.counts), run.stop_reason
        columns = [np.arange(self.n_iter_) + 1, run.counts[:, 1]]
        self.history_ = np.rec.fromarrays(columns, [("epoch", "i8"), ("updates", "i8")])
        self.converged_ = run.stop_reason not in ("max_iter", "partial_fit")


class OnlineRegressor(Regressor, OnlineLearner):
    _saved = saved.Saved(training={"target_stats": ("_target_stats", saved.column_stats("scores"))})

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Run one epoch over a batch, carrying on from the current weights.

        `n_iter_` and `history_` describe this batch alone.
        """
        with self._fitting():
            self._learn_batch(X, y, sample_weight, not self.__sklearn_is_fitted__())
        return self


def warn_of_wild(wild: Sequence[float]) -> None:
    if len(wild):
        warn_caller(
            f"Left {counted(len(wild), 'row')} with a wild target out of the fit, such as "
            f"{max(wild, key=abs):.6g}: far from the others, with nothing in the columns to tell why.",
            TableWarning,
        )
