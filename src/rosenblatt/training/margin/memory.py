"""What the margin rule carries from one call to the next, and how the past fades."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from rosenblatt.features import Widening
from rosenblatt.kernels.base import formulas
from rosenblatt.kernels.margin import AVERAGING_POWER
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.scaling import Scaling

LONGEST_MEMORY = 12  # half-lives; all older rows together would weigh 0.02%
# An old row lingers twice: in the last weights, and then in their average. With both fading this much faster,
# a reversed rule takes over after about one half-life.
FASTER_FADING = 4


@dataclass(frozen=True, eq=False)
class Memory:
    """The weights are in raw units, so they give the same scores when a batch changes the scaling.

    `visits` is how much the past counts in the average. The step shrinks as `sum_squared_updates` grows.
    `pulls` belongs to the L1 penalty. `calibration` multiplies the weights that the model predicts with.
    """

    last: Weights
    average: Weights
    visits: float = 0.0
    sum_squared_updates: float = field(default=0.0, metadata={"in_file": "surprise"})
    pulls: np.ndarray | None = None
    calibration: float = 1.0

    def counting_as(self, most_rows: float) -> "Memory":
        """The past as if it had been no more than so many rows, each visited once."""
        visits, squares = capped_visits(self.visits, self.sum_squared_updates, most_rows)
        return replace(self, visits=visits, sum_squared_updates=squares)

    def restarted_at(self, weights: Weights) -> "Memory":
        """The same past, had it led to a model that predicts with these weights."""
        return replace(self, last=weights, average=weights, calibration=1.0)

    def converted(self, factor: float, offset: float) -> "Memory":
        """For a target in other units."""
        last, average = (own.converted(factor, offset) for own in (self.last, self.average))
        return replace(self, last=last, average=average)

    def widened(self, wider: Widening) -> "Memory":
        return replace(
            wider.fields(self, "pulls"), last=self.last.widened(wider), average=self.average.widened(wider)
        )

    def faded(self, half_life: float, n_new_rows: int) -> "Memory":
        """The past, counting so little that its effect halves with each half-life to come."""
        return self.counting_as(faded_visits(half_life, n_new_rows))

    def rescaled(self, before: Scaling, after: Scaling, n_rows: int) -> "Memory":
        """Keep the scores, unless a column has outgrown the values that its weight was learned on."""

        def capped(weights: Weights) -> Weights:
            strongest = abs(weights.coef / before.factors).max()
            coef = formulas.capped(weights.coef, before.factors, after.factors, strongest, n_rows)
            return Weights(coef, weights.intercept + (weights.coef - coef) @ before.centres)

        return replace(self, last=capped(self.last), average=capped(self.average))


def capped_visits(visits: float, sum_squared_updates: float, most: float) -> tuple[float, float]:
    """Both, shrunk alike so that the visits are at `most`."""
    if visits <= most:
        return visits, sum_squared_updates
    return float(most), sum_squared_updates * most / visits


def faded_visits(half_life: float, n_new_rows: int) -> float:
    halvings = n_new_rows / half_life * FASTER_FADING
    return n_new_rows / math.expm1(min(math.log(2) * halvings / AVERAGING_POWER, 50))


def weighted_by_age(last_number: int, half_life: float, block: Block) -> Block:
    """Halve the weight of a row for each half-life of rows that follow it. Leave out the very old."""
    assert block.numbers is not None
    span = min(last_number + 1, np.ceil(LONGEST_MEMORY * half_life))
    ages = last_number - block.numbers
    if len(kept := np.flatnonzero(ages < span)) < len(block):
        is_tail = len(kept) and kept[0] == len(block) - len(kept)  # as in memory, where it needs no copy
        block, ages = block.take(slice(kept[0], None) if is_tail else kept), ages[kept]
    rate = np.log(2) / half_life
    mean = np.expm1(-rate * span) / np.expm1(-rate) / span  # over all blocks, so that batches count alike
    return replace(
        block, weights=np.exp(-rate * ages) / mean * (1 if block.weights is None else block.weights)
    )
