"""The perceptron that draws curves, by comparing each row with the rows it got wrong."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from rosenblatt.features import Widening
from rosenblatt.kernels.dual import UpdateLog
from rosenblatt.matrices import Matrix
from rosenblatt.models.base import saved
from rosenblatt.models.base.online import OnlineClassifier
from rosenblatt.models.entries.kernel import ENTRY
from rosenblatt.predictors.line import Weights
from rosenblatt.scores import winners
from rosenblatt.training.dual.functions import KernelName, Metric, Similarity
from rosenblatt.training.dual.predictor import DualPredictor
from rosenblatt.training.dual.trainer import DualRule, DualTrainer, stacked
from rosenblatt.training.loop import Run
from rosenblatt.training.order import RowOrder
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.sources import Source
from rosenblatt.training.stopping import Stopping

# Most similarities are far below 1. A full step in the bias, which moves every score, would drown them.
_CURVED_BIAS_INPUT = 0.1
_VISITS, _FEWEST_EPOCHS, _MOST_EPOCHS = 100_000, 2, 20
_SETTLING_ROWS = 100  # a scaling that rests on fewer is not worth keeping
_VOTES = saved.fields(
    UpdateLog,
    **dict.fromkeys(("times", "problems", "slots"), saved.integers("updates")),
    **dict.fromkeys(("steps", "bias_steps"), saved.floats("updates")),
)


class _Attempt(NamedTuple):
    """An epoch over a batch, which the model may or may not adopt."""

    metric: Metric
    trainer: DualTrainer
    mistakes: int
    updates: int


@dataclass(kw_only=True, eq=False, repr=False)
class KernelPerceptron(OnlineClassifier):
    """A perceptron whose scores are weighted sums of similarities to stored training rows.

    A row is stored when its score is on the wrong side of the margin. With more than two classes, each
    learns against the rest, and they share the stored rows. Training ends after an epoch with no update.

    A `partial_fit` batch with no update leaves every score as it was. After 100 rows, the scaling and
    `gamma_` stay until a batch needs fewer updates with those of all the rows seen so far.

    Parameters
    ----------
    kernel : {"rbf", "poly", "linear"}, default="rbf"
        The similarity of scaled rows: exp(−gamma ‖x − z‖²), (gamma x·z + coef0)^degree, or x·z.
    degree : int, default=3
    gamma : float or "scale", default="scale"
        "scale" is 1 over the sum of the scaled columns' variances. More gives a more winding boundary.
    coef0 : float, default=1.0
    prediction : {"averaged", "voted", "last"}, default="averaged"
        Use the mean of the weights over all steps, a vote among them, or the last ones. If `fit` ends
        with an epoch without an update, "averaged" takes the last ones too.
    margin : float, default=0.25
        The score to demand, in units of a typical row's similarity to itself. 0 updates on mistakes and
        ties only.
    budget : int or None, default=20000
        The most rows to store. After that, a new row's update goes to the stored row most like it.
    max_iter : int, optional
        The most epochs. More fit the training rows more closely, and their noise too. The default is
        enough for 100,000 row visits, but from 2 to 20.
    standardize : bool, default=True
        Scale the columns, and centre them if there is an intercept.
    shuffle : bool, default=True
        Visit the rows in a new random order each epoch.
    fit_intercept : bool, default=True
    class_weight : dict or "balanced", optional
        Multiplies the step for a class's rows.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    support_vectors_ : ndarray or CSR matrix of shape (stored, features)
        The stored rows, in the caller's units.
    dual_coef_, intercept_ : ndarray of shapes (scores, stored) and (scores,)
        The scores are `similarities @ dual_coef_.T + intercept_`, unless they are voted.
    gamma_ : float
    classes_ : ndarray
    n_iter_ : int
    history_ : record array
        `epoch`, `mistakes`, `updates` and `accuracy` for each epoch.
    converged_ : bool
        Whether the model gets every training row right.
    stop_reason_ : {"clean_epoch", "max_iter", "partial_fit"}

    References
    ----------
    Y. Freund and R. Schapire (1999). Large margin classification using the perceptron algorithm.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> KernelPerceptron().fit(X, [0, 1, 1, 0]).predict(X)
    array([0, 1, 1, 0])
    """

    kernel: KernelName = "rbf"
    degree: int = 3
    gamma: float | Literal["scale"] = "scale"
    coef0: float = 1.0
    prediction: Literal["averaged", "voted", "last"] = "averaged"
    margin: float = 0.25
    budget: int | None = 20_000
    max_iter: int | None = None
    standardize: bool = True
    shuffle: bool = True
    fit_intercept: bool = True
    class_weight: dict[Any, float] | Literal["balanced"] | None = None
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _entry = ENTRY
    _fixed = ("kernel", "degree", "gamma", "coef0", "prediction", "standardize", "fit_intercept")
    _saved = saved.Saved(
        prediction={
            "design": ("_design", saved.plain(dict)),
            "scaling": ("_scaling", saved.scaling()),
            "gamma_": saved.plain(float),
            "support_vectors_": saved.floats("stored", "features", may_be_sparse=True),
            "dual_coef_": saved.floats("scores", "stored"),
            "intercept_": saved.floats("scores"),
            "votes": ("_log", saved.optional(_VOTES)),
            "visits": ("_visits", saved.count()),
        },
        training={
            "last_weights": ("_last", saved.weights("stored")),
            "lags": ("_lags", saved.weights("stored")),
            "idle_visits": ("_idle_visits", saved.count()),
        },
    )

    @property
    def predictor_(self) -> DualPredictor:
        return self._predictor

    @cached_property
    def _predictor(self) -> DualPredictor:
        """Kept, because scaling the stored rows takes far longer than scoring a row."""
        weights = Weights(self.dual_coef_, self.intercept_)
        return DualPredictor(
            self._similarity(self.gamma_),
            self._scaling,
            self.support_vectors_,
            weights,
            self._log,
            self._visits,
        )

    def _similarity(self, gamma: float) -> Similarity:
        design = self._design
        return Similarity(design["kernel"], int(design["degree"]), gamma, float(design["coef0"]))

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        self._design, self._visits = self._current_design(), 0
        self._idle_visits = 0  # in batches without an update: the next update brings them into the average
        self._log: UpdateLog | None = None
        self._last = self._lags = Weights.zeros(self._n_scores, 0)

    def _widen(self, wider: Widening) -> None:
        """Its weights are by stored row. A factor of 0 keeps a new feature out of the distances."""
        super()._widen(wider)
        self._use(Metric(wider.fields(self._scaling, "centres", "factors"), self.gamma_))
        self.support_vectors_: Matrix = wider.columns(self.support_vectors_)
        self.__dict__.pop("_predictor", None)

    def _fit(self, source: Source, callback: Callback | None) -> None:
        block, report = source.whole(), reporter(callback, self.verbose)
        usual = min(max(math.ceil(_VISITS / len(block)), _FEWEST_EPOCHS), _MOST_EPOCHS)
        stopping = Stopping(self.max_iter or usual, len(block))
        with source.explain_non_finite(), np.errstate(all="ignore"):
            stats, steps = self._see(source)
            trainer = self._trainer(block.matrix, stats, Metric(self._scaling, self.gamma_))
            order = RowOrder(len(block), self._shuffle_seed())
            counts, reason = [], None
            while reason is None:
                mistakes, updates = trainer.run_epoch(block.labels, steps, order.epoch(self._epochs_seen))
                self._epochs_seen += 1
                counts.append((mistakes, updates))
                reason = stopping.judge(np.array([updates]))
                report(Progress(len(counts), stopping.max_iter, mistakes))
            self._adopt(trainer, block.matrix, settled=reason == "clean_epoch")
        self._conclude(Run(np.array(counts), reason), source)

    def _fit_batch(self, source: Source) -> None:
        block, earlier = source.whole(), self._stats
        order = RowOrder(len(block), self._shuffle_seed()).epoch(self._epochs_seen)

        def attempt(stats: ColumnStats, metric: Metric) -> _Attempt:
            trainer = self._trainer(block.matrix, stats, metric)
            return _Attempt(metric, trainer, *trainer.run_epoch(block.labels, steps, order))

        with source.explain_non_finite(), np.errstate(all="ignore"):
            stats, steps = self._see(source)
            latest = self._metric_for(stats)
            try:
                kept = attempt(earlier or stats, Metric(self._scaling, self.gamma_))
            except FloatingPointError:  # as for a polynomial of rows far beyond the earlier ones
                kept = attempt(stats, latest)
            if kept.updates and not kept.metric.is_near(latest):
                # Another metric moves every score. That has to pay, and it counts as an update.
                other = attempt(stats, latest)
                if other.updates < kept.updates or stats.n_rows - len(block) < _SETTLING_ROWS:
                    kept = other._replace(updates=other.updates + 1)
            if (
                not kept.updates
                and earlier
                and steps[winners(self._scores(block.matrix)) != block.labels].any()
            ):
                kept = kept._replace(
                    updates=1
                )  # the last weights are right, and their average has to catch up
            if kept.updates or earlier is None:
                self._use(kept.metric)
                self._adopt(kept.trainer, block.matrix, settled=False)
            else:
                self._idle_visits += len(block)
        self._epochs_seen += 1
        reporter(None, self.verbose)(Progress(1, 1, kept.mistakes))
        self._conclude(Run(np.array([(kept.mistakes, kept.updates)]), "partial_fit"), source)

    def _see(self, source: Source) -> tuple[ColumnStats, np.ndarray]:
        """Take in some rows. Return the statistics of all rows so far, and a step for each of these."""
        block, stats = source.whole(), self._see_columns(source.column_stats)
        if not self._visits:
            self.support_vectors_ = block.matrix[:0]
            self._use(self._metric_for(stats))
        weights = self._target(block).row_weights(block)
        return stats, self._relative(weights, stats)  # so that the margin keeps its meaning

    def _metric_for(self, stats: ColumnStats) -> Metric:
        centre = self.fit_intercept or self.kernel == "rbf"  # for the others, it would be an intercept
        scaling = stats.rescaling(self._scaling if self._visits else None, self.standardize, centre)
        if self.kernel == "rbf":  # centring changes no distance, and saves their digits
            scaling = Scaling(stats.scaling(standardize=True, centre=True).centres, scaling.factors)
        spread = float(np.square(np.sqrt(stats.variances) * scaling.factors).sum())
        return Metric(scaling, 1 / (spread or 1.0) if isinstance(self.gamma, str) else float(self.gamma))

    def _use(self, metric: Metric) -> None:
        self._scaling: Scaling = metric.scaling
        self.gamma_: float = metric.gamma

    def _trainer(self, matrix: Matrix, stats: ColumnStats, metric: Metric) -> DualTrainer:
        similarity, scaling = self._similarity(metric.gamma), metric.scaling
        margin = float(self.margin * similarity.own(stats.mean_square_length(scaling)))
        bias_input = 1.0 if self.kernel == "linear" else _CURVED_BIAS_INPUT
        rule = DualRule(similarity, margin, self.fit_intercept * bias_input, int(self.budget or 2**62))
        # Scaled values need no more than float32, which is twice as fast.
        dtype = np.float32 if self.standardize else np.result_type(matrix.dtype, self.support_vectors_.dtype)
        rows, stored = scaling.apply(matrix, dtype), scaling.apply(self.support_vectors_, dtype)
        log = [] if self._log is None else [self._log]
        voted, visits = self.prediction == "voted", self._visits + self._idle_visits
        return DualTrainer(rule, rows, stored, self._last, self._lags, visits, log if voted else None)

    def _adopt(self, trainer: DualTrainer, matrix: Matrix, settled: bool) -> None:
        """`settled` weights would never change again, so they are their own long-run average."""
        self.support_vectors_ = stacked(self.support_vectors_, matrix[trainer.added])
        self._last, self._lags = last, lags = trainer.weights()
        self._visits, self._idle_visits = trainer.visits, 0
        if trainer.log is not None:
            self._log = UpdateLog(*map(np.concatenate, zip(*trainer.log, strict=True)))
        lag = 0.0 if settled or self.prediction == "last" else 1 / trainer.visits
        self.dual_coef_, self.intercept_ = last.coef - lag * lags.coef, last.intercept - lag * lags.intercept
        self.__dict__.pop("_predictor", None)
