"""Recognise groups of rows, such as a patient's visits, that must not be on both sides of a holdout.

The rule: a repeating id is the group if its rows share labels more than chance explains. A postcode's do too,
but new rows have the same postcodes, and other patients. So the column must also look like an id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from rosenblatt.tables.infer.identifiers import ENOUGH_ROWS
from rosenblatt.tables.parse.cells import present, spread
from rosenblatt.training.validation.agreement import agreement

SAMPLES = (1_000, 100_000)
"""The larger is taken only if the smaller shows too few repeats."""
FEWEST_GROUPS = 4
LEAST_AGREEMENT, NEARLY_ALWAYS = 0.1, 0.6  # two rows in three alike give 0.11, and nine in ten 0.64
MOST_COMPARED = 30


class NumberedLabels:
    """The labels of a table, numbered once for all the columns that are compared with them."""

    def __init__(self, labels: pl.Series) -> None:
        self._labels = labels
        self._sampled: dict[int, np.ndarray] = {}

    def sample(self, size: int) -> np.ndarray:
        if size not in self._sampled:
            self._sampled[size] = _numbered(spread(self._labels, size))
        return self._sampled[size]


@dataclass(frozen=True, eq=False)
class Grouping:
    """A sample of rows, numbered by one column's value and by class."""

    size: int
    present: np.ndarray
    groups: np.ndarray
    classes: np.ndarray

    @classmethod
    def of(cls, values: pl.Series, classes: NumberedLabels) -> Self:
        for size in SAMPLES:
            sample = spread(values, size)
            groups = _numbered(present(sample))
            n_values = groups.max(initial=-1) + 1 + sample.has_nulls()
            if len(sample) == len(values) or len(sample) - n_values >= 100:
                break
        is_present = sample.is_not_null().to_numpy() if sample.has_nulls() else np.ones(len(sample), bool)
        return cls(size, is_present, groups, classes.sample(size)[is_present])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.groups)

    @cached_property
    def agreement(self) -> float:
        """How far the rows of a group share a label. It is 0 for too few groups, or if chance explains it."""
        n_classes, n_repeating = (
            int(np.count_nonzero(np.bincount(self.classes))),
            self.sizes[self.sizes > 1].sum(),
        )
        is_filled = len(self.groups) >= max(ENOUGH_ROWS, len(self.present) / 2)
        if not is_filled or len(self.sizes) < max(FEWEST_GROUPS, 2 * n_classes):
            return 0.0
        found, error = agreement(self.groups, self.classes)
        is_clear = found >= max(LEAST_AGREEMENT, 3 * error) and 2 * n_repeating >= len(self.groups)
        return found if n_repeating >= 10 and (is_clear or found >= NEARLY_ALWAYS) else 0.0

    @property
    def are_many_and_small(self) -> bool:
        """A category or a count has a few values with most of the rows."""
        return len(self.sizes) >= 2 * FEWEST_GROUPS and 4 * self.sizes.max() <= len(self.groups)

    def has_similar_rows(self, measurements: Sequence[pl.Series]) -> bool:
        """Whether most columns vary far less in a group than in a class, as one subject's readings do.

        A column that is constant in each group, like the latitude of a postcode, says nothing either way.
        """
        ratios = []
        for column in measurements[:: len(measurements) // MOST_COMPARED + 1]:
            ranks = spread(column, self.size).rank().fill_null(0).to_numpy()[self.present]
            if within := _variance_within(ranks, self.groups):
                ratios.append(_variance_within(ranks, self.classes) / within)
        return bool(ratios) and bool(np.median(ratios) >= 2)


def are_issued_in_turn(texts: pl.Series) -> bool:
    """Whether codes run P001, P001, P002, P002, ..., as they do when each subject's rows are added."""
    parts = texts.drop_nulls().head(10_000).str.extract_groups(r"^(\D+)(\d{1,15})$").struct.unnest()
    if parts["1"].has_nulls() or parts["1"].n_unique() > 1:
        return False
    numbers = parts["2"].cast(pl.Int64).to_numpy()
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) >= 0).all())


def _numbered(values: pl.Series) -> np.ndarray:
    keys = values if values.dtype.is_numeric() else values.hash()
    return np.unique(keys.to_numpy(), return_inverse=True)[1]


def _variance_within(values: np.ndarray, groups: np.ndarray) -> float:
    sizes = np.bincount(groups)
    means = np.bincount(groups, values) / np.maximum(sizes, 1)
    return float(((values - means[groups]) ** 2).sum() / max(len(values) - np.count_nonzero(sizes), 1))
