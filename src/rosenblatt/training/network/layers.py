"""A feed-forward network: the forward pass, and the backward pass that finds the gradient."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rosenblatt.matrices import Matrix
from rosenblatt.training.activations import Activation
from rosenblatt.training.scaling import Scaling

SETTLING_STEPS = 100  # until then the weights are mostly random, and the scaling may rest on a row or two
LARGEST_WEIGHT = 4  # a clock among the columns, whose spread never stops growing, would pass any limit


class Network:
    """Layers of the given `sizes`, from the inputs to the scores.

    Solvers see one vector, `parameters`. `weights[k]` (inputs × units) and `biases[k]` are views into it.

    Examples
    --------
    >>> from rosenblatt.training.activations import ACTIVATIONS
    >>> xor = Network([2, 2, 1], ACTIVATIONS["relu"], np.array([1.0, 1, 1, 1, 1, -2, 0, -1, 0]))
    >>> xor.forward(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))[-1].ravel()
    array([0., 1., 1., 0.])
    """

    def __init__(self, sizes: Sequence[int], activation: Activation, parameters: np.ndarray) -> None:
        self.sizes, self.activation, self.parameters = sizes, activation, parameters
        self.weights, self.biases = self.layers_of(parameters)
        self.n_weights = len(parameters) - sum(sizes[1:])

    def forward(self, rows: Matrix) -> list[Matrix]:
        """The signals at each level: the rows, each hidden layer's outputs, and the scores."""
        signals = [rows]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            signals.append(self.activation(signals[-1] @ weights + biases))
        return [*signals, signals[-1] @ self.weights[-1] + self.biases[-1]]

    def backward(self, signals: list[Matrix], slopes: np.ndarray) -> np.ndarray:
        """The gradient for `parameters`, given the slope of the loss for each row's scores."""
        gradient = np.empty_like(self.parameters)
        for_weights, for_biases = self.layers_of(gradient)
        for k in reversed(range(len(self.weights))):
            # Here `slopes` says how the loss changes with layer k's weighted sums.
            if isinstance(signals[k], np.ndarray):
                np.matmul(signals[k].T, slopes, out=for_weights[k])
            else:  # sparse rows: the same product, at the cost of a copy
                for_weights[k][:] = signals[k].T @ slopes
            for_biases[k][:] = slopes.sum(axis=0)
            if k > 0:  # the chain rule: back through the weights, then through the activation
                slopes = (slopes @ self.weights[k].T) * self.activation.slope_at_output(signals[k])
        return gradient

    def layers_of(self, vector: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Cut a vector into all the weight matrices, then all the biases."""
        weights, biases = [], []
        for inputs, units in pairwise(self.sizes):
            weights.append(vector[: inputs * units].reshape(inputs, units))
            vector = vector[inputs * units :]
        for units in self.sizes[1:]:
            biases.append(vector[:units])
            vector = vector[units:]
        return weights, biases

    def randomize(self, seed: int) -> None:
        """Give each hidden unit its own start, or all would learn the same. A lone layer needs none."""
        if len(self.weights) > 1:
            random = np.random.default_rng(seed)
            for weights, biases in zip(self.weights, self.biases, strict=True):
                reach = len(weights) ** -0.5  # keeps a unit's sum near 1, however many inputs it has
                weights[:] = random.uniform(-reach, reach, weights.shape)
                biases[:] = random.uniform(-reach, reach, biases.shape)

    def shrink(self, factor: float, constant: np.ndarray) -> None:
        """Multiply the lead of the scores over a `constant`'s."""
        self.weights[-1] *= factor
        self.biases[-1][:] = factor * self.biases[-1] + (1 - factor) * constant

    def follow_inputs(self, old: Scaling, new: Scaling, steps: int) -> None:
        """Rewrite the first layer for a new scaling, after `steps` steps, so that the scores stay."""
        weights, growth = self.weights[0], old.factors / new.factors
        safe = _may_grow(growth, abs(weights).max(axis=1), steps)
        weights *= np.where(safe, growth, 1)[:, None]
        self.biases[0] += np.where(safe, (new.centres - old.centres) * new.factors, 0) @ weights

    def follow_targets(self, old: Scaling, new: Scaling, steps: int) -> None:
        """Likewise rewrite the last layer, for a new scaling of the targets."""
        weights, biases, growth = self.weights[-1], self.biases[-1], new.factors / old.factors
        safe = _may_grow(growth, abs(weights).max(axis=0), steps)
        weights[:, safe] *= growth[safe]
        biases[safe] = (biases * growth + (old.centres - new.centres) * new.factors)[safe]


def _may_grow(growth: np.ndarray, largest: np.ndarray, steps: int) -> np.ndarray:
    """Large weights saturate units or overshoot, so some columns stay in scaled units and do shift."""
    return (steps >= SETTLING_STEPS) & ((growth <= 1) | (largest <= LARGEST_WEIGHT / growth))


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))
