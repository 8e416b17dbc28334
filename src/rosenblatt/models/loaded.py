"""A model from a file, which predicts without its estimator, and so without scikit-learn."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rosenblatt.models.base import saved
from rosenblatt.models.entries import Entry
from rosenblatt.predictors.base import Predictor
from rosenblatt.predictors.ensemble import EnsemblePredictor, TableNetworks
from rosenblatt.predictors.line import DecimalWeights, LinePredictor, Weights
from rosenblatt.predictors.units import UnitPredictor, Units
from rosenblatt.threads import count_threads


class LoadedModel:
    """It has the estimator's predictor, its settings and its account of the run.

    A subclass for each kind of predictor says what that reads from the file, and builds it.
    """

    _saved: ClassVar[saved.Saved] = saved.MODEL + saved.CLASSIFIER

    n_features_in_: int
    has_probabilities: bool
    predictor_: Predictor

    def __init__(self, entry: Entry, contents: dict[str, Any], build: Callable[[], Any]) -> None:
        """Raise KeyError, TypeError or ValueError if the `contents` of the file do not fit together."""
        self.class_name, self._settings, self._build = entry.class_name, contents["settings"], build
        for name, value in self._settings.items():
            entry.parameters[name].requirement.check(name, value)
        self.ties = self._settings.get("ties", "negative")
        saved.restore(self, {part: contents[part] for part in ("prediction", "run")}, entry.is_numeric)
        self.is_numeric = entry.is_numeric
        self._assemble(contents["prediction"])
        self.has_probabilities &= not entry.is_numeric

    def _assemble(self, prediction: dict[str, Any]) -> None:
        """Set `predictor_` and `has_probabilities`."""
        raise NotImplementedError

    @cached_property
    def estimator(self) -> Any:
        return self._build()

    def get_params(self) -> dict[str, Any]:
        return dict(sorted(self._settings.items()))

    def row_scores(self, matrix: Any) -> np.ndarray:
        """The estimator answers once it is built, and for anything but what an `Encoding` gives."""
        is_encoded = type(matrix) is np.ndarray or getattr(matrix, "format", "") == "csr"
        fits = is_encoded and matrix.dtype == np.float64 and matrix.shape[1:] == (self.n_features_in_,)
        if not (fits and matrix.shape[0]) or "estimator" in vars(self):
            return self.estimator.row_scores(matrix)
        scores = self.predictor_.cold_scores(matrix)
        return scores[:, 0] if scores.shape[1] == 1 else scores


class _LoadedLine(LoadedModel):
    _saved = saved.LINE

    coef_: np.ndarray
    intercept_: np.ndarray

    def _assemble(self, prediction: dict[str, Any]) -> None:
        kind = DecimalWeights if prediction.get("exact_") else Weights
        self.predictor_ = LinePredictor(kind(self.coef_, self.intercept_))
        self.has_probabilities = bool(prediction.get("log_odds"))


class _LoadedUnits(LoadedModel):
    _saved = saved.LEVELS + saved.LINE_AND_UNITS

    line_: Weights
    units_: Units

    def _assemble(self, prediction: dict[str, Any]) -> None:
        self.predictor_ = UnitPredictor(self.line_, self.units_, count_threads(self._settings["n_jobs"]))
        self.has_probabilities = True


class _LoadedEnsemble(_LoadedUnits):
    _saved = saved.NETWORKS

    networks_: TableNetworks | None

    def _assemble(self, prediction: dict[str, Any]) -> None:
        self.predictor_ = EnsemblePredictor(UnitPredictor(self.line_, self.units_), self.networks_)
        self.has_probabilities = True


LOADERS: dict[str, type[LoadedModel]] = {
    "line": _LoadedLine,
    "units": _LoadedUnits,
    "ensemble": _LoadedEnsemble,
}
