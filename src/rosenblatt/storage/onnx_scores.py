"""The part of an ONNX graph that leads from encoded rows to scores."""

from typing import Any

import numpy as np

from rosenblatt.predictors.line import LinePredictor
from rosenblatt.predictors.units import UnitPredictor, Units

Node = tuple[str, list[str], str, dict[str, Any]]
INT64, DOUBLE = 7, 11  # ONNX's numbers for these types


def scoring_nodes(
    predictor: LinePredictor | UnitPredictor, features: str
) -> tuple[dict[str, np.ndarray], list[Node]]:
    """The constants and nodes that lead from the float64 matrix named `features` to `scores`."""
    coef, intercept = predictor.line.coef, predictor.line.intercept
    constants = {"weights": np.asarray(coef, np.float64).T, "intercept": np.asarray(intercept, np.float64)}
    nodes: list[Node] = []
    if isinstance(predictor, UnitPredictor):
        constants["floors"], constants["ceilings"] = np.asarray(predictor.units.bounds, np.float64)
        nodes += [("Max", [features, "floors"], "raised", {}), ("Min", ["raised", "ceilings"], "bounded", {})]
    nodes.append(("MatMul", ["bounded" if nodes else features, "weights"], "sums", {}))
    if not (isinstance(predictor, UnitPredictor) and len(predictor.units.weights)):
        return constants, [*nodes, ("Add", ["sums", "intercept"], "scores", {})]
    tables, tests = _unit_nodes(predictor.units, features)
    nodes += [("Add", ["sums", "intercept"], "from_line", {}), *tests]
    return constants | tables, [*nodes, ("Add", ["from_line", "from_units"], "scores", {})]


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
