"""The margin rule on a batch of one row. `kernels/online.py` does the work, on a packed past."""

import numpy as np

from rosenblatt.kernels.base.classes import LANES
from rosenblatt.kernels.online import (
    FITTED_TAILS,
    N_ROOM_ROWS,
    N_STATS,
    SUM_SQUARED_UPDATES,
    VISITS,
    RowSettings,
    learn_row,
)
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.memory import Memory, capped_visits, faded_visits
from rosenblatt.training.margin.tails import OUTLYING_LOSS, Tails
from rosenblatt.training.scaling import ColumnStats


def pack(stats: ColumnStats, memory: Memory) -> np.ndarray:
    columns = [stats.non_zero, stats.means, stats.variances, stats.lows, stats.highs]
    numbers = [stats.n_rows, memory.visits, memory.sum_squared_updates, memory.calibration, 0]
    weights = [np.c_[each.coef, each.intercept] for each in (memory.last, memory.average)]
    return np.ascontiguousarray(np.vstack([np.c_[np.array(columns), numbers], *weights]), np.float64)


def unpack(past: np.ndarray) -> tuple[ColumnStats, Memory]:
    n_rows, visits, sum_squared_updates, calibration, _ = past[:N_STATS, -1].tolist()
    last, average = (Weights(each[:, :-1].copy(), each[:, -1].copy()) for each in np.split(past[N_STATS:], 2))
    stats = ColumnStats(int(n_rows), *past[:N_STATS, :-1].copy())
    return stats, Memory(last, average, visits, sum_squared_updates, calibration=calibration)


def learn_one_row(
    past: np.ndarray,
    block: Block,
    weight: float,
    settings: RowSettings,
    half_life: float | None,
    tails: Tails | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, tuple[int, int, int]] | None:
    """The new past, the `coef` and `intercept` to predict with, and the kernel's counts.

    None for a long row that is left far wrong, which takes all that is done for a batch.
    """
    matrix, past, n_scores, width = block.matrix, past.copy(), (len(past) - N_STATS) // 2, past.shape[1] - 1
    if matrix.shape[1] != width or block.labels.item() >= max(n_scores, 2):  # the kernel trusts these
        raise ValueError("n_features_in_ or classes_ has changed since training began.")
    if half_life is not None:
        before = past.item(VISITS, -1), past.item(SUM_SQUARED_UPDATES, -1)
        past[VISITS, -1], past[SUM_SQUARED_UPDATES, -1] = capped_visits(*before, faded_visits(half_life, 1))
    row = (matrix if isinstance(matrix, np.ndarray) else matrix.toarray()).astype(np.float64)
    coef, intercept = np.empty((n_scores, width)), np.empty(n_scores)
    room = np.zeros((N_ROOM_ROWS, width + n_scores))
    lanes = np.zeros((5, 1, width) if n_scores == 1 else (5, width, n_scores + -n_scores % LANES), np.float32)
    if tails is not None:
        room[FITTED_TAILS, :width] = tails.fitted
    counts, deficit = learn_row(row, block.labels, weight, settings, past, coef, intercept, room, lanes)
    return None if deficit > OUTLYING_LOSS and settings.gain else (past, coef, intercept, counts)
