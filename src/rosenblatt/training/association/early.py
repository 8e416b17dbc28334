"""The first rows that `partial_fit` gets, from which the units are wired."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.matrices import Matrix
from rosenblatt.training.association.tuning import TUNING
from rosenblatt.training.blocks import Block


@dataclass(frozen=True, eq=False)
class EarlyRows:
    """A stream's first rows, kept until there are enough to wire the units for good.

    Until then the model is fitted afresh each time that they have doubled. `fitted` counts those of that fit.
    """

    matrix: Matrix
    labels: np.ndarray
    weights: np.ndarray
    fitted: int = 0

    @classmethod
    def of(cls, block: Block, earlier: "EarlyRows | None" = None) -> "EarlyRows":
        weights = np.ones(len(block)) if block.weights is None else block.weights
        if earlier is None:
            return cls(block.matrix.copy(), block.labels.copy(), weights.copy())
        matrices = [earlier.matrix, block.matrix]
        is_sparse = any(map(sparse.issparse, matrices))
        matrix = sparse.vstack(list(map(sparse.csr_array, matrices))) if is_sparse else np.vstack(matrices)
        return cls(
            matrix, np.r_[earlier.labels, block.labels], np.r_[earlier.weights, weights], earlier.fitted
        )

    @property
    def are_enough(self) -> bool:
        return len(self.labels) >= TUNING.enough_to_wire

    @property
    def call_for_a_fit(self) -> bool:
        return self.are_enough or len(self.labels) >= 2 * self.fitted

    def block(self) -> Block:
        labels = self.labels.astype(np.float64 if self.labels.dtype.kind == "f" else np.int32)
        return Block(self.matrix, labels, self.weights.astype(np.float64))
