"""Cross-validation: which rows are in each fold, and the spread of the measures over the folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted
from rosenblatt.workflow.metrics import Metrics
from rosenblatt.workflow.training.validation.split import Split

MEASURES = ("accuracy", "balanced_accuracy", "log_loss", "baseline_log_loss", "roc_auc", "average_precision")


@dataclass(frozen=True)
class Spread:
    mean: float
    std: float
    """The sample standard deviation over the folds."""
    folds: tuple[float, ...]


def assign_folds(split: Split, n_folds: int) -> np.ndarray:
    """Each row's fold. Where scikit-learn can split such rows, they are its own, so that figures compare."""
    splitter = split.splitter()
    labels, groups, folds = splitter.labels, splitter.groups, splitter.folds(n_folds, split.seed)
    possible = np.bincount(labels).max() if groups is splitter.times is None else len(set(folds[folds >= 0]))
    if possible < n_folds:
        units = "different times" if splitter.times is not None else "rows" if groups is None else "groups"
        raise InputError(
            f"There are too few {units} for {counted(n_folds, 'fold')}. Lower ", Setting("cv"), "."
        )
    if splitter.times is None and split.together != "copies":
        from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # slow, and seldom needed

        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        for fold, (_, held) in enumerate(
            kind(n_folds, shuffle=True, random_state=split.seed).split(labels, labels, groups)
        ):
            folds[held] = fold
    return folds


def each_fold(split: Split, folds: np.ndarray) -> Iterator[Split]:
    in_order = split.labelled.schema.time is not None
    for fold in np.unique(folds[folds >= 0]):
        yield split.by_marks(kept=folds < fold if in_order else folds != fold, held=folds == fold)


def spreads(found: Sequence[Metrics]) -> dict[str, Spread]:
    """Of the measures that every fold has."""
    values = {name: tuple(getattr(metrics, name) for metrics in found) for name in MEASURES}
    return {
        name: Spread(float(np.mean(own)), float(np.std(own, ddof=1)), own)
        for name, own in values.items()
        if None not in own
    }
