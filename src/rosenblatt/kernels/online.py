"""All that the margin rule does for a batch of one row, in one call.

The steps are those of any batch, which `training/margin/` takes in NumPy: update the statistics, rescale the
past, visit the row, and return to raw units. On one row, NumPy would spend all its time between them.
So this has the loops alone. What the rule decides is in the formulas, which both ways call.
"""

import math
from typing import NamedTuple

import numpy as np

from rosenblatt.kernels.base import formulas
from rosenblatt.kernels.base.classes import NEVER
from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.base.formulas import OneColumnStats
from rosenblatt.kernels.base.rows import Examples, dot
from rosenblatt.kernels.base.simd import read_only
from rosenblatt.kernels.gathering import clip_row_norm, reach_of
from rosenblatt.kernels.margin import (
    MarginState,
    run_epoch,
    step_sizes,
    to_average,
    to_lags,
    weight_of_visits,
)

# All that is carried from row to row is in one array, with a column for each feature and one more. Its first
# rows are the arrays of `ColumnStats`, beside these numbers. The last and the averaged weights follow, in raw
# units, beside their intercepts.
N_STATS = 5
N_ROWS, VISITS, SUM_SQUARED_UPDATES, CALIBRATION = range(4)
N_ROOM_ROWS, FITTED_TAILS = 8, 7  # that row of the room comes with 1 for each column that `Tails` has fitted


class RowSettings(NamedTuple):
    standardize: bool
    fit_intercept: bool
    average: bool
    gain: float  # 0 for no margin
    seed: int


@inlined
def _column(stats: np.ndarray, n_rows: int, j: int) -> OneColumnStats:
    return OneColumnStats(n_rows, stats[0, j], stats[1, j], stats[2, j], stats[3, j], stats[4, j])


@inlined
def _take_in(stats: np.ndarray, n_rows: int, row: np.ndarray, frozen: np.ndarray) -> int:
    """Merge the row into the statistics. Return the number of columns that vary."""
    share, n_varying = formulas.later_share(n_rows, 1, formulas.RECENCY), 0
    for j in range(len(row)):
        earlier = _column(stats, n_rows, j)
        floor, ceiling = formulas.bounds_after(earlier)
        value = min(max(row[j], floor), ceiling)
        latest = OneColumnStats(1, 1.0 * (row[j] != 0), value, 0.0, value, value)
        both = OneColumnStats(*formulas.merged(earlier, latest, share))
        kept = OneColumnStats(*formulas.unless_frozen(both, earlier, frozen[j] != 0))
        _, stats[0, j], stats[1, j], stats[2, j], stats[3, j], stats[4, j] = kept
        n_varying += formulas.varies(kept)
    return n_varying


@inlined
def _fill_scaling(
    stats: np.ndarray,
    n_rows: int,
    settings: RowSettings,
    n_free_scores: int,
    centres: np.ndarray,
    factors: np.ndarray,
) -> float:
    """Return the mean of ‖x‖²."""
    square_length, offsets, n_filled = 1.0 * settings.fit_intercept, 0.0, 0
    for j in range(stats.shape[1] - 1):
        column = _column(stats, n_rows, j)
        centre, factor, filled = formulas.input_scaling(
            column, settings.standardize, settings.fit_intercept, n_free_scores
        )
        centres[j], factors[j] = centre, factor
        offsets, n_filled = offsets + (centre * factor) ** 2, n_filled + filled
        square_length += formulas.mean_squares(column, centre, factor)
    is_centred, square_length = formulas.settle_centring(square_length, offsets, n_filled)
    for j in range(0 if is_centred else stats.shape[1] - 1):
        centres[j] = 0
    return square_length


@inlined
def _cap(
    weights: np.ndarray, centres: np.ndarray, before: np.ndarray, after: np.ndarray, n_rows: int
) -> None:
    width, strongest = weights.shape[1] - 1, 0.0
    for k in range(len(weights)):
        for j in range(width):
            strongest = max(strongest, abs(weights[k, j] / before[j]))
    for k in range(len(weights)):
        for j in range(width):
            capped = formulas.capped(weights[k, j], before[j], after[j], strongest, n_rows)
            if capped != weights[k, j]:
                weights[k, width] += (weights[k, j] - capped) * centres[j]
                weights[k, j] = capped


@inlined
def _to_learned(
    last: np.ndarray, average: np.ndarray, centres: np.ndarray, factors: np.ndarray, rule: MarginState
) -> None:
    """Lay raw weights out in the rule's lanes."""
    n_scores, width, lag = len(last), last.shape[1] - 1, weight_of_visits(rule.visits[0])
    for k in range(n_scores):
        bias, mean_bias = last[k, width], average[k, width]
        for j in range(width):
            bias, mean_bias = bias + last[k, j] * centres[j], mean_bias + average[k, j] * centres[j]
            place = (k, j) if n_scores == 1 else (j, k)
            rule.weights[place] = scaled = last[k, j] / factors[j]
            rule.weight_lags[place] = to_lags(scaled, average[k, j] / factors[j], lag)
        rule.biases[k], rule.bias_lags[k] = bias, to_lags(bias, mean_bias, lag)
    for k in range(n_scores, len(rule.biases)):
        rule.biases[k] = NEVER


@inlined
def _to_raw(
    rule: MarginState, centres: np.ndarray, factors: np.ndarray, last: np.ndarray, average: np.ndarray
) -> None:
    n_scores, width, lag = len(last), last.shape[1] - 1, np.float32(weight_of_visits(rule.visits[0]))
    for k in range(n_scores):
        bias, mean_bias = (
            np.float64(rule.biases[k]),
            np.float64(to_average(rule.biases[k], rule.bias_lags[k], lag)),
        )
        for j in range(width):
            place = (k, j) if n_scores == 1 else (j, k)
            last[k, j] = rule.weights[place] * factors[j]
            average[k, j] = to_average(rule.weights[place], rule.weight_lags[place], lag) * factors[j]
            bias, mean_bias = bias - last[k, j] * centres[j], mean_bias - average[k, j] * centres[j]
        last[k, width], average[k, width] = bias, mean_bias


@inlined
def _adopt(
    weights: np.ndarray, factor: float, coef: np.ndarray, intercept: np.ndarray, row: np.ndarray, label: int
) -> tuple[int, float]:
    """Fill in `coef` and `intercept`. Return the class that they predict for the row, and its lead."""
    chosen, best, own = 0, 0.0 if len(coef) == 1 else -math.inf, 0.0
    for k in range(len(coef)):
        intercept[k] = factor * weights[k, -1]
        for j in range(coef.shape[1]):
            coef[k, j] = factor * weights[k, j]
        score = dot(row, 0, coef, k) + intercept[k]
        if not math.isfinite(score):
            raise FloatingPointError
        if score > best:
            chosen, best = k + (len(coef) == 1), score
        own = score if k + (len(coef) == 1) == label else own
    return chosen, best - own


@kernel
def learn_row(
    row: np.ndarray,
    label: np.ndarray,
    weight: float,
    settings: RowSettings,
    past: np.ndarray,
    coef: np.ndarray,
    intercept: np.ndarray,
    room: np.ndarray,
    lanes: np.ndarray,
) -> tuple[tuple[int, int, int], float]:
    """Bring `past` up to date, and fill in `coef` and `intercept`. `row` and `label` are a batch of one.

    Return the mistakes, the updates, and the class that is predicted for the row afterwards. Also return,
    for a long row, how far that class leads its own. `room` has `N_ROOM_ROWS` rows of zeros, longer than the
    features and the classes. `lanes` is float32 zeros, five times in the layout of the rule's weights.
    """
    (n_scores, width), n_rows = coef.shape, int(past[N_ROWS, -1])
    n_classes, last, average = max(n_scores, 2), past[N_STATS:][:n_scores], past[N_STATS:][n_scores:]
    old_centres, old_factors, centres, factors = room[0], room[1], room[2], room[3]
    _fill_scaling(past, n_rows, settings, n_classes - 1, old_centres, old_factors)
    n_varying = _take_in(past, n_rows, row[0], room[FITTED_TAILS])
    square_length = _fill_scaling(past, n_rows + 1, settings, n_classes - 1, centres, factors)
    if settings.standardize:
        _cap(last, old_centres, old_factors, factors, n_rows)
        _cap(average, old_centres, old_factors, factors, n_rows)
    scaled = room[4].view(np.float32)[:width]
    for j in range(width):
        scaled[j] = (row[0, j] - centres[j]) * factors[j]
    shortening = clip_row_norm(scaled, np.int64(0), width, reach_of(square_length))
    room[5, label[0]] = weight * shortening
    n_weights, n_visits = formulas.count_weights(n_varying, n_classes - 1), past[VISITS, -1] + 1
    first_step, patience, bias_input = step_sizes(settings.gain, n_weights, n_visits, square_length)
    n_lanes = 1 if n_scores == 1 else lanes.shape[2]
    rule = MarginState(
        weights=lanes[0],
        biases=lanes[2, 0][:n_lanes],
        weight_lags=lanes[1],
        bias_lags=lanes[3, 0][:n_lanes],
        visits=past[VISITS][width:],
        sum_squared_updates=past[SUM_SQUARED_UPDATES][width:],
        scores=lanes[4, 0][:n_lanes],
        class_weights=room[5][:n_classes],
        first_step=first_step,
        patience=patience,
        bias_input=bias_input * settings.fit_intercept,
        soft=settings.gain > 0,
        seed=settings.seed,
    )
    _to_learned(last, average, centres, factors, rule)
    examples = Examples(read_only(scaled.reshape(1, width)), read_only(label), read_only(room[6][:0]))
    _, mistakes, updates = run_epoch(examples, rule, room[6].view(np.uint32)[:1], len(label))
    _to_raw(rule, centres, factors, last, average)
    past[N_ROWS, -1] += 1
    kept = average if settings.average else last
    predicted, deficit = _adopt(kept, past[CALIBRATION, -1], coef, intercept, row, label[0])
    return (mistakes, updates, predicted), deficit * (shortening < 1)
