"""How a model declares what its file holds, and the forms that those values must have.

A form checks a value that was read, and returns it as the model keeps it. The length of a named axis is
fixed by the first value that has it, so the shapes must agree with each other. The kernels rely on that.

A `LoadedModel` reads this too, so it loads the kernels only for a form that needs them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy

from rosenblatt.models.base.levels import ColumnLevels
from rosenblatt.predictors.categories import Categories, FoldSums
from rosenblatt.predictors.ensemble import NetworkInputs, TableNetworks
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.units import Units
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.scores import count_scores

Axes = dict[str, int]
Form = Callable[[Any, Axes], Any]
Part = Mapping[str, Form | tuple[str, Form]]


@dataclass(frozen=True)
class Saved:
    """Each part maps a name in the file to a form, or to a private attribute and its form.

    A class lists only what it adds to its bases. docs/model-files.md says what each part promises.
    """

    prediction: Part = field(default_factory=dict)
    run: Part = field(default_factory=dict)
    training: Part = field(default_factory=dict)

    def __add__(self, other: "Saved") -> "Saved":
        return Saved(**{part: {**own, **getattr(other, part)} for part, own in vars(self).items()})


def declared(model: type, part: str) -> Iterator[tuple[str, str, Form]]:
    """The name in the file, the attribute and the form of each value in a part."""
    for base in reversed(model.__mro__):
        for name, form in getattr(vars(base).get("_saved", Saved()), part).items():
            yield (name, *form) if isinstance(form, tuple) else (name, name, form)


def restore(model: Any, parts: dict[str, dict[str, Any]], is_numeric: bool) -> None:
    """Set the attributes from the parts of a model file. Raise ValueError if they do not fit together."""
    axes: Axes = {"scores": 1} if is_numeric else {}
    for part, values in parts.items():
        for name, attribute, form in declared(type(model), part):
            if is_numeric and form is classes:  # a loaded model declares them whatever its target
                continue
            try:
                setattr(model, attribute, form(values[name], axes))
            except (TypeError, ValueError) as error:
                raise ValueError(f"{name} {error}") from None


def _shaped(value: Any, names: tuple[str, ...], axes: Axes) -> Any:
    if value.ndim != len(names):
        raise ValueError(f"has shape {value.shape}, where its axes are {', '.join(names)}")
    wanted = tuple(map(axes.setdefault, names, value.shape))
    if value.shape != wanted:
        raise ValueError(f"has shape {value.shape}, not {wanted}")
    return value


def plain(*kinds: type) -> Form:
    def check(value: Any, axes: Axes) -> Any:
        if not isinstance(value, kinds):
            raise ValueError(f"has type {type(value).__name__}, not {kinds[0].__name__}")
        return value

    return check


def count(axis: str = "") -> Form:
    """A whole number from 0 up, which may be the length of an axis."""

    def check(value: Any, axes: Axes) -> int:
        if plain(int)(value, axes) < 0 or (axis and axes.setdefault(axis, value) != value):
            raise ValueError(f"cannot be {value}")
        return value

    return check


def array(*names: str) -> Form:
    return lambda value, axes: _shaped(plain(np.ndarray)(value, axes), names, axes)


def integers(*names: str) -> Form:
    return lambda value, axes: array(*names)(value, axes).astype(np.int64, casting="safe", copy=False)


def floats(*names: str, may_be_sparse: bool = False) -> Form:
    def check(value: Any, axes: Axes) -> Any:
        value = _shaped(
            value if may_be_sparse and scipy.sparse.issparse(value) else np.asarray(value), names, axes
        )
        return value if value.dtype == np.float32 else value.astype(np.float64, casting="safe", copy=False)

    return check


def optional(form: Form) -> Form:
    return lambda value, axes: None if value is None else form(value, axes)


def fields(build: Callable[..., Any], **forms: Form) -> Form:
    """A dataclass or a named tuple. The file holds its fields by name, and never names the type."""
    return lambda value, axes: build(**{name: form(value[name], axes) for name, form in forms.items()})


def classes(value: Any, axes: Axes) -> np.ndarray:
    if len(array("classes")(value, axes)) < 2:
        raise ValueError("has fewer than two classes")
    count("scores")(count_scores(len(value)), axes)
    return value


def levels(value: Any, axes: Axes) -> ColumnLevels | None:
    """What follows in the file is by feature, and no longer by column."""
    found = optional(fields(ColumnLevels, counts=integers("features"), names=array("levels")))(value, axes)
    if found is not None:
        axes["features"] = int(abs(found.counts).sum())
    return found


def weights(axis: str = "features") -> Form:
    return fields(Weights, coef=floats("scores", axis), intercept=floats("scores"))


def scaling(axis: str = "features") -> Form:
    from rosenblatt.training.scaling import Scaling

    return fields(Scaling, centres=floats(axis), factors=floats(axis))


def column_stats(axis: str = "features") -> Form:
    from rosenblatt.training.scaling import ColumnStats

    each = dict.fromkeys(("non_zero", "means", "variances", "lows", "highs"), floats(axis))
    return fields(ColumnStats, n_rows=count(), **each)


def memory() -> Form:
    from rosenblatt.training.margin.memory import Memory

    def build(surprise: float, **others: Any) -> Memory:
        return Memory(sum_squared_updates=surprise, **others)

    counts = dict.fromkeys(("visits", "surprise", "calibration"), plain(float))
    return fields(
        build, last=weights(), average=weights(), pulls=optional(floats("scores", "features")), **counts
    )


MODEL = Saved(
    prediction={"n_features_in_": count("features"), "feature_names_in_": optional(array("features"))},
    run={
        "n_iter_": count("epochs"),
        "converged_": plain(bool),
        "stop_reason_": plain(str),
        "history_": array("epochs"),
    },
)
CLASSIFIER = Saved(prediction={"classes_": classes})
LINE = Saved(prediction={"coef_": floats("scores", "features"), "intercept_": floats("scores")})
UNIT_WEIGHTS = floats("groups", "cells", "scores")
CATEGORIES = fields(
    Categories,
    owners=integers("features"),
    levels=integers("features"),
    lookups=integers("lookups", "pair"),
    keys=integers("keys"),
    values=floats("keys", "statistics"),
)
FOLDED_CATEGORIES = fields(
    FoldSums, sums=floats("dealings", "folds", "keys", "statistics"), salts=integers("features")
)
LEVELS = Saved(prediction={"levels": ("_levels", levels)})
LINE_AND_UNITS = Saved(
    prediction={
        "line_": weights(),
        "units_": fields(
            Units,
            wiring=fields(
                Wiring,
                columns=integers("groups", "depth"),
                thresholds=floats("groups", "depth"),
                fills=floats("features"),
                categories=optional(CATEGORIES),
            ),
            weights=lambda value, axes: UNIT_WEIGHTS(value, axes).astype(np.float32, copy=False),
            counts=integers("groups", "cells"),
            bounds=floats("bounds", "features"),
        ),
    }
)
NETWORK_INPUTS = fields(
    NetworkInputs,
    columns=integers("read"),
    fills=floats("read"),
    soft=integers("soft"),
    spreads=floats("soft"),
    ramps=integers("ramps"),
    lows=floats("ramps"),
    highs=floats("ramps"),
    gaps=integers("gaps"),
)
NETWORKS = Saved(
    prediction={
        "networks_": optional(
            fields(
                TableNetworks,
                inputs=NETWORK_INPUTS,
                layer_sizes=integers("layers"),
                parameters=floats("networks", "parameters"),
            )
        )
    }
)
