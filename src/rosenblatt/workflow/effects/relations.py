"""How a table's columns go together, which limits what can be said of one of them alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rosenblatt.matrices import Matrix, dense_columns
from rosenblatt.workflow.effects.wording import ColumnSpan

NEAR_COPY = 0.95  # a correlation of ranks, or its like for categories
MOST_VALUES, BANDS = 32, 8
SELDOM = 0.05  # of the rows that two values would share by chance
MOST_UNLIKE = 0.1  # of all rows


def values_of(span: ColumnSpan, matrix: Matrix) -> np.ndarray:
    """Each row's number, or the position of its category. NaN where it is missing."""
    first = span.features.start
    if not span.column.is_numeric:
        positions = matrix[:, span.features] @ np.arange(1.0, span.features.stop - first + 1) - 1
        return np.where(positions < 0, np.nan, positions)
    numbers = dense_columns(matrix, first + np.arange(span.encoder.n_numbers(span.column)))
    return np.where(numbers[:, 1:].any(axis=1), np.nan, numbers[:, 0].astype(float))


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """Of one column, in the same sample of rows as those that it is compared with."""

    span: ColumnSpan
    values: np.ndarray

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position among the distinct values, and the rows that have each. Gaps come last."""
        return np.unique(self.values, return_inverse=True, return_counts=True)[1:]

    @cached_property
    def ranks(self) -> np.ndarray:
        """From 0 to 1. Equal values have the mean of theirs."""
        positions, counts = self._distinct
        return ((counts.cumsum() - counts / 2) / len(positions))[positions]

    @cached_property
    def bands(self) -> np.ndarray:
        """The values themselves if they are few. Otherwise ranges of a number, or the commonest levels."""
        positions, counts = self._distinct
        if len(counts) <= MOST_VALUES:
            return positions
        if self.span.column.is_numeric:
            return (self.ranks * BANDS).astype(np.intp)
        return np.argsort(-counts, kind="stable").argsort().clip(max=MOST_VALUES)[positions]

    def is_near_copy_of(self, other: "ColumnValues") -> bool:
        if self.span.column.is_numeric and other.span.column.is_numeric:
            own, others = self.ranks - 0.5, other.ranks - 0.5
            return bool(abs(own @ others) > NEAR_COPY * np.sqrt((own @ own) * (others @ others)))
        counts = crossed(self.bands, other.bands)
        return min(explained(counts), explained(counts.T)) > NEAR_COPY**2


def crossed(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """How many rows have each pair of codes."""
    height, width = down.max() + 1, across.max() + 1
    return np.bincount(down * width + across, minlength=height * width).reshape(height, width)


def explained(counts: np.ndarray) -> float:
    """Goodman and Kruskal's tau, from 0 to 1: how well the code across tells the one down."""
    shares = counts / counts.sum()
    blind = np.square(shares.sum(axis=1)).sum()
    told = (np.square(counts) / counts.sum(axis=0).clip(1)).sum() / counts.sum()
    return float((told - blind) / (1 - blind)) if blind < 1 else 0.0


def can_be_anywhere(counts: np.ndarray) -> np.ndarray:
    """For each code down, whether it occurs with the codes across of nearly all rows."""
    across = counts.sum(axis=0) / counts.sum()
    absent = counts <= SELDOM * np.outer(counts.sum(axis=1), across)
    return absent @ across <= MOST_UNLIKE


def near_copies(columns: list[ColumnValues]) -> dict[str, list[ColumnValues]]:
    """The columns in groups, each under the name of its first, of which the others are near-copies."""
    groups: dict[str, list[ColumnValues]] = {}
    for each in columns:
        firsts = (name for name, (first, *_) in groups.items() if each.is_near_copy_of(first))
        groups.setdefault(next(firsts, each.span.column.name), []).append(each)
    return groups
