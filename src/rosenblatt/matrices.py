"""What every part does with a matrix, dense or sparse. This loads NumPy alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rosenblatt.errors import InputError

# A C-ordered float32 or float64 array, or a valid CSR matrix of either type with no duplicate entries.
Matrix = Any

# Ctrl-C has to wait for the running kernel, so each call gets about this many multiplications.
WORK_PER_CALL = 50_000_000
_WORK_PER_VISIT = 20
_MOST_SAMPLED_VALUES = 2**21
_SMALL = 2**16  # values, which are quicker to fill in than a sparse matrix is to index
CACHE_LINE = 64  # bytes


def is_sparse(matrix: Matrix) -> bool:
    return not isinstance(matrix, np.ndarray)


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix.data if is_sparse(matrix) else matrix


def entries(matrix: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the column and the value of each entry that is stored or, in a dense matrix, is not 0."""
    if is_sparse(matrix):
        return (
            np.arange(matrix.shape[0]).repeat(matrix.indptr[1:] - matrix.indptr[:-1]),
            matrix.indices,
            matrix.data,
        )
    return *(places := matrix.nonzero()), matrix[places]


def dense_columns(matrix: Matrix, columns: np.ndarray) -> np.ndarray:
    """A C-ordered copy."""
    if is_sparse(matrix) and matrix.shape[0] * matrix.shape[1] > _SMALL:
        return matrix[:, columns].toarray()
    return (matrix.toarray() if is_sparse(matrix) else matrix).take(columns, axis=1)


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


def rows_per_call(matrix: Matrix, n_scores: int) -> int:
    """How many rows a kernel may visit before it has to return to Python."""
    values_per_row = matrix.size // max(matrix.shape[0], 1)  # a sparse matrix's size is its stored values
    return max(WORK_PER_CALL // (n_scores * (values_per_row + _WORK_PER_VISIT)), 1)


def sample_rows(matrix: Matrix, most: int) -> np.ndarray:
    """The numbers (uint32) of up to `most` rows from all along, or of fewer if they are wide."""
    n_rows = matrix.shape[0]
    affordable = max(_MOST_SAMPLED_VALUES * n_rows // max(matrix.size, 1), n_rows // 8, 256)
    return stratified_rows(n_rows, min(most, affordable))


def stratified_rows(n_rows: int, count: int) -> np.ndarray:
    """The numbers (uint32) of up to `count` rows, one from each of even stretches."""
    if count >= n_rows:
        return np.arange(n_rows, dtype=np.uint32)
    ends = np.arange(count + 1) * n_rows // count
    return np.random.default_rng(0).integers(ends[:-1], ends[1:]).astype(np.uint32)


def require_finite(matrix: Matrix) -> Matrix:
    if not np.isfinite(stored_values(matrix)).all():
        raise FloatingPointError
    return matrix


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
    values = matrix.data if is_sparse(matrix) else matrix.ravel()
    finite = np.isfinite(values)
    if finite.all():
        return (
            f"The arithmetic overflowed. The largest value in X is {abs(values).max(initial=0):.3g}. "
            "Bring the columns, and any weights or step size you set, nearer to 1."
        )
    place = int(finite.argmin())
    if is_sparse(matrix):
        row, column = np.searchsorted(matrix.indptr, place, side="right") - 1, matrix.indices[place]
    else:
        row, column = divmod(place, matrix.shape[1])
    row = row if numbers is None else numbers[row]
    what = "NaN" if np.isnan(values[place]) else "infinity"
    return f"X contains {what} in row {row}, column {column} (counted from 0). Fill the cell or drop the row."
