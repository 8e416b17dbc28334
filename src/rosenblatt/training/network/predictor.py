"""A trained network's scores."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.matrices import Matrix
from rosenblatt.predictors.base import Predictor, score_in_blocks
from rosenblatt.training.network.descent import rows_at_once
from rosenblatt.training.network.layers import Network
from rosenblatt.training.scaling import Scaling


@dataclass(frozen=True, eq=False)
class NetworkPredictor(Predictor):
    """Scores raw rows in float64. `score_in_blocks` explains `rounding`."""

    network: Network
    scaling: Scaling
    rounding: float | None = None

    def scores(self, matrix: Matrix) -> np.ndarray:
        return score_in_blocks(
            lambda rows: self._signals(rows)[-1], matrix, rows_at_once(self.network), self.rounding
        )

    def hidden_outputs(self, matrix: Matrix) -> np.ndarray:
        """Those of all the hidden layers, side by side."""
        return score_in_blocks(
            lambda rows: np.hstack(self._signals(rows)[1:-1]), matrix, rows_at_once(self.network)
        )

    def _signals(self, rows: Matrix) -> list[np.ndarray]:
        return self.network.forward(self.scaling.apply(rows, np.float64))
