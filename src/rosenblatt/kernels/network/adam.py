"""Adam's step, in one pass over the weights. Whole-array operations would need ten."""

import numpy as np

from rosenblatt.kernels.base.compiler import kernel


@kernel
def adam_step(weights: np.ndarray, gradient: np.ndarray, memory: np.ndarray, constants: np.ndarray) -> None:
    """`memory` holds the decaying sums of the gradients and of their squares. All arrays have one type."""
    sums, squares = memory[0], memory[1]
    rate, kept, kept_of_squares, epsilon = constants[0], constants[1], constants[2], constants[3]
    for j in range(len(weights)):
        total = kept * sums[j] + gradient[j]
        square = kept_of_squares * squares[j] + gradient[j] * gradient[j]
        sums[j], squares[j] = total, square
        weights[j] -= rate * total / (np.sqrt(square) + epsilon)
