"""Monotone effects for units: in each group, passing a test of such a column never counts against a row."""

import numpy as np

from rosenblatt.kernels.association.monotone import pool_violators
from rosenblatt.predictors.wiring import Wiring

FINAL_SWEEPS = 30


def signs_of_tests(wiring: Wiring, directions: np.ndarray) -> np.ndarray:
    """The direction of each. A test for a missing value has none, and nor has one of a target encoding."""
    by_column = np.r_[directions, np.zeros(wiring.n_columns - len(directions))]
    return np.where(np.isnan(wiring.thresholds), 0, by_column[wiring.columns]).astype(np.int64)


def in_order(tables: np.ndarray, rates: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Weights near these that are exactly in order: halfway between the least above and the most below."""
    pooled, cells = np.array(tables, np.float32, order="C"), np.arange(tables.shape[1])
    for _ in range(FINAL_SWEEPS):
        pool_violators(pooled, rates, signs)
    upper = lower = pooled[..., 0]
    for level, sign in enumerate(signs.T):
        bit = len(cells) >> (level + 1)
        side = np.outer(sign, np.where(cells & bit, 1, -1))  # 1 for the unit that has to be the higher
        upper = np.where(side > 0, np.maximum(upper, upper[:, cells ^ bit]), upper)
        lower = np.where(side < 0, np.minimum(lower, lower[:, cells ^ bit]), lower)
    return ((upper + lower) / 2)[..., None]
