"""Sort new rows into segments by one column: by its value, by its month, or by a range of its numbers."""

from itertools import pairwise

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables.encode.spelling import natural_order
from rosenblatt.tables.infer.kinds.guessing import guess_kind
from rosenblatt.tables.infer.names import is_called_id
from rosenblatt.tables.options import ColumnRef
from rosenblatt.tables.parse.rows import Rows, parse_column
from rosenblatt.tables.parse.value_labels import with_both_spellings
from rosenblatt.tables.schema import Column, Schema
from rosenblatt.tables.table import Table

MOST_SEGMENTS, MOST_NUMBERS, N_RANGES = 1000, 50, 5
NO_VALUE = "(missing)"


class Segments:
    """The model says what its own columns are. For any other, and for ranges, the first piece decides."""

    def __init__(self, by: ColumnRef, schema: Schema) -> None:
        self.by, self.name, self._known = by, "", {own.name: own for own in schema.columns}
        self._column: Column | None = None
        self._cuts = np.empty(0)
        self.numbers: dict[str, int] = {}
        """By the name of each segment that has been met."""

    def of(self, table: Table, rows: Rows) -> np.ndarray:
        """The number of each row's segment."""
        self.name = name = table.find(self.by)
        is_first = self._column is None
        if self._column is None:
            plain = with_both_spellings(Column(name, "category", na=tuple(table.options.na)), table)
            self._column = self._known.get(name) or (
                plain if is_called_id(name) else guess_kind(table, plain).column
            )
        values = rows.as_written(name) if name in self._known else parse_column(table, self._column)
        if is_first and self._column.kind in ("number", "time") and values.n_unique() > MOST_NUMBERS:
            parts = np.arange(1, N_RANGES) / N_RANGES
            self._cuts = np.unique(np.quantile(values.drop_nulls().to_numpy(), parts, method="lower"))
        distinct = values.unique(maintain_order=True)
        names = self._names(distinct, self._column).fill_null(NO_VALUE)
        for own in names.unique(maintain_order=True).head(MOST_SEGMENTS + 1):
            self.numbers.setdefault(own, len(self.numbers))
        if len(self.numbers) > MOST_SEGMENTS:
            raise InputError(
                Setting("by"), f" takes up to {MOST_SEGMENTS:,} segments, and {quoted(name)} has more."
            )
        return values.replace_strict(distinct, names.replace_strict(self.numbers)).to_numpy()

    def _names(self, values: pl.Series, column: Column) -> pl.Series:
        if column.kind == "date":
            return (values + 1e-9).floor().cast(pl.Int32).cast(pl.Date).dt.strftime("%Y-%m")
        if column.kind == "boolean":
            return values.cast(pl.Boolean).cast(pl.String)
        if len(self._cuts):
            return (
                pl.Series(self._ranges())
                .gather(np.searchsorted(self._cuts, values.to_numpy()))
                .set(values.is_null(), None)
            )
        return values.cast(pl.String).str.strip_suffix(".0") if column.is_numeric else values

    def _ranges(self) -> list[str]:
        ends = [f"{cut:.12g}" for cut in self._cuts]
        between = (f"over {low}, up to {high}" for low, high in pairwise(ends))
        return [f"up to {ends[0]}", *between, f"over {ends[-1]}"]

    def in_order(self) -> list[str]:
        names = self._ranges() if len(self._cuts) else natural_order(self.numbers.keys() - {NO_VALUE})
        return [name for name in (*names, NO_VALUE) if name in self.numbers]
