"""Association units and a network for tables, for a numeric target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.models.entries.ensemble import ENTRY
from rosenblatt.models.families.ensemble import EnsembleModel
from rosenblatt.models.regressors.base import Regressor


@dataclass(kw_only=True, eq=False, repr=False)
class EnsembleRegressor(Regressor, EnsembleModel):
    """The most accurate model for a numeric target. It needs no tuning.

    Its predictions are a blend of those of `AssociationRegressor` and of a network with three hidden layers.
    The settings and attributes are those of `EnsemblePerceptron`, less `class_weight` and `classes_`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(1000, random_state=0)
    >>> EnsembleRegressor().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9
    True
    """

    categorical_features: Any = "from_dtype"
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _entry = ENTRY.for_numbers

    def _convert(self, factor: float, offset: float) -> None:
        self.line_, self.units_ = self.line_.converted(factor, offset), self.units_.times(factor)
        self.networks_ = self.networks_ and self.networks_.times(factor)
