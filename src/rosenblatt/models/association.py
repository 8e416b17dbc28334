"""Rosenblatt's own design: a fixed layer of association units before the weights that learn."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rosenblatt.models.base.classifier import LogOddsClassifier
from rosenblatt.models.base.online import OnlineClassifier
from rosenblatt.models.entries.association import ENTRY
from rosenblatt.models.families.units import UnitModel


@dataclass(kw_only=True, eq=False, repr=False)
class AssociationPerceptron(LogOddsClassifier, OnlineClassifier, UnitModel):
    """A perceptron for tables that a line cannot fit, with probabilities. It needs no pipeline and no tuning.

    Each association unit fires when a few tests such as `x3 > 41.5` come out a certain way. The units are
    wired once, from a sample. Then their weights and a line's are learned by the rule of `Perceptron`.
    NaN is allowed: a unit can test for it, and elsewhere it counts as the column's median.

    Parameters
    ----------
    n_units : int or "auto", default="auto"
        How many units fire for a row. Each belongs to a group of 2^depth, which share their tests.
        "auto" is 256, or 128 past 50,000 rows, or fewer for hundreds of classes.
    depth : int or "auto", default="auto"
        The tests in a group, up to 8. "auto" is from 4 to 8, by the numbers of rows and classes.
    categorical_features : mask, positions, names, "from_dtype" or None, default="from_dtype"
        The columns of categories, which may hold codes or strings. "from_dtype" is those of a pandas or
        Polars frame that have a categorical type. NaN, a negative code and an unseen level count as missing.
    monotonic_cst : list of 1, -1 and 0, or a dict from names to those, optional
        With two classes: 1 for a column whose rise may never lower the probability of `classes_[1]`, and -1
        for one whose rise may never raise it.
    max_iter : int, default=12
        The most epochs. Validation rows choose how many, and then all the rows are learned from.
    class_weight : dict or "balanced", optional
        Multiplies the step for a class's rows, and so the odds that `predict_proba` gives that class.
    n_jobs : int, optional
        Threads for a large matrix; -1 uses every core. The result does not depend on it.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    units_ : Units
        Test `l` of group `g` holds where column `wiring.columns[g, l]` is above `wiring.thresholds[g, l]`,
        or is missing if that is NaN. The results are the bits of `u`, highest first, and `weights[g, u]`
        adds to the scores.
    line_ : Weights
        `X.clip(*units_.bounds) @ line_.coef.T + line_.intercept` is the rest of the scores.
    classes_ : ndarray
    n_iter_ : int
    history_ : record array
        `epoch`, `mistakes`, `updates` and `accuracy` for each epoch on all the rows.
    converged_ : bool
        Whether the model gets every training row right.
    stop_reason_ : {"no_improvement", "early_stopping", "max_iter", "partial_fit"}
        "early_stopping" means that validation rows chose how many epochs all the rows get.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> AssociationPerceptron().fit(X, [0, 1, 1, 0]).predict(X)
    array([0, 1, 1, 0])
    """

    n_units: int | Literal["auto"] = "auto"
    depth: int | Literal["auto"] = "auto"
    categorical_features: Any = "from_dtype"
    monotonic_cst: Any = None
    max_iter: int = 12
    class_weight: dict[Any, float] | Literal["balanced"] | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0
    verbose: bool = False

    _entry = ENTRY
