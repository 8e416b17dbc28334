"""A threshold as a probability."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.scores import probabilities
from rosenblatt.tables.model import TableModel


@dataclass(frozen=True)
class Cutoff:
    """Of two classes, `label` is predicted where its probability is above this one."""

    label: str
    probability: float

    @classmethod
    def of(cls, model: TableModel, label: str | None = None) -> Self | None:
        """By default for the class in focus. None without two classes, a threshold and probabilities."""
        names = model.labels.names
        if len(names) != 2 or not (model.has_threshold and model.has_probabilities):
            return None
        position = model.focus if label is None else names.index(label)
        return cls(names[position], float(probabilities(np.array([model.threshold]))[0, position]))

    @property
    def percent(self) -> str:
        """With enough digits to tell it from 0% and 100%."""
        nearest = max(min(self.probability, 1 - self.probability), 1e-9)
        return f"{self.probability:.{max(1, int(-np.log10(nearest)) - 1)}%}"
