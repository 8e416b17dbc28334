"""Scores in NumPy alone, for when loading the kernels would take longer than the scoring.

Every sum is taken in the kernels' order, so the scores are the same to the last bit. A score that is exactly
0 in training is therefore 0 here too.
"""

import numpy as np

from rosenblatt.matrices import Matrix, entries, require_finite
from rosenblatt.predictors.categories import chosen_columns
from rosenblatt.predictors.units import Units
from rosenblatt.scores import within_bounds

_LANES = 4  # float64s in a register


def line_scores(coef: np.ndarray, intercept: np.ndarray, matrix: Matrix) -> np.ndarray:
    """For float64 rows."""
    n_rows, width = matrix.shape
    if not isinstance(matrix, np.ndarray):
        places = entries(matrix)[0] * len(coef) + np.arange(len(coef))[:, None]
        products = coef[:, matrix.indices] * matrix.data
        sums = np.bincount(places.ravel(), products.ravel(), n_rows * len(coef))
        return require_finite(sums.reshape(n_rows, -1) + intercept)
    products = np.multiply(matrix.T[:, :, None], coef.T[:, None, :], order="C")
    long, short = width - width % (4 * _LANES), width - width % _LANES
    a, b, c, d = products[:long].reshape(-1, 4, _LANES, n_rows, len(coef)).sum(axis=0)
    lanes = (a + b) + (c + d)
    for first in range(long, short, _LANES):
        lanes += products[first : first + _LANES]
    halves = lanes[:2] + lanes[2:]
    return require_finite(halves[0] + halves[1] + sum(products[short:]) + intercept)


def bounded(matrix: Matrix, fills: np.ndarray, bounds: np.ndarray) -> Matrix:
    """NaN stays, so that `line_scores` refuses the rows."""
    return within_bounds(matrix, bounds)


def unit_scores(units: Units, matrix: Matrix, statistics: np.ndarray | None) -> np.ndarray:
    """For rows with no NaN."""
    columns, thresholds, weights = units.wiring.columns, units.wiring.thresholds, units.weights
    (n_groups, depth), n_rows = columns.shape, matrix.shape[0]
    if not isinstance(matrix, np.ndarray) or statistics is not None:
        used, columns = units.wiring.tested
        matrix = chosen_columns(matrix, statistics, used)
    holds = np.ascontiguousarray(matrix.T)[columns] > thresholds[:, :, None]
    bits = 2 ** np.arange(depth, dtype=np.uint8)[::-1, None]
    fired = weights[np.arange(n_groups)[:, None], (holds * bits).sum(axis=1, dtype=np.uint8)]
    even, odd = fired[: n_groups // 2 * 2].reshape(-1, 2, n_rows, weights.shape[2]).sum(axis=0)
    return (even + fired[-1] if n_groups % 2 else even) + odd
