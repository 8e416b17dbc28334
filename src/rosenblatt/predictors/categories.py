"""Statistics of categories, and of pairs of them, as further columns after a matrix's own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.features import Widening
from rosenblatt.matrices import Matrix, dense_columns, entries, is_sparse

LEVEL_BITS = 24
OTHER = 2**LEVEL_BITS - 1  # in the key that stands for all the levels that a lookup does not know
_ODD = np.uint64(0x9E3779B97F4A7C15)


def keys_of(lookups: np.ndarray | int, first: np.ndarray | int, second: np.ndarray | int) -> np.ndarray:
    return (
        (np.asarray(lookups, np.int64) << 2 * LEVEL_BITS)
        + (np.asarray(first, np.int64) << LEVEL_BITS)
        + second
    )


@dataclass(frozen=True, eq=False)
class Categories:
    """Feature `j` is 1 for level `levels[j]` of category `owners[j]`, or else its level is 0.

    A row that has none of a category's features has level 0 too. Each row of `lookups` names two categories,
    or one twice. The row of `values` at the place of their levels in the sorted `keys` has the statistics.
    """

    owners: np.ndarray
    levels: np.ndarray
    lookups: np.ndarray
    keys: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        """The arrays may come from a file."""
        numbers = np.arange(len(self.lookups))
        if self.lookups.shape[1] != 2 or not np.isin(self.lookups, self.owners[self.levels > 0]).all():
            raise ValueError("looks up a category that the model lacks")
        if not 0 <= self.owners.min() <= self.owners.max() < len(self.owners):
            raise ValueError("has more categories than features")
        if not 0 <= self.levels.min() <= self.levels.max() < OTHER or not np.isfinite(self.values).all():
            raise ValueError("has levels or statistics that are out of range")
        if (np.diff(self.keys) <= 0).any() or not np.isin(keys_of(numbers, OTHER, OTHER), self.keys).all():
            raise ValueError("has keys that are out of order, or incomplete")

    @property
    def n_columns(self) -> int:
        return len(self.lookups) * self.values.shape[1]

    @cached_property
    def ends(self) -> np.ndarray:
        """Where each lookup's key for other levels stands, which is its last."""
        return np.searchsorted(self.keys, keys_of(np.arange(len(self.lookups)), OTHER, OTHER))

    def first_features(self, columns: np.ndarray) -> np.ndarray:
        """For some columns of the statistics, the first feature of each of their two categories."""
        features = np.flatnonzero(self.levels)
        firsts = np.zeros(len(self.owners), np.intp)
        firsts[self.owners[features[::-1]]] = features[::-1]
        return firsts[self.lookups[columns // self.values.shape[1]]]

    def places(self, matrix: Matrix) -> np.ndarray:
        """For each lookup and each row, the place of its key."""
        return self._places(row_levels(matrix, self.owners, self.levels))

    def _places(self, levels: np.ndarray) -> np.ndarray:
        wanted = keys_of(np.arange(len(self.lookups))[:, None], *levels[self.lookups.T])
        places = self._likely_places.take(self._slots(wanted))
        lookups, rows = missed = np.nonzero(self.keys.take(places) != wanted)
        if len(rows):
            found = np.searchsorted(self.keys, wanted[missed])
            places[missed] = np.where(self.keys[found] == wanted[missed], found, self.ends[lookups])
        return places

    @cached_property
    def _likely_places(self) -> np.ndarray:
        """A hash table, which spares most rows a search. Of keys that share a slot, it has the commonest."""
        table = np.zeros(2**self._slot_bits, np.int32)
        order = np.argsort(self.values[:, -1], kind="stable")
        table[self._slots(self.keys[order])] = order
        return table

    @property
    def _slot_bits(self) -> int:
        return len(self.keys).bit_length() + 2

    def _slots(self, keys: np.ndarray) -> np.ndarray:
        return (keys.view(np.uint64) * _ODD >> np.uint64(64 - self._slot_bits)).view(np.int64)

    def statistics(self, matrix: Matrix) -> np.ndarray:
        return self.of_levels(row_levels(matrix, self.owners, self.levels))

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        return self.values.take(self._places(levels).T, axis=0).reshape(levels.shape[1], -1)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        return Categories, (self.owners, self.levels, self.lookups, self.keys, self.values)  # without caches

    def widened(self, wider: Widening) -> "Categories":
        return replace(self, owners=wider.columns(self.owners), levels=wider.columns(self.levels))


class FoldSums(NamedTuple):
    """What training keeps beside the `Categories`, in order to go on. `FoldedCategories` describes it."""

    sums: np.ndarray
    salts: np.ndarray


def row_levels(matrix: Matrix, owners: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The level of each category in each row."""
    if is_sparse(matrix):
        stored = (levels[matrix.indices] > 0) & (matrix.data != 0)
        rows, features = entries(matrix)[0][stored], matrix.indices[stored]
    else:
        rows, features = np.divmod(np.flatnonzero((matrix != 0) & (levels > 0)), matrix.shape[1])
    found = np.zeros((owners.max() + 1, matrix.shape[0]), np.int64)
    found[owners[features], rows] = levels[features]
    return found


def chosen_columns(matrix: Matrix, statistics: np.ndarray | None, columns: np.ndarray) -> np.ndarray:
    """Dense, from a matrix and the statistics that follow it. The `columns` are in rising order."""
    n_own = np.searchsorted(columns, matrix.shape[1])
    own = dense_columns(matrix, columns[:n_own])
    return own if statistics is None else np.hstack([own, statistics[:, columns[n_own:] - matrix.shape[1]]])
