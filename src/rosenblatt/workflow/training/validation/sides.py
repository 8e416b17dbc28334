"""The two sides of a split as encoded rows, which are not encoded again if they are at hand."""

import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from typing import Any, Literal

import numpy as np

from rosenblatt.tables import TableModel
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.threads import AHEAD, map_ahead
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Result, Source
from rosenblatt.workflow.evaluation import scores_of
from rosenblatt.workflow.training.validation.split import Split, as_block

ROWS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Sides:
    """`all_rows` have this `encoding`, and the split's marks. With them, the table's pieces are not read."""

    split: Split
    encoding: Encoding
    all_rows: Source | None = None

    def kept(self, mix: bool) -> AbstractContextManager[Source]:
        if self.all_rows is None:
            return self.split.encoded("kept", self.encoding, mix)
        return self.all_rows.without_held()

    def total(self, side: Literal["all", "held"], function: Callable[[Block], Result], stage: str) -> Result:
        """Add up a function of some rows at a time. They are cut up alike on every call."""
        if self.all_rows is None:
            found = self.split.map(side, partial(_on_piece, function, self.encoding), stage)
            return _added(chain.from_iterable(found))
        return total_of(self.all_rows, function, only_held=side == "held")

    def kept_scores(self, models: Sequence[TableModel], n_rows: int) -> list[np.ndarray]:
        """Each model's, for the same sample of the kept rows."""
        if self.all_rows is None:
            sample = self.split.sample("kept", n_rows)
            return [np.concatenate([scores_of(own, rows) for rows, _ in sample]) for own in models]
        share = n_rows / (self.all_rows.shape[0] - self.split.n_held)
        found = total_of(self.all_rows, partial(_sampled_scores, models, share, self.split.seed))
        return list(map(np.concatenate, zip(*found, strict=True)))


def total_of(rows: Source, function: Callable[[Block], Result], only_held: bool = False) -> Result:
    """Add up a function of `ROWS_AT_ONCE` rows at a time, where they are."""
    return _added(chain.from_iterable(rows.scan(partial(_on_block, function, only_held))))


def _added(results: Iterable[Result]) -> Result:
    return reduce(operator.add, results)


def _on_block(function: Callable[[Block], Result], only_held: bool, block: Block) -> list[Result]:
    """The total, unless there are no rows."""

    def on_slice(first: int) -> list[Result]:
        some = block.take(slice(first, first + ROWS_AT_ONCE))
        some = some.take(np.flatnonzero(some.held)) if only_held and some.held is not None else some
        return [function(some)] if len(some) else []

    firsts = range(0, len(block), ROWS_AT_ONCE)
    found = chain.from_iterable(map_ahead(on_slice, firsts, AHEAD * (len(firsts) > 1)))
    first = next(found, None)
    return [] if first is None else [reduce(operator.add, found, first)]


def _on_piece(
    function: Callable[[Block], Result], encoding: Encoding, rows: Rows, codes: np.ndarray
) -> list[Result]:
    return [function(as_block(encoding, rows, codes))] if len(rows) else []


def _sampled_scores(models: Sequence[TableModel], share: float, seed: int, block: Block) -> list[Any]:
    assert block.held is not None
    chosen = np.flatnonzero(~block.held & (np.random.default_rng(seed).random(len(block)) < share))
    return [[own.scores(block.matrix[chosen]) for own in models]] if len(chosen) else []
