"""A feed-forward network trained by backpropagation. training/network/layers.py has the two passes."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax
from sklearn.utils.metaestimators import available_if

from rosenblatt.models.base.network import LayeredModel
from rosenblatt.models.base.online import OnlineClassifier
from rosenblatt.models.entries.multilayer import ENTRY
from rosenblatt.training.blocks import Block
from rosenblatt.training.network import losses
from rosenblatt.training.network.descent import Objective
from rosenblatt.training.network.predictor import NetworkPredictor
from rosenblatt.training.progress import Callback
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Audit
from rosenblatt.training.validation.shrinking import Shrinking
from rosenblatt.training.validation.splitting import Splitter

_LOSSES = {"cross_entropy": losses.cross_entropy, "squared": losses.squared_from_signs}
_ROUNDING = 1e-7  # far above float64's error in scores, which are near 1


@dataclass(kw_only=True, eq=False, repr=False)
class MultilayerPerceptron(OnlineClassifier, LayeredModel):
    """A classifier with hidden layers, for classes that no straight line separates.

    With no hidden layer it is logistic regression, or Adaline if `loss="squared"`.

    Parameters
    ----------
    hidden_layer_sizes : tuple of int, default=(100,)
        The number of units in each hidden layer.
    activation : {"relu", "tanh", "sigmoid", "identity"}, default="relu"
    loss : {"cross_entropy", "squared"}, default="cross_entropy"
        "squared" aims the scores at ±1, and gives no probabilities.
    solver : {"adam", "sgd", "momentum", "lbfgs"}, default="adam"
        "lbfgs" uses every row for each step, and has no learning rate and no `partial_fit`.
    learning_rate : float, optional
        By default 0.02 for "sgd" and 0.01 for "momentum". For "adam" it is 0.01 up to 400 rows, falling to
        0.002 from 10,000 rows on, and up to 8 times that for a hidden layer with under 100 parameters.
    alpha : float, optional
        The L2 penalty: `alpha` × half the sum of the squared weights is added to the rows' total loss.
        The default is a thousandth of the number of rows, and at most 2.
    batch_size : int, default=200
        The most rows for one step.
    max_iter : int, default=2000
        The most epochs.
    tol : float, default=0.02
        The share by which the loss has to fall to count as improving.
    n_iter_no_change : int or None, default=10
        Stop after this many epochs, and at least 100 steps, without improvement. None turns this off.
        L-BFGS with no hidden layer goes on to the minimum, unless `early_stopping` is on.
    early_stopping : bool or None, default=None
        True makes `fit` judge improvement on held-out rows, and return the weights that did best on them.
        False judges by the training rows, and can memorise their noise. None finds by cross-validation how
        many epochs help, then trains on all rows for no longer. It is the same as False below 20 rows, for a
        truth table, or if you give `alpha`, no hidden layer, or `n_iter_no_change=None`.
    validation_fraction : float, default=0.1
        The share of rows that `early_stopping=True` holds out.
    average : bool, default=True
        Make `fit` return the mean of the weights over its last epoch's steps, if that has the lower loss.
    standardize : bool, default=True
        Centre and scale the columns. `coefs_` is in the caller's units either way.
    shuffle : bool, default=True
        Draw new batches each epoch.
    class_weight : dict or "balanced", optional
        Multiplies the loss of a class's rows.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False
        Print progress to standard error.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        Layer k's sums are `inputs @ coefs_[k] + intercepts_[k]`. The first layer's inputs are the rows
        as given, and the last layer's sums are the scores. See also `hidden_activations`.
    classes_ : ndarray
    n_iter_ : int
    history_ : record array
        `epoch` and `loss` (the mean over rows, with the penalty), and `validation_loss` if
        `early_stopping=True`.
    converged_ : bool
        Whether training had stopped helping before `max_iter`.
    stop_reason_ : {"no_improvement", "early_stopping", "tol", "max_iter", "partial_fit"}
        "tol" means that L-BFGS could get no lower.

    References
    ----------
    D. Rumelhart, G. Hinton and R. Williams (1986). Learning representations by back-propagating errors.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = MultilayerPerceptron(hidden_layer_sizes=(8,), activation="tanh").fit(X, [0, 1, 1, 0])
    >>> model.predict(X), model.hidden_activations(X)[0].shape
    (array([0, 1, 1, 0]), (4, 8))
    """

    loss: Literal["cross_entropy", "squared"] = "cross_entropy"
    class_weight: dict[Any, float] | Literal["balanced"] | None = None

    _entry = ENTRY
    _fixed = (*LayeredModel._fixed, "loss")

    partial_fit = available_if(LayeredModel._takes_batches)(OnlineClassifier.partial_fit)

    @property
    def has_probabilities(self) -> bool:
        return (self._design["loss"] if self.__sklearn_is_fitted__() else self.loss) == "cross_entropy"

    def _gives_probabilities(self) -> bool:
        if not self.has_probabilities:
            raise AttributeError('predict_proba needs loss="cross_entropy".')
        return True

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores])) if scores.ndim == 1 else softmax(scores, axis=1)

    @property
    def predictor_(self) -> NetworkPredictor:
        return NetworkPredictor(self._network(), self._scaling, _ROUNDING)

    def _n_outputs(self) -> int:
        return self._n_scores

    def _fit(self, source: Source, callback: Callback | None) -> None:
        with source.explain_non_finite():
            source.require_finite()  # a trial would name the row by its place among the kept ones
        splitter = Splitter.of(block := source.whole())
        shrinking = Shrinking.of(block, splitter, self._target(block))
        self._train_with_trials(block, splitter, shrinking, callback, shrinks=self.loss == "cross_entropy")
        audit = Audit.of_source(self.predictor_.scores, len(self.classes_), source)
        self._warn_of_unpredicted(audit.predicted, source)

    def _fit_batch(self, source: Source) -> None:
        self._train_on_batch(self._objective_for(source.whole()))

    def _objective_for(self, block: Block) -> Objective:
        weights = self._target(block).row_weights(block)
        return self._objective(block.matrix, block.labels, weights, _LOSSES[self.loss])
