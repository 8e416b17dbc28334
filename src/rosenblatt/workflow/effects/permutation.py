"""Permutation importance, for any model that can score rows with some features changed."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


def permutation_importances(
    matrix: Any, scores: np.ndarray, scores_with: Callable[[slice, Any], np.ndarray], spans: Iterable[slice]
) -> np.ndarray:
    """For each span of features, the root mean square change in the scores when the rows trade its values.

    `scores_with` gives the scores if a span had other values.
    """
    order = shuffled_rows(len(scores))
    return np.array([size_of(scores_with(span, matrix[:, span][order]) - scores) for span in spans])


def shuffled_rows(n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n_rows)


def size_of(change: np.ndarray) -> float:
    return float(np.sqrt(np.square(centred(change)).mean()))


def centred(by_class: np.ndarray) -> np.ndarray:
    """Raising every class's score alike changes no prediction."""
    return by_class - by_class.mean(axis=1, keepdims=True) if by_class.shape[1] > 1 else by_class
