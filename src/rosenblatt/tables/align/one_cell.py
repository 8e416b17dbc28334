"""Short cuts for the cells that are new in each request: a timestamp, a sentence, an unseen category.

Each takes only a cell that is written plainly, and gives None for any other, which the general path reads.
"""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.tables.align.pieces import CellCounts
from rosenblatt.tables.encode.date_parts import find_parts
from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.encode.spelling import loose_key
from rosenblatt.tables.encode.words import terms_of_each
from rosenblatt.tables.parse.cells import MISSING, tidied
from rosenblatt.tables.parse.rows import resolution
from rosenblatt.tables.read.formats.frames import FROM_DICTS
from rosenblatt.tables.schema import Column

_MOMENT = re.compile(
    r"(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)"
    r"(?:[ T]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(Z|([+-])(0\d|1[0-4]):([0-5]\d))?)?",
    re.ASCII,
)
_FIRST_DAY = datetime.date(1970, 1, 1).toordinal()


class Cell(NamedTuple):
    """A cell's parsed `value`, and the `places` and `numbers` of its features in the whole row."""

    value: float | str | None
    places: Sequence[int]
    numbers: Sequence[float]
    notices: Sequence[str] = ()


def short_cut(column: Column, encoder: Encoder, first: int) -> Callable[[Any], Cell | None]:
    """For a column whose features start at `first`. It takes what `as_cell` gives."""
    if column.kind == "date" and column.typed:
        return partial(_date, column, encoder, first)
    if column.kind == "text" and not encoder.buckets:
        return partial(_sentence, column, encoder, first)
    return _Category(column, encoder, first) if column.kind == "category" else lambda _: None


def _text(value: Any, column: Column) -> str | None:
    """None where it may be a code for a gap or for a label."""
    if column.labels or type(value) not in (str, int, datetime.date, datetime.datetime):
        return None
    if column.kind != "date" and isinstance(value, datetime.date):
        return None
    return None if (text := tidied(str(value))) in MISSING or text in column.na else text


def _date(column: Column, encoder: Encoder, first: int, value: Any) -> Cell | None:
    if not (found := _MOMENT.fullmatch(_text(value, column) or "")):
        return None
    year, month, day, hour, minute, second, zone, sign, zone_hour, zone_minute = found.groups("0")
    if len(day) == 4 and column.dates in ("day-first", "month-first"):
        year, month, day = (day, month, year) if column.dates == "day-first" else (day, year, month)
    offset = (int(zone_hour) + int(zone_minute) / 60) * (-1 if sign == "-" else 1)
    is_local = zone == "0"
    if len(year) < 4 or is_local == bool(column.zones) or not (is_local or offset or 0 in column.zones):
        return None
    try:
        days: float = datetime.date(int(year), int(month), int(day)).toordinal() - _FIRST_DAY
    except ValueError:
        return None
    days += (int(hour) + int(minute) / 60 + float(second) / 3600 - offset) / 24
    days = round(days * resolution(column)) / resolution(column)
    number = min(max(days, encoder.bounds[0]), encoder.bounds[1]) if encoder.bounds else days
    parts = find_parts(np.array([days + offset / 24]), encoder.date_parts, encoder.bounds)[1]
    places = [first, *sorted((parts + (first + encoder.n_numbers(column))).tolist())]
    return Cell(days, places, [number] + [1.0] * len(parts))


def _sentence(column: Column, encoder: Encoder, first: int, value: Any) -> Cell | None:
    if (text := _text(value, column)) is None:
        return None
    given = encoder.vocabulary.given_by(*terms_of_each([text]))
    places = [first + place for place in sorted(set().union(*given.values()))]
    return Cell(text, places, [1.0] * len(places))


class _Category:
    def __init__(self, column: Column, encoder: Encoder, first: int) -> None:
        self._column, self._encoder = column, encoder
        self._places = {name: place for place, name in enumerate(encoder.categories, first)}
        self._loose: set[object] | None = None

    def __call__(self, value: Any) -> Cell | None:
        if (text := _text(value, self._column)) is None:
            return None
        if text in self._places:
            return Cell(text, [self._places[text]], [1.0])
        self._loose = self._loose or set(map(loose_key, self._places))
        if loose_key(text) in self._loose:
            return None
        counts = CellCounts(self._column, self._encoder, None, unseen=1, unseen_values={text})
        return Cell(text, (), (), counts.notices(FROM_DICTS, 1))
