"""Keep pieces to a size that suits the work. Each has a cost of its own, and large ones fill the memory."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from rosenblatt.tables.read import pieces
from rosenblatt.tables.read.joining import joined_tables
from rosenblatt.tables.table import Table

PIECE_VALUES = 3 * 2**20


def text_bytes(cells: pl.DataFrame) -> Counter[str]:
    return Counter({own.name: int(own.str.len_bytes().sum()) for own in cells if own.dtype == pl.String})


def even_runs(width: int, n_rows: int, texts: Counter[str]) -> list[slice]:
    """Runs of rows that will each encode to about `PIECE_VALUES` at most, given their `text_bytes`."""
    # A category gives a few values, and free text about one for each byte.
    values = n_rows * (width + 3 * len(texts)) + texts.total()
    size = max(-(-n_rows // (values // PIECE_VALUES + 1)), 1)
    return [slice(first, first + size) for first in range(0, max(n_rows, 1), size)]


def evened(tables: Iterable[Table]) -> Iterator[Table]:
    """Small files joined, and pieces that would encode to many values cut up."""
    for table in with_small_files_joined(tables):
        if len(runs := even_runs(table.cells.width, len(table), text_bytes(table.cells))) == 1:
            yield table
        else:
            numbers = np.arange(len(table)) // runs[0].stop
            yield from (table.filter(numbers == number) for number in range(len(runs)))


def with_small_files_joined(tables: Iterable[Table]) -> Iterator[Table]:
    """Join neighbours of one kind into pieces of an ordinary size."""
    run: list[Table] = []
    size = 0
    for table in tables:
        if run and not (table.ends_file and _kind(table) == _kind(run[0])):
            yield joined_tables(run, run[0].source)
            run, size = [], 0
        run.append(table)
        size += int(table.cells.estimated_size()) + (0 if table.sparse is None else 12 * table.sparse.nnz)
        if size >= pieces.PIECE_BYTES // 4 or not table.ends_file:
            yield joined_tables(run, run[0].source)
            run, size = [], 0
    if run:
        yield joined_tables(run, run[0].source)


def _kind(table: Table) -> tuple[object, ...]:
    """In text, whole numbers and decimals are one kind: which a column gets depends on the rows at hand."""
    types = [(table.format == "csv" and dtype.is_numeric()) or dtype for dtype in table.cells.dtypes]
    return table.format, table.separator, table.named, table.names, list(map(str, types)), table.roles
