"""The part of an ONNX graph that leads from encoded rows to scores."""

from typing import Any

import numpy as np

from rosenblatt.predictors.categories import LEVEL_BITS, Categories, keys_of
from rosenblatt.predictors.ensemble import FARTHEST, SOFT_BOUND, EnsemblePredictor, TableNetworks
from rosenblatt.predictors.line import LinePredictor
from rosenblatt.predictors.units import UnitPredictor, Units

Node = tuple[str, list[str], str, dict[str, Any]]
INT64, DOUBLE = 7, 11  # ONNX's numbers for these types


def scoring_nodes(
    predictor: LinePredictor | UnitPredictor | EnsemblePredictor, features: str, result: str = "scores"
) -> tuple[dict[str, np.ndarray], list[Node]]:
    """The constants and nodes that lead from the float64 matrix named `features` to the scores."""
    if isinstance(predictor, EnsemblePredictor):
        if predictor.networks is None:
            return scoring_nodes(predictor.units, features)
        of_units, first = scoring_nodes(predictor.units, features, "part_0")
        layers, passes = _network_nodes(predictor.networks)
        return of_units | layers, first + passes
    coef, intercept = predictor.line.coef, predictor.line.intercept
    constants = {"weights": np.asarray(coef, np.float64).T, "intercept": np.asarray(intercept, np.float64)}
    nodes: list[Node] = []
    if isinstance(predictor, UnitPredictor):
        constants["floors"], constants["ceilings"] = np.asarray(predictor.units.bounds, np.float64)
        nodes += [("Max", [features, "floors"], "raised", {}), ("Min", ["raised", "ceilings"], "bounded", {})]
    nodes.append(("MatMul", ["bounded" if nodes else features, "weights"], "sums", {}))
    if isinstance(predictor, UnitPredictor):
        lookups, steps = _statistic_nodes(predictor.units.wiring.categories, features)
        constants, nodes = constants | lookups, nodes + steps
    if not (isinstance(predictor, UnitPredictor) and len(predictor.units.weights)):
        return constants, [*nodes, ("Add", ["sums", "intercept"], result, {})]
    tables, tests = _unit_nodes(predictor.units, "all_columns")
    nodes += [("Add", ["sums", "intercept"], "from_line", {}), *tests]
    return constants | tables, [*nodes, ("Add", ["from_line", "from_units"], result, {})]


def _statistic_nodes(
    categories: Categories | None, features: str
) -> tuple[dict[str, np.ndarray], list[Node]]:
    """These lead to `all_columns`: the features, and then the statistics of their categories."""
    if categories is None:
        return {}, [("Identity", [features], "all_columns", {})]
    used, lookups = np.unique(categories.lookups, return_inverse=True)
    first, second = lookups.reshape(-1, 2).T
    constants = {
        "level_numbers": (categories.owners[:, None] == used) * categories.levels[:, None].astype(np.float64),
        "first_categories": first.astype(np.int64),
        "second_categories": second.astype(np.int64),
        "level_room": np.array(2**LEVEL_BITS, np.int64),
        "lookup_keys": keys_of(np.arange(len(first)), 0, 0),
        "no_key": np.array(-1, np.int64),
        "other_keys": categories.ends.astype(np.int64),
        "key_statistics": categories.values.astype(np.float64),
    }
    keys = {
        "keys_int64s": categories.keys.tolist(),
        "values_int64s": range(len(categories.keys)),
        "default_int64": -1,
    }
    return constants, [
        ("MatMul", [features, "level_numbers"], "row_levels", {}),
        ("Cast", ["row_levels"], "whole_levels", {"to": INT64}),
        ("Gather", ["whole_levels", "first_categories"], "first_levels", {"axis": 1}),
        ("Gather", ["whole_levels", "second_categories"], "second_levels", {"axis": 1}),
        ("Mul", ["first_levels", "level_room"], "first_keys", {}),
        ("Add", ["first_keys", "second_levels"], "level_keys", {}),
        ("Add", ["level_keys", "lookup_keys"], "row_keys", {}),
        ("LabelEncoder", ["row_keys"], "known_keys", keys),
        ("Equal", ["known_keys", "no_key"], "key_is_unknown", {}),
        ("Where", ["key_is_unknown", "other_keys", "known_keys"], "key_places", {}),
        ("Gather", ["key_statistics", "key_places"], "by_lookup", {}),
        ("Flatten", ["by_lookup"], "row_statistics", {"axis": 1}),
        ("Concat", [features, "row_statistics"], "all_columns", {"axis": 1}),
    ]


def _network_nodes(networks: TableNetworks) -> tuple[dict[str, np.ndarray], list[Node]]:
    """These add the networks' scores to `part_0`, as `NetworkInputs` and `TableNetworks` work them out.

    Encoded rows hold no NaN, so the flags for it are 0 and are left out. A soft value is a ramp between far
    bounds, before it is bent.
    """
    inputs = networks.inputs
    centres, n_soft = inputs.fills[inputs.soft], len(inputs.soft)
    constants = {
        "read_columns": inputs.columns[np.r_[inputs.soft, inputs.ramps]].astype(np.int64),
        "input_origins": np.r_[centres, inputs.lows],
        "input_widths": np.r_[inputs.spreads, inputs.highs - inputs.lows],
        "input_floors": np.repeat([-FARTHEST, 0.0], [n_soft, len(inputs.ramps)]),
        "input_ceilings": np.repeat([FARTHEST, 1.0], [n_soft, len(inputs.ramps)]),
        "input_bends": np.repeat([SOFT_BOUND**-2, 0.0], [n_soft, len(inputs.ramps)]),
        "unbent": np.array(1.0),
        "silent": np.array(0.0),
    }
    nodes: list[Node] = [
        ("Gather", ["all_columns", "read_columns"], "read_values", {"axis": 1}),
        ("Sub", ["read_values", "input_origins"], "input_offsets", {}),
        ("Div", ["input_offsets", "input_widths"], "input_ratios", {}),
        ("Max", ["input_ratios", "input_floors"], "input_raised", {}),
        ("Min", ["input_raised", "input_ceilings"], "input_bounded", {}),
        ("Mul", ["input_bounded", "input_bounded"], "input_squares", {}),
        ("Mul", ["input_squares", "input_bends"], "input_bending", {}),
        ("Add", ["input_bending", "unbent"], "input_stretch", {}),
        ("Sqrt", ["input_stretch"], "input_divisors", {}),
        ("Div", ["input_bounded", "input_divisors"], "network_inputs", {}),
    ]
    for number, layers in enumerate(networks.layers, 1):
        signals = "network_inputs"
        for depth, (weights, biases) in enumerate(layers):
            name = f"network_{number}_layer_{depth}"
            used = weights if depth else weights[: len(constants["read_columns"])]
            constants |= {f"{name}_weights": used, f"{name}_biases": biases}
            nodes += [
                ("MatMul", [signals, f"{name}_weights"], f"{name}_products", {}),
                ("Add", [f"{name}_products", f"{name}_biases"], f"{name}_sums", {}),
            ]
            if depth < len(layers) - 1:
                nodes.append(("Max", [f"{name}_sums", "silent"], signals := f"{name}_outputs", {}))
        total = "scores" if number == len(networks.layers) else f"part_{number}"
        nodes.append(("Add", [f"part_{number - 1}", f"{name}_sums"], total, {}))
    return constants, nodes


def _unit_nodes(units: Units, features: str) -> tuple[dict[str, np.ndarray], list[Node]]:
    """These lead to `from_units`. Encoded rows hold no NaN, so a test for it never holds, here as there.

    Each level of tests adds a bit to the number of the unit that fires in each group.
    """
    n_groups, n_cells, n_scores = units.weights.shape
    constants = {
        "unit_weights": units.weights.reshape(-1, n_scores),
        "unit_0": np.arange(n_groups, dtype=np.int64) * n_cells,
        "group_axis": np.array([1], np.int64),
    }
    nodes: list[Node] = []
    depth = units.wiring.columns.shape[1]
    for level in range(depth):
        constants |= {
            f"columns_{level}": units.wiring.columns[:, level].astype(np.int64),
            f"thresholds_{level}": units.wiring.thresholds[:, level].astype(np.float64),
            f"place_value_{level}": np.array(n_cells >> (level + 1), np.int64),
        }
        nodes += [
            ("Gather", [features, f"columns_{level}"], f"tested_{level}", {"axis": 1}),
            ("Greater", [f"tested_{level}", f"thresholds_{level}"], f"holds_{level}", {}),
            ("Cast", [f"holds_{level}"], f"bit_{level}", {"to": INT64}),
            ("Mul", [f"bit_{level}", f"place_value_{level}"], f"step_{level}", {}),
            ("Add", [f"unit_{level}", f"step_{level}"], f"unit_{level + 1}", {}),
        ]
    nodes += [
        ("Gather", ["unit_weights", f"unit_{depth}"], "firing", {}),
        ("ReduceSum", ["firing", "group_axis"], "firing_sums", {"keepdims": 0}),
        ("Cast", ["firing_sums"], "from_units", {"to": DOUBLE}),
    ]
    return constants, nodes
