"""Hash rows, to find those that are equal."""

import numpy as np

from rosenblatt.kernels.base.compiler import kernel
from rosenblatt.kernels.base.rows import RowArrays, entry, span

_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_HALF = np.uint64(32)


@kernel
def fill_hashes(rows: RowArrays, salts: np.ndarray, halves: np.ndarray) -> None:
    """`halves[i]` (uint64) gets a hash of each half of row i, in which column j is known by `salts[j]`."""
    middle = len(salts) // 2
    for i in range(len(halves)):
        start, stop = span(rows, i)
        left = right = np.uint64(0)
        for place in range(start, stop):
            j, value = entry(rows, i, place)
            bits = np.float64(value).view(np.uint64) + np.uint64(salts[j]) * _ODD
            bits = (bits ^ (bits >> _HALF)) * _OTHER_ODD
            bits = (bits ^ (bits >> _HALF)) * np.uint64(value != 0)  # as if a zero were not stored
            left, right = (left + bits, right) if j < middle else (left, right + bits)
        halves[i, 0], halves[i, 1] = left, right
