"""From Python's, NumPy's and pandas' values to cells, for one dict and for a whole frame alike."""

import datetime
import decimal
import math
import numbers
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.tables.parse.cells import as_text

BESIDE = ("\0cell", "\0number")
"""The fields of a column that carries `Table.numbers` with it, until `from_columns` takes them apart."""
_TYPES: dict[type, Any] = {
    str: pl.String,
    bool: pl.Boolean,
    int: pl.Int64,
    float: pl.Float64,
    datetime.date: pl.Date,
    datetime.datetime: pl.Datetime("us"),
    datetime.time: pl.Time,
    datetime.timedelta: pl.Duration("us"),
}
_AS_THEY_ARE = frozenset({bool, type(None), datetime.date})
LONGEST_DAYS = 10**8  # of a column that counts microseconds
_LISTS = (list, tuple, np.ndarray)
_MICROSECONDS = {"M": "datetime64[us]", "m": "timedelta64[us]"}
_OFFSET = re.compile(r"([+-])(\d\d):(?!00)(\d\d)")


def as_cell(value: Any) -> Any:
    """A value as None, a list, a `Decimal`, or one of the plain types that a column can have.

    A `Decimal` stands for a number that a column could not hold exactly. A column has at most one zone,
    so a moment with a zone is ISO text, which keeps both its clock and its offset.

    >>> as_cell(np.timedelta64(90, "m")), as_cell(np.float32("nan")), as_cell(2**64)
    (datetime.timedelta(seconds=5400), None, Decimal('18446744073709551616'))
    """
    if type(value) is str:  # half a character, as JSON gives from a cut emoji, cannot be stored
        return value if value.isascii() else value.encode(errors="replace").decode()
    if type(value) in _AS_THEY_ARE:
        return value
    if type(value) is float:
        return None if math.isnan(value) else value
    try:
        return _converted(value)
    except ArithmeticError:  # too large for any column, so a model of numbers will refuse it by name
        return str(value)


def _converted(value: Any) -> Any:
    if isinstance(value, _LISTS) and getattr(value, "ndim", 1) > 0:
        return [as_cell(item) for item in np.ravel(np.array(value, object))]
    if _is_missing(value):
        return None
    if isinstance(value, np.generic | np.ndarray):
        value = value.astype(_MICROSECONDS.get(value.dtype.kind, value.dtype)).item()
    if isinstance(value, bool | decimal.Decimal):
        return value
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else decimal.Decimal(value)
    if isinstance(value, str):
        return str.__str__(value)  # an Enum's own __str__ gives its name
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, datetime.datetime | datetime.time) and value.tzinfo is not None:
        return str(value)
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.time())
    if isinstance(value, datetime.timedelta):
        length = datetime.timedelta(value.days, value.seconds, value.microseconds)
        return length if abs(length.days) < LONGEST_DAYS else str(length)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if type(value) in _TYPES else str(value)


def _is_missing(value: Any) -> bool:
    """NaN and NaT differ from themselves. Comparing pandas' NA, or a masked value, gives it back."""
    differs = value != value
    return differs is True or differs is np.True_ or (differs is value and value is not np.False_)


def as_series(values: Any) -> pl.Series:
    """One column, by way of NumPy, since Polars needs pyarrow to take most pandas types."""
    if isinstance(values, pl.Series):
        return values
    if np.ma.isMaskedArray(values):
        missing = pl.Series(np.ma.getmaskarray(values))
        return as_series(values.data).to_frame().select(pl.when(~missing).then(pl.first())).to_series()
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufMmSU":
        array = np.char.decode(values, errors="replace") if dtype.kind == "S" else np.asarray(values)
        plain: dict[str, Any] = {**_MICROSECONDS, "S": str, "f": np.float64}
        return pl.Series(array.astype(plain.get(dtype.kind, dtype.newbyteorder("=")), copy=False))
    if hasattr(values, "to_pylist"):
        allow_offsets(str(values.type))
        return pl.Series(values)
    if getattr(dtype, "storage", "") == "pyarrow" and getattr(dtype, "type", None) is str:
        return pl.Series(getattr(values, "array", values).__arrow_array__()).cast(pl.String).alias("")
    if dtype == "category":
        codes, levels = values.factorize(use_na_sentinel=False)
        return _as_levels(_from_cells(list(map(as_cell, levels.to_numpy(dtype=object))))).gather(codes)
    return _from_cells(
        list(map(as_cell, values.to_numpy(dtype=object) if hasattr(values, "isna") else values))
    )


def _as_levels(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Boolean:
        return series
    if series.dtype == pl.String:
        return series.cast(pl.Categorical)
    # Polars' categories are always text. An Enum marks those that were not.
    cells, stored = apart(series)
    text = as_text(cells)
    return beside(
        text.cast(pl.Enum(text.drop_nulls().unique())), cells if cells.dtype.is_numeric() else stored
    )


def _from_cells(cells: Sequence[Any]) -> pl.Series:
    """Cells of one type make a column of it. Others are spelled out, with their numbers kept beside them."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float} and all(type(cell) is not int or abs(cell) <= 2**53 for cell in cells):
        kinds = {float}
    if kinds == {list}:
        items = _from_cells([item for cell in cells for item in cell or ()])
        ends = np.cumsum([len(cell or ()) for cell in cells]).tolist()
        parts = [cell and items[end - len(cell) : end] for cell, end in zip(cells, ends, strict=True)]
        return pl.Series(parts, dtype=pl.List(items.dtype))
    if len(kinds) <= 1 and kinds <= _TYPES.keys():
        return pl.Series(cells, dtype=_TYPES[kinds.pop() if kinds else str])
    rows = defaultdict(list)
    for row, cell in enumerate(cells):
        rows[type(cell)].append(row)
    text: list[str | None] = [None] * len(cells)
    for kind in kinds:
        own = [cells[row] for row in rows[kind]]
        spelled = as_text(pl.Series(own, dtype=_TYPES[kind])) if kind in _TYPES else map(str, own)
        for row, cell in zip(rows[kind], spelled, strict=True):
            text[row] = cell
    stored = [float(cell) if isinstance(cell, int | float | decimal.Decimal) else None for cell in cells]
    return beside(pl.Series(text, dtype=pl.String), pl.Series(stored, dtype=pl.Float64))


def beside(cells: pl.Series, stored: pl.Series | None) -> pl.Series:
    """The cells, carrying the numbers that some of them are stored as."""
    if stored is None or not stored.count():
        return cells
    return pl.DataFrame([cells.alias(BESIDE[0]), stored.cast(pl.Float64).alias(BESIDE[1])]).to_struct(
        cells.name
    )


def apart(column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Undo `beside`."""
    if column.dtype != pl.Struct or tuple(column.struct.fields) != BESIDE:
        return column, None
    cells, stored = (field.alias(column.name) for field in column.struct.unnest())
    return cells, stored


def plain_column(column: pl.Series) -> pl.Series:
    """A Polars column without the types that Polars itself cannot work on."""
    column = column.ext.storage() if hasattr(column.dtype, "ext_storage") else column
    if column.dtype == pl.Object:
        return as_series(column.to_list()).alias(column.name)
    if offset := _OFFSET.fullmatch(getattr(column.dtype, "time_zone", None) or ""):
        instants = column.to_physical().cast(pl.Datetime(column.dtype.time_unit))  # type: ignore[attr-defined]
        return (
            instants.dt.offset_by("{}{}h{}m".format(*offset.groups()).lstrip("+")).cast(pl.String) + offset[0]
        )
    return column


def allow_offsets(arrow_types: str) -> None:
    """Polars panics at a zone such as +05:30 unless told not to. `plain_column` then spells it out."""
    if _OFFSET.search(arrow_types):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
