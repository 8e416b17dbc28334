"""Let an estimator take columns of categories, by giving each level a 0/1 feature in the column's place."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from rosenblatt.errors import InputError
from rosenblatt.features import KIND_CODES, Features, Widening
from rosenblatt.matrices import Matrix
from rosenblatt.messages import Setting

MOST_LEVELS = 1_000_000
_GAPS = {"None", "nan", "<NA>", "NaT"}  # as Python, NumPy and pandas print theirs


@dataclass(frozen=True, eq=False)
class ColumnLevels:
    """`counts` has the number of levels of each column, or -1 for numbers. `names` lists them all."""

    counts: np.ndarray
    names: np.ndarray

    def __post_init__(self) -> None:
        if (self.counts < -1).any() or self.counts.clip(0).sum() != len(self.names):
            raise ValueError("do not fit their columns")

    @classmethod
    def of(cls, X: Any, setting: Any) -> "ColumnLevels | None":
        """None if `X` has no categories. The `setting` is `categorical_features`."""
        is_frame = _is_frame(X)
        if setting is None or isinstance(setting, str):
            marks = np.array([_is_categorical(own) for own in X.dtypes] if setting and is_frame else [], bool)
        elif scipy.sparse.issparse(X):
            raise InputError(Setting("categorical_features"), " needs a dense array or a data frame.")
        else:
            marks = _marks(setting, list(X.columns) if is_frame else None, len(_columns(X)))
        if not marks.any():
            return None
        found = [_levels_of(own) if mark else None for own, mark in zip(_columns(X), marks, strict=True)]
        if all(own == [] for own in found):
            raise InputError("Every cell of X is missing, so there is nothing to learn from.")
        return cls.listing(found)

    @classmethod
    def listing(cls, by_column: Sequence[Sequence[str] | None]) -> "ColumnLevels":
        """From each column's levels, or None for numbers."""
        counts = np.array([-1 if own is None else len(own) for own in by_column])
        if counts.max() > MOST_LEVELS:
            raise InputError(f"A column has {counts.max():,} categories, and the limit is {MOST_LEVELS:,}.")
        return cls(counts, np.array([name for own in by_column for name in own or ()], object))

    @cached_property
    def listed(self) -> list[list[str] | None]:
        """Undoes `listing`."""
        runs = np.split(self.names, self.counts.clip(0).cumsum()[:-1])
        return [None if count < 0 else own.tolist() for count, own in zip(self.counts, runs, strict=True)]

    def extended(self, X: Any) -> "tuple[ColumnLevels, Widening] | None":
        """With the new levels of `X` after each column's old ones. None if it has none."""
        listed = [
            None if old is None else old + [name for name in _levels_of(column) if name not in known]
            for old, known, column in zip(self.listed, self._positions, self._columns(X), strict=True)
        ]
        if listed == self.listed:
            return None
        wider = self.listing(listed)
        added = wider.counts - self.counts
        places = np.arange(len(self.features.columns)) + (added.cumsum() - added)[self.features.columns]
        return wider, Widening(places, len(wider.features.columns))

    @cached_property
    def features(self) -> Features:
        kinds = np.where(self.counts < 0, KIND_CODES["number"], KIND_CODES["level"])
        widths: np.ndarray = np.abs(self.counts)
        return Features(kinds.repeat(widths), np.arange(len(widths)).repeat(widths))

    @cached_property
    def _positions(self) -> list[dict[str | None, int]]:
        return [{name: position for position, name in enumerate(own or ())} for own in self.listed]

    def _columns(self, X: Any) -> list[Any]:
        if len(columns := _columns(X)) != len(self.counts):
            raise InputError(f"X has {len(columns)} features, but the model is expecting {len(self.counts)}.")
        return columns

    def encode(self, X: Any) -> Matrix:
        """A missing or unseen category is 0 in all of its column's features."""
        columns, widths = self._columns(X), abs(self.counts)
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


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def _columns(X: Any) -> list[Any]:
    is_frame = _is_frame(X)
    table = X if is_frame else np.asarray(X, None if isinstance(X, np.ndarray) else object)
    if len(table.shape) != 2 or 0 in table.shape:
        raise InputError(f"X must be a dense table with rows and columns, and its shape is {table.shape}.")
    if not is_frame:
        return list(table.T)
    return [column for _, column in X.items()] if hasattr(X, "items") else X.get_columns()


def _marks(setting: Any, names: list[Any] | None, width: int) -> np.ndarray:
    """As in scikit-learn, the setting is a mask, or lists positions or names."""
    given = np.asarray(list(setting))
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
    """The distinct cells as text or None, and each row's place among them, which is -1 for some gaps."""
    if hasattr(column, "factorize"):  # pandas
        codes, distinct = column.factorize()
        cells = distinct.tolist()
    elif hasattr(column, "replace_strict"):  # Polars
        distinct = column.unique().drop_nulls()
        cells, codes = distinct.to_list(), np.full(len(column), -1)
        if cells:
            codes = column.replace_strict(distinct, np.arange(len(cells)), default=-1).to_numpy()
    elif column.dtype != object:
        distinct, codes = np.unique(column, return_inverse=True)
        cells = distinct.tolist()
    else:
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(cell, len(places)) for cell in column.tolist()])
        cells = list(places)
    return list(map(_name, cells)), codes


def _name(cell: Any) -> str | None:
    """A code is the same level as an integer and as a float, which a gap in its column makes of it."""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        cell = int(cell)
    return None if str(cell) in _GAPS and not isinstance(cell, str) else str(cell)


def _levels_of(column: Any) -> list[str]:
    """As in scikit-learn, a negative code is missing. In a categorical type it is a level like any other."""
    names = {name for name in _factorised(column)[0] if name is not None}
    if not _is_categorical(column.dtype):
        names = {name for name in names if not (name.startswith("-") and name[1:].isdigit())}
    return sorted(names)


def _as_numbers(column: Any, number: int) -> np.ndarray:
    with suppress(TypeError, ValueError):
        values = np.asarray(column.astype(float) if hasattr(column, "iloc") else column)  # pandas' NA
        if values.dtype.kind not in "Mm":  # a date would pass as its count of ticks
            return values.astype(np.float64, copy=False)
    raise InputError(
        f"Column {number} (counted from 0) does not hold numbers. Name it in ",
        Setting("categorical_features"),
        ", or use TableClassifier, which takes strings, dates and text as they are.",
    )
