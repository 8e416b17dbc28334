"""Scores by the kernels, and the layouts that those take. `plain.py` is the twin in NumPy."""

from collections.abc import Sequence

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
from rosenblatt.kernels.association.learning import add_unit_scores
from rosenblatt.kernels.base.classes import LANES
from rosenblatt.kernels.base.rows import as_rows
from rosenblatt.kernels.columns import fill_bounded
from rosenblatt.kernels.scores import fill_scores
from rosenblatt.matrices import Matrix, aligned, dense_columns, read_only, rows_per_call
from rosenblatt.predictors.units import Units
from rosenblatt.predictors.wiring import MOST_EDGES, ROWS_PER_CALL
from rosenblatt.scores import within_bounds


def line_scores(coef: np.ndarray, intercept: np.ndarray, matrix: Matrix) -> np.ndarray:
    n_rows, n_features = matrix.shape
    coef = read_only(coef.astype(np.result_type(coef, matrix.dtype), copy=False))
    intercept = read_only(intercept.astype(np.float64, copy=False))
    if intercept.ndim != 1 or coef.shape != (len(intercept), n_features):
        raise ValueError(
            f"Weights of shapes {coef.shape} and {intercept.shape} do not fit {n_features} features."
        )
    rows, at_once = as_rows(matrix), rows_per_call(matrix, len(coef))
    scores = np.empty((n_rows, len(coef)))
    for done in range(0, n_rows, at_once):
        fill_scores(rows, done, coef, intercept, scores[done : done + at_once])
    return scores


def bounded(matrix: Matrix, fills: np.ndarray, bounds: np.ndarray, rows: np.ndarray | None = None) -> Matrix:
    """A copy of the matrix, or of some `rows` (uint32), with NaN filled and each value within its bounds."""
    if sparse.issparse(matrix):
        matrix = matrix.copy() if rows is None else matrix[rows]
        np.copyto(matrix.data, fills[matrix.indices], where=np.isnan(matrix.data))
        return within_bounds(matrix, bounds)
    rows = np.arange(len(matrix), dtype=np.uint32) if rows is None else rows
    copy = np.empty((len(rows), matrix.shape[1]))
    fill_bounded(read_only(matrix), read_only(rows), read_only(fills), read_only(bounds), copy)
    return copy


def unit_scores(units: Units, matrix: Matrix, statistics: np.ndarray | None) -> np.ndarray:
    cells = units.wiring.cells(matrix, np.arange(matrix.shape[0], dtype=np.uint32), statistics)
    return sum_firing(cells, units.tables)[:, : units.weights.shape[2]]


def count_lanes(n_scores: int) -> int:
    return 1 if n_scores == 1 else n_scores + -n_scores % LANES


def in_lanes(tables: np.ndarray) -> np.ndarray:
    """A copy of tables with an entry per score, in the kernels' layout."""
    *shape, n_scores = tables.shape
    padded = aligned(np.broadcast_to(np.float32(0), (*shape, count_lanes(n_scores))))
    padded[..., :n_scores] = tables
    return padded


def sum_firing(cells: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """The units' part of the rows' scores, with a column per lane."""
    scores = np.zeros((len(cells), tables.shape[2]), np.float32)
    add_unit_scores(read_only(cells), tables, scores)
    return scores


def make_cuts(columns: np.ndarray, edges: Sequence[np.ndarray], fills: np.ndarray) -> Cuts:
    """A sensor for each of `columns`. One with no edges asks whether the value is missing."""
    table = np.zeros((len(columns), MOST_EDGES))
    for padded, own in zip(table, edges, strict=True):
        padded[: len(own)] = own
    n_edges = np.array([len(own) for own in edges], np.int64)
    own_fills = fills.take(columns, mode="clip")  # the statistics of categories have no gaps to fill
    return Cuts(*map(read_only, (columns.astype(np.int64), own_fills, table, n_edges)))


def find_bins(cuts: Cuts, matrix: Matrix, rows: np.ndarray, statistics: np.ndarray | None) -> np.ndarray:
    """The bins of some `rows` (uint32), with a row per sensor, and padding up to `TESTED_AT_ONCE` more.

    The last sensors may be for those rows' `statistics`, which count as further columns.
    """
    bins = np.zeros((len(cuts.columns), len(rows) + -len(rows) % TESTED_AT_ONCE), np.uint8)
    n_own = np.searchsorted(cuts.columns, matrix.shape[1])
    own = Cuts(*(field[:n_own] for field in cuts))
    if statistics is not None:
        further = Cuts(
            read_only(cuts.columns[n_own:] - matrix.shape[1]), *(field[n_own:] for field in cuts[1:])
        )
        _fill_bins(further, statistics, np.arange(len(rows), dtype=np.uint32), bins[n_own:])
    if not sparse.issparse(matrix):
        _fill_bins(own, matrix, rows, bins[:n_own])
        return bins
    in_order = own._replace(columns=read_only(np.arange(n_own)))
    for first in range(0, len(rows) if n_own else 0, ROWS_PER_CALL):
        values = dense_columns(matrix[rows[first : first + ROWS_PER_CALL]], own.columns)
        found = find_bins(in_order, values, np.arange(len(values), dtype=np.uint32), None)
        bins[:n_own, first : first + found.shape[1]] = found
    return bins


def _fill_bins(cuts: Cuts, matrix: np.ndarray, rows: np.ndarray, bins: np.ndarray) -> None:
    fill_bins(read_only(matrix), read_only(rows), cuts, np.zeros(BINNED_AT_ONCE), bins)


def room_for_cells(n_rows: int, n_groups: int) -> np.ndarray:
    return np.empty((n_rows, -(-n_groups // GROUPS_IN_WORD)), np.uint32)


def cells_of_bins(bins: np.ndarray, sensors: np.ndarray, limits: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Fill `room_for_cells`. Return it with a column for each group, and then some columns of zeros."""
    spare = np.empty(TESTED_AT_ONCE, np.uint32)
    fill_cells(read_only(bins), read_only(sensors), read_only(limits), spare, words)
    return words.view(np.uint8)


class CellFinder:
    """A wiring in the kernels' terms: the cuts of its sensors, and each test's sensor and limit."""

    def __init__(self, columns: np.ndarray, thresholds: np.ndarray, fills: np.ndarray) -> None:
        keys, sensors = np.unique(2 * columns + np.isnan(thresholds), return_inverse=True)
        self._sensors, self._limits = sensors.reshape(columns.shape), np.zeros(columns.shape, np.uint8)
        edges = []
        for sensor, key in enumerate(keys):
            own = np.empty(0)
            if key % 2 == 0:
                tests = self._sensors == sensor
                own, self._limits[tests] = np.unique(thresholds[tests], return_inverse=True)
            edges.append(own)
        self._cuts = make_cuts(keys // 2, edges, fills.astype(np.float64))

    def cells(self, matrix: Matrix, rows: np.ndarray, statistics: np.ndarray | None) -> np.ndarray:
        words = room_for_cells(len(rows), len(self._sensors))
        for first in range(0, len(rows) if len(self._sensors) else 0, ROWS_PER_CALL):
            these = slice(first, first + ROWS_PER_CALL)
            bins = find_bins(
                self._cuts, matrix, rows[these], None if statistics is None else statistics[these]
            )
            cells_of_bins(bins, self._sensors, self._limits, words[these])
        return words.view(np.uint8)
