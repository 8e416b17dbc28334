"""What the pilot and the run on all rows have in common: the size of the layer, and how rules are set up."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.predictors.compiled import count_lanes
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.wiring import MOST_DEPTH, Wiring
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.association.inputs import BoundedInputs
from rosenblatt.training.association.rule import StepSizes, UnitRule
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.loop import run_to_stop
from rosenblatt.training.margin.loss import LossStopping
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import MarginRule, UpdateSettings
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Target


def choose_shape(
    n_groups: int | Literal["auto"], depth: int | Literal["auto"], n_rows: int, n_scores: int
) -> tuple[int, int]:
    """The number of groups and their depth. Many classes get fewer units, which bounds the memory."""
    usual = TUNING.usual_groups // (1 if n_rows <= TUNING.most_rows_for_crossing else 2)
    room = TUNING.usual_most_weights // count_lanes(n_scores)
    if depth == "auto":
        wanted = min(round(math.log2(n_rows / TUNING.rows_per_unit)), MOST_DEPTH)
        fitting = int(room // (usual if n_groups == "auto" else n_groups)).bit_length() - 1
        depth = max(min(wanted, fitting), TUNING.least_depth)
    if n_groups == "auto":
        n_groups = max(min(room >> depth, usual), TUNING.least_groups)
    if (n_weights := int(n_groups) * 2 ** int(depth) * count_lanes(n_scores)) > TUNING.most_weights:
        raise InputError(
            f"The units would need {n_weights:,} weights, and the limit is {TUNING.most_weights:,}. Lower ",
            Setting("n_units"),
            " or ",
            Setting("depth"),
            ".",
        )
    return int(n_groups), int(depth)


def count_crosses(n_groups: int, n_rows: int) -> int:
    """How many of the groups are made from the tests of the others."""
    return n_groups // 2 if TUNING.many_rows <= n_rows <= TUNING.most_rows_for_crossing else 0


@dataclass(frozen=True, eq=False)
class TrainingSetup:
    """`steps` are those of a plain line. `least_shares` says which columns the units may test."""

    inputs: BoundedInputs
    steps: UpdateSettings
    stats: ColumnStats
    least_shares: np.ndarray
    categories: FoldedCategories | None
    n_rows: int
    n_partitions: int
    shape: tuple[int, int]
    max_iter: int

    @property
    def target(self) -> Target:
        return self.steps.target

    def _no_past(self) -> Memory:
        zeros = Weights.zeros(self.target.n_scores, len(self.least_shares))
        return Memory(zeros, zeros)

    def unit_rule(self, step_sizes: StepSizes, counts: np.ndarray, wiring: Wiring | None = None) -> UnitRule:
        return UnitRule(self.inputs, self.steps, self._no_past(), step_sizes, counts, wiring, self.categories)

    def line_rule(self) -> MarginRule:
        return MarginRule(self.inputs, self.steps, self._no_past())

    def fit_line(self, source: Source, most_epochs: int = TUNING.most_line_epochs) -> MarginRule:
        """Train a plain line, as `Perceptron` does."""
        rule = self.line_rule()
        stopping = LossStopping(most_epochs, source, rule, patience=0)
        run_to_stop(rule, source.epochs(rule, self.steps.seed), stopping, lambda _: None)
        return rule
