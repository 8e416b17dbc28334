"""The decimal marks and the order of dates in a new table, which may come from another country than the last.

Other rows never change what a cell means. They can put it in doubt, which is an error. And a file of text or
a workbook is written in one way throughout, so there they can settle a cell that by itself is in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables.options import DateOrder, Decimal
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.parse.dates import parse_either_order
from rosenblatt.tables.parse.numbers import parse_numbers
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table

OPENING_ROWS = 10_000
"""They are judged on so many of a file's first rows, whatever the size of the pieces."""


@dataclass(frozen=True)
class Shown:
    """What the first rows of a file show, by column."""

    marks: dict[str, Decimal]
    orders: dict[str, DateOrder]

    @classmethod
    def of(cls, opening: Sequence[Table], columns: Sequence[Column]) -> Self:
        """A column of numbers that shows no mark follows the others."""
        numbers = [column for column in columns if column.kind == "number"]
        marks = {column.name: mark for column in numbers if (mark := _shown_mark(opening, column))}
        if len(set(marks.values())) == 1:
            marks = dict.fromkeys((column.name for column in numbers), next(iter(marks.values())))
        dates = [column for column in columns if column.kind == "date" and column.dates is None]
        return cls(
            marks, {column.name: order for column in dates if (order := _shown_order(opening, column))}
        )


def _is_of_one_hand(table: Table) -> bool:
    return table.format in ("csv", "excel")


def _shown_order(opening: Sequence[Table], column: Column) -> DateOrder | None:
    parts = [table.cells[column.name].head(OPENING_ROWS) for table in opening if _is_of_one_hand(table)]
    cells = pl.concat([own.cast(pl.String) for own in parts]).head(OPENING_ROWS) if parts else None
    if cells is None or not cells.str.contains(r"\d[-/., ]+\d{4}").any():
        return None
    day, month = (days.is_not_null() for days in parse_either_order(as_text(cells)))
    only_day, only_month = (day & ~month).any(), (month & ~day).any()
    return None if only_day == only_month else "day-first" if only_day else "month-first"


def _shown_mark(opening: Sequence[Table], column: Column) -> Decimal | None:
    only_point = only_comma = n_rows = 0
    for table in opening:
        cells = _texts(table, column).head(OPENING_ROWS - n_rows)
        n_rows += len(cells)
        if cells.dtype.is_float() and table.format == "csv":
            only_point += int(np.count_nonzero(np.modf(abs(cells.to_numpy()))[0] > 0))
        elif len(marked := _marked(cells, ".,")):
            point = parse_numbers(marked, ".", column.unit).is_not_null()
            # Beside a decimal comma, a point could only stand before three digits.
            could_be_comma = marked.str.normalize("NFKC").str.contains(r",|\.\d{3}").any()
            comma = parse_numbers(marked, ",", column.unit).is_not_null() if could_be_comma else point & False
            only_point += int((point & ~comma).sum())
            only_comma += int((comma & ~point).sum())
    return "," if only_comma > only_point else "." if only_point else None


def settled_mark(table: Table, column: Column, shown: Decimal | None) -> Decimal:
    """The mark to read a column with. It is an error if the value of one of its cells is in doubt."""
    usual, doubtful = _by_itself(table, column)
    if shown == usual:
        return usual
    if shown is not None:
        doubtful = "".join(mark for mark in ".," if not (mark in doubtful and _is_of_one_hand(table)))
    if doubtful and len(marked := _marked(cells := _texts(table, column), doubtful)):
        differing = marked.filter(
            parse_numbers(marked, ".", column.unit) != parse_numbers(marked, ",", column.unit)
        )
        if len(differing):
            row = (as_text(cells) == differing[0]).arg_true()[0]
            why = "no other number settles it" if shown is None else "other cells have an unexpected mark"
            raise InputError(
                f"{table.place(row, column.name)}: {quoted(differing[0])} could have a decimal mark or a "
                f"thousands separator, and {why}. Name the decimal mark: pass ",
                Setting("decimal", "."),
                " or ",
                Setting("decimal", ","),
            )
    return shown or usual


def _by_itself(table: Table, column: Column) -> tuple[Decimal, str]:
    """How a lone cell such as 1.125 is read, and the marks that leave it in doubt."""
    if table.separator == ",":  # such a file has to quote a decimal comma
        return ".", "," if column.decimal == "," else ""
    if column.thousands and table.format != "csv":
        return column.decimal, ""
    # A cell is safe if it has the mark of the training table. Semicolons speak against a point.
    return column.decimal, "." if column.decimal == "," else ".," if table.separator == ";" else ","


def _texts(table: Table, column: Column) -> pl.Series:
    cells = table.cells[column.name]
    return cells if cells.dtype.is_temporal() else table.unparsed(column.name)


def _marked(cells: pl.Series, marks: str) -> pl.Series:
    """The texts that hold one of the marks."""
    if not marks or cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells.clear()
    text = cells.cast(pl.String)
    marked = text.filter(text.str.contains(f"[{marks}]"))
    return as_text(marked) if len(marked) else marked
