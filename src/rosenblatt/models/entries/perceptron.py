"""The entry for `Perceptron`."""

from dataclasses import replace

from rosenblatt.models.base.settings import NON_NEGATIVE, NONE, POSITIVE, Requirement, is_whole, one_of
from rosenblatt.models.entries import Entry, Parameter, shared

_PATIENCE = shared("n_iter_no_change")["n_iter_no_change"]
_FROM_ZERO = Requirement("a whole number from 0 up", lambda value: is_whole(value) and value >= 0)
_SHARE = Requirement("a number from 0 to 1", lambda value: NON_NEGATIVE.holds(value) and value <= 1)

ENTRY = Entry(
    "perceptron",
    "Perceptron",
    "A straight boundary, with no tuning",
    {
        **shared("max_iter", "shuffle", "standardize", "fit_intercept", "average", "n_jobs"),
        **shared("monotonic_cst", "class_weight", "random_state", "warm_start", "verbose"),
        "margin": Parameter(NON_NEGATIVE, "Update below this lead.", "X"),
        "n_iter_no_change": replace(_PATIENCE, requirement=NONE | _FROM_ZERO),
        "penalty": Parameter(NONE | one_of("l2", "l1", "elasticnet"), "l2, l1 or elasticnet.", "KIND"),
        "alpha": Parameter(NON_NEGATIVE, "The strength of the penalty.", "X"),
        "l1_ratio": Parameter(_SHARE, "The share of l1 in elasticnet.", "X"),
        "half_life": Parameter(NONE | POSITIVE, "Halve a row's weight for each N later rows.", "N"),
    },
    records_updates=True,
    loader="line",
    regressor="LinearRegressor",
)
