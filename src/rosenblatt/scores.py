"""What scores mean. They have a column for each class or, with two classes, one column for the second."""

import copy
import math
from typing import Any

import numpy as np
import scipy

MOST_LOSS = -math.log(np.finfo(float).eps)
"""The most that one row's log loss counts for, as in scikit-learn: about 36."""
_AGAINST = np.array([1.0, -1.0])  # turns a lone score into the log-odds against each class


def count_scores(n_classes: int) -> int:
    return 1 if n_classes == 2 else n_classes


def winners(scores: np.ndarray, zero_fires: bool = False) -> np.ndarray:
    """The class numbers that scores predict. A tie goes to the earlier class, unless a lone 0 fires."""
    scores = _columns(scores)
    if scores.shape[1] > 1:
        return scores.argmax(axis=1)
    return (scores[:, 0] >= 0 if zero_fires else scores[:, 0] > 0).view(np.int8)


def fires_at_zero(estimator: Any) -> bool:
    """Whether a score of exactly 0 predicts the second of two classes."""
    return getattr(estimator, "ties", None) == "positive"


def with_exact_ties(scores: np.ndarray, sizes: np.ndarray, n_features: int) -> np.ndarray:
    """0 where only rounding keeps a score from it. `sizes` are the sums of the sizes of the scores' terms."""
    return np.where(abs(scores) <= (n_features + 2) * np.finfo(float).eps * sizes, 0.0, scores)


def within_bounds(matrix: Any, bounds: np.ndarray) -> Any:
    """A float64 copy, with no value below its column's `bounds[0]` or above its `bounds[1]`."""
    if isinstance(matrix, np.ndarray):
        return np.minimum(np.maximum(matrix, bounds[0]), bounds[1])
    lowest, highest = bounds.take(matrix.indices, axis=1)
    bounded = copy.copy(matrix)  # SciPy's checks of a new matrix would take longer than scoring a row
    bounded.data = np.minimum(np.maximum(matrix.data, lowest), highest)
    # Where 0 lies outside the bounds, the zeros that are not stored have to move too.
    moved = np.flatnonzero((bounds[0] > 0) | (bounds[1] < 0))
    if np.count_nonzero((lowest > 0) | (highest < 0)) < len(moved) * matrix.shape[0]:
        zeros = np.clip(0.0, *bounds)
        rows, columns = np.nonzero(bounded[:, moved].toarray() == 0)
        bounded += scipy.sparse.csr_array((zeros[moved[columns]], (rows, moved[columns])), shape=matrix.shape)
    return bounded


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """A column for each class."""
    scores = _columns(log_odds)
    with np.errstate(over="ignore"):
        if scores.shape[1] == 1:
            return 1 / (1 + np.exp(scores * _AGAINST))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def log_probabilities(log_odds: np.ndarray) -> np.ndarray:
    scores = _columns(log_odds)
    if scores.shape[1] == 1:
        return scipy.special.log_expit(-scores * _AGAINST)
    return scipy.special.log_softmax(scores, axis=1)


def log_losses(log_odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's, up to `MOST_LOSS`."""
    scores = _columns(log_odds)
    if scores.shape[1] == 1:
        against = scores[:, 0] * (1 - 2 * labels)
        losses = np.maximum(against, 0) + np.log1p(np.exp(-abs(against)))  # `logaddexp` takes thrice as long
    else:
        leads = scores - scores.max(axis=1, keepdims=True, initial=-np.inf)
        losses = np.log(np.exp(leads).sum(axis=1)) - leads[np.arange(len(labels)), labels]
    return np.minimum(losses, MOST_LOSS)


def _columns(scores: np.ndarray) -> np.ndarray:
    return scores[:, None] if scores.ndim == 1 else scores
