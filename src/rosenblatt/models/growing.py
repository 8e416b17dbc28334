"""Give a fitted classifier more features, which have no effect on its scores until it learns from them."""

import copy
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.training.association.early import EarlyRows
from rosenblatt.training.association.units import Units
from rosenblatt.training.association.wiring import Wiring
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.tails import Tails
from rosenblatt.training.scaling import ColumnStats, Scaling
from rosenblatt.training.weights import Weights


def with_more_features(estimator: Any, places: np.ndarray, width: int) -> Any:
    """A copy that takes `width` features, among which the present ones stand at `places`, in rising order.

    It is as if the new features had been 0 in every row so far.

    >>> from rosenblatt import Perceptron
    >>> model = Perceptron().fit([[0], [1]], ["off", "on"])
    >>> with_more_features(model, np.array([1]), 2).predict([[99, 0], [-99, 1]]).tolist()
    ['off', 'on']
    """
    grown, wider = copy.copy(estimator), _Widening(places, width)
    grown.n_features_in_ = width
    if hasattr(estimator, "support_vectors_"):
        _grow_kernel(grown, wider)
        return grown
    if vars(grown).pop("_packed", None) is not None:
        grown._stats, grown._memory = estimator._stats, estimator._memory
    vars(grown).update({name: wider.state(own) for name, own in vars(grown).items() if is_dataclass(own)})
    if hasattr(estimator, "coef_"):
        grown.coef_ = wider.columns(estimator.coef_)
    if getattr(estimator, "coef_init_", None) is not None:
        grown.coef_init_ = wider.columns(estimator.coef_init_)
    if hasattr(estimator, "_sizes"):
        _grow_network(grown, wider)
    return grown


@dataclass(frozen=True)
class _Widening:
    places: np.ndarray
    width: int

    def columns(self, array: Any, fill: float = 0.0) -> Any:
        """Of an array or a CSR matrix whose last axis is the features."""
        shape = (*array.shape[:-1], self.width)
        if sparse.issparse(array):
            indices = self.places[array.indices].astype(array.indices.dtype)
            return type(array)((array.data, indices, array.indptr), shape=shape)
        wide = np.full(shape, fill, array.dtype)
        wide[..., self.places] = array
        return wide

    def state(self, value: Any) -> Any:
        """Of one of the dataclasses that the models keep."""
        changes = {
            field.name: self.state(inner)
            for field in fields(value)
            if is_dataclass(inner := getattr(value, field.name))
        }
        for name in _BY_FEATURE.get(type(value), ()):
            if (array := getattr(value, name)) is not None:
                changes[name] = self.columns(array, fill=name == "factors")
        if isinstance(value, Wiring):
            changes["columns"] = self.places[value.columns]
        return replace(value, **changes)


_BY_FEATURE = {
    Weights: ("coef",),
    Scaling: ("centres", "factors"),
    ColumnStats: ("non_zero", "means", "variances", "lows", "highs"),
    Memory: ("pulls",),
    Tails: ("blunders", "fitted"),
    Units: ("bounds",),
    Wiring: ("fills",),
    EarlyRows: ("matrix",),
}


def _grow_kernel(model: Any, wider: _Widening) -> None:
    """Its weights are by stored row. A factor of 0 keeps a new feature out of the distances between rows."""
    model._scaling = Scaling(wider.columns(model._scaling.centres), wider.columns(model._scaling.factors))
    model._stats, model.support_vectors_ = wider.state(model._stats), wider.columns(model.support_vectors_)
    vars(model).pop("_predictor", None)


def _grow_network(model: Any, wider: _Widening) -> None:
    """The first layer's weights open the vector of parameters, a run of them for each feature."""
    n_features, n_units = model._sizes[:2]

    def widened(vectors: np.ndarray) -> np.ndarray:
        first, rest = np.split(vectors, [n_features * n_units], axis=1)
        wide = np.zeros((len(vectors), wider.width, n_units), vectors.dtype)
        wide[:, wider.places] = first.reshape(len(vectors), n_features, n_units)
        return np.hstack([wide.reshape(len(vectors), wider.width * n_units), rest])

    model._parameters, model._solver_memory = (
        widened(model._parameters[None])[0],
        widened(model._solver_memory),
    )
    model._sizes = [wider.width, *model._sizes[1:]]
