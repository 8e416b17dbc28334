"""Association units and a multilayer perceptron made for tables, which err in different places."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rosenblatt.models.base.classifier import LogOddsClassifier
from rosenblatt.models.entries.ensemble import ENTRY
from rosenblatt.models.families.ensemble import EnsembleModel


@dataclass(kw_only=True, eq=False, repr=False)
class EnsemblePerceptron(LogOddsClassifier, EnsembleModel):
    """The most accurate model for tables, with calibrated probabilities. It needs no tuning.

    Its scores are a blend of those of `AssociationPerceptron` and of a network with three hidden layers,
    weighed on validation rows. NaN is allowed. It has no `partial_fit`, and needs its rows in memory.

    Parameters
    ----------
    categorical_features : mask, positions, names, "from_dtype" or None, default="from_dtype"
        As in `AssociationPerceptron`.
    class_weight : dict or "balanced", optional
        Multiplies the loss of a class's rows, and so the odds that `predict_proba` gives that class.
    n_jobs : int or None, default=-1
        With two threads or more, the members train side by side. The result does not depend on it.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    line_, units_
        As in `AssociationPerceptron`, times that member's factor.
    networks_ : TableNetworks or None
        One network or, for a small table, one for each fold. Under 20 rows there is none.
    classes_ : ndarray
    n_iter_, history_, stop_reason_
        Those of the units.
    converged_ : bool
        Whether the model gets every training row right.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(600, noise=0.2, random_state=0)
    >>> EnsemblePerceptron().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.94
    True
    """

    categorical_features: Any = "from_dtype"
    class_weight: dict[Any, float] | Literal["balanced"] | None = None
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _entry = ENTRY
