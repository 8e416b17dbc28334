"""The averaged perceptron with a soft margin, whose scores are log-odds.

As in the textbook, an update adds the row to its own class and subtracts it from one rival. The step is in
proportion to the *doubt*: the probability that the scores give to the other classes. A row whose doubt is
below `SURE` is beyond the margin. It updates only by chance, with the step of a row on the margin. So most
rows cost one product, and yet the expected update is the gradient of the log loss.

For a numeric target the residual takes the place of the doubt, and every row updates. That is the delta rule
of Widrow and Hoff.

The average needs no work on the other rows. If the first t visits weigh A(t) together, an update at visit t
is missing from that much of the average. So the average is the last weights less Σ A(t) × update / A(T).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.kernels.base.classes import add_to_class, exponentiate, fill_row_scores
from rosenblatt.kernels.base.compiler import formula, inlined, kernel
from rosenblatt.kernels.base.prefetch import look_ahead
from rosenblatt.kernels.base.rows import Examples, if_numeric, square_length, weight_of
from rosenblatt.kernels.shuffle import uniform

SURE = 0.25
AVERAGING_POWER = 1.5  # A(t) = t^1.5: late visits count for more, so the poor start fades by itself
# The step has shrunk by √2 once the squared updates add up to PATIENCE for each weight. Beyond MANY_ROWS it
# stays large for longer: the average has rows enough to cancel its noise, and few epochs in which to arrive.
PATIENCE, MANY_ROWS = 0.5, 10_000
MOST_COUNTED_SQUARE = 25.0  # of a residual in standard units, so that one wild row cannot end the learning


class MarginState(NamedTuple):
    """The state of the rule. `kernels.base.classes` gives the layout of the weights, which are float32."""

    weights: np.ndarray
    biases: np.ndarray
    weight_lags: np.ndarray  # Σ A(t) × update
    bias_lags: np.ndarray
    visits: np.ndarray  # one float64: t
    sum_squared_updates: np.ndarray  # one float64
    scores: np.ndarray  # room for one row's
    class_weights: np.ndarray
    first_step: float
    patience: float  # the `sum_squared_updates` at which the step has shrunk by √2
    bias_input: float  # the constant input that the bias multiplies: 1, or 0 to hold the bias still
    soft: bool  # if not, only mistakes and ties update, and all by the same size
    seed: int


@formula
def step_sizes(
    gain: float, n_weights: int, n_visits: float, square_length: float
) -> tuple[float, float, float]:
    """The `first_step`, `patience` and `bias_input` of `MarginState`. A gain of 0 means no margin."""
    if not gain:
        return 1.0, math.inf, 1.0
    patience = PATIENCE * n_weights * math.sqrt(max(n_visits / MANY_ROWS, 1))
    # The bias must keep up with many columns, which all move at each update.
    return gain / square_length, patience, math.sqrt(square_length)


@formula
def weight_of_visits(visits: float) -> float:
    """A(t), for the first t `visits`."""
    return visits**AVERAGING_POWER


@formula
def to_lags(last: Any, average: Any, weight: Any) -> Any:
    """From the last and the averaged weights. `weight` is that of the visits so far."""
    return weight * (last - average)


@formula
def to_average(last: Any, lags: Any, weight: Any) -> Any:
    return last - lags / weight


@inlined
def _choose_for_two(rule: MarginState, label: Any, draw: float) -> tuple[int, float, bool]:
    lead = rule.scores[0] * np.float32(2 * label - 1)
    doubt = 1.0 / (1.0 + math.exp(lead)) if rule.soft else 1.0 * (lead <= 0)
    wrong = (lead < 0) | ((lead == 0) & (label == 1))
    return 1 - label, max(doubt, SURE) if draw * SURE < doubt else 0.0, wrong


@inlined
def _choose_for_many(rule: MarginState, label: Any, draw: float) -> tuple[int, float, bool]:
    odds, n_classes = rule.scores, len(rule.class_weights)
    total = exponentiate(odds)  # the best class has odds of exactly 1
    own, odds[label] = odds[label], 0
    others = total - own
    doubt = others / total
    if rule.soft and draw * SURE >= doubt:
        return label, 0.0, False
    # Given an update, the draw is still uniform over its range, so it can draw the rival too.
    mark = others * draw * max(SURE / doubt, 1.0)
    rival, passed = 0, np.float32(0)
    for k in range(n_classes - 1):
        passed += odds[k]
        rival += passed <= mark
    rival -= rival == label  # rounding alone can lead there, past the last rival
    best = n_classes
    if own == 1 or not rule.soft:
        for k in range(n_classes - 1, -1, -1):
            best = k if odds[k] == 1 else best
    wrong = (own < 1) | (best < label)  # a tie goes to the earlier class
    return (rival, max(doubt, SURE), wrong) if rule.soft else (best, 1.0 * (best < n_classes), wrong)


@inlined
def choose_update(rule: MarginState, label: Any, visit: float) -> tuple[int, float, bool]:
    """From `rule.scores`: the rival, the size of the update (0 for none), and whether the row is wrong."""
    draw = uniform(rule.seed, visit)
    if len(rule.scores) > 1:
        return _choose_for_many(rule, label, draw)
    if not math.isfinite(rule.scores[0]):
        raise FloatingPointError
    return _choose_for_two(rule, label, draw)


@inlined
def take_step(rule: MarginState, size: float) -> float:
    """The step for an update of this size. Steps shrink as in AdaGrad, so slowly on clean data."""
    rule.sum_squared_updates[0] += size * size
    return size * rule.first_step / math.sqrt(1 + rule.sum_squared_updates[0] / rule.patience)


@inlined
def lag_of(visit: float) -> float:
    """`weight_of_visits`, by a root where that will do: it is far quicker than a power."""
    return visit * math.sqrt(visit) if AVERAGING_POWER == 1.5 else weight_of_visits(visit)


@inlined
def move(examples: Examples, rule: MarginState, i: int, step: float, k: Any, visit: float) -> None:
    """Add `step` times row `i` to the weights of score `k`."""
    lagged = step * lag_of(visit)
    add_to_class(examples.rows, i, step, rule.weights, k, len(rule.scores))
    add_to_class(examples.rows, i, lagged, rule.weight_lags, k, len(rule.scores))
    rule.biases[k] += step * rule.bias_input
    rule.bias_lags[k] += lagged * rule.bias_input


@inlined
def without_overshoot(residual: float, step: float, reach: float) -> float:
    """The multiple of a row to add, where adding it once moves its own score by `reach`.

    The step is taken for the residual that will be left, so no row is too long or too heavy for it.
    """
    if not math.isfinite(residual):
        raise FloatingPointError
    return residual * step / (1 + step * reach)


def _correct_number(label: float, examples: Examples, rule: MarginState, i: int, visit: float) -> Any:
    residual, weight = label - rule.scores[0], rule.class_weights[0] * weight_of(examples, i)
    rule.sum_squared_updates[0] += min(residual * residual, MOST_COUNTED_SQUARE) * weight * weight
    step = weight * rule.first_step / math.sqrt(1 + rule.sum_squared_updates[0] / rule.patience)
    reach = square_length(examples.rows, i) + rule.bias_input
    move(examples, rule, i, without_overshoot(residual, step, reach), np.int64(0), visit)
    return 0, 1


@if_numeric(_correct_number)
def _correct(label: Any, examples: Examples, rule: MarginState, i: int, visit: float) -> tuple[int, int]:
    """Update for row `i`, which has `rule.scores`, if it calls for that. Count the mistake and the update."""
    own = np.int64(label)
    rival, size, wrong = choose_update(rule, own, visit)
    if size <= 0:
        return 0, 0
    step = take_step(rule, size * rule.class_weights[own] * weight_of(examples, i))
    if len(rule.scores) == 1:  # two classes share one score, which is that of the second
        move(examples, rule, i, step * (own - rival), np.int64(0), visit)
    else:
        move(examples, rule, i, step, own, visit)
        move(examples, rule, i, -step, rival, visit)
    return int(wrong), 1


@kernel
def run_epoch(examples: Examples, rule: MarginState, order: np.ndarray, limit: int) -> tuple[int, int, int]:
    """Visit the rows in `order` and correct the weights, pausing after `limit` updates.

    Return the numbers of rows visited, of wrong rows, and of updates, which right rows can cause too.
    """
    visited = mistakes = updates = 0
    for position in range(len(order)):
        look_ahead(examples, order, position)
        i, visit = order[position], rule.visits[0] + position
        fill_row_scores(examples.rows, i, rule.weights, rule.biases, rule.scores)
        wrong, updated = _correct(examples.labels[i], examples, rule, i, visit)
        visited, mistakes, updates = visited + 1, mistakes + wrong, updates + updated
        if updates == limit:
            break
    rule.visits[0] += visited
    return visited, mistakes, updates


@kernel
def run_epochs(examples: Examples, rule: MarginState, orders: np.ndarray, counts: np.ndarray) -> int:
    """Fill a row of `counts` (mistakes, updates) per epoch, up to a clean one, and return how many."""
    for epoch in range(len(counts)):
        order = orders[epoch % len(orders)]
        _, counts[epoch, 0], counts[epoch, 1] = run_epoch(examples, rule, order, len(order))
        if counts[epoch, 1] == 0 and not rule.soft:
            return epoch + 1
    return len(counts)


@kernel
def fill_all_scores(examples: Examples, weights: np.ndarray, biases: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(scores)):
        fill_row_scores(examples.rows, np.uint32(i), weights, biases, scores[i])


@kernel
def sum_losses(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, factor: float, odds: np.ndarray
) -> float:
    """The weighted sum of the rows' log losses, with the scores times `factor`. `odds` is room for a row."""
    total = 0.0
    for i in range(len(scores)):
        if len(odds) == 1:
            lead = factor * scores[i, 0] * (2 * labels[i] - 1)
            loss = max(-lead, 0.0) + math.log(1 + math.exp(-abs(lead)))
        else:
            for k in range(len(odds)):
                odds[k] = factor * scores[i, k]
            loss = math.log(exponentiate(odds) / odds[labels[i]])
        total += weights[i] * loss
    return total
