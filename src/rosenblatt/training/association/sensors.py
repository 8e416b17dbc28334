"""What the units may test: which columns, and at which thresholds."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.features import Features
from rosenblatt.kernels.association.cells import Cuts
from rosenblatt.matrices import Matrix
from rosenblatt.predictors.categories import Categories, chosen_columns
from rosenblatt.predictors.compiled import make_cuts
from rosenblatt.predictors.wiring import MOST_EDGES, Wiring
from rosenblatt.training.association.inputs import count_non_zero
from rosenblatt.training.association.tuning import TUNING

_QUANTILES, _EVEN = ((np.arange(count) + 0.5) / count for count in (96, 63))
N_DRAWS = 2 * len(_QUANTILES) + len(_EVEN)  # no more than a sensor may have edges


@dataclass(frozen=True, eq=False)
class Sensors:
    """A sensor is a binned column, or a column's flag for missing values. A test is `bin > limit`.

    Each has bin edges (`cuts`), a probability of being drawn, and `N_DRAWS` equally likely `limits`.
    """

    cuts: Cuts
    probabilities: np.ndarray
    limits: np.ndarray

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        statistics: np.ndarray | None,
        fills: np.ndarray,
        influence: np.ndarray,
        least: np.ndarray,
    ) -> "Sensors":
        """From a sample of rows in random order. `least` is from `least_shares`. A column has to vary too.

        `influence` goes on to the `statistics`, where NaN rules one out.
        """
        width = matrix.shape[1]
        further = width + np.flatnonzero(~np.isnan(influence[width:]))
        candidates = np.r_[_candidates(matrix, influence, least), further]
        rows = slice(TUNING.most_sorted_values // max(len(candidates), 1))
        sample = chosen_columns(matrix[rows], None if statistics is None else statistics[rows], candidates)
        found = []
        for column, values in zip(candidates, np.sort(sample.T.copy()), strict=True):
            numbers = values[: np.searchsorted(values, np.nan)].astype(np.float64)
            if 0 < len(numbers) < len(values):
                found.append((column, np.empty(0), np.zeros(N_DRAWS), 1.0, influence[candidates].mean()))
            if len(numbers) and numbers[0] < numbers[-1]:
                found.append((column, *_edges(numbers), influence[column]))
        columns, edges, limits, evenness, strengths = zip(*found, strict=True) if found else [()] * 5
        probabilities = TUNING.influence_share * _shares(strengths) + (1 - TUNING.influence_share) * _shares(
            evenness
        )
        cuts = make_cuts(np.array(columns, np.int64), edges, fills)
        return cls(cuts, probabilities, np.array(limits, np.uint8).reshape(-1, N_DRAWS))

    def draw_limits(self, sensors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.limits[sensors, rng.integers(N_DRAWS, size=sensors.shape)]

    def wiring(
        self, sensors: np.ndarray, limits: np.ndarray, fills: np.ndarray, categories: Categories | None
    ) -> Wiring:
        thresholds = np.where(self.cuts.n_edges[sensors], self.cuts.edges[sensors, limits], np.nan)
        return Wiring(self.cuts.columns[sensors], thresholds, fills, categories)


def least_shares(width: int, features: Features | None, categories: Categories | None) -> np.ndarray:
    """For each feature, the share of the rows that it has to fill in order to be tested.

    Words are too many, tests of a trend would learn what happened on single days, and a rare level is better
    told by its category's statistics.
    """
    shares = np.zeros(width)
    if features is not None:
        sizes = np.bincount(features.columns)[features.columns]
        shares[features.are("level") & (sizes > TUNING.few_levels)] = TUNING.common_level * bool(categories)
        shares[features.are("word", "time_trend")] = np.inf
    return shares


def _candidates(matrix: Matrix, influence: np.ndarray, least: np.ndarray) -> np.ndarray:
    counts = count_non_zero(matrix)
    counts = counts * (counts >= least * matrix.shape[0])
    common = counts >= TUNING.rare_share * matrix.shape[0]
    many_rare = np.count_nonzero(counts[~common]) > TUNING.most_rare_columns
    columns = np.flatnonzero(common if many_rare else counts)
    return np.sort(columns[np.argsort(-influence[columns], kind="stable")[: TUNING.most_columns]])


def _shares(amounts: tuple[float, ...]) -> np.ndarray:
    values = np.array(amounts, np.float64) + np.finfo(float).tiny
    return values / values.sum()


def _edges(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """From a column's sorted numbers: its edges, the limits to draw from, and its claim to an even draw.

    Some limits follow the rows. Some follow the distinct values, or a column that is mostly 0 would never be
    cut elsewhere. Some are spread evenly over the range, which finds the wide gaps between clusters. The
    levels of a category, which are columns of 0 and 1, claim about one draw together.
    """
    starts = np.flatnonzero(numbers[1:] != numbers[:-1]) + 1  # of the rows above each gap
    places = (_QUANTILES * len(numbers)).astype(np.int64)
    by_rows = np.searchsorted(starts, places, side="right") - np.arange(len(places)) % 2
    by_values = (_QUANTILES * len(starts)).astype(np.int64)
    low, high = numbers[places[[1, -2]]] if numbers[places[1]] < numbers[places[-2]] else numbers[[0, -1]]
    by_range = np.searchsorted(numbers[starts], (1 - _EVEN) * low + _EVEN * high)
    gaps = np.concatenate([by_rows, by_values, by_range]).clip(0, len(starts) - 1)
    kept = np.unique(gaps) if len(starts) > MOST_EDGES else np.arange(len(starts))
    claim = 1.0 if len(starts) > 1 else 2 * min(starts[0], len(numbers) - starts[0]) / len(numbers)
    edges = between(numbers[starts[kept] - 1], numbers[starts[kept]])
    return edges, np.searchsorted(kept, gaps), claim


def between(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """A number of few digits near the middle of each gap, so that a test is easy to read."""
    with np.errstate(all="ignore"):
        power = 10.0 ** abs(digits := -np.floor(np.log10(highs / 2 - lows / 2)))
        middles = lows / 2 + highs / 2
        short = np.where(digits > 0, np.rint(middles * power) / power, np.rint(middles / power) * power)
    return np.where((lows < short) & (short < highs), short, lows)
