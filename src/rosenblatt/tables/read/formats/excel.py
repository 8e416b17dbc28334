"""Excel and OpenDocument workbooks. A sheet is read as text, and then like delimited text."""

import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from rosenblatt.messages import override, quoted
from rosenblatt.tables.ledger import Ledger
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.read.csv.records import Record
from rosenblatt.tables.read.files import File
from rosenblatt.tables.read.formats import Piece
from rosenblatt.tables.read.preamble import find_preamble
from rosenblatt.tables.read.text import FIRST_LINES
from rosenblatt.tables.read.trimming import Trimming, is_blank
from rosenblatt.tables.table import Description, Hints, Table, column_names

HAS_SHEETS = True


def recognises(file: File) -> bool:
    return file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def pieces(file: File, options: ReadOptions, hints: Hints) -> Iterator[Piece]:
    yield partial(_read, file.content(), options, hints, file.source)


def _read(content: Callable[[], bytes], options: ReadOptions, hints: Hints, source: str) -> Table:
    from rosenblatt.tables.read.workbook import choose_sheet

    sheet = choose_sheet(io.BytesIO(content()), options.sheet, source)
    skip = options.skip or 0
    first_rows = enumerate(sheet.grid.slice(skip, FIRST_LINES).fill_null("").iter_rows(), skip + 1)
    heading = find_preamble([Record(line, list(row)) for line, row in first_rows], options, hints, source)
    above = max(heading.first_line - 1, skip)
    header, body = heading.header or [""] * sheet.grid.width, sheet.filled_below(above, sheet.grid)
    margin = next((j for j, column in enumerate(body) if header[j] or not is_blank(column).all()), 0)
    names, renamed = column_names(header[margin:], source)
    cells = pl.DataFrame(list(map(pl.Series.alias, body.get_columns()[margin:], names)))
    stored = map(pl.Series.alias, sheet.filled_below(above, sheet.numbers).get_columns()[margin:], names)
    summary = Description(
        f"{source}: sheet {quoted(sheet.name)}", override("sheet"), ", ", heading.description, "."
    )
    table = Table(
        source,
        cells,
        above + 1 + np.arange(cells.height),
        "excel",
        Ledger(sheet.grid.height).without("heading", range(1, above + 1)),
        numbers={own.name: own for own in stored if own.count()},
        named=heading.header is not None,
        notices=(summary, *heading.notices, *renamed),
        roles={names[j - margin]: role for j, role in heading.roles.items() if j >= margin},
    )
    rows = [record.cells[margin:] for record in heading.body]
    trimming = Trimming.of((heading.header or [])[margin:], rows, hints.every_row)
    return trimming.with_sums(trimming.apply(table))
