"""Bring the contents of an earlier model format up to the current one.

This describes files that exist, so it takes nothing from the models, which go on changing.
"""

from typing import Any

import numpy as np

FORMAT_VERSION = 3

# Format 1 had one section, `state`, of attributes. Any that is not named here describes the run.
_PREDICTION = (
    *("n_features_in_", "feature_names_in_", "classes_", "coef_", "intercept_"),
    *("support_vectors_", "dual_coef_", "gamma_"),
)
_PRIVATE = {
    "_design": ("prediction", "design"),
    "_sizes": ("prediction", "layer_sizes"),
    "_parameters": ("prediction", "parameters"),
    "_flat_targets": ("prediction", "flat_targets"),
    "_seed": ("training", "seed"),
    "_epochs_seen": ("training", "epochs_seen"),
    "_weight_seen": ("training", "weight_seen"),
    "_stats": ("training", "column_stats"),
    "_last": ("training", "last_weights"),
    "_lags": ("training", "lags"),
    "_visits": ("training", "visits"),
    "_steps": ("training", "steps"),
}


def migrated(contents: dict[str, Any]) -> dict[str, Any]:
    if contents["format_version"] == 1 and "state" in contents:
        contents = _from_format_1(contents)
    if contents["format_version"] <= 2 and "estimator" in contents:
        _from_format_2(contents)
    return contents


def _from_format_2(contents: dict[str, Any]) -> None:
    if contents["estimator"] in ("Perceptron", "AssociationPerceptron"):
        contents["settings"]["monotonic_cst"] = None
        if contents.get("training"):
            contents["training"]["directions"] = None
    if contents["estimator"] == "ClassicPerceptron":
        contents["settings"] |= {"multiclass": "ovr", "average": False}
        if contents.get("training"):
            contents["training"]["averaged_visits"] = 0
    if contents["estimator"] == "Perceptron" and contents.get("training"):
        contents["training"]["tails"] = None
    if contents["estimator"] == "AssociationPerceptron":  # its line saw every value as it was
        units = contents["prediction"]["units_"]
        units["bounds"] = np.repeat([[-np.inf], [np.inf]], len(units["wiring"]["fills"]), axis=1)
        contents["settings"]["categorical_features"] = None
        contents["prediction"]["levels"] = units["wiring"]["categories"] = None
        if contents.get("training"):
            contents["training"]["folded_categories"] = None
        if pace := contents.get("training", {}).get("pace"):  # further rows could ruin it with a larger step
            pace["gain"] = min(pace["gain"], 0.5)


def _from_format_1(contents: dict[str, Any]) -> dict[str, Any]:
    state = {"feature_names_in_": None} | contents.pop("state")
    parts: dict[str, dict[str, Any]] = {"prediction": {}, "run": {}, "training": {}}
    prediction, training = parts["prediction"], parts["training"]
    if "_seed" in state:
        training |= {"weight_seen": 0.0, "column_stats": None}  # the classic rule kept neither
    if "_units" in state:
        training["column_stats"], prediction["scaling"] = state.pop("_units")
    if "_target_units" in state:
        training["target_stats"], prediction["target_scaling"] = state.pop("_target_units")
    if "_solver_memory" in state:  # an empty one had no columns
        training["solver_memory"] = state.pop("_solver_memory").reshape(-1, len(state["_parameters"]))
    if contents["estimator"] == "KernelPerceptron":
        _kernel(state, prediction, training["column_stats"])
        training["idle_visits"] = 0
    if contents["estimator"] == "ClassicPerceptron":
        parts["run"] |= {"coef_init_": None, "intercept_init_": None}
        prediction["exact_"] = False
    if contents["estimator"] == "Perceptron":
        prediction["log_odds"], training["memory"] = False, _perceptron_memory(state, contents["settings"])
    for attribute, value in state.items():
        part, name = _PRIVATE.get(attribute, ("prediction" if attribute in _PREDICTION else "run", attribute))
        parts[part][name] = value
    return contents | parts


def _perceptron_memory(state: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """Its weights were in units of a fixed margin. For further training, take that as log-odds of 2."""
    stats, last, average = state["_stats"], state.pop("_last"), state.pop("_average")
    del state["_known"]
    squares = stats["variances"] + stats["means"] ** 2
    if settings["standardize"]:  # each column was divided by its σ, or by an eighth of its range if rare
        ranges = np.maximum(stats["highs"] - stats["lows"], np.finfo(float).tiny)
        squares = np.minimum(8 * np.sqrt(stats["variances"]) / ranges, 1) ** 2
    factor = 2 / (settings["margin"] * (squares.sum() + 1)) if settings["margin"] else 1.0
    last, average = ({name: factor * array for name, array in each.items()} for each in (last, average))
    visits = float(min(state.pop("_visits"), stats["n_rows"]))
    counts = {"visits": visits, "surprise": visits / 10, "calibration": 1.0}
    return {"last": last, "average": average, "pulls": None, **counts}


def _kernel(state: dict[str, Any], prediction: dict[str, Any], stats: dict[str, Any]) -> None:
    votes, names = state.pop("_ballot"), ("times", "problems", "slots", "steps", "bias_steps")
    prediction["votes"] = votes and dict(zip(names, votes, strict=True))
    prediction["visits"] = state.pop("_visits")
    if state["_design"]["kernel"] == "rbf":  # its centres were worked out anew for each prediction
        filled = stats["non_zero"] >= 0.5 * stats["n_rows"]
        prediction["scaling"]["centres"] = np.where(filled, stats["means"], 0.0)
