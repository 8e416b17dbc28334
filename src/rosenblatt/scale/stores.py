"""Where the pieces of a training table wait to be encoded: in memory, on disk or on workers."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from operator import call
from typing import Any, Protocol

import numpy as np
import polars as pl

from rosenblatt.scale.disk import OnDisk
from rosenblatt.scale.mixing import OnCluster, share
from rosenblatt.scale.scratch import Scratch
from rosenblatt.scale.shuffling import joined
from rosenblatt.tables.infer.sampling import Sketch
from rosenblatt.tables.read.formats.frames import from_memory
from rosenblatt.tables.read.reading import FileAccount
from rosenblatt.tables.table import Table
from rosenblatt.threads import AHEAD, map_ahead
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import InMemory, Result, Source

FEWEST_PARTITIONS = 8  # so that a small file keeps a few workers busy too
PIECES_PER_PARTITION = 4
LEAST_PARTITION_ROWS = 1000

_Place = tuple[int, int]  # offset and size


class Store(Protocol):
    """Numbered pieces."""

    def map(self, function: Callable[[int, Any], Result], numbers: Sequence[int]) -> Iterator[Result]:
        """Apply a function to the number and the content of these pieces, where each one is."""

    def combine(
        self, numbers: Sequence[int], part: Callable[[Any], Any], whole: Callable[[list[Any]], Result]
    ) -> Result:
        """Take a `part` of each of these pieces, and apply `whole` to them all. Only its result travels."""
        return whole(list(self.map(partial(_ignoring_number, part), numbers)))

    def source(
        self,
        encode: Callable[[int, Any], Block],
        numbers: Sequence[int],
        seed: int,
        mix: bool,
        is_last_pass: bool,
    ) -> AbstractContextManager[Source]:
        """Their encoded rows, to train on. With `mix`, each block is a random sample of them all.

        If this `is_last_pass` over the pieces, the rows may take their place.
        """


@dataclass(frozen=True)
class Loaded(Store):
    """Pieces in memory, which know their lengths."""

    pieces: Sequence[Any]

    def map(self, function: Callable[[int, Any], Result], numbers: Sequence[int]) -> Iterator[Result]:
        return map_ahead(lambda n: function(n, self.pieces[n]), numbers, AHEAD * (len(numbers) > 1))

    def source(
        self, encode: Callable[[int, Any], Block], numbers: Sequence[int], *_: Any, **__: Any
    ) -> AbstractContextManager[Source]:
        blocks = self.map(encode, numbers)
        most_rows = sum(map(len, self.pieces))
        return nullcontext(InMemory(next(blocks) if len(numbers) == 1 else _gathered(blocks, most_rows)))


def _gathered(blocks: Iterator[Block], most_rows: int) -> Block:
    """Like `joined`, but dense rows are copied as they come, and so are never held twice."""
    first = next(blocks)
    if not isinstance(first.matrix, np.ndarray):
        return joined(first, *blocks)
    matrix, rests, end = np.empty((most_rows, first.matrix.shape[1])), [], 0

    def with_places() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        nonlocal end
        for block in chain([first], blocks):
            rests.append(block.with_matrix(np.empty((len(block), 0))))
            yield matrix[end : (end := end + len(block))], block.matrix

    list(map_ahead(lambda pair: np.copyto(*pair), with_places()))  # most of the time goes into new memory
    return joined(*rests).with_matrix(matrix[:end])


class Spooled(Store):
    """Tables in a temporary file. Only this process can reach it, so its pickles can be trusted."""

    def __init__(self, tables: Iterable[Table], report: Callable[[int], object]) -> None:
        self._scratch = Scratch()
        self._places: dict[int, _Place] = {}
        self._tables, self._report = tables, report

    def close(self) -> None:
        self._scratch.close()

    def read(self) -> list[Sketch]:
        sketches: list[Sketch] = []
        n_rows = 0
        for place, sketch in map_ahead(self._store, self._tables, threads=1):
            self._places[len(sketches)] = place
            sketches.append(sketch)
            self._report(n_rows := n_rows + sketch.n_rows)
        return sketches

    def _store(self, table: Table) -> tuple[_Place, Sketch]:
        # Bare numbers are read back thrice as fast as Arrow's format, and that ten times as fast as a pickle.
        cells, numbers = table.cells, []
        for dtype in (pl.Float64, pl.Int64):
            if names := [own.name for own in cells if own.dtype == dtype and not own.has_nulls()]:
                columns = pl.DataFrame(list(map(cells.get_column, names))).to_numpy().T
                numbers.append((names, self._scratch.append(np.ascontiguousarray(columns)), columns.dtype))
        bare = {name for names, _, _ in numbers for name in names}
        others = pl.DataFrame([own for own in cells if own.name not in bare]).write_ipc(None).getvalue()
        rest = pickle.dumps((replace(table, cells=pl.DataFrame()), cells.columns, numbers, others))
        return (self._scratch.append(rest), len(rest)), Sketch.of(table)

    def _table(self, number: int) -> Table:
        table, order, numbers, others = pickle.loads(self._scratch.read(*self._places[number]))
        columns = pl.read_ipc(others).to_dict()
        for names, offset, dtype in numbers:
            values = self._scratch.gather([(offset, 0, len(names) * len(table))], dtype)
            columns.update(zip(names, map(pl.Series, names, np.split(values, len(names))), strict=True))
        return replace(table, cells=pl.DataFrame([columns[name] for name in order]))

    def map(self, function: Callable[[int, Table], Result], numbers: Sequence[int]) -> Iterator[Result]:
        return map_ahead(lambda number: function(number, self._table(number)), numbers)

    @contextmanager
    def source(
        self,
        encode: Callable[[int, Table], Block],
        numbers: Sequence[int],
        seed: int,
        mix: bool,
        is_last_pass: bool,
    ) -> Iterator[Source]:
        blocks, shared = self.map(encode, numbers), self._scratch if is_last_pass else None
        with closing(OnDisk(seed if mix else None, shared)) as cache:
            cache.fill(self._using_up(numbers, blocks) if is_last_pass else blocks)
            yield cache

    def _using_up(self, numbers: Sequence[int], blocks: Iterable[Block]) -> Iterator[Block]:
        """Give up each piece's room once it is encoded. Overwriting is far quicker than taking more disk."""
        for number, block in zip(numbers, blocks, strict=True):
            self._scratch.release(sum(self._places.pop(number)))
            yield block


class Distributed(Store):
    """Tables that the workers read, and hold."""

    def __init__(self, client: Any, pieces: Any, n_partitions: int | None) -> None:
        """`pieces` may be a Dask data frame."""
        self._client, self._pieces, self._n_partitions = client, pieces, n_partitions

    def read(self) -> list[Sketch]:
        client = self._client
        if hasattr(self._pieces, "to_delayed"):
            self._tables = client.map(from_memory, client.compute(self._pieces.to_delayed()), pure=False)
        else:
            tables = [client.submit(call, piece, pure=False) for piece in self._pieces]
            accounts = accumulate(own.result() for own in client.map(FileAccount.of, tables, pure=False))
            self._tables = client.map(FileAccount.settle, list(accounts), tables, pure=False)
        sketches = [future.result() for future in client.map(Sketch.of, self._tables, pure=False)]
        if self._n_partitions is None:
            wanted = max(len(sketches) // PIECES_PER_PARTITION, FEWEST_PARTITIONS)
            self._n_partitions = max(min(wanted, sum(s.n_rows for s in sketches) // LEAST_PARTITION_ROWS), 1)
        return sketches

    def close(self) -> None:
        self._tables = []

    def _futures(self, function: Callable[[int, Table], Any], numbers: Sequence[int]) -> list[Any]:
        shared = share(self._client, function)
        return [
            self._client.submit(call, shared, number, self._tables[number], pure=False) for number in numbers
        ]

    def map(self, function: Callable[[int, Table], Result], numbers: Sequence[int]) -> Iterator[Result]:
        return (future.result() for future in self._futures(function, numbers))

    def combine(
        self, numbers: Sequence[int], part: Callable[[Table], Any], whole: Callable[[list[Any]], Result]
    ) -> Result:
        parts = self._futures(partial(_ignoring_number, part), numbers)
        return self._client.submit(whole, parts, pure=False).result()

    @contextmanager
    def source(
        self,
        encode: Callable[[int, Table], Block],
        numbers: Sequence[int],
        seed: int,
        mix: bool,
        is_last_pass: bool,
    ) -> Iterator[Source]:
        """The rows are always mixed: partitions of one class each would learn nothing of use."""
        assert self._n_partitions is not None
        yield OnCluster(self._client, self._futures(encode, numbers), self._n_partitions, seed)


def _ignoring_number(function: Callable[[Table], Result], number: int, table: Table) -> Result:
    return function(table)
