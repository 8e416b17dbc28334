"""Take out of a sheet or a text file what is not data: blank rows, repeated headers, totals and notes."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from rosenblatt.tables.options import Decimal
from rosenblatt.tables.parse.cells import PADDING, as_text
from rosenblatt.tables.parse.numbers import looks_numeric, parse_numbers, parse_plain, shows_mark
from rosenblatt.tables.read.csv.asides import MOST_NOTES, count_notes, is_thin
from rosenblatt.tables.table import Sums, Table

CELLS_TO_JUDGE, ROWS_ABOVE_NOTES = 20, 100
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Trimming:
    """What a file's first rows say about trimming any piece of it."""

    header: tuple[str, ...]
    """As it is written. Empty if there is none."""
    every_row: bool
    summed: tuple[tuple[int, Decimal], ...]
    """The position of each column of numbers, with each decimal mark that it may have."""
    ordinary: frozenset[tuple[int, str]]
    """Cells such as "sum", by position, that are values in this file since they come before its last row."""

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[str]], every_row: bool) -> Self:
        summed, ordinary, rows = [], set(), without_thin_end(rows)
        for position, column in enumerate(zip(*rows[:-1], strict=False) if not every_row else ()):
            cells = [cell for cell in map(str.strip, column) if cell]
            ordinary |= {(position, cell) for cell in set(cells) if _TOTAL.fullmatch(cell)}
            numbers = [cell for cell in cells[:CELLS_TO_JUDGE] if looks_numeric(cell)]
            if 2 * len(numbers) > len(cells[:CELLS_TO_JUDGE]):
                summed += [(position, mark) for mark in _possible_marks(numbers)]
        return cls(
            tuple(cell.strip(PADDING) for cell in header), every_row, tuple(summed), frozenset(ordinary)
        )

    def apply(self, table: Table, short: Collection[int] = ()) -> Table:
        """A row of totals stays for now, since it takes the sums of every piece to recognise it.

        The rows on the `short` lines had too few cells, and were filled up.
        """
        # With one column, a blank line between rows is a row whose only cell is missing.
        if not self.every_row and len(table.names) > 1:
            table = table.leave_out(blank_rows(table.cells), "blank")
        if table.ends_file and len(table) and (short or _may_be_a_note(table.cells.row(-1))):
            table = self._without_notes(table, short)
        return table.leave_out(self._repeats_of_header(table.cells), "repeated header")

    def _without_notes(self, table: Table, short: Collection[int]) -> Table:
        last = table.cells.tail(MOST_NOTES + ROWS_ABOVE_NOTES).rows()
        rows = [["" if cell is None else str(cell) for cell in row] for row in last]
        lines = table.lines[-len(rows) :]
        breaks = np.array(["".join(row).count("\n") * (table.line_word == "line") for row in rows])
        rows = [[cell.strip() for cell in row] for row in rows]
        is_empty = np.array([not any(row) for row in rows])
        set_off = [False, *((np.diff(lines) > breaks[:-1] + 1) | is_empty[:-1])]
        count = count_notes(rows, set_off, [line in short for line in lines], self.every_row)
        while count and count < len(rows) and is_empty[-count - 1]:  # what sets them off is no row either
            count += 1
        return table.leave_out(np.arange(len(table) - count, len(table)), "notes")

    def with_sums(self, table: Table) -> Table:
        """Add what `without_totals` needs."""
        if not self.summed:
            return table
        if not table.ends_file:
            return replace(table, sums=Sums(self._sums(table.cells)))
        if not len(table) or not self._is_called_total(table.cells.row(-1)):
            return table
        return replace(table, sums=Sums(self._sums(table.cells[:-1]), self._sums(table.cells[-1:])))

    def _is_called_total(self, row: Sequence[object]) -> bool:
        words = {(j, cell.strip()) for j, cell in enumerate(row) if isinstance(cell, str)}
        return any(_TOTAL.fullmatch(word) for _, word in words - self.ordinary)

    def _sums(self, cells: pl.DataFrame) -> np.ndarray:
        def total(column: pl.Series, mark: Decimal) -> float:
            numbers = column if column.dtype.is_numeric() else parse_plain(column.cast(pl.String), mark)
            if numbers.null_count() > column.null_count():
                numbers = parse_numbers(as_text(column), mark)
            quick = float(numbers.sum())
            return float(numbers.drop_nans().sum()) if math.isnan(quick) else quick

        columns = cells.get_columns()
        return np.array([total(columns[position], mark) for position, mark in self.summed], np.float64)

    def _repeats_of_header(self, cells: pl.DataFrame) -> np.ndarray:
        """Files that were joined end to end repeat it. One of numbers alone could be a row."""
        pairs = list(zip(cells, self.header, strict=False))
        words = [(column, name) for column, name in pairs if name and not looks_numeric(name)]
        if len(pairs) < 2 or not words or any(column.dtype != pl.String for column, _ in words):
            return np.arange(0)
        rows = np.flatnonzero(words[0][0].str.contains(words[0][1], literal=True).fill_null(False).to_numpy())
        for column, name in pairs:
            if len(rows):
                rows = rows[
                    (as_text(column.gather(rows)).fill_null("") == as_text(pl.Series([name]))).to_numpy()
                ]
        return rows


def _may_be_a_note(row: Sequence[object]) -> bool:
    return is_thin(row) and all(cell is None or isinstance(cell, str) for cell in row)


def without_thin_end(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """The first rows of a file but for any notes, which should not sway a guess about the rest."""
    width = max(map(len, rows), default=0)
    for end in range(len(rows), max(len(rows) - MOST_NOTES - 1, 0), -1):
        if not is_thin([*rows[end - 1], *[""] * (width - len(rows[end - 1]))]):
            return rows[:end]
    return rows


def without_totals(table: Table, sums: np.ndarray | float) -> Table:
    """Leave out the last row of a file if it is called a total, and has the `sums` of the rows before it."""
    total = table.sums.total
    if total is None or table.ledger.rows < 3:
        return table
    if (np.isclose(sums, total, rtol=1e-4) & (total != 0)).any():
        return table.leave_out(np.array([len(table) - 1]), "totals")
    return replace(table, ledger=table.ledger.remarking("not the sum", int(table.lines[-1])))


def blank_rows(cells: pl.DataFrame) -> np.ndarray:
    """The positions of the rows that have nothing in any cell."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in cells):
        return np.arange(0)
    rows = np.arange(cells.height)
    for column in cells:
        if len(rows):
            rows = rows[is_blank(column if len(rows) == cells.height else column.gather(rows)).to_numpy()]
    return rows


def is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def _possible_marks(numbers: Sequence[str]) -> tuple[Decimal, ...]:
    marks: tuple[Decimal, ...] = (".", ",")
    for cell in numbers:
        last = max(marks, key=cell.rfind)
        if cell.count(last) == 1 and shows_mark(cell, last):
            return (last,)
    return marks if any(mark in cell for cell in numbers for mark in marks) else (".",)
