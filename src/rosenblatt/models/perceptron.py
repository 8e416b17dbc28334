"""The perceptron to use on real data: scaled, with a soft margin, and averaged."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np

from rosenblatt.features import Features, Widening
from rosenblatt.kernels.base.formulas import RECENCY
from rosenblatt.kernels.classic import Counts
from rosenblatt.kernels.online import N_ROWS, RowSettings
from rosenblatt.models.base import saved
from rosenblatt.models.base.classifier import LogOddsClassifier
from rosenblatt.models.base.linear import LinearClassifier
from rosenblatt.models.base.online import OnlineClassifier
from rosenblatt.models.base.rule import Train
from rosenblatt.models.entries.perceptron import ENTRY
from rosenblatt.models.families.line import LineModel
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Run
from rosenblatt.training.margin.columns import robust_stats, stats_of
from rosenblatt.training.margin.loss import LongRows, SampleLoss
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.one_row import learn_one_row, pack, unpack
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.margin.tails import FittedLine, TailFit, Tails
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Classes

GAIN = 16.0  # over `margin`: how far a whole first update moves a typical row's log-odds


class Perceptron(LinearClassifier, LogOddsClassifier, OnlineClassifier, LineModel):
    """An accurate linear classifier with probabilities, which needs no pipeline and no tuning.

    It scales the columns in a way that wild values cannot spoil. An update adds the row to its own class and
    subtracts it from a rival, by more the less sure the model was. Rows that it is sure of update only now
    and then, by chance. It returns the average of the weights, whose scores are log-odds.

    Parameters
    ----------
    margin : float, default=8.0
        The width of the margin, against the size of an update. More is steadier, and takes more epochs.
        0 is the textbook rule, which updates on mistakes and ties only.
    average : bool, default=True
        If False, return the last weights.
    standardize : bool, default=True
        Centre and scale the columns for training. `coef_` is in the caller's units either way.
    penalty : {"l2", "l1", "elasticnet"}, optional
        On the weights of the scaled columns. "l1" and "elasticnet" set some to exactly 0.
    alpha : float, default=0.0001
        Multiplies the penalty, which is added to the mean log loss.
    l1_ratio : float, default=0.15
        The share of L1 in "elasticnet".
    half_life : float, optional
        Forget on purpose: a row counts half as much once this many more have come. Give the oldest first.
    monotonic_cst : list of 1, -1 and 0, or a dict from names to those, optional
        With two classes: 1 for a column whose rise may never lower the probability of `classes_[1]`, and -1
        for one whose rise may never raise it.
    max_iter : int, default=1000
        The most epochs.
    n_iter_no_change : int or None, default=0
        Once more visits have stopped lowering the loss, go on until this many epochs have brought no gain.
        With 0, a long first epoch may be cut short. None runs all `max_iter` epochs.
    shuffle : bool, default=True
        Visit the rows in a new random order each epoch.
    fit_intercept : bool, default=True
    class_weight : dict or "balanced", optional
        Multiplies the step for a class's rows, and so the odds that `predict_proba` gives that class.
    n_jobs : int, optional
        Threads for a large matrix; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState or None, default=0
    warm_start : bool, default=False
        Make `fit` carry on from the last fit.
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        In the caller's units: the scores are `X @ coef_.T + intercept_`.
    classes_ : ndarray
    n_iter_ : int
    history_ : record array
        `epoch`, `mistakes`, `updates` and `accuracy` for each epoch.
    converged_ : bool
        Whether the returned weights get every training row right.
    stop_reason_ : {"no_improvement", "max_iter", "partial_fit", "clean_epoch"}
        The last needs `margin=0`.

    References
    ----------
    Y. Freund and R. Schapire (1999). Large margin classification using the perceptron algorithm.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = Perceptron().fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    >>> model.predict_proba(X[1:2]).round(1)
    array([[1., 0., 0.]])
    """

    _entry = ENTRY
    _saved = saved.Saved(
        prediction={"log_odds": ("_log_odds", saved.plain(bool))},
        training={
            "tails": (
                "_tails",
                saved.optional(
                    saved.fields(
                        lambda blunders, fitted: Tails(blunders, fitted),
                        blunders=saved.floats("features"),
                        fitted=saved.floats("features"),
                    )
                ),
            ),
        },
    )

    _packed: np.ndarray

    def __init__(
        self,
        *,
        margin: float = 8.0,
        average: bool = True,
        standardize: bool = True,
        penalty: Literal["l2", "l1", "elasticnet"] | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        half_life: float | None = None,
        monotonic_cst: Any = None,
        max_iter: int = 1000,
        n_iter_no_change: int | None = 0,
        shuffle: bool = True,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        warm_start: bool = False,
        verbose: bool = False,
    ) -> None:
        self.margin = margin
        self.average = average
        self.standardize = standardize
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.half_life = half_life
        self.monotonic_cst = monotonic_cst
        self.max_iter = max_iter
        self.n_iter_no_change = n_iter_no_change
        self.shuffle = shuffle
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        callback: Callback | None = None,
        recorder: Recorder | None = None,
    ) -> Self:
        """Train until more visits stop lowering the loss.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, features)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Only the ratios matter. A row of weight 0 is left out.
        callback : callable, optional
            Gets a `Progress` after each epoch, or each run of epochs on a small table.
        recorder : Recorder, optional
            Keeps the updates.
        """
        with self._fitting():
            self._fit(self._source(X, y, sample_weight), callback, recorder)
        return self

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        self._tails: Tails | None = None

    def _widen(self, wider: Widening) -> None:
        super()._widen(wider)
        self.__dict__.pop("_packed", None)
        self._tails = self._tails and wider.fields(self._tails, "outliers", "fitted")

    def keep_score_scale(self, earlier: Self) -> None:
        """A model of format 1 goes on in log-odds, where its threshold would mean something else."""
        if earlier._log_odds:
            return
        learned = (earlier._memory.average if earlier.average else earlier._memory.last).coef
        factor = float(np.linalg.norm(earlier.coef_) / np.linalg.norm(learned)) if learned.any() else 1.0
        self._adopt(self._weights().times(factor))
        self._log_odds = False

    def _learn(self, source: Source, train: Train, features: Features | None = None) -> Run:
        rule, run, rows_seen = self._trained_rule(source, train, features)
        memory, averaged = rule.memory(), self.average and run.stop_reason != "clean_epoch"
        weights = rule.with_zeros(memory) if averaged else memory.last
        sample, is_batch = SampleLoss.after(run, source, rule), run.stop_reason == "partial_fit"
        factor = self._memory.calibration if is_batch else sample.calibration(averaged)
        self._memory, self._log_odds = replace(memory.counting_as(rows_seen), calibration=factor), True
        self._adopt(weights.times(factor))
        if self.margin:  # the textbook rule stays as it is
            long_rows = sample.long_rows
            self._refit_tails(source, rule, long_rows, TailFit.refitted)
            if not is_batch and rows_seen == source.shape[0]:
                self._shrink(source, rule, run, sample)
            self._refit_tails(source, rule, long_rows, TailFit.with_unsure_tails_frozen)
        self._finish(source, rule, features)
        return run

    def _refit_tails(
        self, source: Source, rule: MarginRule, long_rows: LongRows, step: Callable[..., FittedLine]
    ) -> None:
        if not len(long_rows.numbers):
            return
        line, only_tails = FittedLine(self._weights(), self._stats, self._tails), rule.penalty is not None
        assert isinstance(rule.target, Classes)
        fit = TailFit(line, source.shape[0], rule.target, self.fit_intercept, only_tails)
        line = source.on_one(partial(step, fit, long_rows))
        self._stats, self._tails = line.stats, line.tails
        if not np.array_equal(line.weights.coef, self.coef_):
            self._adopt(line.weights)
            self._memory = self._memory.restarted_at(line.weights)

    def _learn_row(self, block: Block) -> Counts | None:
        if not self.__sklearn_is_fitted__() or (self.penalty is not None and self.alpha):
            return None
        if self.monotonic_cst is not None or self._directions is not None:
            return None
        own = self.__dict__
        past = pack(self._stats, self._memory) if "_stats" in own or "_memory" in own else self._packed
        weight = 1.0 if block.weights is None else block.weights.item()
        if self.class_weight is not None:
            weight *= self._target(block).weights.item(block.labels.item())
        weight_before = self._weight_seen
        self._see_weight(weight)
        weight *= self._relative_factor(past.item(N_ROWS, -1) + 1)
        switches = bool(self.standardize), bool(self.fit_intercept), bool(self.average)
        settings = RowSettings(*switches, float(self._gain() or 0), self._draws())
        learned = learn_one_row(past, block, weight, settings, self.half_life, self._tails)
        if learned is None:
            self._weight_seen = weight_before
            return None
        self._packed, self.coef_, self.intercept_, counts = learned
        self._log_odds = True
        own.pop("_stats", None)
        own.pop("_memory", None)
        return counts

    # From one row to the next these two stay packed, as unpacking takes longer than learning.
    @cached_property
    def _stats(self) -> Any:  # type: ignore[override]
        return unpack(self._packed)[0]

    @cached_property
    def _memory(self) -> Memory:  # type: ignore[override]
        return unpack(self._packed)[1]

    def _gain(self) -> float | None:
        return GAIN / self.margin if self.margin else None

    def _column_stats(self, source: Source, earlier: ColumnStats | None) -> ColumnStats:
        self.__dict__.pop("_packed", None)
        stats = stats_of(source, partial(robust_stats, earlier=earlier))
        if earlier is None:
            return stats
        stats = earlier.merged(stats, RECENCY)
        return self._tails.kept_in(stats, earlier) if self._tails else stats
