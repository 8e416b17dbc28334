"""Association units for a numeric target."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from rosenblatt.models.entries.association import ENTRY
from rosenblatt.models.families.units import UnitModel
from rosenblatt.models.regressors.base import OnlineRegressor


@dataclass(kw_only=True, eq=False, repr=False)
class AssociationRegressor(OnlineRegressor, UnitModel):
    """Predicts a number from a table, as boosted trees do. It needs no pipeline and no tuning.

    The units and the line beside them learn by the delta rule. NaN is allowed in `X`, and a few wild targets
    are left out, with a warning. The settings and attributes are those of `AssociationPerceptron`, less
    `class_weight` and `classes_`. `history_` and `converged_` are as in `LinearRegressor`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(2000, random_state=0)
    >>> AssociationRegressor().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.9
    True
    """

    n_units: int | Literal["auto"] = "auto"
    depth: int | Literal["auto"] = "auto"
    categorical_features: Any = "from_dtype"
    monotonic_cst: Any = None
    max_iter: int = 12
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _entry = ENTRY.for_numbers

    def _convert(self, factor: float, offset: float) -> None:
        self.line_, self._memory = (
            self.line_.converted(factor, offset),
            self._memory.converted(factor, offset),
        )
        self.units_ = self.units_.times(factor)
        if self._last_tables is not None:
            self._last_tables = factor * self._last_tables
        if self._early is not None:
            self._early = replace(self._early, labels=factor * self._early.labels + offset)
