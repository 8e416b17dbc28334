"""One set of row operations for dense and CSR matrices, so that each rule is written once.

`weights` is always a C-ordered matrix with a row per score, and `k` picks one of its rows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from rosenblatt.kernels.base import simd
from rosenblatt.kernels.base.compiler import INLINED, Function, inlined
from rosenblatt.matrices import Matrix, read_only

REGISTER = 32  # bytes
FOUR_REGISTERS = 4 * REGISTER


class Csr(NamedTuple):
    """A sparse matrix whose rows hold no column twice. Unsigned indices spare a test for negative ones."""

    data: np.ndarray
    indices: np.ndarray  # uint32
    indptr: np.ndarray  # uint64


RowArrays = np.ndarray | Csr


class Examples(NamedTuple):
    """Rows, class numbers (int32) or numeric targets (float64), and weights (float64; empty if all are 1)."""

    rows: RowArrays
    labels: np.ndarray
    weights: np.ndarray


def if_sparse(sparse: Callable[..., Any]) -> Callable[[Function], Function]:
    """Decorate the dense form of an operation: kernels get `sparse` instead when the rows are CSR."""

    def register(dense: Function) -> Function:
        choose = lambda rows, *_: dense if isinstance(rows, types.Array) else sparse  # noqa: E731
        overload(dense, jit_options=INLINED, strict=False)(choose)
        return dense

    return register


def if_numeric(numeric: Callable[..., Any]) -> Callable[[Function], Function]:
    """Decorate an operation for a class: kernels get `numeric` instead when the label is a float."""

    def register(for_class: Function) -> Function:
        choose = lambda label, *_: numeric if isinstance(label, types.Float) else for_class  # noqa: E731
        overload(for_class, jit_options=INLINED, strict=False)(choose)
        return for_class

    return register


def _sparse_span(rows: Csr, i: int) -> tuple[Any, Any]:
    return rows.indptr[i], rows.indptr[i + 1]


@if_sparse(_sparse_span)
def span(rows: Any, i: int) -> tuple[Any, Any]:
    """The range of the places at which `entry` finds the values of row `i`."""
    return np.uint64(0), np.uint64(rows.shape[1])


def _sparse_entry(rows: Csr, i: int, place: int) -> tuple[int, float]:
    return rows.indices[place], rows.data[place]


@if_sparse(_sparse_entry)
def entry(rows: Any, i: int, place: int) -> tuple[int, float]:
    """A column number and the value there."""
    return place, rows[i, place]


def _sparse_dot(rows: Csr, i: int, weights: np.ndarray, k: int) -> float:
    score = weights.dtype.type(0)
    for place in range(rows.indptr[i], rows.indptr[i + 1]):
        score += rows.data[place] * weights[k, rows.indices[place]]
    return score


@inlined
def finish_dot(rows: np.ndarray, i: int, weights: np.ndarray, k: int, j: Any, sums: Any) -> float:
    """Add the products from column `j` on, which are too few for four registers, to the running `sums`."""
    n, a = rows.shape[1], simd.sum_of_quarters(sums)
    while j + simd.width(a) <= n:
        a = a + simd.load(rows, i * n + j, a) * simd.load(weights, k * n + j, a)
        j = simd.advance(j, simd.width(a))
    rest = weights.dtype.type(0)
    while j < n:
        rest += rows[i, np.uint64(j)] * weights[k, np.uint64(j)]
        j = simd.advance(j, 1)
    return simd.total(a) + rest


@if_sparse(_sparse_dot)
def dot(rows: Any, i: int, weights: np.ndarray, k: int) -> float:
    """Row `i` times `weights[k]`, in the precision of the weights, which is at least that of the rows."""
    n, j = rows.shape[1], np.int64(0)
    sums = simd.zeros(weights, FOUR_REGISTERS)  # four, as each addition has to wait for the one before it
    while j + simd.width(sums) <= n:
        sums = sums + simd.load(rows, i * n + j, sums) * simd.load(weights, k * n + j, sums)
        j = simd.advance(j, simd.width(sums))
    return finish_dot(rows, i, weights, k, j, sums)


def _sparse_add_row(rows: Csr, i: int, step: float, weights: np.ndarray, k: int) -> None:
    factor = weights.dtype.type(step)
    for place in range(rows.indptr[i], rows.indptr[i + 1]):
        weights[k, rows.indices[place]] += factor * rows.data[place]


@if_sparse(_sparse_add_row)
def add_row(rows: Any, i: int, step: float, weights: np.ndarray, k: int) -> None:
    """Add `step` times row `i` to `weights[k]`."""
    n = rows.shape[1]
    x, w, j = i * n, k * n, 0
    steps = simd.repeat(step, simd.zeros(weights, REGISTER))
    lanes = simd.width(steps)
    while j + lanes <= n:
        simd.store(weights, w + j, simd.load(weights, w + j, steps) + steps * simd.load(rows, x + j, steps))
        j = simd.advance(j, lanes)
    while j < n:
        weights[k, np.uint64(j)] += weights.dtype.type(step) * rows[i, np.uint64(j)]
        j = simd.advance(j, 1)


def _sparse_square_length(rows: Csr, i: int) -> Any:
    total = np.float32(0)
    for place in range(rows.indptr[i], rows.indptr[i + 1]):
        total += rows.data[place] * rows.data[place]
    return total


@if_sparse(_sparse_square_length)
def square_length(rows: Any, i: int) -> float:
    return dot(rows, i, rows, i)


@inlined
def weight_of(examples: Examples, i: int) -> float:
    return examples.weights[i] if len(examples.weights) else 1.0


def as_rows(matrix: Matrix) -> RowArrays:
    if isinstance(matrix, np.ndarray):
        return read_only(matrix)
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return Csr(read_only(matrix.data), read_only(indices), read_only(matrix.indptr.astype(np.uint64)))
