"""What all the estimators share: checked settings, checked input, and fits that succeed or change nothing."""

import datetime
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from rosenblatt.errors import InputError
from rosenblatt.features import OFTEN_MISSING, Features
from rosenblatt.matrices import Matrix, explain_non_finite
from rosenblatt.messages import quoted
from rosenblatt.models.base import saved
from rosenblatt.models.base.labels import (
    as_sample_weights,
)
from rosenblatt.models.base.settings import is_whole
from rosenblatt.models.entries import Entry
from rosenblatt.predictors.base import Predictor
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Run
from rosenblatt.training.progress import Callback
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.targets import Target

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
        saved.restore(self, parts, self._entry.is_numeric)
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
            door = "TableClassifier" if isinstance(self, ClassifierMixin) else "TableRegressor"
            raise InputError(
                f"{type(self).__name__} takes numbers only, and X holds {quoted(cell)}. For a table with "
                f"strings, dates or gaps, use rosenblatt.{door}, or put rosenblatt.tables.TableEncoder "
                "before it in a pipeline."
            ) from None
        if matrix.shape[1] > MOST_FEATURES:
            raise InputError(
                f"X has {matrix.shape[1]:,} columns, and the limit is {MOST_FEATURES:,}. Hash them."
            )
        if sparse.issparse(matrix) and not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix


class Supervised(Model):
    """A model that learns scores from a `Source` of rows. `Classifier` and `Regressor` say what they mean.

    A subclass supplies `_fit` and `predictor_`.
    """

    is_numeric: ClassVar[bool] = False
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
    def _n_scores(self) -> int:
        return 1

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are log-odds, so that there is a `predict_proba`."""
        return False

    def _scores(self, matrix: Matrix) -> np.ndarray:
        """The scores of validated rows, with one column if there are two classes."""
        with explain_non_finite(matrix):
            return self.predictor_.scores(matrix)

    def row_scores(self, X: Any) -> np.ndarray:
        """A classifier's `decision_function`, or a regressor's `predict`."""
        self._require_fitted()
        scores = self._scores(self._matrix(X, reset=False))
        return scores[:, 0] if scores.shape[1] == 1 else scores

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
        with self._fitting(), self._learning(self._source(X, y, sample_weight)) as rows:
            self._fit(rows, callback)
        return self

    def fit_source(
        self,
        source: Source,
        classes: np.ndarray | None,
        features: Features | None = None,
        *,
        callback: Callback | None = None,
        **extras: Any,
    ) -> Self:
        """Fit afresh on encoded rows, in any place. Their labels are positions in `classes`, if any."""
        with self._fitting():
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = source.shape[1]
            self._set_classes(classes)
            self._begin(source.dtype, afresh=True)
            if self._reads_features:
                extras["features"] = features
            with self._learning(source) as rows:
                self._fit(rows, callback, **extras)
        return self

    def _source(self, X: Any, y: Any, sample_weight: Any) -> Source:
        """Validate the input of `fit`. Unless this is a warm start, learn the columns and any classes."""
        afresh = not (self.warm_start and self.__sklearn_is_fitted__())
        matrix = self._matrix(X, reset=afresh)
        block = weighted_block(matrix, self._labels(y, matrix.shape[0], afresh), sample_weight)
        if not len(block):
            raise InputError(NO_WEIGHT)
        self._begin(matrix.dtype, afresh)
        return InMemory(block)

    def _require_streaming(self) -> None:
        """Refuse, before anything is read, to train on disk or on a cluster."""
        others = "Perceptron, AssociationPerceptron or ClassicPerceptron"
        if self.is_numeric:
            others = "LinearRegressor or AssociationRegressor"
        raise InputError(
            f"This {self.class_name} needs its rows in memory: on disk or on a cluster, use {others}."
        )

    def _labels(self, y: Any, n_rows: int, afresh: bool) -> np.ndarray:
        """Validate `y`, as a block holds it. If `afresh`, learn what it can be."""
        raise NotImplementedError

    def _set_classes(self, classes: Any) -> None:
        """A regressor has none."""

    def _target(self, rows: Block | Source) -> Target:
        raise NotImplementedError

    def _learning(self, source: Source) -> AbstractContextManager[Source]:
        """The rows as `_fit` is to see them."""
        return nullcontext(source)

    def _conclude(self, run: Run, source: Source) -> None:
        """Describe the run whose weights were just adopted."""
        raise NotImplementedError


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
