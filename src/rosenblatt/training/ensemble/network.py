"""Train the network for tables: by AdamW, with averaged weights, for as long as validation rows gain."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.scores import log_losses
from rosenblatt.training.activations import ACTIVATIONS
from rosenblatt.training.ensemble.tuning import TUNING
from rosenblatt.training.network.descent import Objective, rows_at_once
from rosenblatt.training.network.layers import Network, count_parameters
from rosenblatt.training.progress import Callback, Progress
from rosenblatt.training.solvers import Adam
from rosenblatt.training.validation.splitting import Fold


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    """`network` takes the inputs as they are. `scores` are those of the held rows, before it saw them."""

    network: Network
    scores: np.ndarray


class _Descent:
    def __init__(self, objective: Objective, constant: np.ndarray, seed: int) -> None:
        sizes = [len(objective.rows.means), *TUNING.hidden_sizes, len(constant)]
        self.network = Network(sizes, ACTIVATIONS["relu"], np.zeros(count_parameters(sizes), np.float32))
        self.network.randomize(seed)
        self.network.biases[-1][:] = constant
        self.average = Network(sizes, self.network.activation, self.network.parameters.copy())
        self._objective, self._solver, self._rng = (
            objective,
            Adam(TUNING.learning_rate),
            np.random.default_rng(seed),
        )

    def run_epoch(self, rows: np.ndarray, batch_size: int) -> None:
        parameters, average = self.network.parameters, self.average.parameters
        for batch in np.array_split(self._rng.permutation(rows), -(-len(rows) // batch_size)):
            parameters *= 1 - TUNING.decay * TUNING.learning_rate
            self._solver.step(parameters, self._objective[batch].value_and_gradient(self.network)[1])
            average += min(TUNING.averaging / self._solver.steps, 1) * (parameters - average)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        parts = np.array_split(rows, -(-len(rows) // rows_at_once(self.average)))
        return np.vstack([self.average.forward(self._objective.rows[own])[-1] for own in parts])


def fit_network(
    objective: Objective, fold: Fold, constant: np.ndarray, seed: int, report: Callback
) -> FittedNetwork:
    """The `objective` has `RampRows`. The network starts at the scores of a `constant`."""
    descent, (kept, held) = _Descent(objective, constant, seed), fold
    batch_size = int(np.clip(len(kept) // TUNING.least_steps, *TUNING.batch_sizes))
    patience = TUNING.patience * max(TUNING.least_steps * batch_size // len(kept), 1)
    weights, lowest, stale = objective.row_weights[held] / (objective.row_weights[held].sum() or 1), np.inf, 0
    best = None
    for epoch in range(1, TUNING.most_epochs + 1):
        descent.run_epoch(kept, batch_size)
        scores = descent.scores(held)
        loss = float(weights @ log_losses(scores, objective.targets[held]))
        report(Progress(stage=f"the network: epoch {epoch}, validation loss {loss:.4g}"))
        if best is None or loss < lowest * (1 - TUNING.tolerance):
            best, lowest, stale = (
                (descent.network.parameters.copy(), descent.average.parameters.copy(), scores),
                loss,
                0,
            )
        elif (stale := stale + 1) >= patience:
            break
    assert best is not None
    descent.network.parameters[:], descent.average.parameters[:], scores = best
    if TUNING.last_rows:
        others = np.random.default_rng(seed).permutation(kept)[: (TUNING.last_rows - 1) * len(held)]
        descent.run_epoch(np.r_[held, others], batch_size)
    network = descent.average
    network.biases[0] -= objective.rows.means @ network.weights[0]
    return FittedNetwork(network, scores)
