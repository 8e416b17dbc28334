"""The registry of file formats. A format is a module here, as `Format` describes, named in `FORMATS`."""

import importlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting

if TYPE_CHECKING:
    from rosenblatt.tables.options import ReadOptions
    from rosenblatt.tables.read.files import File
    from rosenblatt.tables.table import Hints, Table

Piece = Callable[[], "Table"]

BINARY_FORMATS = ("parquet", "numpy", "excel", "stats")
FORMATS = (*BINARY_FORMATS, "jsonl", "arff", "fasttext", "libsvm", "csv")
"""In the order in which they are tried. The last takes any text."""


class Format(Protocol):
    """A module that reads one kind of file. It may set `HAS_SHEETS` if it takes the `sheet` option."""

    def recognises(self, file: "File") -> bool:
        """Judge by `file.start` or, for text, by `file.text.first_lines()`."""

    def pieces(self, file: "File", options: "ReadOptions", hints: "Hints") -> Iterator[Piece]:
        """Yield functions that can be pickled. Each reads a table, whose ledger accounts for its lines."""


def format_of(file: "File", options: "ReadOptions") -> Format:
    if options.format not in (None, *FORMATS):
        raise InputError(Setting("format"), f" must be one of {', '.join(map(repr, FORMATS))}.")
    likely = FORMATS if options.separator is None else (*BINARY_FORMATS, "csv")
    recognised = (format for format in map(_module, likely) if format.recognises(file))
    found = _module(options.format) if options.format else next(recognised)
    if options.sheet is not None and not getattr(found, "HAS_SHEETS", False):
        cure = Setting("sheet")
        raise InputError(f"{file.source} is not a workbook, so it has no sheets. Leave out ", cure, ".")
    return found


def _module(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")
