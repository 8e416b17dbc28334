"""What the line beside the units sees of a row: no gaps, and no value far from the others in its column.

The line and the thresholds see NaN as the column's median; a unit can also ask for it. The tail of a column
is left to the units, whose tests cannot extrapolate.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from rosenblatt.matrices import (
    Matrix,
    dense_columns,
    explain_non_finite,
    sample_rows,
    stored_values,
)
from rosenblatt.predictors.compiled import bounded
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.columns import robust_stats
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.scaling import ColumnStats


def count_non_zero(matrix: Matrix) -> np.ndarray:
    """For each column. NaN counts."""
    if sparse.issparse(matrix):
        return np.bincount(matrix.indices[matrix.data != 0], minlength=matrix.shape[1])
    return np.count_nonzero(matrix, axis=0)


def find_fills(block: Block) -> np.ndarray:
    """Each column's median in a sample, or 0 if it is mostly 0 or has no number."""
    sample = block.matrix[sample_rows(block.matrix, TUNING.median_rows)]
    filled = np.flatnonzero(2 * count_non_zero(sample) > sample.shape[0])
    values = np.sort(dense_columns(sample, filled).T.copy())  # NaN goes last
    fills = np.zeros(sample.shape[1])
    fills[filled] = values[np.arange(len(filled)), np.count_nonzero(values == values, axis=1) // 2]
    return np.nan_to_num(fills)


def refuse_infinity(matrix: Matrix) -> Matrix:
    values = stored_values(matrix)
    with np.errstate(all="ignore"):
        if np.isfinite(values.sum()) or not np.isinf(values).any():
            return matrix
    with explain_non_finite(bounded(matrix, np.zeros(matrix.shape[1]), no_bounds(matrix.shape[1]))):
        raise FloatingPointError


def bounded_stats(
    fills: np.ndarray, bounds: np.ndarray, earlier: ColumnStats | None, block: Block
) -> ColumnStats:
    if np.isfinite(bounds).any() or np.isnan(stored_values(block.matrix).max(initial=0)):
        block = block.with_matrix(bounded(block.matrix, fills, bounds))
    return robust_stats(block, earlier)


def no_bounds(width: int) -> np.ndarray:
    return np.repeat([[-np.inf], [np.inf]], width, axis=1)


@dataclass(frozen=True, eq=False)
class BoundedInputs(Inputs):
    fills: np.ndarray = field(kw_only=True)
    bounds: np.ndarray = field(kw_only=True)

    def gather(self, block: Block, rows: np.ndarray) -> Block:
        weights = None if block.weights is None else block.weights[rows]
        chosen = Block(bounded(block.matrix, self.fills, self.bounds, rows), block.labels[rows], weights)
        return super().gather(chosen, np.arange(len(rows), dtype=np.uint32))
