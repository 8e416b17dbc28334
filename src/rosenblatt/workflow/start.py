"""The weights that a run of the classic rule starts from: given ones, or those of a model's own fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, counted, listed
from rosenblatt.models.classic import ClassicPerceptron


@dataclass(frozen=True, eq=False)
class Start:
    """`weights` has a row for each score, and in it a weight for each of the `features` and then the bias."""

    weights: np.ndarray
    features: Sequence[str]

    @classmethod
    def of(cls, given: Any, features: Sequence[str], n_classes: int) -> Self:
        """One list of numbers serves for every class, or there is a list for each."""
        try:
            weights = np.array(given, np.float64, ndmin=2)
        except (TypeError, ValueError):
            weights = np.array([np.nan])
        if weights.ndim != 2 or not np.isfinite(weights).all():
            raise InputError(Setting("start"), " takes finite numbers: the weights, and then the bias.")
        if weights.shape[1] != len(features) + 1:
            raise InputError(
                Setting("start"),
                f" has {counted(weights.shape[1], 'number')}, and needs {len(features) + 1:,}: "
                f"a weight for {listed(features, 20)}, in that order, and then the bias.",
            )
        n_scores = 1 if n_classes == 2 else n_classes
        if len(weights) not in (1, n_scores):
            raise InputError(
                Setting("start"), f" has {len(weights):,} lists of weights, for {n_classes:,} classes."
            )
        return cls(np.broadcast_to(weights, (n_scores, weights.shape[1])), features)

    def for_features(self, features: Sequence[str]) -> Self:
        """Fewer rows may be encoded as other features. Those that are new start at 0."""
        given = dict(zip(self.features, self.weights.T, strict=False))
        columns = [given.get(name, np.zeros(len(self.weights))) for name in features]
        return type(self)(np.column_stack([*columns, self.weights[:, -1]]), features)

    @property
    def fit_arguments(self) -> dict[str, np.ndarray]:
        return {"coef_init": self.weights[:, :-1], "intercept_init": self.weights[:, -1]}


def check_takes_start(estimator: Any, start: Any) -> None:
    if start is not None and not isinstance(estimator, ClassicPerceptron):
        raise InputError(Setting("start"), " is for the classic rule. Add ", Setting("model", "classic"), ".")


def replay_arguments(
    model: Any, start: Any, features: Sequence[str], classes: Sequence[str]
) -> dict[str, Any]:
    """What to pass to `fit` for a copy of `model` to begin at `start`, or else where its own fit began."""
    check_takes_start(model, start)
    start = _own_start(model, len(features), classes) if start is None else start
    return {} if start is None else Start.of(start, features, len(classes)).fit_arguments


def _own_start(model: Any, n_features: int, classes: Sequence[str]) -> np.ndarray | None:
    """None if a copy needs no telling, or if the model was fitted on other columns or classes."""
    if getattr(model, "coef_init_", None) is None or model.n_features_in_ != n_features:
        return None
    weights, known = np.c_[model.coef_init_, model.intercept_init_], [*map(str, model.classes_)]
    if len(classes) == 2 and classes[1] in known:  # the replay may set any one class against the rest
        position = known.index(classes[1])
        return weights[position] if len(known) > 2 else weights if position else 0.0 - weights
    return weights if len(known) == len(classes) else None
