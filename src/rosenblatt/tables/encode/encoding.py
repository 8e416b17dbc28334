"""Typed rows to a matrix. Numbers keep the user's units: the estimators do their own scaling."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np
import polars as pl
import scipy

from rosenblatt.features import KIND_CODES, OFTEN_MISSING, FeatureKind, Features
from rosenblatt.tables.encode.date_parts import choose_parts, find_parts
from rosenblatt.tables.encode.hashing import hash_words
from rosenblatt.tables.encode.histograms import Histogram
from rosenblatt.tables.encode.spelling import natural_order, positions, usual_spellings
from rosenblatt.tables.encode.statistics import ColumnStatistics, Statistics
from rosenblatt.tables.encode.vocabulary import Vocabulary, most_terms
from rosenblatt.tables.encode.words import slices
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Column, Schema

ALWAYS_DENSE, ROWS_IN_CACHE = 100, 1024
LARGEST_MEAN_FRACTION = 1.5
YEARS_FOR_SEASONS = 2  # a month that has come twice is a season, and not just a stretch of time
YEARS_OF_BIRTHDAYS = 20  # dates that span more are likelier to give an age than the time of the row


@dataclass(frozen=True)
class Encoder:
    """How one column becomes features: first its `numbers`, if it is numeric, and then its `ones`."""

    fill: float = 0.0
    """What a missing number is replaced by."""
    flag_missing: bool = False
    """Whether a second column is 1 where the number is missing."""
    categories: tuple[str, ...] = ()
    """One 0/1 column each. A missing or unseen category is 0 in all of them."""
    terms: tuple[str, ...] = ()
    """One 0/1 column for each of these words, phrases and fragments of words."""
    buckets: int = 0
    """One 0/1 column each, for the hashed words of a model of format 1."""
    bounds: tuple[float, ...] = ()
    """A date outside these two counts as the nearer, so that a trend does not run on without end."""
    date_parts: tuple[str, ...] = ()
    """One 0/1 column each, such as `weekday=Mon`."""
    shares: tuple[float, ...] = ()
    """The share of the training rows that had each of the first 0/1 columns, other than those of words."""

    @classmethod
    def learn(
        cls, column: Column, statistics: ColumnStatistics, rows: int, most_terms: int, least_missing: float
    ) -> Self:
        def shares(counts: list[int]) -> tuple[float, ...]:
            rounded = {count: float(f"{count / max(rows, 1):.4g}") for count in set(counts)}
            return tuple(map(rounded.__getitem__, counts))

        if column.is_numeric:
            missing, parts = rows - statistics.present, choose_parts(statistics.date_parts)
            flagged = missing >= least_missing
            ones = shares([missing] * flagged + [statistics.date_parts[part] for part in parts])
            return cls(statistics.mean, flagged, bounds=statistics.bounds, date_parts=parts, shares=ones)
        if counts := statistics.terms:
            return cls(terms=counts.choose(most_terms, counts.words_are_scarce))
        categories = natural_order(usual_spellings(statistics.categories, column.exact))
        return cls(categories=categories, shares=shares([statistics.categories[own] for own in categories]))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    def n_numbers(self, column: Column) -> int:
        return 1 + self.flag_missing if column.is_numeric else 0

    def width(self, column: Column) -> int:
        return self.n_numbers(column) + (
            self.buckets or len(self.categories or self.terms or self.date_parts)
        )

    def means(self, column: Column) -> np.ndarray:
        """Of the first features, over the training rows. Where that is not known, categories count alike."""
        shares = self.shares or [1 / len(self.categories) for _ in self.categories]
        return np.nan_to_num([self.fill] * column.is_numeric + list(shares))[: self.width(column)]

    def meanings(self, column: Column) -> list[str]:
        """What each feature says of the column: a category, a term, `weekday=Mon`, or "" for its value.

        >>> Encoder(flag_missing=True, date_parts=("hour=9",)).meanings(Column("sent", "date"))
        ['', 'is missing', 'hour=9']
        """
        numbers = ["", "is missing"][: self.n_numbers(column)]
        buckets = [f"#{bucket}" for bucket in range(self.buckets)]
        return [*numbers, *self.date_parts, *self.categories, *self.terms, *buckets]

    def kinds(self, column: Column) -> list[tuple[FeatureKind, int]]:
        """The kind and the length of each run of its features.

        Time trends are marked because a model that combines them with other features learns what happened on
        single days, and applies the last of those to all the future.
        """
        if not column.is_numeric:
            return [("word" if column.kind == "text" else "level", self.width(column))]
        years = np.ptp(self.bounds) / 365.25 if self.bounds else np.inf
        runs: list[tuple[FeatureKind, int]] = [
            ("time_trend" if years < YEARS_OF_BIRTHDAYS else "number", 1),
            ("gap", int(self.flag_missing)),
        ]
        for part in self.date_parts:
            runs.append(
                ("time_trend" if years < YEARS_FOR_SEASONS and part.startswith("month") else "date_part", 1)
            )
        return runs

    def names(self, column: Column) -> list[str]:
        if self.terms:
            return [f"{column.name} has “{term}”" for term in self.terms]
        joint = {"category": "=", "text": ""}.get(column.kind, " ")
        return [f"{column.name}{joint}{own}" if own else column.name for own in self.meanings(column)]

    def numbers(self, values: pl.Series) -> list[pl.Series]:
        filled = values.clip(*self.bounds) if self.bounds else values
        filled = filled.fill_null(self.fill) if values.has_nulls() else filled
        return [filled, values.is_null().cast(pl.Float64)] if self.flag_missing else [filled]

    def ones(self, values: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the ones, and their columns among those that follow the `numbers`."""
        if self.terms:
            return self.vocabulary.ones(values)
        if self.buckets:
            return hash_words(values, self.buckets)
        if self.date_parts:
            return find_parts(values.to_numpy(), self.date_parts, self.bounds)
        found = positions(values, self.categories)
        rows = np.flatnonzero(found >= 0)
        return rows, found[rows]


@dataclass(frozen=True)
class Encoding:
    """A schema, with an encoder for each of its columns."""

    schema: Schema
    encoders: tuple[Encoder, ...]
    usual: Mapping[str, Histogram] = field(default_factory=dict, compare=False)
    """What each column was like in training. A model of format 1 or 2 has none."""

    @classmethod
    def learn(cls, schema: Schema, statistics: Statistics, least_gap_share: float = OFTEN_MISSING) -> Self:
        """A number with gaps gets a flag for them, if they are in `least_gap_share` of the rows or more."""
        least = max(least_gap_share * statistics.rows, 1)
        pairs = zip(schema.columns, statistics.columns, strict=True)
        most = most_terms(len(statistics.labels), sum(column.kind == "text" for column in schema.columns))
        encoders = tuple(
            Encoder.learn(column, counts, statistics.rows, most, least) for column, counts in pairs
        )
        columns = tuple(
            replace(column, fractions=abs(encoder.fill) <= LARGEST_MEAN_FRACTION)
            if column.symbol == ""
            else column
            for column, encoder in zip(schema.columns, encoders, strict=True)
        )
        return cls(replace(schema, columns=columns), encoders)

    def agrees_with(self, other: Self, counted: Statistics) -> bool:
        """Whether both give the same matrix for the rows that were `counted`."""
        for mine, theirs, counts in zip(self.encoders, other.encoders, counted.columns, strict=True):
            fill = theirs.fill if counts.present == counted.rows else mine.fill
            if replace(mine, fill=fill, shares=theirs.shares) != theirs:
                return False
        return True

    def with_plain_dates(self) -> Self:
        """Each date as one number, which is what a statistical model would make of it."""
        return replace(self, encoders=tuple(replace(own, bounds=(), date_parts=()) for own in self.encoders))

    @cached_property
    def spans(self) -> list[tuple[Column, Encoder, slice]]:
        """Each column with its encoder and its columns of the matrix."""
        spans, start = [], 0
        for column, encoder in zip(self.schema.columns, self.encoders, strict=True):
            spans.append((column, encoder, slice(start, start := start + encoder.width(column))))
        return spans

    @property
    def width(self) -> int:
        return self.spans[-1][2].stop if self.schema.indices is None else len(self.schema.indices)

    @cached_property
    def owners(self) -> np.ndarray:
        """For each column of the matrix, the position of its column in the schema."""
        return np.repeat(np.arange(len(self.spans)), [span.stop - span.start for *_, span in self.spans])

    @cached_property
    def means(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns of the matrix whose means over the training rows are known, and those means."""
        found = [(span.start, encoder.means(column)) for column, encoder, span in self.spans]
        places = [first + place for first, means in found for place in range(len(means))]
        return np.array(places, np.intp), np.concatenate([np.empty(0), *(means for _, means in found)])

    @property
    def is_sparse(self) -> bool:
        if self.schema.indices is not None or any(encoder.terms for encoder in self.encoders):
            return True
        return self.width > max(ALWAYS_DENSE, 4 * len(self.encoders))

    @property
    def feature_names(self) -> list[str]:
        """The name of each column of the matrix."""
        return self.names_of(range(self.width))

    def names_of(self, features: Iterable[int]) -> list[str]:
        """The names of some columns of the matrix."""
        if self.schema.indices is not None:
            return [f"feature_{self.schema.indices.features[feature]}" for feature in features]
        names = self._distinct_names()
        return [names[feature] for feature in features]

    def _distinct_names(self) -> list[str]:
        """A column that is called `island=Dream` keeps its name, and the category's gets a number."""
        names = [name for column, encoder, _ in self.spans for name in encoder.names(column)]
        if len(taken := set(names)) == len(names):
            return names
        owners = {column.name: span.start for column, _, span in self.spans if column.is_numeric}
        for position, name in enumerate(names):
            if owners.setdefault(name, position) != position:
                names[position] = next(new for n in count(2) if (new := f"{name} ({n})") not in taken)
                taken.add(names[position])
        return names

    @property
    def feature_sources(self) -> list[str]:
        """For each column of the matrix, the column of the table that it comes from."""
        if self.schema.indices is not None:
            return self.feature_names
        return [column.name for column, _, span in self.spans for _ in range(span.start, span.stop)]

    def slices(self, rows: Rows) -> list[slice]:
        """Runs of the rows that can be encoded in little memory. Only free text needs more than one."""
        texts = [rows.values[column.name] for column in self.schema.columns if column.kind == "text"]
        return list(slices(*texts)) if texts else [slice(0, len(rows))]

    @property
    def features(self) -> Features:
        """What each column of the matrix is."""
        if self.schema.indices is not None:
            return Features(np.full(self.width, KIND_CODES["number"], np.uint8), np.arange(self.width))
        runs = [
            (j, *run) for j, (column, encoder, _) in enumerate(self.spans) for run in encoder.kinds(column)
        ]
        columns, kinds, lengths = zip(*runs, strict=True)
        codes, group = np.array([KIND_CODES[kind] for kind in kinds], np.uint8), self.schema.group
        categories = {own.name: j for j, own in enumerate(self.schema.columns) if own.kind == "category"}
        directions = np.zeros(self.width)
        for column, _, span in self.spans:
            directions[span.start : span.start + column.is_numeric] = column.direction
        group_column = categories.get(group.name) if group else None
        return Features(codes.repeat(lengths), np.repeat(columns, lengths), group_column, directions)

    def encode(self, rows: Rows) -> Any:
        """A float64 matrix: CSR if `is_sparse`, and otherwise dense and C-ordered."""
        if self.schema.indices is not None:
            return rows.sparse
        if self.is_sparse and len(runs := self.slices(rows)) > 1:
            return scipy.sparse.vstack([self._encode(rows.take(run)) for run in runs], format="csr")
        return self._encode(rows)

    def _encode(self, rows: Rows) -> Any:
        numbers: dict[int, pl.Series] = {}
        ones = []
        for column, encoder, span in self.spans:
            if column.is_numeric:
                numbers.update(enumerate(encoder.numbers(column.tamed(rows.values[column.name])), span.start))
            if (first := span.start + encoder.n_numbers(column)) < span.stop:
                row, offset = encoder.ones(rows.as_written(column.name))
                ones.append((row, first + offset))
        return (_sparse if self.is_sparse else _dense)((len(rows.values), self.width), numbers, ones)


Ones = list[tuple[np.ndarray, np.ndarray]]


def _dense(shape: tuple[int, int], numbers: dict[int, pl.Series], ones: Ones) -> np.ndarray:
    if len(numbers) == shape[1] > 0:
        frame = pl.DataFrame({str(j): own.cast(pl.Float64) for j, own in numbers.items()})
        matrix = frame.to_numpy(order="c", writable=True)
    else:
        matrix, arrays = np.zeros(shape), {position: own.to_numpy() for position, own in numbers.items()}
        for first in range(0, shape[0], ROWS_IN_CACHE):
            some = slice(first, first + ROWS_IN_CACHE)
            for position, values in arrays.items():
                matrix[some, position] = values[some]
    for rows, columns in ones:
        matrix[rows, columns] = 1.0
    return matrix


def _sparse(shape: tuple[int, int], numbers: dict[int, pl.Series], ones: Ones) -> scipy.sparse.csr_matrix:
    entries = [(rows, columns, np.ones(len(rows))) for rows, columns in ones]
    for position, column in numbers.items():
        values = column.to_numpy()
        rows = np.flatnonzero(values)
        entries.append((rows, np.full(len(rows), position, np.int32), values[rows]))
    entries.sort(key=lambda own: own[1][:1].tolist())  # which spares sorting each row
    *indices, data = zip(*entries, strict=True)
    places = [np.concatenate(own, dtype=np.int32) for own in indices]
    return scipy.sparse.csr_matrix((np.concatenate(data), places), shape=shape, dtype=np.float64)
