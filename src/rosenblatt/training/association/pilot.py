"""A pilot run on a sample. It wires the units, and lets validation rows say how long they should learn.

The units' training loss falls for ever, since they can memorise rows. So the steps grow with each epoch,
which passes quickly from a smooth model to a detailed one. The pilot notes where the validation loss was
lowest. A small table has several folds. Each wires its share of the groups, and validates only those.
"""

from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.predictors.compiled import cells_of_bins, find_bins, room_for_cells
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.training.association.drawing import Tests, draw_blindly, draw_for_errors, joined_tests
from rosenblatt.training.association.rule import FiredBlock, Pace, UnitRule, count_firings
from rosenblatt.training.association.sensors import Sensors
from rosenblatt.training.association.work import Work
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.rule import MarginRule
from rosenblatt.training.sources import InMemory
from rosenblatt.training.stopping import StopReason
from rosenblatt.training.validation.blending import LEAST_FACTOR, Validation
from rosenblatt.training.validation.splitting import Fold, Splitter

MOST_ROWS, LEAST_ROWS, MOST_VALUES, MOST_SCORES = 40_000, 4000, 2**24, 2**21  # in the sample
ENOUGH_TO_VALIDATE = 800
N_ROUNDS, LEAST_ROUNDS = 4, 2  # of wiring: in all, and for each fold
FIRST_GAIN, GROWTH, LAST_GAIN = 0.25, 1.6, 32.0
LATER_GAINS = 0.3, 3.0  # the least and the most, for `partial_fit`
FOLD_LINE_EPOCHS = 100
PATIENCE = 2
TOLERANCE = 0.002  # a later epoch is preferred unless its loss is higher by this share
EPOCHS_REPEATED = 7  # the steps before them are too small to matter
MOST_LINE_BOOST = 16  # where the rows' length lies in columns that only the line sees
ROWS_PER_CALL = 4096
UNITS_ALONE, LINE_ALONE = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
USUAL_FACTORS = np.array([0.8, 0.15, 0.05])


@dataclass(frozen=True, eq=False)
class Plan:
    """`gains` has an entry for each epoch.

    `factors` multiply the scores with units, a plain line's and a constant's.
    """

    wiring: Wiring
    counts: np.ndarray
    pace: Pace
    gains: np.ndarray
    reason: StopReason
    factors: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class _Fold:
    kept: np.ndarray
    held: np.ndarray
    line: MarginRule  # fitted on the kept rows


def make_plan(work: Work, block: Block) -> Plan:
    """From a sample of a block of raw rows."""
    rng = np.random.default_rng(work.steps.seed)
    room = min(MOST_VALUES * len(block) // max(block.matrix.size, 1), MOST_SCORES // work.target.n_scores)
    most = max(min(MOST_ROWS, room), LEAST_ROWS)
    sample = block.take(rng.choice(len(block), min(most, len(block)), replace=False))
    return _Pilot(work, sample, rng).plan()


class _Pilot:
    def __init__(self, work: Work, sample: Block, rng: np.random.Generator) -> None:
        self.work, self.sample, self.rng = work, sample, rng
        everyone = np.arange(len(sample), dtype=np.uint32)
        self.prepared = work.inputs.gather(sample, everyone)
        weights = work.target.row_weights(sample)
        self.weights = weights / (weights.mean() or 1)
        # Uneven weights make some steps far larger than the mean, so all shrink.
        self.damping = 1 / max(float(np.sqrt(np.square(weights).mean())), 1)
        splitter = Splitter.of(sample)
        self.independence = splitter.n_independent() / len(sample)
        # With no rows to validate, the units are wired blindly and learn the table by heart.
        folds = splitter.validation(ENOUGH_TO_VALIDATE, work.steps.seed, most_folds=work.shape[0] // 16)
        self.folds = [
            _Fold(kept, held, work.fit_line(InMemory(sample.take(kept)), FOLD_LINE_EPOCHS))
            for kept, held in folds or [Fold(everyone, everyone[:0])]
        ]
        coef = np.mean([fold.line.memory().average.coef for fold in self.folds], axis=0)
        influence = np.sqrt(np.square(coef * np.sqrt(work.stats.variances)).sum(axis=0))
        self.sensors = Sensors.of(sample.matrix, work.inputs.fills, influence, work.allowed)
        self.bins = find_bins(self.sensors.cuts, sample.matrix, everyone)
        squares = work.stats.mean_squares(work.inputs.scaling)
        unseen = np.delete(squares, self.sensors.cuts.columns).sum() / (squares.sum() + 1)
        self.pace = Pace(line_boost=1 + MOST_LINE_BOOST * float(unseen))

    def plan(self) -> Plan:
        work, (n_groups, depth) = self.work, self.work.shape
        gains = np.minimum(FIRST_GAIN * GROWTH ** np.arange(work.max_iter).clip(max=99), LAST_GAIN)
        if not len(self.sensors.chances):
            return self._plan(joined_tests([], depth), gains[:0], "no_improvement", LINE_ALONE)
        if not len(self.folds[0].held):
            blind = draw_blindly(self.sensors, n_groups, depth, self.rng)
            return self._plan(blind, gains, "max_iter", UNITS_ALONE)
        shares = map(len, np.array_split(range(n_groups), len(self.folds)))
        tests = list(map(self._choose_tests, self.folds, shares))
        n_epochs, (with_units, alone, constant) = self._validate(tests, gains)
        # More rows than the pilot had need fewer epochs. Those past the growth of the steps are all repeated.
        repeated = min(max(EPOCHS_REPEATED, int((gains[:n_epochs] == LAST_GAIN).sum())), n_epochs)
        repeated = max(round(repeated * np.sqrt(len(self.sample) * work.n_partitions / work.n_rows)), 1)
        reason: StopReason = "no_improvement"
        if n_epochs == work.max_iter:
            reason = "max_iter" if repeated == n_epochs else "early_stopping"
        # A cluster averages its partitions' updates, which steadies them, and so allows larger steps.
        gains = gains[max(n_epochs - repeated, 0) : n_epochs] * np.sqrt(work.n_partitions)
        factors = max(float(with_units), LEAST_FACTOR - alone), float(alone), float(constant)
        return self._plan(joined_tests(tests, depth), gains, reason, factors)

    def _plan(
        self, tests: Tests, gains: np.ndarray, reason: StopReason, factors: tuple[float, float, float]
    ) -> Plan:
        # Later batches get one visit each, and no validation. Their steps shrink as the units' scores did.
        later = (
            np.clip(gains[-1:].sum() / GROWTH * factors[0], *LATER_GAINS) * self.damping * self.independence
        )
        pace, gains = replace(self.pace, gain=float(later)), gains * self.damping
        wiring, (_, counts) = self.sensors.wiring(*tests, self.work.inputs.fills), self._fired(tests)
        return Plan(wiring, counts, pace, gains, reason, factors)

    def _fired(self, tests: Tests) -> tuple[FiredBlock, np.ndarray]:
        n_groups, depth = tests[0].shape
        cells = cells_of_bins(self.bins, *tests, room_for_cells(len(self.sample), n_groups))
        counts = count_firings(cells, (n_groups, 2**depth))
        return FiredBlock.of(self.prepared, cells, self.sample.weights), counts

    def _run_epoch(self, rule: UnitRule, rows: FiredBlock, fold: _Fold, gain: float) -> None:
        rule.gain = gain * self.damping
        rule.sweep(rows.examples(), self.rng.permutation(fold.kept), ROWS_PER_CALL)

    def _choose_tests(self, fold: _Fold, n_groups: int) -> Tests:
        """In rounds, each for the errors that the groups so far leave. Validation rows have no say."""
        work, sensors, depth = self.work, self.sensors, self.work.shape[1]
        bins, weights = self.bins.take(fold.kept, axis=1), self.weights[fold.kept, None].astype(np.float32)
        labels = self.sample.labels[fold.kept]
        rounds = np.array_split(range(n_groups), max(N_ROUNDS // len(self.folds), LEAST_ROUNDS))
        scores, chosen = fold.line.scores(self.prepared), list[Tests]()
        for groups in filter(len, rounds):
            if chosen:
                rows, counts = self._fired(joined_tests(chosen, depth))
                rule = work.unit_rule(self.pace, counts)
                self._run_epoch(rule, rows, fold, 1.0)
                scores = rule.scores(rows)
            derivatives = work.target.derivatives(scores[fold.kept, : work.target.n_scores], labels)
            slopes, curvatures = (own * weights for own in derivatives)
            chosen.append(draw_for_errors(sensors, bins, slopes, curvatures, (len(groups), depth), self.rng))
            # What was chosen often is offered more often.
            uses = np.bincount(chosen[-1][0].ravel(), minlength=len(sensors.chances))
            sensors = replace(sensors, chances=(sensors.chances + uses / uses.sum()) / 2)
        return joined_tests(chosen, depth)

    def _validate(self, tests: list[Tests], gains: np.ndarray) -> tuple[int, np.ndarray]:
        """The best number of epochs, and the factors that go with it."""
        folds, n_scores = self.folds, self.work.target.n_scores
        held = np.concatenate([fold.held for fold in folds])
        runs = [
            (self.work.unit_rule(self.pace, counts), rows, fold, rows.take(fold.held))
            for (rows, counts), fold in zip(map(self._fired, tests), folds, strict=True)
        ]
        scores = np.empty((3, n_scores, len(held)), np.float32)
        scores[1] = np.vstack([fold.line.scores(self.prepared.take(fold.held)) for fold in folds]).T[
            :n_scores
        ]
        constant = self.work.target.constant(self.sample.labels, self.weights)
        scores[2] = constant[:, None]
        weights = self.weights[held] * self.independence
        validation = Validation(self.sample.labels[held], weights, USUAL_FACTORS)
        lowest, best, factors = np.inf, (1, USUAL_FACTORS), USUAL_FACTORS
        for epoch, gain in enumerate(gains.tolist(), 1):
            for rule, rows, fold, _ in runs:
                self._run_epoch(rule, rows, fold, gain)
            scores[0] = np.vstack([rule.scores(held_rows) for rule, *_, held_rows in runs]).T[:n_scores]
            factors, loss = validation.blend(scores, factors)
            if loss <= lowest * (1 + TOLERANCE):
                lowest, best = min(loss, lowest), (epoch, factors)
            elif epoch - best[0] >= PATIENCE:
                break
        return best
