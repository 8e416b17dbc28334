"""Association units and a multilayer perceptron made for tables, which err in different places."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from rosenblatt.features import Features
from rosenblatt.models.association import AssociationPerceptron
from rosenblatt.models.base import saved
from rosenblatt.models.base.tabular import TabularClassifier
from rosenblatt.models.entries.ensemble import ENTRY
from rosenblatt.predictors.ensemble import EnsemblePredictor, TableNetworks
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.units import UnitPredictor, Units
from rosenblatt.threads import count_threads
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.pilot import Groundwork, PilotRows
from rosenblatt.training.association.setup import choose_shape
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.ensemble.members import Networks
from rosenblatt.training.loop import Run
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.training.sources import Source


class _Member(AssociationPerceptron):
    """The ensemble judges the training rows, and warns of them, itself."""

    def _conclude(self, run: Run, source: Source) -> None:
        self.run = run


@dataclass(kw_only=True, eq=False, repr=False)
class EnsemblePerceptron(TabularClassifier):
    """The most accurate model for tables, with calibrated probabilities. It needs no tuning.

    Its scores are a blend of those of `AssociationPerceptron` and of a network with three hidden layers,
    weighed on validation rows. NaN is allowed. It has no `partial_fit`, and needs its rows in memory.

    Parameters
    ----------
    categorical_features : mask, positions, names, "from_dtype" or None, default="from_dtype"
        As in `AssociationPerceptron`.
    class_weight : dict or "balanced", optional
        Multiplies the loss of a class's rows, and so the odds that `predict_proba` gives that class.
    n_jobs : int or None, default=-1
        With two threads or more, the members train side by side. The result does not depend on it.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    line_, units_
        As in `AssociationPerceptron`, times that member's factor.
    networks_ : TableNetworks or None
        One network or, for a small table, one for each fold. Under 20 rows there is none.
    classes_ : ndarray
    n_iter_, history_, stop_reason_
        Those of the units.
    converged_ : bool
        Whether the model gets every training row right.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(600, noise=0.2, random_state=0)
    >>> EnsemblePerceptron().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.94
    True
    """

    categorical_features: Any = "from_dtype"
    class_weight: dict[Any, float] | Literal["balanced"] | None = None
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _entry = ENTRY
    _saved = saved.LINE_AND_UNITS + saved.NETWORKS

    @property
    def predictor_(self) -> EnsemblePredictor:
        return EnsemblePredictor(UnitPredictor(self.line_, self.units_), self.networks_)

    def _restore(self, parts: dict[str, dict[str, Any]]) -> None:
        super()._restore(parts)
        self.predictor_  # noqa: B018

    def _fit(self, source: Source, callback: Callback | None, features: Features | None = None) -> None:
        block, features, seed = source.whole(), self._described(features), self._draw_seed()
        target, classes = self._target(source), np.arange(len(self.classes_))
        n_groups, depth = choose_shape("auto", "auto", len(block), target.n_scores)
        n_groups *= 2 if len(block) >= TUNING.many_rows else 1  # beside the network, they take little time
        rows = PilotRows.of(block, target, n_groups, seed)
        shared = Groundwork(FoldedCategories.of(source, features, target), rows)
        by_class = dict(enumerate(target.weights.tolist()))
        member = _Member(n_units=n_groups, depth=depth, class_weight=by_class, random_state=seed)
        report = reporter(callback, self.verbose)
        with threadpool_limits(1):  # the network's products are too small for more threads to repay
            networks = _train_members(
                partial(Networks.fit, block, features, target, shared.categories, rows, seed, report),
                partial(member.fit_source, source, classes, features, groundwork=shared),
                report,
                side_by_side=count_threads(self.n_jobs) > 1,
            )
        self.line_: Weights = member.line_
        self.units_: Units = member.units_
        self.networks_: TableNetworks | None = None
        if networks is not None and shared.held_scores is not None:
            with_units, self.networks_, constant = networks.blended(shared.held_scores)
            self.line_ = Weights(with_units * self.line_.coef, with_units * self.line_.intercept + constant)
            self.units_ = replace(self.units_, weights=with_units * self.units_.weights)
        self._conclude(member.run, source)


def _train_members(
    fit_networks: Callable[[], Networks | None],
    fit_units: Callable[..., object],
    report: Callback,
    side_by_side: bool,
) -> Networks | None:
    """Only the caller's thread reports. Ctrl-C does not wait for the other, which ends with its epoch."""
    if not side_by_side:
        fit_units(callback=lambda progress: report(Progress(stage=f"the units: {progress}")))
        return fit_networks()
    pool, ended = ThreadPoolExecutor(1), Event()

    def stop_if_ended(_: Progress) -> None:
        if ended.is_set():
            raise CancelledError

    try:
        units, networks = pool.submit(fit_units, callback=stop_if_ended), fit_networks()
        units.result()
        return networks
    finally:
        ended.set()
        pool.shutdown(wait=False)
