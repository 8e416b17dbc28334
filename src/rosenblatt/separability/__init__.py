"""Whether a linear model separates the outcomes, with a proof either way."""

from rosenblatt.separability.causes.records import AbsentClass, ConstantLevel, Culprits, InfiniteCoefficient
from rosenblatt.separability.check import check_separability
from rosenblatt.separability.clock import UndecidedError
from rosenblatt.separability.result import Separability

__all__ = [
    "AbsentClass",
    "ConstantLevel",
    "Culprits",
    "InfiniteCoefficient",
    "Separability",
    "UndecidedError",
    "check_separability",
]
