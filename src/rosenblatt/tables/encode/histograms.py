"""A few bins for each column, with how many training rows each held. New rows are compared with them."""

import heapq
import math
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from rosenblatt.tables.encode.spelling import positions, respellings
from rosenblatt.tables.encode.statistics import count_values
from rosenblatt.tables.schema import Schema

SAMPLED_ROWS, SAMPLED_CELLS, MOST_LEVELS = 5000, 2**20, 12
_QUANTILES = np.r_[0.01, np.arange(1, 10) / 10, 0.99]
MISSING, REST, FIRST_BIN = range(3)
"""The rest are the zeros among numbers, and all the other levels of a category."""


@dataclass(frozen=True)
class Histogram:
    """After `FIRST_BIN` come the `levels`, or else the numbers up to each of the `cuts`, and those above.

    `gap_share` is that of all the rows, and not of the sample. `size` is the median size of the numbers.
    """

    counts: tuple[int, ...]
    cuts: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    gap_share: float = 0.0
    size: float = 0.0

    @classmethod
    def of(cls, values: pl.Series, has_cuts: bool = True) -> Self:
        gap_share = values.null_count() / max(len(values), 1)
        if values.dtype == pl.String:
            counts = count_values(values)
            least = min(heapq.nlargest(MOST_LEVELS, counts.values()), default=0)
            ranked = sorted((-count, level) for level, count in counts.items() if count >= least)
            levels = tuple(level for _, level in ranked[:MOST_LEVELS])
            for other, level in respellings(counts.keys() - set(levels), levels).items():
                counts[level] += counts[other]
            common = [counts[level] for level in levels] or [0]
            return cls((values.null_count(), values.count() - sum(common), *common), (), levels, gap_share)
        cuts: tuple[float, ...] = ()
        numbers, size = _other_than_zero(values), 0.0
        if has_cuts and len(numbers):
            first, *others = numbers[(_QUANTILES * len(numbers)).astype(int)].tolist()
            # The first cut lies just below a value, so that a column of few values can be seen to fall.
            cuts = tuple(sorted({math.nextafter(first, -sys.float_info.max), first, *others}))
            size = _median_size(numbers)
        return cls(tuple(_with_rest(values, _between(numbers, cuts)).tolist()), cuts, (), gap_share, size)

    def count(self, values: pl.Series) -> np.ndarray:
        """How many of the values fall in each bin."""
        if values.dtype != pl.String:
            return _with_rest(values, _between(_other_than_zero(values), self.cuts))
        found = positions(values.drop_nulls(), self.levels)
        return _with_rest(values, np.bincount(found + 1, minlength=(len(self.levels) or 1) + 1)[1:])

    def with_more(self, values: pl.Series) -> Self:
        counts = self.counts + self.count(values)
        gaps = self.gap_share * sum(self.counts) + values.null_count()
        return replace(self, counts=tuple(counts.tolist()), gap_share=float(gaps / counts.sum()))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        """Raise KeyError, TypeError or ValueError on anything that `to_json` would not write."""
        found = cls(
            tuple(map(int, saved["counts"])),
            tuple(map(float, saved.get("cuts", ()))),
            tuple(map(str, dict.fromkeys(saved.get("levels", ())))),
            *(float(saved.get(name, 0)) for name in ("gap_share", "size")),
        )
        fits = len(found.counts) == FIRST_BIN + (len(found.levels) or len(found.cuts) + 1)
        in_range = 0 <= min(found.counts) < max(found.counts) < 2**53 and 0 <= found.gap_share <= 1
        if not (fits and in_range and np.isfinite([*found.cuts, found.size]).all()):
            raise ValueError("a histogram")
        return found


def _other_than_zero(values: pl.Series) -> np.ndarray:
    numbers = values.to_numpy()
    return np.sort(numbers[(numbers != 0) & (numbers == numbers)])


def _between(ordered: np.ndarray, cuts: Sequence[float]) -> np.ndarray:
    ends = np.array([0, *ordered.searchsorted(cuts, "right").tolist(), len(ordered)])
    return ends[1:] - ends[:-1]


def _with_rest(values: pl.Series, bins: np.ndarray) -> np.ndarray:
    return np.concatenate([[values.null_count(), values.count() - bins.sum()], bins])


def _median_size(numbers: np.ndarray) -> float:
    return float(np.partition(abs(numbers), middle := len(numbers) // 2)[middle]) if len(numbers) else 0.0


def typical_size(values: pl.Series) -> float:
    return _median_size(_other_than_zero(values))


def compared_values(values: pl.DataFrame, schema: Schema, most: int) -> pl.DataFrame:
    """At `most` so many of the rows, at random. A text stands for its length."""
    if len(values) > most:
        values = values[np.random.default_rng(len(values)).choice(len(values), most, replace=False)]
    texts = [values[own.name] for own in schema.columns if own.kind == "text"]
    return values.with_columns(own.str.len_chars().cast(pl.Float64) for own in texts) if texts else values


@dataclass(frozen=True, eq=False)
class PieceSample:
    """Of a piece of `n_rows`. Each column is sorted by itself, so that no row leaves a cluster."""

    values: pl.DataFrame
    n_rows: int

    @classmethod
    def of(cls, values: pl.DataFrame, schema: Schema, n_pieces: int, is_whole: bool = False) -> Self:
        """A table that `is_whole`, and in this process, needs no sorting."""
        most = max(min(SAMPLED_ROWS, SAMPLED_CELLS // max(values.width, 1)), 200) // n_pieces + 1
        sample = compared_values(values, schema, most)
        return cls(sample if is_whole else sample.select(pl.all().sort()), len(values))


def joined_samples(samples: Sequence[PieceSample]) -> pl.DataFrame:
    """Each piece has its due share."""
    samples = [own for own in samples if own.n_rows] or samples[:1]
    rate = min(len(own.values) / max(own.n_rows, 1) for own in samples)
    counts = ((own.values, round(rate * own.n_rows)) for own in samples)
    return pl.concat(
        own[((np.arange(n) + 0.5) * len(own) / n).astype(int)] if 0 < n < len(own) else own[:n]
        for own, n in counts
    )


def histograms_of(sample: pl.DataFrame, schema: Schema) -> dict[str, Histogram]:
    """What counts time is bound to move, so only its gaps are noted."""
    return {
        own.name: Histogram.of(sample[own.name], own.kind != "date" and own != schema.time)
        for own in schema.columns
    }
