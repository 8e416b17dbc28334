"""What a model cannot tell from a matrix: what each feature is, and where new ones go."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from rosenblatt.matrices import is_sparse

FeatureKind = Literal["number", "gap", "level", "word", "date_part", "time_trend"]
"""A gap is 1 where a number is missing. A time trend tells when a row was, and will not be so again."""
KIND_CODES: dict[FeatureKind, int] = {kind: code for code, kind in enumerate(get_args(FeatureKind))}
OFTEN_MISSING = 0.05  # of the rows. A line would only fit noise to rarer gaps

State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Features:
    """For each feature, its kind (one of `KIND_CODES`) and the position of the column that it comes from.

    The features of a column lie side by side. The levels of `group_column` name the rows' groups.
    `directions` has 1 for a feature that may only raise the score, -1 for the opposite, and otherwise 0.

    >>> features = Features(np.array([0, 2, 2]), np.array([0, 1, 1]))
    >>> features.are("level").tolist(), features.of_column(1)
    ([False, True, True], slice(1, 3, None))
    """

    kinds: np.ndarray
    columns: np.ndarray
    group_column: int | None = None
    directions: np.ndarray | None = None

    def are(self, *kinds: FeatureKind) -> np.ndarray:
        return np.isin(self.kinds, [KIND_CODES[kind] for kind in kinds])

    def of_column(self, column: int) -> slice:
        return slice(*np.searchsorted(self.columns, [column, column + 1]).tolist())


@dataclass(frozen=True, eq=False)
class Widening:
    """There are to be `width` features, among which the present ones stand at `places`, in rising order."""

    places: np.ndarray
    width: int

    def columns(self, array: Any, fill: float = 0.0) -> Any:
        """Of an array or a CSR matrix whose last axis is the features. None stays None."""
        if array is None:
            return None
        shape = (*array.shape[:-1], self.width)
        if is_sparse(array):
            indices = self.places[array.indices].astype(array.indices.dtype)
            return type(array)((array.data, indices, array.indptr), shape=shape)
        wide = np.full(shape, fill, array.dtype)
        wide[..., self.places] = array
        return wide

    def fields(self, state: State, *names: str) -> State:
        """A copy of a dataclass, with the `columns` of these fields."""
        return replace(state, **{name: self.columns(vars(state)[name]) for name in names})  # type: ignore[type-var]
