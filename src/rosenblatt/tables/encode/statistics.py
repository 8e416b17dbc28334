"""What an encoding is learned from. The statistics of two blocks of rows add up to those of both."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables import limits
from rosenblatt.tables.encode.date_parts import count_parts
from rosenblatt.tables.encode.vocabulary import TermCounts
from rosenblatt.tables.parse.cells import present
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Column, Schema


@dataclass(frozen=True)
class ColumnStatistics:
    name: str
    present: int
    total: float = 0.0
    categories: Counter[str] = field(default_factory=Counter)
    terms: TermCounts | None = None
    date_parts: Counter[str] = field(default_factory=Counter)
    bounds: tuple[float, ...] = ()
    """The earliest and the latest of some dates."""

    @classmethod
    def of(cls, rows: Rows, column: Column, labels: pl.Series | None, all_bytes: int) -> Self:
        values = column.tamed(rows.values[column.name])
        if column.kind == "date" and values.count():
            parts, bounds = (
                count_parts(rows.as_written(column.name)),
                bounds_of(values.drop_nulls().to_numpy()),
            )
            return cls(column.name, values.count(), float(values.sum()), date_parts=parts, bounds=bounds)
        if column.is_numeric:
            return cls(column.name, values.count(), total=float(values.sum()))
        if column.kind == "text":
            return cls(column.name, values.count(), terms=TermCounts.of(values, labels, all_bytes))
        return cls(column.name, values.count(), categories=count_values(values))

    def __post_init__(self) -> None:
        check_categories(len(self.categories), self.name)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.name,
            self.present + other.present,
            self.total + other.total,
            self.categories + other.categories if self.categories else other.categories,
            self.terms + other.terms if self.terms and other.terms else self.terms or other.terms,
            self.date_parts + other.date_parts,
            bounds_of(self.bounds + other.bounds),
        )

    @property
    def mean(self) -> float:
        """Zero when there are no values, or their sum overflows."""
        return self.total / self.present if self.present and math.isfinite(self.total) else 0.0


@dataclass(frozen=True)
class Statistics:
    rows: int
    columns: tuple[ColumnStatistics, ...]
    labels: Counter[str]

    @classmethod
    def of(cls, rows: Rows, schema: Schema, text_bytes: Counter[str] | None = None) -> Self:
        """`text_bytes` gives the size of each column in the whole table, which `rows` are a piece of."""
        classes = None if rows.labels is None else schema.target.as_classes(rows.labels)
        # Thousands of idle words would let a model learn its rows by heart, and neglect the other columns.
        labels = classes if len(schema.columns) > 1 else None
        sizes = text_bytes or Counter()
        columns = tuple(
            ColumnStatistics.of(rows, column, labels, sizes[column.name]) for column in schema.columns
        )
        return cls(len(rows), columns, Counter() if classes is None else count_values(classes))

    @classmethod
    def of_nothing(cls, schema: Schema) -> Self:
        return cls(0, tuple(ColumnStatistics(column.name, 0) for column in schema.columns), Counter())

    def __add__(self, other: Self) -> Self:
        columns = tuple(mine + theirs for mine, theirs in zip(self.columns, other.columns, strict=True))
        return type(self)(self.rows + other.rows, columns, self.labels + other.labels)


def bounds_of(values: Sequence[float] | np.ndarray) -> tuple[float, ...]:
    return (float(np.min(values)), float(np.max(values))) if len(values) else ()


def count_values(values: pl.Series) -> Counter[str]:
    different, counts = present(values).alias("value").value_counts()
    check_categories(len(counts), values.name)
    return Counter(dict(zip(different.to_list(), counts.to_list(), strict=True)))


def check_categories(count: int, name: str) -> None:
    if count > limits.MAX_CATEGORIES:
        raise InputError(
            f"The column {quoted(name)} has more than {limits.MAX_CATEGORIES:,} categories, the limit. "
            "Train with ",
            Setting("text", [name]),
            " to keep only the commonest words, or ",
            Setting("drop", [name]),
            ".",
        )
