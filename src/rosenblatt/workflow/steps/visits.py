"""Run the classic kernel again from a fit's start, pausing at each update, to see every visit to a row."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.kernels.classic import ClassicState
from rosenblatt.kernels.scores import fill_scores
from rosenblatt.matrices import read_only
from rosenblatt.messages import Message, Setting, override
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.linear.classic import ClassicRule
from rosenblatt.training.linear.decimals import DecimalRule
from rosenblatt.training.recording import Recorder
from rosenblatt.training.rules import Rule

MOST_CELLS = 50_000_000
MOST_FEATURES = 5000  # with three columns each, a spreadsheet can still open the table
_OTHER_COLUMNS = 10
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Visits:
    """An entry for each visit and problem. `change` and `weights` have the bias as their last column."""

    number: np.ndarray  # of the visit, from 1
    epoch: np.ndarray
    row: np.ndarray  # in the caller's matrix, from 0
    problem: np.ndarray
    x: np.ndarray
    label: np.ndarray
    score: np.ndarray
    near_zero: np.ndarray
    side: np.ndarray  # that is predicted: twice the problem, and 1 more for its positive side
    mistake: np.ndarray
    change: np.ndarray
    weights: np.ndarray  # after the visit


class StepRecorder(Recorder):
    """A `Recorder` that can also list every visit. It stops a fit as soon as they would be too many."""

    def begin(self, rule: Rule, block: Block, seed: int | None, first_epoch: int) -> None:
        if not isinstance(rule, ClassicRule) or rule.scaling is not None:
            raise InputError("A step table lists the steps of the classic rule. Use ClassicPerceptron.")
        super().begin(rule, block, seed, first_epoch)
        self._rule, self._block = copy.deepcopy(rule), rule.prepare(block)
        problems, features = self.start.coef.shape
        if features > MOST_FEATURES:
            raise InputError(
                f"A step table has room for {MOST_FEATURES:,} features, and these rows have {features:,}. "
                "Leave out some columns, above all free text",
                override("drop"),
                ".",
            )
        self._cells_of_a_visit = problems * (3 * features + _OTHER_COLUMNS)
        self._most_epochs = MOST_CELLS // (self._cells_of_a_visit * len(block))
        if not self._most_epochs:
            most_rows = MOST_CELLS // self._cells_of_a_visit
            raise self._too_many(f"Even one epoch has room for at most {most_rows:,} rows: use fewer")

    def end_epoch(self, rule: Rule) -> None:
        super().end_epoch(rule)
        if self.n_epochs > self._most_epochs:
            raise self._too_many(
                Message("Set ", Setting("max_iter", self._most_epochs), " or less, or use fewer rows")
            )

    @property
    def has_row_weights(self) -> bool:
        return self._block.weights is not None

    @property
    def n_lines(self) -> int:
        return self.n_epochs * len(self._block) * len(self.start.coef)

    def visits(self, lines_at_once: int | None = None) -> Iterator[Visits]:
        """The whole run, a block at a time."""
        rule, size = copy.deepcopy(self._rule), len(self._block)
        problems, features = self.start.coef.shape
        at_once = lines_at_once // problems if lines_at_once else _CELLS_AT_ONCE // self._cells_of_a_visit
        at_once, total = max(at_once, 1), self.n_epochs * size
        # How far rounding may have taken each weight from its value by hand.
        drift = np.zeros((problems, features + 1))
        for first in range(0, total, at_once):
            numbers = np.arange(first, min(first + at_once, total))
            epochs = numbers // size + 1
            orders = [self.order(epoch) for epoch in range(epochs[0], epochs[-1] + 1)]
            rows = np.concatenate(orders)[first % size :][: len(numbers)].astype(np.int64)
            places = rows if self._block.numbers is None else np.searchsorted(self._block.numbers, rows)
            yield _watch(rule, self._block.take(places), numbers + 1, epochs, rows, drift)

    def _too_many(self, cure: str) -> InputError:
        return InputError(
            f"The step table would pass its limit of {MOST_CELLS:,} cells, since each epoch adds "
            f"{self._cells_of_a_visit * len(self._block):,}. ",
            cure,
            ".",
        )


def _watch(
    rule: ClassicRule,
    block: Block,
    numbers: np.ndarray,
    epochs: np.ndarray,
    rows: np.ndarray,
    drift: np.ndarray,
) -> Visits:
    """Let `rule` learn from `block`, and bring `drift` up to date."""
    state, problems = rule.state, len(drift)
    scores, history = _run(rule, block)
    x = block.matrix.toarray() if sparse.issparse(block.matrix) else block.matrix
    steps, side = (_argmax_steps if state.argmax else _steps_against_the_rest)(state, scores, block.labels)
    mistake = steps != 0
    if block.weights is not None:
        steps *= block.weights[:, None]
    # Not the difference of the weights, which would show their rounding. Adding 0 turns −0 into 0.
    change = steps[..., None] * np.c_[x, np.full(len(x), state.bias_input)][:, None] + 0.0

    # Each decimal that is read, each product and each sum is off by at most half of eps, relatively.
    eps = np.finfo(x.dtype).eps
    slips = eps * (2 * abs(change) + abs(history[1:]) * (change != 0))
    drifts = np.cumsum(np.concatenate([drift[None], slips]), axis=0)
    drift[:] = drifts[-1]
    doubt = drifts[:-1] + eps * (x.shape[1] + 2) * abs(history[:-1])
    doubt = (doubt * np.c_[abs(x), np.ones(len(x))][:, None]).sum(axis=2)

    x_scale, scales = 1.0, rule.scales()
    if isinstance(rule, DecimalRule):
        x_scale, doubt = rule.x_scale, 0 * doubt
    near_zero = abs(scores) <= doubt
    if state.argmax:  # what decides is a tie for the lead
        leads = scores + doubt >= (scores - doubt).max(axis=1, keepdims=True)
        near_zero = leads & (leads.sum(axis=1, keepdims=True) > 1)

    def each(values: np.ndarray) -> np.ndarray:
        return np.repeat(values, problems, axis=0)

    return Visits(
        number=each(numbers),
        epoch=each(epochs),
        row=each(rows),
        problem=np.tile(np.arange(problems), len(x)),
        x=each(x / x_scale),
        label=each(block.labels),
        score=scores.ravel() / scales[-1] + 0.0,
        near_zero=near_zero.ravel(),
        side=side.ravel(),
        mistake=mistake.ravel(),
        change=change.reshape(scores.size, -1) / scales,
        weights=history[1:].reshape(scores.size, -1) / scales + 0.0,
    )


def _steps_against_the_rest(
    state: ClassicState, scores: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each visit and problem: the signed step, or 0, and the side that is predicted."""
    problems = np.arange(scores.shape[1])
    positive = labels[:, None] == problems + (len(problems) == 1)
    mistake = np.where(scores == 0, np.take(state.zero_is_wrong, positive), (scores > 0) != positive)
    fires = np.where(scores == 0, not state.zero_is_wrong[1], scores > 0)
    return state.steps[problems, positive.astype(int)] * mistake, 2 * problems + fires


def _argmax_steps(
    state: ClassicState, scores: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same, where the prediction is one class for the whole visit."""
    own = labels[:, None] == np.arange(scores.shape[1])
    predicted, others = scores.argmax(axis=1), np.where(own, -np.inf, scores)
    if all(state.zero_is_wrong):
        predicted = np.where(others.max(axis=1) >= scores[own], others.argmax(axis=1), predicted)
    signs = 1.0 * own - (predicted[:, None] == np.arange(scores.shape[1]))
    return signs * state.steps[labels, 1:], np.broadcast_to(2 * predicted[:, None] + 1, scores.shape)


def _run(rule: ClassicRule, block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Each visit's scores, and the weights before the first visit and after each one, in the rule's units."""
    state, examples, order = rule.state, block.examples(), np.arange(len(block), dtype=np.uint32)
    scores = np.empty((len(block), len(state.biases)))
    history = np.empty((len(block) + 1, len(state.biases), block.matrix.shape[1] + 1))
    done = 0
    while done < len(block):
        before = Weights(state.weights.copy(), state.biases.copy())
        stop = done + rule.visit(examples, order[done:], 1).visited
        fill_scores(
            examples.rows, done, read_only(before.coef), read_only(before.intercept), scores[done:stop]
        )
        history[done:stop, :, :-1], history[done:stop, :, -1] = before.coef, before.intercept
        done = stop
    history[-1] = np.c_[state.weights, state.biases]
    return scores, history
