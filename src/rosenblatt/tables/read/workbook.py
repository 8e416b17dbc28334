"""Choose a sheet of a workbook, and turn its cells into text."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rosenblatt.errors import InputError
from rosenblatt.messages import listed, printable, quoted
from rosenblatt.tables import limits
from rosenblatt.tables.table import resolve

_DAY_ZERO = datetime.datetime(1899, 12, 31)
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>/]*><(?!/)')

Corner = tuple[int, int]


@dataclass(frozen=True)
class Sheet:
    name: str
    grid: pl.DataFrame
    """From cell A1 on. A merged range has its value in its first cell only."""
    numbers: pl.DataFrame
    """The same cells where they are stored as numbers, and otherwise null."""
    merged: Sequence[tuple[Corner, Corner]]

    def filled_below(self, above: int, grid: pl.DataFrame) -> pl.DataFrame:
        """A grid below the heading, with each merged range filled. One across the whole table is a note."""
        columns = grid.get_columns()
        used = [j for j, column in enumerate(self.grid) if column.count()]
        filled: dict[int, list[Any]] = {}
        for (top, left), (bottom, right) in self.merged:
            is_note = left <= used[0] < used[-1] <= right
            if above <= top < self.grid.height and left < len(columns) and not is_note:
                n_rows = min(bottom + 1, self.grid.height) - top
                for j in range(left, min(right + 1, len(columns))):
                    filled[j] = filled.get(j) or columns[j].to_list()
                    filled[j][top : top + n_rows] = [columns[left][top]] * n_rows
        changed = (pl.Series(columns[j].name, cells, columns[j].dtype) for j, cells in filled.items())
        return grid.with_columns(changed).slice(above)


def choose_sheet(content: io.BytesIO, wanted: str | int | None, source: str) -> Sheet:
    """By default the first visible one, unless it is a small page of notes before the data."""
    try:
        book = CalamineWorkbook.from_filelike(content)
        if wanted is None:
            pages = [page for page in book.sheets_metadata if page.typ == SheetTypeEnum.WorkSheet]
            names = [page.name for page in pages if page.visible == SheetVisibleEnum.Visible]
        elif (name := resolve(wanted, book.sheet_names)) is None:
            raise InputError(f"{source} has no sheet {quoted(wanted)}. It has {listed(book.sheet_names)}.")
        else:
            names = [name]
        for name, xml in _sheet_files(content, names):
            _refuse_a_stray_cell(xml, f"{source}, sheet {quoted(name)}")
        sheets = [_load(book, name) for name in names or book.sheet_names]
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(
            f"{source} is not a workbook that can be read ({printable(error)}). "
            "It may be truncated, or protected by a password."
        ) from None
    sizes = [sum(column.count() for column in sheet.grid) for sheet in sheets]
    if not any(sizes):
        raise InputError(f"{source} is empty.")
    return next(sheet for sheet, size in zip(sheets, sizes, strict=True) if 4 * size >= max(sizes))


def _load(book: CalamineWorkbook, name: str) -> Sheet:
    try:
        sheet, has_merges = book.get_sheet_by_name(name, load_merged_cells=True), True
    except MergedCellsNotSupported:  # in OpenDocument files
        sheet, has_merges = book.get_sheet_by_name(name, load_merged_cells=False), False
    columns = list(zip(*sheet.to_python(skip_empty_area=False), strict=True))
    grid = pl.DataFrame([pl.Series(str(j), _texts(cells), pl.String) for j, cells in enumerate(columns)])
    numbers = [pl.Series(str(j), _numbers(cells), pl.Float64) for j, cells in enumerate(columns)]
    return Sheet(name, grid, pl.DataFrame(numbers), (has_merges and sheet.merged_cell_ranges) or ())


def _numbers(cells: Sequence[Any]) -> list[float | None]:
    return [cell if type(cell) in (float, int) else None for cell in cells]


def _texts(cells: Sequence[Any]) -> list[str | None]:
    has_times = datetime.time in set(map(type, cells))
    return [
        repr(cell).removesuffix(".0") if type(cell) is float else _text(cell, has_times) for cell in cells
    ]


def _text(cell: Any, among_times: bool) -> str | None:
    if type(cell) is datetime.date:
        cell = datetime.datetime.combine(cell, datetime.time())
    if among_times and isinstance(cell, datetime.datetime) and cell.year == 1900:
        cell -= _DAY_ZERO  # a sum of times that has run on past midnight
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign, fraction = "-" * (cell.days < 0), f"{seconds:06.3f}".removesuffix(".000")
        return f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{fraction}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell) or None


def _sheet_files(content: io.BytesIO, names: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """The XML of each of these sheets, if this is an .xlsx file."""
    if not zipfile.is_zipfile(content):
        return
    archive = zipfile.ZipFile(content)
    parts = {PurePosixPath(part).name: part for part in archive.namelist()}
    if not {"workbook.xml", "workbook.xml.rels"} <= set(parts):
        return
    sheets, links = (
        ElementTree.fromstring(archive.read(parts[f"workbook.xml{end}"])) for end in ("", ".rels")
    )
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    for sheet in sheets.iterfind(".//{*}sheet"):
        file = next((files.get(value) for key, value in sheet.items() if key.endswith("}id")), None)
        if sheet.get("name") in names and file in parts:
            yield sheet.attrib["name"], archive.open(parts[file])


def _refuse_a_stray_cell(xml: Any, place: str) -> None:
    """The workbook library makes room for the whole rectangle, and aborts the process if it cannot."""
    text = xml.read(2**24)
    if (declared := _DIMENSION.search(text)) and _area(*declared.groups()) <= limits.MAX_SPARSE_CELLS:
        return
    count, lowest, rightmost = 0, (b"A", b"1"), (b"A", b"1")
    while text:
        cells = _FILLED_CELL.findall(text)
        count += len(cells)
        lowest = max(lowest, *cells[-1:], lowest, key=lambda cell: int(cell[1]))
        rightmost = max([rightmost, *dict(cells).items()], key=lambda cell: (len(cell[0]), cell[0]))
        more = xml.read(2**24)
        text = more and text[text.rfind(b"<c ") :] + more
    if _area(rightmost[0], lowest[1]) > max(limits.MAX_SPARSE_CELLS, limits.MAX_SPARSENESS * count):
        corners = dict.fromkeys(b"".join(cell).decode() for cell in (lowest, rightmost))
        raise InputError(
            f"{place} reaches as far as {' and '.join(corners)}, but has only {count:,} filled cells. "
            "Delete the stray cell that lies far outside the table."
        )


def _area(column: bytes, row: bytes) -> int:
    return int(row) * sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(column[::-1]))
