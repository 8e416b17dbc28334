"""Probabilities, for a classifier whose scores are log-odds."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from rosenblatt.models.base.estimator import Classifier
from rosenblatt.scores import log_probabilities, probabilities


def _has_log_odds(model: "LogOddsClassifier") -> bool:
    if not model._log_odds:
        raise AttributeError("This model was saved by a release that gave no probabilities. Train it again.")
    return True


class LogOddsClassifier(Classifier):
    """Adds `predict_proba`, unless `_log_odds` is False, as for a model from a file of format 1."""

    _log_odds = True

    @property
    def has_probabilities(self) -> bool:
        return self._log_odds

    @available_if(_has_log_odds)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`. `predict` gives the likeliest."""
        self._require_fitted()
        return probabilities(self._scores(self._matrix(X, reset=False)))

    @available_if(_has_log_odds)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0."""
        self._require_fitted()
        return log_probabilities(self._scores(self._matrix(X, reset=False)))
