"""An encoding and its labels as JSON values. Every later release must read what this one writes.

A setting that has its default value is left out, so the defaults are part of the format.
"""

import math
from dataclasses import fields
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.tables import limits
from rosenblatt.tables.encode.date_parts import PARTS
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.hashing import MOST_BUCKETS
from rosenblatt.tables.encode.histograms import Histogram
from rosenblatt.tables.encode.labels import QUANTITY, Labels, LabelType
from rosenblatt.tables.measured.effects import Effects
from rosenblatt.tables.measured.intervals import Intervals
from rosenblatt.tables.options import DateOrder, Decimal
from rosenblatt.tables.parse.indices import Indices
from rosenblatt.tables.schema import Column, Kind, Schema


def _strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _names(value: Any) -> bool:
    return _strings(value) and len(set(value)) == len(value)


def _number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _indices(value: Any) -> bool:
    return [type(end) for end in value] == [int, int] and 0 <= value[0] < value[1] <= limits.MAX_INDEX + 1


def _rising(value: Any) -> bool:
    whole = isinstance(value, list) and all(type(index) is int for index in value)
    return whole and bool(value) and all(first < second for first, second in pairwise(value))


# Every key of the format, with what its value must satisfy.
_COLUMN = {
    "name": lambda value: isinstance(value, str),
    "kind": lambda value: value in get_args(Kind),
    "decimal": lambda value: value in get_args(Decimal),
    "unit": lambda value: isinstance(value, str),
    "symbol": lambda value: isinstance(value, str),
    "fractions": lambda value: isinstance(value, bool),
    "first_year": lambda value: type(value) is int and 0 < value < 10_000,
    "exact": lambda value: isinstance(value, bool),
    "dates": lambda value: value in get_args(DateOrder),
    "na": _strings,
    "not_na": _strings,
    "thousands": lambda value: isinstance(value, bool),
    "typed": lambda value: isinstance(value, bool),
    "zones": lambda value: _rising(value) and max(map(abs, value)) < 101 * 60,
    "codes": _names,
    "labels": _strings,
    "limits": lambda value: len(value) == 2 and all(map(_number, value)) and value[0] <= value[1],
    "direction": lambda value: type(value) is int and value in (-1, 1),
    "bands": lambda value: all(map(_number, value)),
}
_ENCODER = {
    "fill": _number,
    "flag_missing": lambda value: isinstance(value, bool),
    "categories": _names,
    "buckets": lambda value: type(value) is int and 0 < value <= MOST_BUCKETS,
    "terms": _names,
    "shares": lambda value: all(map(_number, value)),
    "bounds": lambda value: len(value) == 2 and all(map(_number, value)) and value[0] <= value[1],
    "date_parts": lambda value: _names(value) and set(value) <= set(PARTS),
}
_ONLY_FOR = {
    "categories": "category",
    "buckets": "text",
    "terms": "text",
    "bounds": "date",
    "date_parts": "date",
}
_LABELS = {"names": _names, "type": lambda value: value in get_args(LabelType), "rest": _names}
_TABLE = {
    "columns": lambda value: isinstance(value, list),
    "target": lambda value: isinstance(value, dict),
    "labels": lambda value: isinstance(value, dict),
    "order": _names,
    "named": lambda value: isinstance(value, bool),
    "indices": _indices,
    "occurring": _rising,
    "effects": lambda value: isinstance(value, dict),
    "intervals": lambda value: bool(Intervals.from_json(value)),
    "usual": lambda value: isinstance(value, dict),
    "usual_scores": lambda value: bool(Histogram.from_json(value)),
    "focus": lambda value: type(value) is int and value in (0, 1),
    "threshold": lambda value: all(map(_number, value)) if isinstance(value, list) else _number(value),
}


def to_json(encoding: Encoding, labels: Labels, threshold: float | list[float], focus: int) -> dict[str, Any]:
    schema = encoding.schema
    indices = {}
    if schema.indices is not None:
        indices["indices"] = [schema.indices.span.start, schema.indices.span.stop]
        if not schema.indices.is_whole:
            indices["occurring"] = schema.indices.features.tolist()
    return {
        "columns": [_settings(column) | _settings(encoder) for column, encoder, _ in encoding.spans],
        "target": _settings(schema.target),
        "labels": _settings(labels),
        "order": list(schema.order),
        "named": schema.named,
        "threshold": threshold,
        **({} if focus else {"focus": focus}),
        **(
            {"usual": {name: own.to_json() for name, own in encoding.usual.items()}} if encoding.usual else {}
        ),
        **indices,
    }


def from_json(metadata: Any) -> tuple[Encoding, Labels, float | tuple[float, ...], int]:
    try:
        return _build(_checked(metadata, _TABLE))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"The model's description of its table is damaged, or comes from a newer release ({error!r}). "
            "Upgrade rosenblatt, or train the model again."
        ) from None


def _build(table: dict[str, Any]) -> tuple[Encoding, Labels, float | tuple[float, ...], int]:
    columns, encoders = [], []
    for entry in table["columns"]:
        settings = _checked(entry, _COLUMN | _ENCODER)
        column = Column(**{key: value for key, value in settings.items() if key in _COLUMN})
        encoder = Encoder(**{key: value for key, value in settings.items() if key in _ENCODER})
        misplaced = any(getattr(encoder, key) and column.kind != kind for key, kind in _ONLY_FOR.items())
        misplaced |= bool(column.limits) and column.kind != "number"
        if misplaced or (encoder.buckets and encoder.terms) or (encoder.date_parts and not encoder.bounds):
            raise ValueError(f"the encoding of {column.name}")
        columns.append(column)
        encoders.append(encoder)
    target, labels = (
        Column(**_checked(table["target"], _COLUMN)),
        Labels(**_checked(table["labels"], _LABELS)),
    )
    indices = _build_indices(table) if "indices" in table else None
    names = [column.name for column in (*columns, target)]
    if not _names(names) or not set(names) <= set(table["order"]) or bool(columns) == bool(indices):
        raise ValueError("the columns")
    if any(len(column.codes) != len(column.labels) for column in (*columns, target)):
        raise ValueError("the value labels")
    has_classes = len(labels.values) >= 2 and _names(list(labels.known)) and target.kind == "category"
    if not ((labels == QUANTITY and target.kind == "number") if labels.is_numeric else has_classes):
        raise ValueError("the labels")
    if "effects" in table:
        Effects.from_json(table["effects"], labels.is_numeric)
    schema = Schema(tuple(columns), target, table["order"], table["named"], indices)
    usual = {name: Histogram.from_json(own) for name, own in table.get("usual", {}).items()}
    categories = {own.name for own in columns if own.kind == "category"}
    if usual and (
        usual.keys() != set(names[:-1])
        or any(usual[name].cuts if name in categories else usual[name].levels for name in usual)
    ):
        raise ValueError("the histograms")
    return Encoding(schema, tuple(encoders), usual), labels, table["threshold"], table.get("focus", 1)


def _build_indices(table: dict[str, Any]) -> Indices:
    span, occurring = range(*table["indices"]), table.get("occurring")
    if occurring and not (occurring[0] in span and occurring[-1] in span):
        raise ValueError("occurring")
    return Indices(span, np.array(occurring, np.int64) if occurring else None)


def _settings(part: Column | Encoder | Labels) -> dict[str, Any]:
    given = {f.name: getattr(part, f.name) for f in fields(part) if getattr(part, f.name) != f.default}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}


def _checked(entry: Any, rules: dict[str, Any]) -> dict[str, Any]:
    for key, value in dict(entry).items():
        if key not in rules or not rules[key](value):
            raise ValueError(key)
    return {key: tuple(value) if isinstance(value, list) else value for key, value in dict(entry).items()}
