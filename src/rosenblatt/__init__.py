"""Perceptrons: fast training, proofs of separability, and pictures of the learning.

Names are imported on first use, so that `import rosenblatt` and the command's help load nothing heavy.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rosenblatt.models.registry import BY_CLASS_NAME as _MODELS
from rosenblatt.version import __version__ as __version__

if TYPE_CHECKING:
    from rosenblatt.errors import InputError as InputError
    from rosenblatt.errors import RareClassWarning as RareClassWarning
    from rosenblatt.errors import TableWarning as TableWarning
    from rosenblatt.models.association import AssociationPerceptron as AssociationPerceptron
    from rosenblatt.models.classic import ClassicPerceptron as ClassicPerceptron
    from rosenblatt.models.ensemble import EnsemblePerceptron as EnsemblePerceptron
    from rosenblatt.models.kernel import KernelPerceptron as KernelPerceptron
    from rosenblatt.models.multilayer import MultilayerPerceptron as MultilayerPerceptron
    from rosenblatt.models.multistart import MultiStartPerceptron as MultiStartPerceptron
    from rosenblatt.models.perceptron import Perceptron as Perceptron
    from rosenblatt.models.regressors.association import AssociationRegressor as AssociationRegressor
    from rosenblatt.models.regressors.ensemble import EnsembleRegressor as EnsembleRegressor
    from rosenblatt.models.regressors.multilayer import MultilayerRegressor as MultilayerRegressor
    from rosenblatt.models.regressors.perceptron import LinearRegressor as LinearRegressor
    from rosenblatt.separability import check_separability as check_separability
    from rosenblatt.storage.model_file import load as load
    from rosenblatt.storage.model_file import save as save
    from rosenblatt.training.recording import Recorder as Recorder
    from rosenblatt.workflow.checking import check as check
    from rosenblatt.workflow.drifting import drift as drift
    from rosenblatt.workflow.evaluation import evaluate as evaluate
    from rosenblatt.workflow.prediction import predict as predict
    from rosenblatt.workflow.raw_frames.classifier import TableClassifier as TableClassifier
    from rosenblatt.workflow.raw_frames.regressor import TableRegressor as TableRegressor
    from rosenblatt.workflow.training.run import train as train
    from rosenblatt.workflow.updating import update as update

_HOMES = {
    **{name: entry.module for name, entry in _MODELS.items() if entry.public},
    "InputError": "errors",
    "RareClassWarning": "errors",
    "Recorder": "training.recording",
    "TableClassifier": "workflow.raw_frames.classifier",
    "TableRegressor": "workflow.raw_frames.regressor",
    "TableWarning": "errors",
    "check_separability": "separability",
    "load": "storage.model_file",
    "save": "storage.model_file",
    **dict.fromkeys(("train", "predict", "evaluate", "drift", "update", "check"), "workflow"),
}
_MODULES = ("datasets", "visual")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES, "__version__"]
