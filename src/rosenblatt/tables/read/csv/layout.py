"""Guess the layout of delimited text from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, override, quoted
from rosenblatt.tables.options import SEPARATOR_NAMES, ReadOptions
from rosenblatt.tables.parse.numbers import looks_numeric, shows_mark
from rosenblatt.tables.parse.references import split_lists
from rosenblatt.tables.read.csv.dialect import guess_dialect
from rosenblatt.tables.read.csv.escaping import unescaped
from rosenblatt.tables.read.csv.records import Dialect, Record, split_records
from rosenblatt.tables.read.first_row import Row
from rosenblatt.tables.read.preamble import Preamble, find_preamble
from rosenblatt.tables.read.text import Text
from rosenblatt.tables.read.trimming import Trimming, without_thin_end
from rosenblatt.tables.table import Description, Hints, Role, check_width, column_names, resolve

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?|")
FEWEST_LABELS = 20

NumberTypes = dict[str, type[int] | type[float]]


@dataclass(frozen=True)
class Layout:
    """All that is needed to cut any span of a file into rows."""

    dialect: Dialect
    names: tuple[str, ...]
    named: bool
    needed: int
    """The fewest cells that a row may have: columns with no name and no values can be left off."""
    first_line: int
    """The line on which the rows begin, counted from 1."""
    numeric: NumberTypes
    """Columns that can be parsed as numbers straight away, since their spelling does not matter."""
    trimming: Trimming
    labels: Counter[str] | None
    """The last column's values in the first rows, if they are few. They show up one that was cut short."""
    roles: dict[str, Role]
    notices: tuple[str, ...]
    with_apostrophe: tuple[str, ...] = ()
    """The model's labels and categories that start with one, which is then no escape."""


def guess_layout(text: Text, options: ReadOptions, hints: Hints) -> Layout:
    """This leaves `text` at the first line that was not skipped on request."""
    text.skip(options.skip or 0)
    lines, source, guessing = text.first_lines(), text.source, options
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\W*', lines[0])):
        guessing = replace(options, separator=options.separator or declared[1])
        text.skip(1)
        lines = lines[1:]
    dialect = guess_dialect(lines, guessing, hints)
    records = [record for record in split_records(lines, dialect, text.line) if record.cells]
    check_width(max((len(record.cells) for record in records), default=0), source)
    heading = find_preamble(records, options, hints, source)
    rows = [record.cells for record in heading.body]
    width = Counter(map(len, without_thin_end(rows) or [heading.header or records[0].cells])).most_common(1)[
        0
    ][0]
    header = [] if heading.header is None else _fit_header(heading, width, dialect, source)
    names, renamed = column_names(unescaped(pl.Series(header or [""] * width), hints.names), source)
    named_width = max((j + 1 for j, cell in enumerate(header) if cell), default=0)
    used_width = max((j + 1 for row in rows[:50] for j, cell in enumerate(row) if cell), default=0)
    rows = [row[: len(names)] for row in rows if len(row) >= len(names)]
    labels = Counter(row[-1] for row in rows[:-1])
    roles = {names[j]: role for j, role in heading.roles.items() if j < len(names)}
    hints = replace(hints, verbatim=(*hints.verbatim, *roles))
    has_labels = not hints.names and labels.total() >= max(FEWEST_LABELS - 1, 5 * len(labels))
    return Layout(
        dialect=dialect,
        names=tuple(names),
        named=bool(header),
        needed=named_width or min(width, used_width),
        first_line=max(heading.first_line, text.line),
        numeric=_plainly_numeric(rows, names, dialect.separator, options, hints),
        trimming=Trimming.of(header, rows, hints.every_row),
        labels=labels if has_labels else None,
        roles=roles,
        with_apostrophe=tuple(value for value in hints.values if value.startswith("'")),
        notices=(_description(text, dialect, options, heading), *heading.notices, *renamed),
    )


def _description(text: Text, dialect: Dialect, options: ReadOptions, heading: Preamble) -> Description:
    word = next((name for name, mark in SEPARATOR_NAMES.items() if mark == dialect.separator), None)
    cut = f"{word or repr(dialect.separator)}-separated" if dialect.separator else "one column"
    quoting = {"'": "single quotes around cells", "": "quotation marks as text"}.get(dialect.quote)
    return Description(
        f"{text.source}: {text.encoding_name} text",
        override("encoding"),
        f", {cut}",
        override("separator"),
        Message(f", {quoting}", override("quote")) if quoting and options.quote is None else "",
        ", ",
        heading.description,
        ".",
    )


def _fit_header(heading: Preamble, width: int, dialect: Dialect, source: str) -> Row:
    """The header, with a cell for each of the rows' cells."""
    header, rows = heading.header or [], [record.cells for record in heading.body]
    if dialect.separator == " " and header[0] == "#" and len(header) == width + 1:
        return header[1:]
    if len(header) != width - 1 or len(rows) < 2 or not any(row[-1].strip() for row in rows):
        return header
    if _starts_with_row_names(rows) or _starts_with_the_only_words(rows):
        return ["", *header]
    raise _short_header(heading.body[0], header, source)


def _starts_with_row_names(rows: Sequence[Row]) -> bool:
    """R leaves them without a heading."""
    firsts = {row[0] for row in rows}
    return len(firsts) == len(rows) and all(cell.isdecimal() or not looks_numeric(cell) for cell in firsts)


def _starts_with_the_only_words(rows: Sequence[Row]) -> bool:
    """The names are then those of the measurements, and the label has none."""
    return not any(looks_numeric(row[0]) for row in rows) and all(map(looks_numeric, rows[0][1:]))


def _short_header(record: Record, header: Row, source: str) -> InputError:
    return InputError(
        f"{source}: the header has {counted(len(header), 'name')}, from {quoted(header[0])}, but line "
        f"{record.line} and the others have {len(header) + 1:,} cells. Add the missing name, or pass ",
        Setting("skip", record.line - 1),
        " to do without names.",
    )


def _plainly_numeric(
    rows: Sequence[Row], names: Sequence[str], separator: str, options: ReadOptions, hints: Hints
) -> NumberTypes:
    if options.decimal == ",":
        return {}
    known = set(names)
    verbatim = {
        names[-1],
        *(ref if ref in known else resolve(ref, names) for ref in split_lists(hints.verbatim, names)),
    }
    numeric: NumberTypes = {}
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        if name in verbatim or not any(cells) or not all(map(_PLAIN_NUMBER.fullmatch, cells)):
            continue
        if re.fullmatch(r"[\d-]*", "".join(cells)):
            numeric[name] = int
        # Away from comma-separated files 1.234 may be a thousand, unless the column shows otherwise.
        elif separator == "," or any(shows_mark(cell, ".") for cell in cells):
            numeric[name] = float
    return numeric
