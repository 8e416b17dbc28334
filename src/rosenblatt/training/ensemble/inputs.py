"""Choose what the network for tables sees, and hold its training rows in the form that is quick to multiply.

Numbers are told by ramps between their quantiles (Gorishniy, Rubachev and Babenko, 2022).
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.features import Features
from rosenblatt.kernels.base.rows import as_rows
from rosenblatt.kernels.network.ramps import add_products, fill_transposed_products
from rosenblatt.matrices import Matrix, read_only, sample_rows
from rosenblatt.predictors.categories import chosen_columns
from rosenblatt.predictors.ensemble import NetworkInputs
from rosenblatt.training.association.inputs import count_non_zero
from rosenblatt.training.ensemble.tuning import TUNING

_IQR_OF_NORMAL = 1.35
_VALUES_AT_ONCE = 2**19


def choose_inputs(
    matrix: Matrix, features: Features | None, statistics: np.ndarray | None, usable: np.ndarray
) -> NetworkInputs | None:
    """None if nothing varies. `usable` marks the columns of the `statistics` that are worth having."""
    rows = sample_rows(matrix, TUNING.quantile_rows)
    columns = np.r_[_own_columns(matrix[rows], features), matrix.shape[1] + np.flatnonzero(usable)]
    sample = chosen_columns(matrix[rows], None if statistics is None else statistics[rows], columns)
    by_column = [own[: np.searchsorted(own, np.nan)].astype(np.float64) for own in np.sort(sample.T.copy())]
    n_numbers = sum(bool(len(own)) and ((own > own[0]) & (own < own[-1])).any() for own in by_column)
    n_ramps = int(np.clip(TUNING.all_ramps // max(n_numbers, 1), 2, TUNING.most_ramps))
    n_ramps = max(min(n_ramps, len(rows) // TUNING.rows_per_ramp), 1)
    kept, fills, spreads, knots, gaps = [], [], [], [], []
    for column, values in zip(columns.tolist(), by_column, strict=True):
        varies = len(values) and values[0] < values[-1]
        if not (varies or 0 < len(values) < len(rows)):
            continue
        low, median, high = values[np.array([1, 2, 3]) * len(values) // 4]
        count = n_ramps if column < matrix.shape[1] else min(n_ramps, TUNING.ramps_per_statistic)
        is_number = ((values > values[0]) & (values < values[-1])).any()
        kept.append(column)
        fills.append(median)
        spreads.append(((high - low) / _IQR_OF_NORMAL or abs(values - median).mean()) * is_number)
        knots.append(np.unique(values[np.arange(count + 1) * (len(values) - 1) // count]))
        gaps.append(len(values) < len(rows))
    if not kept:
        return None
    soft, ramps = np.flatnonzero(spreads), np.repeat(np.arange(len(kept)), [len(own) - 1 for own in knots])
    lows, highs = (np.concatenate([own[ends] for own in knots]) for ends in (slice(-1), slice(1, None)))
    return NetworkInputs(
        np.array(kept),
        np.array(fills),
        soft,
        np.array(spreads)[soft],
        ramps,
        lows,
        highs,
        np.flatnonzero(gaps),
    )


def _own_columns(sample: Matrix, features: Features | None) -> np.ndarray:
    """Those that are most often filled. Words and trends are left to the line beside the units."""
    counts = count_non_zero(sample)
    if features is not None:
        counts[features.are("word", "time_trend")] = 0
        order = np.lexsort((-counts, features.columns))
        ranks = np.arange(len(order)) - np.searchsorted(features.columns, features.columns)
        counts[order[(ranks >= TUNING.most_levels) & features.are("level")]] = 0
    commonest = np.argsort(-counts, kind="stable")[: TUNING.most_columns]
    return np.sort(commonest[counts[commonest] > 0])


@dataclass(frozen=True, eq=False)
class RampRows:
    """Stands for the matrix of a network's inputs less their `means`, in all that `Network` does with it.

    `kernels/network/ramps.py` describes the `stored` rows, of which these are the `chosen` ones.
    """

    stored: Any
    chosen: np.ndarray
    follows: np.ndarray
    means: np.ndarray
    is_transposed: bool = False

    @classmethod
    def of(cls, inputs: NetworkInputs, matrix: Matrix, statistics: np.ndarray | None) -> "RampRows":
        follows = np.zeros(len(inputs), bool)
        follows[len(inputs.soft) + 1 :][: max(len(inputs.ramps) - 1, 0)] = np.diff(inputs.ramps) == 0
        size, blocks = _VALUES_AT_ONCE // len(inputs.columns) + 1, []
        for rows in (slice(first, first + size) for first in range(0, matrix.shape[0], size)):
            own = None if statistics is None else statistics[rows]
            blocks.append(_stored(inputs, chosen_columns(matrix[rows], own, inputs.columns)))
        stored, everyone = as_rows(sparse.vstack(blocks, "csr")), np.arange(matrix.shape[0], dtype=np.uint32)
        plain = cls(stored, everyone, read_only(follows), np.zeros(len(inputs), np.float32))
        return replace(
            plain, means=(plain.T @ np.full((len(everyone), 1), 1 / len(everyone), np.float32))[:, 0]
        )

    def __getitem__(self, which: Any) -> "RampRows":
        return RampRows(self.stored, self.chosen[which], self.follows, self.means)

    @property
    def T(self) -> "RampRows":
        return RampRows(self.stored, self.chosen, self.follows, self.means, not self.is_transposed)

    def __matmul__(self, other: np.ndarray) -> np.ndarray:
        other = np.array(other, np.float32, order="C")  # a copy, which the kernel may change
        if self.is_transposed:
            products = np.zeros((len(self.means), other.shape[1]), np.float32)
            fill_transposed_products(self.stored, self.chosen, self.follows, other, products)
            products -= np.outer(self.means, other.sum(axis=0))
            return products
        products = np.empty((len(self.chosen), other.shape[1]), np.float32)
        products[:] = -self.means @ other
        add_products(self.stored, self.chosen, self.follows, other, products)
        return products


def _stored(inputs: NetworkInputs, values: np.ndarray) -> Any:
    missing = np.isnan(values)
    filled = np.where(missing, inputs.fills, values)
    owners, firsts, counts = np.unique(inputs.ramps, return_index=True, return_counts=True)
    lone, n_soft = counts == 1, len(inputs.soft)
    lows, highs = inputs.lows[firsts[lone]], inputs.highs[firsts[lone]]
    entries = [inputs.soft_values(filled[:, inputs.soft]), missing[:, inputs.gaps]]
    entries.append((np.clip(filled[:, owners[lone]], lows, highs) - lows) / (highs - lows))
    fixed = np.r_[:n_soft, len(inputs) - len(inputs.gaps) : len(inputs), n_soft + firsts[lone]]
    places = [np.broadcast_to(fixed.astype(np.int32), (len(values), len(fixed)))]
    for owner, first, count in zip(owners[~lone], firsts[~lone], counts[~lone], strict=True):
        knots = np.r_[inputs.lows[first : first + count], inputs.highs[first + count - 1]]
        position = np.interp(filled[:, owner], knots, np.arange(count + 1))[:, None]
        ramp = np.minimum(position.astype(np.int32), count - 1, dtype=np.int32)
        entries += [(1 - position + ramp) * (ramp > 0), position - ramp]
        places += [ramp + np.int32(n_soft + first - 1), ramp + np.int32(n_soft + first)]
    data = np.hstack(entries, dtype=np.float32, casting="same_kind")
    stored = data != 0
    ends = np.r_[0, stored.sum(axis=1).cumsum()]
    return sparse.csr_array((data[stored], np.hstack(places)[stored], ends), shape=(len(values), len(inputs)))
