"""Delimited text. `read.csv` guesses the layout and cuts the cells."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.tables.ledger import Ledger
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.parse.cells import MISSING
from rosenblatt.tables.parse.numbers import looks_numeric
from rosenblatt.tables.read.csv.cutting import cut_any, cut_regular
from rosenblatt.tables.read.csv.escaping import unescaped
from rosenblatt.tables.read.csv.layout import Layout, guess_layout
from rosenblatt.tables.read.csv.records import end_of_records
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece
from rosenblatt.tables.read.text import Span
from rosenblatt.tables.table import Hints, Table

LAST_ROWS = 1_000
# A label, perhaps a weight and a tag, then a bar with a namespace or with a feature such as len:6.
_VOWPAL_WABBIT = re.compile(
    r"[-+]?\d[\d.:, ]*(?:'?\w+)? ?(?:(?<= )\|\w+ [^|\s]|\|\w* [^|]*[^\W\d]\w*:[-.\d])"
)


def recognises(file: File) -> bool:
    """Any text will do, but for a format that would be cut into nonsense."""
    lines = [line for line in file.text.first_lines()[:20] if line.strip()]
    if lines and all(map(_VOWPAL_WABBIT.match, lines)):
        raise InputError(
            f"{file.source} is in Vowpal Wabbit's format, which cannot be read. Save it as LIBSVM or CSV or, "
            "if it is delimited text, pass ",
            Setting("format", "csv"),
            ".",
        )
    return True


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    text = file.text
    layout = guess_layout(text, options, hints)
    text.skip(layout.first_line - text.line)
    for span in text.spans(file.piece_bytes, partial(end_of_records, layout.dialect)):
        yield partial(_read, span, layout)


def _read(span: Span, layout: Layout) -> Table:
    cut = cut_regular(span, layout) or cut_any(span, layout)
    above = range(1, span.first_line if span.first_line == layout.first_line else 1)
    table = Table(
        span.source,
        cut.cells,
        cut.lines,
        "csv",
        cut.ledger + Ledger(len(above)).without("heading", above),
        "line",
        named=layout.named,
        separator=layout.dialect.separator,
        notices=layout.notices,
        roles=layout.roles,
        ends_file=span.is_last,
    )
    trimmed = layout.trimming.apply(table, cut.short)
    for line, error in cut.short.items():
        if line in trimmed.lines:
            raise error
    if not span.ends_in_line_break and len(table):
        _check_last_label(table, layout)
    return layout.trimming.with_sums(_with_numbers(_unescaped(trimmed, layout), layout))


def _unescaped(table: Table, layout: Layout) -> Table:
    texts = (column for column in table.cells if column.dtype == pl.String)
    changed = [new for old in texts if (new := unescaped(old, layout.with_apostrophe)) is not old]
    return replace(table, cells=table.cells.with_columns(changed)) if changed else table


def _with_numbers(table: Table, layout: Layout) -> Table:
    """Type each column that is plainly numeric, so that a word in one does not change how another is read."""
    typed = []
    for column in table.cells:
        if column.dtype == pl.String and (planned := layout.numeric.get(column.name)):
            text = column.str.strip_chars()
            present = (~text.is_in(MISSING)).sum()
            # Away from comma-separated files, 1.234 among whole numbers may be a thousand.
            for dtype in (planned, float) if layout.dialect.separator == "," else (planned,):
                if (numbers := text.cast(dtype, strict=False)).count() >= present:
                    typed.append(numbers)
                    break
    return replace(table, cells=table.cells.with_columns(typed)) if typed else table


def _check_last_label(table: Table, layout: Layout) -> None:
    """Refuse a file that stops part of the way through one of its few labels."""
    column = table.cells.to_series(-1)
    last = column[-1]
    if layout.labels is None or not last or looks_numeric(last.strip()):
        return
    # In a sorted file, the last class is not among the first rows.
    labels = layout.labels + Counter(column[:-1].tail(LAST_ROWS))
    whole = [label for label in labels.elements() if label and label.startswith(last)]
    if last not in labels and len(whole) >= 3:
        raise InputError(
            f"{table.place(-1, column.name)}: the file stops at {quoted(last)}, which looks like a truncated "
            f"{quoted(whole[0])}. Fetch it again or, if it is whole, end it with a line break."
        )
