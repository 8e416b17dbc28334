"""The entry for `MultiStartPerceptron`."""

from rosenblatt.models.base.settings import COUNT, NON_NEGATIVE, POSITIVE, one_of
from rosenblatt.models.entries import Entry, Parameter, shared

ENTRY = Entry(
    "multistart",
    "MultiStartPerceptron",
    "The best of many short runs of the textbook rule",
    {
        **shared("max_iter", "shuffle", "standardize", "n_jobs", "random_state"),
        "n_starts": Parameter(COUNT, "The number of starts.", "N"),
        "init_scale": Parameter(one_of("auto") | NON_NEGATIVE, "The spread of a random start.", "X"),
        "eta0": Parameter(POSITIVE, "The step.", "X"),
    },
    records_updates=True,
    loader="line",
)
