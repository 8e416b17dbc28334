"""What all the estimators share: checked settings, checked input, and fits that succeed or change nothing."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from rosenblatt.errors import InputError, RareClassWarning, warn_caller
from rosenblatt.features import OFTEN_MISSING, Features
from rosenblatt.matrices import Matrix, explain_non_finite
from rosenblatt.messages import Message, Setting, quoted
from rosenblatt.models.base import saved
from rosenblatt.models.base.labels import (
    as_labels,
    as_sample_weights,
    class_weights,
    find_and_number,
    number_labels,
)
from rosenblatt.models.base.settings import is_whole
from rosenblatt.models.entries import Entry
from rosenblatt.predictors.base import Predictor
from rosenblatt.scores import count_scores, fires_at_zero, winners
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Run, make_history
from rosenblatt.training.progress import Callback
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.targets import Audit, Classes, class_totals

MOST_FEATURES = 2**31 - 1  # the kernels' column numbers have 32 bits
NO_WEIGHT = "sample_weight is zero for every row, so there is nothing to learn from."
TRAIN_AGAIN = "Train again on the old and the new rows together."


class Model(BaseEstimator):
    """A scikit-learn estimator for dense and sparse rows.

    A subclass names its entry in the registry, and declares what its model file holds.
    """

    _entry: ClassVar[Entry]
    _saved = saved.MODEL

    n_features_in_: int
    feature_names_in_: Any
    n_iter_: int
    converged_: bool
    stop_reason_: str
    history_: np.recarray

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_iter_")

    @property
    def class_name(self) -> str:
        return type(self).__name__

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _check_settings(self) -> None:
        self._entry.check(self)

    def _part(self, part: str) -> dict[str, Any]:
        """The values for one part of a model file."""
        return {name: getattr(self, own, None) for name, own, _ in saved.declared(type(self), part)}

    def _restore(self, parts: dict[str, dict[str, Any]]) -> None:
        """Take in the parts of a model file. Raise ValueError if they do not fit together."""
        self._check_settings()
        saved.restore(self, parts)
        if self.feature_names_in_ is None:
            del self.feature_names_in_  # scikit-learn goes by its presence

    def _can_go_on(self) -> bool:
        """Whether it has the state from which training carries on."""
        return False

    def _begin(self, dtype: np.dtype, afresh: bool) -> None:
        """Get ready to learn from rows of this type."""

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Check the settings. On failure, restore the attributes: so a fit rebinds them, never mutates."""
        self._check_settings()
        attributes = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = attributes
            raise

    def _draw_seed(self) -> int:
        state = self.random_state
        return int(state if is_whole(state) else check_random_state(state).randint(2**31))

    def _matrix(self, X: Any, *, reset: bool) -> Matrix:
        """Validate X, copying it only if the kernels need that. It may still hold NaN or infinity."""
        # A shortcut past validate_data, which takes far longer than scoring a row.
        if isinstance(X, list) and len(X) == 1 and (row := np.asarray(X)).dtype.kind in "fiub":
            X = row.astype(np.float64)
        if sparse.issparse(X) and X.format in ("csr", "csc", "bsr"):
            X.check_format(full_check=True)  # neither SciPy's conversions nor the kernels check indices
        if _is_ready(X) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.n_features_in_:
                return X
        try:
            matrix = validate_data(
                self,
                X,
                reset=reset,
                accept_sparse="csr",
                dtype=[np.float64, np.float32],
                order="C",
                ensure_all_finite=False,
            )
        except (TypeError, ValueError):
            if (cell := _text_or_date(X)) is None:
                raise
            cure = "use rosenblatt.TableClassifier, or " * isinstance(self, ClassifierMixin)
            raise InputError(
                f"{type(self).__name__} takes numbers only, and X holds {quoted(cell)}. For a table with "
                f"strings, dates or gaps, {cure}put rosenblatt.tables.TableEncoder before it in a pipeline."
            ) from None
        if matrix.shape[1] > MOST_FEATURES:
            raise InputError(
                f"X has {matrix.shape[1]:,} columns, and the limit is {MOST_FEATURES:,}. Hash them."
            )
        if sparse.issparse(matrix) and not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix


class Classifier(ClassifierMixin, Model):
    """A model with a score for `classes_[1]` if there are two classes, or else a score per class.

    A subclass supplies `_fit` and `predictor_`.
    """

    _saved = saved.CLASSIFIER

    classes_: np.ndarray
    # What holds for a model that lacks these settings.
    class_weight: Any = None
    half_life: float | None = None
    shuffle: bool = True
    ties: str = "negative"
    warm_start: bool = False

    least_gap_share: ClassVar[float] = OFTEN_MISSING
    """A number gets a flag for its gaps if they are in this share of a table's rows, or more."""
    _reads_features: ClassVar[bool] = False  # whether `_fit` takes `features`

    def _fit(self, source: Source, callback: Callback | None) -> None:
        """Learn from validated rows, and describe the run, as `_conclude` does."""
        raise NotImplementedError

    @property
    def predictor_(self) -> Predictor:
        """What scores encoded rows by the present weights, without scikit-learn."""
        raise NotImplementedError

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are log-odds, so that there is a `predict_proba`."""
        return False

    @property
    def _n_scores(self) -> int:
        return count_scores(len(self.classes_))

    def _scores(self, matrix: Matrix) -> np.ndarray:
        """The scores of validated rows, with one column if there are two classes."""
        with explain_non_finite(matrix):
            return self.predictor_.scores(matrix)

    def require_online(self) -> None:
        """Raise InputError unless this fitted model can learn from further rows."""
        raise InputError(f"This {self.class_name} needs all its rows at once, so {TRAIN_AGAIN.lower()}")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, callback: Callback | None = None) -> Self:
        """Train a new model.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, features)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Only the ratios matter. A row of weight 0 is left out.
        callback : callable, optional
            Gets a `Progress` after each epoch.
        """
        with self._fitting():
            self._fit(self._source(X, y, sample_weight), callback)
        return self

    def fit_source(
        self,
        source: Source,
        classes: np.ndarray,
        features: Features | None = None,
        *,
        callback: Callback | None = None,
        **extras: Any,
    ) -> Self:
        """Fit afresh on encoded rows, wherever they are. Their labels are positions in `classes`."""
        with self._fitting():
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = source.shape[1]
            self._set_classes(classes)
            self._begin(source.dtype, afresh=True)
            if self._reads_features:
                extras["features"] = features
            self._fit(source, callback, **extras)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, a score per row that is above 0 for `classes_[1]`. For more, one per class."""
        self._require_fitted()
        scores = self._scores(self._matrix(X, reset=False))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The label with the best score. A tie goes to the earlier class, unless `ties` says otherwise."""
        scores = self.decision_function(X)
        return self.classes_[winners(scores, fires_at_zero(self))]

    def _source(self, X: Any, y: Any, sample_weight: Any) -> Source:
        """Validate the input of `fit`. Unless this is a warm start, learn the columns and the classes."""
        afresh = not (self.warm_start and self.__sklearn_is_fitted__())
        matrix = self._matrix(X, reset=afresh)
        labels = as_labels(y, matrix.shape[0])
        if afresh:
            classes, numbers = find_and_number(labels)
            self._set_classes(classes)
        else:
            numbers = number_labels(labels, self.classes_)
        block = weighted_block(matrix, numbers, sample_weight)
        if not len(block):
            raise InputError(NO_WEIGHT)
        self._begin(matrix.dtype, afresh)
        return InMemory(block)

    def _require_streaming(self) -> None:
        """Refuse, before anything is read, to train on disk or on a cluster."""
        raise InputError(
            f"This {self.class_name} needs its rows in memory: on disk or on a cluster, use Perceptron, "
            "AssociationPerceptron or ClassicPerceptron."
        )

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
        """Describe the run whose weights were just adopted."""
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


def _text_or_date(X: Any) -> object:
    """The first such cell, if there is one."""
    kinds = str | datetime.date | datetime.time | datetime.timedelta
    return next((cell for cell in np.asarray(X, dtype=object).flat if isinstance(cell, kinds)), None)


def _is_ready(X: Any) -> bool:
    if type(X) is np.ndarray:
        in_order = X.flags.c_contiguous
    else:
        in_order = sparse.issparse(X) and X.format == "csr" and X.has_canonical_format
    is_table = in_order and X.ndim == 2 and X.size > 0 and X.shape[1] <= MOST_FEATURES
    return is_table and X.dtype in (np.float64, np.float32)


def weighted_block(matrix: Matrix, labels: np.ndarray, sample_weight: Any) -> Block:
    """A row of weight zero is left out, as if it had never been there."""
    weights = as_sample_weights(sample_weight, len(labels))
    if weights is None or weights.all():
        return Block(matrix, labels, weights)
    kept = np.flatnonzero(weights)
    return Block(matrix[kept], labels[kept], weights[kept], kept)
