"""What a model must remember in order to go on learning from further batches."""

import copy
import math
from typing import Any, ClassVar, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.features import Widening
from rosenblatt.messages import Setting
from rosenblatt.models.base import saved
from rosenblatt.models.base.classifier import Classifier
from rosenblatt.models.base.estimator import TRAIN_AGAIN, Model, Supervised, weighted_block
from rosenblatt.models.base.labels import find_classes
from rosenblatt.training.blocks import Block
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import InMemory, Source


class OnlineModel(Model):
    """Keeps its seed, and count of the epochs, the weight and the columns that it has seen.

    `_fixed` names the settings that the weights depend on. `_design` holds them as training began.
    """

    _fixed: ClassVar[tuple[str, ...]] = ()
    _saved = saved.Saved(
        training={
            "seed": ("_seed", saved.count()),
            "epochs_seen": ("_epochs_seen", saved.count()),
            "weight_seen": ("_weight_seen", saved.plain(float)),
            "column_stats": ("_stats", saved.optional(saved.column_stats())),
        }
    )

    shuffle: bool
    _design: dict[str, Any]
    _stats: ColumnStats | None

    def _forget(self, dtype: np.dtype) -> None:
        """Go back to the state before any training, for rows of this type."""
        self._seed, self._epochs_seen, self._weight_seen, self._stats = self._draw_seed(), 0, 0.0, None

    def _can_go_on(self) -> bool:
        return hasattr(self, "_seed")

    def _begin(self, dtype: np.dtype, afresh: bool) -> None:
        if afresh:
            self._forget(dtype)
        elif not self._can_go_on():
            raise InputError("This model was saved for prediction only, so it cannot go on. Fit a new one.")
        for name, value in self._current_design().items():
            if value != self._design[name]:
                raise InputError(Setting(name), " has changed since training began. Call fit to start again.")

    def _widen(self, wider: Widening) -> None:
        """Rebind all that is held by feature. A subclass adds its own."""
        self.n_features_in_, self._stats = wider.width, self._stats and self._stats.widened(wider)

    def _current_design(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fixed}

    def _restore(self, parts: dict[str, dict[str, Any]]) -> None:
        super()._restore(parts)
        for name in self._fixed:
            self._entry.parameters[name].requirement.check(name, self._design[name])

    def _shuffle_seed(self) -> int | None:
        return self._seed if self.shuffle else None

    def _see_columns(self, stats: ColumnStats) -> ColumnStats:
        """Take in a batch's statistics, and return those of all rows so far."""
        self._stats = stats if self._stats is None else self._stats.merged(stats)
        return self._stats

    def _see_weight(self, weight: float) -> None:
        self._weight_seen += float(weight)
        if not math.isfinite(self._weight_seen):
            raise InputError("The weights are too large: their sum overflowed. Only their ratios matter.")

    def _relative_factor(self, n_rows: int) -> float:
        """What makes the weights of the `n_rows` rows so far average 1."""
        return n_rows / self._weight_seen if self._weight_seen else 1.0

    def _relative(self, weights: np.ndarray, stats: ColumnStats) -> np.ndarray:
        """Take in the rows' weights, and divide them by the mean weight of all rows so far."""
        with np.errstate(over="ignore"):
            self._see_weight(weights.sum())
        return weights / (self._weight_seen / stats.n_rows or 1.0)


class OnlineLearner(Supervised, OnlineModel):
    """A subclass supplies `_fit_batch`, which is one epoch."""

    def _fit_batch(self, source: Source) -> None:
        raise NotImplementedError

    def _fit_row(self, block: Block) -> bool:
        """A short cut for a batch of one row, to the same result. If there is none, return False."""
        return False

    def _learn_batch(self, X: Any, y: Any, sample_weight: Any, first: bool) -> None:
        matrix = self._matrix(X, reset=first)
        if len(block := weighted_block(matrix, self._labels(y, matrix.shape[0], False), sample_weight)):
            self._begin(matrix.dtype, afresh=not self.__sklearn_is_fitted__())
            if len(block) > 1 or not self._fit_row(block):
                with self._learning(InMemory(block)) as rows:
                    self._fit_batch(rows)

    def require_online(self) -> None:
        if not self._can_go_on():
            raise InputError(
                f"This model was saved for prediction only, so it cannot learn more. {TRAIN_AGAIN}"
            )

    @property
    def n_rows_seen(self) -> float:
        """Infinite for a model that does not count them."""
        return math.inf if self._stats is None else self._stats.n_rows

    @property
    def mixing_seed(self) -> int | None:
        """By which to mix further rows among batches, or None if their order matters."""
        return None if self.half_life else self._shuffle_seed()

    def with_more_features(self, places: np.ndarray, width: int) -> Self:
        """A copy that takes `width` features, among which the present ones stand at the rising `places`.

        It is as if the new features had been 0 in every row so far.

        >>> from rosenblatt import Perceptron
        >>> model = Perceptron().fit([[0], [1]], ["off", "on"])
        >>> model.with_more_features(np.array([1]), 2).predict([[99, 0], [-99, 1]]).tolist()
        ['off', 'on']
        """
        grown = copy.copy(self)
        grown._widen(Widening(places, width))
        return grown

    def reweigh_past(self) -> None:
        """Count the rows so far as weighing 1 on average. Beside far heavier ones, new rows teach nothing."""
        if self._stats is not None:
            totals = [self._stats.n_rows * weight for weight in self._class_weight_range()]
            self._weight_seen = float(np.clip(self._weight_seen, min(totals), max(totals)))

    def _class_weight_range(self) -> list[float]:
        return [1.0]

    def keep_score_scale(self, earlier: Self) -> None:
        """Give scores on the scale of the `earlier` model that this grew from, so that a threshold holds."""


class OnlineClassifier(Classifier, OnlineLearner):
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Run one epoch over a batch, carrying on from the current weights.

        `n_iter_`, `history_` and `converged_` describe this batch alone.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, features)
        y : array of shape (rows,)
        classes : array, optional
            Every label that will occur. Needed on the first call only.
        sample_weight : array of shape (rows,), optional
        """
        with self._fitting():
            if self.class_weight == "balanced":
                raise InputError(
                    Setting("class_weight", "balanced"),
                    " needs all the labels, and partial_fit sees one batch at a time. Pass a dict from label "
                    'to weight instead. sklearn.utils.compute_class_weight("balanced", classes=classes, '
                    "y=labels) gives the weights, from all labels or a large sample.",
                )
            first = not hasattr(self, "classes_")
            self._expect_classes(list(classes) if isinstance(classes, set | frozenset) else classes, first)
            self._learn_batch(X, y, sample_weight, first)
        return self

    def _class_weight_range(self) -> list[float]:
        by_class = self.class_weight if isinstance(self.class_weight, dict) else {}
        return [by_class.get(label, 1.0) for label in self.classes_.tolist()]

    def _expect_classes(self, classes: Any, first: bool) -> None:
        if first and classes is None:
            raise InputError("The first call to partial_fit needs classes=, a list of every label to come.")
        if first:
            self._set_classes(find_classes(classes))
        elif classes is not None and not _are_same(classes, self.classes_):
            raise InputError(
                f"classes={classes!r} is not the same as on the first call: {self.classes_.tolist()}."
            )


def _are_same(labels: Any, classes: np.ndarray) -> bool:
    """Most callers pass the sorted classes again with each batch, and those need no sorting."""
    return np.asarray(labels).tolist() == classes.tolist() or np.array_equal(np.unique(labels), classes)
