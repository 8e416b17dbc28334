"""Split each row's score into a baseline and a contribution for each column or word, which add up to it."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat, starmap
from typing import Any

import numpy as np
import polars as pl
import scipy

from rosenblatt.errors import InputError
from rosenblatt.predictors.base import AdditivePredictor
from rosenblatt.predictors.contributions import Parts, line_parts, unit_parts
from rosenblatt.predictors.units import UnitPredictor
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.words import terms_of_each
from rosenblatt.tables.parse.dates import spelled_time
from rosenblatt.tables.schema import Column

ROWS_AT_ONCE = 2_000
_NOTHING = 1e-12  # what is left of a contribution of zero after rounding, as a share of the score

Values = Iterable[Sequence[Any]]
"""Each row's parsed cells, in the order of the schema's columns."""
_Found = list[tuple[float, Column, Any, bool]]  # a row's contributions, with what a `Reason` needs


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
    predictor: Any,
    encoding: Encoding,
    values: Values,
    matrix: Any,
    which: np.ndarray,
    top: int | None,
    sign: int,
) -> Iterator[tuple[float, tuple[Reason, ...]]]:
    """For score `which[i]` of each row i: the baseline and the strongest reasons. `matrix` encodes `values`.

    Unless `sign` is 0, only contributions of that sign are reasons.
    """
    values, split = iter(values), unit_parts if isinstance(predictor, UnitPredictor) else line_parts
    for first in range(0, len(which), ROWS_AT_ONCE):
        block = matrix if len(which) <= ROWS_AT_ONCE else matrix[first : first + ROWS_AT_ONCE]
        baselines, parts = split(predictor, block, scores := which[first : first + ROWS_AT_ONCE])
        if encoding.schema.indices is None:
            offsets = _offsets(predictor, encoding, scores)
            baselines = baselines + offsets.sum(axis=1)
            found = _by_column(encoding, list(islice(values, len(scores))), parts, offsets)
        else:
            found = _by_feature(encoding, block, parts)
        for baseline, own in zip(baselines.tolist(), found, strict=True):
            own.sort(key=lambda each: (-abs(each[0]), each[1].name))
            least = _NOTHING * (abs(baseline) + abs(own[0][0])) if own else 0
            kept = (each for each in own if abs(each[0]) > least and each[0] * sign >= 0)
            yield baseline, tuple(starmap(_reason, islice(kept, top)))


def _reason(contribution: float, column: Column, value: Any, is_word: bool) -> Reason:
    spelled = _spelled(value, column) if column.is_numeric and value is not None else value
    return Reason(column.name, spelled, is_word, contribution)


def _offsets(predictor: Any, encoding: Encoding, which: np.ndarray) -> np.ndarray:
    """For each row and column, a line's part in an average training row. The units' parts allow for that."""
    offsets, (places, means) = np.zeros((len(which), len(encoding.spans))), encoding.means
    for score in () if isinstance(predictor, UnitPredictor) else set(which.tolist()):
        parts = predictor.line.coef[score, places] * means
        offsets[which == score] = np.bincount(encoding.owners[places], parts, len(encoding.spans))
    return offsets


def _by_column(
    encoding: Encoding, values: list[Sequence[Any]], parts: Parts, offsets: np.ndarray
) -> list[_Found]:
    owners, columns = encoding.owners[parts.features], encoding.schema.columns
    totals = np.bincount(parts.rows * len(columns) + owners, parts.amounts, offsets.size)
    totals = (totals.reshape(offsets.shape) - offsets).tolist()
    found: list[_Found] = [[] for _ in values]
    for position, (column, encoder, span) in enumerate(encoding.spans):
        if not encoder.terms:
            continue
        amounts: list[dict[int, float]] = [{} for _ in values]
        for row, feature, amount in zip(*(own[owners == position].tolist() for own in parts), strict=True):
            amounts[row][feature - span.start] = amounts[row].get(feature - span.start, 0) + amount
        for row, terms in enumerate(terms_of_each([own[position] for own in values])):
            shares = encoder.vocabulary.by_word(terms, amounts[row])
            found[row] += [(shares[word], column, word, True) for word in sorted(shares)]
            # Association units can also react to a word that is not there.
            totals[row][position] -= math.fsum(shares.values())
    for own, sums, cells in zip(found, totals, values, strict=True):
        own += zip(sums, columns, cells, repeat(False))
    return found


def _by_feature(encoding: Encoding, block: Any, parts: Parts) -> list[_Found]:
    entries = parts.as_matrix(block.shape).tocoo()
    values = scipy.sparse.csr_array(block)[entries.row, entries.col].tolist() if entries.nnz else []
    names, found = encoding.names_of(entries.col.tolist()), [_Found() for _ in range(block.shape[0])]
    for row, amount, name, value in zip(entries.row, entries.data.tolist(), names, values, strict=True):
        found[row].append((amount, Column(name, "number"), value, False))
    return found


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
