"""The limits beyond which a number is wild, like a depth of 31.8 among depths of 1 to 8.

A class's probability cannot go far wrong, but a predicted number can. So there a wild cell counts as missing.
"""

import numpy as np
import polars as pl

from rosenblatt.tables.parse.cells import spread

FEWEST_VALUES, FEWEST_DISTINCT, SAMPLED_ROWS = 30, 10, 50_000
ROWS_FOR_EACH_WILD = 200
REACH = 1.5  # times the range of the sound values, beyond either end of it


def find_limits(values: pl.Series, targets: np.ndarray) -> tuple[float, ...]:
    """A floor and a ceiling, or nothing if the values are too few to tell.

    A far value is sound if its row's target is far out too, as with a large country's people and product.
    """
    numbers = spread(values, SAMPLED_ROWS).to_numpy()
    ordered = np.sort(numbers)[: np.count_nonzero(numbers == numbers)]
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(ordered) < FEWEST_VALUES or len(distinct) < 2:
        return ()
    rows = 2 + len(ordered) // ROWS_FOR_EACH_WILD
    steps = min(rows, len(distinct) // FEWEST_DISTINCT)
    low, high = min(ordered[rows], distinct[steps]), max(ordered[-1 - rows], distinct[-1 - steps])
    while True:
        limits = _around(low, high)
        within = distinct[
            np.searchsorted(distinct, limits[0]) : np.searchsorted(distinct, limits[1], "right")
        ]
        if (low, high) == (within[0], within[-1]):
            break
        low, high = within[0], within[-1]
    if len(within) < len(distinct):
        far = spread(pl.Series(targets), SAMPLED_ROWS).to_numpy()[(numbers < low) | (numbers > high)]
        least, most = np.quantile(targets, [0.02, 0.98])
        if not least <= np.median(far) <= most:
            return _around(distinct[0], distinct[-1])
    return limits


def _around(low: float, high: float) -> tuple[float, ...]:
    low, high = float(low), float(high)
    return max(low - REACH * (high - low), -1e308), min(high + REACH * (high - low), 1e308)
