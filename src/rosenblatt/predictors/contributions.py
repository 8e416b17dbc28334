"""Split each row's score among its features."""

from typing import NamedTuple

import numpy as np
import scipy

from rosenblatt.matrices import Matrix, entries, is_sparse
from rosenblatt.predictors.line import LinePredictor
from rosenblatt.predictors.units import UnitPredictor

ROWS_AT_ONCE = 2048


class Parts(NamedTuple):
    """The entries of a matrix. Those for the same row and feature add up."""

    rows: np.ndarray
    features: np.ndarray
    amounts: np.ndarray

    def as_matrix(self, shape: tuple[int, int]) -> Matrix:
        return scipy.sparse.csr_array((self.amounts, (self.rows, self.features)), shape=shape)


def line_parts(predictor: LinePredictor, matrix: Matrix, which: np.ndarray) -> tuple[np.ndarray, Parts]:
    """For score `which[i]` of each row i: a baseline, and the features' parts. They add up to the score."""
    rows, features, values = entries(matrix)
    line = predictor.line
    return line.intercept[which], Parts(rows, features, values * line.coef[which[rows], features])


def unit_parts(predictor: UnitPredictor, matrix: Matrix, which: np.ndarray) -> tuple[np.ndarray, Parts]:
    """As `line_parts`, but in the line a feature's part is its weight times its distance from its median.

    In a group of units, each test's part is how far its result moves the mean weight of the units that are
    still possible.
    """
    line, units, wiring = predictor.line, predictor.units, predictor.units.wiring
    intercepts, from_line = line_parts(LinePredictor(line), units.line_inputs(matrix), which)
    (n_groups, depth), (features, shares) = wiring.columns.shape, wiring.features_of_tests
    cells = wiring.cells(matrix, np.arange(len(which), dtype=np.uint32), wiring.statistics(matrix))
    # The path from the root of each group's tree to the unit that fires.
    path = (cells[:, :n_groups, None].astype(np.intp) + 2**depth) >> np.arange(depth, -1, -1)
    path += 2 ** (depth + 1) * (np.arange(n_groups)[:, None] + n_groups * which[:, None, None])
    means = units.running_means.take(path)
    amounts = (shares @ (means[..., 1:] - means[..., :-1]).reshape(len(which), wiring.columns.size).T).T
    at_medians = line.coef[which[:, None], features] * wiring.fills[features]
    rows, places, amounts = entries(amounts - at_medians)
    parts = map(np.concatenate, zip(from_line, (rows, features[places], amounts), strict=True))
    return intercepts + at_medians.sum(axis=1) + means[..., 0].sum(axis=1), Parts(*parts)


def split_scores(predictor: UnitPredictor, matrix: Matrix, which: np.ndarray) -> tuple[np.ndarray, Matrix]:
    """`unit_parts` for any number of rows, as a matrix like theirs."""
    baselines, blocks = [], []
    for first in range(0, len(which), ROWS_AT_ONCE):
        rows = matrix[first : first + ROWS_AT_ONCE]
        own, parts = unit_parts(predictor, rows, which[first : first + ROWS_AT_ONCE])
        baselines.append(own)
        blocks.append(parts.as_matrix(rows.shape))
    whole = scipy.sparse.vstack(blocks, format="csr")
    return np.concatenate(baselines), whole if is_sparse(matrix) else whole.toarray()
