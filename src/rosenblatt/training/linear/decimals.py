"""The classic rule in exact decimals, as it is worked by hand.

Floats hold whole numbers exactly. So the decimal points are moved until every number is whole, and the usual
kernel runs on those: with a step of 0.1, it counts the weights in tenths.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from rosenblatt.matrices import Matrix
from rosenblatt.predictors.line import DecimalWeights, Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.linear.classic import ClassicRule, Ties

MOST_DIGITS = 15  # a decimal of so many comes back from a float as it went in
MOST_PLACES = 22  # the last power of ten that a float holds exactly


class DecimalRule(ClassicRule):
    """Works on x times `x_scale` and w times `w_scale`. Biases and scores are multiplied by both."""

    x_scale: float
    w_scale: float
    _row_weight_scale: float

    @classmethod
    def fitting(
        cls,
        start: Weights,
        steps: np.ndarray,
        fit_intercept: bool,
        ties: Ties,
        argmax: bool,
        block: Block,
        epochs: int,
    ) -> Self | None:
        """The rule, unless so many epochs over `block` might need more digits than a float holds."""
        steps = np.vectorize(lambda step: float(f"{step:.{MOST_DIGITS}g}"))(steps)  # 3 × 0.1 is 0.3
        row_weights = np.ones(1) if block.weights is None else block.weights
        values = block.matrix.data if sparse.issparse(block.matrix) else block.matrix
        of_x, of_rows = _places(values), _places(row_weights)
        of_w = max(of_x + of_rows + _places(steps), _places(start.coef), _places(start.intercept) - of_x)
        if of_x + of_w > MOST_PLACES:
            return None
        x_scale, w_scale = 10.0**of_x, 10.0**of_w
        largest = _largest_score(start, abs(steps).max() * row_weights.max(), block.matrix, epochs, argmax)
        if not largest * x_scale * w_scale * (block.matrix.shape[1] + 2) < 10**MOST_DIGITS:
            return None
        whole = Weights(_whole(start.coef, w_scale), _whole(start.intercept, x_scale * w_scale))
        rule = cls(whole, _whole(steps, 10.0 ** (of_w - of_x - of_rows)), fit_intercept, ties, argmax=argmax)
        rule.state = rule.state._replace(bias_input=fit_intercept * x_scale**2)
        rule.x_scale, rule.w_scale, rule._row_weight_scale = x_scale, w_scale, 10.0**of_rows
        return rule

    def prepare(self, block: Block, rows: np.ndarray | None = None) -> Block:
        block = super().prepare(block, rows)
        weights = None if block.weights is None else _whole(block.weights, self._row_weight_scale)
        return replace(block, matrix=np.rint(block.matrix * self.x_scale), weights=weights)

    def scales(self) -> np.ndarray:
        return self.w_scale * np.r_[super().scales()[:-1], self.x_scale]

    def weights(self) -> Weights:
        state = self.state
        return DecimalWeights(state.weights / self.w_scale, state.biases / (self.x_scale * self.w_scale))


def _places(values: np.ndarray) -> int:
    """The decimal places that the values need, or more than `MOST_PLACES`."""
    values, places = np.asarray(values, np.float64).ravel(), 0
    with np.errstate(over="ignore"):
        while places <= MOST_PLACES and len(values := values[values.round(places) != values]):
            places += 1
    return places


def _whole(values: np.ndarray, scale: float) -> np.ndarray:
    return np.rint(values.astype(np.float64) * scale)


def _largest_score(start: Weights, step: float, matrix: Matrix, epochs: int, argmax: bool) -> float:
    """A bound on every sum in the run.

    As in Novikoff's proof, a mistake adds at most (step·‖x‖)² to ‖w‖². A fixed b adds 2·step·|b| to that.
    Under `argmax` it moves two classes, and w is all their weights together.
    """
    with np.errstate(over="ignore"):
        length = np.sqrt(row_norms(matrix, squared=True).max() + 1.0)
        growth = np.square(step * length) + 2 * step * abs(start.intercept).max()
        squares = np.square(np.c_[start.coef, start.intercept]).sum(axis=1)
        first, growth = (squares.sum(), 2 * growth) if argmax else (squares.max(), growth)
        return float(length * np.sqrt(first + float(epochs) * matrix.shape[0] * growth))
