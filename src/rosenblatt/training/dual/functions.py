"""Kernel functions: the dot product of two rows in a larger space, found without going there."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from rosenblatt.matrices import Matrix
from rosenblatt.training.scaling import Scaling

KernelName = Literal["linear", "poly", "rbf"]

_LOWEST_EXPONENT = -60.0  # lower would give subnormal numbers in float32, which are slow
_NEAR = 0.1  # a kernel learns about as well with a scale that is off by this share


class Metric(NamedTuple):
    """What a kernel takes from the columns' statistics. The weights learned in one set suit no other."""

    scaling: Scaling
    gamma: float

    def is_near(self, other: "Metric") -> bool:
        ours, theirs = (each.scaling.factors * each.gamma**0.5 for each in (self, other))
        shifts = (self.scaling.centres - other.scaling.centres) * ours
        return bool((abs(theirs / ours - 1) <= _NEAR).all() and (abs(shifts) <= _NEAR).all())


@dataclass(frozen=True)
class Similarity:
    """x·z, (gamma x·z + coef0)^degree, or exp(−gamma ‖x − z‖²).

    Examples
    --------
    >>> rows = np.array([[1.0, 0.0], [1.0, 2.0]])
    >>> Similarity("poly", degree=2, gamma=1.0, coef0=1.0).between(rows, rows, squared_lengths(rows))
    array([[ 4.,  4.],
           [ 4., 36.]])
    """

    kernel: KernelName
    degree: int
    gamma: float
    coef0: float

    def between(self, rows: Matrix, others: Matrix, their_lengths: np.ndarray) -> np.ndarray:
        """A row for each of `rows`, and a column for each of `others`, whose squared lengths are given."""
        if self.kernel == "linear":
            return _products(rows, others)
        if self.kernel == "poly":
            values = _products(rows * self.gamma, others)
            values += self.coef0
            return _power(values, self.degree)
        values = _products(rows * (2 * self.gamma), others)
        values -= self.gamma * their_lengths
        values -= self.gamma * squared_lengths(rows)[:, None]
        return np.exp(np.clip(values, _LOWEST_EXPONENT, 0, out=values), out=values)

    def own(self, lengths: Any) -> Any:
        """The similarity to itself of a row with this squared length."""
        if self.kernel == "poly":
            return np.power(self.gamma * lengths + self.coef0, self.degree)
        return lengths if self.kernel == "linear" else np.ones_like(lengths)


def squared_lengths(rows: Matrix) -> np.ndarray:
    return row_norms(rows, squared=True)


def _products(rows: Matrix, others: Matrix) -> np.ndarray:
    if sparse.issparse(rows) or sparse.issparse(others):
        return np.ascontiguousarray(safe_sparse_dot(rows, others.T, dense_output=True))
    return rows @ others.T


def _power(values: np.ndarray, degree: int) -> np.ndarray:
    """By repeated squaring, which is many times faster than `np.power`. It may overwrite `values`."""
    if degree == 1:
        return values
    if degree % 2:
        return np.multiply(values, _power(np.square(values), degree // 2), out=values)
    return _power(np.square(values, out=values), degree // 2)
