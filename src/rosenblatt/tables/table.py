"""A table as it was read: cells, the names of the columns, and where each row came from."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, listed, quoted
from rosenblatt.tables import limits
from rosenblatt.tables.ledger import Ledger, Reason
from rosenblatt.tables.options import ColumnRef, ReadOptions
from rosenblatt.tables.parse.indices import Indices


@dataclass(frozen=True)
class Hints:
    """What the caller knows before a file is read."""

    verbatim: Sequence[ColumnRef] = ()
    """Columns whose spelling matters, which must not be parsed as numbers while reading."""
    names: Sequence[str] = ()
    """The columns that a model needs."""
    values: frozenset[str] = frozenset()
    """Labels and categories that the model knows: a row that holds one is not a header."""
    every_row: bool = False
    """Each record needs its prediction, so none is left out as blank or as totals."""


Role = Literal["target", "drop", "categorical", "text"]


class Description(Message):
    """The notice that says how a file is laid out. Every file has one, so it is no cause for a warning."""


@dataclass(frozen=True)
class Sums:
    """What tells whether the last row of a file adds up the others. See `read.trimming`."""

    columns: np.ndarray | float = 0.0
    """The sums of the columns of numbers, over a piece's rows but for the `total`."""
    total: np.ndarray | None = None
    """The numbers in the file's last row, if that is called a total."""


@dataclass(frozen=True)
class Table:
    """Cells that have been read, but not yet given a meaning.

    Attributes
    ----------
    source : str
        The name to use in messages.
    cells : polars.DataFrame
        Text as it was typed, or values where the source has types or the column is plainly numeric.
    lines : ndarray
        Each row's line in the file, or its row number in a source without lines. Both count from 1.
    notices : tuple of str
        What was guessed, and what was left out.
    ledger : Ledger
        How many lines the source has, and why those that are not rows were left out.
    """

    source: str
    cells: pl.DataFrame
    lines: np.ndarray
    format: str
    ledger: Ledger
    line_word: Literal["line", "row"] = "row"
    named: bool = True
    separator: str = ""
    sparse: Any = None
    """A CSR matrix of features, beside which `cells` holds only the labels."""
    options: ReadOptions = field(default_factory=ReadOptions)
    notices: tuple[str, ...] = ()
    origins: np.ndarray | None = None
    """In a table from several files, the file that each row came from."""
    roles: dict[str, Role] = field(default_factory=dict)
    """What the file itself says that some columns are for."""
    nested: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a column of objects or lists, the columns that it was spread over."""
    numbers: dict[str, pl.Series] = field(default_factory=dict)
    """For some columns, the number that each cell is stored as, or null: a number among texts, the code under
    a label, or the count under a date. Such a cell is never parsed for its number."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column, the label of each code. The cells are an Enum of labels if all have one, or else codes."""
    keys: dict[int, str] = field(default_factory=dict)
    """The columns that a data frame labels with whole numbers."""
    ends_file: bool = True
    """False for a piece that more of its file follows."""
    sums: Sums = Sums()
    is_sample: bool = False
    """True for rows from all along a large input, to guess from."""
    is_piece: bool = False
    """True if the rows may be any part of the input, so that a message must not depend on the others."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        return self.cells.columns

    @property
    def has_types(self) -> bool:
        """Whether the source declares what each column holds. In a sheet, a cell is text by accident."""
        return self.format in ("frame", "parquet", "jsonl", "stats", "arff")

    @property
    def indices(self) -> Indices | None:
        """The feature indices of a sparse table."""
        return None if self.sparse is None else Indices.of(self.sparse)

    def file_of(self, row: int) -> str:
        return self.source if self.origins is None else self.origins[row]

    def place(self, row: int, column: str) -> str:
        return f"{self.file_of(row)}, {self.line_word} {self.lines[row]}, column {quoted(column)}"

    def filter(self, keep: np.ndarray) -> Self:
        sparse = None if self.sparse is None else self.sparse[keep]
        origins = None if self.origins is None else self.origins[keep]
        numbers = {name: own.filter(keep) for name, own in self.numbers.items()}
        cells, lines = self.cells.filter(keep), self.lines[keep]
        return replace(self, cells=cells, lines=lines, sparse=sparse, origins=origins, numbers=numbers)

    def renamed(self, names: Mapping[str, str | None]) -> Self:
        """Only these columns, each new name standing for an old one or, with None, for empty cells."""
        cells = [
            pl.repeat(None, len(self), dtype=pl.String, eager=True) if old is None else self.cells[old]
            for old in names.values()
        ]
        return replace(
            self,
            cells=pl.DataFrame(list(map(pl.Series.alias, cells, names))),
            numbers={new: self.numbers[old].alias(new) for new, old in names.items() if old in self.numbers},
            value_labels={
                new: self.value_labels[old] for new, old in names.items() if old in self.value_labels
            },
        )

    def unparsed(self, name: str) -> pl.Series:
        """A column with null where a cell is stored as a number."""
        cells, stored = self.cells[name], self.numbers.get(name)
        return cells if stored is None else cells.cast(pl.String).set(stored.is_not_null(), None)

    def codes(self, name: str) -> pl.Series:
        """A column with codes in place of any value labels."""
        cells = self.cells[name]
        if name not in self.value_labels or cells.dtype != pl.Enum:
            return cells
        if name in self.numbers:
            return self.numbers[name]
        return cells.cast(pl.String).replace({label: code for code, label in self.value_labels[name].items()})

    def leave_out(self, rows: np.ndarray, reason: Reason) -> Self:
        """Remove the rows at these positions, and enter them in the ledger."""
        if not len(rows):
            return self
        keep = np.ones(len(self), dtype=bool)
        keep[rows] = False
        return replace(self.filter(keep), ledger=self.ledger.without(reason, self.lines[rows]))

    def find_all(self, ref: ColumnRef) -> tuple[str, ...]:
        """Like `find`, but a column of objects or lists stands for all that it was spread over."""
        return self.nested.get(str(ref)) or (self.find(ref),)

    def find(self, ref: ColumnRef) -> str:
        """The name of the column that the user means."""
        if (name := self.keys.get(ref) or resolve(ref, self.names)) is not None:  # type: ignore[arg-type]
            return name
        if str(ref).isdecimal() or not self.named:
            cure = f"Give a position from 1 to {len(self.names)}"
            if not self.named and self.format in ("csv", "excel"):
                cure = Message(cure, ", or pass ", Setting("header", True), " if the first row holds names")
        elif close := difflib.get_close_matches(str(ref), self.names, 1):
            cure = f"The closest is {quoted(close[0])}, among {listed(self.names, 20)}"
        else:
            cure = f"Its columns are {listed(self.names, 20)}"
        raise InputError(f"{self.source} has no column {quoted(ref)}. ", cure, ".")


def name_key(name: str) -> str:
    """What is left of a name without letter case and the marks between its words."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def resolve(ref: ColumnRef, names: Sequence[str]) -> str | None:
    """Look a column up by its name, then by its position, then by the one name that is nearly it."""
    if ref in names:
        return str(ref)
    if str(ref).isdecimal():
        return names[int(ref) - 1] if 1 <= int(ref) <= len(names) else None
    key = name_key(str(ref))
    near = [name for name in names if name_key(name) == key]
    return near[0] if len(near) == 1 else None


def default_name(position: int) -> str:
    return f"column_{position + 1}"


def column_names(header: Iterable[object], source: str) -> tuple[list[str], list[str]]:
    """Tidy, distinct names for the cells of a header, and a notice if some were repeated."""
    given = [" ".join(unicodedata.normalize("NFC", str(cell)).split()) for cell in header]
    # Polars would take ^name$ for a pattern.
    given = [f"{name}_" if name.startswith("^") and name.endswith("$") else name for name in given]
    check_width(len(given), source)
    reserved, renamed = set(given), []
    names: dict[str, None] = {}
    for position, cell in enumerate(given):
        name = stem = cell or default_name(position)
        copy = 1
        while name in names or (name != cell and name in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
        if cell and name != cell:
            renamed.append(name)
    notice = f"{source}: some columns share a name, so the later ones are called {listed(renamed)}."
    return list(names), [notice] if renamed else []


def check_width(columns: int, source: str) -> None:
    if columns > limits.MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
            "Save wide, sparse data in the LIBSVM format."
        )
