"""A block of labelled rows in memory, and its translation into what the kernels take."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.kernels.base.prefetch import CACHE_LINE
from rosenblatt.kernels.base.rows import Csr, Examples, RowArrays
from rosenblatt.threads import map_ahead

# A C-ordered float32 or float64 array, or a valid CSR matrix of either type with no duplicate entries.
Matrix = Any

# Ctrl-C has to wait for the running kernel, so each call gets about this many multiplications.
WORK_PER_CALL = 50_000_000
_WORK_PER_VISIT = 20
_MOST_SAMPLED_VALUES = 2**21
_VALUES_PER_COPY = 2**22
_ALL_ONES = np.empty(0)


@dataclass(frozen=True)
class Block:
    """Rows, their class numbers (int32) and, unless all are 1, their positive weights (float64)."""

    matrix: Matrix
    labels: np.ndarray
    weights: np.ndarray | None = None
    numbers: np.ndarray | None = None  # where the rows stand in the input, if some were moved or left out
    held: np.ndarray | None = None  # marks for the rows that a second fit is measured on
    groups: np.ndarray | None = None  # int64s, which are equal for rows that a split must keep together
    times: np.ndarray | None = None  # float64s, by which the latest rows validate

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def optional(self) -> tuple[np.ndarray | None, ...]:
        return self.weights, self.numbers, self.held, self.groups, self.times

    def examples(self) -> Examples:
        return self._examples

    @cached_property
    def _examples(self) -> Examples:
        weights = _ALL_ONES if self.weights is None else self.weights
        return Examples(as_rows(self.matrix), read_only(self.labels), read_only(weights))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_examples"}

    def with_matrix(self, matrix: Matrix) -> "Block":
        return replace(self, matrix=matrix)

    def take(self, rows: np.ndarray | slice) -> "Block":
        optional = (None if own is None else own[rows] for own in self.optional)
        return Block(_rows_of(self.matrix, rows), self.labels[rows], *optional)

    def numbered(self, first: int) -> "Block":
        return replace(self, numbers=np.arange(first, first + len(self)))

    def class_totals(self, n_classes: int) -> np.ndarray:
        """The weight of each class."""
        return np.bincount(self.labels, self.weights, n_classes)


def _rows_of(matrix: Matrix, rows: np.ndarray | slice) -> Matrix:
    """`matrix[rows]`, but quicker. Threads share a large copy, most of whose time goes into new memory."""
    if isinstance(rows, slice) or rows.dtype == bool or not isinstance(matrix, np.ndarray):
        return matrix[rows]
    if (n_parts := len(rows) * matrix.shape[1] // _VALUES_PER_COPY) < 4:
        return matrix.take(rows, axis=0)
    copy = np.empty((len(rows), matrix.shape[1]), matrix.dtype)
    parts = zip(np.array_split(rows, n_parts), np.array_split(copy, n_parts), strict=True)
    list(map_ahead(lambda part: matrix.take(part[0], axis=0, out=part[1], mode="wrap"), parts))
    return copy


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def dense_columns(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    """A C-ordered copy."""
    return matrix[:, columns].toarray() if sparse.issparse(matrix) else matrix.take(columns, axis=1)


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles separately for writable arrays, so kernels get only this kind."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def aligned(array: np.ndarray, boundary: int = CACHE_LINE) -> np.ndarray:
    """A C-ordered copy on cache lines (or pages) of its own: a vector load across two lines costs double."""
    memory = np.empty(array.nbytes + 2 * boundary, np.uint8)
    offset = -memory.__array_interface__["data"][0] % boundary
    copy = memory[offset : offset + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def as_rows(matrix: Matrix) -> RowArrays:
    if isinstance(matrix, np.ndarray):
        return read_only(matrix)
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return Csr(read_only(matrix.data), read_only(indices), read_only(matrix.indptr.astype(np.uint64)))


def rows_per_call(matrix: Matrix, n_scores: int) -> int:
    """How many rows a kernel may visit before it has to return to Python."""
    values_per_row = matrix.size // max(matrix.shape[0], 1)  # a sparse matrix's size is its stored values
    return max(WORK_PER_CALL // (n_scores * (values_per_row + _WORK_PER_VISIT)), 1)


def sample_rows(matrix: Matrix, most: int) -> np.ndarray:
    """The numbers (uint32) of up to `most` rows, fewer if they are wide: one from each of even stretches."""
    n_rows = matrix.shape[0]
    count = min(most, max(_MOST_SAMPLED_VALUES * n_rows // max(matrix.size, 1), n_rows // 8, 256))
    if count >= n_rows:
        return np.arange(n_rows, dtype=np.uint32)
    ends = np.arange(count + 1) * n_rows // count
    return np.random.default_rng(0).integers(ends[:-1], ends[1:]).astype(np.uint32)


@contextmanager
def explain_non_finite(matrix: Matrix | None, numbers: np.ndarray | None = None) -> Iterator[None]:
    """Turn a FloatingPointError into an error that names the cause.

    NaN or infinity in a row always spoils its score, so the kernels notice them without a pass of their own.
    """
    try:
        yield
    except FloatingPointError:
        raise InputError(_cause(matrix, numbers)) from None


def _cause(matrix: Matrix | None, numbers: np.ndarray | None) -> str:
    if matrix is None:  # the rows are elsewhere, and were checked on their way there
        return "The arithmetic overflowed. Bring the columns nearer to 1."
    values = matrix.data if sparse.issparse(matrix) else matrix.ravel()
    finite = np.isfinite(values)
    if finite.all():
        return (
            f"The arithmetic overflowed. The largest value in X is {abs(values).max(initial=0):.3g}. "
            "Bring the columns, and any weights or step size you set, nearer to 1."
        )
    place = int(finite.argmin())
    if sparse.issparse(matrix):
        row, column = np.searchsorted(matrix.indptr, place, side="right") - 1, matrix.indices[place]
    else:
        row, column = divmod(place, matrix.shape[1])
    row = row if numbers is None else numbers[row]
    what = "NaN" if np.isnan(values[place]) else "infinity"
    return f"X contains {what} in row {row}, column {column} (counted from 0). Fill the cell or drop the row."
