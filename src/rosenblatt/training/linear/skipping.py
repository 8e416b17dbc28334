"""Decide when to skip rows that cannot be mistakes. `kernels.skipping` has the proof that they cannot.

The choices here affect the speed only. Costs are counted in plain row visits.
"""

import math

import numpy as np

from rosenblatt.kernels.skipping import Ball, fill_clearances, fill_lengths, run_epochs_inside
from rosenblatt.matrices import read_only, rows_per_call
from rosenblatt.training.blocks import Block
from rosenblatt.training.order import RowOrder
from rosenblatt.training.rules import Rule

LEAST_ROWS = 1000  # below this, an epoch is quicker than the bookkeeping
LEAST_EPOCHS = 8  # a new anchor costs about two epochs, so this many must have passed and must be left
MOST_SHARE = 0.4  # of the rows, that may be near the boundary
MOST_MISTAKE_SHARE = 0.02
FIRST_RADIUS = 2.0  # in typical updates
# An anchor that is left within the first number of epochs' work was too tight, and one that outlasts the
# second is too loose by now.
SHORT_LIFE, LONG_LIFE = 2, 8


class Skipper:
    """Runs the classic rule's epochs on the rows near the boundary, whenever that is likely to pay."""

    def __init__(self, rule: Rule, block: Block, order: RowOrder) -> None:
        self._rule, self._order, self._examples = rule, order, block.examples()
        self._n_rows = len(block)
        self._at_once = rows_per_call(block.matrix, len(rule.state.biases))
        # Checking the ball reads every weight, which for sparse rows is the work of many visits.
        self._check_cost = math.prod(block.matrix.shape) / max(block.matrix.size, 1)
        self._wait = self._patience = LEAST_EPOCHS
        self._mistakes = self._n_rows
        self._reach = FIRST_RADIUS
        self._lengths: np.ndarray | None = None
        self._ball: Ball | None = None

    @staticmethod
    def suits(block: Block) -> bool:
        return len(block) >= LEAST_ROWS

    def observe(self, counts: np.ndarray) -> None:
        """Take note of epochs that ran, skipping or not."""
        self._wait -= len(counts)
        self._mistakes = int(counts[-1, 0])

    def run(self, first_epoch: int, most: int) -> np.ndarray | None:
        """Run between one and `most` epochs and return their counts, or None if skipping would not pay."""
        if self._ball is None and not (self._is_promising(most) and self._choose_anchor()):
            return None
        assert self._ball is not None
        if self._order.seed is None:
            order, near = self._order.epoch(first_epoch), self._near_rows
            most = min(most, max(self._at_once // len(near), 1), math.ceil(self._life / len(near)))
        else:
            order = self._order.epoch(first_epoch)
            near, most = order[self._is_near[order]], 1
        counts = np.zeros((most, 2), np.int64)
        begun, left_after = run_epochs_inside(self._examples, self._rule.state, near, self._ball, counts)
        self._life -= begun * len(near)
        if left_after:
            position = int((order == near[left_after - 1]).argmax()) + 1
            counts[begun - 1] += self._rule.sweep(self._examples, order[position:], self._at_once)
            self._ball = None
            if self._life > (LONG_LIFE - SHORT_LIFE) * self._n_rows:
                self._reach *= 1.5
        elif self._life <= 0:
            self._ball = None
            self._reach /= 1.25
        return counts[:begun]

    def _is_promising(self, epochs_left: int) -> bool:
        return (
            self._wait <= 0
            and epochs_left >= LEAST_EPOCHS
            and self._mistakes * self._check_cost <= MOST_MISTAKE_SHARE * self._n_rows
        )

    def _choose_anchor(self) -> bool:
        """Choose the rows to visit. If they are too many, wait twice as long as last time."""
        state = self._rule.state
        if self._lengths is None:
            self._lengths = np.empty(self._n_rows)
            fill_lengths(self._examples.rows, self._lengths)
            self._typical_update = float(self._lengths.mean()) * float(abs(state.steps).max())
        precision = np.finfo(state.weights.dtype)
        # Products of two lengths within these bounds neither under- nor overflow.
        shortest, longest = float(precision.tiny) ** 0.25, float(precision.max) ** 0.25
        weights = state.weights.astype(np.float64)
        with np.errstate(over="ignore"):
            norms = np.sqrt(np.square(weights).sum(axis=1) + state.biases**2)
        if shortest < norms.min() and norms.max() < longest and self._lengths.max() < longest:
            radius = min(self._reach * self._typical_update / float(norms.min()), 2.0)
            anchor = Ball(
                read_only(weights / norms[:, None]), state.biases / norms, radius, shortest, longest
            )
            clearances = np.empty(self._n_rows)
            fill_clearances(self._examples, self._lengths, anchor, clearances)
            self._is_near = clearances <= radius + _slack(weights.shape[1], float(precision.eps))
            self._is_near[0] = True  # the kernel needs a row to visit
            self._near_rows = np.flatnonzero(self._is_near).astype(np.uint32)
            if len(self._near_rows) <= MOST_SHARE * self._n_rows:
                self._ball, self._life = anchor, LONG_LIFE * self._n_rows
                return True
        self._patience *= 2
        self._wait, self._reach = self._patience, FIRST_RADIUS
        return False


def _slack(n_features: int, epsilon: float) -> float:
    """A bound on what rounding can add to the radius.

    A computed score is within (n + 2)·ε of the true one, relative to ‖w‖‖x‖, and so is a clearance. The
    kernel compares cosines in float64, and an error e in a cosine is at most √(2e) in the distance.
    """
    terms = 4 * (n_features + 2)
    return terms * epsilon + math.sqrt(2 * terms * np.finfo(np.float64).eps)
