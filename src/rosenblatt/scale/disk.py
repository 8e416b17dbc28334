"""Encoded rows on disk, as a source for the epoch loop.

Each block is shuffled once as it is written. Mixed block b of B is then the b-th slice of each:
a random sample of the whole input, however the file was sorted, read without a seek for each row.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.matrices import Matrix
from rosenblatt.scale.scratch import Scratch
from rosenblatt.scale.shuffling import cut_at, shuffled
from rosenblatt.threads import map_ahead
from rosenblatt.training.blocks import Block
from rosenblatt.training.order import RowOrder
from rosenblatt.training.rules import Rule
from rosenblatt.training.sources import CutsShort, Result, Source

_OPTIONAL_TYPES = np.float64, np.int64, np.bool_, np.int64, np.float64  # of `Block.optional`
BATCH_BYTES = 16 * 2**20
MOST_BATCHES = 4096  # past 64 GB the mixed blocks grow instead, or their slices would be too thin


@dataclass(frozen=True)
class _Stored:
    """The offsets of a block's arrays."""

    n_rows: int
    size: int  # in bytes
    labels: int
    optional: tuple[Any, ...]  # None for an array that it lacks
    values: int
    indices: int = -1
    indptr: int = -1


_Slices = list[tuple[_Stored, int, int]]  # with the first row and the end of each


class OnDisk(Source):
    """A cache of blocks. With `seed` None they keep their order, as the classic rule needs."""

    def __init__(self, seed: int | None, scratch: Scratch | None = None) -> None:
        self._scratch, self._seed = scratch or Scratch(), seed
        self._stored: list[_Stored] = []
        self._derivations: tuple[Callable[[Block], Block], ...] = ()
        self.shape = (0, 0)

    def close(self) -> None:
        self._scratch.close()

    def fill(self, blocks: Iterable[Block]) -> None:
        # One thread is enough, since the file takes one write at a time.
        for stored in map_ahead(self._write, enumerate(self._numbered(filter(len, blocks))), threads=1):
            self._stored.append(stored)
        n_mixed = min(math.ceil(sum(own.size for own in self._stored) / BATCH_BYTES), MOST_BATCHES)
        self.n_blocks = len(self._stored) if self._seed is None else n_mixed
        self.is_mixed = self._seed is not None and n_mixed > 1

    def _numbered(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """The blocks with their rows' numbers. They are added to the shape on the way."""
        for block in blocks:
            first, self.dtype, self._label_type = self.shape[0], block.matrix.dtype, block.labels.dtype
            self.shape = first + len(block), block.matrix.shape[1]
            yield block.numbered(first)

    def _write(self, numbered: tuple[int, Block]) -> _Stored:
        number, block = numbered
        if self._seed is not None:
            block = shuffled(block, [self._seed, number])
        matrix = block.matrix
        arrays = [matrix]
        if sparse.issparse(matrix):
            arrays = [
                matrix.data,
                matrix.indices.astype(np.int32, copy=False),
                matrix.indptr.astype(np.int64),
            ]
        labels, *places = map(self._scratch.append, [block.labels, *arrays])
        optional = tuple(None if own is None else self._scratch.append(own) for own in block.optional)
        size = sum(own.nbytes for own in (block.labels, *arrays, *block.optional) if own is not None)
        return _Stored(len(block), size, labels, optional, *places)

    def block(self, number: int) -> Block:
        if self._seed is None:
            return self._as_written(number)
        shares = number / self.n_blocks, (number + 1) / self.n_blocks
        cuts = [
            [cut_at(stored.n_rows, share, b) for share in shares] for b, stored in enumerate(self._stored)
        ]
        return self._read(
            [(stored, start, stop) for stored, (start, stop) in zip(self._stored, cuts, strict=True)]
        )

    def _as_written(self, number: int, features: bool = True) -> Block:
        return self._read([(self._stored[number], 0, self._stored[number].n_rows)], features)

    def _read(self, slices: _Slices, features: bool = True) -> Block:
        gather = self._scratch.gather
        labels = gather([(stored.labels, start, stop) for stored, start, stop in slices], self._label_type)
        optional = [
            None if offset is None else gather([(own.optional[k], a, b) for own, a, b in slices], dtype)
            for k, (offset, dtype) in enumerate(zip(self._stored[0].optional, _OPTIONAL_TYPES, strict=True))
        ]
        block = Block(self._matrix(slices) if features else np.empty((len(labels), 0)), labels, *optional)
        for derive in self._derivations:
            block = derive(block) if len(block) else block
        return block

    def _matrix(self, slices: _Slices) -> Matrix:
        gather, width = self._scratch.gather, self.shape[1]
        if self._stored[0].indptr < 0:
            values = gather(
                [(stored.values, start * width, stop * width) for stored, start, stop in slices], self.dtype
            )
            return values.reshape(-1, width)
        pointers = [gather([(stored.indptr, start, stop + 1)], np.int64) for stored, start, stop in slices]
        entries = [
            (stored, int(own[0]), int(own[-1])) for (stored, _, _), own in zip(slices, pointers, strict=True)
        ]
        values = gather([(stored.values, start, stop) for stored, start, stop in entries], self.dtype)
        indices = gather([(stored.indices, start, stop) for stored, start, stop in entries], np.int32)
        indptr = np.concatenate([[0], *map(np.diff, pointers)]).cumsum()
        return sparse.csr_matrix((values, indices, indptr), shape=(len(indptr) - 1, width))

    def map(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        return _on_each(function, self.block, self.n_blocks)

    def scan(self, function: Callable[[Block], Result], features: bool = True) -> Iterator[Result]:
        return _on_each(function, partial(self._as_written, features=features), len(self._stored))

    def on_one(self, function: Callable[[Block], Result]) -> Result:
        return function(next(filter(len, map(self.block, range(self.n_blocks)))))

    @contextmanager
    def derived(self, derive: Callable[[Block], Block]) -> Iterator[Source]:
        """If most rows stay, they are derived as they are read. Fewer repay a cache of their own."""
        twin = copy.copy(self)
        twin._derivations = (*self._derivations, derive)
        twin.shape = sum(twin.scan(len, features=False)), self.shape[1]
        if 2 * twin.shape[0] > self.shape[0]:
            yield twin
            return
        with closing(OnDisk(self._seed)) as cache:
            cache.fill(self.map(derive))
            yield cache

    def epochs(self, rule: Rule, seed: int | None) -> "_EpochsOnDisk":
        return _EpochsOnDisk(self, rule, seed)


def _on_each(
    function: Callable[[Block], Result], read: Callable[[int], Block], count: int
) -> Iterator[Result]:
    def apply(number: int) -> list[Result]:
        return [function(block)] if len(block := read(number)) else []

    return chain.from_iterable(map_ahead(apply, range(count)))


@dataclass(frozen=True)
class _EpochsOnDisk:
    cache: OnDisk
    rule: Rule
    seed: int | None

    def run(self, first_epoch: int, most: int, cuts_short: CutsShort) -> np.ndarray:
        numbers = RowOrder(self.cache.n_blocks, self.seed).epoch(first_epoch).tolist()
        counts, visited = np.zeros((1, 2), np.int64), 0
        with closing(map_ahead(self._prepared, numbers)) as blocks:
            for number, block in zip(numbers, blocks, strict=True):
                if len(block):
                    counts += self.rule.sweep_block(block, self.seed, number, first_epoch)
                    visited += len(block)
                if visited < self.cache.shape[0] and cuts_short(visited):
                    break
        return counts

    def _prepared(self, number: int) -> Block:
        return self.rule.prepare(self.cache.block(number))
