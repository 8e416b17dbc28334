"""The estimator that a model's name and its settings stand for."""

import difflib
from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, joined, quoted
from rosenblatt.models.entries import ONLY_FOR_CLASSES, Entry
from rosenblatt.models.registry import FOR_TABLES
from rosenblatt.tables.model import only_for_classes

AUTO = "auto"
"""No model, but the choice of one by validation."""


def setting_names() -> set[str]:
    """Those of every model that trains on tables."""
    return {name for entry in FOR_TABLES.values() for name in entry.parameters}


def make_estimator(
    model: Any,
    settings: Mapping[str, Any],
    seed: int,
    *,
    by_hand: bool = False,
    models: Mapping[str, Entry] = FOR_TABLES,
    auto: bool = True,
) -> Any:
    """An unfitted estimator, from the name of one of `models` or as a copy. `AUTO` stays as it is.

    A name gets the `seed` and, in a run that is to be checked `by_hand`, exact arithmetic if it has that.

    >>> make_estimator("association", {"depth": 3}, seed=7)
    AssociationPerceptron(depth=3, random_state=7)
    """
    name = _name_of(model, models, auto)
    parameters = {} if name == AUTO else getattr(model, "_entry", models[name]).parameters
    for setting in settings:
        if setting not in parameters:
            owners = (Setting("model", own.name) for own in models.values() if setting in own.parameters)
            problem = Setting(setting), " does not apply to ", Setting("model", name)
            raise InputError(*problem, ". It is for ", joined(" or ", owners), ".")
    if name == AUTO:
        return AUTO
    if isinstance(model, str):
        exact = {"exact": True} if by_hand and "exact" in parameters else {}
        model = models[name].load()(random_state=seed, **exact)
    return clone(model).set_params(**settings)


def regressor_for(classifier: Any, target: str) -> Any:
    """The regressor of the same kind, with the same settings.

    >>> regressor_for(make_estimator("association", {"depth": 3}, seed=0), "price")
    AssociationRegressor(depth=3)
    """
    settings, usual = classifier.get_params(), type(classifier)().get_params()
    for name in ONLY_FOR_CLASSES:
        if settings.pop(name, None) != usual.get(name):
            raise only_for_classes(name, target)
    return classifier._entry.for_numbers.load()(**settings)


def _name_of(model: Any, models: Mapping[str, Entry], auto: bool) -> str:
    names = [*models, *[AUTO] * auto]
    choices = f"{', '.join(map(repr, names[:-1]))} or {names[-1]!r}"
    if isinstance(model, str):
        if model in names:
            return model
        close = difflib.get_close_matches(model, names, 1, 0.7)
        closest = f" The closest is {close[0]!r}." if close else ""
        raise InputError(Setting("model"), f" must be {choices}, not {quoted(model)}.{closest}")
    entry = None if isinstance(model, type) else getattr(model, "_entry", None)
    if entry is None or entry.name not in models:
        given = f"the class {model.__name__}" if isinstance(model, type) else f"a {type(model).__name__}"
        raise InputError(
            Setting("model"), f" must be one of rosenblatt's estimators, or {choices}, not {given}."
        )
    return entry.name
