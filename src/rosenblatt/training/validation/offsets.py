"""Give each known group an offset of its own, as the random intercepts of a mixed model do.

Validation is on new groups, so it shrinks whatever only helps with the known ones. Where the group is also a
feature, its weights can take that back at no cost to new groups, which have none of them.
"""

import operator
from functools import partial, reduce

import numpy as np

from rosenblatt.predictors.base import Score
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Target

PRECISION = 0.5  # of the offsets' prior, in log-odds
N_STEPS, LONGEST_STEP = 4, 1.0


def group_offsets(source: Source, score: Score, target: Target, features: slice) -> Weights:
    """What to add to a model's line. The `features` are 0 or 1, with one for each group."""
    offsets = Weights.zeros(target.n_scores, source.shape[1])
    own = offsets.coef[:, features]
    for _ in range(N_STEPS):
        sums = source.scan(partial(_derivatives, score, target, features, own.T.copy()))
        gradients, hessians = reduce(operator.add, sums)
        own -= np.clip(
            (gradients.T + PRECISION * own) / (hessians.T + PRECISION), -LONGEST_STEP, LONGEST_STEP
        )
    return offsets


def _derivatives(
    score: Score, target: Target, features: slice, offsets: np.ndarray, block: Block
) -> np.ndarray:
    members, n_scores = block.matrix[:, features], offsets.shape[1]
    gradients, hessians = target.derivatives(score(block.matrix) + members @ offsets, block.labels)
    weights = target.row_weights(block)[:, None]
    # Among many classes all the scores move at once, so each may take only half the step.
    return np.array([members.T @ (weights * gradients), members.T @ (weights * hessians * min(n_scores, 2))])
