"""What the models for tables share: they take gaps and categories."""

from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from rosenblatt.errors import InputError
from rosenblatt.features import Features
from rosenblatt.matrices import Matrix, explain_non_finite
from rosenblatt.messages import Setting
from rosenblatt.models.base import saved
from rosenblatt.models.base.estimator import Supervised
from rosenblatt.models.base.levels import ColumnLevels
from rosenblatt.training.association.inputs import refuse_infinity
from rosenblatt.training.sources import Source


class TabularModel(Supervised):
    _saved = saved.LEVELS
    _reads_features = True
    least_gap_share = 0.0  # a unit can use even one gap

    categorical_features: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit_source(
        self, source: Source, classes: np.ndarray | None, features: Features | None = None, **how: Any
    ) -> Any:
        if not (self.categorical_features is None or isinstance(self.categorical_features, str)):
            raise InputError(
                Setting("categorical_features"),
                " is for a matrix. For a table, pass ",
                Setting("categorical"),
                ".",
            )
        self._levels: ColumnLevels | None = None
        return super().fit_source(source, classes, features, **how)

    def _matrix(self, X: Any, *, reset: bool) -> Matrix:
        if reset:
            self._levels = ColumnLevels.of(X, self.categorical_features)
        if self._levels is None:
            return refuse_infinity(super()._matrix(X, reset=reset))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return refuse_infinity(self._levels.encode(X))

    def _described(self, features: Features | None) -> Features | None:
        return features if self._levels is None else self._levels.features

    def _scores(self, matrix: Matrix) -> np.ndarray:
        with explain_non_finite(None):  # NaN is never the cause
            return self.predictor_.scores(matrix)
