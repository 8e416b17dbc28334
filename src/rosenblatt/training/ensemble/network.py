"""Train the network for tables: by AdamW, with averaged weights, for as long as validation rows gain."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.scores import MOST_LOSS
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
        self.objective, self._solver, self._rng = (
            objective,
            Adam(TUNING.learning_rate),
            np.random.default_rng(seed),
        )

    def run_epoch(self, rows: np.ndarray, batch_size: int) -> None:
        parameters, average = self.network.parameters, self.average.parameters
        for batch in np.array_split(self._rng.permutation(rows), -(-len(rows) // batch_size)):
            parameters *= 1 - TUNING.decay * TUNING.learning_rate
            self._solver.step(parameters, self.objective[batch].value_and_gradient(self.network)[1])
            average += min(TUNING.averaging / self._solver.steps, 1) * (parameters - average)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        parts = np.array_split(rows, -(-len(rows) // rows_at_once(self.average)))
        return np.vstack([self.average.forward(self.objective.rows[own])[-1] for own in parts])


def fit_networks(
    objectives: list[Objective], folds: list[Fold], constant: np.ndarray, seed: int, report: Callback
) -> list[FittedNetwork]:
    """One for each fold. The `objectives` differ only in their `RampRows`.

    They start at the scores of a `constant`, and stop together: a fold whose held rows lack a rare class
    would gain for ever by ruling it out.
    """
    runs = [(_Descent(objectives[k], constant, seed + k), *fold) for k, fold in enumerate(folds)]
    objective = objectives[0]
    n_kept, validated = len(folds[0].kept), np.concatenate([fold.held for fold in folds])
    batch_size = int(np.clip(n_kept // TUNING.least_steps, *TUNING.batch_sizes))
    patience = TUNING.patience * max(TUNING.least_steps * batch_size // n_kept, 1)
    weights = objective.row_weights[validated] / (objective.row_weights[validated].sum() or 1)
    best, lowest, stale = list[tuple[np.ndarray, ...]](), np.inf, 0
    for epoch in range(1, TUNING.most_epochs + 1):
        for descent, kept, _ in runs:
            descent.run_epoch(kept, batch_size)
        scores = [descent.scores(held) for descent, _, held in runs]
        losses = objective.loss(np.vstack(scores), objective.targets[validated])[0]
        loss = float(weights @ np.minimum(losses, MOST_LOSS))
        report(Progress(stage=f"the network: epoch {epoch}, validation loss {loss:.4g}"))
        if not best or loss < lowest * (1 - TUNING.tolerance):
            best = [
                (descent.network.parameters.copy(), descent.average.parameters.copy(), own)
                for (descent, *_), own in zip(runs, scores, strict=True)
            ]
            lowest, stale = loss, 0
        elif (stale := stale + 1) >= patience:
            break
    fitted = []
    for (descent, kept, held), state in zip(runs, best, strict=True):
        descent.network.parameters[:], descent.average.parameters[:], own = state
        if TUNING.last_rows:
            others = np.random.default_rng(seed).permutation(kept)[: (TUNING.last_rows - 1) * len(held)]
            descent.run_epoch(np.r_[held, others], batch_size)
        network = descent.average
        network.biases[0] -= descent.objective.rows.means @ network.weights[0]
        fitted.append(FittedNetwork(network, own))
    return fitted
