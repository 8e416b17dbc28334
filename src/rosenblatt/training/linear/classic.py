"""The classic rule in training: it owns its weights, and calls the textbook kernel."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from rosenblatt.kernels import classic
from rosenblatt.kernels.base.rows import Examples
from rosenblatt.kernels.scores import fill_scores
from rosenblatt.matrices import aligned, read_only
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.linear import sharing
from rosenblatt.training.linear.skipping import Skipper
from rosenblatt.training.order import RowOrder
from rosenblatt.training.rules import Rule, VisitCounts, Watcher
from rosenblatt.training.scaling import Scaling

Ties = Literal["negative", "positive", "mistake"]
_NO_LAGS = np.empty((0, 0))
_ZERO_IS_WRONG = {"negative": (False, True), "positive": (True, False), "mistake": (True, True)}


class ClassicRule(Rule):
    """`steps[k]` holds problem k's signed steps. `start` is in the units and precision of training."""

    _LEARNED = ("weights", "biases", "lags", "visits")

    def __init__(
        self,
        start: Weights,
        steps: np.ndarray,
        fit_intercept: bool,
        ties: Ties,
        scaling: Scaling | None = None,
        argmax: bool = False,
    ) -> None:
        biases = start.intercept.astype(np.float64)
        self.state = classic.ClassicState(
            aligned(start.coef),
            biases,
            steps,
            float(fit_intercept),
            _ZERO_IS_WRONG[ties],
            products=np.empty_like(biases),
            first_class=0,
            argmax=argmax and len(biases) > 1,
            lags=_NO_LAGS,
            visits=np.zeros(1),
        )
        self.ties, self.scaling = ties, scaling

    def keep_average(self, average: Weights, visits: float) -> None:
        """Carry on the `average` of so many earlier `visits`."""
        gaps = (_with_bias(self.weights()) - _with_bias(average)) * self.scales()
        self.state = self.state._replace(lags=gaps * visits, visits=np.array([float(visits)]))

    def average(self) -> Weights:
        """The mean of the weights after each visit."""
        state = self.state
        mean = (np.c_[state.weights, state.biases] - state.lags / state.visits) / self.scales()
        return Weights(mean[:, :-1].astype(state.weights.dtype), mean[:, -1])

    def scales(self) -> np.ndarray:
        """What the kernel's weights, and then its bias, are multiplied by."""
        return np.ones(self.state.weights.shape[1] + 1)

    @property
    def _has_short_cuts(self) -> bool:
        """Threads and skipping rest on problems that learn apart, and do not count the visits."""
        return not (self.state.argmax or len(self.state.lags))

    def visit(self, examples: Examples, order: np.ndarray, limit: int) -> VisitCounts:
        visited, mistakes, updates = classic.run_epoch(examples, self.state, order, limit, order[:0])
        return VisitCounts(visited, mistakes, updates, corrections=mistakes)

    def repeat(self, examples: Examples, orders: np.ndarray, counts: np.ndarray) -> int:
        return classic.run_epochs(examples, self.state, orders, counts)

    def sweep(
        self,
        examples: Examples,
        order: np.ndarray,
        at_once: int,
        watchers: Sequence[Watcher] = (),
        numbers: np.ndarray | None = None,
    ) -> np.ndarray:
        counts = None
        if self.spare_threads and self._has_short_cuts and not watchers:  # who pause at single updates
            counts = sharing.sweep(self.state, examples, order, at_once, self.spare_threads + 1)
        return super().sweep(examples, order, at_once, watchers, numbers) if counts is None else counts

    def shortcut(self, block: Block, order: RowOrder) -> Skipper | None:
        return Skipper(self, block, order) if self._has_short_cuts and Skipper.suits(block) else None

    def visit_alone(self, block: Block) -> tuple[VisitCounts, np.ndarray]:
        """Learn from a prepared block of one row. Also return the row's scores afterwards."""
        examples, state = block.examples(), self.state
        tally, scores = self.visit(examples, np.zeros(1, np.uint32), 1), np.empty((1, len(state.biases)))
        fill_scores(examples.rows, 0, read_only(state.weights), read_only(state.biases), scores)
        return tally, scores

    def fork(self, number: int = 0) -> Self:
        twin = super().fork()
        twin.state = twin.state._replace(products=np.empty_like(self.state.products))
        return twin

    def prepare(self, block: Block, rows: np.ndarray | None = None) -> Block:
        block, dtype = block if rows is None else block.take(rows), self.state.weights.dtype
        if self.scaling is not None:
            return block.with_matrix(self.scaling.apply(block.matrix, dtype))
        return block if block.matrix.dtype == dtype else block.with_matrix(block.matrix.astype(dtype))

    def weights(self) -> Weights:
        current = Weights(self.state.weights.copy(), self.state.biases.copy())
        return current if self.scaling is None else self.scaling.to_raw(current)


def _with_bias(weights: Weights) -> np.ndarray:
    return np.c_[weights.coef, weights.intercept]


def signed_steps(eta0: float, class_weights: np.ndarray) -> np.ndarray:
    """The classic rule's steps. Against the rest, a class's weight applies to its own rows only."""
    if len(class_weights) == 2:
        return np.array([[-eta0 * class_weights[0], eta0 * class_weights[1]]])
    return np.column_stack([np.full(len(class_weights), -float(eta0)), eta0 * class_weights])
