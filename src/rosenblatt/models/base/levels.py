"""Let an estimator take columns of categories, by giving each level a 0/1 feature in the column's place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from rosenblatt.errors import InputError
from rosenblatt.features import KIND_CODES, Features
from rosenblatt.matrices import Matrix
from rosenblatt.messages import Setting

MOST_LEVELS = 1_000_000


@dataclass(frozen=True, eq=False)
class Levels:
    """`counts` has the number of levels of each column, or -1 for numbers. `names` lists them all."""

    counts: np.ndarray
    names: np.ndarray

    def __post_init__(self) -> None:
        if (self.counts < -1).any() or self.counts.clip(0).sum() != len(self.names):
            raise ValueError("do not fit their columns")

    @classmethod
    def of(cls, X: Any, setting: Any) -> "Levels | None":
        """None if `X` has no categories. Unless the setting names them, a frame's types declare them."""
        is_frame = hasattr(X, "columns")
        if setting is None or isinstance(setting, str):
            marks = np.array([_is_categorical(own) for own in X.dtypes] if is_frame else [], bool)
        elif scipy.sparse.issparse(X):
            raise InputError(Setting("categorical_features"), " needs a dense array or a data frame.")
        else:
            marks = _marks(setting, list(X.columns) if is_frame else None, len(_columns(X)))
        if not marks.any():
            return None
        found = [_declared(own) if mark else None for own, mark in zip(_columns(X), marks, strict=True)]
        counts = np.array([-1 if own is None else len(own) for own in found])
        if counts.max() > MOST_LEVELS:
            raise InputError(f"A column has {counts.max():,} categories, and the limit is {MOST_LEVELS:,}.")
        return cls(counts, np.array([name for own in found for name in own or ()], object))

    @cached_property
    def features(self) -> Features:
        kinds = np.where(self.counts < 0, KIND_CODES["number"], KIND_CODES["level"])
        widths: np.ndarray = np.abs(self.counts)
        return Features(kinds.repeat(widths), np.arange(len(widths)).repeat(widths))

    @cached_property
    def _positions(self) -> list[dict[str | None, int]]:
        runs = np.split(self.names, self.counts.clip(0).cumsum()[:-1])
        return [{name: position for position, name in enumerate(own.tolist())} for own in runs]

    def encode(self, X: Any) -> Matrix:
        """A missing or unseen category is 0 in all of its column's features."""
        columns, widths = _columns(X), abs(self.counts)
        if len(columns) != len(widths):
            raise InputError(f"X has {len(columns)} features, but the model is expecting {len(widths)}.")
        offsets, values = np.zeros((len(columns), len(columns[0])), np.int32), []
        for number, column in enumerate(columns):
            if self.counts[number] < 0:
                values.append(_as_numbers(column, number))
            else:
                names, codes = _factorised(column)
                places = np.array([*(self._positions[number].get(name, -1) for name in names), -1])[codes]
                offsets[number] = places.clip(0)
                values.append(1.0 * (places >= 0))
        data = np.column_stack(values)
        indices = (offsets.T + (widths.cumsum() - widths).astype(np.int32))[stored := data != 0]
        ends = np.r_[0, stored.sum(axis=1).cumsum()]
        return scipy.sparse.csr_array((data[stored], indices, ends), shape=(len(data), widths.sum()))

    def by_column(self, parts: Matrix) -> np.ndarray:
        """Add up a number for each feature to one for each column."""
        owners = self.features.columns
        gather = scipy.sparse.csr_array(
            (np.ones(len(owners)), (np.arange(len(owners)), owners)), (len(owners), len(self.counts))
        )
        return (parts @ gather).toarray()


def _is_categorical(dtype: Any) -> bool:
    return type(dtype).__name__ in ("CategoricalDtype", "Categorical", "Enum")


def _columns(X: Any) -> list[Any]:
    if hasattr(X, "columns"):
        return [X[name] for name in X.columns]
    if (array := X if isinstance(X, np.ndarray) else np.asarray(X, object)).ndim != 2 or not array.size:
        raise InputError(f"X must be a dense table with rows and columns, and its shape is {array.shape}.")
    return list(array.T)


def _marks(setting: Any, names: list[Any] | None, width: int) -> np.ndarray:
    """As in scikit-learn, the setting is a mask, or lists positions or names."""
    given = np.asarray(setting)
    if given.dtype == bool and given.shape == (width,):
        return given
    known = range(width) if given.dtype.kind in "iu" else names or ()
    if given.dtype == bool or not set(given.tolist()) <= set(known):
        raise InputError(
            Setting("categorical_features"),
            f" must have a boolean for each of the {width} columns, or list their positions or their names.",
        )
    return np.array([own in given.tolist() for own in known] or np.zeros(width), bool)


def _factorised(column: Any) -> tuple[list[str | None], np.ndarray]:
    """The distinct cells as text, and each row's place among them, or -1 where it is missing."""
    import pandas as pd

    if _is_categorical(column.dtype) and isinstance(column, pd.Series):
        codes, distinct = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, distinct = pd.factorize(np.asarray(column))
    whole = (int(own) if isinstance(own, float) and own.is_integer() else own for own in distinct.tolist())
    # As in scikit-learn, a negative code is missing.
    return [None if isinstance(own, int) and own < 0 else str(own) for own in whole], codes


def _declared(column: Any) -> list[str]:
    """A category's type may know levels that these rows lack, as the first batch of a stream does."""
    listed = getattr(column.dtype, "categories", None) if type(column.dtype).__name__ == "Enum" else None
    return sorted({*_factorised(column if listed is None else listed)[0]} - {None})  # type: ignore[arg-type]


def _as_numbers(column: Any, number: int) -> np.ndarray:
    try:
        return np.asarray(column, np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"Column {number} (counted from 0) does not hold numbers. Name it in ",
            Setting("categorical_features"),
            ", or use TableClassifier, which takes strings, dates and text as they are.",
        ) from None
