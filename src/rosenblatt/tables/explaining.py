"""Split each row's score into a baseline and a contribution for each column or word, which add up to it."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import scipy

from rosenblatt.errors import InputError
from rosenblatt.predictors.base import AdditivePredictor
from rosenblatt.predictors.contributions import split_scores
from rosenblatt.predictors.units import UnitPredictor
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.parse.dates import spelled_time
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Column

ROWS_AT_ONCE = 2_000
_NOTHING = 1e-12  # what is left of a contribution of zero after rounding, as a share of the score


@dataclass(frozen=True)
class Reason:
    """What a column's value, or a word of its text, adds to a score.

    Attributes
    ----------
    column : str
    value : str or None
        None where the cell is missing.
    is_word : bool
        Whether `value` is a word or phrase of the column's text.
    contribution : float
        A column's is counted from that of an average training row, and a word's from its absence.
    """

    column: str
    value: str | None
    is_word: bool
    contribution: float

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.column} is missing"
        return f"{self.column} has “{self.value}”" if self.is_word else f"{self.column} = {self.value}"


@dataclass(frozen=True)
class Explanation:
    """One row's `score` is the `baseline`, plus the contributions of the `reasons`, plus the `rest`.

    Attributes
    ----------
    prediction : label or float
    favours : label or None
        The class whose score this is: the second of two, and otherwise the predicted one or the one asked
        `toward`. A numeric target's score is its prediction.
    reasons : tuple of Reason
        The largest first, whether for that class or against it.
    """

    prediction: Any
    favours: Any
    score: float
    baseline: float
    reasons: tuple[Reason, ...]
    rest: float


class Explanations(list[Explanation]):
    """A list with an explanation for each row."""

    def to_frame(self) -> pl.DataFrame:
        """A Polars frame with a line for each reason, the strongest of each row first.

        `row` counts from 0. A row that has no reason has one line, with nulls for the reason.
        """
        counts = [max(len(each.reasons), 1) for each in self]
        names = ("prediction", "favours", "score", "baseline", "rest")
        by_row = pl.DataFrame({name: [getattr(each, name) for each in self] for name in names})
        reasons = [vars(own) if own else {} for each in self for own in each.reasons or [None]]
        by_reason = pl.DataFrame(
            reasons, {"column": str, "value": str, "is_word": bool, "contribution": float}
        )
        lines = by_row.with_row_index("row")[np.repeat(np.arange(len(self)), counts)]
        return lines.cast({"row": pl.Int64}).hstack(by_reason)


def require_explainable(estimator: Any) -> None:
    if not isinstance(estimator.predictor_, AdditivePredictor):
        raise InputError(
            f"The score of this {estimator.class_name} is no sum over its columns, so it has no reasons, "
            "as a linear model and association units have."
        )


def find_reasons(
    predictor: Any, encoding: Encoding, rows: Rows, matrix: Any, which: np.ndarray, top: int | None, sign: int
) -> Iterator[tuple[float, tuple[Reason, ...]]]:
    """For score `which[i]` of each row i: the baseline and the strongest reasons. `matrix` encodes `rows`.

    Unless `sign` is 0, only contributions of that sign are reasons.
    """
    for first in range(0, len(rows), ROWS_AT_ONCE):
        some = np.arange(first, min(first + ROWS_AT_ONCE, len(rows)))
        block = scipy.sparse.csr_array(matrix[first : first + ROWS_AT_ONCE])
        baselines, parts, offsets = _split_scores(predictor, encoding, block, which[some])
        if encoding.schema.indices is None:
            found = _by_column(encoding, rows.take(some).values, parts, offsets)
        else:
            found = _by_feature(encoding, block, parts)
        size = pl.col("contribution").abs()
        found = found.filter(
            size > _NOTHING * (abs(baselines).max() + (found.select(size.max()).item() or 0))
        )
        found = found.filter(pl.col("contribution") * sign >= 0).sort(
            "row", size, "column", "value", descending=[False, True, False, False]
        )
        if top is not None:
            found = found.filter(pl.int_range(pl.len()).over("row") < top)
        reasons: list[list[Reason]] = [[] for _ in some]
        for row, *fields in found.iter_rows():
            reasons[row].append(Reason(*fields))
        yield from zip(baselines.tolist(), map(tuple, reasons), strict=True)


def _split_scores(
    predictor: Any, encoding: Encoding, block: scipy.sparse.csr_array, which: np.ndarray
) -> tuple[np.ndarray, scipy.sparse.csr_array, np.ndarray]:
    """The baselines, a part for each feature, and what to take off each column's sum of parts."""
    offsets = np.zeros((len(which), len(encoding.spans)))
    if isinstance(predictor, UnitPredictor):
        baselines, parts = split_scores(predictor, block, which)
        return baselines, scipy.sparse.csr_array(parts), offsets
    coef, parts = np.asarray(predictor.line.coef, np.float64), block.copy()
    parts.data = parts.data * coef[np.repeat(which, np.diff(parts.indptr)), parts.indices]
    for position, (column, encoder, span) in enumerate(encoding.spans):
        means = encoder.means(column)
        offsets[:, position] = (coef[:, span.start : span.start + len(means)] @ means)[which]
    return predictor.line.intercept[which] + offsets.sum(axis=1), parts, offsets


def _by_column(
    encoding: Encoding, values: pl.DataFrame, parts: scipy.sparse.csr_array, offsets: np.ndarray
) -> pl.DataFrame:
    found, by_feature, rows = [], parts.tocsc(), np.arange(len(values))
    for (column, encoder, span), offset in zip(encoding.spans, offsets.T, strict=True):
        own, cells = by_feature[:, span].tocsr(), values[column.name]
        totals = own.sum(axis=1) - offset
        if encoder.terms:
            places, words, shares = encoder.vocabulary.by_word(cells, own)
            found.append(_frame(places, column.name, words, True, shares))
            # Association units can also react to a word that is not there.
            totals -= np.bincount(places, shares, len(totals))
        found.append(_frame(rows, column.name, _as_written(cells, column), False, totals))
    return pl.concat(found)


def _by_feature(
    encoding: Encoding, block: scipy.sparse.csr_array, parts: scipy.sparse.csr_array
) -> pl.DataFrame:
    entries = parts.tocoo()
    values = block[entries.row, entries.col].tolist() if entries.nnz else []
    names = encoding.names_of(entries.col.tolist())
    return _frame(entries.row, names, [f"{value:.15g}" for value in values], False, entries.data)


def _frame(
    rows: np.ndarray, columns: Any, values: Sequence[Any], is_word: bool, parts: np.ndarray
) -> pl.DataFrame:
    names = [columns] * len(rows) if isinstance(columns, str) else columns
    schema = {"row": int, "column": str, "value": str, "is_word": bool, "contribution": float}
    return pl.DataFrame([rows, names, values, [is_word] * len(rows), parts], schema, orient="col")


def _as_written(cells: pl.Series, column: Column) -> list[str | None]:
    if not column.is_numeric:
        return cells.to_list()
    return [None if value is None else _spelled(value, column) for value in cells.to_list()]


def _spelled(value: float, column: Column) -> str:
    if column.kind == "boolean":
        return "yes" if value else "no"
    if column.kind == "date":
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=round(value * 86_400))
        return str(moment).removesuffix(" 00:00:00")
    if column.kind == "time":
        return spelled_time(value, column.unit)
    return (
        f"{100 * value:.12g}%"
        if column.symbol == "%"
        else f"{column.symbol or ''}{value:.15g} {column.unit}".strip()
    )
