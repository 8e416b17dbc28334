"""The rule of `kernels.margin`, for rows that also fire one unit in each group.

The units' weights are float32 tables of shape (groups, cells, lanes). `kernels.base.classes` explains lanes.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.kernels.base import simd
from rosenblatt.kernels.base.classes import LANES, fill_row_scores
from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.base.prefetch import SOON
from rosenblatt.kernels.base.rows import REGISTER, Examples, if_numeric, square_length, weight_of
from rosenblatt.kernels.margin import MarginState, choose_update, lag_of, move, without_overshoot
from rosenblatt.matrices import CACHE_LINE

_FOUR_REGISTERS = 4 * REGISTER


class CellExamples(NamedTuple):
    """Rows as the line sees them, and their cells. The units get the `weights` with no clipping."""

    line: Examples
    cells: np.ndarray  # (rows, at least groups), uint8
    weights: np.ndarray


class Tables(NamedTuple):
    weights: np.ndarray
    lags: np.ndarray
    rates: np.ndarray  # (groups, cells, 1): each unit's share of a step


@inlined
def _sum(cells: np.ndarray, tables: np.ndarray, n_lanes: int, lane: int, zeros: Any) -> Any:
    """The firing units' weights in as many classes, from `lane` on, as `zeros` has room for."""
    a = b = zeros  # two running sums, because each addition has to wait for the one before it
    group, at, size = 0, lane, tables.shape[1] * n_lanes
    while group + 2 <= len(tables):
        a = a + simd.load(tables, at + cells[np.uint64(group)] * n_lanes, a)
        b = b + simd.load(tables, at + size + cells[np.uint64(group + 1)] * n_lanes, a)
        group, at = simd.advance(group, 2), at + 2 * size
    if group < len(tables):
        a = a + simd.load(tables, at + cells[np.uint64(group)] * n_lanes, a)
    return a + b


@inlined
def _add_units(cells: np.ndarray, tables: np.ndarray, scores: np.ndarray) -> None:
    n_lanes, lane = len(scores), 0
    if n_lanes == 1:
        scores[0] += simd.total(_sum(cells, tables, 1, 0, simd.zeros(scores, 4)))
        return
    wide, narrow = simd.zeros(scores, _FOUR_REGISTERS), simd.zeros(scores, REGISTER)
    while lane + 4 * LANES <= n_lanes:
        simd.store(scores, lane, simd.load(scores, lane, wide) + _sum(cells, tables, n_lanes, lane, wide))
        lane += 4 * LANES
    while lane < n_lanes:
        simd.store(scores, lane, simd.load(scores, lane, narrow) + _sum(cells, tables, n_lanes, lane, narrow))
        lane += LANES


@kernel
def add_unit_scores(cells: np.ndarray, tables: np.ndarray, scores: np.ndarray) -> None:
    """Add the weights of each row's firing units to its `scores`, which have a column per lane."""
    for i in range(len(scores)):
        _add_units(cells[i], tables, scores[i])


@inlined
def _move_units(cells: np.ndarray, tables: Tables, step: float, k: int, visit: float) -> None:
    weights, lags, rates = tables
    (n_groups, n_cells, n_lanes), one = weights.shape, simd.zeros(weights, 4)
    plain, lagged = simd.repeat(step, one), simd.repeat(step * lag_of(visit), one)
    group = first = 0
    while group < n_groups:
        unit = first + cells[np.uint64(group)]
        at, rate = unit * n_lanes + k, simd.load(rates, unit, one)
        weight, lag = simd.load(weights, at, one), simd.load(lags, at, one)
        simd.store(weights, at, weight + plain * rate)
        simd.store(lags, at, lag + lagged * rate)
        group, first = simd.advance(group, 1), first + n_cells


def _correct_number(
    label: float, rows: CellExamples, rule: MarginState, tables: Tables, gain: float, i: int, visit: float
) -> Any:
    cells, weight = rows.cells[i], rule.class_weights[0]
    for_line, for_units = rule.first_step * weight_of(rows.line, i), gain * rows.weights[i]
    rates = simd.total(_sum(cells, tables.rates, 1, 0, simd.zeros(rule.scores, 4)))
    reach = for_line * (square_length(rows.line.rows, i) + rule.bias_input) + for_units * rates
    step = without_overshoot(label - rule.scores[0], weight, reach)
    move(rows.line, rule, i, step * for_line, np.int64(0), visit)
    _move_units(cells, tables, step * for_units, 0, visit)
    return 0, 1


@if_numeric(_correct_number)
def _correct(
    label: Any, rows: CellExamples, rule: MarginState, tables: Tables, gain: float, i: int, visit: float
) -> tuple[int, int]:
    rival, size, wrong = choose_update(rule, label, visit)
    if size <= 0:
        return 0, 0
    step, k = size * rule.class_weights[label], int(label)
    if len(rule.scores) == 1:  # two classes share one score, which is that of the second
        step, k = step * (label - rival), 0
    for _ in range(min(len(rule.scores), 2)):
        move(rows.line, rule, i, step * rule.first_step * weight_of(rows.line, i), k, visit)
        _move_units(rows.cells[i], tables, step * gain * rows.weights[i], k, visit)
        step, k = -step, rival
    return int(wrong), 1


@kernel
def run_epoch(
    rows: CellExamples, rule: MarginState, tables: Tables, gain: float, order: np.ndarray
) -> tuple[int, int]:
    """Visit the rows in `order` and correct the weights. Return the numbers of wrong rows and of updates."""
    mistakes = updates = 0
    for position in range(len(order)):
        soon = np.int64(order[min(position + SOON, len(order) - 1)])
        for byte in range(0, rows.cells.shape[1], CACHE_LINE):
            simd.prefetch(rows.cells, soon * rows.cells.shape[1] + byte)
        i, visit = order[position], rule.visits[0] + position
        fill_row_scores(rows.line.rows, i, rule.weights, rule.biases, rule.scores)
        _add_units(rows.cells[i], tables.weights, rule.scores)
        wrong, updated = _correct(rows.line.labels[i], rows, rule, tables, gain, i, visit)
        mistakes, updates = mistakes + wrong, updates + updated
    rule.visits[0] += len(order)
    return mistakes, updates
