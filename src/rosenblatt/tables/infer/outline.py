"""A pivot table or a report writes each group's label once, and leaves the cells below it blank."""

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables.read.trimming import is_blank
from rosenblatt.tables.table import Table

FEWEST_BLANKS = 6


def refuse_an_outline(table: Table, values: pl.Series) -> None:
    """`values` are those of the first column, parsed. Its blanks would pass as missing cells."""
    labels, blanks = values.drop_nulls(), values.null_count()
    if table.has_types or blanks < max(FEWEST_BLANKS, len(labels)) or values[0] is None:
        return
    if not 1 < len(labels) == labels.n_unique() or is_blank(table.cells[values.name]).sum() < blanks:
        return
    # Measurements that are often missing all differ too. Years and months that head groups come in order.
    if labels.dtype.is_numeric() and not (labels.is_sorted() and (labels % 1 == 0).all()):
        return
    row = values.is_null().arg_true()[0]
    raise InputError(
        f"{table.place(row, values.name)} is blank under {quoted(table.cells[values.name][row - 1])}. As in "
        "a pivot table, each group's label seems to be written on its first row only. Fill the labels down "
        "(in Excel: Repeat All Item Labels) or, if the blank cells are missing, pass ",
        Setting("keep", [values.name]),
        ".",
    )
