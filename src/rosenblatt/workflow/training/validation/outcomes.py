"""How a model does on the rows that it was fitted on, or on the held-out ones."""

import operator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from rosenblatt.tables import TableModel
from rosenblatt.threads import AHEAD, map_ahead
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Source
from rosenblatt.workflow.evaluation import measure
from rosenblatt.workflow.metrics import Outcomes, Residuals, outcomes_of
from rosenblatt.workflow.training.validation.split import Split

MOST_TRAINING_SCORES = 20_000
ROWS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Measured:
    model: TableModel
    outcomes: Any
    """`Outcomes` or `Residuals`, as the model has classes or a numeric target."""
    rows: Source | None = None
    """Encoded, if they are those that it was fitted on."""


def on_held_out_rows(model: TableModel, split: Split) -> Measured:
    return Measured(model, split.total("held", partial(measure, model), "measuring"))


def on_training_rows(model: TableModel, rows: Source) -> tuple[Measured, Outcomes | Residuals]:
    """On all of them, and on those that are marked as held out from the twin."""
    # A sample of the scores is enough to place thresholds between them.
    every = rows.shape[0] // MOST_TRAINING_SCORES + 1
    kept, held = reduce(_both_added, rows.scan(partial(_by_side, model, every)))
    return Measured(model, kept + held, rows), held


def _both_added(first: list[Any], second: list[Any]) -> list[Any]:
    return list(map(operator.add, first, second))


def _by_side(model: TableModel, every: int, block: Block) -> list[Any]:
    def of_some(first: int) -> list[Any]:
        some = block.take(slice(first, first + ROWS_AT_ONCE))
        scores, held = (
            model.scores(some.matrix),
            np.zeros(len(some), bool) if some.held is None else some.held,
        )
        weights = np.ones(len(some)) if some.weights is None else some.weights
        sides = map(np.flatnonzero, (~held, held))
        found = [outcomes_of(model, some.labels[own], scores[own], weights[own]) for own in sides]
        # A numeric target's held-out rows go into its intervals.
        return [
            found[0].with_fewer_scores(every),
            found[1].with_fewer_scores(1 if model.is_numeric else every),
        ]

    firsts = range(0, len(block), ROWS_AT_ONCE)
    return reduce(_both_added, map_ahead(of_some, firsts, AHEAD * (len(firsts) > 1)))
