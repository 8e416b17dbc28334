"""Train association units and networks for tables, and blend their scores."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

from threadpoolctl import threadpool_limits

from rosenblatt.features import Features
from rosenblatt.models.base import saved
from rosenblatt.models.base.tabular import TabularModel
from rosenblatt.models.families.units import UnitModel
from rosenblatt.predictors.ensemble import EnsemblePredictor, TableNetworks
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.units import UnitPredictor, Units
from rosenblatt.threads import count_threads
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.pilot import Groundwork, PilotRows
from rosenblatt.training.association.setup import choose_shape
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.blocks import Block
from rosenblatt.training.ensemble.members import Networks
from rosenblatt.training.loop import Run
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.targets import Target


@dataclass(eq=False, repr=False)
class _Member(UnitModel):
    """Units for a target that is settled already. The ensemble describes the run itself."""

    target: Target
    n_units: int
    depth: int
    random_state: int
    categorical_features: None = None
    max_iter: int = 12
    n_jobs: None = None
    verbose: bool = False

    def _check_settings(self) -> None:
        """They are the ensemble's own."""

    @property
    def _n_scores(self) -> int:
        return self.target.n_scores

    def _target(self, rows: Block | Source) -> Target:
        return self.target

    def _conclude(self, run: Run, source: Source) -> None:
        self.run = run


class EnsembleModel(TabularModel):
    """`EnsemblePerceptron` describes the settings and the attributes."""

    n_jobs: int | None
    verbose: bool

    _saved = saved.LINE_AND_UNITS + saved.NETWORKS

    @property
    def predictor_(self) -> EnsemblePredictor:
        return EnsemblePredictor(UnitPredictor(self.line_, self.units_), self.networks_)

    def _restore(self, parts: dict[str, dict[str, Any]]) -> None:
        super()._restore(parts)
        self.predictor_  # noqa: B018

    def _fit(self, source: Source, callback: Callback | None, features: Features | None = None) -> None:
        block, features, seed = source.whole(), self._described(features), self._draw_seed()
        target = self._target(source := InMemory(block))  # both members go by the numbers of its rows
        n_groups, depth = choose_shape("auto", "auto", len(block), target.n_scores)
        n_groups *= 2 if len(block) >= TUNING.many_rows else 1  # beside the network, they take little time
        rows = PilotRows.of(block, target, n_groups, seed)
        shared = Groundwork(FoldedCategories.of(source, features, target), rows)
        member, report = _Member(target, n_groups, depth, seed), reporter(callback, self.verbose)
        with threadpool_limits(1):  # the network's products are too small for more threads to repay
            networks = _train_members(
                partial(Networks.fit, block, features, target, shared.categories, rows, seed, report),
                partial(member.fit_source, source, None, features, groundwork=shared),
                report,
                side_by_side=count_threads(self.n_jobs) > 1,
            )
        self.line_: Weights = member.line_
        self.units_: Units = member.units_
        self.networks_: TableNetworks | None = None
        if networks is not None and shared.held_scores is not None:
            with_units, self.networks_, constant = networks.blended(shared.held_scores)
            self.line_ = self.line_.converted(with_units, constant)
            self.units_ = self.units_.times(with_units)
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
