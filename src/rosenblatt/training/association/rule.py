"""The margin rule with units beside the line, and the schedule of its steps."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from rosenblatt.kernels.association import learning
from rosenblatt.kernels.association.cells import count_cells
from rosenblatt.kernels.association.monotone import pool_violators
from rosenblatt.kernels.margin import AVERAGING_POWER
from rosenblatt.matrices import aligned, read_only
from rosenblatt.predictors.compiled import in_lanes, sum_firing
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.monotone import signs_of_tests
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import MarginRule, UpdateSettings
from rosenblatt.training.rules import VisitCounts
from rosenblatt.training.stopping import Stopping, StopReason


@dataclass(frozen=True)
class CellBlock(Block):
    """Prepared rows with their cells, and their weights from before the clipping of long rows."""

    cells: np.ndarray = field(kw_only=True)
    own_weights: np.ndarray = field(kw_only=True)

    @classmethod
    def of(cls, line: Block, cells: np.ndarray, own_weights: np.ndarray | None) -> Self:
        own_weights = np.ones(len(line)) if own_weights is None else own_weights
        return cls(line.matrix, line.labels, line.weights, cells=cells, own_weights=own_weights)

    def examples(self) -> Any:
        return learning.CellExamples(super().examples(), read_only(self.cells), read_only(self.own_weights))

    def take(self, rows: np.ndarray | slice) -> "CellBlock":
        return self.of(super().take(rows), self.cells[rows], self.own_weights[rows])


@dataclass(frozen=True, eq=False)
class StepSizes:
    """`line_boost` multiplies the line's steps. `UnitRule` explains `gain`."""

    line_boost: float = 1.0
    gain: float = 1.0


def count_firings(cells: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    counts = np.zeros(shape, np.int32)
    count_cells(read_only(cells), counts)
    return counts


def find_rates(counts: np.ndarray) -> np.ndarray:
    """A unit that seldom fires takes a larger share of a step, so that all learn in the same time."""
    rates = 1 / (counts + TUNING.prior_rows)
    typical = (rates * counts).sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    return ((1 - TUNING.line_share) * rates / typical / max(len(counts), 1)).astype(np.float32)


class UnitRule(MarginRule):
    """`gain` is the learning rate: how far a whole update moves a typical row's margin, in log-odds.

    `counts` are the units' rows in a sample. Raw rows need the `wiring`, and its `categories` by fold.
    `tables` holds the units' last and averaged weights, to carry on from.
    """

    def __init__(
        self,
        inputs: Inputs,
        steps: UpdateSettings,
        past: Memory,
        step_sizes: StepSizes,
        counts: np.ndarray,
        wiring: Wiring | None = None,
        categories: FoldedCategories | None = None,
        tables: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        super().__init__(inputs, steps, past)
        self.wiring, self.gain, self._line_boost = wiring, step_sizes.gain, step_sizes.line_boost
        self._categories = categories
        self._rates = read_only(find_rates(counts)[..., None])
        self.extra_values = len(counts) // 4
        last = lags = np.broadcast_to(np.float32(0), (*counts.shape, self._n_scores))
        if tables is not None:
            last, lags = tables[0], (tables[0] - tables[1]) * past.visits**AVERAGING_POWER
        self._extras = {"unit_weights": in_lanes(last), "unit_lags": in_lanes(lags)}
        self._directions, self._first_line = steps.directions, past.last
        self._signs = (
            None if wiring is None or steps.directions is None else signs_of_tests(wiring, steps.directions)
        )

    def visit(self, examples: Any, order: np.ndarray, limit: int) -> VisitCounts:
        order = order if self._signs is None else order[: TUNING.rows_between_projections]
        tables = learning.Tables(self._extras["unit_weights"], self._extras["unit_lags"], self._rates)
        # Among many classes, an update moves two scores.
        moved = min(self._n_scores, 2) / self.target.step_factor
        line_gain = self._line_boost * min(TUNING.line_share * self.gain, TUNING.most_line_gain)
        state = self.state._replace(first_step=line_gain / moved / self.inputs.square_length)
        mistakes, updates = learning.run_epoch(examples, state, tables, self.gain / moved, order)
        if self._signs is not None:
            self._project()
        return VisitCounts(len(order), mistakes, updates, corrections=updates)

    def _project(self) -> None:
        """Undo what has gone against the monotone effects, as one more update.

        The line's weights for those columns are reset. Clipping would keep one side of the noise, and drift.
        """
        assert self._directions is not None and self._signs is not None
        state, extras, lag = self.state, self._extras, self.visits**AVERAGING_POWER
        tables = extras["unit_weights"].copy()
        pool_violators(tables, self._rates, self._signs)
        raw = self.weights()
        undone = np.where(self._directions, self._first_line.coef - raw.coef, 0)
        line = self.inputs.to_learned(raw.plus(Weights(undone, -undone @ self.inputs.scaling.centres)))
        for new, last, lags in [
            (tables, extras["unit_weights"], extras["unit_lags"]),
            (line.coef, state.weights, state.weight_lags),
            (line.intercept, state.biases, state.bias_lags),
        ]:
            lags += lag * (new - last)
            last[:] = new

    def repeat(self, examples: Any, orders: np.ndarray, counts: np.ndarray) -> int:
        counts[0] = self.sweep(examples, orders[0], orders.shape[1])
        return 1

    def prepare(self, block: Block, rows: np.ndarray | None = None) -> CellBlock:
        assert self.wiring is not None
        rows = np.arange(len(block), dtype=np.uint32) if rows is None else rows
        own_weights = None if block.weights is None else block.weights[rows]
        statistics = self._categories.statistics(block.take(rows)) if self._categories else None
        cells = self.wiring.cells(block.matrix, rows, statistics)
        return CellBlock.of(super().prepare(block, rows), cells, own_weights)

    def fork(self, number: int = 0) -> Self:
        twin = super().fork(number)
        twin._extras = {name: aligned(array) for name, array in self._extras.items()}
        return twin

    def scores(self, prepared: Any, average: bool = True) -> np.ndarray:
        line = super().scores(Block(prepared.matrix, prepared.labels), average)
        scores = line + sum_firing(prepared.cells, self._extras["unit_weights"])
        if average:  # cheaper than averaging the tables, for a few rows
            scores -= sum_firing(prepared.cells, self._extras["unit_lags"]) / self.visits**AVERAGING_POWER
        return scores

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """The units' last and averaged weights, with an entry per score."""
        last, lags = (self._extras[name][..., : self._n_scores] for name in ("unit_weights", "unit_lags"))
        return last.copy(), last - lags / self.visits**AVERAGING_POWER


class Schedule(Stopping):
    """An epoch for each of `gains`, whose number was settled beforehand for the given `reason`."""

    def __init__(self, rule: UnitRule, gains: np.ndarray, n_rows: int, reason: StopReason) -> None:
        super().__init__(len(gains), n_rows, can_settle=False)
        self._rule, self._gains, self._reason = rule, gains, reason

    def allowance(self) -> int:
        self._rule.gain = float(self._gains[self.epochs])
        return 1

    def _further_reason(self) -> StopReason | None:
        return self._reason if self.epochs == self.max_iter else None
