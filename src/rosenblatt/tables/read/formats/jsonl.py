"""JSON Lines, and a JSON array of objects."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import listed
from rosenblatt.tables import limits
from rosenblatt.tables.ledger import Ledger
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece
from rosenblatt.tables.read.formats.frames import check_sparseness, damaged, from_columns, from_rows
from rosenblatt.tables.read.text import Span
from rosenblatt.tables.table import Hints, Table

_STRING_OR_NAN = re.compile(rb'("(?:[^"\\\n]|\\.)*+")|NaN')


def recognises(file: File) -> bool:
    start = "\n".join([line for line in file.text.first_lines() if line.strip()][:3]).lstrip()
    return re.search(r'\A\[\s*\[[^]]*\]\s*,\s*\[|^\[?\s*\{\s*"[^"]*"\s*:', start, re.MULTILINE) is not None


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    """A later row may bring a new key, so the columns are known only at the end of the file."""
    yield partial(_read, file.text.whole(), hints.every_row)


def _read(span: Span, to_predict: bool) -> Table:
    source, text = span.source, span.decoded()
    n_values = _check_depth(text.encode(), source)
    is_array = text.lstrip().startswith("[")
    lines = _array_as_lines(text, source) if is_array else text.split("\n")[: span.n_lines]
    filled = np.array([bool(line.strip()) for line in lines], bool)
    data = "\n".join(line for line in lines if line.strip()).encode()
    if b"NaN" in data:  # not JSON, but Python writes it
        data = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", data)
    try:
        table = _columns(data, int(filled.sum()), n_values, source)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        if bad := _bad_line(lines, source):
            raise bad from None
        # Polars takes no true among numbers, and no whole number past 64 bits.
        table = from_rows([json.loads(line) for line in lines if line.strip()], source, "jsonl")
    if len(table) != filled.sum():
        raise _bad_line(lines, source) or damaged(source, "JSON Lines", "not one object on each line")
    if len(table) == 1 and not to_predict and all(map(_is_nested, json.loads(data).values())):
        raise InputError(
            f"{source} is one JSON object, with {listed(json.loads(data))}. Save an object for each row, as "
            'pandas does with to_json(orient="records").'
        )
    return replace(
        table,
        lines=np.flatnonzero(filled) + 1,
        line_word="row" if is_array else "line",
        ledger=Ledger(len(lines)).without("blank", np.flatnonzero(~filled) + 1),
    )


def _columns(data: bytes, n_rows: int, n_values: int, source: str) -> Table:
    schema = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
    check_sparseness(n_rows, sum(map(_count_keys, schema.dtypes())), n_values, source)
    frame = pl.read_ndjson(data, schema=schema)
    table = from_columns(frame.columns, frame.get_columns(), source, "jsonl")
    # Polars spells out a number that stands among strings. Asked for numbers, it gives just those.
    texts = [
        own.name for own in table.cells if own.dtype == pl.String and own.cast(float, strict=False).count()
    ]
    if not texts:
        return table
    frame = pl.read_ndjson(data, schema={k: _for_numbers(v) for k, v in schema.items()}, ignore_errors=True)
    found = from_columns(frame.columns, frame.get_columns(), source).cells
    return replace(table, numbers={name: found[name] for name in texts if found[name].count()})


def _for_numbers(dtype: Any) -> Any:
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _for_numbers(field.dtype) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(_for_numbers(dtype.inner))
    return pl.Float64 if dtype == pl.String else dtype


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _check_depth(data: bytes, source: str) -> int:
    """Refuse what would exhaust a parser's stack. Return the number of values that have a key."""
    codes = np.frombuffer(data.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    marks = codes[np.isin(np.arange(256), list(b'"{}[]:'))[codes]]
    marks = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    steps = np.isin(marks, list(b"{[")).astype(np.int8) - np.isin(marks, list(b"}]"))
    if steps.cumsum(dtype=np.int32).max(initial=0) > limits.MAX_DEPTH:
        raise InputError(
            f"{source} nests objects more than {limits.MAX_DEPTH} deep, the limit, or does not close them. "
            "Save a flat table."
        )
    return int(np.count_nonzero(marks == ord(":")))


def _count_keys(dtype: object) -> int:
    if isinstance(dtype, pl.Struct):
        return 1 + sum(_count_keys(field.dtype) for field in dtype.fields)
    return _count_keys(dtype.inner) if isinstance(dtype, pl.List) else 1


def _array_as_lines(text: str, source: str) -> list[str]:
    try:
        return [json.dumps(item) for item in json.loads(text)]
    except ValueError as error:
        raise damaged(source, "JSON", error) from None


def _bad_line(lines: list[str], source: str) -> InputError | None:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and not isinstance(json.loads(line, parse_constant=_nan_only), dict):
                raise ValueError("it is another kind of value")
        except ValueError:
            return InputError(
                f"{source}, line {number} is not a whole JSON object. "
                "Write one object on each line, with finite numbers; the file may be truncated."
            )
    return None


def _nan_only(constant: str) -> None:
    if constant != "NaN":
        raise ValueError(constant)
