"""What a hidden unit does with its weighted sum."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit


@dataclass(frozen=True)
class Activation:
    """A function, and its slope written in terms of its output, which the forward pass has already found.

    Examples
    --------
    >>> sigmoid = ACTIVATIONS["sigmoid"]
    >>> sigmoid(np.zeros(1)), sigmoid.slope(np.zeros(1))
    (array([0.5]), array([0.25]))
    """

    function: Callable[[np.ndarray], np.ndarray]
    slope_at_output: Callable[[np.ndarray], np.ndarray]

    def __call__(self, sums: np.ndarray) -> np.ndarray:
        return self.function(sums)

    def slope(self, sums: np.ndarray) -> np.ndarray:
        return self.slope_at_output(self.function(sums))


ACTIVATIONS = {
    "sigmoid": Activation(expit, lambda output: output * (1 - output)),
    "tanh": Activation(np.tanh, lambda output: 1 - output**2),
    "relu": Activation(lambda sums: np.maximum(sums, 0), lambda output: (output > 0).astype(output.dtype)),
    "identity": Activation(lambda sums: sums, np.ones_like),
}
