"""What a training run was asked to do, checked before anything is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import has_fit_parameter

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted
from rosenblatt.scale.checkpoints import CheckpointFile
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.tables.goals import Goal
from rosenblatt.tables.model import only_for_classes
from rosenblatt.tables.schema import Column
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.workflow.estimators import regressor_for
from rosenblatt.workflow.start import check_takes_start
from rosenblatt.workflow.training.placement import Placement


@dataclass(frozen=True, eq=False, kw_only=True)
class Request:
    """`train`'s parameters of the same names. With `is_auto`, the `estimator` is the line.

    If that was given `by_name`, a numeric target puts its regressor in its place.
    """

    estimator: Any
    is_auto: bool
    by_name: bool
    columns: ColumnOptions
    reading: ReadOptions | None
    positive: object
    threshold: float | str | None
    class_weight: Any
    start: Any
    holdout: float
    cv: int | None
    test: Any
    seed: int
    placement: Placement
    recorder: Recorder | None
    callback: Callback | None
    notify: Callable[[str], object] | None
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not 0 <= self.holdout < 1:
            raise InputError(
                Setting("holdout"), f" is a share of the rows, from 0 to below 1, not {self.holdout}."
            )
        if self.cv is not None and not (isinstance(self.cv, Integral) and self.cv >= 2):
            raise InputError(Setting("cv"), f" is a number of folds, from 2 up, not {self.cv!r}.")
        self.placement.check()
        if self.recorder is not None:
            self.placement.require_memory("A recorder")
            if not has_fit_parameter(self.estimator, "recorder"):
                raise InputError(
                    f"{type(self.estimator).__name__} has no linear updates to record. Leave out recorder."
                )
        if not self.placement.in_memory:
            self.estimator._require_streaming()
        self.estimator._check_settings()
        check_takes_start(self.estimator, self.start)
        self.goal  # noqa: B018
        task = "regression" if self.estimator.is_numeric else "classification"
        if self.columns.task not in (None, task) and not (self.may_regress and task == "classification"):
            does = "predicts numbers" if self.estimator.is_numeric else "predicts classes"
            raise InputError(
                f"{self.estimator.class_name} {does}, so ",
                Setting("task", self.columns.task),
                " does not apply.",
            )

    @property
    def may_regress(self) -> bool:
        return self.estimator.is_numeric or (self.by_name and bool(self.estimator._entry.regressor))

    def estimator_for(self, target: Column) -> Any:
        if not target.is_numeric:
            return self.estimator
        weighting = None if self.class_weight == "auto" else self.class_weight
        for name, value in {
            "positive": self.positive,
            "threshold": self.threshold,
            "class_weight": weighting,
        }.items():
            if value is not None:
                raise only_for_classes(name, target.name)
        return self.estimator if self.estimator.is_numeric else regressor_for(self.estimator, target.name)

    @property
    def goal(self) -> Goal:
        return Goal.of(0 if self.threshold is None else self.threshold)

    def tell(self, news: Iterable[str]) -> None:
        """Keep each notice for the summary, and pass it on at once."""
        for notice in news:
            self.notices.append(notice)
            if self.notify is not None:
                self.notify(notice)

    def open_checkpoint(self) -> CheckpointFile | None:
        """It refuses to carry on a run that had other settings."""
        placement = self.placement
        if placement.checkpoint is None:
            return None
        settings = {
            "task": self.columns.task,
            "positive": self.positive,
            "threshold": self.threshold,
            "weighting": self.class_weight,
            "holdout": self.holdout,
            "model": "auto" if self.is_auto else type(self.estimator).__name__,
            "seed": self.seed,
            "cv": self.cv,
            "on a cluster": placement.cluster is not None,
            "partitions": placement.partitions,
            "Polars": pl.__version__,
            "start": None if self.start is None else np.asarray(self.start).tolist(),
        }
        file = CheckpointFile(placement.checkpoint, settings | self.estimator.get_params(), placement.resume)
        self.tell([f"Resuming after {counted(file.epochs_done, 'epoch')}."] if placement.resume else ())
        return file
