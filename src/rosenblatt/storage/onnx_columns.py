"""The part of an ONNX graph that leads from a table's own columns, each an input, to encoded rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed
from rosenblatt.storage.onnx_scores import DOUBLE, INT64, Node
from rosenblatt.tables.encode.date_parts import PARTS
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.spelling import respellings
from rosenblatt.tables.parse.cells import FALSE, TRUE
from rosenblatt.tables.parse.numbers import parse_numbers
from rosenblatt.tables.parse.rows import resolution
from rosenblatt.tables.parse.value_labels import labels_by_spelling
from rosenblatt.tables.schema import Column

CALENDAR_DAYS = 146_097
"""The calendar repeats after 400 years, so one table of so many days gives any date's month."""


@dataclass
class Graph:
    prefix: str = ""
    """Keeps its names apart from those of another part of the same graph."""
    constants: dict[str, np.ndarray] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)

    def add(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Return the name of the node's result. An operand is such a name, or a constant."""
        names = []
        for operand in operands:
            names.append(
                operand if isinstance(operand, str) else f"{self.prefix}constant_{len(self.constants)}"
            )
            if not isinstance(operand, str):
                self.constants[names[-1]] = np.asarray(operand)
        self.nodes.append((kind, names, f"{self.prefix}{kind}_{len(self.nodes)}", attributes))
        return self.nodes[-1][2]


@dataclass(frozen=True)
class Input:
    name: str
    unit: str
    takes_strings: bool = False
    default: float | None = None
    """What stands in for an input that is left out. With None, it is required."""


def raw_inputs(encoding: Encoding) -> list[Input]:
    """One for each column, and then one for the zones of each date whose own clock counts."""
    columns = [Input(c.name, unit_of(c), c.kind in ("category", "boolean")) for c in encoding.schema.columns]
    for column, encoder, _ in encoding.spans:
        if _needs_offsets(column, encoder):
            usual = column.zones[0] / 60 if len(column.zones) == 1 else None
            unit = "hours ahead of UTC" + ("" if usual is None else f", {usual:g} if left out")
            columns.append(Input(f"{column.name} offset", unit, default=usual))
    return columns


def unit_of(column: Column) -> str:
    """What a caller of the graph must pass."""
    match column.kind:
        case "date":
            return "days since 1970" + (" in UTC" if column.zones or not column.typed else "")
        case "time":
            return column.unit or "hours"
        case "number" if column.symbol == "%":
            return "fraction: 0.4 for 40%"
        case "number":
            return column.unit or column.symbol or ("code" if column.labels else "number")
    return "true or false, as a string" if column.kind == "boolean" else "string"


def _needs_offsets(column: Column, encoder: Encoder) -> bool:
    return bool(column.zones and encoder.date_parts)


def encoding_graph(encoding: Encoding, inputs: list[str]) -> tuple[Graph, str]:
    """The nodes that do what `encoding.encode` does, and the name of their result.

    `inputs` names each of the `raw_inputs`.
    """
    texts = [column.name for column in encoding.schema.columns if column.kind == "text"]
    if texts or not encoding.spans:
        raise InputError(
            f"An ONNX graph cannot split the free text in {listed(texts)}"
            if texts
            else "LIBSVM data has no columns",
            ". Export without ",
            Setting("raw"),
            ", for a graph that takes the encoded matrix.",
        )
    graph, blocks, further = Graph(), [], iter(inputs[len(encoding.spans) :])
    for name, (column, encoder, _) in zip(inputs, encoding.spans, strict=False):
        cells = graph.add("Unsqueeze", name, [1])
        if column.is_numeric:
            offsets = graph.add("Unsqueeze", next(further), [1]) if _needs_offsets(column, encoder) else None
            blocks += _numbers(graph, cells, offsets, column, encoder)
        elif categories := encoder.categories:
            spellings = _with_usual_cases(categories)
            coded = labels_by_spelling(column).items()
            spellings |= {code: spellings[label] for code, label in coded if label in spellings}
            codes = graph.add(
                "LabelEncoder", cells, keys_strings=[*spellings], values_int64s=[*spellings.values()]
            )
            blocks.append(_ones(graph, codes, range(len(categories))))
    return graph, graph.add("Concat", *blocks, axis=1)


def _with_usual_cases(known: tuple[str, ...]) -> dict[str, int]:
    """The position of each, also for `yes`, `Yes` and `YES` where a table would match them."""
    places = {text: place for place, text in enumerate(known)}
    cases = {case(text) for text in known for case in (str.lower, str.upper, str.capitalize)}
    return {text: places[fit] for text, fit in sorted(respellings(cases, known).items())} | places


def _numbers(graph: Graph, cells: str, offsets: str | None, column: Column, encoder: Encoder) -> list[str]:
    if column.kind == "boolean":
        truths = {
            text: float(place < len(TRUE)) for text, place in _with_usual_cases((*TRUE, *FALSE)).items()
        }
        found = graph.add(
            "LabelEncoder",
            cells,
            keys_strings=[*truths],
            values_floats=[*truths.values()],
            default_float=np.nan,
        )
        cells = graph.add("Cast", found, to=DOUBLE)
    missing = graph.add("IsNaN", cells)
    if column.kind == "number":
        codes = pl.Series(column.na, dtype=pl.String)
        for code in parse_numbers(codes, column.decimal).fill_null(parse_numbers(codes, ".")).drop_nulls():
            missing = graph.add("Or", missing, graph.add("Equal", cells, code))
        if column.direction and column.limits:
            cells = graph.add("Clip", cells, *map(float, column.limits))
        for beyond, limit in zip(("Less", "Greater"), column.limits, strict=False):
            missing = graph.add("Or", missing, graph.add(beyond, cells, float(limit)))
    elif column.typed:
        cells = graph.add(
            "Div", graph.add("Round", graph.add("Mul", cells, resolution(column))), resolution(column)
        )
    filled = graph.add("Where", missing, float(encoder.fill), cells)
    within = graph.add("Clip", filled, *map(float, encoder.bounds)) if encoder.bounds else filled
    blocks = [within, *[graph.add("Cast", missing, to=DOUBLE)] * encoder.flag_missing]
    if encoder.date_parts:
        if offsets:
            ahead = graph.add("Where", graph.add("IsNaN", offsets), 0.0, graph.add("Div", offsets, 24.0))
            filled = graph.add("Add", filled, ahead)
            within = graph.add("Clip", filled, *map(float, encoder.bounds))
        parts = _date_parts(graph, filled, within, encoder.date_parts)
        blocks.append(graph.add("Where", missing, 0.0, parts))
    return blocks


def _date_parts(graph: Graph, days: str, within_bounds: str, parts: tuple[str, ...]) -> str:
    """As `find_parts` does."""
    places = [PARTS.index(part) for part in parts]
    calendar = np.arange(CALENDAR_DAYS).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12

    def whole(moments: str, per_day: int, cycle: int) -> str:
        """The number of hours or of days since 1970, as a place in a cycle."""
        milliseconds = graph.add("Round", graph.add("Mul", moments, 86_400_000.0))
        count = graph.add("Floor", graph.add("Div", milliseconds, 86_400_000 / per_day))
        return graph.add("Mod", graph.add("Cast", count, to=INT64), cycle)

    weekdays = PARTS.index("weekday=Mon") + (np.arange(7) + 3) % 7  # 1970 began on a Thursday
    found = [whole(days, 24, 24), graph.add("Gather", weekdays, whole(days, 1, 7))]
    if any(part.startswith("month") for part in parts):
        table = graph.add("Cast", (PARTS.index("month=Jan") + calendar).astype(np.uint8), to=INT64)
        own, nearest = (
            graph.add("Gather", table, whole(each, 1, CALENDAR_DAYS)) for each in (days, within_bounds)
        )
        found.append(
            graph.add("Where", graph.add("Gather", np.isin(np.arange(len(PARTS)), places), own), own, nearest)
        )
    return graph.add("Sum", *(_ones(graph, each, places) for each in found))


def _ones(graph: Graph, codes: str, among: Any) -> str:
    return graph.add("Cast", graph.add("Equal", codes, np.array(among, np.int64)), to=DOUBLE)
