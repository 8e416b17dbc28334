"""What the epoch loop asks of a learning rule, which owns its weights and calls its kernel."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from rosenblatt.kernels.base.rows import Examples
from rosenblatt.matrices import aligned, rows_per_call
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.order import RowOrder, shuffled_runs


@dataclass(frozen=True)
class VisitCounts:
    """What happened to some rows. `corrections` counts those that changed the weights."""

    visited: int
    mistakes: int
    updates: int
    corrections: int


class Watcher(Protocol):
    """Looks at the weights between updates, and never changes them."""

    def countdown(self) -> int:
        """How many more corrections may pass unseen, the one to be seen included. At least 1."""

    def advance(self, rule: "Rule", tally: VisitCounts, row: int) -> None:
        """Take note of some visits, the last of which was to `row`."""

    def end_epoch(self, rule: "Rule") -> None: ...


class Shortcut(Protocol):
    """Runs a rule's epochs with fewer visits, to the same result."""

    def run(self, first_epoch: int, most: int) -> np.ndarray | None:
        """The mistakes and the updates of some epochs, or None if they have to be run in full."""

    def observe(self, counts: np.ndarray) -> None:
        """Take note of the latest epochs, however they were run."""


class Rule(ABC):
    """Weights in training. The rule learns on prepared rows, and reports in raw units."""

    _LEARNED: ClassVar[tuple[str, ...]]  # the arrays of `state` that training changes

    state: Any
    can_settle = True  # whether an epoch with no update means that there will never be another
    counts_mistakes = True
    gathers = False  # whether `prepare` copies the rows, and so should get a few at a time
    extra_values = 0  # the room, in float32s, that a prepared row takes beyond its own values
    spare_threads = 0  # that may help with a large matrix

    @abstractmethod
    def visit(self, examples: Examples, order: np.ndarray, limit: int) -> VisitCounts:
        """Learn from the rows in `order`, pausing after `limit` corrections."""

    @abstractmethod
    def repeat(self, examples: Examples, orders: np.ndarray, counts: np.ndarray) -> int:
        """Run an epoch per row of `counts`, up to a clean one, in one call. Return how many ran."""

    def sweep(
        self,
        examples: Examples,
        order: np.ndarray,
        at_once: int,
        watchers: Sequence[Watcher] = (),
        numbers: np.ndarray | None = None,
    ) -> np.ndarray:
        """Visit the rows in `order`, at most `at_once` in a call. Return the mistakes and the updates.

        If the examples are a few of the rows that the watchers know, `numbers` says which.
        """
        position = mistakes = updates = 0
        while position < len(order):
            limit = min((watcher.countdown() for watcher in watchers), default=at_once)
            tally = self.visit(examples, order[position : position + at_once], limit)
            position += tally.visited
            mistakes += tally.mistakes
            updates += tally.updates
            for watcher in watchers:
                row = order[position - 1]
                watcher.advance(self, tally, int(row if numbers is None else numbers[row]))
        return np.array([mistakes, updates])

    def sweep_block(
        self, block: Block, seed: int | None, number: int, epoch: int, run_length: int = 1
    ) -> np.ndarray:
        """An epoch over one of several prepared blocks, each with a shuffle of its own of runs of rows."""
        order = shuffled_runs(
            len(block), run_length, None if seed is None else seed + (number + 1) * 2**32, epoch
        )
        return self.sweep(block.examples(), order, rows_per_call(block.matrix, len(self.state.biases)))

    def shortcut(self, block: Block, order: RowOrder) -> Shortcut | None:
        """For a prepared block that nobody watches."""
        return None

    def fork(self, number: int = 0) -> Self:
        """A copy that shares no memory, to learn from the current weights on partition `number`."""
        twin = copy.copy(self)
        twin.state = self.state._replace(
            **{name: aligned(getattr(self.state, name)) for name in self._LEARNED}
        )
        return twin

    def arrays(self) -> dict[str, np.ndarray]:
        """All that changes in training, and can be written to."""
        return {name: getattr(self.state, name) for name in self._LEARNED}

    def contribution(self, n_rows: int) -> list[np.ndarray]:
        """What a fork that has visited `n_rows` rows brings to `mix`. Contributions add up."""
        return [array * np.float64(n_rows) for array in self.arrays().values()]

    def mix(self, sums: list[np.ndarray], n_rows: int) -> None:
        """Take the mean of the forks' states, each counting by its rows."""
        for array, total in zip(self.arrays().values(), sums, strict=True):
            array[:] = total / n_rows

    @abstractmethod
    def prepare(self, block: Block, rows: np.ndarray | None = None) -> Block:
        """Bring a raw block, or some `rows` (uint32) of it, into the units and precision of the weights."""

    @abstractmethod
    def weights(self) -> Weights:
        """A copy of the current weights."""
