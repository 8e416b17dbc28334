"""`train` as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from rosenblatt.errors import InputError
from rosenblatt.messages import listed
from rosenblatt.models.base.labels import as_labels, class_weights, find_and_number
from rosenblatt.models.base.settings import CLASS_WEIGHT
from rosenblatt.scores import probabilities
from rosenblatt.tables.encode.labels import Labels, LabelType
from rosenblatt.tables.table import Table
from rosenblatt.tables.transformer import with_column
from rosenblatt.workflow.estimators import AUTO, make_estimator
from rosenblatt.workflow.raw_frames.trained import TrainedEstimator

_LABEL_TYPES: dict[str, LabelType] = {"b": "boolean", "i": "integer", "u": "integer", "f": "float"}


def _has_probabilities(classifier: "TableClassifier") -> bool:
    estimator = make_estimator(classifier.model, {}, 0)
    return estimator is AUTO or hasattr(estimator, "predict_proba")


@dataclass(eq=False, repr=False)
class TableClassifier(ClassifierMixin, TrainedEstimator):
    """A scikit-learn classifier for a raw pandas or Polars frame, with strings, dates, text and gaps.

    It fits what `train` would, but measures nothing and chooses no threshold: `predict` gives the likeliest
    class.

    Parameters
    ----------
    model : str or one of this package's classifiers, default "auto"
        As for `train`. Set a named model's parameters as ``model__depth``, or give the classifier itself.
    drop, keep, numeric, categorical, text, group, time, weight, increasing, decreasing
        As in `ColumnOptions`, with `classes_[1]` as the positive class.
        The model's own validation rows follow `group` or `time`.
    decimal, dates, na, not_na
        As in `ReadOptions`.
    reading : ReadOptions, optional
    class_weight : "balanced" or a mapping from labels to weights, optional
    random_state : int, RandomState or None, default 0
        Seeds "auto", and a model that is given by name.

    Attributes
    ----------
    classes_ : ndarray
        The distinct labels of `y`, sorted.
    model_ : TableModel
        What `save` writes.
    feature_importances_ : ndarray
        For each column of `X`, its share of how far the scores move when each column is shuffled.
    notices_ : tuple of str
        What was guessed, and any warnings of the fit.

    Examples
    --------
    >>> birds = {"kg": ["9 kg", "1 kg", None, "2 kg"], "home": ["sea", "wood", "sea", "wood"]}
    >>> classifier = TableClassifier().fit(birds, ["albatross", "owl", "albatross", "owl"])
    >>> classifier.predict({"kg": "1.5 kg", "home": "wood"}).tolist()
    ['owl']
    """

    _: KW_ONLY
    class_weight: Any = None

    _task = "classification"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on a table of features. A row whose `sample_weight` is 0 is left out."""
        features = self._read(X)
        table, labels, weight = self._weighted(features, as_labels(y, len(features)), sample_weight)
        classes, numbers = find_and_number(labels)
        names = _spelled(classes)
        table, target = _with_target(table, getattr(y, "name", None), names, numbers)
        by_name = self._weights_by_name(classes, names)
        has_directions = self._columns().increasing or self._columns().decreasing
        positive = (
            names[1]
            if len(names) == 2 and (has_directions or getattr(self.model, "monotonic_cst", None))
            else None
        )
        result = self._train(
            table, target, weight, positive=positive, class_weight=by_name, holdout=0, threshold=0
        )
        # Where the model has each class: it puts "9" before "10".
        positions = result.model.labels.codes(names.str.strip_chars())
        if (positions < 0).any():
            raise InputError(
                f"Every row of {listed(names.filter(positions < 0))} has a weight of 0. Drop them."
            )
        self._adopt(result, X, features, weight)
        own = Labels(tuple(names[np.argsort(positions)]), _LABEL_TYPES.get(classes.dtype.kind, "text"))
        self.model_, self.classes_, self._positions = replace(self.model_, labels=own), classes, positions
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row. Columns match by name."""
        scores = self._scores(X)
        return self.classes_[np.argsort(self._positions)[self.model_.decide(scores)]]

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, a score per row that is above 0 for `classes_[1]`. For more, one per class."""
        scores = self._scores(X)
        return scores[:, self._positions] if scores.ndim == 2 else scores if self._positions[1] else -scores

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        return probabilities(self.decision_function(X))

    def _weights_by_name(self, classes: np.ndarray, names: pl.Series) -> Any:
        """`class_weight` as `train` takes it."""
        CLASS_WEIGHT.check("class_weight", setting := self.class_weight)
        if not isinstance(setting, Mapping):
            return setting or "auto"
        weights = class_weights(setting, classes, np.ones(len(classes)))
        return dict(zip(names.str.strip_chars(), weights.tolist(), strict=True))


def _spelled(classes: np.ndarray) -> pl.Series:
    if len(classes) < 2:
        raise InputError(f"Training needs two classes or more, but y has one class: {classes.tolist()}.")
    names = pl.Series([str(label) for label in classes], dtype=pl.String)
    bare = names.str.strip_chars()
    if len(unclear := names.filter(bare.is_duplicated() | (bare == ""))):
        raise InputError(
            f"y has labels that are blank, or differ only in spaces: {listed(unclear)}. Mend them."
        )
    return names


def _with_target(table: Table, name: object, names: pl.Series, numbers: np.ndarray) -> tuple[Table, str]:
    """No label counts as missing, whatever it spells."""
    cells = names.cast(pl.Categorical).gather(numbers)
    table, target = with_column(table, name if isinstance(name, str) else "label", cells)
    options = table.options
    spared = (f"{target}={label}" for label in names if label in options.na)
    return replace(table, options=replace(options, not_na=(*options.not_na, *spared))), target
