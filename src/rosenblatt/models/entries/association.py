"""The entry for `AssociationPerceptron`."""

from rosenblatt.models.base.settings import Requirement, is_whole, one_of
from rosenblatt.models.entries import Entry, Parameter, shared


def _auto_or_up_to(most: int) -> Requirement:
    whole = Requirement(
        f"a whole number from 1 to {most:,}", lambda value: is_whole(value) and 0 < value <= most
    )
    return one_of("auto") | whole


ENTRY = Entry(
    "association",
    "AssociationPerceptron",
    "Any boundary, from units that test a few columns each",
    {
        **shared("categorical_features", "max_iter", "n_jobs", "class_weight", "random_state", "verbose"),
        **shared("monotonic_cst"),
        "n_units": Parameter(_auto_or_up_to(4096), "Groups of units, or auto.", "N"),
        "depth": Parameter(_auto_or_up_to(8), "Tests in each group, or auto.", "N"),
    },
    loader="units",
    regressor="AssociationRegressor",
)
