"""How well predictions agree with the truth, for classes and for numbers."""

import numpy as np

from rosenblatt.tables.model import TableModel
from rosenblatt.workflow.metrics.classes import Hits, Metrics, Outcomes
from rosenblatt.workflow.metrics.numbers import Errors, Residuals

__all__ = ["Errors", "Hits", "Metrics", "Outcomes", "Residuals", "outcomes_of"]


def outcomes_of(
    model: TableModel, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None
) -> Outcomes | Residuals:
    """What the measures of some rows are worked out from. Those of several pieces add up."""
    return (Residuals if model.is_numeric else Outcomes).of(model, truth, scores, weights=weights)
