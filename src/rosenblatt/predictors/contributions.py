"""Split each row's score among its features."""

import numpy as np
import scipy

from rosenblatt.matrices import Matrix, is_sparse
from rosenblatt.predictors.units import UnitPredictor, Units

ROWS_AT_ONCE = 2048
_LEAST_COUNT = 1e-3  # so that units which no sampled row fired have a mean too


def split_scores(predictor: UnitPredictor, matrix: Matrix, which: np.ndarray) -> tuple[np.ndarray, Matrix]:
    """For score `which[i]` of each row i: a baseline, and a part for each feature. They add up to the score.

    In the line, a feature's part is its weight times its distance from its median. In a group of units, each
    test's part is how far its result moves the mean weight of the units that are still possible. A test
    of a category's statistic counts for its first feature, and that of a pair half for each.
    """
    line, units = predictor.line, predictor.units
    fills, means = units.wiring.fills, _running_means(units)
    baselines = line.intercept + line.coef @ fills + means[0].sum(axis=(0, 1))
    blocks = []
    for first in range(0, len(which), ROWS_AT_ONCE):
        rows, scores = matrix[first : first + ROWS_AT_ONCE], which[first : first + ROWS_AT_ONCE]
        medians = scipy.sparse.csr_array(np.ones((len(scores), 1))) @ scipy.sparse.csr_array(fills[None])
        parts = (scipy.sparse.csr_array(units.line_inputs(rows)) - medians).tocoo()
        parts.data *= line.coef[scores[parts.row], parts.col]
        blocks.append(parts.tocsr() + _unit_parts(units, means, rows, scores))
    whole = scipy.sparse.vstack(blocks, format="csr")
    return baselines[which], whole if is_sparse(matrix) else whole.toarray()


def _running_means(units: Units) -> list[np.ndarray]:
    """Entry l holds, for each group and each result of its first l tests, the mean weight in those rows."""
    counts = units.counts[..., None] + _LEAST_COUNT
    means = [units.weights.astype(np.float64)]
    while counts.shape[1] > 1:
        sums, counts = means[0] * counts, counts[:, ::2] + counts[:, 1::2]
        means.insert(0, (sums[:, ::2] + sums[:, 1::2]) / counts)
    return means


def _unit_parts(units: Units, means: list[np.ndarray], matrix: Matrix, which: np.ndarray) -> Matrix:
    wiring, columns, depth = units.wiring, units.wiring.columns, len(means) - 1
    cells = wiring.cells(matrix, np.arange(len(which), dtype=np.uint32), wiring.statistics(matrix))
    cells = cells[:, : len(columns)].astype(int)
    groups = np.arange(len(columns))
    path = [each[groups, cells >> (depth - level), which[:, None]] for level, each in enumerate(means)]
    moves = np.diff(np.stack(path, axis=2)).reshape(len(which), columns.size)
    owners = np.column_stack([columns.ravel()] * 2)
    if wiring.categories is not None:
        further = owners[:, 0] >= matrix.shape[1]
        owners[further] = wiring.categories.first_features(owners[further, 0] - matrix.shape[1])
    halves = np.full(owners.size, 0.5), (np.arange(columns.size).repeat(2), owners.ravel())
    return scipy.sparse.csr_array(moves) @ scipy.sparse.csr_array(
        halves, shape=(columns.size, matrix.shape[1])
    )
