"""The entry for `ClassicPerceptron`."""

from rosenblatt.models.base.settings import BOOLEAN, NON_NEGATIVE, NONE, POSITIVE, one_of
from rosenblatt.models.entries import Entry, Parameter, shared

ENTRY = Entry(
    "classic",
    "ClassicPerceptron",
    "The textbook rule, exactly",
    {
        **shared(
            "max_iter",
            "shuffle",
            "average",
            "fit_intercept",
            "class_weight",
            "n_jobs",
            "random_state",
            "warm_start",
            "verbose",
        ),
        "eta0": Parameter(POSITIVE, "The step.", "X"),
        "tol": Parameter(NONE | NON_NEGATIVE, "Stop when an epoch moves the weights less.", "X"),
        "ties": Parameter(
            one_of("negative", "positive", "mistake"),
            "A score of 0 is negative, positive, or a mistake.",
            "HOW",
        ),
        "multiclass": Parameter(
            one_of("ovr", "argmax"), "Each class against the rest (ovr), or argmax.", "HOW"
        ),
        "exact": Parameter(BOOLEAN, "Work in exact decimals, as by hand."),
        "init": Parameter(one_of("zeros", "normal"), "Start from zeros, or from normal draws.", "HOW"),
        "init_scale": Parameter(NON_NEGATIVE, "The spread of a random start.", "X"),
        "pocket": Parameter(BOOLEAN, "Keep the best weights seen."),
    },
    records_updates=True,
    loader="line",
)
