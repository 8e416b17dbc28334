"""Column statistics and scaling, each in one pass over the rows."""

from typing import Any

import numpy as np

from rosenblatt.kernels.base.compiler import kernel
from rosenblatt.kernels.base.rows import Csr, RowArrays, entry, if_sparse, span


@kernel
def add_moments(
    rows: RowArrays, n_rows: int, origin: np.ndarray, bounds: np.ndarray, moments: np.ndarray
) -> None:
    """Gather, over each column's non-zero values: count, sum and sum of squares about `origin`, low, high.

    Values count as no lower than `bounds[0]` and no higher than `bounds[1]`.
    """
    floors, ceilings = bounds[0], bounds[1]
    counts, sums, squares, lows, highs = moments[0], moments[1], moments[2], moments[3], moments[4]
    for i in range(n_rows):
        start, stop = span(rows, i)
        for place in range(start, stop):
            j, raw = entry(rows, i, place)
            value = floors[j] if raw < floors[j] else raw
            value = ceilings[j] if value > ceilings[j] else value
            deviation = value - origin[j] if raw != 0 else 0.0
            counts[j] += 1.0 if raw != 0 else 0.0
            sums[j] += deviation
            squares[j] += deviation * deviation
            lows[j] = value if value < lows[j] else lows[j]
            highs[j] = value if value > highs[j] else highs[j]


def _raise_for_sparse_row(rows: Csr, i: int, origin: np.ndarray, farthest: np.ndarray) -> None:
    for place in range(rows.indptr[i], rows.indptr[i + 1]):
        j, value = rows.indices[place], rows.data[place]
        if abs(value) > abs(farthest[j]) and abs(value - origin[j]) > abs(farthest[j]):  # the first is rare
            farthest[j] = value - origin[j]


@if_sparse(_raise_for_sparse_row)
def _raise_for_row(rows: Any, i: int, origin: np.ndarray, farthest: np.ndarray) -> None:
    for j in range(rows.shape[1]):
        offset = rows[i, j] - origin[j]
        farthest[j] = offset if abs(offset) > abs(farthest[j]) else farthest[j]


@kernel
def raise_to_farthest(rows: RowArrays, n_rows: int, origin: np.ndarray, farthest: np.ndarray) -> None:
    """Find about how far each column's stored values reach from `origin`, and to which side."""
    for i in range(n_rows):
        _raise_for_row(rows, i, origin, farthest)


@kernel
def fill_scaled(rows: np.ndarray, centres: np.ndarray, factors: np.ndarray, scaled: np.ndarray) -> None:
    """Subtract in float64, so that a large offset costs no digits even if `scaled` is float32."""
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            scaled[i, j] = (rows[i, j] - centres[j]) * factors[j]


@kernel
def fill_bounded(
    matrix: np.ndarray, rows: np.ndarray, fills: np.ndarray, bounds: np.ndarray, bounded: np.ndarray
) -> None:
    """Copy some `rows`, with `fills` for NaN, and no value below `bounds[0]` or above `bounds[1]`."""
    floors, ceilings = bounds[0], bounds[1]
    for position in range(len(rows)):
        row, copy = matrix[rows[position]], bounded[position]
        for j in range(len(row)):
            raw, fill, floor, ceiling = np.float64(row[j]), fills[j], floors[j], ceilings[j]
            value = raw if raw == raw else fill
            value = floor if value < floor else value
            copy[j] = ceiling if value > ceiling else value
