"""A pilot run on a sample. It wires the units, and lets validation rows say how long they should learn.

The units' training loss falls for ever, since they can memorise rows. So the steps grow with each epoch,
which passes quickly from a smooth model to a detailed one. The pilot notes where the validation loss was
lowest. A small table has several folds. Each wires its share of the groups, and validates only those.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from rosenblatt.predictors.compiled import cells_of_bins, find_bins, room_for_cells
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.drawing import (
    Tests,
    draw_at_random,
    draw_by_gain,
    joined_tests,
    room_for_panels,
    with_crosses,
)
from rosenblatt.training.association.rule import CellBlock, StepSizes, UnitRule, count_firings
from rosenblatt.training.association.sensors import Sensors
from rosenblatt.training.association.setup import TrainingSetup, count_crosses
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.sources import InMemory
from rosenblatt.training.stopping import StopReason
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.blending import LEAST_FACTOR, Validation
from rosenblatt.training.validation.splitting import Fold, Splitter

ROWS_PER_CALL = 4096  # Ctrl-C has to wait for a call
UNITS_ALONE, LINE_ALONE = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Plan:
    """`gains` has an entry for each epoch.

    `factors` multiply the scores with units, a plain line's and a constant's. So blended, they give the
    pilot's validation rows the `held_scores`, if it had any.
    """

    wiring: Wiring
    counts: np.ndarray
    step_sizes: StepSizes
    gains: np.ndarray
    reason: StopReason
    factors: tuple[float, float, float]
    held_scores: np.ndarray | None


@dataclass(frozen=True, eq=False)
class _Fold:
    kept: np.ndarray
    held: np.ndarray
    line: MarginRule  # fitted on the kept rows


@dataclass(frozen=True, eq=False)
class PilotRows:
    """The `numbers` of a block's sampled rows, in random order, and `folds` of places among those."""

    numbers: np.ndarray
    folds: list[Fold]
    independence: float

    @classmethod
    def of(cls, block: Block, target: Target, n_groups: int, seed: int) -> "PilotRows":
        bits = 1 if target.is_numeric else entr(np.bincount(block.labels) / len(block)).sum() / np.log(2)
        most = min(
            TUNING.usual_pilot_rows / np.clip(bits, TUNING.usual_pilot_rows / TUNING.most_pilot_rows, 1),
            TUNING.most_pilot_values * len(block) // max(block.matrix.size, 1),
            TUNING.most_pilot_scores // target.n_scores,
        )
        count = min(max(int(most), TUNING.least_pilot_rows), len(block))
        numbers = np.random.default_rng(seed).choice(len(block), count, replace=False).astype(np.uint32)
        splitter = Splitter.of(block.take(numbers))
        folds = splitter.validation(TUNING.enough_to_validate, seed, most_folds=n_groups // 16)
        return cls(numbers, folds, splitter.n_independent() / count)


@dataclass(eq=False)
class Groundwork:
    """What the units share with the other member of an ensemble. They leave their `held_scores` here."""

    categories: FoldedCategories | None
    rows: PilotRows | None = None
    held_scores: np.ndarray | None = None


def make_plan(setup: TrainingSetup, rows: PilotRows | None, block: Block) -> Plan:
    """From a block of raw rows. The pilot draws its own sample of them, unless it is given one."""
    rows = rows or PilotRows.of(block, setup.target, setup.shape[0], setup.steps.seed)
    return _Pilot(setup, block.take(rows.numbers), rows).plan()


class _Pilot:
    def __init__(self, setup: TrainingSetup, sample: Block, rows: PilotRows) -> None:
        self.setup, self.sample, self.rng = setup, sample, np.random.default_rng([setup.steps.seed, 1])
        everyone, self.independence = np.arange(len(sample), dtype=np.uint32), rows.independence
        self.prepared = setup.inputs.gather(sample, everyone)
        weights = setup.target.row_weights(sample)
        self.weights = weights / (weights.mean() or 1)
        # Uneven weights make some steps far larger than the mean, so all shrink.
        self.damping = 1 / max(float(np.sqrt(np.square(weights).mean())), 1)
        # With no rows to validate, the units are wired at random and learn the table by heart.
        self.folds = [
            _Fold(kept, held, setup.fit_line(InMemory(sample.take(kept)), TUNING.fold_line_epochs))
            for kept, held in rows.folds or [Fold(everyone, everyone[:0])]
        ]
        coef = np.mean([fold.line.memory().average.coef for fold in self.folds], axis=0)
        influence = np.sqrt(np.square(coef * np.sqrt(setup.stats.variances)).sum(axis=0))
        statistics = setup.categories.statistics(sample) if setup.categories else None
        influence = np.r_[influence, setup.categories.strengths if setup.categories else []]
        self.sensors = Sensors.of(
            sample.matrix, statistics, setup.inputs.fills, influence, setup.least_shares
        )
        self.bins = find_bins(self.sensors.cuts, sample.matrix, everyone, statistics)
        squares = setup.stats.mean_squares(setup.inputs.scaling)
        unseen = squares[~np.isin(range(len(squares)), self.sensors.cuts.columns)].sum() / (squares.sum() + 1)
        self.step_sizes = StepSizes(line_boost=1 + TUNING.most_line_boost * float(unseen))

    def plan(self) -> Plan:
        setup, (n_groups, depth) = self.setup, self.setup.shape
        gains = np.minimum(
            TUNING.first_gain * TUNING.gain_growth ** np.arange(setup.max_iter).clip(max=99), TUNING.last_gain
        )
        if not len(self.sensors.probabilities):
            return self._plan(joined_tests([], depth), gains[:0], "no_improvement", LINE_ALONE)
        if not len(self.folds[0].held):
            at_random = draw_at_random(self.sensors, n_groups, depth, self.rng)
            return self._plan(at_random, gains, "max_iter", UNITS_ALONE)
        n_crosses = count_crosses(n_groups, setup.n_rows)
        shares = map(len, np.array_split(range(n_groups - n_crosses), len(self.folds)))
        bins = list(map(self._bins_apart, self.folds))
        tests = list(map(self._choose_tests, self.folds, bins, shares))
        n_epochs, (with_units, alone, constant), held_scores = self._validate(tests, bins, gains)
        # Replay the last epochs, or all those at `last_gain`. More rows than the pilot had need fewer.
        repeated = min(
            max(TUNING.epochs_repeated, int((gains[:n_epochs] == TUNING.last_gain).sum())), n_epochs
        )
        repeated = max(round(repeated * np.sqrt(len(self.sample) * setup.n_partitions / setup.n_rows)), 1)
        reason: StopReason = "no_improvement"
        if n_epochs == setup.max_iter:
            reason = "max_iter" if repeated == n_epochs else "early_stopping"
        # A cluster averages its partitions' updates, which steadies them, and so allows larger steps.
        gains = gains[max(n_epochs - repeated, 0) : n_epochs] * np.sqrt(setup.n_partitions)
        factors = max(float(with_units), LEAST_FACTOR - alone), float(alone), float(constant)
        wired = with_crosses(joined_tests(tests, depth), n_crosses, self.rng)
        return self._plan(wired, gains, reason, factors, held_scores)

    def _plan(
        self,
        tests: Tests,
        gains: np.ndarray,
        reason: StopReason,
        factors: tuple[float, float, float],
        held_scores: np.ndarray | None = None,
    ) -> Plan:
        # Later batches get one visit each, and no validation. Their steps shrink as the units' scores did.
        later = (
            np.clip(gains[-1:].sum() / TUNING.gain_growth * factors[0], *TUNING.later_gains)
            * self.damping
            * self.independence
        )
        step_sizes, gains = replace(self.step_sizes, gain=float(later)), gains * self.damping
        counts = self._fired(tests, self.bins)[1]
        return Plan(self._wiring(tests), counts, step_sizes, gains, reason, factors, held_scores)

    def _wiring(self, tests: Tests) -> Wiring:
        categories = self.setup.categories.categories if self.setup.categories else None
        return self.sensors.wiring(*tests, self.setup.inputs.fills, categories)

    def _started(self, tests: Tests, bins: np.ndarray) -> tuple[UnitRule, CellBlock]:
        """A new rule, and the sample as it takes it. Only monotone effects need the wiring."""
        rows, counts = self._fired(tests, bins)
        wiring = None if self.setup.steps.directions is None else self._wiring(tests)
        return self.setup.unit_rule(self.step_sizes, counts, wiring), rows

    def _bins_apart(self, fold: _Fold) -> np.ndarray:
        if self.setup.categories is None:
            return self.bins
        statistics = self.setup.categories.statistics_apart(self.sample, fold.held, self.setup.target)
        everyone = np.arange(len(self.sample), dtype=np.uint32)
        return find_bins(self.sensors.cuts, self.sample.matrix, everyone, statistics)

    def _fired(self, tests: Tests, bins: np.ndarray) -> tuple[CellBlock, np.ndarray]:
        n_groups, depth = tests[0].shape
        cells = cells_of_bins(bins, *tests, room_for_cells(len(self.sample), n_groups))
        counts = count_firings(cells, (n_groups, 2**depth))
        return CellBlock.of(self.prepared, cells, self.sample.weights), counts

    def _run_epoch(self, rule: UnitRule, rows: CellBlock, fold: _Fold, gain: float) -> None:
        rule.gain = gain * self.damping
        rule.sweep(rows.examples(), self.rng.permutation(fold.kept), ROWS_PER_CALL)

    def _choose_tests(self, fold: _Fold, all_bins: np.ndarray, n_groups: int) -> Tests:
        """In rounds, each for the errors that the groups so far leave. Validation rows have no say."""
        setup, sensors, depth = self.setup, self.sensors, self.setup.shape[1]
        bins, weights = all_bins.take(fold.kept, axis=1), self.weights[fold.kept, None].astype(np.float32)
        labels, room = self.sample.labels[fold.kept], room_for_panels(len(fold.kept))
        rounds = np.array_split(range(n_groups), max(TUNING.n_rounds // len(self.folds), TUNING.least_rounds))
        scores, chosen = fold.line.scores(self.prepared), list[Tests]()
        for groups in filter(len, rounds):
            if chosen:
                rule, rows = self._started(joined_tests(chosen, depth), all_bins)
                self._run_epoch(rule, rows, fold, 1.0)
                scores = rule.scores(rows)
            derivatives = setup.target.derivatives(scores[fold.kept, : setup.target.n_scores], labels)
            gradients, hessians = (own * weights for own in derivatives)
            chosen.append(
                draw_by_gain(sensors, bins, room, gradients, hessians, (len(groups), depth), self.rng)
            )
            # What was chosen often is offered more often.
            uses = np.bincount(chosen[-1][0].ravel(), minlength=len(sensors.probabilities))
            sensors = replace(sensors, probabilities=(sensors.probabilities + uses / uses.sum()) / 2)
        return joined_tests(chosen, depth)

    def _validate(
        self, tests: list[Tests], bins: list[np.ndarray], gains: np.ndarray
    ) -> tuple[int, np.ndarray, np.ndarray]:
        """The best number of epochs, and the factors and the held rows' scores that go with it."""
        folds, n_scores = self.folds, self.setup.target.n_scores
        held = np.concatenate([fold.held for fold in folds])
        runs = [
            (rule, rows, fold, rows.take(fold.held))
            for (rule, rows), fold in zip(map(self._started, tests, bins), folds, strict=True)
        ]
        scores = np.empty((3, n_scores, len(held)), np.float32)
        lines = [fold.line.scores(self.prepared.take(fold.held)) for fold in folds]
        scores[1] = np.vstack(lines).T[:n_scores]
        constant = self.setup.target.constant(self.sample.labels, self.weights)
        scores[2] = constant[:, None]
        weights = self.weights[held] * self.independence
        factors = np.array(TUNING.usual_factors)
        validation = Validation(self.sample.labels[held], weights, factors)
        lowest, best = np.inf, (1, factors, scores[2].T)
        for epoch, gain in enumerate(gains.tolist(), 1):
            for rule, rows, fold, _ in runs:
                self._run_epoch(rule, rows, fold, gain)
            scores[0] = np.vstack([rule.scores(held_rows) for rule, *_, held_rows in runs]).T[:n_scores]
            factors, loss = validation.blend(scores, factors)
            if loss <= lowest * (1 + TUNING.tolerance):
                lowest, best = min(loss, lowest), (epoch, factors, np.tensordot(factors, scores, 1).T)
            elif epoch - best[0] >= TUNING.patience:
                break
        return best
