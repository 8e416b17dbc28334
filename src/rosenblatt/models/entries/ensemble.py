"""The entry for `EnsemblePerceptron`."""

from rosenblatt.models.entries import Entry, shared

ENTRY = Entry(
    "ensemble",
    "EnsemblePerceptron",
    "Association units and a network for tables: the most accurate",
    shared("categorical_features", "n_jobs", "class_weight", "random_state", "verbose"),
    loader="ensemble",
    regressor="EnsembleRegressor",
)
