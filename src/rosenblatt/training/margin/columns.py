"""Column statistics that wild values cannot spoil, and the scaling that the margin rule takes from them."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy import sparse

from rosenblatt.kernels.base import formulas
from rosenblatt.kernels.base.rows import as_rows
from rosenblatt.kernels.columns import raise_to_farthest
from rosenblatt.matrices import Matrix, read_only, sample_rows
from rosenblatt.training.blocks import Block, take_rows
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.sources import Source

# Among a column's deviations from its median that are not 0, TYPICAL_SHARE are no greater than the typical
# one. For a normal column, that puts the bounds on its values at 4.6 σ.
TYPICAL_SHARE = 0.75
BOUNDING_ROWS, MEASURED_ROWS = 512, 16_384
FEWEST_SAMPLED_DEVIATIONS = 4  # fewer may all be small by chance


def stats_of(source: Source, of_block: Callable[[Block], ColumnStats]) -> ColumnStats:
    """A mixed block is a sample of all the rows. It is enough if it is large, and shows every column vary."""
    if source.is_mixed and source.shape[0] > 2 * MEASURED_ROWS:
        stats = source.on_one(of_block)
        if stats.n_rows >= MEASURED_ROWS and stats.varies.all():
            return _as_if_of(source.shape[0], stats)
    return reduce(ColumnStats.merged, source.map(of_block))


def _as_if_of(n_rows: int, stats: ColumnStats) -> ColumnStats:
    return replace(stats, n_rows=n_rows, non_zero=stats.non_zero * (n_rows / stats.n_rows))


def plain_stats(block: Block) -> ColumnStats:
    """Estimated from a sample, as it is."""
    stats = ColumnStats.of(_sample(block.matrix, MEASURED_ROWS))
    return stats if stats.n_rows == len(block) else _extended(stats, block.matrix)


def robust_stats(block: Block, earlier: ColumnStats | None = None) -> ColumnStats:
    """Estimated from a sample of clipped values. A block too short for quartiles is clipped by `earlier`."""
    matrix = block.matrix
    with np.errstate(all="ignore"):  # the statistics will show NaN and overflow
        if earlier is not None and len(block) < formulas.LEAST_BOUNDING_ROWS:
            bounds = np.array(formulas.bounds_after(earlier))
        else:
            fewest = FEWEST_SAMPLED_DEVIATIONS if len(block) > BOUNDING_ROWS else 1
            bounds = np.array(
                formulas.around(*_medians_and_deviations(_sample(matrix, BOUNDING_ROWS), fewest))
            )
    stats = ColumnStats.of(_sample(matrix, MEASURED_ROWS), bounds)
    return stats if stats.n_rows == len(block) else _extended(stats, matrix)


def _sample(matrix: Matrix, most: int) -> Matrix:
    rows = sample_rows(matrix, most)
    return matrix if len(rows) == matrix.shape[0] else take_rows(matrix, rows)


def _medians_and_deviations(sample: Matrix, fewest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and its typical deviation from that: 0 if fewer than `fewest` values differ."""
    n_rows, width = sample.shape
    if not sparse.issparse(sample):
        values = np.sort(sample.T.astype(np.float64, order="C"))
        medians = values[:, n_rows // 2]
        deviations = np.sort(abs(values - medians[:, None]))
        counts = np.count_nonzero(deviations, axis=1)
        return medians, deviations[np.arange(width), _typical(n_rows - counts, counts)] * (counts >= fewest)
    stored = sample.data != 0
    columns, sizes = sample.indices[stored], abs(sample.data[stored])
    order = np.lexsort((sizes, columns))
    used, firsts, counts = np.unique(columns[order], return_index=True, return_counts=True)
    medians, deviations = np.zeros((2, width))
    deviations[used] = sizes[order[_typical(firsts, counts)]] * (counts >= fewest)
    filled = used[2 * counts >= n_rows]  # the others have a median of 0
    medians[filled], deviations[filled] = _medians_and_deviations(sample[:, filled].toarray(), fewest)
    return medians, deviations


def _typical(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return firsts + np.floor(TYPICAL_SHARE * (counts - 1)).astype(np.int64)


def _extended(stats: ColumnStats, matrix: Matrix) -> ColumnStats:
    """From a sample to all rows. A column that is constant in the sample may hold a rare value elsewhere."""
    n_rows = matrix.shape[0]
    stats = _as_if_of(n_rows, stats)
    if (varies := stats.varies).all():
        return stats
    farthest = np.where(varies, np.inf, 0.0)
    raise_to_farthest(as_rows(matrix), n_rows, read_only(stats.means), farthest)
    farthest[varies] = 0
    with np.errstate(over="raise"):
        variances = stats.variances + farthest**2 / n_rows
    non_zero = np.maximum(stats.non_zero, farthest != 0)
    lows, highs = stats.lows + farthest.clip(max=0), stats.highs + farthest.clip(min=0)
    return replace(stats, non_zero=non_zero, variances=variances, lows=lows, highs=highs)


def robust_scaling(stats: ColumnStats, centre: bool, n_free_scores: int) -> Scaling:
    return Scaling(*formulas.centres_and_factors(stats, centre, n_free_scores))
