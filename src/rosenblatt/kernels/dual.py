"""The perceptron in its dual form, where a score is a weighted sum of similarities to stored rows.

An update adds a step to the row's own coefficient, which changes every other row's score by the step times
their similarity. So a block's scores can be found in advance, and kept right as the updates come.
"""

import math
from typing import NamedTuple

import numpy as np

from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.classic import is_positive

ROUNDING = 1e-13  # of the size of a sum's terms: well above float64's error


class Visit(NamedTuple):
    """A block of rows, in the order of their visits."""

    scores: np.ndarray  # (problems, rows), in float64: as they stood before the block
    within: np.ndarray  # (rows, rows): their similarities to each other
    labels: np.ndarray
    weights: np.ndarray
    slots: np.ndarray  # each row's place in the store, or -1
    across: np.ndarray  # (rows, stored): their similarities to the stored rows
    own: np.ndarray  # (stored,): each stored row's similarity to itself


class Updates(NamedTuple):
    """What the block changed, for the caller to add to the model."""

    steps: np.ndarray  # (rows, problems): added to the biases
    shares: np.ndarray  # (rows,): the part of those steps that the coefficients in the row's slot get


@inlined
def _nearest_stored(visit: Visit, i: int) -> tuple[int, float]:
    """The stored row that points most nearly along row `i`, and the multiple of it that comes closest."""
    slot, share, best = 0, 0.0, 0.0
    for j in range(len(visit.own)):
        similarity = float(visit.across[i, j])
        if similarity * similarity > best * visit.own[j] and visit.own[j] > 0:
            slot, share = j, similarity / visit.own[j]
            best = share * similarity
    return slot, share


@kernel
def run_block(
    visit: Visit, updates: Updates, margin: float, bias_input: float, budget: int
) -> tuple[int, int]:
    """Update wherever a score is not beyond the margin. Return the numbers of rows visited and wrong.

    An updated row gets a slot. If the store is full, the most similar row's. If the store has just filled up,
    the block ends early, so that the next one has similarities to all the stored rows.
    """
    n_problems, n_rows = visit.scores.shape
    n_stored, mistakes = len(visit.own), 0
    for i in range(n_rows):
        wrong = updated = False
        for k in range(n_problems):
            score, positive = visit.scores[k, i], is_positive(visit.labels[i], k, n_problems)
            if not math.isfinite(score):
                raise FloatingPointError
            sign = 1.0 if positive else -1.0
            wrong |= (score > 0) != positive
            if sign * score <= margin and visit.weights[i] > 0:
                updates.steps[i, k], updated = sign * visit.weights[i], True
        mistakes += wrong
        if not updated:
            continue
        share, similarities = 1.0, visit.within[i]
        if visit.slots[i] < 0 and n_stored < budget:
            visit.slots[i] = n_stored
            n_stored += 1
        elif visit.slots[i] < 0:
            visit.slots[i], share = _nearest_stored(visit, i)
            for later in range(i + 1, n_rows):
                similarities[later] = visit.across[later, visit.slots[i]]
        updates.shares[i] = share
        if n_stored == budget and n_stored > len(visit.own):
            return i + 1, mistakes
        for k in range(n_problems):
            step = updates.steps[i, k]
            if step != 0:
                for later in range(i + 1, n_rows):
                    visit.scores[k, later] += step * (share * similarities[later] + bias_input)
    return n_rows, mistakes


class UpdateLog(NamedTuple):
    """Every update in order. Each leaves a perceptron that has a vote for each visit it lasts."""

    times: np.ndarray  # the number of visits before the update
    problems: np.ndarray
    slots: np.ndarray
    steps: np.ndarray  # for the slot's coefficient
    bias_steps: np.ndarray


@kernel
def count_votes(
    similarities: np.ndarray, log: UpdateLog, visits: int, scratch: np.ndarray, votes: np.ndarray
) -> None:
    """Add each row's votes for, less votes against, to `votes`. `scratch` has shape (3, problems).

    A perceptron whose score is tiny beside its terms abstains, so that rounding casts no votes.
    """
    scores, sizes, sides = scratch[0], scratch[1], scratch[2]
    for i in range(len(similarities)):
        for k in range(len(scores)):
            scores[k] = sizes[k] = sides[k] = 0.0
        for u in range(len(log.times)):
            k, term = log.problems[u], log.steps[u] * similarities[i, log.slots[u]]
            scores[k] += term + log.bias_steps[u]
            sizes[k] += abs(term) + abs(log.bias_steps[u])
            side = int(scores[k] > ROUNDING * sizes[k]) - int(scores[k] < -ROUNDING * sizes[k])
            votes[i, k] += (side - sides[k]) * (visits - log.times[u])  # the change holds to the end
            sides[k] = side
        for k in range(len(scores)):
            if not math.isfinite(scores[k]):
                raise FloatingPointError
