"""Any input as a series of pieces, each a table small enough for memory.

A piece is a function that reads its table, so that it can be sent to a worker and run there.
"""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.tables import limits
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.parse.references import split_lists
from rosenblatt.tables.read.files import Keeping, Piped, open_file, source_name
from rosenblatt.tables.read.formats import Piece, format_of
from rosenblatt.tables.read.formats.frames import from_columns, from_memory
from rosenblatt.tables.table import Hints, Table

PIECE_BYTES = 16 * 2**20
EXAMPLE_PREFIX = "example:"
_NOT_TABLES = (".safetensors", ".checkpoint", ".md", ".html")


def is_path(data: Any) -> bool:
    """Whether `data` names a file, a folder, a pattern or standard input."""
    return isinstance(data, os.PathLike) or (isinstance(data, str) and not data.startswith(EXAMPLE_PREFIX))


def files_of(data: Any) -> list[str]:
    """The files that `data` names, so that no output is allowed to replace one."""
    # Standard input may be redirected from a file.
    return (
        ["/dev/stdin" if path == "-" else path for path in _paths(os.fspath(data))] if is_path(data) else []
    )


def read_pieces(data: Any, options: ReadOptions, hints: Hints, keeping: Keeping) -> Iterator[Piece]:
    """Each file's tables must go through `reading.FileAccount` in this order."""
    if isinstance(data, Piped):
        files: dict[str | Piped, dict[str, str]] = {data: {}}
    elif is_path(data):
        given = os.fspath(data)
        paths = _paths(given)
        files = {path: _folder_keys(path, given) for path in paths}
        if keeping == "all":
            limits.check_size(
                sum(Path(p).stat().st_size for p in paths if Path(p).is_file()), source_name(given)
            )
    else:
        yield partial(
            _finished, partial(_read_example if isinstance(data, str) else from_memory, data), options
        )
        return
    for path, keys in files.items():
        with open_file(path, options.encoding, PIECE_BYTES, keeping) as file:
            for piece in format_of(file, options).pieces(file, options, hints):
                if len(files) > 1 and not hints.names:
                    hints = _for_later_files(piece(), hints)
                yield partial(_finished, piece, options, keys)


def _paths(path: str) -> list[str]:
    """One file, those in and below a folder, or those that match a pattern."""
    if path != "-" and Path(path).is_dir():
        found = [
            str(file)
            for file in Path(path).rglob("*")
            if file.suffix not in _NOT_TABLES
            and not any(part[0] in "._" for part in file.relative_to(path).parts)
        ]
    elif not Path(path).exists() and glob.has_magic(path):
        found = glob.glob(path, recursive=True)  # noqa: PTH207
    else:
        return [path]
    if not (files := sorted(file for file in found if Path(file).is_file() and Path(file).stat().st_size)):
        raise InputError(f"{source_name(path)} does not exist, or has no file with anything in it.")
    return files


def _for_later_files(first: Table, hints: Hints) -> Hints:
    """Later files may or may not repeat the header. The first one's names tell which."""
    spelled = [
        first.names.index(str(ref)) + 1
        for ref in split_lists(hints.verbatim, first.names)
        if ref in first.names
    ]
    return replace(hints, verbatim=(*hints.verbatim, *spelled), names=first.names)


def _folder_keys(path: str, given: str) -> dict[str, str]:
    """Spark and its kin keep a column in folder names such as `year=2024`, and not in the files."""
    if path == given:
        return {}
    folders = Path(path).relative_to(given if Path(given).is_dir() else Path(path).anchor).parts[:-1]
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}


def _finished(piece: Piece, options: ReadOptions, keys: dict[str, str] | None = None) -> Table:
    table = piece()
    added = {name: value for name, value in (keys or {}).items() if table.named and name not in table.names}
    if not added:
        return replace(table, options=options)
    # They go first, since the target is by default the last column.
    cells = table.cells.select(*(pl.lit(value).alias(name) for name, value in added.items()), pl.all())
    # A folder's name has no type, so its digits are a number even beside columns that have one.
    whole = [name for name, value in added.items() if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})", value)]
    numbers = table.numbers | {name: cells[name].cast(pl.Float64) for name in whole}
    return replace(table, cells=cells, numbers=numbers, options=options)


def _read_example(name: str) -> Table:
    from rosenblatt.datasets import example

    dataset = example(name.removeprefix(EXAMPLE_PREFIX))
    columns = [*map(pl.Series, dataset.X.T), pl.Series(dataset.y.tolist())]
    return from_columns([*dataset.feature_names, dataset.target_name], columns, name)
