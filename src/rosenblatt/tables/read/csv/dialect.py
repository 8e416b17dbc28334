"""Guess the separator of delimited text, and whether its quotation marks quote."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, mode

from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.parse.numbers import looks_numeric
from rosenblatt.tables.read.csv.records import Dialect, Record, end_of_records, split_records
from rosenblatt.tables.read.first_row import known_names
from rosenblatt.tables.table import Hints, name_key

# In order of preference: a comma or a space is the likeliest to be part of a cell.
SEPARATORS = ("\t", ";", "|", ",", " ")
ALWAYS_QUOTED = (",", ";")
"""These files follow RFC 4180. Those with other separators are as often written with no quoting at all."""


def guess_dialect(lines: Sequence[str], options: ReadOptions, hints: Hints) -> Dialect:
    separator = options.separator
    if separator is None:
        separator = _guess_separator(lines, '"' if options.quote is None else options.quote, hints)
    quote = options.quote
    if quote is None:
        quote = "'" if _has_single_quotes(lines, separator, hints) else '"'
    if _has_backslashes(lines, escaping := Dialect(separator, quote, trusted=True, backslashes=True)):
        return escaping
    if options.quote is not None or quote == "'":
        return Dialect(separator, quote, trusted=options.quote is not None)
    if separator in ALWAYS_QUOTED:
        return Dialect(separator, trusted=True)
    quoted, literal = _signs_of_quoting(lines, Dialect(separator))
    if literal and not quoted:
        return Dialect(separator, "")
    return Dialect(separator, trusted=not separator or (quoted and not literal))


def _has_single_quotes(lines: Sequence[str], separator: str, hints: Hints) -> bool:
    """As Weka and SQL write them: no double quotes, and the cells that start with ' end with it too."""
    if not separator or any('"' in line for line in lines) or any(v.startswith("'") for v in hints.values):
        return False
    text, edge = "\n".join(lines), re.escape(separator)
    opened = len(re.findall(rf"(?m)(?:^|{edge}) *'", text))
    closed = len(re.findall(rf"(?m)(?:^|{edge}) *'(?:[^'\n]|''|\\')*'(?={edge}|$)", text))
    return closed == opened > 0


def _has_backslashes(lines: Sequence[str], dialect: Dialect) -> bool:
    """Whether reading them as escapes puts the quoting right. The lines may stop inside a cell."""
    text = "\n".join(lines)
    if not dialect.quote or f"\\{dialect.quote}" not in text:
        return False
    return _count_strays(text, dialect) > 2 * _count_strays(dialect.doubled(text), dialect) + 1


def _signs_of_quoting(lines: Sequence[str], dialect: Dialect) -> tuple[bool, bool]:
    """Whether there are signs that a program quoted the cells, and signs that quotation marks are text."""
    text = "".join(f"{line}\n" for line in lines).encode()
    if b'"' not in text:
        return False, False
    # The first lines may stop in the middle of a cell.
    lines = lines[: text.count(b"\n", 0, end_of_records(dialect, text, len(text)))]
    records = [record for record in split_records(lines, dialect) if record.cells]
    marked = [(r, "\n".join(lines[r.line - 1 : r.end - 1])) for r in records]
    marked = [(record, raw) for record, raw in marked if '"' in raw and record.quoting != "doubtful"]
    width = mode(len(record.cells) for record in records) if records else 0

    def is_literal(record: Record, raw: str) -> bool:
        fits_only_as_text = len(record.cells) != width == dialect.count_cells(raw)
        return bool(record.quoting) or fits_only_as_text or _count_strays(raw, dialect) > 0

    quoted = [(record, raw) for record, raw in marked if not is_literal(record, raw)]
    needed = any(
        record.n_lines > 1 or len(record.cells) != dialect.count_cells(raw) or re.search('[^"]""[^"]', raw)
        for record, raw in quoted
    )
    habitual = 2 * len(quoted) > len(records)
    return needed or habitual, len(quoted) < len(marked)


def _count_strays(text: str, dialect: Dialect) -> int:
    """The quotation marks that are neither around a whole cell, nor doubled inside one."""
    edge = re.escape({" ": " \t", "": "\x1f"}.get(dialect.separator, dialect.separator) + "\n")
    q = re.escape(dialect.quote)
    return re.sub(rf"(?<![^{edge}]) *{q}(?:[^{q}]|{q}{q})*+{q} *(?![^{edge}])", "", text).count(dialect.quote)


def _guess_separator(lines: Sequence[str], quote: str, hints: Hints) -> str:
    """Among the separators that give rows of equal length, take the one that gives the most numbers."""
    splits, evenness, names = {}, {}, known_names(hints)
    lines = [line for line in lines if not line.startswith("# ")] or lines
    for separator in SEPARATORS:
        if not (_could_be_spaced(lines) if separator == " " else any(separator in line for line in lines)):
            continue
        records = split_records(lines, Dialect(separator, quote))
        rows = splits[separator] = [record.cells for record in records if _counts(record.cells, hints)]
        if len(names) > 1 and rows and names.issubset(map(name_key, rows[0])):
            return separator  # it gives the model's columns, however few rows follow
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and 2 * widths.total() >= len(rows[len(rows) // 4 :]):
            evenness[separator] = max(widths.values()) / len(rows)
    if len(hints.names) == 1:
        # A model of one column is given whole lines, unless splitting them reveals a name or a label.
        marks = {name_key(mark) for mark in (*hints.names, *hints.values)}
        evenness = {
            separator: share
            for separator, share in evenness.items()
            if share > 0.8 and any(len(r) > 1 and marks & set(map(name_key, r)) for r in splits[separator])
        }

    # Spaces cut numbers out of text, so they have to win on evenness alone.
    spaced = evenness.pop(" ", 0)
    if spaced > evenness.get("\t", 0) and spaced >= max(evenness.values(), default=0):
        return " "

    def merit(separator: str) -> tuple[int, float]:
        cells = (cell.strip() for row in splits[separator][-20:] for cell in row[:1_000])
        return sum(map(looks_numeric, cells)), evenness[separator]

    even = [separator for separator, share in evenness.items() if share >= 0.7 * max(evenness.values())]
    return even[0] if len(even) == 1 else max(even, key=merit, default="")


def _counts(cells: list[str], hints: Hints) -> bool:
    return bool(cells) if hints.every_row else any(map(str.strip, cells))


def _could_be_spaced(lines: Sequence[str]) -> bool:
    """Whether most lines are free of other separators, outside quotes and decimal commas."""
    bare = [re.sub(r'"[^"]*"|(?<!\S)[-+]?\d+,\d+(?!\S)', "", line) for line in lines[-50:] if line.strip()]
    return bool(bare) and fmean(not re.search("[,;|]", line) for line in bare) > 0.5
