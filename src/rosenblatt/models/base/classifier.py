"""What the classifiers share: classes, their weights, and probabilities where the scores are log-odds."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from rosenblatt.errors import InputError, RareClassWarning, warn_caller
from rosenblatt.messages import Message, Setting
from rosenblatt.models.base import saved
from rosenblatt.models.base.estimator import Supervised
from rosenblatt.models.base.labels import as_labels, class_weights, find_and_number, number_labels
from rosenblatt.scores import count_scores, fires_at_zero, log_probabilities, probabilities, winners
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Run, make_history
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Audit, Classes, class_totals


class Classifier(ClassifierMixin, Supervised):
    """A model with a score for `classes_[1]` if there are two classes, or else a score per class."""

    _saved = saved.CLASSIFIER

    classes_: np.ndarray

    @property
    def _n_scores(self) -> int:
        return count_scores(len(self.classes_))

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, a score per row that is above 0 for `classes_[1]`. For more, one per class."""
        return self.row_scores(X)

    def predict(self, X: Any) -> np.ndarray:
        """The label with the best score. A tie goes to the earlier class, unless `ties` says otherwise."""
        scores = self.decision_function(X)
        return self.classes_[winners(scores, fires_at_zero(self))]

    def _labels(self, y: Any, n_rows: int, afresh: bool) -> np.ndarray:
        labels = as_labels(y, n_rows)
        if not afresh:
            return number_labels(labels, self.classes_)
        classes, numbers = find_and_number(labels)
        self._set_classes(classes)
        return numbers

    def _set_classes(self, classes: np.ndarray) -> None:
        if len(classes) < 2:
            raise InputError(
                f"Training needs at least two classes, but y has only one class: {classes.tolist()}."
            )
        self.classes_ = classes

    def _target(self, rows: Block | Source) -> Classes:
        if self.class_weight is None:  # spares a pass over the labels
            return Classes(np.ones(len(self.classes_)))
        return Classes(
            class_weights(self.class_weight, self.classes_, class_totals(rows, len(self.classes_)))
        )

    def _conclude(self, run: Run, source: Source) -> None:
        audit = Audit.of_source(self.predictor_.scores, len(self.classes_), source, fires_at_zero(self))
        self.history_, self.n_iter_ = (
            make_history(run.counts, source.shape[0], run.unvisited),
            len(run.counts),
        )
        self.stop_reason_, self.converged_ = run.stop_reason, audit.all_right
        if run.stop_reason != "partial_fit":
            self._warn_of_unpredicted(audit.predicted, source)

    def _warn_of_unpredicted(self, predicted: np.ndarray, source: Source) -> None:
        """`predicted` marks the classes that are predicted for at least one training row."""
        if predicted.all() or not (missed := ~predicted & (class_totals(source, len(predicted)) > 0)).any():
            return
        cure = Message("set ", Setting("class_weight", "balanced"))
        if "class_weight" not in self._entry.parameters:
            cure = Message('pass sample_weight=compute_sample_weight("balanced", y) to fit')
        elif self.class_weight is not None:
            cure = Message("give it more weight in ", Setting("class_weight"))
        labels = self.classes_[missed].tolist()
        named = ", ".join(map(repr, labels[:5])) + (f" or {len(labels) - 5} more" if len(labels) > 5 else "")
        message = Message(f"No training row is predicted as {named}. If the class is rare, ", cure, ".")
        warn_caller(message, RareClassWarning)


def _has_log_odds(model: "LogOddsClassifier") -> bool:
    if not model._log_odds:
        raise AttributeError("This model was saved by a release that gave no probabilities. Train it again.")
    return True


class LogOddsClassifier(Classifier):
    """Adds `predict_proba`, unless `_log_odds` is False, as for a model from a file of format 1."""

    _log_odds = True

    @property
    def has_probabilities(self) -> bool:
        return self._log_odds

    @available_if(_has_log_odds)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`. `predict` gives the likeliest."""
        self._require_fitted()
        return probabilities(self._scores(self._matrix(X, reset=False)))

    @available_if(_has_log_odds)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0."""
        self._require_fitted()
        return log_probabilities(self._scores(self._matrix(X, reset=False)))
