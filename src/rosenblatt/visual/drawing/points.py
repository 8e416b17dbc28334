"""What a picture is of: labelled rows with their names, and a model's view of them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array

from rosenblatt.datasets import Dataset, name_features
from rosenblatt.errors import InputError
from rosenblatt.matrices import Matrix
from rosenblatt.messages import listed, quoted
from rosenblatt.models.base.labels import as_labels, find_classes, number_labels
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.predictors.line import DecimalWeights, Weights
from rosenblatt.scores import fires_at_zero, winners
from rosenblatt.tables import TableModel
from rosenblatt.tables.align.pieces import AlignedPieces
from rosenblatt.tables.model import stacked

MOST_DRAWN = 3000
_FEWEST_OF_A_CLASS = 20


@dataclass(frozen=True, eq=False)
class Points:
    """Encoded rows. Every plot takes one in place of `X` and `y`."""

    matrix: Matrix
    labels: np.ndarray  # positions in `class_names`
    feature_names: Sequence[str]
    class_names: Sequence[str]

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's mean and standard deviation."""
        scaler = StandardScaler(with_mean=False).fit(self.matrix)
        return scaler.mean_, np.sqrt(scaler.var_)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, matrix=self.matrix[rows], labels=self.labels[rows])

    def row(self, row: int) -> np.ndarray:
        return dense(self.matrix[row : row + 1])[0]

    def sample(self, most: int = MOST_DRAWN, keep: Any = ()) -> np.ndarray:
        """About `most` row numbers, in order and always the same: with `keep`, and with every class."""
        if len(self) <= most:
            return np.arange(len(self))
        order = np.random.default_rng(0).permutation(len(self))
        shuffled = self.labels[order]
        rare = np.flatnonzero(
            np.bincount(shuffled[:most], minlength=len(self.class_names)) < _FEWEST_OF_A_CLASS
        )
        extra = [order[shuffled == label][:_FEWEST_OF_A_CLASS] for label in rare]
        return np.unique(np.concatenate([order[:most], np.asarray(keep, int), *extra]))

    def against_rest(self, position: int) -> Self:
        """Two classes, of which the second is the one at `position`."""
        name = self.class_names[position]
        rest = self.class_names[1 - position] if len(self.class_names) == 2 else f"not {name}"
        return replace(self, labels=(self.labels == position).astype(int), class_names=(rest, name))

    def class_position(self, label: object) -> int:
        if str(label) not in self.class_names:
            raise InputError(f"{quoted(label)} is not a label. They are {listed(self.class_names, 20)}.")
        return self.class_names.index(str(label))


class Scorer:
    """Any classifier, as scores for encoded rows. Two classes have one column, above 0 for the second."""

    def __init__(self, model: Any) -> None:
        self._threshold = np.asarray(model.threshold if isinstance(model, TableModel) else 0.0)
        # A shallow copy can forget its column names, and so take a bare matrix without a warning.
        self.estimator = copy.copy(estimator_of(model))
        vars(self.estimator).pop("feature_names_in_", None)
        if not hasattr(self.estimator, "classes_"):
            raise InputError(_no_classifier(self.estimator))

    def __call__(self, matrix: Matrix) -> np.ndarray:
        scores = np.asarray(self.estimator.decision_function(matrix), float)
        return scores.reshape(len(scores), -1) - self._threshold

    @property
    def has_threshold(self) -> bool:
        return bool(self._threshold.any())

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        """The position of the class that each row's scores choose."""
        return winners(scores, fires_at_zero(self.estimator))

    @property
    def weights(self) -> Weights | None:
        """None unless the model is linear."""
        if not hasattr(self.estimator, "coef_"):
            return None
        kind = (
            DecimalWeights
            if isinstance(self.estimator, ClassicPerceptron) and self.estimator.exact_
            else Weights
        )
        return kind(np.asarray(self.estimator.coef_, float), self.estimator.intercept_ - self._threshold)


def _no_classifier(estimator: Any) -> str:
    return f"This plot needs a classifier, and {type(estimator).__name__} is not one."


def estimator_of(model: Any) -> Any:
    estimator = model.estimator if isinstance(model, TableModel) else model
    if not hasattr(estimator, "n_features_in_"):
        raise NotFittedError(
            f"The first argument must be a fitted model, and this {type(estimator).__name__} is not."
        )
    return estimator


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def read_points(
    X: Any, y: Any = None, feature_names: Sequence[str] | None = None, model: Any = None
) -> Points:
    """Read rows as `model` would. A `Dataset`, or the table of a `TableModel`, brings its own `y`."""
    if isinstance(X, Points):
        return X
    if getattr(model, "is_numeric", False):
        raise InputError(_no_classifier(estimator_of(model)))
    if isinstance(model, TableModel):
        return _from_table(model, X, y)
    if y is None and isinstance(X, Dataset):
        y = X.y
    if y is None:
        raise InputError("Pass the labels as y.")
    matrix, names = read_matrix(X, feature_names, model)
    labels = as_labels(y, matrix.shape[0])
    classes = find_classes(labels) if model is None else Scorer(model).estimator.classes_
    return Points(matrix, number_labels(labels, classes), names, [str(label) for label in classes])


def read_matrix(X: Any, feature_names: Sequence[str] | None, model: Any) -> tuple[Matrix, Sequence[str]]:
    """The encoded rows and the names of their columns."""
    if isinstance(X, Points):
        return X.matrix, X.feature_names
    if isinstance(model, TableModel):
        return model.encode(_as_table(X)), model.feature_names
    if isinstance(X, Dataset):
        X, feature_names = X.X, feature_names or X.feature_names
    known = getattr(model, "feature_names_in_", None)
    if known is not None and hasattr(X, "columns"):
        if missing := [name for name in known if name not in X.columns]:
            raise InputError(f"X lacks {listed(missing)}, which the model was trained on.")
        X = X[list(known)]
    try:
        matrix = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], input_name="X")
    except ValueError as error:
        raise InputError(f"X must be a table of finite numbers. {str(error).splitlines()[0]}") from None
    width = matrix.shape[1]
    if model is not None and width != estimator_of(model).n_features_in_:
        raise InputError(f"X has {width:,} columns, and the model takes {model.n_features_in_:,}.")
    return matrix, name_features(
        getattr(X, "columns", known) if feature_names is None else feature_names, width
    )


def read_values(model: TableModel, X: Any) -> pl.DataFrame:
    """The model's columns of a table, before they are encoded."""
    pieces = AlignedPieces(_as_table(X), None, model.encoding, model.labels.known)
    return pl.concat([rows.values for _, rows in pieces])


def _as_table(X: Any) -> Any:
    if isinstance(X, Dataset):
        return {**dict(zip(X.feature_names, X.X.T, strict=True)), X.target_name: X.y}
    return X


def _from_table(model: TableModel, data: Any, y: Any) -> Points:
    aligned = AlignedPieces(_as_table(data), None, model.encoding, model.labels.known, labelled=y is None)
    pieces = [rows for _, rows in aligned]
    matrix = stacked([model.encoding.encode(rows) for rows in pieces])
    if y is None:
        cells = pl.concat([rows.labels for rows in pieces if rows.labels is not None])
    else:
        cells = pl.Series([str(label) for label in as_labels(y, matrix.shape[0])])
    labels = model.labels.codes(cells)
    if len(unknown := cells.filter(labels < 0).drop_nulls()):
        raise InputError(f"The label {quoted(unknown[0])} is not among {listed(model.labels.known)}.")
    if not (labels >= 0).any():
        raise InputError("No row has a label, so there is nothing to draw.")
    points = Points(matrix, labels, model.feature_names, model.labels.names)
    return points.take(np.flatnonzero(labels >= 0))
