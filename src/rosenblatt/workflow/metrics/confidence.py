"""How many rows a model is sure of, and how right it is on those."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.tables.model import TableModel

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class ConfidenceLevel:
    min_confidence: float
    rows: int
    kept: float
    """As a share of all the rows."""
    accuracy: float | None


def count_sure(model: TableModel, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each of the `LEVELS`, the rows that reach it, and those of them that are right."""
    sure = model.confidence(scores)[:, None] >= LEVELS
    return np.c_[sure.sum(axis=0), sure[model.decide(scores) == truth].sum(axis=0)]


def confidence_levels(counts: np.ndarray, n_rows: int) -> tuple[ConfidenceLevel, ...]:
    return tuple(
        ConfidenceLevel(level, rows, rows / n_rows, right / rows if rows else None)
        for level, (rows, right) in zip(LEVELS, counts.tolist(), strict=True)
    )
