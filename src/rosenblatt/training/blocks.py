"""A block of labelled rows in memory."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.kernels.base.rows import Examples, as_rows
from rosenblatt.matrices import Matrix, read_only
from rosenblatt.threads import map_ahead

_VALUES_PER_COPY = 2**22
_ALL_ONES = np.empty(0)


@dataclass(frozen=True)
class Block:
    """Rows, their labels (int32 for classes, float64 for numbers) and, unless all are 1, their weights."""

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
    def is_numeric(self) -> bool:
        return self.labels.dtype.kind == "f"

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
        return Block(take_rows(self.matrix, rows), self.labels[rows], *optional)

    def without_held(self) -> "Block":
        assert self.held is not None
        return replace(self, held=None).take(np.flatnonzero(~self.held))

    def numbered(self, first: int) -> "Block":
        return replace(self, numbers=np.arange(first, first + len(self)))


def take_rows(matrix: Matrix, rows: np.ndarray | slice) -> Matrix:
    """`matrix[rows]`, but quicker. Threads share a large copy, most of whose time goes into new memory."""
    if isinstance(rows, slice) or rows.dtype == bool or not isinstance(matrix, np.ndarray):
        return matrix[rows]
    if (n_parts := len(rows) * matrix.shape[1] // _VALUES_PER_COPY) < 4:
        return matrix.take(rows, axis=0)
    copy = np.empty((len(rows), matrix.shape[1]), matrix.dtype)
    parts = zip(np.array_split(rows, n_parts), np.array_split(copy, n_parts), strict=True)
    list(map_ahead(lambda part: matrix.take(part[0], axis=0, out=part[1], mode="wrap"), parts))
    return copy
