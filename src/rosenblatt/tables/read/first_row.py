"""Whether the first row of a table names its columns. The first of the `TESTS` to fit decides."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from rosenblatt.tables.parse.cells import NO_NUMBER
from rosenblatt.tables.parse.numbers import looks_numeric
from rosenblatt.tables.table import Hints, name_key

ENOUGH_ROWS = 20
MOST_DIFFERENT_CATEGORIES = 0.7
LONG_SERIES = 5
Row = list[str]
Look = Literal["gap", "number", "date", "word"]
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([T ]\d.*)?|\d\d?:\d\d(:\d\d)?")


def look_of(cell: str) -> Look:
    if cell.lstrip("-").replace(".", "", 1).isdecimal():  # by far the commonest, and quick to tell
        return "number"
    if cell.lower() in NO_NUMBER:
        return "gap"
    return "date" if _DATE_OR_TIME.fullmatch(cell) else "number" if looks_numeric(cell) else "word"


class Body:
    """The rows below a possible header, by column."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        width = max(map(len, rows), default=0)
        self.columns = [[row[j] for row in rows if j < len(row) and row[j]] for j in range(width)]
        self.measured: dict[int, Look] = {}
        """The columns that are mostly numbers, or mostly dates."""
        for j, column in enumerate(self.columns):
            looks = Counter(look for look in map(look_of, column) if look != "gap")
            for look in ("number", "date"):
                if 2 * looks[look] > looks.total():
                    self.measured[j] = look

    def fitting(self, row: Row) -> list[int]:
        """The measured columns in which `row` has another such value."""
        return [j for j, cell in enumerate(row) if self.measured.get(j) == look_of(cell)]

    def clashing(self, row: Row) -> list[int]:
        """The measured columns in which `row` has something else, as a name would be."""
        return [
            j
            for j, cell in enumerate(row)
            if j in self.measured and look_of(cell) not in ("gap", self.measured[j])
        ]

    def has(self, position: int, cell: str) -> bool:
        return position < len(self.columns) and cell in self.columns[position]

    def shares_a_word_with(self, row: Row) -> bool:
        """As another row would, and a title or a row of names would not."""
        return any(j not in self.measured and self.has(j, cell) for j, cell in enumerate(row[:20]))


class FirstRow:
    """How a table's first row compares with those below it."""

    def __init__(self, cells: Row, rows: Sequence[Row], hints: Hints) -> None:
        if rows and len(cells) == len(rows[0]) - 1 and not any(map(looks_numeric, cells)):
            cells = ["", *cells]  # R leaves the row names without a heading
        rows = _without_repeats_of(cells, rows)
        self.cells, self.body, self.hints = cells, Body(rows), hints
        self.values = self.body.fitting(cells)
        """Where it has a number above numbers, or a date above dates."""
        self.names = [j for j in self.body.clashing(cells) if not self.body.has(j, cells[j])]
        """Where it has a word above numbers or dates, and that word is not a code that comes again."""
        categorical = [j for j, cell in enumerate(cells) if cell and self._is_categorical(j)]
        self.seen = [j for j in categorical if self.body.has(j, cells[j])]
        """Where it has a category that comes again."""
        self.unseen = [j for j in categorical if j not in self.seen]

    def _is_categorical(self, position: int) -> bool:
        if position >= len(self.body.columns) or position in self.body.measured:
            return False
        column = self.body.columns[position]
        if self.hints.every_row:  # a few texts to classify may well repeat
            return not self.hints.values.isdisjoint(column)
        return len(set(column)) < MOST_DIFFERENT_CATEGORIES * len(column)

    @cached_property
    def series(self) -> "Series | None":
        """Its numbers, if they rise from left to right as years, wavelengths and positions do."""
        top = _numbers(self.cells, self.values)
        below = [numbers for row in self.body.rows if (numbers := _numbers(row, self.values))]
        return Series(top, below) if len(top) >= 2 and below and _rises(top) else None


class Series:
    """Rising numbers in the first row, and the numbers below them."""

    def __init__(self, top: list[float], below: list[list[float]]) -> None:
        self.top = top
        self.counts_up = all(n.is_integer() for n in top) and top[-1] - top[0] == len(top) - 1
        self.has_enough_rows = len(below) >= ENOUGH_ROWS
        self.outside = [not min(down) <= n <= max(down) for n, *down in zip(top, *below, strict=True)]
        self.rises_alone = len(top) >= LONG_SERIES and not any(map(_rises, below))
        above_fractions = all(any(n % 1 for n in numbers) for numbers in below)
        self.is_unlike_the_rows = above_fractions or (self.has_enough_rows and any(self.outside))


def holds_a_known_value(first: FirstRow) -> bool:
    """The model has met one of its cells as a label or a category."""
    return not first.hints.values.isdisjoint(first.cells)


def holds_a_known_name(first: FirstRow) -> bool:
    return not known_names(first.hints).isdisjoint(map(name_key, first.cells))


def is_alone_with_a_number(first: FirstRow) -> bool:
    return not first.body.rows and any(map(looks_numeric, first.cells))


def has_only_familiar_categories(first: FirstRow) -> bool:
    """As in `<5,red,cat`: they outweigh a stray word above numbers."""
    return not first.unseen and len(first.seen) > len(first.names)


def has_more_names_than_numbers(first: FirstRow) -> bool:
    return len(first.names) > len(first.values)


def has_categories_that_come_again(first: FirstRow) -> bool:
    """In a column of categories, a name is the one value that never does."""
    return bool(first.seen) and len(first.seen) >= len(first.unseen)


def has_as_many_names_as_numbers(first: FirstRow) -> bool:
    return bool(first.names) and len(first.names) == len(first.values)


def has_new_categories_and_no_numbers(first: FirstRow) -> bool:
    return bool(first.unseen) and not first.values


def has_years_beside_a_name(first: FirstRow) -> bool:
    """As in `2019,2020,trend`, or the wavelengths of a spectrum and then `class`."""
    if not (first.names or first.unseen) or (series := first.series) is None:
        return False
    if series.counts_up and (series.has_enough_rows or series.is_unlike_the_rows):
        return True
    return all(series.outside) or series.rises_alone


def numbers_the_columns(first: FirstRow) -> bool:
    """As pandas writes `0,1,2` above a matrix. A truth table may have such a row, so it must stand out."""
    if (series := first.series) is None or not series.counts_up or series.top[0] not in (0, 1):
        return False
    numbers_them_all = len(series.top) == len(first.cells) > 2
    return series.rises_alone or (numbers_them_all and series.is_unlike_the_rows)


def stands_above_numbers(first: FirstRow) -> bool:
    """With nothing to set it apart from them."""
    return bool(first.body.measured)


def is_for_a_model(first: FirstRow) -> bool:
    """A header would hold a name that the model knows."""
    return bool(first.hints.names)


TESTS: tuple[tuple[Callable[[FirstRow], bool], bool], ...] = (
    (holds_a_known_value, False),
    (holds_a_known_name, True),
    (is_alone_with_a_number, False),
    (has_only_familiar_categories, False),
    (has_more_names_than_numbers, True),
    (has_categories_that_come_again, False),
    (has_as_many_names_as_numbers, True),
    (has_new_categories_and_no_numbers, True),
    (has_years_beside_a_name, True),
    (numbers_the_columns, True),
    (stands_above_numbers, False),
    (is_for_a_model, False),
)
"""Each with its verdict. Where none fits, all the cells are different words, and a header is likelier."""


def is_header(cells: Row, rows: Sequence[Row], hints: Hints) -> bool:
    first = FirstRow(cells, rows, hints)
    return next((verdict for fits, verdict in TESTS if fits(first)), True)


def known_names(hints: Hints) -> set[str]:
    return {name_key(name) for name in hints.names if not looks_numeric(name)}


def _without_repeats_of(first: Row, rows: Sequence[Row]) -> Sequence[Row]:
    """Files that were joined end to end repeat their header now and then. So may a row of categories."""
    others = [row for row in rows if row != first]
    if len(others) == len(rows) or rows[0] == first:
        return rows
    is_rare = ENOUGH_ROWS * (len(rows) - len(others)) < len(rows)
    has_no_number = (body := Body(others)).clashing(first) and not body.fitting(first)
    return others if is_rare or has_no_number else rows


def _numbers(row: Row, columns: Sequence[int]) -> list[float]:
    try:
        return [float(row[j].replace(",", ".")) for j in columns]
    except (ValueError, IndexError):
        return []


def _rises(numbers: Sequence[float]) -> bool:
    return all(left < right for left, right in pairwise(numbers))
