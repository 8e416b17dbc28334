"""Move the units' weights toward the order that monotone effects call for."""

import numpy as np

from rosenblatt.kernels.base.compiler import kernel


@kernel
def pool_violators(weights: np.ndarray, rates: np.ndarray, signs: np.ndarray) -> None:
    """Where two units differ in one test and are out of order, move both to one weight between theirs.

    `signs` has the direction of each group's tests, or 0. A unit with a higher rate has fewer rows, and so
    moves further. One call leaves some disorder among the tests, which further calls wear down.
    """
    (n_groups, depth), n_cells = signs.shape, weights.shape[1]
    for group in range(n_groups):
        for level in range(depth):
            sign, bit = signs[group, level], n_cells >> (level + 1)
            for low in range(n_cells if sign else 0):
                high = low | bit
                gap = weights[group, low, 0] - weights[group, high, 0]
                if gap * sign > 0:
                    share = rates[group, low, 0] / (rates[group, low, 0] + rates[group, high, 0])
                    weights[group, low, 0] = weights[group, high, 0] = weights[group, low, 0] - share * gap
