"""Find by cross-validation whether a line has learned noise. Most plainly have not, and need none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.loss import LongRows
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.copies import MOST_ROWS_EACH
from rosenblatt.training.validation.rehearsal import Rehearsal
from rosenblatt.training.validation.shrinking import Shrinking
from rosenblatt.training.validation.splitting import Splitter

MOST_ROWS = 50_000  # a longer fit stops before it has met a row often enough to learn it by heart
# Noise alone lowers the summed loss by half a unit for each weight, and raises that of new rows as much. New
# rows also outdo each heavy tail now and then. A fit that gains far more than both needs no validation.
CLEAR_GAIN, TAIL_GAIN = 2.5, 20.0
ENOUGH_ROWS, ENOUGH_WITH_TAILS = 200, 4000  # to validate on
LEAST_TRUST = 0.2  # in further rows, against the earlier ones


@dataclass(frozen=True, eq=False)
class Trials:
    """For a `line` that was fitted on a block. `fit` trains another like it."""

    line: Weights
    memory: Memory
    fit: Callable[[Block], Weights]
    target: Target
    n_weights: int
    long_rows: LongRows
    seed: int
    rehearsal: Rehearsal | None

    def shrunk(self, block: Block) -> Memory | None:
        """The past of a line that is shrunk toward the constant, or None if it does best as it is."""
        extreme = self.long_rows.extreme
        clear = CLEAR_GAIN * self.n_weights + TAIL_GAIN * self.long_rows.n_heavy_columns
        are_plain = block.groups is None and block.weights is None
        if are_plain and self.long_rows.gain * len(block) > MOST_ROWS_EACH * clear:
            return None  # however many of the rows are copies
        if self.rehearsal and not len(extreme):  # its one fold has too few rows of each tail
            return self._past(self.rehearsal.factor, self.rehearsal.constant, self.rehearsal.rows_each)
        splitter, scores = Splitter.of(block), self.line.scores(block.matrix)
        shrinking = Shrinking.of(block, splitter, self.target)
        if shrinking.gain(scores) > clear:
            return None
        if not (folds := splitter.validation(ENOUGH_WITH_TAILS if len(extreme) else ENOUGH_ROWS, self.seed)):
            return None
        held = [shrinking.judged(fold.held) for fold in folds]
        lines = (self.fit(block.take(fold.kept)) for fold in folds)
        found = [line.scores(block.matrix[rows]) for line, rows in zip(lines, held, strict=True)]
        factor = shrinking.factor(held, found, abs(scores[extreme] - shrinking.constant).max(initial=0))
        return self._past(factor, shrinking.constant, len(block) / splitter.n_independent())

    def _past(self, factor: float, constant: np.ndarray, rows_each: float) -> Memory | None:
        """`rows_each` is the number of rows for each independent one."""
        if factor == 1:
            return None
        line = self.line.shrunk(factor, constant)
        # Further rows will bring noise of their own. A past that counts for more shrinks that too.
        more = rows_each / max(factor, LEAST_TRUST)
        return Memory(line, line, more * self.memory.visits, more * self.memory.sum_squared_updates)
