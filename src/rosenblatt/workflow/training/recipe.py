"""Fit a copy of an estimator on encoded rows."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from rosenblatt.errors import InputError, RareClassWarning, message_of
from rosenblatt.messages import Message, Setting, listed, quoted
from rosenblatt.models.base.labels import class_weights
from rosenblatt.models.base.settings import CLASS_WEIGHT, POSITIVE, one_of
from rosenblatt.scale.checkpoints import CheckpointFile
from rosenblatt.scale.shuffling import digest
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.model import TableModel, Threshold
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.workflow.start import Start


@dataclass(frozen=True, eq=False)
class Recipe:
    """What is the same for the fit on all rows and the fit that is measured."""

    estimator: Any
    labels: Labels
    threshold: Threshold | None
    """None for a goal that takes rows to find."""
    focus: int
    class_weight: np.ndarray | None
    callback: Callback | None = None
    checkpoint: CheckpointFile | None = None
    start: Start | None = None
    checksum: int = 0
    """Of the table, by which a checkpoint knows it."""

    @property
    def mixes_rows(self) -> bool:
        return self.estimator.shuffle

    def fit(
        self, encoding: Encoding, rows: Source, recorder: Recorder | None = None
    ) -> tuple[TableModel, list[str]]:
        """The model, and the estimator's warnings as notices."""
        weights, estimator = self.class_weight, clone(self.estimator)
        by_position = None if weights is None else dict(enumerate(weights.tolist()))
        if "class_weight" in estimator.get_params():
            estimator.set_params(class_weight=by_position)
        elif weights is not None:
            block = rows.whole()
            rows = InMemory(
                replace(
                    block, weights=weights[block.labels] * (1 if block.weights is None else block.weights)
                )
            )
        extras: dict[str, Any] = {} if recorder is None else {"recorder": recorder}
        if self.start is not None:
            extras |= self.start.for_features(encoding.feature_names).fit_arguments
        if self.checkpoint is not None:
            digests = list(rows.scan(digest, features=False))
            extras["checkpoint"] = self.checkpoint.next_fit(self.checksum, digests, rows.shape, by_position)
        positions = None if self.labels.is_numeric else np.arange(len(self.labels.names))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            # That warning would name a class by its position. `rare` has its own.
            warnings.simplefilter("ignore", RareClassWarning)
            estimator.fit_source(rows, positions, encoding.features, callback=self.callback, **extras)
        notices = dict.fromkeys(message_of(warning.message) for warning in caught)
        return TableModel(estimator, encoding, self.labels, self.threshold or 0.0, self.focus), list(notices)


def weights_of_classes(setting: Any, labels: Labels, counts: np.ndarray) -> np.ndarray | None:
    """A weight for each class. The keys of a mapping are labels, spelled as a table might spell them."""
    if setting in (None, "auto"):
        return None
    if isinstance(setting, Mapping):
        codes = Labels(labels.names).codes(pl.Series([str(label) for label in setting], dtype=pl.String))
        for code, (label, weight) in zip(codes, setting.items(), strict=True):
            named = Message(Setting("class_weight"), f" names {quoted(label)}")
            if code < 0:
                raise InputError(named, f", but the classes are {listed(labels.names)}.")
            if not POSITIVE.holds(weight):
                raise InputError(named, ", whose weight must be a number above 0.")
        setting = dict(zip(codes, setting.values(), strict=True))
    (one_of("auto") | CLASS_WEIGHT).check("class_weight", setting)
    return class_weights(setting, np.arange(len(counts)), counts)
