"""The part of the plane that is shown, and where linear scores divide it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.predictors.line import Weights


@dataclass(frozen=True, eq=False)
class Box:
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, xy: np.ndarray) -> Self:
        """With a border, which is wider around a few points, since those tend to sit in the corners."""
        low, high = xy.min(axis=0), xy.max(axis=0)
        border = (0.08 if len(xy) > 20 else 0.35) * (high - low)
        border = np.where(border > 0, border, np.maximum(abs(low) / 10, 1))
        return cls(low - border, high + border)

    @property
    def size(self) -> np.ndarray:
        return self.high - self.low

    @property
    def centre(self) -> np.ndarray:
        return (self.low + self.high) / 2

    @property
    def corners(self) -> np.ndarray:
        (left, bottom), (right, top) = self.low, self.high
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])

    def holds(self, spot: np.ndarray) -> bool:
        return bool((self.low < spot).all() and (spot < self.high).all())

    def segment(self, normal: np.ndarray, offset: float) -> np.ndarray:
        """The two ends of the line normal·p + offset = 0, or no rows if it misses the box or is no line."""
        return _cut(self.corners, normal, offset)[1]

    def band(self, normal: np.ndarray, offset: float, reach: float) -> np.ndarray:
        """The corners of the part where |normal·p + offset| < reach."""
        return _cut(_cut(self.corners, normal, offset + reach)[0], -normal, reach - offset)[0]

    def regions(self, weights: Weights) -> list[np.ndarray]:
        """For each class, the corners of the polygon in which it is predicted. Ties go to the earlier."""
        table = _by_class(weights)
        if len(table) == 2 and not table.any():  # the whole plane is a tie, and is no one's side
            return [np.empty((0, 2))] * 2
        return [self._region(table, own, skip=own) for own in range(len(table))]

    def borders(self, weights: Weights) -> list[np.ndarray]:
        """The segments along which the prediction changes."""
        table = _by_class(weights)
        found = []
        for own in range(len(table)):
            for rival in range(own) if len(self._region(table, own, skip=own)) else ():
                lead = table[own] - table[rival]
                found.append(_cut(self._region(table, own, skip=rival), lead[:2], lead[2])[1])
        return [ends for ends in found if len(ends)]

    def _region(self, table: np.ndarray, own: int, skip: int) -> np.ndarray:
        polygon = self.corners
        for rival, lead in enumerate(table[own] - table):
            if rival not in (own, skip) and (rival < own or lead.any()):
                polygon = _cut(polygon, lead[:2], lead[2])[0]
        return polygon


def _by_class(weights: Weights) -> np.ndarray:
    """A row of (w₁, w₂, b) for each class. Of two classes, the first scores 0."""
    table = np.c_[weights.coef, weights.intercept]
    return np.vstack([np.zeros(3), table]) if len(table) == 1 else table


def _cut(polygon: np.ndarray, normal: np.ndarray, offset: float) -> tuple[np.ndarray, np.ndarray]:
    """The part of a convex polygon where normal·p + offset > 0, and the ends of the cut."""
    scores = polygon @ normal + offset
    kept, ends = [], []
    for i in range(len(polygon)):
        if (scores[i - 1] > 0) != (scores[i] > 0):
            share = scores[i - 1] / (scores[i - 1] - scores[i])
            ends.append(polygon[i - 1] + share * (polygon[i] - polygon[i - 1]))
            kept.append(ends[-1])
        if scores[i] > 0:
            kept.append(polygon[i])
    return np.reshape(kept, (-1, 2)), np.reshape(ends, (-1, 2))
