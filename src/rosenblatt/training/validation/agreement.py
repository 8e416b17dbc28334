"""How far rows that belong together share their labels."""

import math

import numpy as np

N_BANDS, _SAMPLED_LABELS = 4, 4096


def band_limits(numbers: np.ndarray) -> np.ndarray:
    """The values of a numeric target above which its quarters begin."""
    sample = numbers[:: len(numbers) // _SAMPLED_LABELS + 1]
    return np.unique(np.quantile(sample, np.arange(1, N_BANDS) / N_BANDS, method="lower"))


def strata(labels: np.ndarray) -> np.ndarray:
    """The class numbers themselves. A numeric target's quarters stand in for classes.

    >>> strata(np.array([9.0, 1.0, 5.0, 3.0])).tolist()
    [3, 0, 2, 1]
    """
    return np.searchsorted(band_limits(labels), labels) if labels.dtype.kind == "f" else labels


def agreement(groups: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """How often two rows of a group share a label, from 0 by chance to 1 always, and its error by chance.

    Both are numbered from 0. Where nine rows in ten have their group's label, of two, it is 0.64.

    >>> agreement(np.array([0, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 1]))
    (1.0, 0.707...)
    """
    shares, others = np.bincount(labels) / len(labels), np.bincount(groups)[groups] - 1
    if not others.any() or (chance := np.square(shares).sum()) == 1:
        return 0.0, 0.0
    _, cells, alike = np.unique(groups * len(shares) + labels, return_inverse=True, return_counts=True)
    alike, others = alike[cells][others > 0] - 1, others[others > 0]
    error = math.sqrt(2 * (1 / others).sum()) / len(others)
    return float((np.mean(alike / others) - chance) / (1 - chance)), error
