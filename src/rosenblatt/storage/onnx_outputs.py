"""The part of an ONNX graph that leads from scores to its outputs."""

from typing import Any

import numpy as np

from rosenblatt.scores import count_scores, fires_at_zero
from rosenblatt.storage.onnx_scores import DOUBLE, Node
from rosenblatt.tables.model import TableModel

Ending = tuple[dict[str, tuple[int, list[Any]]], dict[str, np.ndarray], list[Node]]
"""The type and the shape of each output, and the constants and nodes that make them."""


def class_outputs(model: TableModel, label_type: int, probabilities: bool) -> Ending:
    n_classes = len(model.labels.names)
    outputs: dict[str, tuple[int, list[Any]]] = {
        "label": (label_type, ["rows"]),
        "scores": (DOUBLE, ["rows", count_scores(n_classes)]),
    }
    nodes = _decision(n_classes, fires_at_zero(model.estimator))
    if probabilities:
        outputs["probabilities"] = DOUBLE, ["rows", n_classes]
        nodes += _probabilities(n_classes)
    return outputs, {"threshold": np.array(model.threshold, np.float64), "classes": model.classes_}, nodes


def number_outputs(model: TableModel, coverage: float | None) -> Ending:
    """An interval's half width is a sum of ramps, one between each two knots."""
    outputs: dict[str, tuple[int, list[Any]]] = {"prediction": (DOUBLE, ["rows"])}
    constants = {"score_axis": np.array([1], np.int64)}
    nodes: list[Node] = [("Squeeze", ["scores", "score_axis"], "prediction", {})]
    if coverage is None:
        return outputs, constants, nodes
    intervals = model.require_intervals()
    knots, widths = intervals.knots, intervals.half_widths(intervals.knots, coverage)
    constants |= {
        "ramp_starts": knots,
        "ramp_ends": np.r_[knots[1:], knots[-1]],
        "ramp_slopes": np.outer(np.r_[np.diff(widths) / np.diff(knots), 0], [-1, 1]),
        "first_reach": np.array([-widths[0], widths[0]]),
    }
    nodes += [
        ("Max", ["scores", "ramp_starts"], "ramps_raised", {}),
        ("Min", ["ramps_raised", "ramp_ends"], "ramps_bounded", {}),
        ("Sub", ["ramps_bounded", "ramp_starts"], "ramps", {}),
        ("MatMul", ["ramps", "ramp_slopes"], "further_reach", {}),
        ("Sum", ["further_reach", "first_reach", "scores"], "interval", {}),
    ]
    return outputs | {"interval": (DOUBLE, ["rows", 2])}, constants, nodes


def _decision(n_classes: int, zero_fires: bool) -> list[Node]:
    """From `scores` to `label`. Of equal scores the first wins, unless a lone one at the threshold fires."""
    above: list[Node] = [("Sub", ["scores", "threshold"], "above", {})]
    if n_classes == 2:
        above += [("Neg", ["above"], "below", {}), ("Concat", ["below", "above"], "both_ways", {"axis": 1})]
    how = {"axis": 1, "keepdims": 0, "select_last_index": int(zero_fires and n_classes == 2)}
    chosen: Node = ("ArgMax", [above[-1][2]], "chosen", how)
    return [*above, chosen, ("Gather", ["classes", "chosen"], "label", {})]


def _probabilities(n_classes: int) -> list[Node]:
    if n_classes > 2:
        return [("Softmax", ["scores"], "probabilities", {"axis": 1})]
    return [
        ("Sub", ["scores", "scores"], "first_score", {}),
        ("Concat", ["first_score", "scores"], "both_scores", {"axis": 1}),
        ("Softmax", ["both_scores"], "probabilities", {"axis": 1}),
    ]
