"""The units' tests."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from rosenblatt.features import Widening
from rosenblatt.matrices import Matrix
from rosenblatt.predictors.base import arithmetic
from rosenblatt.predictors.categories import Categories

MOST_DEPTH, MOST_EDGES = 8, 255  # a cell's number and a bin's are each a byte
ROWS_PER_CALL = 129 * 64  # the kernels test 64 at once. With a power of two, the bins would share cache lines


@dataclass(frozen=True, eq=False)
class Wiring:
    """Test `l` of group `g` holds where column `columns[g, l]` is above `thresholds[g, l]`.

    A missing value counts as its column's entry in `fills`. A threshold of NaN tests whether it is missing.
    The columns past those of `fills` are the statistics of the `categories`.
    """

    columns: np.ndarray
    thresholds: np.ndarray
    fills: np.ndarray
    categories: Categories | None = None

    def __post_init__(self) -> None:
        """The kernels rely on this, and the arrays may come from a file."""
        if not 1 <= self.columns.shape[1] <= MOST_DEPTH:
            raise ValueError(f"has {self.columns.shape[1]} tests in a group")
        if ((self.columns < 0) | (self.columns >= self.n_columns)).any():
            raise ValueError("tests a column that the model lacks")
        if np.isinf(self.thresholds).any() or not np.isfinite(self.fills).all():
            raise ValueError("holds a number that is not finite")
        for column in np.flatnonzero(np.bincount(self.columns.ravel()) > MOST_EDGES):
            if np.isfinite(np.unique(self.thresholds[self.columns == column])).sum() > MOST_EDGES:
                raise ValueError(f"has more than {MOST_EDGES} thresholds for a column")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of groups, and of units in each."""
        return len(self.columns), 2 ** self.columns.shape[1]

    @property
    def n_columns(self) -> int:
        return len(self.fills) + (0 if self.categories is None else self.categories.n_columns)

    def statistics(self, matrix: Matrix) -> np.ndarray | None:
        return None if self.categories is None else self.categories.statistics(matrix)

    @cached_property
    def tested(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns that have tests, and each test's place among those."""
        used, places = np.unique(self.columns, return_inverse=True)
        return used, places.reshape(self.columns.shape)

    @cached_property
    def features_of_tests(self) -> tuple[np.ndarray, Matrix]:
        """The features that have tests or a fill, and a sparse row for each with its share of each test.

        A test of a category's statistic counts for its first feature, and that of a pair half for each.
        """
        owners, width = np.column_stack([self.columns.ravel()] * 2), len(self.fills)
        if self.categories is not None:
            further = owners[:, 0] >= width
            owners[further] = self.categories.first_features(owners[further, 0] - width)
        features = np.union1d(owners, np.flatnonzero(self.fills))
        places = np.searchsorted(features, owners.ravel()), np.arange(len(owners)).repeat(2)
        return features, scipy.sparse.csr_array(
            (np.full(owners.size, 0.5), places), (len(features), len(owners))
        )

    @cached_property
    def _finder(self) -> Any:
        return arithmetic(True).CellFinder(self.columns, self.thresholds, self.fills)

    def cells(self, matrix: Matrix, rows: np.ndarray, statistics: np.ndarray | None) -> np.ndarray:
        """For each of some `rows` (uint32), with their `statistics`, the unit that fires in each group."""
        return self._finder.cells(matrix, rows, statistics)

    def widened(self, wider: Widening) -> "Wiring":
        places = np.r_[wider.places, wider.width + np.arange(self.n_columns - len(self.fills))]
        categories = self.categories and self.categories.widened(wider)
        return Wiring(places[self.columns], self.thresholds, wider.columns(self.fills), categories)
