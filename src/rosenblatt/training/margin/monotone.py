"""Keep a line's weights to the signs that the caller has asked for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from rosenblatt.matrices import Matrix, dense_columns, sample_rows
from rosenblatt.predictors.base import Score
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.targets import Target

SAMPLED_ROWS, MOST_HELPING = 8192, 256
LEAST_RIDGE = 1e-4


def clipped(line: Weights, directions: np.ndarray, centres: np.ndarray) -> Weights:
    """With 0 for each weight of the wrong sign, and the same score as before at the `centres`.

    >>> clipped(Weights(np.array([[-2.0, 3.0]]), np.zeros(1)), np.array([1, 1]), np.array([5, 5])).intercept
    array([-10.])
    """
    coef = np.where(line.coef * directions < 0, 0.0, line.coef)
    return Weights(coef, line.intercept + (line.coef - coef) @ centres)


@dataclass(frozen=True, eq=False)
class Projection:
    """The line with the right signs whose loss lies nearest to that of a free one.

    Other weights make up for those that are held at 0, as far as their columns go together. `scores` are
    those of the whole model, and `inputs` gives raw rows as the line sees them.
    """

    line: Weights
    directions: np.ndarray
    stats: ColumnStats
    target: Target
    fit_intercept: bool
    scores: Score
    inputs: Callable[[Matrix], Matrix] | None

    def on(self, block: Block) -> Weights:
        sample, coef = block.take(sample_rows(block.matrix, SAMPLED_ROWS)), self.line.coef[0]
        centres = self.stats.means * self.fit_intercept
        spreads = np.sqrt(self.stats.variances + np.square(self.stats.means - centres))
        strengths = np.where(self.directions, np.inf, abs(coef * spreads))
        strengths[spreads == 0] = 0
        columns = np.argsort(-strengths)[
            : min(np.count_nonzero(strengths), np.count_nonzero(self.directions) + MOST_HELPING)
        ]
        signs, scaled = self.directions[columns], coef[columns] * spreads[columns]
        values = dense_columns(self.inputs(sample.matrix) if self.inputs else sample.matrix, columns)
        design = np.c_[
            (values - centres[columns]) / spreads[columns], np.full(len(sample), self.fit_intercept)
        ]
        hessians = self.target.derivatives(self.scores(sample.matrix), sample.labels)[1][:, 0]
        weights = (hessians + 1e-12) * self.target.row_weights(sample)
        # A few rows cannot show which columns go together.
        ridge = (LEAST_RIDGE + (design.shape[1] / len(sample)) ** 2) * np.eye(design.shape[1])
        root = np.linalg.cholesky(design.T * (weights / (weights.sum() or 1)) @ design + ridge).T
        lows, highs = (
            np.r_[np.where(signs * side < 0, -scaled, side * np.inf), side * np.inf] for side in (-1, 1)
        )
        *moves, shift = scipy.optimize.lsq_linear(root, np.zeros(len(root)), (lows, highs), "bvls").x
        change = np.zeros_like(self.line.coef)
        change[0, columns] = moves / spreads[columns]
        moved = self.line.plus(Weights(change, shift * self.fit_intercept - change @ centres))
        return clipped(moved, self.directions, centres)
