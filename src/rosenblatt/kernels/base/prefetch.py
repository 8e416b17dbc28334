"""Ask for rows before their turn: waiting for memory is most of the cost of a visit."""

from typing import Any

import numpy as np

from rosenblatt.kernels.base import simd
from rosenblatt.kernels.base.compiler import inlined
from rosenblatt.kernels.base.rows import Csr, Examples, if_sparse
from rosenblatt.matrices import CACHE_LINE

# How many visits ahead to fetch a whole row, its two ends, and a sparse row's position. In shuffled order
# the ends go first, because they also pay for finding the row's page.
SOON, LATER, LATEST = 6, 16, 32
SOONER = 2  # for long visits, whose weights need the room in the cache
_LEAST_PART = 64  # values


@inlined
def _fetch_range(array: np.ndarray, start: Any, stop: Any) -> None:
    while start < stop:
        simd.prefetch(array, start)
        start = simd.advance(start, simd.items_in(array, CACHE_LINE))


def _fetch_sparse_row(rows: Csr, i: int, part: int, n_parts: int) -> None:
    if part == 0:
        start, stop = np.int64(rows.indptr[i]), np.int64(rows.indptr[i + 1])
        _fetch_range(rows.data, start, stop)
        _fetch_range(rows.indices, start, stop)


@if_sparse(_fetch_sparse_row)
def _fetch_row(rows: Any, i: int, part: int, n_parts: int) -> None:
    start, size = i * rows.shape[1], max(rows.shape[1] // n_parts, _LEAST_PART)
    _fetch_range(rows, start + part * size, start + min((part + 1) * size, rows.shape[1]))


def _fetch_sparse_ends(rows: Csr, i: int, latest: int) -> None:
    simd.prefetch(rows.indptr, latest)
    for end in (np.int64(rows.indptr[i]), np.int64(rows.indptr[i + 1]) - 1):
        simd.prefetch(rows.data, end)
        simd.prefetch(rows.indices, end)


@if_sparse(_fetch_sparse_ends)
def _fetch_ends(rows: Any, i: int, latest: int) -> None:
    simd.prefetch(rows, i * rows.shape[1])
    simd.prefetch(rows, (i + 1) * rows.shape[1] - 1)


@inlined
def look_ahead(examples: Examples, order: np.ndarray, position: int, part: Any = 0, n_parts: int = 1) -> None:
    """The processor drops requests that come too many at once, so a long visit should ask in parts."""
    if position + LATEST < len(order):
        soon, later = order[np.uint64(position + SOON)], order[np.uint64(position + LATER)]
        _fetch_row(
            examples.rows, soon if n_parts == 1 else order[np.uint64(position + SOONER)], part, n_parts
        )
        if part == 0 and np.int64(later) - np.int64(soon) != LATER - SOON:
            _fetch_ends(examples.rows, later, order[np.uint64(position + LATEST)])
            simd.prefetch(examples.labels, later)


@inlined
def _read_range(array: np.ndarray, start: Any, stop: Any) -> None:
    if start < stop:
        simd.read(array, stop - 1)
    while start < stop:
        simd.read(array, start)
        start = simd.advance(start, simd.items_in(array, CACHE_LINE))


def _read_sparse_row(rows: Csr, i: int) -> None:
    start, stop = np.int64(rows.indptr[i]), np.int64(rows.indptr[i + 1])
    _read_range(rows.data, start, stop)
    _read_range(rows.indices, start, stop)


@if_sparse(_read_sparse_row)
def _read_row(rows: Any, i: int) -> None:
    _read_range(rows, i * rows.shape[1], (i + 1) * rows.shape[1])


@inlined
def fetch_now(examples: Examples, rows: np.ndarray) -> None:
    """Bring these rows into the cache. They are read, because so many requests would be dropped."""
    last = len(rows) - 1
    for position in range(len(rows)):
        later = rows[min(position + LATER // 2, last)]
        _fetch_ends(examples.rows, later, rows[min(position + LATEST // 2, last)])
        simd.prefetch(examples.labels, later)
        _read_row(examples.rows, rows[position])
