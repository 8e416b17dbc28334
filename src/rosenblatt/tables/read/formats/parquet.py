"""Parquet files, with what pandas notes in them about its index and its periods."""

import base64
import binascii
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.tables import limits
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece
from rosenblatt.tables.read.formats.frames import damaged, from_columns
from rosenblatt.tables.read.values import allow_offsets
from rosenblatt.tables.table import Hints, Table, check_width

_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "min": "m", "s": "s"}
Content = str | Callable[[], bytes]


def recognises(file: File) -> bool:
    return file.start.startswith(b"PAR1\x15")


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    content, source = file.path or file.content(), file.source
    with _explained(source):
        _notes(content)
        scan = _scan(content)
        n_rows, width = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
    check_width(width, source)
    count = max(n_rows, 1)
    # A row group is decoded whole for each slice of it, so where all rows are kept, they make one piece.
    if file.keeping != "all":
        head = _read(content, 0, 1000, n_rows, source)
        count = max(
            file.piece_bytes // max(int(head.cells.estimated_size()) // max(len(head), 1), 8 * width, 1), 1
        )
    elif width * n_rows > limits.MAX_CELLS:
        raise InputError(
            f"{source} has more than {limits.MAX_CELLS:,} cells. Pass ",
            Setting("stream", True),
            " to train in pieces.",
        )
    for first in range(0, max(n_rows, 1), count):
        yield partial(_read, content, first, count, n_rows, source)


def _read(content: Content, first: int, count: int, n_rows: int, source: str) -> Table:
    with _explained(source):
        notes = _notes(content)
        frame = _scan(content).slice(first, count).collect()
    frame = frame.drop(pl.selectors.matches(r"^__index_level_\d+__$"))  # an index with no name
    table = from_columns(frame.columns, frame.get_columns(), source, "parquet")
    types = {column["field_name"]: str(column.get("numpy_type")) for column in notes.get("columns", ())}
    periods = [
        _periods(cells, types[cells.name]) for cells in table.cells if "period[" in types.get(cells.name, "")
    ]
    return replace(
        table,
        cells=table.cells.with_columns(periods),
        lines=table.lines + first,
        ledger=replace(table.ledger, lines=min(count, n_rows - first)),
        roles={name: "drop" for name in table.names if name in notes.get("index_columns", ())},
        ends_file=first + count >= n_rows,
    )


def _notes(content: Content) -> dict[str, Any]:
    """What pandas wrote about the table. Call it before any scan, which needs the zones to be allowed."""
    metadata = pl.read_parquet_metadata(_opened(content))
    allow_offsets(base64.b64decode(metadata.get("ARROW:schema", "")).decode("latin-1"))
    return json.loads(metadata.get("pandas", "{}"))


def _periods(counts: pl.Series, pandas_type: str) -> pl.Series:
    """pandas stores a period as a count since 1970. Spell it as pandas does, but leave weeks as counts."""
    frequency = pandas_type.removeprefix("period[").rstrip("]").partition("-")[0]
    if frequency == "Q":
        return (1970 + counts // 4).cast(pl.String) + "Q" + (counts % 4 + 1).cast(pl.String)
    if frequency == "h":
        counts, frequency = counts * 60, "min"
    if frequency not in _PERIOD_UNITS:
        return counts
    moments = counts.fill_null(0).to_numpy().astype(f"datetime64[{_PERIOD_UNITS[frequency]}]")
    return pl.Series(counts.name, np.datetime_as_string(moments), pl.String).set(counts.is_null(), None)


def _opened(content: Content) -> Any:
    return content if isinstance(content, str) else BytesIO(content())


def _scan(content: Content) -> pl.LazyFrame:
    return pl.scan_parquet(_opened(content), glob=False, hive_partitioning=False)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        json.JSONDecodeError,
        binascii.Error,
    ) as error:
        raise damaged(source, "Parquet", error) from None
