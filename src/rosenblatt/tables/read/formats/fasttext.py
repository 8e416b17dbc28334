"""fastText's training files: a text on each line, with its label among the words as `__label__NAME`."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from rosenblatt.messages import override
from rosenblatt.tables.ledger import Ledger
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.parse.numbers import looks_numeric
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece, csv
from rosenblatt.tables.read.formats.libsvm import several_labels
from rosenblatt.tables.read.text import Span
from rosenblatt.tables.table import Description, Hints, Table

PREFIX = "__label__"
_LABEL = rf"(?:^|\s){PREFIX}\S+"


def recognises(file: File) -> bool:
    lines = [line for line in file.text.first_lines()[:100] if line.strip()]
    return bool(lines) and _is_labelled_text(lines[0]) and 2 * sum(map(_is_labelled_text, lines)) > len(lines)


def _is_labelled_text(line: str) -> bool:
    """With a comma beside it, or a tab and then a number or several cells, a label is part of a table."""
    text = re.sub(_LABEL, "", line).strip()
    is_table = "\t" in line and ("\t" in text or looks_numeric(text))
    return not is_table and re.search(rf"(?:^|\s){PREFIX}[^\s,;]+(?:\s|$)", line) is not None


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    if options.format is None and any(value.startswith(PREFIX) for value in hints.values):
        yield from csv.pieces(file, options, hints)  # the model learned from such a file as a table
        return
    for span in file.text.spans(file.piece_bytes):
        yield partial(_read, span, hints.every_row)


def _read(span: Span, ignore_labels: bool) -> Table:
    raw = pl.Series(span.lines(), dtype=pl.String).str.strip_chars()
    numbers, filled = span.first_line + np.arange(len(raw)), (raw != "").to_numpy()
    raw, lines = raw.filter(filled), numbers[filled]
    labels = raw.str.extract_all(_LABEL)
    if not ignore_labels and len(several := (labels.list.len() > 1).arg_true()):
        raise several_labels(f"{span.source}, line {lines[several[0]]}", "".join(labels[several[0]]).strip())
    cells = {
        "text": raw.str.replace_all(_LABEL, "").str.strip_chars(),
        "label": labels.list.first().str.strip_chars().str.strip_prefix(PREFIX),
    }
    return Table(
        span.source,
        pl.DataFrame(cells),
        lines,
        "fasttext",
        Ledger(span.n_lines).without("blank", numbers[~filled]),
        "line",
        notices=(Description(f"{span.source}: fastText data", override("format"), "."),),
        roles={"text": "text"},
        ends_file=span.is_last,
    )
