"""Where an epoch's rows come from. The epoch loop and the models see only `Source`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Protocol, TypeVar

import numpy as np
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.kernels.base.rows import Examples
from rosenblatt.matrices import explain_non_finite, require_finite, rows_per_call, stratified_rows
from rosenblatt.threads import map_ahead
from rosenblatt.training.blocks import Block
from rosenblatt.training.order import RowOrder, RunOrder
from rosenblatt.training.rules import Rule, Watcher
from rosenblatt.training.scaling import ColumnStats

Result = TypeVar("Result")
CutsShort = Callable[[int], bool]

# A rule that copies its rows does so once if they have at most this many values. Otherwise it copies a few
# at a time, which are still in the processor's cache when it learns from them.
MOST_VALUES_COPIED, VALUES_GATHERED = 2**22, 2**19
SAMPLED_ROWS = 2**18  # more than any model draws from the block that `on_one` gives it


class Epochs(Protocol):
    """A rule at work on a source's rows."""

    def run(self, first_epoch: int, most: int, cuts_short: CutsShort) -> np.ndarray:
        """Run between one and `most` epochs, ending at a clean one. Return (mistakes, updates) for each.

        A long epoch may offer `cuts_short` its visits so far, and ends if that returns True.
        """


class Source(ABC):
    """Labelled rows in raw units: in memory, on disk or on a cluster."""

    shape: tuple[int, int]
    dtype: np.dtype
    is_mixed = False  # whether it has several blocks, each a random sample of the rows
    n_partitions = 1  # that learn side by side in an epoch, and are then averaged

    @abstractmethod
    def map(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        """Apply a function to each block of rows, where the block is."""

    def scan(self, function: Callable[[Block], Result], features: bool = True) -> Iterator[Result]:
        """A quicker `map`, for a function that needs the rows in no order, and perhaps no `features`."""
        return self.map(function)

    @abstractmethod
    def epochs(self, rule: Rule, seed: int | None) -> Epochs:
        """Get ready to train `rule`, with rows shuffled by `seed` unless that is None."""

    @abstractmethod
    def derived(self, derive: Callable[[Block], Block]) -> AbstractContextManager["Source"]:
        """A source of the rows that `derive` chooses or weights. They come to it with their `numbers`."""

    def without_held(self) -> AbstractContextManager["Source"]:
        """A source of the rows that are not marked as `held`."""
        return self.derived(Block.without_held)

    @property
    def last_number(self) -> int:
        """Where the last row stands in the input."""
        return self.shape[0] - 1

    def on_one(self, function: Callable[[Block], Result]) -> Result:
        """Apply a function to one block, which is a random sample if the rows were mixed."""
        return function(self.whole())

    def hold(self, derive: Callable[[Block], Block]) -> Callable[[Callable[[Block], Result]], Result]:
        """Derive a block from one of these, and keep it there. Return the means to apply functions to it."""
        held = self.on_one(derive)
        return lambda function: function(held)

    def whole(self) -> Block:
        """All the rows at once."""
        raise InputError("This needs the rows in memory, not on disk or on a cluster.")

    def require_finite(self) -> None:  # noqa: B027
        """Raise FloatingPointError on NaN or infinity. Rows that are elsewhere were checked on their way."""

    def explain_non_finite(self) -> AbstractContextManager[None]:
        return explain_non_finite(None)

    @cached_property
    def column_stats(self) -> ColumnStats:
        return reduce(ColumnStats.merged, self.map(_column_stats))


def _column_stats(block: Block) -> ColumnStats:
    return ColumnStats.of(block.matrix)


class InMemory(Source):
    """A single block as a source. Only here can `watchers` see single updates."""

    def __init__(self, block: Block, watchers: Sequence[Watcher] = ()) -> None:
        self._block, self._watchers = block, watchers
        self.shape, self.dtype = block.matrix.shape, block.matrix.dtype

    def map(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        yield function(self._block)

    def epochs(self, rule: Rule, seed: int | None) -> Epochs:
        order = visiting_order(rule, self._block, seed)
        if isinstance(order, RunOrder):
            return _GatheredEpochs(rule, self._block, order, self._watchers)
        return _EpochsInMemory(rule, rule.prepare(self._block), order, self._watchers)

    def derived(self, derive: Callable[[Block], Block]) -> AbstractContextManager[Source]:
        block = self._block.numbered(0) if self._block.numbers is None else self._block
        return nullcontext(InMemory(derive(block), self._watchers))

    def without_held(self) -> AbstractContextManager[Source]:
        is_long = len(self._block) > 3 * SAMPLED_ROWS
        return nullcontext(_KeptInPlace(self._block)) if is_long else super().without_held()

    @property
    def last_number(self) -> int:
        return super().last_number if self._block.numbers is None else int(self._block.numbers.max())

    def whole(self) -> Block:
        return self._block

    def require_finite(self) -> None:
        matrix = self._block.matrix
        values = matrix.data if sparse.issparse(matrix) else matrix.reshape(-1)
        for start in range(0, len(values), VALUES_GATHERED):
            require_finite(values[start : start + VALUES_GATHERED])

    def explain_non_finite(self) -> AbstractContextManager[None]:
        return explain_non_finite(self._block.matrix, self._block.numbers)


class _KeptInPlace(Source):
    """The rows of a long block that are not held out. To copy them would take longer than to learn them.

    The block has been trained on whole, so its values are known to be finite.
    """

    is_mixed = True

    def __init__(self, block: Block) -> None:
        assert block.held is not None
        self._block, self._rows = block, np.flatnonzero(~block.held).astype(np.uint32)
        self.shape, self.dtype = (len(self._rows), block.matrix.shape[1]), block.matrix.dtype

    def map(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        return self.scan(function)

    def scan(self, function: Callable[[Block], Result], features: bool = True) -> Iterator[Result]:
        block = self._block if features else self._block.with_matrix(np.empty((len(self._block), 0)))
        parts = np.array_split(self._rows, 4 * len(self._rows) // SAMPLED_ROWS + 1)
        return (function(_unmarked(block, rows)) for rows in parts)

    def on_one(self, function: Callable[[Block], Result]) -> Result:
        return function(self._sample)

    @cached_property
    def _sample(self) -> Block:
        return _unmarked(self._block, self._rows[stratified_rows(len(self._rows), SAMPLED_ROWS)])

    def whole(self) -> Block:
        return self._copy

    @cached_property
    def _copy(self) -> Block:
        return self._block.without_held()

    def epochs(self, rule: Rule, seed: int | None) -> Epochs:
        if rule.gathers:
            return epochs_among(rule, self._block, self._rows, seed)
        return InMemory(self._copy).epochs(rule, seed)  # which `whole` may have made already

    def derived(self, derive: Callable[[Block], Block]) -> AbstractContextManager[Source]:
        return nullcontext(_KeptInPlace(derive(self._block.numbered(0))))


def epochs_among(rule: Rule, block: Block, rows: np.ndarray, seed: int | None) -> Epochs:
    """Over these rows of a block. Those of a large one are not copied, if the rule can gather them."""
    order = visiting_order(rule, block, seed, rows)
    if isinstance(order, RunOrder):
        return _GatheredEpochs(rule, block, order, ())
    return InMemory(_unmarked(block, rows)).epochs(rule, seed)


def _unmarked(block: Block, rows: np.ndarray) -> Block:
    return replace(block, held=None).take(rows)


class _EpochsInMemory:
    def __init__(self, rule: Rule, block: Block, order: RowOrder, watchers: Sequence[Watcher]) -> None:
        self._rule, self._order, self._watchers = rule, order, watchers
        self._examples = block.examples()
        self._at_once = rows_per_call(block.matrix, len(rule.state.biases))
        self._shortcut = None if watchers else rule.shortcut(block, order)

    def run(self, first_epoch: int, most: int, cuts_short: CutsShort) -> np.ndarray:
        if self._shortcut is None:
            return self._run_plainly(first_epoch, most)
        counts = self._shortcut.run(first_epoch, most)
        if counts is None:
            counts = self._run_plainly(first_epoch, most)
        self._shortcut.observe(counts)
        return counts

    def _run_plainly(self, first_epoch: int, most: int) -> np.ndarray:
        n_epochs = min(most, self._at_once // self._order.n_rows)
        if n_epochs > 1 and not self._watchers:
            counts = np.empty((n_epochs, 2), np.int64)
            return counts[
                : self._rule.repeat(self._examples, self._order.epochs(first_epoch, n_epochs), counts)
            ]
        counts = self._rule.sweep(
            self._examples, self._order.epoch(first_epoch), self._at_once, self._watchers
        )
        for watcher in self._watchers:
            watcher.end_epoch(self._rule)
        return counts[None]


def visiting_order(
    rule: Rule, block: Block, seed: int | None, among: np.ndarray | None = None
) -> RowOrder | RunOrder:
    """The order in which `rule` visits rows that are in memory. A `RunOrder` can keep `among` some."""
    n_rows = len(block if among is None else among)
    size = block.matrix.size + rule.extra_values * len(block)
    if rule.gathers and size > MOST_VALUES_COPIED:
        return RunOrder(n_rows, seed, max(VALUES_GATHERED * len(block) // size, 1), among)
    return RowOrder(n_rows, seed)


@dataclass(frozen=True)
class _GatheredEpochs:
    """Prepares the rows a few at a time, as their turn comes. Spare threads do so in advance."""

    rule: Rule
    block: Block
    order: RunOrder
    watchers: Sequence[Watcher]

    def run(self, first_epoch: int, most: int, cuts_short: CutsShort) -> np.ndarray:
        rule, counts, visited = self.rule, np.zeros((1, 2), np.int64), 0
        at_once = rows_per_call(self.block.matrix, len(rule.state.biases))
        with closing(
            map_ahead(self._prepared, self.order.fetches(first_epoch), rule.spare_threads)
        ) as fetched:
            for examples, rows, visits in fetched:
                counts += rule.sweep(examples, visits, at_once, self.watchers, rows)
                visited += len(rows)
                if visited < self.order.n_rows and cuts_short(visited):
                    break
        for watcher in self.watchers:
            watcher.end_epoch(rule)
        return counts

    def _prepared(self, fetch: tuple[np.ndarray, np.ndarray]) -> tuple[Examples, np.ndarray, np.ndarray]:
        return self.rule.prepare(self.block, fetch[0]).examples(), *fetch
