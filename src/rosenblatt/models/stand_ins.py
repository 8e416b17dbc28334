"""Saved linear and association models that predict without their estimator, and so without scikit-learn."""

from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from rosenblatt.models.base import saved
from rosenblatt.models.base.plain import line_scores, unit_scores
from rosenblatt.models.entries import Entry
from rosenblatt.scores import with_exact_ties, within_bounds
from rosenblatt.threads import count_threads

MOST_PLAIN_WORK = 2**24  # multiplications and tests in one call, past which the kernels repay their loading
WORK_AT_ONCE = 2**17  # whose products stay in the processor's cache


class StandIn:
    """It has those of the estimator's attributes that prediction and `inspect` read."""

    _saved: ClassVar[saved.Saved] = saved.MODEL + saved.CLASSIFIER

    n_features_in_: int

    def __init__(self, entry: Entry, contents: dict[str, Any], build: Callable[[], Any]) -> None:
        """Raise KeyError, TypeError or ValueError if the `contents` of the file do not fit together."""
        self.class_name, self._settings, self._build = entry.class_name, contents["settings"], build
        for name, value in self._settings.items():
            entry.parameters[name].requirement.check(name, value)
        self.ties, self._is_exact = self._settings.get("ties"), contents["prediction"].get("exact_")
        self.has_probabilities = bool(contents["prediction"].get("log_odds", isinstance(self, SavedUnits)))
        saved.restore(self, {part: contents[part] for part in ("prediction", "run")})

    @cached_property
    def estimator(self) -> Any:
        return self._build()

    def get_params(self) -> dict[str, Any]:
        return dict(sorted(self._settings.items()))

    def decision_function(self, matrix: Any) -> np.ndarray:
        """The estimator answers once it is built, and for anything but what an `Encoding` gives."""
        is_encoded = type(matrix) is np.ndarray or getattr(matrix, "format", "") == "csr"
        fits = is_encoded and matrix.dtype == np.float64 and matrix.shape[1:] == (self.n_features_in_,)
        if not (fits and matrix.shape[0]) or "estimator" in vars(self):
            return self.estimator.decision_function(matrix)
        n_rows, work = matrix.shape[0], self._work(matrix)
        scores = None
        if work <= MOST_PLAIN_WORK:
            size = max(WORK_AT_ONCE * n_rows // (work + 1), 1)
            with np.errstate(all="ignore"):
                if size >= n_rows:
                    scores = self._plain_scores(matrix)
                else:
                    blocks = (matrix[first : first + size] for first in range(0, n_rows, size))
                    scores = np.concatenate(list(map(self._plain_scores, blocks)))
        if scores is None or not np.isfinite(scores).all():
            from rosenblatt.training.blocks import explain_non_finite

            with explain_non_finite(matrix):
                scores = self._compiled(matrix)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _work(self, matrix: Any) -> int:
        raise NotImplementedError

    def _plain_scores(self, matrix: Any) -> np.ndarray:
        raise NotImplementedError

    def _compiled(self, matrix: Any) -> np.ndarray:
        raise NotImplementedError


class SavedLine(StandIn):
    _saved = saved.LINE

    coef_: np.ndarray
    intercept_: np.ndarray

    def _work(self, matrix: Any) -> int:
        return matrix.size * len(self.coef_)

    def _plain_scores(self, matrix: Any) -> np.ndarray:
        return self._scores_by(line_scores, matrix)

    def _compiled(self, matrix: Any) -> np.ndarray:
        from rosenblatt.training.weights import Weights

        return self._scores_by(lambda coef, intercept, rows: Weights(coef, intercept).scores(rows), matrix)

    def _scores_by(self, line: Callable[..., np.ndarray], matrix: Any) -> np.ndarray:
        scores = line(self.coef_, self.intercept_, matrix)
        if not (self._is_exact and np.isfinite(scores).all()):
            return scores
        sizes = line(abs(self.coef_), abs(self.intercept_), abs(matrix))
        return with_exact_ties(scores, sizes, matrix.shape[1])


def _wiring(columns: np.ndarray, thresholds: np.ndarray, fills: np.ndarray) -> SimpleNamespace:
    if ((columns < 0) | (columns >= len(fills))).any():
        raise ValueError("tests a column that the model lacks")
    return SimpleNamespace(columns=columns, thresholds=thresholds, fills=fills)


def _units(
    wiring: SimpleNamespace, weights: np.ndarray, counts: np.ndarray, bounds: np.ndarray
) -> SimpleNamespace:
    if not 2 <= weights.shape[1] == 2 ** wiring.columns.shape[1] <= 256:
        raise ValueError("has weights that do not fit its tests")
    if len(bounds) != 2:
        raise ValueError("has bounds that do not fit its columns")
    weights = weights.astype(np.float32, copy=False)
    return SimpleNamespace(wiring=wiring, weights=weights, counts=counts, bounds=bounds)


class SavedUnits(StandIn):
    _saved = saved.line_and_units(SimpleNamespace, _units, _wiring)

    line_: SimpleNamespace
    units_: SimpleNamespace

    def _work(self, matrix: Any) -> int:
        (n_groups, _, n_scores), n_tests = self.units_.weights.shape, self.units_.wiring.columns.size
        return matrix.size * n_scores + matrix.shape[0] * (n_tests + n_groups * n_scores)

    def _plain_scores(self, matrix: Any) -> np.ndarray:
        line, units = self.line_, self.units_
        return line_scores(line.coef, line.intercept, within_bounds(matrix, units.bounds)) + unit_scores(
            units.wiring.columns, units.wiring.thresholds, units.weights, matrix
        )

    @cached_property
    def _for_kernels(self) -> tuple[Any, Any]:
        from rosenblatt.training.association.units import Units
        from rosenblatt.training.association.wiring import Wiring
        from rosenblatt.training.weights import Weights

        units, wiring = self.units_, Wiring(**vars(self.units_.wiring))
        return Weights(**vars(self.line_)), Units(wiring, units.weights, units.counts, units.bounds)

    def _compiled(self, matrix: Any) -> np.ndarray:
        from rosenblatt.training.association.units import score_with_units

        return score_with_units(*self._for_kernels, count_threads(self._settings["n_jobs"]), matrix)

    def split_scores(self, matrix: Any, which: np.ndarray) -> tuple[np.ndarray, Any]:
        from rosenblatt.training.association.contributions import split_scores

        return split_scores(*self._for_kernels, matrix, which)


STAND_INS: dict[str, type[StandIn]] = {"line": SavedLine, "units": SavedUnits}
