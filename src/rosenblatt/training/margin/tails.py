"""Fit the columns with heavy tails again, with every row at its full weight.

The rule shortens the step of a long row, so that a wild cell does no harm. But where such rows keep coming,
as with a code of 9999 or a column that is huge in a fifth of the rows, it all but ignores them and then
extrapolates to them, with a confidence that is worse than guessing. Steps of any one size cannot serve values
10,000 times apart. Newton's method needs no size, and only a few columns need it.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.kernels.base.formulas import unless_frozen
from rosenblatt.matrices import dense_columns, sample_rows
from rosenblatt.predictors.line import Weights
from rosenblatt.scores import MOST_LOSS, log_probabilities, within_bounds
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.columns import robust_scaling
from rosenblatt.training.margin.loss import LongRows
from rosenblatt.training.margin.newton import LogisticProblem
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.targets import Classes

OUTLYING_LOSS = 5.0  # how far a row's loss lies above what the model expects of it
# Such an excess in the rows with far values is worth mending once it adds both of these to the mean loss.
LEAST_EXCESS, LEAST_EXCESS_SHARE = 0.003, 0.01
FEW_OUTLIERS, FEW_OUTLIERS_SHARE = 5, 0.0002  # in a column. Up to either, they may be typos
MOST_ROWS, MOST_SCORES, MOST_WEIGHTS, FITTED_ROWS = 2**16, 2**19, 96, 8192
LEAST_EFFECT = 1.0  # of a far value on a score, for it to count as a cause
FEWEST_IN_TAIL = 2
ROWS_PER_WEIGHT = 50  # that it takes for columns without tails to be fitted too
ROW_HESSIAN = 0.1  # what an earlier row has told of a scaled weight, as a precision


@dataclass(frozen=True, eq=False)
class Tails:
    """For each column, its `outliers` so far, and 1 if its tail has been `fitted`.

    An outlier is a row that the line got badly wrong, chiefly by a far value in this column. A fitted column
    is scaled by its tail from then on, so that later steps are too short to undo the fit.
    """

    outliers: np.ndarray = field(metadata={"in_file": "blunders"})
    fitted: np.ndarray

    def kept_in(self, stats: ColumnStats, earlier: ColumnStats) -> ColumnStats:
        """The statistics of a fitted column stay as they are: a batch has too few of its far values."""
        return ColumnStats(*unless_frozen(stats, earlier, self.fitted))


@dataclass(frozen=True, eq=False)
class FittedLine:
    """`stats` are of all rows so far."""

    weights: Weights
    stats: ColumnStats
    tails: Tails | None


@dataclass(frozen=True, eq=False)
class _RowLosses:
    """Each row's loss, and its `excess` over the loss that its probabilities expect.

    `far` says how far each value lies beyond its column's usual range. `causes` has, for each row, the
    column where that weighs most, or -1.
    """

    losses: np.ndarray
    excess: np.ndarray
    far: Any
    causes: np.ndarray


@dataclass(frozen=True, eq=False)
class TailFit:
    """For `n_rows` rows that the line has just learned from. With a penalty, it changes `only_tails`."""

    line: FittedLine
    n_rows: int
    target: Classes
    fit_intercept: bool
    only_tails: bool

    def refitted(self, long_rows: LongRows, block: Block) -> FittedLine:
        """The line as it is, unless the long rows show that far values mislead it."""
        least, n_sampled = max(LEAST_EXCESS, LEAST_EXCESS_SHARE * long_rows.loss), long_rows.n_sampled
        rows, bar = block.take(long_rows.numbers), max(OUTLYING_LOSS, least * n_sampled)
        if self.target.losses(self.line.weights.scores(rows.matrix), rows.labels).sum() <= bar:
            return self.line
        found = self._row_losses(rows)
        if np.minimum(found.excess[found.causes >= 0], MOST_LOSS).sum() <= bar:
            return self.line
        most = min(MOST_ROWS, MOST_SCORES // len(self.line.weights.intercept))
        return self._refit(block.take(sample_rows(block.matrix, most)), least)

    def with_unsure_tails_frozen(self, long_rows: LongRows, block: Block) -> FittedLine:
        """Count as fitted each heavy tail in which the line is unsure. Steps would soon make it sure."""
        line, rows = self.line, block.take(long_rows.numbers)
        far = self._beyond_bounds(rows)
        heavy = abs(far.data) > (line.stats.highs - line.stats.lows)[far.col]
        unsure = abs(far.data) * abs(line.weights.coef).max(axis=0)[far.col] < OUTLYING_LOSS
        counts = [np.bincount(far.col[own], minlength=far.shape[1]) for own in (heavy, heavy & unsure)]
        new = (counts[1] >= FEWEST_IN_TAIL) & (2 * counts[1] > counts[0]) & (self._tails.fitted == 0)
        if not new.any():
            return line
        stats = self._widened(rows, np.flatnonzero(new), long_rows.n_sampled)
        return FittedLine(line.weights, stats, replace(self._tails, fitted=self._tails.fitted + new))

    def _refit(self, sample: Block, least: float) -> FittedLine:
        found, line, width = self._row_losses(sample), self.line, sample.matrix.shape[1]
        wrong = (found.causes >= 0) & (found.excess > 1)
        outlying = wrong & (found.excess > OUTLYING_LOSS)
        counts = np.bincount(found.causes[outlying], minlength=width) * (self.n_rows / len(sample))
        tails = replace(self._tails, outliers=self._tails.outliers + counts)
        line = replace(line, tails=tails)
        recurring = tails.outliers > max(FEW_OUTLIERS, FEW_OUTLIERS_SHARE * line.stats.n_rows)
        harm = np.bincount(found.causes[wrong], np.minimum(found.excess[wrong], MOST_LOSS), width)
        if not harm.any():
            return line
        columns, (rows, shares) = self._columns(harm, len(sample)), _informative_rows(found)
        problem = self._problem(sample.take(rows), shares, columns)
        isolated = (outlying & ~recurring[found.causes])[rows]

        def cost(coef: np.ndarray) -> float:
            """With isolated outliers capped at `MOST_LOSS`, and a half for each weight, as in the AIC."""
            losses = problem.losses(coef)
            chance = coef.size * np.square(problem.weights).sum() / problem.weights.sum() / 2
            capped = np.where(isolated, np.minimum(losses, MOST_LOSS), losses)
            return (
                float(problem.weights @ capped) + problem.penalty(coef) + chance * (coef is not problem.start)
            )

        def solution(included: np.ndarray, heavy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Heavy columns begin at 0: the loss of a row that is far wrong has no curvature to go by."""
            first = problem.start * np.r_[~heavy, True]
            return replace(problem, weights=problem.weights * included).solve(first), heavy

        harmful = harm[columns] > 0
        tries = [(problem.start, ~harmful), solution(~isolated, recurring[columns])]
        if np.minimum(problem.losses(tries[1][0])[isolated], MOST_LOSS).sum() > least * len(sample):
            tries.append(solution(np.ones(len(rows), bool), harmful))
        coef, heavy = min(tries, key=lambda own: cost(own[0]))
        if coef is problem.start:
            return line
        weights = line.weights.plus(self._in_raw_units(coef - problem.start, columns))
        fitted = np.zeros(width, bool)
        for column in columns[heavy]:  # with any that are far in the same rows, as where they share a code
            if len(own := np.flatnonzero(wrong & (found.causes == column))):
                fitted |= 2 * (found.far[own] != 0).sum(axis=0) > len(own)
        stats = self._widened(sample, np.flatnonzero(fitted), len(sample))
        return FittedLine(weights, stats, replace(tails, fitted=np.maximum(tails.fitted, fitted)))

    @property
    def _tails(self) -> Tails:
        return self.line.tails or Tails(*np.zeros((2, len(self.line.stats.means))))

    @cached_property
    def _scaling(self) -> Scaling:
        """That of the usual values, even in a column that has been widened."""
        stats = self.line.stats
        usual = replace(stats, variances=np.minimum(stats.variances, np.square(stats.highs - stats.lows) / 4))
        return robust_scaling(usual, self.fit_intercept, self.target.n_free_scores)

    def _beyond_bounds(self, block: Block) -> Any:
        bounds = np.array([self.line.stats.lows, self.line.stats.highs])
        if sparse.issparse(matrix := block.matrix):
            return sparse.coo_array(within_bounds(matrix, bounds) - matrix)
        rows, columns = np.divmod(
            np.flatnonzero((matrix < bounds[0]) | (matrix > bounds[1])), matrix.shape[1]
        )
        values = matrix[rows, columns]
        return sparse.coo_array(
            (np.clip(values, *bounds[:, columns]) - values, (rows, columns)), matrix.shape
        )

    def _row_losses(self, block: Block) -> _RowLosses:
        weights = self.line.weights
        logs, beyond = log_probabilities(weights.scores(block.matrix)), self._beyond_bounds(block)
        losses = -logs[np.arange(len(block)), block.labels]
        effects = abs(beyond.data) * abs(weights.coef).max(axis=0)[beyond.col]
        order = np.argsort(effects, kind="stable")[np.count_nonzero(effects < LEAST_EFFECT) :]
        causes = np.full(len(block), -1)
        causes[beyond.row[order]] = beyond.col[order]
        return _RowLosses(losses, losses + (np.exp(logs) * logs).sum(axis=1), beyond.tocsr(), causes)

    def _columns(self, harm: np.ndarray, n_rows: int) -> np.ndarray:
        """Those that do harm and, as far as the rows allow, the strongest others, to make up for them."""
        coef, n_harmful = self.line.weights.coef, np.count_nonzero(harm)
        strengths = abs(coef).sum(axis=0) * np.sqrt(self.line.stats.variances)
        wanted = n_harmful if self.only_tails else max(n_harmful, n_rows // ROWS_PER_WEIGHT // len(coef))
        room = min(wanted, max(MOST_WEIGHTS // len(coef), 1), np.count_nonzero(strengths + harm))
        return np.lexsort((-strengths, -harm))[:room]

    def _problem(self, rows: Block, shares: np.ndarray, columns: np.ndarray) -> LogisticProblem:
        """Each of the `rows` was drawn with a probability of its `shares`."""
        weights, scaling = self.line.weights, self._scaling
        centres, factors = scaling.centres[columns], scaling.factors[columns]
        values = (dense_columns(rows.matrix, columns) - centres) * factors
        others = weights.coef.copy()
        others[:, columns] = 0
        rest = Weights(others, weights.intercept + weights.coef[:, columns] @ centres).scores(rows.matrix)
        own = self.target.row_weights(rows) / shares
        n_sampled = (1 / shares).sum()
        earlier = (self.line.stats.n_rows - self.n_rows) * n_sampled / self.n_rows
        widening = (
            factors
            / robust_scaling(self.line.stats, self.fit_intercept, self.target.n_free_scores).factors[columns]
        )
        return LogisticProblem(
            np.vstack([values.T, np.full(len(rows), float(self.fit_intercept))]),
            np.ascontiguousarray(rest.T),
            rows.labels,
            own * (n_sampled / (own.sum() or 1)),
            np.c_[weights.coef[:, columns] / factors, np.zeros(len(others))],
            1 + ROW_HESSIAN * earlier * np.r_[np.square(widening), 1],
        )

    def _in_raw_units(self, change: np.ndarray, columns: np.ndarray) -> Weights:
        coef = np.zeros_like(self.line.weights.coef)
        coef[:, columns] = change[:, :-1]
        return self._scaling.to_raw(Weights(coef, change[:, -1]))

    def _widened(self, sample: Block, columns: np.ndarray, n_sampled: int) -> ColumnStats:
        """Their scale goes halfway from their true spread to their farthest value."""
        stats, values = self.line.stats, dense_columns(sample.matrix, columns).astype(np.float64)
        distances, variances = abs(values - stats.means[columns]), stats.variances.copy()
        spreads = np.sqrt(np.square(distances).sum(axis=0) / n_sampled)
        variances[columns] = np.maximum(variances[columns], spreads * distances.max(axis=0))
        return replace(stats, variances=variances)


def _informative_rows(found: _RowLosses) -> tuple[np.ndarray, np.ndarray]:
    """About `FITTED_ROWS` rows, and the probability with which each was drawn. Sure rows tell little."""
    worth = np.where(found.causes >= 0, 1.0, np.clip(found.losses, 0.05, 1))
    shares = np.where(found.excess > OUTLYING_LOSS, 1.0, np.minimum(worth * FITTED_ROWS / worth.sum(), 1))
    shares = shares if len(shares) > FITTED_ROWS else np.ones(len(shares))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(shares)) < shares)
    return rows, shares[rows]
