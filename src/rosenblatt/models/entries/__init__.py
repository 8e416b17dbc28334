"""An entry for each model: its names and its parameters. Entries load nothing heavy."""

import importlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rosenblatt.models.base.settings import (
    BOOLEAN,
    CLASS_WEIGHT,
    COLUMNS,
    COUNT,
    DIRECTIONS,
    NONE,
    SEED,
    VERBOSITY,
    Requirement,
    is_whole,
    one_of,
)

ONLY_FOR_CLASSES = ("class_weight", "loss", "margin")


@dataclass(frozen=True)
class Parameter:
    """With `help` it is an option of the command too. That takes a `placeholder`, or else is a switch."""

    requirement: Requirement
    help: str = ""
    placeholder: str = ""
    is_tuple: bool = False  # which the command takes with commas


@dataclass(frozen=True)
class Entry:
    """The class `class_name` lives in `rosenblatt.models.<name>`, and model files know it by that name.

    A classifier may have a `regressor`, which the same name stands for when the target is a number.
    """

    name: str
    class_name: str
    summary: str
    parameters: Mapping[str, Parameter]
    trains_on_tables: bool = True
    records_updates: bool = False
    public: bool = True
    loader: str = ""
    """The key in `LOADERS` of what builds its predictor from a file, without scikit-learn."""
    regressor: str = ""
    """The name of its class, which lives in `rosenblatt.models.regressors.<name>`."""
    is_numeric: bool = False

    _passed: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def check(self, model: Any) -> None:
        """Refuse a bad setting. A loop of `partial_fit` brings the very same ones, so those pass at once."""
        for name, parameter in self.parameters.items():
            if (value := getattr(model, name)) is not self._passed.get(name, self):
                parameter.requirement.check(name, value)
                if isinstance(value, Hashable):  # a list or a dict can change
                    self._passed[name] = value

    @cached_property
    def for_numbers(self) -> "Entry":
        """That of the `regressor`, which has all the same parameters but those about classes."""
        parameters = {name: own for name, own in self.parameters.items() if name not in ONLY_FOR_CLASSES}
        return replace(
            self, class_name=self.regressor, parameters=parameters, records_updates=False, is_numeric=True
        )

    @property
    def module(self) -> str:
        return f"models.{'regressors.' * self.is_numeric}{self.name}"

    def load(self) -> Any:
        return getattr(importlib.import_module(f"rosenblatt.{self.module}"), self.class_name)


_SHARED = {
    "max_iter": Parameter(COUNT, "The most epochs.", "N"),
    "shuffle": Parameter(BOOLEAN, "Visit the rows in a new order each epoch."),
    "standardize": Parameter(BOOLEAN, "Centre and scale the columns while training."),
    "fit_intercept": Parameter(BOOLEAN, "Learn a bias."),
    "average": Parameter(BOOLEAN, "Average the weights over the steps."),
    "n_iter_no_change": Parameter(NONE | COUNT, "Epochs without gain before stopping, or none.", "N"),
    "n_jobs": Parameter(
        NONE | Requirement("a whole number other than 0", lambda value: is_whole(value) and value != 0),
        "Threads, or -1 for all.",
        "N",
    ),
    "categorical_features": Parameter(NONE | one_of("from_dtype") | COLUMNS),
    "monotonic_cst": Parameter(NONE | DIRECTIONS),
    "class_weight": Parameter(CLASS_WEIGHT),
    "random_state": Parameter(SEED),
    "warm_start": Parameter(BOOLEAN),
    "verbose": Parameter(VERBOSITY),
}


def shared(*names: str) -> dict[str, Parameter]:
    """Parameters that mean the same in every model that has them."""
    return {name: _SHARED[name] for name in names}
