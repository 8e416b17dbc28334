"""Ways to step downhill, given the gradient."""

from typing import ClassVar

import numpy as np

from rosenblatt.kernels.network.adam import adam_step

_STEPS_BETWEEN_FLUSHES = 64


class Solver:
    """Steps, and what they leave behind: `memory` has a row, as long as the weights, per running mean.

    Examples
    --------
    Two steps down w², whose gradient is 2w:

    >>> solver, weights = SOLVERS["momentum"](learning_rate=0.1), np.array([1.0])
    >>> for _ in range(2):
    ...     solver.step(weights, 2 * weights)
    >>> weights
    array([0.46])
    """

    default_rate: ClassVar[float]
    n_memories: ClassVar[int]

    def __init__(self, learning_rate: float | None = None) -> None:
        self.learning_rate = self.default_rate if learning_rate is None else float(learning_rate)
        self.memory = np.empty((self.n_memories, 0))
        self.steps = 0

    def step(self, weights: np.ndarray, gradient: np.ndarray) -> None:
        """Move a vector of weights, in place."""
        if self.steps == 0:
            self.memory = np.zeros((self.n_memories, len(weights)), weights.dtype)
        if gradient.shape != weights.shape or self.memory.shape != (self.n_memories, *weights.shape):
            raise ValueError("The weights and the gradient must be vectors of one length, at every step.")
        self.steps += 1
        self._move(weights, gradient)
        if self.steps % _STEPS_BETWEEN_FLUSHES == 0:
            # An idle unit's numbers decay towards the subnormal range, where arithmetic is far slower.
            for values in (weights, self.memory):
                values[abs(values) < np.finfo(values.dtype).tiny ** 0.6] = 0

    def _move(self, weights: np.ndarray, gradient: np.ndarray) -> None:
        raise NotImplementedError


class SGD(Solver):
    """Step against the gradient."""

    default_rate, n_memories = 0.02, 0

    def _move(self, weights: np.ndarray, gradient: np.ndarray) -> None:
        weights -= self.learning_rate * gradient


class Momentum(Solver):
    """Gather speed where successive gradients agree, like a heavy ball."""

    default_rate, n_memories = 0.01, 1
    KEPT = 0.9

    def _move(self, weights: np.ndarray, gradient: np.ndarray) -> None:
        velocity = self.memory[0]
        velocity *= self.KEPT
        velocity += gradient
        weights -= self.learning_rate * velocity


class Adam(Solver):
    """Divide each weight's mean gradient by its root mean square, so that all move at a similar pace."""

    default_rate, n_memories = 0.002, 2
    KEPT, KEPT_OF_SQUARES, EPSILON = 0.9, 0.999, 1e-8

    def _move(self, weights: np.ndarray, gradient: np.ndarray) -> None:
        # The memory holds decaying sums. Dividing by the sum of the decay's powers makes them means.
        count = (1 - self.KEPT**self.steps) / (1 - self.KEPT)
        root_count = ((1 - self.KEPT_OF_SQUARES**self.steps) / (1 - self.KEPT_OF_SQUARES)) ** 0.5
        rate, epsilon = self.learning_rate * root_count / count, self.EPSILON * root_count
        constants = np.array([rate, self.KEPT, self.KEPT_OF_SQUARES, epsilon], weights.dtype)
        adam_step(weights, gradient.astype(weights.dtype, copy=False), self.memory, constants)


SOLVERS: dict[str, type[Solver]] = {"sgd": SGD, "momentum": Momentum, "adam": Adam}
