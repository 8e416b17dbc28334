"""Turn cells into values under a known schema. Nothing is guessed here."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, get_args

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, joined, listed, quoted
from rosenblatt.tables.options import DateOrder, Decimal
from rosenblatt.tables.parse.cells import MISSING, Result, as_text, as_truth, by_column, without_gaps
from rosenblatt.tables.parse.dates import (
    from_temporal,
    parse_certain_dates,
    parse_dates,
    parse_durations,
    parse_times,
    zone_offsets,
)
from rosenblatt.tables.parse.numbers import parse_numbers, parse_plain, symbols, units
from rosenblatt.tables.parse.units import DEBIT_OR_CREDIT, debits_and_credits, in_one_unit, mixed_units
from rosenblatt.tables.parse.value_labels import as_codes, as_labels, check_same_codes
from rosenblatt.tables.schema import Column, Schema
from rosenblatt.tables.table import Table

_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3_600}


@dataclass(frozen=True)
class Rows:
    """Typed rows.

    `values` has a column for each of the schema's: floats or strings, and null where a cell is missing.
    `labels` are strings or, for a numeric target, floats, with null where missing.
    `sparse` stands in for `values` in LIBSVM data.
    `groups` has the same number for the rows of one group, where the schema names a column of groups.
    `weights` and `times` are there likewise. Dates are in UTC, and `offsets` has the hours by which their
    clocks were ahead of it, for the columns that have zones.
    """

    values: pl.DataFrame
    labels: pl.Series | None
    lines: np.ndarray
    sparse: Any = None
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    offsets: pl.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def as_written(self, name: str) -> pl.Series:
        """A column's values, with any dates by their own clocks."""
        if self.offsets is None or name not in self.offsets:
            return self.values[name]
        return self.values[name] + self.offsets[name].fill_null(0) / 24

    def take(self, chosen: np.ndarray | slice) -> Self:
        """By their positions or, which is quicker for many, by marks or a slice."""
        is_marks = isinstance(chosen, np.ndarray) and chosen.dtype == bool

        def of_polars(cells: Any) -> Any:
            return cells.filter(pl.Series(np.asarray(chosen))) if is_marks else cells[chosen]

        arrays = {name: getattr(self, name) for name in ("lines", "sparse", "groups", "weights", "times")}
        return replace(
            self,
            values=of_polars(self.values) if self.values.width else self.values,
            labels=None if self.labels is None else of_polars(self.labels),
            offsets=None if self.offsets is None else of_polars(self.offsets),
            **{name: own[chosen] for name, own in arrays.items() if own is not None},
        )

    def fingerprints(self) -> np.ndarray:
        """A 63-bit hash of each row's features, to be compared within one run only."""
        if (matrix := self.sparse) is None:
            return self.values.hash_rows().to_numpy() >> 1
        entries = pl.DataFrame({"index": matrix.indices.astype(np.int64), "value": matrix.data})
        hashes = entries.hash_rows().to_numpy() * (matrix.data != 0)
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
        return (running[matrix.indptr[1:]] - running[matrix.indptr[:-1]]) >> 1

    def with_weight(self) -> Self:
        """Without the rows whose weight is 0, which count for nothing."""
        return self if self.weights is None or self.weights.all() else self.take(self.weights > 0)


def parse(table: Table, schema: Schema) -> Rows:
    """Parse a table whose columns have the schema's names. The target may be absent."""
    table = replace(table, is_piece=True)
    values = pl.DataFrame(each_column(partial(parse_column, table), schema.columns))
    labels = parse_column(table, schema.target) if schema.target.name in table.names else None
    matrix = None if schema.indices is None else schema.indices.select(table.sparse)
    return Rows(values, labels, table.lines, matrix, *parse_for_training(table, schema))


def each_column(work: Callable[[Column], Result], columns: Sequence[Column], rows: int = 0) -> list[Result]:
    """Work on every column before refusing any, so that one message names all that need a cure.

    With many `rows`, the columns are worked on side by side.
    """

    def attempt(column: Column) -> Result | InputError:
        try:
            return work(column)
        except InputError as error:
            return error

    outcomes = list(zip(columns, by_column(attempt, columns, rows), strict=True))
    if refused := {column.name: own for column, own in outcomes if isinstance(own, InputError)}:
        first, *others = refused
        more = f"\nThese columns are refused too: {listed(others, 100)}." if others else ""
        raise InputError(refused[first].message, more)
    return [own for _, own in outcomes if not isinstance(own, InputError)]


def parse_for_training(table: Table, schema: Schema) -> tuple[Any, ...]:
    """The groups, weights and times, as far as the table has their columns, and the offsets."""
    weights, times = (_in_every_row(table, schema, role) for role in ("weight", "time"))
    if schema.weight and weights is not None and (weights < 0).any():
        place = table.place(int(np.argmax(weights < 0)), schema.weight.name)
        raise InputError(f"{place}: a weight cannot be negative. Use 0 to leave the row out.")
    zoned = [table.cells[column.name] for column in schema.columns if column.zones and column.kind == "date"]
    return (
        _groups(table, schema),
        weights,
        times,
        pl.DataFrame(list(map(zone_offsets, zoned))) if zoned else None,
    )


def _in_every_row(table: Table, schema: Schema, role: str) -> np.ndarray | None:
    if (column := getattr(schema, role)) is None or column.name not in table.names:
        return None
    if (values := parse_column(table, column)).has_nulls():
        place = table.place(values.is_null().arg_true()[0], column.name)
        raise InputError(f"{place} is missing, and ", Setting(role), " needs every row's. Fill it in.")
    return values.to_numpy()


def _groups(table: Table, schema: Schema) -> np.ndarray | None:
    """A hash of each row's group, alike in every piece and process. A row with none has -1."""
    if schema.group is None or schema.group.name not in table.names:
        return None
    # One piece may hold 7 where another holds "007" or "7.0".
    text = parse_column(table, schema.group).str.to_lowercase().str.replace(r"^0*(\d+)(\.0*)?$", "${1}")
    names = text.drop_nulls().unique()
    hashes = pl.Series([zlib.crc32(name.encode()) for name in names.to_list()], dtype=pl.Int64)
    found = text.replace_strict(names, hashes, default=None, return_dtype=pl.Int64)
    return found.fill_null(-1).to_numpy()


def parse_column(table: Table, column: Column) -> pl.Series:
    cells = table.cells[column.name]
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        raise InputError(
            f"{table.source}, column {quoted(column.name)} holds {cells.dtype}: several values or several "
            "labels a row. Give each cell one value, or lists of one length. In training, ",
            Setting("drop", [column.name]),
            " leaves it out.",
        )
    if not column.is_numeric:
        return known_text(as_labels(table, column) if column.labels else cells, column)
    if column.kind == "number":
        values, found = _numbers(table, column)
        return in_one_unit(_finite(values, table, column), found, table, column)
    if column.kind == "boolean":
        text = as_text(as_labels(table, column) if column.labels else cells, column.na)
        return _finite(as_truth(text), table, column)
    values = _dates_or_times(table, column)
    if not column.typed:
        wraps = table.format == "stats" and cells.dtype == pl.Duration
        return values % (24 * 60 if column.unit == "minutes" else 24) if wraps else values
    if (offsets := zone_offsets(cells)).count() or column.zones:
        _check_zones(values, offsets, table, column)
        values = values + offsets.fill_null(0) if column.kind == "time" else values
    # So that text and a typed value agree to the last bit, and fall on the same side of any threshold.
    steps = resolution(column)
    return pl.Series(column.name, np.rint(values.to_numpy() * steps) / steps, nan_to_null=True)


def resolution(column: Column) -> float:
    """The milliseconds in a date's day, or the microseconds in a time's hour or minute."""
    return 86_400e3 if column.kind == "date" else 60e6 if column.unit == "minutes" else 3_600e6


def known_text(cells: pl.Series, column: Column) -> pl.Series:
    """Labels, categories or text, with null for the missing ones."""
    usual = {""} if cells.dtype in (pl.Categorical, pl.Enum) else set(MISSING).difference(column.labels)
    return as_text(cells, {*usual, *column.na} - set(column.not_na) | {""})


def _dates_or_times(table: Table, column: Column) -> pl.Series:
    cells = table.cells[column.name]
    if cells.dtype in ((pl.Date, pl.Datetime) if column.kind == "date" else (pl.Time, pl.Duration)):
        return from_temporal(cells) * 60 if column.unit == "minutes" else from_temporal(cells)
    text = as_text(cells, column.na)
    if column.kind == "date":
        values = parse_dates(text, column.dates, column.first_year)
        if column.dates is None and values.count() < text.count():
            values = values.fill_null(parse_certain_dates(text))
    elif column.unit == "minutes":
        values = parse_durations(text, minutes=True)
    elif (values := parse_times(text)).count() < text.count():
        values = values.fill_null(parse_durations(text, minutes=False))
    return _all_read(values, text, table, column)


def _check_zones(values: pl.Series, offsets: pl.Series, table: Table, column: Column) -> None:
    has_clock = values % 1 != 0 if column.kind == "date" else values.is_not_null()  # a bare day needs no zone
    odd = (
        has_clock & offsets.is_null() if column.zones else values.is_not_null() & offsets.is_not_null()
    ).arg_true()
    if len(odd):
        cell = quoted(as_text(table.cells[column.name][odd[0] : odd[0] + 1])[0])
        problem = (
            "has no time zone, unlike the column's training rows. Add its offset, as in 17:34-08:00"
            if column.zones
            else "has a time zone, unlike the column's training rows. Write it by their clock, with no zone"
        )
        raise InputError(f"{table.place(odd[0], column.name)}: {cell} {problem}.")


def _numbers(table: Table, column: Column) -> tuple[pl.Series, pl.Series | None]:
    """The numbers as typed and, if there may be any, the symbols beside them."""
    cells, stored = table.cells[column.name], table.numbers.get(column.name)
    check_same_codes(table, column)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64), None
    if cells.dtype == pl.Duration and (column.unit in _SECONDS or not column.typed):
        return cells.dt.total_microseconds() / (1e6 * (_SECONDS[column.unit] if column.typed else 1)), None
    if cells.dtype.is_temporal() and (column.typed or stored is None):
        return _all_read(cells.clear(len(cells)).cast(pl.Float64), as_text(cells), table, column), None
    if stored is not None and stored.count() >= cells.count():
        return stored, None
    values, found = _from_text(table.unparsed(column.name), table, column)
    return (values if stored is None else values.fill_null(stored)), found


def _from_text(cells: pl.Series, table: Table, column: Column) -> tuple[pl.Series, pl.Series | None]:
    plain = parse_plain(cells.cast(pl.String), column.decimal)
    if plain.null_count() == cells.null_count():
        return plain, None
    text = as_codes(as_text(cells, column.na), column)
    values = _all_read(parse_numbers(text, column.decimal, column.unit), text, table, column)
    dressed = plain.is_null() & values.is_not_null()
    return values, symbols(text.set(~dressed, None)) if dressed.any() else None


def _all_read(values: pl.Series, text: pl.Series, table: Table, column: Column) -> pl.Series:
    unread = (values.is_null() & text.is_not_null()).arg_true()
    stray = unread.filter(without_gaps(text.gather(unread)).is_not_null())
    if len(stray):
        raise _stray_error(table, column, stray[0], text[stray[0]])
    return values


def _finite(values: pl.Series, table: Table, column: Column) -> pl.Series:
    if column.na and column.kind in ("number", "boolean"):
        codes = pl.Series(column.na)
        numbers = parse_numbers(codes, column.decimal).fill_null(parse_numbers(codes, "."))
        values = values.set(values.is_in(numbers.drop_nulls().to_list()).fill_null(False), None)
    if math.isfinite(values.sum()):
        return values
    if (infinite := values.is_infinite()).any():
        row = infinite.arg_true()[0]
        raise InputError(
            f"{table.place(row, column.name)}: {quoted(table.cells[column.name][row])} is infinite. "
            "Fix the cell, or pass ",
            Setting("na", [f"{column.name}={values[row]}"]),
            " to take it as missing.",
        )
    return values.fill_nan(None)


def _is_date(cell: str, order: DateOrder) -> bool:
    return parse_dates(pl.Series([cell]), order)[0] is not None


def _stray_error(table: Table, column: Column, row: int, cell: str) -> InputError:
    problem = f"{table.place(row, column.name)}: {quoted(cell)} is not a {column.kind}"
    whole_file = "Fix the cell or, if the whole file is written that way, pass "
    if column.kind == "number":
        if pl.Series([cell]).str.contains(DEBIT_OR_CREDIT)[0]:
            return debits_and_credits(table, column, row)
        other: Decimal = "," if column.decimal == "." else "."
        if parse_numbers(pl.Series([cell]), other, column.unit)[0] is not None:
            mark = "point" if column.decimal == "." else "comma"
            problem += f" in this column, which has a decimal {mark}. "
            return InputError(problem, whole_file, Setting("decimal", other))
        unit = units(pl.Series([cell]))[0]
        if unit and (expected := column.unit or column.symbol) and unit.strip() != expected:
            return mixed_units(table, column, row, expected)
    if column.kind == "date" and (orders := [o for o in get_args(DateOrder) if _is_date(cell, o)]):
        problem += f" in this column, which is written {column.dates or 'year-first'}. "
        if column.dates is None and len(orders) > 1:
            problem = (
                f"{table.place(row, column.name)}: {quoted(cell)} could be read in more than one order. "
            )
        return InputError(problem, whole_file, joined(" or ", (Setting("dates", o) for o in orders)), ".")
    first_row = ""
    if table.lines[row] == 1 + table.named and table.format in ("csv", "excel"):
        header = Message(" If it is a name, pass ", Setting("header", True), ".")
        first_row = " If this is a row of units, delete it." if table.named else header
    return InputError(
        f"{problem}. Fix the cell, or pass ",
        Setting("na", [f"{column.name}={cell}"]),
        " to take it as missing.",
        first_row,
        " In training, ",
        Setting("categorical", [column.name]),
        " reads the column as categories and ",
        Setting("drop", [column.name]),
        " leaves it out.",
    )
