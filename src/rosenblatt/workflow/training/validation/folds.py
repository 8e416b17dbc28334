"""Cross-validation: which rows are in each fold, and the spread of the measures over the folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted
from rosenblatt.workflow.metrics import Errors, Metrics
from rosenblatt.workflow.training.validation.split import Split

MEASURES = ("accuracy", "balanced_accuracy", "log_loss", "baseline_log_loss", "roc_auc", "average_precision")
MEASURES_OF_NUMBERS = ("rmse", "baseline_rmse", "mae", "r2")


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
    by_class = groups is splitter.times is None and not split.labels.is_numeric
    possible = np.bincount(labels).max() if by_class else len(set(folds[folds >= 0]))
    if possible < n_folds:
        units = "different times" if splitter.times is not None else "rows" if groups is None else "groups"
        raise InputError(
            f"There are too few {units} for {counted(n_folds, 'fold')}. Lower ", Setting("cv"), "."
        )
    if splitter.times is None and split.together != "copies":
        from sklearn import model_selection  # slow, and seldom needed

        name = f"{'Stratified' * (not split.labels.is_numeric)}{'Group' * (groups is not None)}KFold"
        kind = getattr(model_selection, name)
        for fold, (_, held) in enumerate(
            kind(n_folds, shuffle=True, random_state=split.seed).split(labels, labels, groups)
        ):
            folds[held] = fold
    return folds


def each_fold(split: Split, folds: np.ndarray) -> Iterator[Split]:
    in_order = split.labelled.schema.time is not None
    for fold in np.unique(folds[folds >= 0]):
        yield split.by_marks(kept=folds < fold if in_order else folds != fold, held=folds == fold)


def spreads(found: Sequence[Metrics | Errors]) -> dict[str, Spread]:
    """Of the measures that every fold has."""
    names = MEASURES_OF_NUMBERS if isinstance(found[0], Errors) else MEASURES
    values = {name: tuple(getattr(metrics, name) for metrics in found) for name in names}
    return {
        name: Spread(float(np.mean(own)), float(np.std(own, ddof=1)), own)
        for name, own in values.items()
        if None not in own
    }
