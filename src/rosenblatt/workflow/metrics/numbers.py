"""How far predictions lie from a numeric target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from rosenblatt.messages import figure
from rosenblatt.tables.measured.intervals import USUAL_COVERAGE
from rosenblatt.tables.model import TableModel
from rosenblatt.workflow.metrics.uncertainty import Range, around_loss

MOST_KEPT = 100_000
LEAST_DIFFERENCE = 0.04  # between two squared errors, as a share of one, however many rows there are


@dataclass(frozen=True)
class Errors:
    """In the target's own units. The baselines are those of predicting the mean of these rows."""

    rows: int
    rmse: float
    mae: float
    r2: float | None
    """None if all the rows have the same target."""
    baseline_rmse: float
    baseline_mae: float
    coverage: float | None
    """The share of the rows within their 90% interval, if the model has intervals."""
    intervals: dict[str, Range]
    """The 95% confidence interval of each main measure, by its name."""


@dataclass(frozen=True, eq=False)
class Residuals:
    """Weighted sums over some rows, and a random `sample` of their `truth`, `prediction` and `weight`."""

    n_rows: int
    weight: float
    mean: float
    deviations: float
    """The squares, about the `mean` of the truth."""
    powers: np.ndarray
    """Of the sizes of the residuals: the first, the second and the fourth."""
    covered: float
    """A count of rows, or NaN for a model with no intervals."""
    sample: pl.DataFrame

    @classmethod
    def of(
        cls, model: TableModel, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None
    ) -> Self:
        weights = np.ones(len(truth)) if weights is None else weights
        total, sizes = float(weights.sum()), abs(truth - scores)
        mean, covered = float(weights @ truth) / (total or 1), math.nan
        if model.intervals is not None and model.intervals.can_reach(USUAL_COVERAGE):
            covered = float((sizes <= model.intervals.half_widths(scores, USUAL_COVERAGE)).sum())
        draws = np.random.default_rng([len(truth), *truth[:64].view(np.uint64).tolist()]).random(len(truth))
        sample = pl.DataFrame({"truth": truth, "prediction": scores, "weight": weights, "draw": draws})
        with np.errstate(over="ignore"):
            powers = np.array([sizes, squares := sizes * sizes, squares * squares]) @ weights
        deviations = float(weights @ np.square(truth - mean))
        return cls(len(truth), total, mean, deviations, powers, covered, _thinned(sample))

    def __add__(self, other: Self) -> Self:
        share, gap = other.weight / (self.weight + other.weight or 1), other.mean - self.mean
        return type(self)(
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.mean + share * gap,
            self.deviations + other.deviations + self.weight * share * gap * gap,
            self.powers + other.powers,
            self.covered + other.covered,
            _thinned(pl.concat([self.sample, other.sample])),
        )

    @property
    def loss(self) -> float:
        """The mean squared error."""
        return float(self.powers[1]) / self.weight

    @property
    def constant_loss(self) -> float:
        return self.deviations / self.weight

    @property
    def margin_of_error(self) -> float:
        """How far another loss must lie from this one to differ clearly. Rounding is no difference."""
        spread = math.sqrt(max(self.powers[2] / self.weight - self.loss * self.loss, 0) / self.n_rows)
        return (LEAST_DIFFERENCE + 2 / self.n_rows) * self.loss + 2 * spread + 1e-6 * self.constant_loss

    @property
    def is_worse_than_constant(self) -> bool:
        return self.loss > self.constant_loss + self.margin_of_error > self.margin_of_error

    loss_name = "RMSE"

    def spelled(self, loss: float) -> str:
        return figure(math.sqrt(loss))

    def with_fewer_scores(self, every: int) -> Self:
        return self if every == 1 else replace(self, sample=self.sample.gather_every(every))

    def metrics(self, classes: Sequence[str] = (), independence: float = 1.0) -> Errors:
        """In the intervals, each row counts as `independence` rows. `baseline_mae` is that of the sample."""
        truth, weights = (self.sample[name].to_numpy() for name in ("truth", "weight"))
        return Errors(
            rows=self.n_rows,
            rmse=math.sqrt(self.loss),
            mae=float(self.powers[0]) / self.weight,
            r2=1 - self.loss / self.constant_loss if self.constant_loss else None,
            baseline_rmse=math.sqrt(self.constant_loss),
            baseline_mae=float(np.average(abs(truth - self.mean), weights=weights)),
            coverage=None if math.isnan(self.covered) else self.covered / self.n_rows,
            intervals=self._intervals(independence),
        )

    def _intervals(self, independence: float) -> dict[str, Range]:
        truth, predictions, weights = (
            self.sample[name].to_numpy() for name in ("truth", "prediction", "weight")
        )
        shares, mae = weights / weights.sum(), float(self.powers[0]) / self.weight

        def factors(influences: np.ndarray) -> Range:
            """Of a measure's ends, from each row's influence on its logarithm."""
            variance = float(np.square(shares * influences).sum()) * len(shares) / self.n_rows
            return around_loss(1.0, variance / independence)

        sizes = abs(truth - predictions)
        squares = np.square(sizes) / (self.loss or 1)
        (low, high), (least, most) = factors(squares - 1), factors(sizes / (mae or 1) - 1)
        found = {
            "rmse": (math.sqrt(self.loss * low), math.sqrt(self.loss * high)),
            "mae": (mae * least, mae * most),
        }
        if self.constant_loss:
            low, high = factors(squares - np.square(truth - self.mean) / self.constant_loss)
            found["r2"] = 1 - high * self.loss / self.constant_loss, 1 - low * self.loss / self.constant_loss
        return found


def _thinned(sample: pl.DataFrame) -> pl.DataFrame:
    if len(sample) <= MOST_KEPT:
        return sample
    return sample.filter(pl.col("draw") < np.partition(sample["draw"].to_numpy(), MOST_KEPT)[MOST_KEPT])
