"""Prediction intervals, by split conformal prediction with errors scaled by their usual size.

That size is a function of the prediction, so that cheap and dear houses are both covered.
"""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting

USUAL_COVERAGE = 0.9
ROWS_A_KNOT, MOST_KNOTS = 60, 12
LEAST_SPREAD = 1e-3  # of the widest, so that a stretch with no errors can still be given an interval
MOST_SCORES, N_FOLDS = 999, 5


@dataclass(frozen=True, eq=False)
class Intervals:
    """At each of the `knots`, which are predictions, nine errors in ten are below its entry of `spreads`.

    `scores` are the held-out rows' errors over their spreads, sorted. Past `MOST_SCORES` they are quantiles.
    """

    knots: np.ndarray
    spreads: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, predictions: np.ndarray, truth: np.ndarray) -> Self:
        """From rows that the model did not learn from. No row is scored by spreads that it helped to set."""
        errors = abs(truth - predictions)
        n_knots = min(max(len(errors) // ROWS_A_KNOT, 1), MOST_KNOTS)
        scores, whole = np.empty(len(errors)), _spreads(predictions, errors, n_knots)
        for own in _folds(len(errors)):
            knots, spreads = _spreads(predictions[~own], errors[~own], n_knots) if n_knots > 1 else whole
            scores[own] = errors[own] / np.interp(predictions[own], knots, spreads)
        return cls(*whole, _quantiles(scores, min(len(scores), MOST_SCORES)))

    def widened_for(self, predictions: np.ndarray, truth: np.ndarray) -> Self:
        """For the fit on all rows, which saw these. Where most targets are 0, a small shift misses them."""
        scores = abs(truth - predictions) / np.interp(predictions, self.knots, self.spreads)
        return replace(self, scores=np.maximum(self.scores, _quantiles(scores, len(self.scores))))

    def can_reach(self, coverage: float) -> bool:
        return self._rank(coverage) <= len(self.scores)

    def _rank(self, coverage: float) -> int:
        return max(math.ceil(round(coverage * (len(self.scores) + 1), 9)), 1)

    def check(self, coverage: float, name: str = "coverage") -> None:
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise InputError(Setting(name), f" is a share between 0 and 1, such as 0.9, not {coverage!r}.")
        if not self.can_reach(coverage):
            most = math.floor(1000 * len(self.scores) / (len(self.scores) + 1)) / 1000
            cure = "" if len(self.scores) == MOST_SCORES else " For more, train on more rows."
            raise InputError("The held-out rows allow ", Setting(name), f" up to {most:g}.{cure}")

    def half_widths(self, predictions: np.ndarray, coverage: float) -> np.ndarray:
        self.check(coverage)
        return self.scores[self._rank(coverage) - 1] * np.interp(predictions, self.knots, self.spreads)

    def around(self, predictions: np.ndarray, coverage: float) -> np.ndarray:
        """A row for each prediction, with its lower and its upper end."""
        return predictions[:, None] + self.half_widths(predictions, coverage)[:, None] * [-1, 1]

    def to_json(self) -> dict[str, list[float]]:
        return {name: own.tolist() for name, own in vars(self).items()}

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        """Raise KeyError, TypeError or ValueError on anything that `to_json` would not write."""
        knots, spreads, scores = arrays = [
            np.array(saved[name], float) for name in ("knots", "spreads", "scores")
        ]
        if not all(own.ndim == 1 and len(own) and np.isfinite(own).all() for own in arrays):
            raise ValueError("intervals")
        in_order = (np.diff(knots) > 0).all() and (np.diff(scores, prepend=0) >= 0).all()
        if not (in_order and len(knots) == len(spreads) and spreads.min() > 0):
            raise ValueError("intervals")
        return cls(knots, spreads, scores)


def coverage_apart(predictions: np.ndarray, truth: np.ndarray) -> float | None:
    """The share of the rows within intervals that were set by the other rows alone. None if too few."""
    covered = 0
    for own in _folds(len(truth)):
        if own.all() or not (found := Intervals.of(predictions[~own], truth[~own])).can_reach(USUAL_COVERAGE):
            return None
        widths = found.half_widths(predictions[own], USUAL_COVERAGE)
        covered += int((abs(truth - predictions)[own] <= widths).sum())
    return covered / len(truth)


def _quantiles(scores: np.ndarray, count: int) -> np.ndarray:
    ranks = np.ceil(np.arange(1, count + 1) * (len(scores) + 1) / (count + 1)).astype(int)
    return np.sort(scores)[ranks.clip(max=len(scores)) - 1]


def _folds(n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n_rows) % N_FOLDS == np.arange(N_FOLDS)[:, None]


def _spreads(predictions: np.ndarray, errors: np.ndarray, n_knots: int) -> tuple[np.ndarray, np.ndarray]:
    parts = np.array_split(np.argsort(predictions), n_knots)
    knots = np.array([predictions[own[len(own) // 2]] for own in parts])
    spreads = np.array([np.sort(errors[own])[int(USUAL_COVERAGE * (len(own) - 1) + 0.5)] for own in parts])
    knots, firsts = np.unique(knots, return_index=True)
    spreads = np.maximum.reduceat(spreads, firsts)
    return knots, np.maximum(spreads, LEAST_SPREAD * spreads.max() or 1.0)
