"""Cut a span of delimited text into cells, given its layout. Both ways account for each of its lines."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, quoted
from rosenblatt.tables.ledger import Ledger, Reason
from rosenblatt.tables.read.csv.asides import MOST_NOTES
from rosenblatt.tables.read.csv.layout import Layout
from rosenblatt.tables.read.csv.records import Dialect, Record, split_records
from rosenblatt.tables.read.text import Span

RECORDS_PER_FRAME = 50_000
# What SQL clients print around the rows: ---+--- and (24 rows).
_SQL_TRIMMING = re.compile(r"\+?-{3,}\+[-+]*|\(\d+ rows?( affected)?\)")


@dataclass(frozen=True)
class Cut:
    cells: pl.DataFrame
    lines: np.ndarray
    ledger: Ledger
    short: dict[int, InputError] = field(default_factory=dict)
    """By line, a file's last rows that lack cells, each with the error to raise if it is no note."""


def cut_regular(span: Span, layout: Layout) -> Cut | None:
    """The fast path. None for text that Polars might misread."""
    dialect = layout.dialect
    if dialect.separator in ("", " "):
        return None
    if (quote := _quote_in_use(data := dialect.doubled(span.utf8()), dialect)) is None:
        return None
    if (cells := _read_with_polars(data, layout, quote)) is None:
        return None
    texts = [column for column in cells if column.dtype == pl.String]
    starts, ledger = np.arange(cells.height), Ledger(span.n_lines)
    breaks = _count_in_cells(texts, "\n", cells.height) if cells.height != span.n_lines else np.arange(0)
    if cells.height + breaks.sum() != span.n_lines:
        return None
    if breaks.any():
        starts += np.cumsum(breaks) - breaks
        inside = np.setdiff1d(np.arange(span.n_lines), starts, assume_unique=True)
        ledger = ledger.without("inside a cell", span.first_line + inside)
        cells = cells.with_columns(column.str.replace_all("\r\n", "\n", literal=True) for column in texts)
    # Polars fills a short row with nulls, so where a row ends in one, the separators are counted.
    if breaks.any() or cells.to_series(-1).has_nulls():
        separators, empty = _survey_lines(data, dialect.separator, span.n_lines)
        like_rows = np.logical_and.reduceat(empty | (separators == cells.width - 1), starts)
        widths = (
            np.add.reduceat(separators, starts) - _count_in_cells(texts, dialect.separator, cells.height) + 1
        )
        empty = empty[starts]
        if (widths[~empty] < max(layout.needed, 2)).any() or (breaks.any() and like_rows[breaks > 0].any()):
            return None
        ledger = ledger.without("blank", span.first_line + starts[empty])
        cells, starts = (cells.filter(~empty), starts[~empty]) if empty.any() else (cells, starts)
    return Cut(cells, span.first_line + starts, ledger)


def _quote_in_use(data: bytes, dialect: Dialect) -> str | None:
    """The quote if it is used as RFC 4180 says, "" if it never opens a cell, and None for anything else."""
    if not dialect.quote or dialect.quote.encode() not in data:
        return ""
    codes = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(codes == ord(dialect.quote))
    is_edge = np.isin(np.arange(256), list(f"\r\n{dialect.separator}{dialect.quote}".encode()))
    # At either end of the text, clipping makes a mark its own neighbour, which passes for an edge.
    outside = codes.take(places[::2] - 1, mode="clip"), codes.take(places[1::2] + 1, mode="clip")
    if len(places) % 2 == 0 and all(is_edge.take(neighbours).all() for neighbours in outside):
        return dialect.quote
    before = codes.take(places - 1, mode="clip")
    return None if (is_edge[before] | (before == ord(" "))).any() else ""


def _read_with_polars(data: bytes, layout: Layout, quote: str) -> pl.DataFrame | None:
    for numeric in [layout.numeric, {}] if layout.numeric else [{}]:
        with suppress(pl.exceptions.PolarsError, OSError):
            return pl.read_csv(
                data,
                has_header=False,
                separator=layout.dialect.separator,
                quote_char=quote or None,
                schema=pl.Schema({name: numeric.get(name, str) for name in layout.names}),
            )
    return None


def _count_in_cells(texts: list[pl.Series], mark: str, n_rows: int) -> np.ndarray:
    counts = np.zeros(n_rows, np.int64)
    for column in texts:
        counts += column.str.count_matches(mark, literal=True).fill_null(0).to_numpy()
    return counts


def _survey_lines(data: bytes, separator: str, n_lines: int) -> tuple[np.ndarray, np.ndarray]:
    """For each line, how many separators it has, and whether it is empty."""
    codes = np.frombuffer(data, np.uint8)
    ends = np.append(np.flatnonzero(codes == ord("\n")), len(data))[:n_lines]
    lengths = np.diff(ends, prepend=-1) - 1
    separators = np.diff(np.searchsorted(np.flatnonzero(codes == ord(separator)), ends), prepend=0)
    return separators, lengths == (lengths > 0) * (codes[ends - 1] == ord("\r"))


def cut_any(span: Span, layout: Layout) -> Cut:
    """The plain path, which also explains what is wrong."""
    lines, width, ledger = span.lines(), len(layout.names), Ledger(span.n_lines)
    # With one column, an empty line is a row whose only cell is missing, unless no row follows it.
    last_filled = next((number for number in range(len(lines), 0, -1) if lines[number - 1].strip(" ")), 0)
    end_of_rows = span.first_line + last_filled if width == 1 else 0
    schema = dict.fromkeys(layout.names, pl.String)
    frames, rows, starts = [], [], []
    short: dict[int, InputError] = {}
    left_out: dict[Reason, list[int]] = {"blank": [], "comment": [], "inside a cell": []}
    for record in split_records(lines, layout.dialect, span.first_line, width):
        cells = record.cells
        if record.n_lines > 1:
            left_out["inside a cell"] += range(record.line + 1, record.end)
        if not max(layout.needed, 1) <= len(cells) <= width and (cells or record.line >= end_of_rows):
            if not cells or _is_comment(cells):
                left_out["comment" if cells else "blank"].append(record.line)
                continue
            if any(map(str.strip, cells[width:] if len(cells) > width else cells)):
                if len(cells) > width or not span.is_last or len(short) == MOST_NOTES:
                    raise next(iter(short.values()), _ragged(record, layout, span))
                short[record.line] = _ragged(record, layout, span)
        if record.quoting:
            ledger = _with_remark(ledger, record, layout, span)
        rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
        starts.append(record.line)
        if len(rows) == RECORDS_PER_FRAME:
            frames.append(pl.DataFrame(rows, schema, orient="row"))
            rows = []
    frames.append(pl.DataFrame(rows, schema, orient="row"))
    for reason, numbers in left_out.items():
        ledger = ledger.without(reason, numbers)
    return Cut(pl.concat(frames, rechunk=True), np.array(starts, dtype=np.int64), ledger, short)


def _is_comment(cells: list[str]) -> bool:
    """Asked only of a record with the wrong number of cells. `#fff,red` is still a broken row."""
    if len(cells) == 1 and _SQL_TRIMMING.fullmatch(cells[0].strip()):
        return True
    return cells[0].startswith("#") and (len(cells) == 1 or cells[0][1:2] in ("", " ", "#"))


def _is_last(record: Record, span: Span) -> bool:
    return span.is_last and record.end == span.first_line + span.n_lines


def _with_remark(ledger: Ledger, record: Record, layout: Layout, span: Span) -> Ledger:
    place, quote = f"{span.source}, line {record.line}", layout.dialect.quote
    if record.quoting == "doubtful":
        raise InputError(
            f"{place}: a quotation mark pairs with one on line {record.end - 1}. These could be two rows, "
            "or one with a line break in a cell, and nothing else in the file settles it. Pass ",
            Setting("quote", "none"),
            " for two rows, or ",
            Setting("quote", quote),
            " for one.",
        )
    is_open = record.quoting == "stray quote" and record.cells[-1].startswith(quote)
    if is_open and _is_last(record, span) and not span.ends_in_line_break:
        raise InputError(f"{place}: the file ends inside quotes. Is it truncated?")
    return ledger.remarking(record.quoting, record.line, record.end - 1) if record.quoting else ledger


def _ragged(record: Record, layout: Layout, span: Span) -> InputError:
    settings = Message(Setting("separator", ...), " or ", Setting("skip", ...))
    if record.n_lines > 1:
        cure = Message(
            f"A quoted cell runs on to line {record.end - 1}. If quotation marks are just text, pass ",
            Setting("quote", "none"),
        )
    elif len(record.cells) > len(layout.names):
        cure = Message("Put quotes around cells that hold the separator, or pass ", settings)
    elif _is_last(record, span):
        cure = Message("The file may be truncated. Fetch it again, or delete the line")
    else:
        cure = Message("Complete or delete the line, or pass ", settings)
    return InputError(
        f"{span.source}, line {record.line} has {counted(len(record.cells), 'cell')} where the "
        f"{'header has' if layout.named else 'other rows have'} {len(layout.names):,}: "
        f"{quoted(layout.dialect.separator.join(record.cells))}. ",
        cure,
        ".",
    )
