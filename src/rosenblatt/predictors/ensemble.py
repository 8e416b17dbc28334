"""Association units together with networks for tables, and the scores that they give."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from rosenblatt.matrices import Matrix, require_finite
from rosenblatt.predictors.base import Predictor
from rosenblatt.predictors.categories import chosen_columns
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.units import UnitPredictor

SOFT_BOUND = 3.0  # spreads from its centre, which a softly clipped value approaches
FARTHEST = 1e100  # spreads, so that the square is finite
ROWS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class NetworkInputs:
    """What a network sees of some `columns`, in rising order: soft values, then ramps, then flags for NaN.

    Each kind names the columns that it reads by their places among those. A ramp rises from 0 at its `lows`
    to 1 at its `highs`. A column of 0 and 1 is one ramp. No input is unbounded, so a wild cell does no harm.
    """

    columns: np.ndarray
    fills: np.ndarray
    soft: np.ndarray
    spreads: np.ndarray
    ramps: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    gaps: np.ndarray

    def __post_init__(self) -> None:
        """The arrays may come from a file."""
        places = np.concatenate([self.soft, self.ramps, self.gaps])
        if (np.diff(self.columns, prepend=-1) <= 0).any() or not np.isin(
            places, range(len(self.columns))
        ).all():
            raise ValueError("read a column that the model lacks")
        if not len(self.columns) or not np.isfinite(np.r_[self.fills, self.lows, self.highs]).all():
            raise ValueError("read nothing, or hold a number that is not finite")
        if not ((self.spreads > 0).all() and (self.lows < self.highs).all()):
            raise ValueError("have a scale that is not positive")

    def __len__(self) -> int:
        return len(self.soft) + len(self.ramps) + len(self.gaps)

    def soft_values(self, filled: np.ndarray) -> np.ndarray:
        """From the soft columns' own values, about their fills."""
        with np.errstate(over="ignore"):
            scaled = np.clip((filled - self.fills[self.soft]) / self.spreads, -FARTHEST, FARTHEST)
        return scaled / np.sqrt(1 + np.square(scaled / SOFT_BOUND))

    def of(self, values: np.ndarray) -> np.ndarray:
        """From the dense `values` of the columns."""
        missing = np.isnan(values)
        filled = np.where(missing, self.fills, values)
        ramps = np.minimum(np.maximum(filled[:, self.ramps], self.lows), self.highs)
        ramps = (ramps - self.lows) / (self.highs - self.lows)
        return np.hstack([self.soft_values(filled[:, self.soft]), ramps, missing[:, self.gaps]])


@dataclass(frozen=True, eq=False)
class TableNetworks:
    """Networks of ReLU units, whose scores add up. Each row of `parameters` is laid out as a `Network`'s."""

    inputs: NetworkInputs
    layer_sizes: np.ndarray
    parameters: np.ndarray

    def __post_init__(self) -> None:
        sizes = self.layer_sizes.tolist()
        if len(sizes) < 2 or min(sizes) < 1 or sizes[0] != len(self.inputs):
            raise ValueError(f"cannot have layers of sizes {sizes}")
        wanted = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
        if not len(self.parameters) or self.parameters.shape[1] != wanted:
            raise ValueError(f"have parameters that do not fit layers of sizes {sizes}")
        if not np.isfinite(self.parameters).all():
            raise ValueError("hold a number that is not finite")

    @cached_property
    def layers(self) -> list[list[tuple[np.ndarray, np.ndarray]]]:
        """For each network, each layer's weights and biases, in float64."""
        shapes = list(pairwise(self.layer_sizes.tolist()))
        ends = np.cumsum([inputs * units for inputs, units in shapes] + [units for _, units in shapes])
        cut = (np.split(own.astype(np.float64), ends[:-1]) for own in self.parameters)
        return [
            [(own[k].reshape(shape), own[len(shapes) + k]) for k, shape in enumerate(shapes)] for own in cut
        ]

    def times(self, factor: float) -> "TableNetworks":
        """With the scores multiplied, by way of the last layer's weights and biases."""
        parameters, (*_, n_inputs, n_scores) = self.parameters.copy(), self.layer_sizes.tolist()
        end = parameters.shape[1] - int(self.layer_sizes[1:].sum())
        parameters[:, end - n_inputs * n_scores : end] *= factor
        parameters[:, -n_scores:] *= factor
        return replace(self, parameters=parameters)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """From the dense `values` of the columns that they read."""
        inputs, total = self.inputs.of(values), 0.0
        for *hidden, (last_weights, last_biases) in self.layers:
            signals = inputs
            for weights, biases in hidden:
                signals = np.maximum(signals @ weights + biases, 0)
            total = total + signals @ last_weights + last_biases
        return require_finite(np.asarray(total))


@dataclass(frozen=True, eq=False)
class EnsemblePredictor(Predictor):
    """The sum of both members' scores, which have been weighted already."""

    units: UnitPredictor
    networks: TableNetworks | None

    def __post_init__(self) -> None:
        if self.networks is not None:
            reads_too_far = self.networks.inputs.columns[-1] >= self.units.units.wiring.n_columns
            if reads_too_far or self.networks.layer_sizes[-1] != len(self.units.line.intercept):
                raise ValueError("its networks do not fit its units")

    @property
    def line(self) -> Weights:
        return self.units.line

    def scores(self, matrix: Matrix) -> np.ndarray:
        return self._plus_networks(self.units.scores(matrix), matrix)

    def cold_scores(self, matrix: Matrix) -> np.ndarray:
        return self._plus_networks(self.units.cold_scores(matrix), matrix)

    def _plus_networks(self, scores: np.ndarray, matrix: Matrix) -> np.ndarray:
        if self.networks is None:
            return scores
        wiring = self.units.units.wiring
        for first in range(0, len(scores), ROWS_AT_ONCE):
            rows = matrix if len(scores) <= ROWS_AT_ONCE else matrix[first : first + ROWS_AT_ONCE]
            values = chosen_columns(rows, wiring.statistics(rows), self.networks.inputs.columns)
            scores[first : first + ROWS_AT_ONCE] += self.networks.scores(values)
        return scores
