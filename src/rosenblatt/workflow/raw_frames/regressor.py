"""`train` as a scikit-learn regressor."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import RegressorMixin

from rosenblatt.models.base.labels import as_numbers
from rosenblatt.tables.transformer import with_column
from rosenblatt.workflow.raw_frames.trained import TrainedEstimator


@dataclass(eq=False, repr=False)
class TableRegressor(RegressorMixin, TrainedEstimator):
    """A scikit-learn regressor for a raw pandas or Polars frame, with strings, dates, text and gaps.

    It fits what `train` would. Its parameters and attributes are those of `TableClassifier`, less
    `class_weight` and `classes_`.

    Parameters
    ----------
    holdout : float, default 0
        The share of the rows that sets the intervals of `predict_interval`, such as 0.2. That takes a second
        fit, without those rows.

    Examples
    --------
    >>> flats = {"size": ["40 m2", "60 m2", "80 m2", "100 m2"]}
    >>> TableRegressor().fit(flats, [800, 1200, 1600, 2000]).predict({"size": "70 m2"}).round()
    array([1400.])
    """

    _: KW_ONLY
    holdout: float = 0.0

    _task = "regression"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on a table of features. A row whose `sample_weight` is 0 is left out."""
        features = self._read(X)
        table, numbers, weight = self._weighted(features, as_numbers(y, len(features)), sample_weight)
        name = getattr(y, "name", None)
        table, target = with_column(table, name if isinstance(name, str) else "target", pl.Series(numbers))
        self._adopt(self._train(table, target, weight, holdout=self.holdout), X, features, weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row. Columns match by name."""
        return self._scores(X)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """For each row, a lower and an upper end, as `TableModel.predict_interval` gives them."""
        predictions = self._scores(X)
        return self.model_.require_intervals().around(predictions, coverage)
