"""What the linear models share: weights in the caller's units."""

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.models.base import saved
from rosenblatt.models.base.classifier import Classifier
from rosenblatt.models.base.estimator import Supervised
from rosenblatt.predictors.line import LinePredictor, Weights


class LinearModel(Supervised):
    """A model whose scores are `X @ coef_.T + intercept_`."""

    _saved = saved.LINE

    coef_: np.ndarray
    intercept_: np.ndarray

    def _weights(self) -> Weights:
        return self._fitting_shapes(Weights(np.asarray(self.coef_), np.asarray(self.intercept_)))

    def _fitting_shapes(self, weights: Weights) -> Weights:
        """The kernels trust the shapes, and these may have been set by hand."""
        n_scores = self._n_scores
        if weights.coef.shape != (n_scores, self.n_features_in_) or weights.intercept.shape != (n_scores,):
            raise InputError(
                f"coef must have shape {(n_scores, self.n_features_in_)} and intercept {(n_scores,)}, "
                f"not {weights.coef.shape} and {weights.intercept.shape}."
            )
        return weights

    @property
    def predictor_(self) -> LinePredictor:
        return LinePredictor(self._weights())

    def _adopt(self, weights: Weights) -> None:
        self.coef_, self.intercept_ = weights.require_finite().coef, weights.intercept


class LinearClassifier(Classifier, LinearModel):
    @property
    def threshold_(self) -> np.ndarray:
        """θ in the threshold form, which fires when w·x > θ. It is minus the intercept."""
        return 0.0 - self.intercept_
