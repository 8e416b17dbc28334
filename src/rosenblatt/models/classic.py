"""The perceptron of the textbooks."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from rosenblatt.errors import InputError, warn_caller
from rosenblatt.features import Widening
from rosenblatt.kernels.classic import Counts
from rosenblatt.messages import Message, Setting
from rosenblatt.models.base import saved
from rosenblatt.models.base.linear import LinearClassifier
from rosenblatt.models.base.rule import RuleClassifier, Train
from rosenblatt.models.entries.classic import ENTRY
from rosenblatt.predictors.line import DecimalWeights, Weights
from rosenblatt.scores import fires_at_zero, winners
from rosenblatt.threads import count_threads
from rosenblatt.training.blocks import Block
from rosenblatt.training.linear.classic import ClassicRule, Ties, signed_steps
from rosenblatt.training.linear.decimals import DecimalRule
from rosenblatt.training.linear.pocket import Pocket
from rosenblatt.training.loop import Checkpoint, Run
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.training.sources import Source
from rosenblatt.training.stopping import Stopping


@dataclass(kw_only=True, eq=False, repr=False)
class ClassicPerceptron(LinearClassifier, RuleClassifier):
    """Rosenblatt's rule, exactly, on the columns as they are.

    A row's score is s = w·x + b, and s > 0 predicts the positive class. On a mistake, a positive row adds
    `eta0`·x to w and `eta0` to b, and a negative row subtracts them. With more than two classes, each
    learns against the rest, unless `multiclass` says otherwise. For accuracy on real data, use
    `Perceptron`.

    Parameters
    ----------
    eta0 : float, default=1.0
        The step. It is r in w += r(d − y)x with labels 0/1, and 2η in Δw = η(y − ŷ)x with labels ±1.
    max_iter : int, default=1000
        The most epochs. Training ends sooner after an epoch without a mistake.
    tol : float, optional
        Also stop when an epoch ends with the weights and bias less than this distance from where it began.
    ties : {"negative", "positive", "mistake"}, default="negative"
        A score of exactly 0 is a negative prediction, or a positive one (the unit fires at s ≥ 0), or always
        a mistake in training (as in Novikoff's proof) and negative afterwards.
    multiclass : {"ovr", "argmax"}, default="ovr"
        With more than two classes: each learns against the rest, or else the highest score is the prediction,
        and a wrong row is added to its own class and subtracted from the predicted one. Of equal scores the
        first wins. With `ties="mistake"`, a row's own class has to be strictly ahead.
    average : bool, default=False
        Return the mean of the weights after each visit, rather than the last ones. The run is the same.
    exact : bool, default=False
        Work in exact decimals, as by hand, so that 0.1 + 0.2 − 0.3 is a tie. If that might take more than 15
        digits, the fit warns and uses floating point.
    init : {"zeros", "normal"}, default="zeros"
        "normal" draws the bias, then the weights, from `RandomState(random_state)`.
    init_scale : float, default=0.01
        The standard deviation of that draw.
    pocket : bool, default=False
        Return the weights that got the most training rows right (by weight), rather than the last ones.
    shuffle : bool, default=False
        Visit the rows in a new random order each epoch.
    fit_intercept : bool, default=True
    class_weight : dict or "balanced", optional
        Multiplies the step. With more than two classes, a class's weight applies to its own rows only.
    n_jobs : int, optional
        Threads for a large matrix that is shuffled or has many classes; -1 uses every core. The weights do
        not depend on it.
    random_state : int, RandomState or None, default=0
    warm_start : bool, default=False
        Make `fit` carry on from the last fit.
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    coef_, intercept_, threshold_ : ndarray
        w, b and θ = −b. Weights are float32 if the rows were.
    coef_init_, intercept_init_ : ndarray or None
        Where the last call of `fit` or `partial_fit` started. None in a model file of format 1.
    exact_ : bool
        Whether the fit was in exact decimals. If so, a score that only rounding keeps from 0 is given as 0.
    classes_ : ndarray
    n_iter_, n_updates_ : int
    mistakes_ : ndarray
        The number of wrong rows in each epoch.
    history_ : record array
        `epoch`, `mistakes`, `updates` and `accuracy` for each epoch.
    converged_ : bool
        Whether the returned weights get every training row right.
    stop_reason_ : {"clean_epoch", "tol", "max_iter", "partial_fit"}
    pocket_interval_ : int or None
        The pocket scored the weights after every so many wrong rows, and after each epoch. It is 1 up to
        1,000 rows, and (rows / 1,000)² beyond.

    References
    ----------
    F. Rosenblatt (1958). The perceptron: a probabilistic model for information storage and organization
    in the brain.

    Examples
    --------
    >>> model = ClassicPerceptron(ties="mistake").fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.coef_, model.threshold_, model.stop_reason_
    (array([[3., 2.]]), array([4.]), 'clean_epoch')
    """

    eta0: float = 1.0
    max_iter: int = 1000
    tol: float | None = None
    ties: Ties = "negative"
    multiclass: Literal["ovr", "argmax"] = "ovr"
    average: bool = False
    exact: bool = False
    init: Literal["zeros", "normal"] = "zeros"
    init_scale: float = 0.01
    pocket: bool = False
    shuffle: bool = False
    fit_intercept: bool = True
    class_weight: dict[Any, float] | Literal["balanced"] | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0
    warm_start: bool = False
    verbose: bool = False

    _entry = ENTRY
    _saved = saved.Saved(
        prediction={"exact_": saved.plain(bool)},
        run={
            "pocket_interval_": saved.optional(saved.count()),
            "coef_init_": saved.optional(saved.floats("scores", "features")),
            "intercept_init_": saved.optional(saved.floats("scores")),
        },
        training={
            "last_weights": ("_last", saved.optional(saved.weights())),
            "averaged_visits": ("_averaged_visits", saved.count()),
        },
    )

    @property
    def mistakes_(self) -> np.ndarray:
        return self.history_["mistakes"]

    @property
    def n_updates_(self) -> int:
        return int(self.history_["updates"].sum())

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        coef_init: Any = None,
        intercept_init: Any = None,
        callback: Callback | None = None,
        recorder: Recorder | None = None,
    ) -> Self:
        """Train until an epoch has no mistake, the weights move less than `tol`, or `max_iter` is reached.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, features)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies the step. A row of weight 0 is left out.
        coef_init, intercept_init : array, optional
            Start from these, in place of what `init` gives.
        callback : callable, optional
            Gets a `Progress` after each epoch, or each run of epochs on a small table.
        recorder : Recorder, optional
            Keeps the updates.
        """
        with self._fitting():
            self._fit(self._source(X, y, sample_weight), callback, recorder, None, coef_init, intercept_init)
        return self

    def _fit(
        self,
        source: Source,
        callback: Callback | None,
        recorder: Recorder | None = None,
        checkpoint: Checkpoint | None = None,
        coef_init: Any = None,
        intercept_init: Any = None,
    ) -> None:
        if coef_init is not None or intercept_init is not None:
            self._start_from(coef_init, intercept_init)
        super()._fit(source, callback, recorder, checkpoint)

    def _start_from(self, coef: Any, intercept: Any) -> None:
        if coef is not None:
            self.coef_ = np.array(coef, self.coef_.dtype, order="C", ndmin=2)
        if intercept is not None:
            self.intercept_ = np.array(intercept, np.float64, ndmin=1)
        self._last: Weights | None = None  # where training stands, if coef_ holds other weights
        self._averaged_visits = 0
        if not (np.isfinite(self._weights().coef).all() and np.isfinite(self.intercept_).all()):
            raise InputError("coef_init and intercept_init must be finite numbers.")

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        start = Weights.zeros(self._n_scores, self.n_features_in_, dtype)
        self.coef_, self.intercept_, self._last = start.coef, start.intercept, None
        self.exact_, self._averaged_visits = False, 0
        if self.init == "normal":
            shape = (len(start.coef), 1 + self.n_features_in_)
            drawn = np.random.RandomState(self._seed).normal(0, self.init_scale, shape)
            self.coef_ = drawn[:, 1:].astype(dtype)
            if self.fit_intercept:
                self.intercept_ = drawn[:, 0]

    def _widen(self, wider: Widening) -> None:
        super()._widen(wider)
        self.coef_ = wider.columns(self.coef_)
        self.coef_init_: Any = wider.columns(self.coef_init_)
        self._last = self._last and self._last.widened(wider)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.pocket and self.average:
            both = Setting("pocket", True), " and ", Setting("average", True)
            raise InputError(*both, " are two ways to choose the weights. Give one.")

    def _stopping(self, source: Source, rule: ClassicRule) -> Stopping:
        return Stopping(self.max_iter, source.shape[0], tol=self.tol)

    def _require_streaming(self) -> None:
        if self.pocket:
            raise InputError(Setting("pocket", True), " needs the rows in memory, to score them all often.")
        if self.exact:
            raise InputError(Setting("exact", True), " needs the rows in memory, to count their decimals.")

    def _weights(self) -> Weights:
        weights = super()._weights()
        return DecimalWeights(weights.coef, weights.intercept) if self.exact_ else weights

    def _rule(self, start: Weights, steps: np.ndarray, source: Source) -> ClassicRule:
        settings, argmax = (start, steps, self.fit_intercept, self.ties), self.multiclass == "argmax"
        if self.exact:
            if rule := DecimalRule.fitting(*settings, argmax, source.whole(), self.max_iter):
                return rule
            source.require_finite()
            warn_caller(
                "These numbers have too many digits for exact decimals, so the run is in floating point.",
                UserWarning,
            )
        return ClassicRule(*settings, argmax=argmax)

    def _learn(self, source: Source, train: Train) -> Run:
        start = self._last or self._weights()
        coef = start.coef.astype(np.result_type(start.coef, source.dtype), copy=False)
        start, class_weights = Weights(coef, start.intercept), self._target(source).weights
        steps = signed_steps(self.eta0, class_weights)
        rule = self._rule(self._fitting_shapes(start), steps, source)
        rule.spare_threads = count_threads(self.n_jobs) - 1
        self.exact_ = isinstance(rule, DecimalRule)
        pocket = (
            Pocket(source.whole(), class_weights, self._weights(), fires_at_zero(self))
            if self.pocket
            else None
        )
        if self.average:
            rule.keep_average(self._weights(), self._averaged_visits)
        run = train(rule, pocket) if pocket else train(rule)
        last = rule.weights().require_finite()
        self.coef_init_, self.intercept_init_ = start.coef, start.intercept
        self._last = Weights(last.coef, last.intercept) if pocket or self.average else None
        self._averaged_visits = round(rule.state.visits.item()) if self.average else 0
        self.pocket_interval_ = pocket.interval if pocket else None
        if pocket and not (run.stop_reason == "clean_epoch" and self._n_scores == 1):  # which leaves no tie
            last = pocket.best
        self._adopt(rule.average() if self.average else last)
        return run

    def _learn_row(self, block: Block) -> Counts | None:
        if self.pocket or self.average or self.exact or self.exact_ or self._last is not None:
            return None
        start = self._weights()
        start = Weights(
            start.coef.astype(np.promote_types(start.coef.dtype, block.matrix.dtype), copy=False),
            start.intercept,
        )
        steps = signed_steps(self.eta0, self._target(block).weights)
        rule = ClassicRule(start, steps, self.fit_intercept, self.ties, argmax=self.multiclass == "argmax")
        tally, scores = rule.visit_alone(rule.prepare(block))
        self.coef_init_, self.intercept_init_, self.pocket_interval_ = start.coef, start.intercept, None
        self.coef_, self.intercept_ = rule.state.weights, rule.state.biases
        return tally.mistakes, tally.updates, winners(scores, fires_at_zero(self)).item()

    def _advice_at_max_iter(self) -> str:
        wrong = f", with {self.mistakes_[-1]:,} wrong in the last epoch. "
        stopped = Message("Stopped at ", Setting("max_iter", int(self.max_iter)), wrong)
        if self.converged_:
            return Message(stopped, "The returned weights get every row right, though.")
        return Message(
            stopped,
            "check_separability(X, y), or `rosenblatt check`, tells whether this run can ever converge. ",
            Message("If so, raise ", Setting("max_iter"), " or scale the columns. "),
            Message("If not, use Perceptron or ", Setting("pocket", True), "."),
        )
