"""The first layer of the network for tables, at the cost of two rows of weights for each number.

A number is told by ramps, each rising from 0 to 1 between two of its quantiles. So all the ramps below its
own are 1, and their weights can be summed beforehand. `follows[k]` says whether input k is the ramp after
input k - 1. A row then stores, for each number, the two running sums between which it lies.
"""

import numpy as np

from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.base.rows import Csr


@inlined
def _add(total: np.ndarray, factor: np.float32, values: np.ndarray) -> None:
    for unit in range(len(total)):
        total[unit] += factor * values[unit]


@kernel
def add_products(
    rows: Csr, chosen: np.ndarray, follows: np.ndarray, weights: np.ndarray, products: np.ndarray
) -> None:
    """Add the `chosen` rows times the `weights`, which become their running sums. All are float32."""
    for k in range(1, len(weights)):
        if follows[k]:
            _add(weights[k], np.float32(1), weights[k - 1])
    for position in range(len(chosen)):
        i = chosen[position]
        for place in range(rows.indptr[i], rows.indptr[i + 1]):
            _add(products[position], rows.data[place], weights[rows.indices[place]])


@kernel
def fill_transposed_products(
    rows: Csr, chosen: np.ndarray, follows: np.ndarray, gradients: np.ndarray, products: np.ndarray
) -> None:
    """The transpose of the `chosen` rows, times `gradients`. The `products` come as zeros."""
    for position in range(len(chosen)):
        i = chosen[position]
        for place in range(rows.indptr[i], rows.indptr[i + 1]):
            _add(products[rows.indices[place]], rows.data[place], gradients[position])
    for k in range(len(products) - 1, 0, -1):
        if follows[k]:
            _add(products[k - 1], np.float32(1), products[k])
