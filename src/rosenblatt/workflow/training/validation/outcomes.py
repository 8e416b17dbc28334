"""How a model does on the rows that it was fitted on, or on the held-out ones."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rosenblatt.tables import TableModel
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Source
from rosenblatt.workflow.metrics import Outcomes, Residuals, outcomes_of
from rosenblatt.workflow.training.validation.sides import Sides, total_of

MOST_TRAINING_SCORES = 20_000


@dataclass(frozen=True, eq=False)
class Measured:
    model: TableModel
    outcomes: Any
    """`Outcomes` or `Residuals`, as the model has classes or a numeric target."""


def on_held_out_rows(model: TableModel, sides: Sides) -> Measured:
    return Measured(model, sides.total("held", partial(_outcomes, model), "measuring"))


def on_training_rows(model: TableModel, rows: Source) -> tuple[Measured, Outcomes | Residuals]:
    """On all of them, and on those that are marked as held out from the twin."""
    # A sample of the scores is enough to place thresholds between them.
    every = rows.shape[0] // MOST_TRAINING_SCORES + 1
    found = total_of(rows, partial(_by_side, model, every))
    return Measured(model, found.kept + found.held), found.held


def _outcomes(model: TableModel, block: Block) -> Any:
    return outcomes_of(model, block.labels, model.scores(block.matrix), block.weights)


@dataclass(frozen=True, eq=False)
class _BySide:
    kept: Any
    held: Any

    def __add__(self, other: "_BySide") -> "_BySide":
        return _BySide(self.kept + other.kept, self.held + other.held)


def _by_side(model: TableModel, every: int, block: Block) -> _BySide:
    scores = model.scores(block.matrix)
    marks = np.zeros(len(block), bool) if block.held is None else block.held
    weights = np.ones(len(block)) if block.weights is None else block.weights
    kept, held = (
        outcomes_of(model, block.labels[own], scores[own], weights[own])
        for own in map(np.flatnonzero, (~marks, marks))
    )
    # A numeric target's held-out rows go into its intervals.
    return _BySide(kept.with_fewer_scores(every), held.with_fewer_scores(1 if model.is_numeric else every))
