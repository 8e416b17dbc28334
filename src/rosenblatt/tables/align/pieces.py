"""Read a new table for a model piece by piece, and account for the cells that the model cannot use."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError, TableWarning, warn_caller
from rosenblatt.messages import counted, listed, quoted, without_repeats
from rosenblatt.tables.align.columns import hints_for, parse_new, under_model_names
from rosenblatt.tables.align.conventions import OPENING_ROWS, Shown
from rosenblatt.tables.align.drift import GROSS, Shift, gaps_are_news
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.histograms import SAMPLED_ROWS, Histogram, compared_values
from rosenblatt.tables.encode.spelling import respellings
from rosenblatt.tables.options import ColumnRef, ReadOptions
from rosenblatt.tables.parse.cells import NO_NUMBER
from rosenblatt.tables.parse.rows import Rows, known_text
from rosenblatt.tables.read.reading import no_rows, read_tables, source_of
from rosenblatt.tables.read.sizing import with_small_files_joined
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Description, Table

MOST_UNSEEN_KEPT = 10_000
FEWEST_COMPARED = 5  # rows of a piece, for drift
MOST_MOVED_SHOWN = 5


class AlignedPieces:
    """Iterate once, for each piece's table and its typed rows. Afterwards, `notices` covers them all."""

    def __init__(
        self,
        data: Any,
        reading: ReadOptions | None,
        encoding: Encoding,
        labels: Sequence[str],
        carry: Sequence[ColumnRef] = (),
        labelled: bool = False,
    ) -> None:
        if (
            isinstance(data, list | tuple)
            and len(encoding.schema.columns) == 1
            and all(isinstance(each, str) for each in data)
        ):
            data = {encoding.schema.columns[0].name: data}
        self._tables = read_tables(data, reading, hints_for(encoding, labels, carry, labelled))
        self._encoding, self._labels, self._labelled = encoding, labels, labelled
        self._cells = [
            CellCounts(column, encoder, encoding.usual.get(column.name))
            for column, encoder, _ in encoding.spans
        ]
        self._n_compared = 0
        self._notices: dict[tuple[str, str], None] = {}
        self.source = source_of(data)
        self.n_rows = 0

    def __iter__(self) -> Iterator[tuple[Table, Rows]]:
        schema = self._encoding.schema
        for shown, run in groupby(self._with_shown(), itemgetter(1)):
            for table in with_small_files_joined(map(itemgetter(0), run)):
                renamed = under_model_names(table, schema, [], self._labelled)
                rows = parse_new(renamed, self._encoding, self._labels, shown)
                for counts in self._cells:
                    counts.add(renamed, rows)
                self._compare(rows)
                self.n_rows += len(rows)
                yield from self._sliced(table, rows)

    def _compare(self, rows: Rows) -> None:
        if self._encoding.usual and len(rows) >= FEWEST_COMPARED:
            values = compared_values(rows.values, self._encoding.schema, SAMPLED_ROWS)
            self._n_compared += len(values)
            for own in self._cells:
                if own.usual:
                    own.bins = own.bins + own.usual.count(values[own.column.name]) * (len(rows) / len(values))

    def _with_shown(self) -> Iterator[tuple[Table, Shown]]:
        """Each piece that has rows, with what the first rows of its file show."""
        schema, shown, has_rows = self._encoding.schema, None, False
        columns = (*schema.columns, *[schema.target] * self._labelled)
        waiting: list[tuple[Table, Table]] = []
        for table in self._tables:
            self.source = self.source or table.source
            notices = list(table.notices)
            if len(table):
                waiting.append((table, under_model_names(table, schema, notices, self._labelled)))
            self._notices |= {(table.source, notice): None for notice in notices}
            if shown is None and (table.ends_file or sum(len(own) for own, _ in waiting) >= OPENING_ROWS):
                shown = Shown.of([renamed for _, renamed in waiting], columns)
            while waiting and shown is not None:
                has_rows = True
                yield waiting.pop(0)[0], shown
            shown = None if table.ends_file else shown
        if not has_rows:
            raise no_rows(table.source, table.format)

    def _sliced(self, table: Table, rows: Rows) -> Iterator[tuple[Table, Rows]]:
        if len(runs := self._encoding.slices(rows)) == 1:
            yield table, rows
            return
        for run in runs:
            keep = np.zeros(len(rows), bool)
            keep[run] = True
            yield table.filter(keep), rows.take(run)

    def warn(self) -> None:
        """Give the notices as warnings, for a caller that has no other way to return them."""
        for notice in self.notices:
            if not isinstance(notice, Description):
                warn_caller(notice, TableWarning)

    @property
    def reading_notices(self) -> list[str]:
        return without_repeats(self._notices)

    @property
    def notices(self) -> list[str]:
        cells = [notice for counts in self._cells for notice in counts.notices(self.source, self.n_rows)]
        return [*self.reading_notices, *cells, *self._moved()]

    def _moved(self) -> list[str]:
        shifts = {
            own.column.name: Shift(own.usual, own.bins * self._n_compared / own.bins.sum())
            for own in self._cells
            if own.usual and self._n_compared
        }
        moved = sorted(
            (name for name in shifts if shifts[name].reaches(GROSS)), key=lambda name: -shifts[name].psi
        )
        notices = [
            f"{self.source}: {quoted(name)} has moved far: {shifts[name].in_words()}."
            for name in moved[:MOST_MOVED_SHOWN]
        ]
        rest = moved[MOST_MOVED_SHOWN:]
        return notices + [f"{self.source}: these have moved far too: {listed(rest)}."] * bool(rest)


@dataclass
class CellCounts:
    column: Column
    encoder: Encoder
    usual: Histogram | None
    bins: np.ndarray = field(default_factory=lambda: np.zeros(1))
    missing: int = 0
    unseen: int = 0
    respelled: int = 0
    in_utc: int = 0
    wild: int = 0
    unseen_values: set[str] = field(default_factory=set)
    respelling: str = ""

    def add(self, table: Table, rows: Rows) -> None:
        column, values = self.column, rows.values[self.column.name]
        missing, unseen = values.null_count(), values.clear().cast(pl.String)
        if missing and math.isnan(self.encoder.fill):
            place = table.place(values.is_null().arg_true()[0], column.name)
            raise InputError(
                f"{place} is missing, and this model was saved with no value for it. Fill it in."
            )
        if column.kind == "category":
            unseen = values.filter(~values.is_in(self.encoder.categories))
            if fits := respellings(unseen.unique().sort(), self.encoder.categories):
                self.respelling = self.respelling or " as ".join(map(quoted, next(iter(fits.items()))))
                self.respelled += int(unseen.is_in(list(fits)).sum())
                unseen = unseen.filter(~unseen.is_in(list(fits)))
        elif column.kind == "boolean" and missing:
            unseen = known_text(table.cells[column.name].filter(values.is_null()), column)
            unseen = unseen.filter(~unseen.str.to_lowercase().is_in(list(NO_NUMBER)))
            missing -= len(unseen)
        elif self.encoder.date_parts and column.zones and 0 not in column.zones and rows.offsets is not None:
            self.in_utc += int((rows.offsets[column.name] == 0).sum())
        self.wild += column.tamed(values).null_count() - values.null_count()
        self.missing += missing
        self.unseen += len(unseen)
        if len(unseen) and len(self.unseen_values) < MOST_UNSEEN_KEPT:
            self.unseen_values.update(unseen.unique())

    def notices(self, source: str, n_rows: int) -> list[str]:
        is_news = gaps_are_news(self.missing, n_rows, self.usual)
        parts = [
            (self.respelled, f"respelled ({self.respelling})"),
            (self.unseen, f"unseen ({listed(sorted(self.unseen_values), 3)})"),
            (self.in_utc, "in UTC (training had local clocks, and the hour counts as written)"),
            (self.wild, "wild (far beyond the training rows, and taken as missing)"),
            (self.missing * is_news, "missing"),
        ]
        findings = ", ".join(f"{count:,} {words}" for count, words in parts if count)
        place = f"{source}, column {quoted(self.column.name)}"
        return [f"{place}: {findings} of {counted(n_rows, 'cell')}."] if findings else []
