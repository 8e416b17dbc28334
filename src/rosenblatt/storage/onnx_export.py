"""Write a model as an ONNX graph, which reads its input in double precision.

ONNX's own `LinearClassifier` computes in float32, which changes labels on timestamp-sized numbers.
"""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.destinations import StrPath, atomic_write
from rosenblatt.errors import InputError
from rosenblatt.predictors.ensemble import EnsemblePredictor
from rosenblatt.predictors.line import LinePredictor
from rosenblatt.predictors.units import UnitPredictor
from rosenblatt.storage.onnx_columns import Input, encoding_graph, raw_inputs
from rosenblatt.storage.onnx_outputs import class_outputs, number_outputs
from rosenblatt.storage.onnx_scores import DOUBLE, Node, scoring_nodes
from rosenblatt.storage.onnx_ties import tie_keeping_nodes
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.table import column_names
from rosenblatt.version import __version__

OPSET, IR_VERSION = 17, 8  # the pair that every runtime with this opset reads
ML_OPSET, _DOMAINS = 2, {"LabelEncoder": "ai.onnx.ml"}
MOST_WEIGHTS = 2**26  # an ONNX file holds less than 2 GiB


def export_onnx(
    model: TableModel,
    path: StrPath,
    *,
    raw: bool = False,
    probabilities: bool = False,
    interval: float | None = None,
) -> list[str]:
    """Write the graph, and return the names of the columns that it takes.

    The outputs are `label`, `scores` and, on request, `probabilities`. For a numeric target they are
    `prediction` and, on request, `interval`.

    Parameters
    ----------
    raw : bool
        Give the graph an input for each of the table's columns, and probabilities if the model has them.
        Otherwise the one input is the float64 matrix `X`. For a table of numbers it has the table's own
        columns, with NaN for a missing cell; for any other it is the matrix that `model.encode` gives.
    probabilities : bool
    interval : float, optional
        The coverage, such as 0.9, of a lower and an upper end for each row.

    Examples
    --------
    >>> import tempfile
    >>> from rosenblatt.workflow import train
    >>> model = train({"kg": [9, 1], "bird": ["albatross", "owl"]}).model
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export_onnx(model, f"{folder}/birds.onnx")
    ['kg']
    """
    _exportable(model)
    if probabilities:
        model.require_probabilities()
    if interval is not None:
        model.require_intervals().check(interval, "interval")
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError:
        raise InputError("Export needs the onnx package. Install it with: pip install onnx") from None
    names, constants, nodes = (_raw_scoring if raw else _scoring)(model)
    if model.is_numeric:
        outputs, further, ending = number_outputs(model, interval)
    else:
        label_type = helper.np_dtype_to_tensor_dtype(model.classes_.dtype)
        outputs, further, ending = class_outputs(
            model, label_type, probabilities or (raw and model.has_probabilities)
        )
    constants, nodes = constants | further, nodes + ending
    inputs: dict[str, tuple[int, list[Any]]] = {"X": (DOUBLE, ["rows", len(names)])}
    columns = {f"input_{position}": own for position, own in enumerate(named_inputs(model) if raw else ())}
    if raw:
        names = [own.name for own in columns.values()]
        inputs = {
            key: (
                TensorProto.STRING if own.takes_strings else DOUBLE,
                ["rows" if own.default is None else None],
            )
            for key, own in columns.items()
        }
        constants |= {key: np.array([own.default]) for key, own in columns.items() if own.default is not None}
    # A column may be called anything, so the graph's own values get a prefix that none has.
    prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))
    public = dict(zip(inputs, names if raw else ["X"], strict=True)) | {name: name for name in outputs}

    def named(name: str) -> str:
        return public.get(name, prefix + name)

    def declared(values: dict[str, Any]) -> list[Any]:
        units = {key: own.unit for key, own in columns.items()}
        return [
            helper.make_tensor_value_info(named(key), kind, shape, units.get(key, ""))
            for key, (kind, shape) in values.items()
        ]

    made = [
        helper.make_node(kind, [*map(named, operands)], [named(result)], domain=_DOMAINS.get(kind), **more)
        for kind, operands, result, more in nodes
    ]
    stored = [numpy_helper.from_array(value, named(name)) for name, value in constants.items()]
    needs_ml = any(kind in _DOMAINS for kind, *_ in nodes)
    exported = helper.make_model(
        helper.make_graph(made, "perceptron", declared(inputs), declared(outputs), stored),
        opset_imports=[
            helper.make_opsetid("", OPSET),
            *[helper.make_opsetid("ai.onnx.ml", ML_OPSET)] * needs_ml,
        ],
        ir_version=IR_VERSION,
        producer_name="rosenblatt",
        producer_version=__version__,
    )
    described: dict[str, Any] = (
        {"target": model.target} if model.is_numeric else {"classes": model.labels.names}
    )
    if interval is not None:
        described["coverage"] = interval
    if raw:
        names = [own.name for own in columns.values() if own.default is None]
        described["units"] = {own.name: own.unit for own in columns.values()}
    described["feature_names"] = names
    if not raw and "fill" not in constants:
        described["encoding"] = model.to_metadata()["columns"]
    helper.set_model_props(exported, {key: json.dumps(value) for key, value in described.items()})
    with atomic_write(path) as scratch:
        scratch.write_bytes(exported.SerializeToString())
    return names


def named_inputs(model: TableModel) -> list[Input]:
    """The inputs of the raw graph. One that is called like an output gives way."""
    inputs, outputs = (
        raw_inputs(model.encoding),
        ["label", "scores", *["probabilities"] * model.has_probabilities],
    )
    if model.is_numeric:
        outputs = ["prediction", "interval"]
    names = column_names([*outputs, *(own.name for own in inputs)], "The graph")[0][len(outputs) :]
    return [replace(own, name=name) for own, name in zip(inputs, names, strict=True)]


def _scores(model: TableModel, features: str) -> tuple[dict[str, np.ndarray], list[Node]]:
    if model.is_linear and not (model.has_probabilities or model.is_numeric):
        return tie_keeping_nodes(_exportable(model).line, features, model.encoding.is_sparse)
    return scoring_nodes(_exportable(model), features)


def _raw_scoring(model: TableModel) -> tuple[list[str], dict[str, np.ndarray], list[Node]]:
    """The same as `_scoring`, from an input for each column."""
    names = [own.name for own in raw_inputs(model.encoding)]
    graph, encoded = encoding_graph(model.encoding, [f"input_{position}" for position in range(len(names))])
    constants, scoring = _scores(model, encoded)
    return names, graph.constants | constants, graph.nodes + scoring


def _exportable(model: TableModel) -> LinePredictor | UnitPredictor | EnsemblePredictor:
    if not isinstance(predictor := model.predictor, LinePredictor | UnitPredictor | EnsemblePredictor):
        raise InputError(
            f"Only linear models, association units and the ensemble export to ONNX, and this is a "
            f"{type(model.estimator).__name__}. Train one of those, or hand on the model file itself."
        )
    if (size := predictor.line.coef.size) > MOST_WEIGHTS:
        raise InputError(f"The model has {size:,} weights, and ONNX export takes {MOST_WEIGHTS:,}.")
    return predictor


def _scoring(model: TableModel) -> tuple[list[str], dict[str, np.ndarray], list[Node]]:
    """The input's column names, and the constants and nodes that lead from `X` to `scores`."""
    spans = model.encoding.spans
    if not spans or any(column.kind != "number" for column, _, _ in spans):
        return model.feature_names, *_scores(model, "X")
    constants, scoring = _scores(model, "encoded")
    places = [
        j + flag * len(spans) for j, (_, own, _) in enumerate(spans) for flag in range(1 + own.flag_missing)
    ]
    limits = np.array([column.limits or (-np.inf, np.inf) for column, _, _ in spans]).T
    is_clipped = np.array([bool(column.direction) for column, _, _ in spans])
    bounds = np.where(is_clipped, limits, [[-np.inf], [np.inf]])
    limits = np.where(is_clipped, [[-np.inf], [np.inf]], limits)
    constants |= {
        "least_kept": bounds[0],
        "most_kept": bounds[1],
        "fill": np.array([encoder.fill for _, encoder, _ in spans], np.float64),
        "lowest": limits[0],
        "highest": limits[1],
        "places": np.array(places, np.int64),
        "one": np.array(1.0),
        "zero": np.array(0.0),
    }
    nodes: list[Node] = [
        ("GreaterOrEqual", ["X", "lowest"], "high_enough", {}),  # which NaN is not
        ("LessOrEqual", ["X", "highest"], "low_enough", {}),
        ("And", ["high_enough", "low_enough"], "sound", {}),
        ("Where", ["sound", "X", "fill"], "unclipped", {}),
        ("Max", ["unclipped", "least_kept"], "clipped_below", {}),
        ("Min", ["clipped_below", "most_kept"], "filled", {}),
        ("Where", ["sound", "zero", "one"], "flags", {}),
        ("Concat", ["filled", "flags"], "both", {"axis": 1}),
        ("Gather", ["both", "places"], "encoded", {"axis": 1}),
    ]
    return [column.name for column, _, _ in spans], constants, nodes + scoring
