"""Rosenblatt's rule: on a mistake, add a positive row to the weights, or subtract a negative one."""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.base.products import fill_products
from rosenblatt.kernels.base.rows import Examples, add_row, entry, span, weight_of

Counts = tuple[int, int, int]


class ClassicState(NamedTuple):
    """The state of the rule: one problem for two classes, or else one for each class."""

    weights: np.ndarray  # (problems, features), in the rows' precision
    biases: np.ndarray  # (problems,)
    steps: np.ndarray  # (problems, 2): the signed step for a negative row, and for a positive one
    bias_input: float  # the constant input that the bias multiplies: 1, or 0 to hold the bias still
    zero_is_wrong: tuple[bool, bool]  # is a score of 0 a mistake on a negative row, and on a positive one?
    products: np.ndarray  # (problems,): room for w·x
    first_class: int  # 0, unless these are one thread's share of many classes
    argmax: bool  # do the classes compete for the highest score? If not, each learns against the rest
    lags: np.ndarray  # for the average: Σ update × visits before it, with the bias last. Else it has no rows
    visits: np.ndarray  # one float64: those before this call


@inlined
def is_positive(label: int, problem: int, n_problems: int) -> bool:
    return label == problem + (n_problems == 1)


@inlined
def is_mistake(score: float, positive: bool, zero_is_wrong: tuple[bool, bool]) -> bool:
    if score == 0:
        return zero_is_wrong[int(positive)]
    return (score > 0) != positive


@inlined
def correct(examples: Examples, rule: ClassicState, i: int, k: Any, step: float, position: int) -> None:
    """Add `step` times row `i` to the weights of problem `k`."""
    step *= weight_of(examples, i)
    add_row(examples.rows, i, step, rule.weights, k)
    rule.biases[k] += step * rule.bias_input
    if len(rule.lags):
        _note_for_average(examples, rule, i, k, step * (rule.visits[0] + position))


@inlined
def _note_for_average(examples: Examples, rule: ClassicState, i: int, k: Any, step: float) -> None:
    """The mean of the weights after each visit is the last weights less the `lags` over the visits."""
    first, stop = span(examples.rows, i)
    for place in range(first, stop):
        column, value = entry(examples.rows, i, place)
        rule.lags[k, column] += step * value
    rule.lags[k, -1] += step * rule.bias_input


@inlined
def _score(rule: ClassicState, k: Any) -> float:
    score = rule.products[k] + rule.biases[k]
    if not math.isfinite(score):
        raise FloatingPointError
    return score


@inlined
def _against_the_rest(examples: Examples, rule: ClassicState, i: int, position: int, n_problems: Any) -> int:
    """Each score has to be on the right side of 0. Return the number of updates."""
    updates = 0
    for k in range(n_problems):
        positive = is_positive(examples.labels[i] - rule.first_class, k, n_problems)
        if is_mistake(_score(rule, k), positive, rule.zero_is_wrong):
            correct(examples, rule, i, k, rule.steps[k, int(positive)], position)
            updates += 1
    return updates


@inlined
def _against_the_best(examples: Examples, rule: ClassicState, i: int, position: int) -> int:
    """If another class wins, add the row to its own class, and subtract it from that one."""
    own = np.intp(examples.labels[i])
    rival = np.intp(own == 0)
    for k in range(len(rule.biases)):
        if k != own and _score(rule, k) > _score(rule, rival):
            rival = np.intp(k)
    lead = _score(rule, own) - _score(rule, rival)
    if lead > 0 or (lead == 0 and own < rival and rule.zero_is_wrong != (True, True)):  # the first wins a tie
        return 0
    correct(examples, rule, i, own, rule.steps[own, 1], position)
    correct(examples, rule, i, rival, -rule.steps[own, 1], position)
    return 1


@inlined
def _visit(
    examples: Examples, rule: ClassicState, order: np.ndarray, limit: int, wrong: np.ndarray, n_problems: Any
) -> Counts:
    mistakes = updates = 0
    for position in range(len(order)):
        i, updates_before = order[position], updates
        fill_products(examples, order, position, rule.weights, n_problems, rule.products)  # w·x for each k
        if n_problems > 1 and rule.argmax:
            updates += _against_the_best(examples, rule, i, position)
        else:
            updates += _against_the_rest(examples, rule, i, position, n_problems)
        if updates > updates_before:
            if len(wrong):
                wrong[mistakes] = i
            mistakes += 1
            if mistakes == limit:
                return position + 1, mistakes, updates
    return len(order), mistakes, updates


@kernel
def run_epoch(
    examples: Examples, rule: ClassicState, order: np.ndarray, limit: int, wrong: np.ndarray
) -> Counts:
    """Visit the rows in `order` and correct the weights, pausing after `limit` wrong rows.

    Return the numbers of rows visited, of wrong rows, and of updates: a row can be wrong in several problems.
    Unless `wrong` is empty, list the wrong rows in it.
    """
    if len(rule.biases) == 1:  # the usual case gets a copy of its own, without the loop over problems
        counts = _visit(examples, rule, order, limit, wrong, np.intp(1))
    else:
        counts = _visit(examples, rule, order, limit, wrong, len(rule.biases))
    rule.visits[0] += counts[0]
    return counts


@kernel
def run_epochs(examples: Examples, rule: ClassicState, orders: np.ndarray, counts: np.ndarray) -> int:
    """Fill a row of `counts` (mistakes, updates) per epoch, up to a clean one, and return how many."""
    for epoch in range(len(counts)):
        order = orders[epoch % len(orders)]
        _, counts[epoch, 0], counts[epoch, 1] = run_epoch(examples, rule, order, len(order), order[:0])
        if counts[epoch, 1] == 0:
            return epoch + 1
    return len(counts)
