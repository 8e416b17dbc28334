"""The units' tests, and the cells that they put rows in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rosenblatt.kernels.association.cells import (
    BINNED_AT_ONCE,
    GROUPS_IN_WORD,
    TESTED_AT_ONCE,
    Cuts,
    fill_bins,
    fill_cells,
)
from rosenblatt.training.blocks import Matrix, dense_columns, read_only

MOST_DEPTH, MOST_EDGES = 8, 255  # a cell's number and a bin's are each a byte
ROWS_PER_CALL = 129 * TESTED_AT_ONCE  # not a power of two, or the sensors' bins would share cache lines


def make_cuts(columns: np.ndarray, edges: Sequence[np.ndarray], fills: np.ndarray) -> Cuts:
    """A sensor for each of `columns`. One with no edges asks whether the value is missing."""
    table = np.zeros((len(columns), MOST_EDGES))
    for padded, own in zip(table, edges, strict=True):
        padded[: len(own)] = own
    n_edges = np.array([len(own) for own in edges], np.int64)
    return Cuts(*map(read_only, (columns.astype(np.int64), fills[columns], table, n_edges)))


def find_bins(cuts: Cuts, matrix: Matrix, rows: np.ndarray) -> np.ndarray:
    """The bins of some `rows` (uint32), with a row per sensor, and padding up to `TESTED_AT_ONCE` more."""
    bins = np.zeros((len(cuts.columns), len(rows) + -len(rows) % TESTED_AT_ONCE), np.uint8)
    if not sparse.issparse(matrix):
        fill_bins(read_only(matrix), read_only(rows), cuts, np.zeros(BINNED_AT_ONCE), bins)
        return bins
    in_order = cuts._replace(columns=read_only(np.arange(len(cuts.columns))))
    for first in range(0, len(rows), ROWS_PER_CALL):
        values = dense_columns(matrix[rows[first : first + ROWS_PER_CALL]], cuts.columns)
        found = find_bins(in_order, values, np.arange(len(values), dtype=np.uint32))
        bins[:, first : first + found.shape[1]] = found
    return bins


def room_for_cells(n_rows: int, n_groups: int) -> np.ndarray:
    return np.empty((n_rows, -(-n_groups // GROUPS_IN_WORD)), np.uint32)


def cells_of_bins(bins: np.ndarray, sensors: np.ndarray, limits: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Fill `room_for_cells`. Return it with a column for each group, and then some columns of zeros."""
    spare = np.empty(TESTED_AT_ONCE, np.uint32)
    fill_cells(read_only(bins), read_only(sensors), read_only(limits), spare, words)
    return words.view(np.uint8)


@dataclass(frozen=True, eq=False)
class Wiring:
    """Test `l` of group `g` holds where column `columns[g, l]` is above `thresholds[g, l]`.

    A missing value counts as its column's entry in `fills`. A threshold of NaN tests whether it is missing.
    """

    columns: np.ndarray
    thresholds: np.ndarray
    fills: np.ndarray

    def __post_init__(self) -> None:
        """The kernels rely on this, and the arrays may come from a file."""
        if not 1 <= self.columns.shape[1] <= MOST_DEPTH:
            raise ValueError(f"has {self.columns.shape[1]} tests in a group")
        if ((self.columns < 0) | (self.columns >= len(self.fills))).any():
            raise ValueError("tests a column that the model lacks")
        if np.isinf(self.thresholds).any() or not np.isfinite(self.fills).all():
            raise ValueError("holds a number that is not finite")
        self._compiled  # noqa: B018

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of groups, and of units in each."""
        return len(self.columns), 2 ** self.columns.shape[1]

    @cached_property
    def _compiled(self) -> tuple[Cuts, np.ndarray, np.ndarray]:
        """The cuts, and each test's sensor and limit."""
        keys, sensors = np.unique(2 * self.columns + np.isnan(self.thresholds), return_inverse=True)
        sensors, limits, edges = (
            sensors.reshape(self.columns.shape),
            np.zeros(self.columns.shape, np.uint8),
            [],
        )
        for sensor, key in enumerate(keys):
            own = np.empty(0)
            if key % 2 == 0:
                tests = sensors == sensor
                own, limits[tests] = np.unique(self.thresholds[tests], return_inverse=True)
            if len(own) > MOST_EDGES:
                raise ValueError(f"has more than {MOST_EDGES} thresholds for a column")
            edges.append(own)
        return make_cuts(keys // 2, edges, self.fills.astype(np.float64)), sensors, limits

    def cells(self, matrix: Matrix, rows: np.ndarray) -> np.ndarray:
        """For each of some `rows` (uint32), the number of the unit that fires in each group."""
        cuts, sensors, limits = self._compiled
        words = room_for_cells(len(rows), len(sensors))
        for first in range(0, len(rows) if len(sensors) else 0, ROWS_PER_CALL):
            these = slice(first, first + ROWS_PER_CALL)
            cells_of_bins(find_bins(cuts, matrix, rows[these]), sensors, limits, words[these])
        return words.view(np.uint8)
