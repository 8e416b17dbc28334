"""Centre and scale columns for training, and carry weights between the two sets of units."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rosenblatt.features import Widening
from rosenblatt.kernels.base import formulas
from rosenblatt.kernels.base.rows import as_rows
from rosenblatt.kernels.columns import add_moments, fill_scaled
from rosenblatt.matrices import Matrix, read_only
from rosenblatt.predictors.line import Weights

# Dividing a sparse column by σ alone would turn a value seen in one row of a million into 1,000. A filled
# column has no such floor, which would let one extreme value flatten all the others.
WIDEST_RANGE = 8


@dataclass(frozen=True, eq=False)
class ColumnStats:
    """What scaling needs to know about the rows seen so far."""

    n_rows: int
    non_zero: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix, bounds: np.ndarray | None = None) -> "ColumnStats":
        """With `bounds`, a row of floors and one of ceilings, the values count as clipped to them."""
        n_rows, n_features = matrix.shape
        if bounds is None:
            bounds = np.full((n_features, 2), [-np.inf, np.inf]).T
        # Sums are taken about the first row, or a timestamp's variance would be lost to rounding.
        origin = (matrix[:1].toarray() if sparse.issparse(matrix) else matrix)[0].astype(np.float64)
        origin, zero = np.clip(origin, *bounds), np.clip(0.0, *bounds)
        # Rows that lay a power of two apart, as for hashed words, would evict each other from the cache.
        moments = np.zeros((5, n_features + 72))
        moments[3:, :n_features] = origin
        add_moments(as_rows(matrix), n_rows, origin, read_only(bounds), moments)
        non_zero, sums, squares, lows, highs = moments[:, :n_features]
        zeros = n_rows - non_zero
        with np.errstate(all="ignore"):
            offsets = (sums + zeros * (zero - origin)) / n_rows
            variances = (squares + zeros * (zero - origin) * (zero - origin)) / n_rows - offsets**2
        if not np.isfinite(variances).all():
            raise FloatingPointError
        unstored = np.where(zeros > 0, zero, origin)
        lows, highs = np.minimum(lows, unstored), np.maximum(highs, unstored)
        return cls(n_rows, non_zero.copy(), origin + offsets, np.maximum(variances, 0), lows, highs)

    def merged(self, other: "ColumnStats", recency: float = 1.0) -> "ColumnStats":
        """With a `recency` above 1, `other` counts for more than its rows."""
        with np.errstate(over="raise"):
            return ColumnStats(
                *formulas.merged(self, other, formulas.later_share(self.n_rows, other.n_rows, recency))
            )

    def widened(self, wider: Widening) -> "ColumnStats":
        return wider.fields(self, "non_zero", "means", "variances", "lows", "highs")

    @property
    def varies(self) -> np.ndarray:
        return formulas.varies(self)

    def scaling(self, standardize: bool, centre: bool) -> "Scaling":
        """Centring moves the origin, so it needs a model with an intercept."""
        if not standardize:
            return Scaling(np.zeros_like(self.means), np.ones_like(self.means))
        filled = formulas.is_filled(self)
        if centre:
            centres = np.where(filled, self.means, 0.0)
            spreads, ranges = np.sqrt(self.variances), self.highs - self.lows
        else:
            centres = np.zeros_like(self.means)
            spreads = np.hypot(np.sqrt(self.variances), self.means)
            ranges = np.maximum(self.highs, 0) - np.minimum(self.lows, 0)
        # The variance of values below 1e-150 underflows.
        scales = np.where(filled & (spreads > 1e-150), spreads, np.maximum(spreads, ranges / WIDEST_RANGE))
        usable = (self.varies | (not centre)) & (scales > np.finfo(float).tiny)
        return Scaling(centres, 1 / np.where(usable, scales, np.maximum(abs(self.means), 1)))

    def rescaling(self, earlier: "Scaling | None", standardize: bool, centre: bool) -> "Scaling":
        """The scaling after a batch. The first settles which columns are centred: a switch would jolt."""
        scaling = self.scaling(standardize, centre)
        if earlier is None:
            return scaling
        return Scaling(np.where(earlier.centres != 0, self.means, 0.0), scaling.factors)

    def mean_squares(self, scaling: "Scaling") -> np.ndarray:
        """The mean of x² in each scaled column."""
        with np.errstate(over="raise"):
            return formulas.mean_squares(self, scaling.centres, scaling.factors)

    def mean_square_length(self, scaling: "Scaling") -> float:
        """The mean of ‖x‖² over the scaled rows."""
        with np.errstate(over="raise"):
            return float(self.mean_squares(scaling).sum())


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaled value is (x − centre) × factor."""

    centres: np.ndarray
    factors: np.ndarray

    def apply(self, matrix: Matrix, dtype: np.dtype | type) -> Matrix:
        if not self.centres.any() and (self.factors == 1).all():
            return matrix.astype(dtype, copy=False)
        if not sparse.issparse(matrix):
            scaled = np.empty(matrix.shape, dtype)
            fill_scaled(read_only(matrix), read_only(self.centres), read_only(self.factors), scaled)
            return scaled
        if self.centres.any():
            matrix = matrix - sparse.csr_array(np.ones((matrix.shape[0], 1))) @ sparse.csr_array(
                self.centres[None]
            )
        values = (matrix.data * self.factors[matrix.indices]).astype(dtype, copy=False)
        return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)

    def to_raw(self, scaled: Weights) -> Weights:
        """Weights that give raw rows the scores that `scaled` gives scaled rows."""
        coef = scaled.coef * self.factors
        return Weights(coef, scaled.intercept - (coef * self.centres).sum(axis=-1))

    def to_scaled(self, raw: Weights) -> Weights:
        return Weights(raw.coef / self.factors, raw.intercept + (raw.coef * self.centres).sum(axis=-1))
