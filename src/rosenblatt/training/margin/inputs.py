"""What the margin rule sees of a row: scaled, decorrelated where that pays, and clipped if very long."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from rosenblatt.kernels import gathering
from rosenblatt.kernels.base.formulas import input_scaling, settle_centring
from rosenblatt.kernels.base.rows import Csr, Examples
from rosenblatt.matrices import Matrix, read_only, sample_rows
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.sources import Source

MOST_WHITENED = 256  # columns; the cost for a row grows with their square
WELL_ABOVE, USUAL_VISITS = 2, 100_000
MOST_SPARSE_DENSITY = 1 / 3
CORRELATED_ROWS = 4096
# Whitening spares the directions whose variance is below LEAST_VARIANCE + (ROWS_A_COLUMN × columns / rows)².
# The rows are too few to tell a weight along them from noise.
LEAST_VARIANCE, ROWS_A_COLUMN = 1e-4, 10


@dataclass(frozen=True, eq=False)
class Inputs:
    """Turns raw rows into the rule's, and carries weights between the two.

    `filled` numbers the mostly non-zero columns, which alone may be centred. The upper triangular `whitening`
    multiplies them after the scaling. `square_length` is the mean of ‖x‖², the bias's input included.
    It `gathers_sparse` rows from dense ones too, if they have many zeros and several scores. The delta rule
    needs no `clipping`, which would bias it: its steps never overshoot.
    """

    scaling: Scaling
    filled: np.ndarray
    square_length: float
    gathers_sparse: bool
    whitening: np.ndarray | None = None
    clipping: bool = True

    @classmethod
    def of(cls, stats: ColumnStats, standardize: bool, fit_intercept: bool, n_free_scores: int) -> "Inputs":
        centres, factors, filled = input_scaling(stats, standardize, fit_intercept, n_free_scores)
        square_length = stats.mean_square_length(Scaling(centres, factors)) + fit_intercept
        offsets = float(np.square(centres[filled] * factors[filled]).sum())
        is_centred, square_length = settle_centring(square_length, offsets, filled.sum())
        if not is_centred:
            centres, filled = np.zeros_like(centres), np.zeros_like(filled)
        density = np.where(filled, 1, stats.non_zero / stats.n_rows).mean()
        gathers_sparse = bool(n_free_scores > 1 and density < MOST_SPARSE_DENSITY)
        return cls(Scaling(centres, factors), np.flatnonzero(filled), square_length, gathers_sparse)

    def whitened(self, source: Source) -> Self:
        """Decorrelate the filled columns, if a run over these rows would need it.

        Along a direction in which the rows hardly spread, a weight takes many visits to arrive.
        """
        n_rows, width = source.shape[0], len(self.filled)
        affordable = 2 <= width <= min(MOST_WHITENED, n_rows / ROWS_A_COLUMN)
        if not affordable or 2 * width < self.square_length:  # the other columns make up most of a row
            return self
        moments = source.on_one(self._moments)
        if not np.isfinite(moments).all():
            raise FloatingPointError
        ridge = LEAST_VARIANCE + (ROWS_A_COLUMN * width / n_rows) ** 2
        spreads = np.linalg.eigvalsh(moments)
        # The steps of a run add up to about √(visits / columns). Times a variance, that must be well above 1.
        if spreads[0] + ridge > WELL_ABOVE * math.sqrt(width / max(n_rows, USUAL_VISITS)):
            return self
        lower = np.linalg.cholesky((moments + ridge * np.eye(width)) / (1 + ridge))
        whitening = np.triu(np.linalg.inv(lower).T).astype(np.float32)
        change = (spreads * (1 + ridge) / (spreads + ridge) - spreads).sum()
        return replace(self, whitening=whitening, square_length=max(self.square_length + change, 1.0))

    def _moments(self, block: Block) -> np.ndarray:
        """The mean products of the filled columns, in rows that are clipped to a usual length."""
        sample = self.gather(replace(block, weights=None), sample_rows(block.matrix, CORRELATED_ROWS))
        values = sample.matrix[:, self.filled]
        with np.errstate(all="ignore"):
            values = (values.toarray() if sparse.issparse(values) else values) * np.c_[sample.weights]
            return values.T @ values / len(values)

    def gather(self, block: Block, rows: np.ndarray) -> Block:
        """These rows (uint32) of a raw block, as float32. Every row gets a weight."""
        (n_rows,), width, reach = (
            rows.shape,
            block.matrix.shape[1],
            gathering.reach_of(self.square_length) if self.clipping else math.inf,
        )
        labels, weights = np.empty(n_rows, block.labels.dtype), np.empty(n_rows)
        # Whitening changes the rows' lengths, so then the clipping has to wait for it.
        arguments = (
            block.examples(),
            read_only(rows),
            self._columns,
            reach if self.whitening is None else math.inf,
        )
        if self.gathers_sparse or sparse.issparse(block.matrix):
            room = _count_stored(block.matrix, rows) + n_rows * len(self.filled)
            scaled = Csr(
                np.empty(room, np.float32), np.empty(room, np.uint32), np.zeros(n_rows + 1, np.uint64)
            )
            gathering.gather_sparse(*arguments, Examples(scaled, labels, weights))
            values, ends, places = scaled.data, scaled.indptr.view(np.int64), np.arange(len(self.filled))
            matrix = sparse.csr_array((n_rows, width), dtype=np.float32)  # its constructor would copy
            matrix.data, matrix.indices, matrix.indptr = (
                values[: ends[-1]],
                scaled.indices[: ends[-1]].view(np.int32),
                ends,
            )
        else:
            values, ends, places = (
                np.empty(n_rows * width, np.float32),
                np.arange(n_rows + 1) * width,
                self.filled,
            )
            gathering.gather_dense(*arguments, Examples(values, labels, weights))
            matrix = values.reshape(n_rows, width)
        if self.whitening is not None:
            spare = np.empty((gathering.ROWS_AT_ONCE, self._padded.shape[1]), np.float32)
            gathering.whiten(values, ends, read_only(places), self._padded, spare, reach, weights)
        return Block(matrix, labels, weights)

    @cached_property
    def _columns(self) -> gathering.Columns:
        others = self.scaling.factors.copy()
        others[self.filled] = 0
        is_other = np.zeros(len(others) + gathering.SCANNED_AT_ONCE, np.float32)
        is_other[: len(others)] = others != 0
        arrays = self.scaling.centres, self.scaling.factors, self.filled.astype(np.uint32), others, is_other
        return gathering.Columns(*map(read_only, arrays))

    @cached_property
    def _padded(self) -> np.ndarray:
        assert self.whitening is not None
        return np.pad(self.whitening, [(0, 0), (0, -len(self.filled) % gathering.COLUMNS_AT_ONCE)])

    def to_raw(self, learned: Weights) -> Weights:
        """Weights that give raw rows the scores that `learned` gives gathered ones."""
        coef = learned.coef.astype(np.float64, order="C")
        if self.whitening is not None:
            coef[:, self.filled] = coef[:, self.filled] @ self.whitening.T
        return self.scaling.to_raw(Weights(coef, learned.intercept.astype(np.float64)))

    def to_learned(self, raw: Weights) -> Weights:
        scaled = self.scaling.to_scaled(raw)
        if self.whitening is not None:
            scaled.coef[:, self.filled] = np.linalg.solve(self.whitening, scaled.coef[:, self.filled].T).T
        return scaled


def _count_stored(matrix: Matrix, rows: np.ndarray) -> int:
    if not sparse.issparse(matrix):
        return len(rows) * matrix.shape[1]
    return int((matrix.indptr[1:].take(rows) - matrix.indptr.take(rows)).sum())
