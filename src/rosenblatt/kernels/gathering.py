"""Copy chosen rows into a small float32 matrix, in the form that the margin rule learns from."""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.kernels.base import simd
from rosenblatt.kernels.base.compiler import formula, inlined, kernel
from rosenblatt.kernels.base.prefetch import look_ahead
from rosenblatt.kernels.base.rows import REGISTER, Csr, Examples, if_sparse, weight_of

FAR = 2.0  # a row longer than this many typical lengths takes a shorter step
_TWO_REGISTERS, _EIGHT_REGISTERS = 2 * REGISTER, 8 * REGISTER
SCANNED_AT_ONCE = _EIGHT_REGISTERS // 4  # columns, at most
COLUMNS_AT_ONCE, ROWS_AT_ONCE = _TWO_REGISTERS // 4, 4  # in whitening
_ONE = np.uint64(1)


class Columns(NamedTuple):
    """A scaled value is (x − centre) × factor. In float64, a large offset costs no digits."""

    centres: np.ndarray  # 0 unless the column is filled
    factors: np.ndarray
    filled: np.ndarray  # the numbers of the columns that are mostly not zero, in order
    other_factors: np.ndarray  # 0 if the column is filled
    is_other: np.ndarray  # float32: 1 unless the column is filled, and then `SCANNED_AT_ONCE` zeros


@inlined
def _square_length(values: np.ndarray, place: int, stop: int) -> float:
    sums = simd.zeros(values, REGISTER)
    while place + simd.width(sums) <= stop:
        vector = simd.load(values, place, sums)
        sums, place = sums + vector * vector, simd.advance(place, simd.width(sums))
    rest = np.float32(0)
    while place < stop:
        value = values[np.uint64(place)]
        rest, place = rest + value * value, simd.advance(place, 1)
    return simd.total(sums) + rest


@formula
def reach_of(square_length: float) -> float:
    """The length past which a row's step is shortened, from the mean of ‖x‖²."""
    return FAR * math.sqrt(square_length)


@inlined
def clip_row_norm(values: np.ndarray, start: Any, stop: Any, reach: float) -> float:
    """The factor on the step of a row: 1, unless the row is longer than `reach`."""
    square = _square_length(values, start, stop)
    return reach / math.sqrt(square) if square > reach * reach else 1.0


@inlined
def _scale_row(rows: np.ndarray, i: Any, columns: Columns, values: np.ndarray, start: int) -> None:
    centres, factors, width, j = columns.centres, columns.factors, rows.shape[1], 0
    like = simd.zeros(factors, REGISTER)
    while j + simd.width(like) <= width:
        centred = simd.load(rows, i * width + j, like) - simd.load(centres, j, like)
        simd.store(values, start + j, centred * simd.load(factors, j, like))
        j = simd.advance(j, simd.width(like))
    while j < width:
        values[start + j] = (rows[i, j] - centres[j]) * factors[j]
        j = simd.advance(j, 1)


@kernel
def gather_dense(raw: Examples, chosen: np.ndarray, columns: Columns, reach: float, scaled: Examples) -> None:
    """`scaled.rows` is flat: the rows lie one after another."""
    rows: Any = raw.rows
    values: Any = scaled.rows
    width = rows.shape[1]
    for position in range(len(chosen) + 1):
        start = position * width
        if position < len(chosen):
            look_ahead(raw, chosen, position)
            i = chosen[position]
            _scale_row(rows, np.int64(i), columns, values, start)
            scaled.labels[position], scaled.weights[position] = raw.labels[i], weight_of(raw, i)
        if position > 0:  # one row behind, so that its loads need not wait for the stores
            scaled.weights[position - 1] *= clip_row_norm(values, start - width, start, reach)


def _append_sparse_row(
    rows: Csr, raw: Examples, chosen: np.ndarray, position: int, columns: Columns, scaled: Csr
) -> Any:
    look_ahead(raw, chosen, position)
    i = chosen[position]
    start = end = scaled.indptr[position]
    for j in columns.filled:
        scaled.indices[end], scaled.data[end] = j, -columns.centres[j] * columns.factors[j]
        end += _ONE
    # The filled columns get a second entry here, of 0. With no branch, many factors can be on their way.
    for place in range(rows.indptr[i], rows.indptr[i + 1]):
        j = rows.indices[place]
        scaled.indices[end], scaled.data[end] = j, rows.data[place] * columns.other_factors[j]
        end += _ONE
    if len(columns.filled):
        for place in range(rows.indptr[i], rows.indptr[i + 1]):
            j = rows.indices[place]
            if columns.other_factors[j] == 0:
                value = (rows.data[place] - columns.centres[j]) * columns.factors[j]
                scaled.data[start + _position(columns.filled, j)] = value
    return end


@inlined
def _position(ordered: np.ndarray, item: Any) -> Any:
    first, count = np.uint64(0), np.uint64(len(ordered))
    while count > _ONE:
        half = count >> _ONE
        first, count = first + half * np.uint64(ordered[first + half] <= item), count - half
    return first


@if_sparse(_append_sparse_row)
def _append_row(
    rows: Any, raw: Examples, chosen: np.ndarray, position: int, columns: Columns, scaled: Csr
) -> Any:
    """Write the row at `position`: all the filled columns, then the others' non-zeros. Return its end."""
    i, end, width, like = (
        chosen[position],
        scaled.indptr[position],
        rows.shape[1],
        simd.zeros(rows, _EIGHT_REGISTERS),
    )
    row, centres, factors = rows[i], columns.centres, columns.factors
    indices, data = scaled.indices, scaled.data
    for place in range(len(columns.filled)):
        j = columns.filled[np.uint64(place)]
        indices[end], data[end] = j, (row[j] - centres[j]) * factors[j]
        end += _ONE
    lanes = simd.width(like)
    for first in range(0, width, lanes):
        look_ahead(raw, chosen, position, first // lanes, width // lanes + 1)
        wanted = simd.non_zeros(simd.load(columns.is_other, first, like))
        if first + lanes <= width:  # the last few values are taken unseen, so as not to read past the row
            wanted &= simd.non_zeros(simd.load(rows, np.int64(i) * width + first, like))
        while wanted:
            column = np.uint64(first) + simd.lowest_bit(wanted)
            indices[end], data[end] = column, row[column] * factors[column]
            end, wanted = end + _ONE, wanted & (wanted - _ONE)
    return end


@kernel
def gather_sparse(
    raw: Examples, chosen: np.ndarray, columns: Columns, reach: float, scaled: Examples
) -> None:
    """`scaled.rows` is a `Csr`, with room for every stored value and for the filled columns."""
    rows: Any = scaled.rows
    for position in range(len(chosen)):
        i, start = chosen[position], rows.indptr[position]
        rows.indptr[position + 1] = end = _append_row(raw.rows, raw, chosen, position, columns, rows)
        scaled.labels[position] = raw.labels[i]
        scaled.weights[position] = weight_of(raw, i) * clip_row_norm(
            rows.data, np.int64(start), np.int64(end), reach
        )


@kernel
def whiten(
    values: np.ndarray,
    ends: np.ndarray,
    places: np.ndarray,
    matrix: np.ndarray,
    room: np.ndarray,
    reach: float,
    weights: np.ndarray,
) -> None:
    """Multiply the values at `places` in each row by the upper triangular `matrix`, and then clip the row.

    Row i lies between `ends[i]` and the next. The matrix is padded to a multiple of `COLUMNS_AT_ONCE`
    columns, and `room` has `ROWS_AT_ONCE` rows of that width.
    """
    width, last, n_places = matrix.shape[1], len(weights) - 1, len(places)
    side_by_side = places[-1] == n_places - 1  # as when all columns are filled, or the rows are sparse
    for first in range(0, len(weights), ROWS_AT_ONCE):
        p, q = values[ends[first] :], values[ends[min(first + 1, last)] :]
        r, s = values[ends[min(first + 2, last)] :], values[ends[min(first + 3, last)] :]
        for column in range(0, width, COLUMNS_AT_ONCE):
            a = b = c = d = simd.zeros(matrix, _TWO_REGISTERS)
            for j in range(min(column + COLUMNS_AT_ONCE, n_places)):
                factors, place = simd.load(matrix, j * width + column, a), np.uint64(places[j])
                a = simd.multiply_add(simd.repeat(p[place], a), factors, a)
                b = simd.multiply_add(simd.repeat(q[place], a), factors, b)
                c = simd.multiply_add(simd.repeat(r[place], a), factors, c)
                d = simd.multiply_add(simd.repeat(s[place], a), factors, d)
            simd.store(room, column, a)
            simd.store(room, column + width, b)
            simd.store(room, column + 2 * width, c)
            simd.store(room, column + 3 * width, d)
        for i in range(first, min(first + ROWS_AT_ONCE, len(weights))):
            start, done = ends[i], 0
            while side_by_side and done + COLUMNS_AT_ONCE <= n_places:
                simd.store(values, start + done, simd.load(room, (i - first) * width + done, a))
                done += COLUMNS_AT_ONCE
            for j in range(done, n_places):
                values[np.uint64(start + places[j])] = room[np.uint64(i - first), j]
        for i in range(first, min(first + ROWS_AT_ONCE, len(weights))):
            weights[i] *= clip_row_norm(values, ends[i], ends[i + 1], reach)
