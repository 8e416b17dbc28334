"""The margin rule in training: it owns the kernel's state, and reports in raw units."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from rosenblatt.kernels import margin
from rosenblatt.kernels.base.classes import LANES, NEVER
from rosenblatt.kernels.base.rows import Examples
from rosenblatt.matrices import aligned
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.penalty import Penalty
from rosenblatt.training.rules import Rule, VisitCounts
from rosenblatt.training.targets import Target

USUAL_SQUARED_UPDATES = 2000  # of a short fit


@dataclass(frozen=True, eq=False)
class UpdateSettings:
    """How updates are sized. A whole first update moves a typical row's score by `gain`, in log-odds.

    With no `gain` there is no margin: only mistakes and ties update, and always by the whole row.
    """

    gain: float | None
    n_weights: int  # that the rows can tell apart: those of columns that vary, for each free score
    target: Target
    fit_intercept: bool
    seed: int
    penalty: Penalty | None = None
    n_rows: int = 0  # that are to come, if the steps should allow for them
    directions: np.ndarray | None = None  # of the features' monotone effects, which units keep as they learn


class MarginRule(Rule):
    """Carries on from `past`. `kernels/margin.py` describes the rule."""

    _LEARNED = ("weights", "biases", "weight_lags", "bias_lags", "visits", "sum_squared_updates")
    gathers = True

    def __init__(self, inputs: Inputs, steps: UpdateSettings, past: Memory) -> None:
        self.inputs, self.target = inputs, steps.target
        self.penalty, self.n_weights = steps.penalty, steps.n_weights
        self.counts_mistakes = not steps.target.is_numeric
        self.can_settle = steps.gain is None and steps.penalty is None
        last, average = inputs.to_learned(past.last), inputs.to_learned(past.average)
        self._n_scores, lag = len(last.intercept), margin.weight_of_visits(past.visits)
        first_step, patience, bias_input = margin.step_sizes(
            (steps.gain or 0.0) * steps.target.step_factor,
            steps.n_weights,
            past.visits + steps.n_rows,
            inputs.square_length,
        )
        self._first_step = first_step
        biases = _to_lanes(last.intercept[:, None], NEVER).ravel()
        self.state = margin.MarginState(
            weights=_to_lanes(last.coef),
            biases=biases,
            weight_lags=_to_lanes(margin.to_lags(last.coef, average.coef, lag)),
            bias_lags=_to_lanes(margin.to_lags(last.intercept, average.intercept, lag)[:, None]).ravel(),
            visits=np.array([past.visits]),
            sum_squared_updates=np.array([past.sum_squared_updates]),
            scores=aligned(biases),
            class_weights=steps.target.weights,
            first_step=first_step,
            patience=patience,
            bias_input=steps.fit_intercept * bias_input,
            soft=steps.gain is not None,
            seed=steps.seed,
        )
        self._extras: dict[str, np.ndarray] = {}
        if self.penalty is not None:
            self._interval = self.penalty.interval(
                self._step_at(past.sum_squared_updates + USUAL_SQUARED_UPDATES)
            )
            pulls = np.zeros_like(last.coef) if past.pulls is None else past.pulls
            self._extras = {"pull_sums": _to_lanes(lag * pulls), "uncharged": np.zeros(1)}

    def visit(self, examples: Examples, order: np.ndarray, limit: int) -> VisitCounts:
        if self.penalty is not None:
            if (left := self._interval - int(self._extras["uncharged"][0])) <= 0:
                self.charge_penalty()
                return VisitCounts(0, 0, 0, 0)  # so that a watcher can tell the charge from an update
            order = order[:left]
        visited, mistakes, updates = margin.run_epoch(examples, self.state, order, limit)
        if self.penalty is not None:
            self._extras["uncharged"] += visited
        return VisitCounts(visited, mistakes, updates, corrections=updates)

    def repeat(self, examples: Examples, orders: np.ndarray, counts: np.ndarray) -> int:
        if self.penalty is None:
            return margin.run_epochs(examples, self.state, orders, counts)
        for epoch in range(len(counts)):
            counts[epoch] = self.sweep(examples, orders[epoch % len(orders)], orders.shape[1])
        return len(counts)

    def charge_penalty(self) -> None:
        """For the visits since the last charge."""
        if self.penalty is None or not (due := float(self._extras["uncharged"][0])):
            return
        state = self.state
        charged, pulls = self.penalty.charge(state.weights, self._step_at(state.sum_squared_updates[0]) * due)
        # In the average, the charge counts from the middle of the visits that it is for.
        then, midway, now = (margin.weight_of_visits(max(self.visits - ago, 0)) for ago in (due, due / 2, 0))
        state.weight_lags[:] += midway * (charged - state.weights)
        state.weights[:] = charged
        self._extras["pull_sums"] += (now - then) * pulls
        self._extras["uncharged"][0] = 0

    def scale_steps(self, factor: float) -> None:
        """From now on, make them this many times as large as the settings say."""
        self.state = self.state._replace(first_step=factor * self._first_step)

    def _step_at(self, sum_squared_updates: float) -> float:
        return self.state.first_step / math.sqrt(1 + sum_squared_updates / self.state.patience)

    def prepare(self, block: Block, rows: np.ndarray | None = None) -> Block:
        return self.inputs.gather(block, np.arange(len(block), dtype=np.uint32) if rows is None else rows)

    def doubt(self, scores: np.ndarray, label: int) -> float | None:
        """If the scores are log-odds, the probability that they give to the classes other than `label`."""
        if not self.state.soft:
            return None
        return float(np.delete(softmax(np.r_[0, scores] if len(scores) == 1 else scores), label).sum())

    def arrays(self) -> dict[str, np.ndarray]:
        return super().arrays() | self._extras

    def fork(self, number: int = 0) -> Self:
        twin = super().fork()
        twin.state = twin.state._replace(
            scores=aligned(self.state.scores), seed=self.state.seed ^ (number << 16)
        )
        twin._extras = {name: array.copy() for name, array in self._extras.items()}
        return twin

    @property
    def visits(self) -> float:
        return float(self.state.visits[0])

    def weights(self) -> Weights:
        return self._to_raw(self.state.weights, self.state.biases)

    def _averages(self) -> tuple[np.ndarray, np.ndarray]:
        state, lag = self.state, margin.weight_of_visits(self.visits)
        weights = margin.to_average(state.weights, state.weight_lags, lag)
        return weights, margin.to_average(state.biases, state.bias_lags, lag)

    def _to_raw(self, weights: np.ndarray, biases: np.ndarray) -> Weights:
        return self.inputs.to_raw(Weights(self._from_lanes(weights), biases[: self._n_scores]))

    def _from_lanes(self, array: np.ndarray) -> np.ndarray:
        return array if self._n_scores == 1 else array[:, : self._n_scores].T

    def scores(self, prepared: Block, average: bool = True) -> np.ndarray:
        """The scores of prepared rows, a column per lane, by the averaged weights or else the last."""
        weights, biases = self._averages() if average else (self.state.weights, self.state.biases)
        scores = np.empty((len(prepared), len(biases)), np.float32)
        margin.fill_all_scores(prepared.examples(), weights, biases, scores)
        return scores

    def cost(self) -> float:
        """The penalty on the averaged weights."""
        return 0.0 if self.penalty is None else self.penalty.cost(self._averages()[0])

    def memory(self) -> Memory:
        pulls = None
        if self.penalty is not None and self.penalty.l1:
            pulls = self._from_lanes(self._extras["pull_sums"]) / margin.weight_of_visits(self.visits)
        return Memory(
            self.weights(),
            self._to_raw(*self._averages()),
            self.visits,
            float(self.state.sum_squared_updates[0]),
            pulls,
        )

    def with_zeros(self, memory: Memory) -> Weights:
        """The averaged weights, with exact zeros where the L1 penalty calls for them."""
        if self.penalty is None or memory.pulls is None:
            return memory.average
        # The mean squared size of an update estimates p(1 − p), summed over the classes if there are many.
        hessian = memory.sum_squared_updates / memory.visits * min(2 / self._n_scores, 1)
        hessian = 1.0 if self.target.is_numeric else hessian
        average = self.inputs.to_learned(memory.average)
        coef = self.penalty.with_zeros(average.coef, memory.pulls, hessian)
        return self.inputs.to_raw(Weights(coef, average.intercept))


def _to_lanes(coef: np.ndarray, spare: float = 0.0) -> np.ndarray:
    """From a row per score to the kernel's layout. Numbers too large for float32 spoil the scores there."""
    with np.errstate(over="ignore"):
        if len(coef) == 1:
            return aligned(coef.astype(np.float32))
        lanes = aligned(np.broadcast_to(np.float32(spare), (coef.shape[1], len(coef) + -len(coef) % LANES)))
        lanes[:, : len(coef)] = coef.T
    return lanes
