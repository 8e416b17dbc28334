"""NumPy's `.npy` arrays and `.npz` archives. Pickles are never loaded."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from tokenize import TokenError

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, listed, override, quoted
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece
from rosenblatt.tables.read.formats.frames import damaged, from_array
from rosenblatt.tables.read.values import as_series
from rosenblatt.tables.table import Hints, Table, resolve

HAS_SHEETS = True
_SPLIT = re.compile(r"train|test|val(?!ue)|dev", re.IGNORECASE)
_LABELS = re.compile(r"(?:^|[\W_])y(?:$|[\W_]|train|test|val)|label|target", re.IGNORECASE)
_FAILURES = (ValueError, EOFError, MemoryError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error)


def recognises(file: File) -> bool:
    start = file.start
    return start.startswith(b"\x93NUMPY") or (start.startswith(b"PK\x03\x04") and b".npy" in start[:200])


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    yield partial(_read, file.content(), options, hints, file.source)


def _read(content: Callable[[], bytes], options: ReadOptions, hints: Hints, source: str) -> Table:
    try:
        loaded = np.load(io.BytesIO(content()), allow_pickle=False)
        arrays = None if isinstance(loaded, np.ndarray) else dict(loaded)
    except _FAILURES as error:
        raise damaged(source, "NumPy", error) from None
    return from_array(loaded, source) if arrays is None else _from_archive(arrays, options, hints, source)


def _from_archive(arrays: dict[str, np.ndarray], options: ReadOptions, hints: Hints, source: str) -> Table:
    """One matrix, with each vector that goes with it as one more column."""
    if {"format", "shape", "data"} <= set(arrays):
        raise InputError(
            f"{source} is a matrix from scipy.sparse.save_npz, which has no place for labels. Save it in the "
            "LIBSVM format, as sklearn.datasets.dump_svmlight_file does."
        )
    chosen = _choose_matrix(arrays, options.sheet, source)
    rows, *shape = arrays[chosen].shape
    table = from_array(arrays[chosen].reshape(rows, math.prod(shape)), source)
    # y2 goes with x2, and Yte with Xte.
    owners = {re.sub("x", "y", name.lower(), count=1): name for name in arrays if "x" in name.lower()}
    partners = [
        name
        for name, array in arrays.items()
        if name != chosen
        and (np.shape(array)[:1] == (rows,) or np.shape(array) == (1, rows))
        and (
            name in hints.names
            or (owners.get(name.lower(), chosen) == chosen and _split_of(name) in (_split_of(chosen), ""))
        )
    ]
    vectors = [name for name in partners if arrays[name].size == rows]
    labels = [name for name in partners if _LABELS.search(name) or name.lower() in owners]
    if labels and set(labels).isdisjoint(vectors) and not hints.every_row:
        raise InputError(
            f"{source}: {quoted(labels[0])} has shape {arrays[labels[0]].shape}, so several labels a row. "
            "Save one for each row; if they are one-hot, take their argmax."
        )
    return replace(
        table,
        cells=table.cells.with_columns(as_series(arrays[name].ravel()).alias(name) for name in vectors),
        notices=(Message(f"{source}: the arrays {listed([chosen, *vectors])}", override("sheet"), "."),),
        roles={name: "target" for name in labels if name in vectors and name != vectors[-1]},
    )


def _choose_matrix(arrays: dict[str, np.ndarray], wanted: str | int | None, source: str) -> str:
    """By default the one for training, or else the longest."""
    matrices = [name for name, array in arrays.items() if np.ndim(array) >= 2]

    def merit(name: str) -> tuple[bool, bool, int, bool]:
        array = arrays[name]
        return not _LABELS.search(name), _split_of(name) == "train", len(array), array.size > len(array)

    chosen = max(matrices, key=merit, default=None) if wanted is None else resolve(wanted, matrices)
    if chosen is None:
        cure = Setting("sheet", ...)
        raise InputError(f"{source} holds {listed(arrays)}. Name a matrix among them with ", cure, ".")
    return chosen


def _split_of(name: str) -> str:
    return found[0].lower() if (found := _SPLIT.search(name)) else ""
