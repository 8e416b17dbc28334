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
from rosenblatt.training.association.inputs import BoundedInputs
from rosenblatt.training.association.rule import Pace, UnitRule
from rosenblatt.training.loop import run_to_stop
from rosenblatt.training.margin.loss import LossStopping
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import MarginRule, Steps
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Classes

USUAL_GROUPS, LEAST_GROUPS, LEAST_DEPTH = 256, 16, 4
MANY_ROWS = 2000  # with these, half the groups do as well: each is better chosen, and less noisy
ROWS_PER_UNIT = 4
USUAL_MOST_WEIGHTS, MOST_WEIGHTS = 2**21, 2**25  # 8 MB and 128 MB
MOST_LINE_EPOCHS = 1000


def choose_shape(
    n_groups: int | Literal["auto"], depth: int | Literal["auto"], n_rows: int, n_scores: int
) -> tuple[int, int]:
    """The number of groups and their depth. Many classes get fewer units, which bounds the memory."""
    usual = USUAL_GROUPS if n_rows < MANY_ROWS else USUAL_GROUPS // 2
    room = USUAL_MOST_WEIGHTS // count_lanes(n_scores)
    if depth == "auto":
        wanted = min(round(math.log2(n_rows / ROWS_PER_UNIT)), MOST_DEPTH)
        fitting = int(room // (usual if n_groups == "auto" else n_groups)).bit_length() - 1
        depth = max(min(wanted, fitting), LEAST_DEPTH)
    if n_groups == "auto":
        n_groups = max(min(room >> depth, usual), LEAST_GROUPS)
    if (n_weights := int(n_groups) * 2 ** int(depth) * count_lanes(n_scores)) > MOST_WEIGHTS:
        raise InputError(
            f"The units would need {n_weights:,} weights, and the limit is {MOST_WEIGHTS:,}. Lower ",
            Setting("n_units"),
            " or ",
            Setting("depth"),
            ".",
        )
    return int(n_groups), int(depth)


@dataclass(frozen=True, eq=False)
class Work:
    """`steps` are those of a plain line. The units test only the `allowed` columns."""

    inputs: BoundedInputs
    steps: Steps
    stats: ColumnStats
    allowed: np.ndarray
    n_rows: int
    n_partitions: int
    shape: tuple[int, int]
    max_iter: int

    @property
    def target(self) -> Classes:
        return self.steps.target

    def _no_past(self) -> Memory:
        zeros = Weights.zeros(self.target.n_scores, len(self.allowed))
        return Memory(zeros, zeros)

    def unit_rule(self, pace: Pace, counts: np.ndarray, wiring: Wiring | None = None) -> UnitRule:
        return UnitRule(self.inputs, self.steps, self._no_past(), pace, counts, wiring)

    def line_rule(self) -> MarginRule:
        return MarginRule(self.inputs, self.steps, self._no_past())

    def fit_line(self, source: Source, most_epochs: int = MOST_LINE_EPOCHS) -> MarginRule:
        """Train a plain line, as `Perceptron` does."""
        rule = self.line_rule()
        stopping = LossStopping(most_epochs, source, rule, patience=0)
        run_to_stop(rule, source.epochs(rule, self.steps.seed), stopping, lambda _: None)
        return rule
