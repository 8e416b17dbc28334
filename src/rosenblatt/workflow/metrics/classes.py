"""How well predictions agree with labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
import scipy

from rosenblatt.scores import fires_at_zero, log_losses, winners
from rosenblatt.tables.model import TableModel
from rosenblatt.workflow.metrics.uncertainty import Range, around_bounded, around_loss, around_share

MOST_SCORES, SCORE_BITS = 500_000, 11  # past so many, scores that agree to so many binary digits are pooled
LEAST_DIFFERENCE = 0.02  # between two losses, however many rows there are


@dataclass(frozen=True)
class ClassMetrics:
    label: str
    rows: float
    """Their number or, with weighted rows, their weight. So is the confusion matrix."""
    precision: float | None
    """None for a class that was never predicted."""
    recall: float | None
    """None for a class with no rows."""


@dataclass(frozen=True)
class Hits:
    """The measures that depend on the threshold."""

    accuracy: float
    balanced_accuracy: float
    per_class: tuple[ClassMetrics, ...]
    confusion: tuple[tuple[float, ...], ...]
    """A row for each true class, and a column for each predicted one."""

    @staticmethod
    def of(confusion: np.ndarray, classes: Sequence[str], total: float) -> "Hits":
        right, actual, called = (
            c.tolist() for c in (confusion.diagonal(), confusion.sum(1), confusion.sum(0))
        )
        per_class = tuple(
            ClassMetrics(label, _tidy(rows), hits / calls if calls else None, hits / rows if rows else None)
            for label, hits, rows, calls in zip(classes, right, actual, called, strict=True)
        )
        balanced = float(np.mean([c.recall for c in per_class if c.recall is not None]))
        return Hits(
            sum(right) / total,
            balanced,
            per_class,
            tuple(tuple(map(_tidy, row)) for row in confusion.tolist()),
        )


@dataclass(frozen=True)
class Metrics(Hits):
    rows: int
    baseline: float
    """The accuracy of always predicting the commonest class among these rows."""
    log_loss: float | None
    """For a model with probabilities, over the rows whose label it knows."""
    baseline_log_loss: float | None
    """That of a constant guess, which gives every row the classes' shares among these rows."""
    roc_auc: float | None
    """For two classes."""
    average_precision: float | None
    """For two classes, of the `rarer` among these rows."""
    rarer: str | None
    unseen_labels: int
    """Rows whose label the model does not know. They count as wrong, and are not in `confusion`."""
    without_threshold: Hits | None
    """What predicting the likeliest class would give, where that differs."""
    intervals: dict[str, Range]
    """The 95% confidence interval of each main measure, by its name."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What the measures are worked out from. Those of several pieces add up, in bounded memory."""

    counts: np.ndarray
    """The rows of each class. All else here goes by their weights, if they have any."""
    confusion: np.ndarray
    without_threshold: np.ndarray
    unseen: int
    total_loss: float
    """NaN for a model with no probabilities."""
    total_square_loss: float
    total_square_weight: float
    ranking: pl.DataFrame
    """With two classes: a `score`, whether it is of a `positive` row, and how many such `rows` there are."""

    @classmethod
    def of(
        cls,
        model: TableModel,
        truth: np.ndarray,
        scores: np.ndarray,
        predicted: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> Self:
        """`truth` holds class numbers, with -1 for an unknown label."""
        n_classes, known = len(model.labels.names), truth >= 0
        predicted = model.decide(scores) if predicted is None else predicted
        weights = np.ones(len(truth)) if weights is None else weights
        if not known.all():
            truth, scores, predicted, weights = (own[known] for own in (truth, scores, predicted, weights))
        ranked = slice(None if n_classes == 2 else 0)
        ranking = {"score": scores[ranked].ravel(), "positive": truth[ranked] == 1, "rows": weights[ranked]}
        losses = log_losses(scores, truth) if model.has_probabilities else None
        return cls(
            np.bincount(truth, minlength=n_classes),
            _confusion(truth, predicted, weights, n_classes),
            _confusion(truth, winners(scores, fires_at_zero(model.fitted)), weights, n_classes),
            len(known) - len(truth),
            math.nan if losses is None else float((losses * weights).sum()),
            math.nan if losses is None else float((losses * losses * weights).sum()),
            float(weights @ weights),
            pl.DataFrame(list(map(pl.Series, ranking, ranking.values()))),
        )

    def __add__(self, other: Self) -> Self:
        ranking = self.ranking.vstack(other.ranking)
        if ranking.height > MOST_SCORES:
            digits, powers = np.frexp(ranking["score"].to_numpy())
            rounded = np.ldexp(np.rint(digits * 2**SCORE_BITS), powers - SCORE_BITS)
            ranking = ranking.with_columns(score=rounded).group_by("score", "positive").sum()
        return type(self)(
            self.counts + other.counts,
            self.confusion + other.confusion,
            self.without_threshold + other.without_threshold,
            self.unseen + other.unseen,
            self.total_loss + other.total_loss,
            self.total_square_loss + other.total_square_loss,
            self.total_square_weight + other.total_square_weight,
            ranking,
        )

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def has_log_loss(self) -> bool:
        return math.isfinite(self.total_loss)

    @property
    def loss(self) -> float:
        """The mean log loss or, without probabilities, the share of rows whose best class is wrong."""
        total = float(self.confusion.sum())
        return (self.total_loss if self.has_log_loss else total - self.without_threshold.trace()) / total

    @property
    def constant_loss(self) -> float:
        return float(scipy.special.entr(self.confusion.sum(axis=1) / self.confusion.sum()).sum())

    @property
    def margin_of_error(self) -> float:
        """How far another loss must lie from this one to differ clearly."""
        square = self.total_square_loss / self.confusion.sum() if self.has_log_loss else self.loss
        n_rows = int(self.counts.sum())
        return LEAST_DIFFERENCE + 2 * math.sqrt(max(square - self.loss**2, 0) / n_rows) + 2 / n_rows

    @property
    def is_worse_than_constant(self) -> bool:
        return self.has_log_loss and self.loss > self.constant_loss + self.margin_of_error

    @property
    def loss_name(self) -> str:
        return "log loss" if self.has_log_loss else "share of errors"

    def spelled(self, loss: float) -> str:
        return f"{loss:.3f}"

    def with_fewer_scores(self, every: int) -> Self:
        return (
            self
            if every == 1
            else replace(self, ranking=self.ranking[np.arange(0, len(self.ranking), every)])
        )

    def towards(self, code: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With two classes: scores that favour this one, whether each row is of it, and the weights."""
        scores, positive, weights = (self.ranking[name].to_numpy() for name in ("score", "positive", "rows"))
        return scores if code else -scores, positive == code, weights

    def metrics(self, classes: Sequence[str], independence: float = 1.0) -> Metrics:
        """In the intervals, each row counts as `independence` rows."""
        totals = self.confusion.sum(axis=1)
        total, rarer = float(totals.sum()) + self.unseen, int(totals[1] <= totals[0])
        hits, roc_auc, precision = Hits.of(self.confusion, classes, total), None, None
        worth = independence * float(totals.sum()) / self.total_square_weight  # of a unit of weight, in rows
        intervals = self._intervals(hits, total, worth)
        if len(classes) == 2 and totals.all():
            roc_auc, variance, precision = _areas(*self.towards(rarer))
            intervals["roc_auc"] = around_bounded(roc_auc, variance / worth, worth * float(totals.min()))
            intervals["average_precision"] = around_share(precision, worth * float(totals[rarer]))
        differs = (self.confusion != self.without_threshold).any()
        return Metrics(
            **vars(hits),
            rows=int(self.counts.sum()) + self.unseen,
            baseline=float(totals.max()) / total,
            log_loss=self.loss if self.has_log_loss else None,
            baseline_log_loss=self.constant_loss if self.has_log_loss else None,
            roc_auc=roc_auc,
            average_precision=precision,
            rarer=classes[rarer] if len(classes) == 2 else None,
            unseen_labels=self.unseen,
            without_threshold=Hits.of(self.without_threshold, classes, total) if differs else None,
            intervals=intervals,
        )

    def _intervals(self, hits: Hits, total: float, worth: float) -> dict[str, Range]:
        recalls = [(own.recall, worth * own.rows) for own in hits.per_class if own.recall is not None]
        variance = sum(recall * (1 - recall) / rows for recall, rows in recalls) / len(recalls) ** 2
        fewest, weight = len(recalls) * min(rows for _, rows in recalls), float(self.confusion.sum())
        found = {
            "accuracy": around_share(hits.accuracy, worth * total),
            "balanced_accuracy": around_bounded(hits.balanced_accuracy, variance, fewest),
        }
        if self.has_log_loss:
            found["log_loss"] = around_loss(
                self.loss, (self.total_square_loss / weight - self.loss**2) / (worth * weight)
            )
        return found


def _areas(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """ROC AUC, DeLong's variance of it, and average precision as scikit-learn defines it, from one sort."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)  # of the runs of equal scores
    hits, alarms = ((weights * side)[order].cumsum()[ends] for side in (positive, ~positive))
    new_hits, new_alarms = np.diff(hits, prepend=0), np.diff(alarms, prepend=0)
    roc_auc = (new_alarms * (hits - new_hits / 2)).sum() / (hits[-1] * alarms[-1])
    precisions = hits / np.maximum(hits + alarms, np.finfo(float).tiny)
    variance = new_alarms @ np.square((hits - new_hits / 2) / hits[-1] - roc_auc) / alarms[-1] ** 2
    variance += new_hits @ np.square(1 - (alarms - new_alarms / 2) / alarms[-1] - roc_auc) / hits[-1] ** 2
    return float(roc_auc), float(variance), float((new_hits * precisions).sum() / hits[-1])


def _confusion(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, classes: int) -> np.ndarray:
    pairs = truth.astype(np.int64) * classes + predicted
    return np.bincount(pairs, weights, classes**2).astype(np.float64).reshape(classes, classes)


def _tidy(weight: float) -> float:
    """A count is an int."""
    return int(weight) if weight.is_integer() else float(f"{weight:.6g}")
