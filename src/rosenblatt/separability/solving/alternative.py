"""Gordan's alternative: a direction is positive on every row, or positive weights sum some rows to zero."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from rosenblatt.separability.rows import spread
from rosenblatt.separability.solving import rational as exact
from rosenblatt.separability.solving.programs import Suggestion, lowest, suggest, suggest_balance
from rosenblatt.separability.solving.question import Question
from rosenblatt.separability.solving.rational import Vector
from rosenblatt.separability.solving.views import RoundedRows, by_largest, by_typical, magnified


@dataclass(frozen=True)
class Answer:
    """A verified `direction`, or else `weights` by row of the question that sum those rows to zero.

    Beside a direction, the weights mark the rows that come nearest to doing so.
    """

    direction: Vector | None
    weights: Vector


def decide(question: Question, guess: np.ndarray | None = None) -> Answer:
    """Verify what the linear program suggests, and carry on in exact arithmetic if that is wrong.

    `guess` holds rows that are likely to balance.
    """
    if guess is None:
        guess = suggest_balance(question.rounded[0])
    if guess is not None and (answer := _balanced(question, guess)):
        return answer
    working = spread(question.count, min(4 * len(question.subspace.free), 2000) + 20)
    for view in (by_typical, by_largest):
        answer, suggestion = _consult(question, view(question))
        if answer:
            return answer
        working = np.union1d(working, suggestion.working)
    question.clock.report("the solver's answer did not hold")
    while True:
        part = question.part(working)
        answer, suggestion = _consult(part, magnified(part))
        answer = answer or nearest_point(part, suggestion.support)
        answer = Answer(answer.direction, {int(working[k]): weight for k, weight in answer.weights.items()})
        if answer.direction is None or not len(wrong := _some_wrong(question, answer.direction)):
            return answer
        working = np.union1d(working, wrong)


def nearest_point(question: Question, start: np.ndarray) -> Answer:
    """Walk to the point of the rows' convex hull that is nearest to zero, in exact arithmetic.

    This is Lawson and Hanson's active-set method. The distance falls at every step, so it cannot cycle. The
    point is zero, or else is itself a separating direction; the walk ends at about half the widest margin.
    """
    clock = question.clock
    vectors = dict(zip(start.tolist(), question.vectors(start), strict=True))
    independent = exact.dependencies([vector | {-1: fmpq(1)} for vector in vectors.values()], clock)
    weights = {int(start[k]): fmpq(1, len(independent)) for k in independent}
    while True:
        clock.report(f"exact arithmetic on {len(weights):,} rows")
        weights = _descend(question, weights, vectors)
        point = exact.combine(weights.values(), [vectors[i] for i in weights], clock)
        if weights and not point:
            return Answer(None, weights)
        direction, scores = question.score(point)
        worst = int(np.argmin(scores))
        vectors[worst] = question.vectors(np.array([worst]))[0]
        if scores[worst] > 0 and 2 * exact.dot(vectors[worst], point) > exact.dot(point, point):
            return Answer(direction, weights)
        weights[worst] = fmpq(0)


def _descend(question: Question, weights: Vector, vectors: dict[int, Vector]) -> Vector:
    """Move towards the least-squares weights, dropping each row whose weight reaches zero on the way."""
    while weights:
        best = exact.least_squares([vectors[i] for i in weights], question.clock)
        pairs = dict(zip(weights, zip(weights.values(), best, strict=True), strict=True))
        if all(goal > 0 for goal in best):
            return dict(zip(weights, best, strict=True))
        step = min(now / (now - goal) for now, goal in pairs.values() if goal <= 0)
        weights = {i: moved for i, (now, goal) in pairs.items() if (moved := now + step * (goal - now))}
    return weights


def _consult(question: Question, view: RoundedRows) -> tuple[Answer | None, Suggestion]:
    """The solver's suggestion, and the answer if it survives verification."""
    suggestion = suggest(view.floats, question.clock)
    if suggestion.direction is None:
        return _balanced(question, suggestion.support), suggestion
    direction, scores = question.score(view.coordinates(suggestion.direction))
    answer = Answer(direction, dict.fromkeys(suggestion.support.tolist(), fmpq(1)))
    return answer if (scores > 0).all() else None, suggestion


def _some_wrong(question: Question, direction: Vector) -> np.ndarray:
    """Rows on which the direction is not positive. Each may need exact arithmetic, so samples come first."""
    free = set(question.subspace.free.tolist())
    coordinates = {j: entry for j, entry in direction.items() if j in free}
    size = 1000
    while True:
        sample = spread(question.count, size)
        wrong = sample[lowest(question.part(sample).score(coordinates)[1], 5e-324, 2 * len(free) + 20)]
        if len(wrong) or size >= question.count:
            return wrong
        size *= 8


def _balanced(question: Question, which: np.ndarray) -> Answer | None:
    question.clock.report(f"exact arithmetic on {len(which):,} rows")
    weights = exact.balance(question.vectors(which), question.clock)
    return None if weights is None else Answer(None, {int(which[k]): weight for k, weight in weights.items()})
