"""Tables in memory, whose values have types: data frames, mappings, lists of rows and arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import scipy

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed, printable
from rosenblatt.tables import limits
from rosenblatt.tables.ledger import Ledger
from rosenblatt.tables.read.values import allow_offsets, apart, as_series, plain_column
from rosenblatt.tables.table import Table, check_width, column_names

FROM_DICTS = "the data"


def from_memory(data: Any) -> Table:
    """A table from a data frame, a mapping of columns, a row or rows as mappings, or a matrix."""
    if type(data).__module__.startswith("scipy.") and scipy.sparse.issparse(data):
        lines, matrix = np.arange(1, data.shape[0] + 1), scipy.sparse.csr_matrix(data)
        return Table(
            "the matrix", pl.DataFrame(), lines, "frame", Ledger(len(lines)), named=False, sparse=matrix
        )
    if isinstance(data, Mapping) and any(map(is_one_value, data.values())):
        data = [data]
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        return from_rows(data, FROM_DICTS)
    if hasattr(data, "to_delayed") and hasattr(data, "columns"):
        raise InputError(
            "A Dask frame is read only in training on a cluster. Pass ",
            Setting("cluster", "local"),
            " there, or call its compute() first.",
        )
    if hasattr(data, "items"):
        if getattr(data, "ndim", 2) != 2:
            raise InputError("Give a data frame, not one of its rows or columns: frame.iloc[[0]] is one row.")
        names, columns = [name for name, _ in data.items()], [as_series(cells) for _, cells in data.items()]
        # pandas numbers the columns of a frame that has no names.
        keys = {name: place for place, name in enumerate(names) if isinstance(name, int | np.integer)}
        table = from_columns(None if len(keys) == len(names) else names, columns, "the data frame")
        return (
            table if table.nested else replace(table, keys={int(k): table.names[j] for k, j in keys.items()})
        )
    if isinstance(data, pl.LazyFrame) or hasattr(data, "__arrow_c_stream__"):
        if not isinstance(data, pl.DataFrame | pl.LazyFrame):
            allow_offsets(str(getattr(data, "schema", "")))
        frame = data.collect() if isinstance(data, pl.LazyFrame) else pl.DataFrame(data)
        return from_columns(frame.columns, frame.get_columns(), "the data frame")
    return from_array(data if isinstance(data, np.ndarray) else np.array(data, dtype=object), "the array")


def is_one_value(value: Any) -> bool:
    return (
        isinstance(value, str | bytes | Mapping)
        or not hasattr(value, "__iter__")
        or getattr(value, "ndim", 1) == 0
    )


def _fields(row: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        yield from (
            _fields(value, f"{prefix}{name}.") if isinstance(value, Mapping) else [(f"{prefix}{name}", value)]
        )


def from_rows(given: Sequence[Mapping[Any, Any]], source: str, format: str = "frame") -> Table:
    rows = [dict(_fields(row)) for row in given]
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_sparseness(len(rows), len(names), sum(map(len, rows)), "The list of rows")
    return from_columns(names, [as_series([row.get(name) for row in rows]) for name in names], source, format)


def check_sparseness(n_rows: int, n_keys: int, n_given: int, source: str) -> None:
    """Rows that each have keys of their own make a table that grows with the square of their number."""
    if n_rows * n_keys > max(limits.MAX_SPARSE_CELLS, limits.MAX_SPARSENESS * n_given):
        raise InputError(
            f"{source} has {n_keys:,} different keys in {n_rows:,} rows, and the limit is "
            f"{limits.MAX_SPARSENESS} empty cells for each filled one. Give the rows the same keys, or save "
            "sparse data in the LIBSVM format."
        )


def from_columns(
    header: Sequence[Any] | None, columns: Sequence[pl.Series], source: str, format: str = "frame"
) -> Table:
    """The field `b` of an object `a` is the column `a.b`. Lists of one length are `a.1`, `a.2`, ..."""
    if len({len(column) for column in columns}) > 1:
        raise InputError(f"The columns of {source} differ in length.")
    names, renamed = column_names([""] * len(columns) if header is None else header, source)
    flat = {
        name: list(_flattened(column.alias(name), source))
        for name, column in zip(names, columns, strict=True)
    }
    nested = {name: tuple(part.name for part in parts) for name, parts in flat.items()}
    nested = {name: parts for name, parts in nested.items() if parts != (name,)}
    pairs = [apart(part) for parts in flat.values() for part in parts]
    cells = [own for own, _ in pairs]
    check_width(len(cells), source)
    if len({column.name for column in cells}) < len(cells):
        raise InputError(
            f"{source} has a column with the same name as a field of {listed(nested)}. Rename one."
        )
    lines = np.arange(1, len(columns[0]) + 1 if columns else 0)
    named = header is not None
    return Table(
        source,
        pl.DataFrame(cells),
        lines,
        format,
        Ledger(len(lines)),
        named=named,
        notices=(*renamed,),
        nested=nested,
        numbers={own.name: stored for own, stored in pairs if stored is not None},
    )


def _flattened(column: pl.Series, source: str) -> Iterator[pl.Series]:
    column, parts = plain_column(column), None
    if column.dtype == pl.Struct and apart(column)[1] is None:
        parts = [(field.name, field) for field in column.struct.unnest()]
    elif column.dtype in (pl.List, pl.Array):
        lists = column.arr.to_list() if column.dtype == pl.Array else column
        lengths = lists.list.len().drop_nulls().unique().to_list()
        if lengths == [1]:
            column = lists.list.first()
        elif len(lengths) == 1 and lengths[0]:
            check_width(lengths[0], source)
            items = lists.list.to_array(lengths[0]).arr.to_struct().struct.unnest()
            parts = [(str(number), item) for number, item in enumerate(items, 1)]
    if parts is None:
        yield column
    for name, part in parts or ():
        yield from _flattened(part.alias(" ".join(f"{column.name}.{name}".split())), source)


def from_array(array: np.ndarray, source: str) -> Table:
    if array.dtype.names and array.ndim == 1:
        return from_columns(array.dtype.names, [as_series(array[name]) for name in array.dtype.names], source)
    if array.ndim != 2 or array.dtype.kind in "cV":
        raise InputError(
            f"{source} has shape {array.shape} and type {array.dtype}, "
            "but a table needs real numbers or text in rows and columns."
        )
    check_width(array.shape[1], source)
    columns = array.T.copy() if np.ma.isMaskedArray(array) else np.ascontiguousarray(array.T)
    return from_columns(None, [as_series(column) for column in columns], source)


def damaged(source: str, format: str, error: object) -> InputError:
    reason = printable(str(error).strip().split("\n")[0][:200].rstrip("."))
    return InputError(
        f"Cannot read {source} as {format} data: {reason}. The file may be truncated or damaged."
    )
