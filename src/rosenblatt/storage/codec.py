"""Python values as JSON plus named tensors. Decoding builds only the types named here, and runs no code.

JSON scalars and lists stand for themselves. Anything else is an object whose `type` says what it is.
"""

import datetime
import math
import operator
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import scipy

from rosenblatt.errors import InputError

Tensors = dict[str, np.ndarray]

MAX_UNPACKED_BYTES, MAX_UNPACKED_TIMES = 2**31, 100
"""A file's arrays may take so many bytes, or so many times its size. Masking saves a factor of 64 at most."""
_LARGE = 4096
_DATES: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date}


def encode(value: Any, name: str, tensors: Tensors) -> Any:
    """The JSON for `value`. Its numeric arrays go into `tensors`, under names that begin with `name`."""

    def parts(kind: str, items: Any) -> dict[str, Any]:
        return {"type": kind, "parts": {key: encode(part, f"{name}.{key}", tensors) for key, part in items}}

    if isinstance(value, np.generic) and value.dtype.kind not in "Mm":
        value = value.item()
    if (
        value is None
        or isinstance(value, bool | int | str)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    if isinstance(value, list | range) or hasattr(value, "to_list"):  # such as a frame's `columns`
        return [encode(item, f"{name}.{place}", tensors) for place, item in enumerate(value)]
    if is_dataclass(value):
        named = ((own.metadata.get("in_file", own.name), getattr(value, own.name)) for own in fields(value))
        return parts("fields", named)
    if hasattr(value, "_asdict"):
        return parts("fields", value._asdict().items())
    if isinstance(value, tuple):
        return parts("tuple", [("items", list(value))])
    if isinstance(value, dict) and all(isinstance(key, str) and key.isidentifier() for key in value):
        return parts("fields", value.items())
    if isinstance(value, dict):
        return parts("dict", [("keys", list(value)), ("values", list(value.values()))])
    if isinstance(value, float | Decimal):
        return parts("float" if isinstance(value, float) else "decimal", [("text", str(value))])
    if isinstance(value, bytes):
        return parts("bytes", [("hex", value.hex())])
    if isinstance(value, datetime.date):
        return parts(
            "datetime" if isinstance(value, datetime.datetime) else "date", [("text", value.isoformat())]
        )
    if isinstance(value, np.random.RandomState):
        return parts("random_state", [("state", value.get_state())])
    if scipy.sparse.issparse(value):
        value = value.tocsr()
        return parts("csr", ((key, getattr(value, key)) for key in ("data", "indices", "indptr", "shape")))
    if isinstance(value, np.ndarray | np.generic):
        array: Any = np.asarray(value)
        if value.dtype.names:
            return parts("records", ((column, array[column]) for column in value.dtype.names))
        if value.dtype.kind in "Mm":
            return parts("times", [("dtype", value.dtype.str), ("ticks", array.view(np.int64))])
        if value.dtype.kind not in "biuf":
            return parts("objects" if value.dtype == object else "strings", [("items", value.tolist())])
        # A word has weights only for the classes it met. `coef_` stays plain, for other programs to read.
        if name != "coef_" and array.size >= _LARGE and 4 * np.count_nonzero(array) < 3 * array.size:
            stored = array != 0
            return parts(
                "masked", [("shape", array.shape), ("bits", np.packbits(stored)), ("values", array[stored])]
            )
        tensors[name] = np.array(value, value.dtype.newbyteorder("="), order="C", copy=None)
        return {"type": "tensor", "parts": {"name": name}}
    raise InputError(
        f"Cannot save {name}: a model file cannot hold a {type(value).__name__}. Use numbers or text."
    )


class Allowance:
    """The memory that one file's arrays may still take, since a compact one states its own size."""

    def __init__(self, source: str, file_bytes: int) -> None:
        self._source, self._left = source, max(MAX_UNPACKED_BYTES, MAX_UNPACKED_TIMES * file_bytes)

    def take(self, shape: Sequence[int], item_bytes: int) -> None:
        self._left -= math.prod(max(operator.index(length), 1) for length in shape) * item_bytes
        if self._left < 0:
            raise InputError(
                f"{self._source} asks for more memory than a model file may: {MAX_UNPACKED_BYTES >> 30} GiB, "
                f"or {MAX_UNPACKED_TIMES} times its own size. Copy it again, or train again."
            )


def decode(stored: Any, tensors: Tensors, allowance: Allowance) -> Any:
    """Undo `encode`. Raises KeyError, TypeError or ValueError on anything that `encode` would not write."""
    if isinstance(stored, list):
        return [decode(item, tensors, allowance) for item in stored]
    if not isinstance(stored, dict):
        return stored
    parts = {key: decode(part, tensors, allowance) for key, part in dict(stored["parts"]).items()}
    match kind := stored["type"]:
        case "tensor":
            tensor = tensors[parts["name"]]
            allowance.take(tensor.shape, tensor.itemsize)  # it may be named many times, and copied each time
            return tensor
        case "tuple":
            return tuple(parts["items"])
        case "dict":
            return dict(zip(parts["keys"], parts["values"], strict=True))
        case "float":
            return float(parts["text"])
        case "decimal":
            return Decimal(parts["text"])
        case "bytes":
            return bytes.fromhex(parts["hex"])
        case "datetime" | "date":
            return _DATES[kind].fromisoformat(parts["text"])
        case "random_state":
            state = np.random.RandomState()
            state.set_state(parts["state"])
            return state
        case "csr":
            matrix = scipy.sparse.csr_array(
                (parts["data"], parts["indices"], parts["indptr"]), shape=parts["shape"]
            )
            matrix.check_format(full_check=True)
            return matrix
        case "masked":
            allowance.take(parts["shape"], parts["values"].itemsize)
            array = np.zeros(parts["shape"], parts["values"].dtype)
            array[np.unpackbits(parts["bits"], count=array.size).reshape(array.shape) > 0] = parts["values"]
            return array
        case "mostly_zeros":  # of format 1
            allowance.take(parts["shape"], parts["values"].itemsize)
            array = np.zeros(parts["shape"], parts["values"].dtype)
            array.flat[parts["places"]] = parts["values"]
            return array
        case "records":
            return np.rec.fromarrays(list(parts.values()), [(key, part.dtype) for key, part in parts.items()])
        case "times":
            return parts["ticks"].view(np.dtype(parts["dtype"]))[()]
        case "objects":
            return np.array(parts["items"], object)
        case "strings":  # each takes the room of the longest
            items = np.array(parts["items"], object)
            allowance.take(items.shape, 4 * max(map(len, items.flat), default=0))
            return np.array(parts["items"])
        case "fields" | "weights" | "column_stats" | "scaling":  # format 1 had the last three
            return parts
    raise ValueError(f"unknown type {kind!r}")
