"""L1 and L2 penalties, charged every so many visits rather than at each."""

from dataclasses import dataclass

import numpy as np

# The visits between charges: so few that one charge takes about CHARGE, within these bounds.
CHARGE, LEAST_INTERVAL, MOST_INTERVAL = 0.01, 16, 1024


@dataclass(frozen=True, eq=False)
class Penalty:
    """Adds `l1` × ‖w‖₁ + `l2` × ‖w‖² / 2 to the mean log loss, for the weights of the scaled columns.

    `mean_squares` has the mean of x² in each scaled column, and `density` is the share of non-zero values.
    """

    l1: float
    l2: float
    mean_squares: np.ndarray
    density: float

    def interval(self, step: float) -> int:
        """The visits between charges, for a typical step. A charge touches even the unused weights."""
        visits = min(max(CHARGE / (step * (self.l1 + self.l2)), LEAST_INTERVAL), MOST_INTERVAL)
        return int(visits + 1 / max(self.density, 1 / len(self.mean_squares)))

    def cost(self, weights: np.ndarray) -> float:
        return float(self.l1 * abs(weights).sum() + self.l2 * np.square(weights).sum() / 2)

    def charge(self, weights: np.ndarray, steps: float) -> tuple[np.ndarray, np.ndarray]:
        """The proximal step for `steps` in all. L1's subgradient (its pull) for each weight comes second."""
        most = max(steps * self.l1, 1e-30)
        taken = np.clip(weights, -most, most)
        return (weights - taken) / (1 + steps * self.l2), taken / most

    def with_zeros(self, average: np.ndarray, pulls: np.ndarray, hessian: float) -> np.ndarray:
        """An average of weights that wander about 0 is never exactly 0, so settle which ones belong there.

        At the optimum, the mean of L1's `pulls` is the slope of the loss. This takes a Newton step for each
        weight with that slope, and then the penalty's own. A weight that kept its sign stays as it is.
        """
        reach = self.l1 / np.maximum(hessian * self.mean_squares + self.l2, 1e-12)
        free = average + reach * pulls
        return free - np.clip(free, -reach, reach)
