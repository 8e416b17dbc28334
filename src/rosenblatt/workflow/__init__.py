"""What the commands do, for Python: train on or check a table; predict, evaluate, update and the rest."""

import importlib
from typing import TYPE_CHECKING, Any

from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.workflow.drifting import drift
from rosenblatt.workflow.evaluation import evaluate
from rosenblatt.workflow.inspection import inspect
from rosenblatt.workflow.prediction import PredictionsInPieces, predict

if TYPE_CHECKING:
    from rosenblatt.workflow.checking import check
    from rosenblatt.workflow.training.run import train
    from rosenblatt.workflow.updating import update

__all__ = [
    "ColumnOptions",
    "PredictionsInPieces",
    "ReadOptions",
    "check",
    "drift",
    "evaluate",
    "inspect",
    "predict",
    "train",
    "update",
]
# These load scikit-learn or the solvers, which a prediction does not need.
_ON_FIRST_USE = {"check": "checking", "train": "training.run", "update": "updating"}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
