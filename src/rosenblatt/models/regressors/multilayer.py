"""The multilayer network for regression."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if

from rosenblatt.errors import InputError
from rosenblatt.features import Features
from rosenblatt.models.base import saved
from rosenblatt.models.base.estimator import NO_WEIGHT, weighted_block
from rosenblatt.models.base.network import LayeredModel
from rosenblatt.models.entries.multilayer import ENTRY
from rosenblatt.models.regressors.base import warn_of_wild
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.numbers import target_bounds
from rosenblatt.training.network import losses
from rosenblatt.training.network.descent import Objective
from rosenblatt.training.network.layers import Network
from rosenblatt.training.progress import Callback
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Numbers
from rosenblatt.training.validation.shrinking import Shrinking
from rosenblatt.training.validation.splitting import Splitter


@dataclass(kw_only=True, eq=False, repr=False)
class MultilayerRegressor(RegressorMixin, LayeredModel):
    """A network that predicts one number for each row, or several, by lowering the squared error.

    With no hidden layer it is linear regression, and with `solver="sgd"` that is Adaline's rule.

    The settings and attributes are those of `MultilayerPerceptron`, less `loss`, `class_weight` and
    `classes_`. `standardize` scales the targets too, and the loss in `history_` is in those units.

    Examples
    --------
    >>> X = np.linspace(-3, 3, 100)[:, None]
    >>> MultilayerRegressor().fit(X, np.sin(X[:, 0])).score(X, np.sin(X[:, 0])) > 0.99
    True
    """

    _entry = ENTRY.for_numbers
    is_numeric = True
    _saved = saved.Saved(
        prediction={
            "target_scaling": ("_target_scaling", saved.scaling("targets")),
            "flat_targets": ("_flat_targets", saved.plain(bool)),
        },
        training={"target_stats": ("_target_stats", saved.column_stats("targets"))},
    )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, callback: Callback | None = None) -> Self:
        """Train a new network until its loss levels off. `y` has shape (rows,) or (rows, targets)."""
        with self._fitting():
            self._fit_afresh(self._block(X, y, sample_weight, afresh=True), callback)
        return self

    def fit_source(
        self,
        source: Source,
        classes: np.ndarray | None,
        features: Features | None = None,
        *,
        callback: Callback | None = None,
        **extras: Any,
    ) -> Self:
        with self._fitting():
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = source.shape[1]
            self._fit_afresh(source.whole(), callback)
        return self

    def _fit_afresh(self, block: Block, callback: Callback | None) -> None:
        if not len(block):
            raise InputError(NO_WEIGHT)
        self._flat_targets, block = block.labels.ndim == 1, _sound_rows(block)
        block = self._in_standard_units(block, afresh=True)
        splitter = Splitter.of(first := replace(block, labels=block.labels[:, 0].copy()))
        shrinking = Shrinking.of(first, splitter, Numbers(np.ones(1)))
        self._train_with_trials(block, splitter, shrinking, callback, shrinks=self._n_outputs() == 1)

    @available_if(LayeredModel._takes_batches)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Run one epoch over a batch.

        The scaling follows all the rows seen so far. `n_iter_` and `history_` describe this batch alone.
        """
        with self._fitting():
            afresh = not self.__sklearn_is_fitted__()
            if len(block := self._block(X, y, sample_weight, afresh)):
                self._flat_targets = block.labels.ndim == 1 if afresh else self._flat_targets
                self._train_on_batch(self._objective_for(self._in_standard_units(_sound_rows(block), afresh)))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row, or a row of numbers if `y` had columns."""
        self._require_fitted()
        predictions = self.predictor_.scores(self._matrix(X, reset=False))
        return predictions[:, 0] if self._flat_targets else predictions

    def _network(self) -> Network:
        """With outputs in the targets' own units."""
        network, scaling = super()._network(), self._target_scaling
        network.weights[-1] /= scaling.factors
        network.biases[-1][:] = network.biases[-1] / scaling.factors + scaling.centres
        return network

    def _block(self, X: Any, y: Any, sample_weight: Any, afresh: bool) -> Block:
        matrix = self._matrix(X, reset=afresh)
        return weighted_block(matrix, _as_targets(y, matrix.shape[0]), sample_weight)

    def _in_standard_units(self, block: Block, afresh: bool) -> Block:
        """Take in the targets' statistics. The labels get a column for each target."""
        matrix, targets = block.matrix, block.labels.reshape(len(block), -1)
        if not afresh:
            self._begin(matrix.dtype, afresh)
            if targets.shape[1] != self._sizes[-1]:
                raise InputError(
                    f"y has {targets.shape[1]} column(s), but training began with {self._sizes[-1]}."
                )
        try:
            stats = ColumnStats.of(targets)
            self._target_stats: ColumnStats = stats if afresh else self._target_stats.merged(stats)
        except FloatingPointError:
            raise InputError(f"y reaches {abs(targets).max():.3g}, too large to square. Divide it.") from None
        earlier = None if afresh else self._target_scaling
        scaling = self._target_stats.rescaling(earlier, self.standardize, centre=True)
        self._target_scaling: Scaling = scaling
        if afresh:  # only now is the number of outputs known
            self._begin(matrix.dtype, afresh)
        if earlier is not None:
            self._parameters = np.array(self._parameters)  # the fitted array must outlast a failure
            self._network_of(self._parameters).follow_targets(earlier, scaling, self._steps)
        return replace(block, labels=scaling.apply(targets, np.dtype(np.float64)))

    def _objective_for(self, block: Block) -> Objective:
        weights, targets = Numbers(np.ones(1)).row_weights(block), block.labels.astype(self._parameters.dtype)
        return self._objective(block.matrix, targets, weights, losses.squared)

    def _n_outputs(self) -> int:
        return len(self._target_scaling.centres)


def _sound_rows(block: Block) -> Block:
    """Without those whose one target is wild."""
    if block.labels.ndim > 1:
        return block
    low, high = target_bounds(len(block), block)
    wild = (block.labels < low) | (block.labels > high)
    warn_of_wild(block.labels[wild].tolist())
    return block.take(np.flatnonzero(~wild)) if wild.any() else block


def _as_targets(y: Any, n_rows: int) -> np.ndarray:
    if y is None:
        raise InputError("The model requires y to be passed, but the target y is None.")
    targets = check_array(y, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
    if len(targets) != n_rows:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and {len(targets)} targets."
        )
    return targets
