"""Find by cross-validation how long a network can train before it memorises the noise in its rows."""

import math
from collections.abc import Sequence

import numpy as np

from rosenblatt.matrices import Matrix, stored_values
from rosenblatt.scores import MOST_LOSS
from rosenblatt.training.network.descent import Monitor, Objective
from rosenblatt.training.network.layers import Network
from rosenblatt.training.progress import Callback
from rosenblatt.training.validation.splitting import Fold, Splitter

TRUTH_TABLE_ROWS = 100
ENOUGH_HELD_OUT = 1000  # rows, over all the trials
HARMLESS_RISE = 0.005  # in the held-out loss. Accuracy often goes on rising after that loss has turned
FAR = 4  # times the lead that nine rows in ten stay below


def validation_folds(splitter: Splitter, matrix: Matrix, seed: int) -> list[Fold]:
    """One for each trial. A truth table has none: it is there to be memorised."""
    if matrix.shape[0] < TRUTH_TABLE_ROWS and len(np.unique(stored_values(matrix))) <= 2:
        return []
    return splitter.validation(ENOUGH_HELD_OUT, seed)


class TrialMonitor(Monitor):
    """Stops where a fit would, or once the loss of the `held_out` rows has been up for `patience` epochs.

    It keeps their `scores` at each epoch.
    """

    def __init__(
        self, max_iter: int, tol: float, patience: float, held_out: Objective, report: Callback
    ) -> None:
        super().__init__(max_iter, tol, patience, None, report)
        self._judged = held_out
        self.scores: list[np.ndarray] = []

    def finish_epoch(self, network: Network, loss: float, averaged: Network | None = None) -> None:
        super().finish_epoch(network, loss)
        judged = self._judged
        scores = (averaged or network).forward(judged.rows)[-1]
        self.scores.append(scores.astype(np.float32))
        losses = np.minimum(judged.loss(scores, judged.targets)[0], MOST_LOSS)
        self.held_out_losses.append(float(judged.row_weights @ losses) / len(judged))
        if len(self.losses) - _last_harmless(np.array(self.held_out_losses)) >= self._patience:
            self.ending = "early_stopping"


def useful_epochs(curves: Sequence[Sequence[float]]) -> float:
    """The last epoch at which the trials' mean held-out loss is about at its lowest.

    If that is their very last, they have shown no harm, and set no limit: a fit may be slower than they were.
    A trial that ended sooner than the others counts with its last loss.

    Examples
    --------
    >>> useful_epochs([[0.6, 0.4, 0.4, 0.7], [0.6, 0.5, 0.501, 0.5, 0.4]])
    3
    """
    longest = max(map(len, curves))
    padded = [np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves]
    last = _last_harmless(np.mean(padded, axis=0))
    return last if last < longest else math.inf


def outlying_lead(leads: np.ndarray) -> float:
    """The largest in the held-out rows, if it lies so far out that a heavy tail has caused it. Else 0.

    >>> outlying_lead(np.c_[[1.0] * 20 + [-9]]), outlying_lead(np.c_[[1.0] * 20 + [3]])
    (9.0, 0.0)
    """
    sizes = abs(leads).max(axis=1)
    return float(sizes.max()) if sizes.max() > FAR * np.quantile(sizes, 0.9) else 0.0


def _last_harmless(losses: np.ndarray) -> int:
    losses = np.nan_to_num(losses, nan=np.inf, posinf=np.inf)  # a wild held-out row can overflow
    return int(np.flatnonzero(losses <= losses.min() + HARMLESS_RISE)[-1]) + 1
