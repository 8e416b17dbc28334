"""The classes of a model, as the user spelled them. An estimator sees only their positions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed, quoted
from rosenblatt.tables.encode.spelling import as_number, natural_order, positions, respellings

LabelType = Literal["text", "integer", "float", "boolean", "quantity"]


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]
    """In the estimator's order. With two, positive scores favour the second."""
    type: LabelType = "text"
    """What a data frame holds them as. A numeric target is a "quantity", and has no names."""
    rest: tuple[str, ...] = ()
    """The labels that the first class stands for, when one class was trained against the rest."""

    @classmethod
    def learn(cls, seen: Iterable[str], positive: object = None, text: bool = False) -> Self:
        """Order the distinct labels. With `text` they stay strings even if they look like numbers."""
        names = natural_order(seen)
        if positive is not None:
            wanted = str(positive).strip()
            chosen = wanted if wanted in names else respellings([wanted], names).get(wanted)
            if chosen is None:
                raise InputError(
                    Setting("positive"), f" {quoted(wanted)} is not a label. They are {listed(names, 20)}."
                )
            others = tuple(name for name in names if name != chosen)
            if len(others) > 1:
                return cls((f"not {chosen}", chosen), "text", others)
            names = (*others, chosen)
        return cls(names, "text" if text else _type_of(names))

    @property
    def is_numeric(self) -> bool:
        return self.type == "quantity"

    @property
    def known(self) -> tuple[str, ...]:
        """Every label of the training rows."""
        return (*self.rest, self.names[1]) if self.rest else self.names

    @property
    def values(self) -> np.ndarray:
        """The classes as a data frame would hold them."""
        if self.type == "boolean":
            return np.array([name.lower() == "true" for name in self.names])
        if self.type == "text":
            return np.array(self.names, dtype=object)
        return np.array([(int if self.type == "integer" else float)(name) for name in self.names])

    def codes(self, labels: pl.Series) -> np.ndarray:
        """The class of each label, or -1 where it is missing or was never seen. A quantity is itself."""
        if self.is_numeric:
            return labels.to_numpy()
        found = positions(labels, self.known)
        return np.where(found < 0, -1, found == len(self.rest)) if self.rest else found


QUANTITY = Labels((), "quantity")


def _type_of(names: tuple[str, ...]) -> LabelType:
    if sorted(name.lower() for name in names) == ["false", "true"]:
        return "boolean"
    numbers = [as_number(name) for name in names]
    if None in numbers or any(re.match(r"[+-]?0\d", name) for name in names):
        return "text"
    if all(re.fullmatch(r"[+-]?\d{1,18}", name) for name in names):
        return "integer" if len(set(numbers)) == len(names) else "text"
    return "float" if len(set(map(float, names))) == len(names) else "text"
