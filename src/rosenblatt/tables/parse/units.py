"""Keep a column of numbers to one currency or unit, and read percentages as fractions."""

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.parse.numbers import hundredths, symbols, units
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table

DEBIT_OR_CREDIT = r"(?i)^\W*\d[\d.,\s']*\W?\s*(dr|cr)\.?$|^(dr|cr)\.?\s+\W?\d[\d.,\s']*$"
LARGEST_IN_WORKBOOK = 10
"""A workbook stores 150% as 1.5, so only a far larger number there is taken to lack its sign."""


def in_one_unit(values: pl.Series, found: pl.Series | None, table: Table, column: Column) -> pl.Series:
    """Check the symbols that were `found` beside the `values`, and apply the percent signs."""
    if column.symbol is None:
        return values
    if column.symbol == "%":
        _check_bare_fractions(values, found, table, column)
    if found is None or (found := found.set(values.is_null(), None)).count() == 0:
        return values
    # Plain numbers may gain a currency, as they do when a workbook is saved as text.
    expected = column.symbol or column.unit or found.drop_nulls()[0]
    if (other := found != expected).any():
        raise mixed_units(table, column, other.arg_true()[0], expected)
    if expected != "%":
        return values
    if not (column.symbol or column.fractions):
        row = found.is_not_null().arg_true()[0]
        raise InputError(
            f"{table.place(row, column.name)}: {quoted(table.cells[column.name][row])} is a percentage, but "
            "the column holds plain numbers that are too large to be fractions. Write it as they are written."
        )
    return hundredths(values).zip_with(found.is_not_null(), values)


def marks(text: pl.Series) -> pl.Series:
    """The symbol or the unit of each cell, or null."""
    return symbols(text).fill_null(units(text).str.strip_chars())


def mixed_units(table: Table, column: Column, row: int, expected: str) -> InputError:
    text = as_text(table.cells[column.name])
    return InputError(
        f"{table.place(row, column.name)}: {quoted(text[row])} is in another unit or currency than "
        f"{_example(table, text, expected)}. Convert them to one. In training, ",
        Setting("categorical", [column.name]),
        " reads the column as categories.",
    )


def debits_and_credits(table: Table, column: Column, row: int) -> InputError:
    return InputError(
        f"{table.place(row, column.name)}: {quoted(table.cells[column.name][row])} is marked as a debit (DR) "
        "or a credit (CR), and which of them is negative depends on whose books these are. Write the amounts "
        "with a minus sign, or put the marks in a column of their own."
    )


def _check_bare_fractions(values: pl.Series, found: pl.Series | None, table: Table, column: Column) -> None:
    large = values.abs() > (LARGEST_IN_WORKBOOK if table.format == "excel" else 1)
    if (unclear := large if found is None else large & found.is_null()).any():
        row, text = unclear.arg_true()[0], as_text(table.cells[column.name])
        raise InputError(
            f"{table.place(row, column.name)}: {quoted(text[row])} has no percent sign, unlike "
            f"{_example(table, text, '%')}, so it could be {values[row]:g}% or {100 * values[row]:g}%. "
            "Write it with its sign."
        )


def _example(table: Table, text: pl.Series, mark: str) -> str:
    rows = (marks(text) == mark).arg_true()
    if table.is_piece or rows.is_empty():
        return f"the column's other cells, which are in {quoted(mark)}"
    return f"{quoted(text[rows[0]])} on {table.line_word} {table.lines[rows[0]]}"
