"""Lower a network's loss: by small batches or by L-BFGS, until it levels off."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy

from rosenblatt.matrices import Matrix, require_finite
from rosenblatt.training.network.layers import Network
from rosenblatt.training.network.losses import Loss
from rosenblatt.training.progress import Callback, Progress
from rosenblatt.training.solvers import Solver

Ending = Literal["no_improvement", "early_stopping", "tol", "max_iter", "partial_fit"]

LEAST_PATIENCE = 100  # steps: on a small table an epoch is one step, and ten of those show little
SCOUTING_STEPS = 60
WORTHWHILE_FALL = 0.05  # as a share of the loss before training
_SIGNALS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Objective:
    """The weighted mean loss of some rows, plus `penalty` × half the sum of the squared weights."""

    rows: Matrix
    targets: np.ndarray
    row_weights: np.ndarray  # near 1 on average
    loss: Loss
    penalty: float

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, which: Any) -> "Objective":
        return Objective(
            self.rows[which], self.targets[which], self.row_weights[which], self.loss, self.penalty
        )

    def value(self, network: Network) -> float:
        total = sum(
            float(block.row_weights @ self.loss(network.forward(block.rows)[-1], block.targets)[0])
            for block in self._blocks(network)
        )
        return total / len(self) + self._penalty_term(network)

    def value_and_gradient(self, network: Network) -> tuple[float, np.ndarray]:
        value, gradient = self._penalty_term(network), None
        for block in self._blocks(network):
            signals = network.forward(block.rows)
            losses, slopes = self.loss(signals[-1], block.targets)
            shares = block.row_weights / len(self)
            value += float(shares @ losses)
            found = network.backward(signals, slopes * shares[:, None])
            gradient = found if gradient is None else gradient + found
        assert gradient is not None
        gradient[: network.n_weights] += self.penalty * network.parameters[: network.n_weights]
        return value, gradient

    def _penalty_term(self, network: Network) -> float:
        weights = network.parameters[: network.n_weights]
        return self.penalty * float(weights @ weights) / 2 if self.penalty else 0.0

    def _blocks(self, network: Network) -> Iterable["Objective"]:
        size = rows_at_once(network)
        if len(self) <= size:
            return [self]
        return (self[start : start + size] for start in range(0, len(self), size))


def rows_at_once(network: Network) -> int:
    """How many rows to pass through together, so that their signals take little memory."""
    return min(max(_SIGNALS_AT_ONCE // sum(network.sizes[1:]), 1), 4096)


class Monitor:
    """Keeps each epoch's loss, and says when to stop.

    That is when `patience` epochs have not cut the loss by the share `tol`. If there are `held_out` rows,
    it is their loss that counts, and `best` keeps the parameters that gave the lowest. It is also
    after `useful_epochs`, where trials have shown that more would do harm. Given a `plateaus` check, it
    waits out a plateau in the training loss.
    """

    def __init__(
        self,
        max_iter: int,
        tol: float,
        patience: float,
        held_out: Objective | None,
        report: Callback,
        useful_epochs: float = math.inf,
    ) -> None:
        self.max_iter, self._tol, self._patience = max_iter, tol, patience
        self._held_out, self._report, self._useful_epochs = held_out, report, useful_epochs
        self.losses: list[float] = []
        self.held_out_losses: list[float] = []
        self.best: np.ndarray | None = None
        self.ending: Ending | None = None
        self.plateaus: PlateauCheck | None = None
        self._mark, self._stale = math.inf, 0

    def finish_epoch(self, network: Network, loss: float, averaged: Network | None = None) -> None:
        """`averaged` has the mean parameters of the epoch's steps, if the fit may return those."""
        self.losses.append(loss)
        self._report(Progress(len(self.losses), self.max_iter, loss=loss))
        if self._held_out is not None:
            loss = self._held_out.value(network)
            if loss < min(self.held_out_losses, default=math.inf):
                self.best = network.parameters.copy()
            self.held_out_losses.append(loss)
        self._stale += 1
        if loss < self._mark * (1 - self._tol):
            self._mark, self._stale = loss, 0
        if self._stale >= self._patience and self._is_on_plateau(network):
            self._stale = 0
        if self._stale >= self._patience:
            self.ending = "no_improvement" if self._held_out is None else "early_stopping"
        elif len(self.losses) >= self.max_iter:
            self.ending = "max_iter"
        elif len(self.losses) >= self._useful_epochs:
            self.ending = "early_stopping"

    def _is_on_plateau(self, network: Network) -> bool:
        return self._held_out is None and self.plateaus is not None and self.plateaus.has_far_to_go(network)


class PlateauCheck:
    """Tells a minimum from a plateau, on which the loss falls as slowly but has far to go.

    Steps down the gradient cannot tell. L-BFGS, which learns the curvature, crosses a plateau in a few dozen.
    """

    def __init__(self, objective: Objective, first_loss: float) -> None:
        self._objective, self._worthwhile = objective, WORTHWHILE_FALL * first_loss
        self._lowest = math.inf

    def has_far_to_go(self, network: Network) -> bool:
        enough = self._objective.value(network) - self._worthwhile
        if self._lowest >= enough:
            scout = Network(network.sizes, network.activation, network.parameters.astype(np.float64))
            run_lbfgs(scout, self._objective, Monitor(SCOUTING_STEPS, 0.0, math.inf, None, lambda _: None))
            self._lowest = self._objective.value(scout)
        return self._lowest < enough


def loss_history(losses: list[float], held_out_losses: list[float]) -> np.recarray:
    columns: dict[str, Any] = {"epoch": np.arange(1, len(losses) + 1), "loss": losses}
    if held_out_losses:
        columns["validation_loss"] = held_out_losses
    fields = [(name, "i8" if name == "epoch" else "f8") for name in columns]
    return np.rec.fromarrays(list(columns.values()), fields)


def run_epoch(
    network: Network, objective: Objective, solver: Solver, order: np.ndarray, steps: int
) -> tuple[float, np.ndarray]:
    """Take a step for each of `steps` batches. Return their mean loss, and the mean of the parameters.

    Raises FloatingPointError if the numbers blow up.
    """
    total, parameter_sums = 0.0, np.zeros_like(network.parameters)
    for batch in np.array_split(order, steps):
        loss, gradient = objective[batch].value_and_gradient(network)
        if not math.isfinite(loss):
            raise FloatingPointError
        solver.step(network.parameters, gradient)
        total += loss * len(batch)
        parameter_sums += network.parameters
    require_finite(solver.memory)
    return total / len(order), require_finite(parameter_sums) / steps


def run_lbfgs(network: Network, objective: Objective, monitor: Monitor) -> None:
    """Use all the rows for each step, and the last few gradients to estimate the curvature."""

    def evaluate(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        network.parameters[:] = parameters
        return objective.value_and_gradient(network)

    def finish_step(intermediate_result: Any) -> None:  # SciPy goes by this argument's name
        network.parameters[:] = intermediate_result.x
        monitor.finish_epoch(network, float(intermediate_result.fun))
        if monitor.ending:
            raise StopIteration

    limits = {"maxiter": math.inf, "maxfun": math.inf, "maxls": 50, "gtol": 1e-9, "ftol": 1e-15}
    start = network.parameters.copy()
    result = scipy.optimize.minimize(
        evaluate, start, jac=True, method="L-BFGS-B", callback=finish_step, options=limits
    )
    network.parameters[:] = result.x
    if not monitor.losses:  # the start was already a minimum
        monitor.finish_epoch(network, float(result.fun))
    monitor.ending = monitor.ending or "tol"
