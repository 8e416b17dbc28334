"""What an estimator's settings may be. The command reads this for its help, so it loads nothing heavy."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting


@dataclass(frozen=True)
class Requirement:
    """A test for a setting, and the words that finish "it must be ...". Combine them with `|`."""

    words: str
    holds: Callable[[Any], bool]

    def __or__(self, other: "Requirement") -> "Requirement":
        return Requirement(
            f"{self.words}, or {other.words}", lambda value: self.holds(value) or other.holds(value)
        )

    def check(self, name: str, value: Any) -> None:
        if not self.holds(value):
            raise InputError(Setting(name), f" must be {self.words}, not {value!r}.")


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    return is_whole(value) or (
        isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    )


def _numpy() -> Any:
    import numpy

    return numpy


def one_of(*choices: str) -> Requirement:
    return Requirement(
        " or ".join(map(repr, choices)), lambda value: isinstance(value, str) and value in choices
    )


NONE = Requirement("None", lambda value: value is None)
BOOLEAN = Requirement("True or False", lambda value: isinstance(value, bool | _numpy().bool_))
POSITIVE = Requirement("a number above 0", lambda value: is_number(value) and value > 0)
NON_NEGATIVE = Requirement("a number from 0 up", lambda value: is_number(value) and value >= 0)
COUNT = Requirement("a whole number from 1 up", lambda value: is_whole(value) and value >= 1)
VERBOSITY = Requirement(BOOLEAN.words, lambda value: BOOLEAN.holds(value) or is_whole(value))
SEED = (
    Requirement("a whole number from 0 to 4294967295", lambda value: is_whole(value) and 0 <= value < 2**32)
    | Requirement("a RandomState", lambda value: isinstance(value, _numpy().random.RandomState))
    | NONE
)
COLUMNS = Requirement(
    "a list of positions, names or booleans", lambda value: _numpy().asarray(value, object).ndim == 1
)
DIRECTIONS = Requirement(
    "a list of 1, -1 and 0, or a dict from names to those",
    lambda value: (
        COLUMNS.holds(items := list(value.values()) if isinstance(value, Mapping) else value)
        and all(is_number(own) and own in (-1, 0, 1) for own in items)
    ),
)
CLASS_WEIGHT = (
    NONE
    | one_of("balanced")
    | Requirement(
        "a dict from labels to numbers from 0 up",
        lambda value: isinstance(value, Mapping) and all(map(NON_NEGATIVE.holds, value.values())),
    )
)
