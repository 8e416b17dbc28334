"""Tell copies of a row, which a model could learn by heart, from rows that are equal by chance.

Equal rows are ordinary where the columns have few values, such as sex, class and age band: new rows will
be equal to them too. They are copies where a join, a resampling or a double export has repeated them.
"""

import numpy as np
from scipy import sparse

from rosenblatt.kernels.base.hashing import fill_hashes
from rosenblatt.kernels.base.rows import as_rows
from rosenblatt.matrices import Matrix, read_only
from rosenblatt.training.blocks import Block
from rosenblatt.training.validation.agreement import agreement, strata

FEWEST_REPEATS, LEAST_SHARE = 5, 0.01  # fewer move no measure
MOST_ROWS_EACH = 20  # on average. With more, the rows are the few cells of a cross-table
COMMON_SHARE, COMMON_ROWS = 0.05, 20  # a row as frequent as both, such as one of zeros, is ordinary
BEYOND_CHANCE = 5  # times as many equal pairs as chance gives
LEAST_AGREEMENT = 0.5
_COMPARED_ROWS, _MOST_COMPARED_VALUES = 500, 2**20


def hash_halves(matrix: Matrix, salts: np.ndarray) -> np.ndarray:
    """Two hashes for each row, whose sum depends on nothing but its values and their columns' `salts`."""
    halves = np.empty((matrix.shape[0], 2), np.uint64)
    fill_hashes(as_rows(matrix), read_only(salts), halves)
    return halves


def find_copies(block: Block) -> np.ndarray | None:
    """A number from 0 for each row, which it shares with its copies. None if no rows are copies."""
    halves = hash_halves(block.matrix, np.arange(block.matrix.shape[1]))
    if not often_repeat(hashes := halves.sum(axis=1)):
        return None
    uncommon = ~are_common(hashes)
    keys = np.where(uncommon, hashes, np.arange(len(hashes), dtype=np.uint64))
    _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
    if not often_repeat(keys) or len(keys) > MOST_ROWS_EACH * len(firsts):
        return None
    if agreement(sets, strata(block.labels))[0] < LEAST_AGREEMENT:
        return None  # there is nothing to gain by knowing the row
    # Were the two halves of the columns independent, this many pairs of rows would be equal in both.
    left, right, both = map(_share_of_equal_pairs, (*halves[uncommon].T, hashes[uncommon]))
    return sets if both > BEYOND_CHANCE * left * right or _has_fine_column(block.matrix, firsts) else None


def often_repeat(hashes: np.ndarray) -> bool:
    ordered = np.sort(hashes)
    return int((ordered[1:] == ordered[:-1]).sum()) >= max(FEWEST_REPEATS, LEAST_SHARE * len(hashes))


def are_common(hashes: np.ndarray) -> np.ndarray:
    _, sets, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return (sizes >= max(COMMON_ROWS, COMMON_SHARE * len(hashes)))[sets]


def _share_of_equal_pairs(hashes: np.ndarray) -> float:
    sizes = np.unique(hashes, return_counts=True)[1]
    return float((sizes * (sizes - 1.0)).sum()) / (len(hashes) * (len(hashes) - 1))


def _has_fine_column(matrix: Matrix, distinct: np.ndarray) -> bool:
    """Whether one column of fractions tells most of the `distinct` rows apart, as a measurement does."""
    if matrix.shape[1] * _COMPARED_ROWS > _MOST_COMPARED_VALUES:
        return False
    values = matrix[distinct[:_COMPARED_ROWS]]
    values = np.sort(values.toarray() if sparse.issparse(values) else values, axis=0)
    changes = ((values[1:] > values[:-1]) & (values[1:] != np.rint(values[1:]))).sum(axis=0)
    return bool(changes.max() >= max(len(values) / 2, COMMON_ROWS))
