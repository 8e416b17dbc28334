"""Many short runs of the classic rule from scattered starts, keeping the best."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from rosenblatt.models.base import saved
from rosenblatt.models.base.linear import LinearClassifier
from rosenblatt.models.entries.multistart import ENTRY
from rosenblatt.predictors.line import Weights
from rosenblatt.threads import count_threads
from rosenblatt.training.blocks import Block
from rosenblatt.training.linear.classic import ClassicRule, signed_steps
from rosenblatt.training.linear.race import Runner, judge
from rosenblatt.training.loop import Run, make_history, run_to_stop
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.training.recording import Recorder
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.stopping import Stopping

AUTO_SPREAD = 3.0  # the first scores' standard deviation, in units of one update's effect on a typical score
MOST_KEPT_BYTES = 512 * 2**20


@dataclass(kw_only=True, eq=False, repr=False)
class MultiStartPerceptron(LinearClassifier):
    """Race many classic perceptrons from random weights, and keep the most accurate.

    Each start is exactly `ClassicPerceptron(eta0=eta0, max_iter=max_iter)` from its initial weights, in
    float64, on the rows as scaled. The starts share each pass over the data.

    Parameters
    ----------
    n_starts : int, default=100
    max_iter : int, default=100
        The most epochs for each start.
    init_scale : float or "auto", default="auto"
        The standard deviation of the initial weights and bias, on the rows as scaled. "auto" follows the
        data: the lines pass near its centre, each column has an equal say in their direction, and it takes
        a few updates to overturn a typical score. A column of zeros starts, and stays, at weight 0.
    eta0 : float, default=1.0
    standardize : bool, default=True
        Centre and scale the columns for training. All weights are reported in the caller's units.
    shuffle : bool, default=False
        Visit the rows in a new random order each epoch, the same for all starts.
    n_jobs : int, optional
        Threads; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    coef_, intercept_, n_iter_, history_, stop_reason_, converged_
        Those of the winner.
    winner_ : int
        The start with the best accuracy and, among equals, the best margin.
    accuracies_ : ndarray of shape (n_starts,)
        Of each start's final weights on the training rows.
    margins_ : ndarray of shape (n_starts,)
        The least lead of a row's true class over the length of the scaled weights: below 0 if a row is wrong.
    histories_ : record array of shape (n_starts, epochs)
        As `history_`. After its clean epoch, a start shows no mistakes.
    initial_coefs_, final_coefs_ : ndarray of shape (n_starts, *coef_.shape), or None
        None if together they would take more than 512 MB.
    initial_intercepts_, final_intercepts_ : ndarray of shape (n_starts, *intercept_.shape)
    centre_, scale_ : ndarray
        The rows as scaled are `(X - centre_) / scale_`.

    Examples
    --------
    >>> from rosenblatt.datasets import example
    >>> race = MultiStartPerceptron(standardize=False).fit(*example("albatross-owl"))
    >>> race.converged_, race.final_coefs_.shape
    (True, (100, 1, 2))
    """

    n_starts: int = 100
    max_iter: int = 100
    init_scale: float | Literal["auto"] = "auto"
    eta0: float = 1.0
    standardize: bool = True
    shuffle: bool = False
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0

    _entry = ENTRY
    _saved = saved.Saved(
        run={
            "winner_": saved.count(),
            "histories_": saved.array("starts", "longest"),
            **dict.fromkeys(("accuracies_", "margins_"), saved.floats("starts")),
            **dict.fromkeys(("centre_", "scale_"), saved.floats("features")),
            **dict.fromkeys(("initial_intercepts_", "final_intercepts_"), saved.floats("starts", "scores")),
            **dict.fromkeys(
                ("initial_coefs_", "final_coefs_"),
                saved.optional(saved.floats("starts", "scores", "features")),
            ),
        }
    )

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        callback: Callback | None = None,
        recorder: Recorder | None = None,
    ) -> Self:
        """Run the race.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, features)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies the step, and weighs the accuracy. A row of weight 0 is left out.
        callback : callable, optional
            Gets a `Progress` from time to time.
        recorder : Recorder, optional
            Keeps the updates of the winner, which is run once more for it.
        """
        with self._fitting():
            self._fit(self._source(X, y, sample_weight), callback, recorder)
        return self

    def _fit(self, source: Source, callback: Callback | None, recorder: Recorder | None = None) -> None:
        with source.explain_non_finite(), np.errstate(over="raise", invalid="raise"):
            self._race(source.whole(), reporter(callback, verbose=False), recorder)

    def _race(self, block: Block, report: Callback, recorder: Recorder | None) -> None:
        stats = ColumnStats.of(block.matrix)
        scaling = stats.scaling(self.standardize, centre=True)
        seed = self._draw_seed()
        scaled = block.with_matrix(
            scaling.apply(block.matrix, np.float64 if self.standardize else block.matrix.dtype)
        )
        shuffle_seed = seed if self.shuffle else None
        runner = Runner(scaled, float(self.eta0), self.max_iter, shuffle_seed, count_threads(self.n_jobs))
        shape = self._n_scores, self.n_features_in_
        random = np.random.default_rng(seed)
        self._make_room(shape, scaling)

        leader: _Leader | None = None
        counts: list[np.ndarray] = []
        for group in runner.groups(self.n_starts, shape[0]):
            # The draws are consecutive, so the groups do not matter.
            drawn = random.standard_normal((len(group), shape[0], shape[1] + 1))
            initial = self._initial(drawn, stats, scaling)
            final, group_counts = runner.run(initial, partial(self._report, report, group))
            counts.extend(group_counts)
            best = self._judge(group, block, initial, final, scaling, runner.n_threads)
            leader = best if leader is None or best.rank > leader.rank else leader
        assert leader is not None

        self.winner_ = leader.start
        self.histories_ = make_history(_trimmed(counts), len(block))
        own = _trimmed([counts[leader.start]])[0]
        self._adopt(leader.final)
        self._conclude(Run(own, "max_iter" if own[-1].any() else "clean_epoch"), InMemory(block))
        if recorder is not None:
            steps = signed_steps(self.eta0, np.ones(len(self.classes_)))
            rule = ClassicRule(leader.initial, steps, True, "negative", scaling)
            recorder.begin(rule, block, shuffle_seed, 0)
            epochs = InMemory(block, [recorder]).epochs(rule, shuffle_seed)
            run_to_stop(rule, epochs, Stopping(self.max_iter, len(block)), lambda _: None)

    def _initial(self, drawn: np.ndarray, stats: ColumnStats, scaling: Scaling) -> Weights:
        """Weights on the rows as scaled, from standard normal draws in which each bias comes first."""
        if self.init_scale != "auto":
            return Weights(
                drawn[..., 1:] * self.init_scale * (stats.non_zero > 0), drawn[..., 0] * self.init_scale
            )
        varying = stats.varies
        drawn *= (
            AUTO_SPREAD * self.eta0 * (stats.mean_square_length(scaling) + 1) / np.sqrt(varying.sum() + 1)
        )
        standard = Weights(drawn[..., 1:] * varying, drawn[..., 0])
        return scaling.to_scaled(stats.scaling(standardize=True, centre=True).to_raw(standard))

    def _make_room(self, shape: tuple[int, int], scaling: Scaling) -> None:
        self.centre_, self.scale_ = scaling.centres, 1 / scaling.factors
        self.accuracies_, self.margins_ = np.empty((2, self.n_starts))
        self.initial_intercepts_, self.final_intercepts_ = np.empty((2, self.n_starts, shape[0]))
        fits = 2 * 8 * self.n_starts * shape[0] * shape[1] <= MOST_KEPT_BYTES
        self.initial_coefs_ = np.empty((self.n_starts, *shape)) if fits else None
        self.final_coefs_ = np.empty((self.n_starts, *shape)) if fits else None

    def _judge(
        self, group: range, block: Block, initial: Weights, final: Weights, scaling: Scaling, n_threads: int
    ) -> "_Leader":
        """Write down the results of a group of starts, and return its best."""
        starts = slice(group.start, group.stop)
        raw_initial, raw_final = scaling.to_raw(initial), scaling.to_raw(final)
        self.initial_intercepts_[starts] = raw_initial.intercept
        self.final_intercepts_[starts] = raw_final.intercept
        if self.initial_coefs_ is not None and self.final_coefs_ is not None:
            self.initial_coefs_[starts], self.final_coefs_[starts] = raw_initial.coef, raw_final.coef
        accuracies, leads = judge(block, raw_final, n_threads)
        lengths = np.sqrt(np.square(final.coef).sum(axis=(1, 2)))
        margins = np.divide(leads, lengths, out=np.full(len(group), -np.inf), where=lengths > 0)
        self.accuracies_[starts], self.margins_[starts] = accuracies, margins
        best = int(np.lexsort((-margins, -accuracies))[0])
        return _Leader(
            group[best], (accuracies[best], margins[best]), _one(initial, best), _one(raw_final, best)
        )

    def _report(self, report: Callback, group: range, epochs: int, mistakes: int) -> None:
        """Count epochs as an average over all starts, so that progress does not restart with each group."""
        average = (group.start * self.max_iter + len(group) * epochs) // self.n_starts
        report(Progress(average, self.max_iter, mistakes))


@dataclass(frozen=True, eq=False)
class _Leader:
    start: int
    rank: tuple[float, float]
    initial: Weights  # on the rows as scaled
    final: Weights  # in the caller's units


def _one(weights: Weights, start: int) -> Weights:
    return Weights(weights.coef[start].copy(), weights.intercept[start].copy())


def _trimmed(counts: list[np.ndarray]) -> np.ndarray:
    """Stack the starts' counts, up to the first epoch that is clean for all. Shorter ones ended clean."""
    stacked = np.zeros((len(counts), max(map(len, counts)), 2), np.int64)
    for row, own in zip(stacked, counts, strict=True):
        row[: len(own)] = own
    return stacked[:, : np.count_nonzero(stacked[..., 1].any(axis=0)) + 1]
