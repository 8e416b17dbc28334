"""What stands above the rows of a text file or a sheet: titles, the header, and lines that belong to it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, override, quoted
from rosenblatt.tables.options import ReadOptions
from rosenblatt.tables.parse.cells import PADDING
from rosenblatt.tables.read.csv.asides import count_heading_rows
from rosenblatt.tables.read.csv.records import Record
from rosenblatt.tables.read.first_row import Body, Row, is_header, known_names
from rosenblatt.tables.table import Hints, Role, name_key

MOST_TITLE_ROWS = 50
CELLS_TO_JUDGE = 4_000
_RULE = re.compile(r":?[-=]+:?")
_ORANGE_PREFIX = re.compile(r"([cmiw]?[CDST]?|[CDST][cmiw])#(.)")
_ORANGE_TYPES: dict[str, Role | None] = {
    **dict.fromkeys(("d", "discrete"), "categorical"),
    **dict.fromkeys(("c", "continuous", "s", "string", "text", "t", "time")),
}
_ORANGE_ROLES: dict[str, Role] = {
    **dict.fromkeys(("c", "class"), "target"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "drop"),
}


@dataclass(frozen=True)
class Preamble:
    header: Row | None
    body: Sequence[Record]
    """The records below it."""
    first_line: int
    """Where the rows begin, unless more lines were skipped on request."""
    roles: dict[int, Role]
    """By the position of the column."""
    notices: tuple[str, ...]

    @property
    def description(self) -> Message:
        named = self.header is not None
        return Message("with a header" if named else "with no header", override(Setting("header", not named)))


def find_preamble(records: Sequence[Record], options: ReadOptions, hints: Hints, source: str) -> Preamble:
    """Judge the first records of a file, without its empty lines."""
    filled = [record for record in records if any(map(str.strip, record.cells))]
    if not filled and not (records and hints.every_row):
        raise InputError(f"{source} is empty{' below the skipped lines' if options.skip else ''}.")
    count = max(MOST_TITLE_ROWS // 2, CELLS_TO_JUDGE // len(records[-1].cells))
    rows = [[cell.strip().strip(PADDING) for cell in record.cells] for record in filled[:count]]
    start, named = _find_start(rows, options, hints) if rows else (0, False)
    header, roles, n_more = None, None, 0
    # Without a header, a record of empty cells at the top may be a row to predict.
    first_line = filled[start].line if start else 1
    if named:
        header, below = _whole_header(rows, start)
        roles = _orange_roles(records, filled[start].end)
        if roles is None and options.header is None:
            known = {*hints.values, *(code.rpartition("=")[2] for code in options.na)}
            n_more = count_heading_rows(rows[below:], known)
            # A question of several columns has its name above the first only.
            header = _merged(rows[below], header) if n_more else header
            below += n_more
        first_line = filled[below - 1].end if roles is None else filled[start].end + 2
        roles = roles or _orange_prefixes(header)
        # Below two rows of names, pandas leaves a row for the name of the index, even if there is none.
        if start and not header[0] and below < len(filled) and filled[below].line == first_line + 1:
            first_line += 1
    notices: list[str] = []
    if start:
        skipped = f"{counted(filled[start].line - 1, 'line')} above the table"
        title = quoted(next(cell for cell in rows[0] if cell))
        notices.append(Message(f"{source}: skipped {skipped}, starting with {title}", override("skip"), "."))
    if named and first_line > filled[start].end:
        taken = f"{source}: the header takes lines {filled[start].line} to {first_line - 1}"
        notices.append(Message(taken, override(Setting("header", True)) if n_more else "", "."))
    body = [record for record in filled if record.line >= first_line]
    return Preamble(header, body, first_line, roles or {}, tuple(notices))


def _find_start(rows: Sequence[Row], options: ReadOptions, hints: Hints) -> tuple[int, bool]:
    """The first row that is not a title, and whether it is a header."""
    may_have_titles = options.skip is None
    known = _row_of_known_names(rows[: MOST_TITLE_ROWS if may_have_titles else 1], hints)
    if known is not None and options.header is not False:
        return known, True
    start = _count_titles(rows, hints) if may_have_titles else 0
    return start, is_header(
        rows[start], rows[start + 1 :], hints
    ) if options.header is None else options.header


def _row_of_known_names(rows: Sequence[Row], hints: Hints) -> int | None:
    """The first row that holds most of the names."""
    names = known_names(hints)
    for index, row in enumerate(rows if names else ()):
        if 2 * len(names & {name_key(cell) for cell in row if cell not in hints.values}) > len(names):
            return index
    return None


def _count_titles(rows: Sequence[Row], hints: Hints) -> int:
    body = Body(rows[min(len(rows) // 2, MOST_TITLE_ROWS) :])
    usual = median_high(map(_filled, body.rows))
    width = Counter(map(len, body.rows)).most_common(1)[0][0]
    top = rows[: min(len(rows) - 1, MOST_TITLE_ROWS)]

    def is_full(row: Row) -> bool:
        return 2 * _filled(row) > usual and len(row) >= min(usual, width - 1)

    def is_data(row: Row) -> bool:
        return len(body.fitting(row)) > len(body.clashing(row))

    def names_the_numbers(row: Row) -> bool:
        return (
            is_full(row)
            and bool(body.clashing(row))
            and (row in body.rows or not body.shares_a_word_with(row))
        )

    def numbers_the_names_below(index: int) -> bool:
        """As a form numbers its questions."""
        numbers = [int(cell) for cell in rows[index] if cell.isdecimal()]
        counts_up = numbers and numbers == list(range(numbers[0], numbers[0] + _filled(rows[index])))
        return bool(counts_up) and names_the_numbers(rows[index + 1]) and not body.fitting(rows[index + 1])

    # Above the first row of numbers, the header is the row with the most different names.
    data = (
        i for i, row in enumerate(top) if is_full(row) and is_data(row) and not numbers_the_names_below(i)
    )
    if headers := [i for i in range(next(data, len(top))) if names_the_numbers(rows[i])]:
        return max(headers, key=lambda i: (len(set(rows[i][:width]) - {""}), rows[i][0][:1] != "#"))
    # With no such header to go by, a row that could be data is never taken for a title.
    for index, row in enumerate(top):
        if (
            is_full(row)
            or is_data(row)
            or body.shares_a_word_with(row)
            or (hints.every_row and len(row) >= width)
        ):
            return index
    return len(top)


def _whole_header(rows: Sequence[Row], start: int) -> tuple[Row, int]:
    """The names, and the position of the first row below them."""
    header, below = rows[start], rows[start + 1 :]
    if below and _underlines(below, header):
        return header, start + 2
    if all(header):
        return header, start + 1
    # A header of two rows has groups above names. A column that is in no group has its name in either row.
    if len(below) > 1 and any(
        not header[j] for j in _named_numbers(below[0], Body(below[1:])) if j < len(header)
    ):
        return _merged(header, below[0]), start + 2
    if start and _filled(above := rows[start - 1]) > 1 and len(above) == len(header):
        return _merged(above, header), start + 1
    return header, start + 1


def _named_numbers(row: Row, body: Body) -> list[int]:
    if body.fitting(row) or body.shares_a_word_with(row):
        return []
    return [j for j in body.clashing(row) if not body.has(j, row[j])]


def _merged(upper: Row, lower: Row) -> Row:
    return [low or up for up, low in zip_longest(upper, lower, fillvalue="")]


def _underlines(below: Sequence[Row], header: Row) -> bool:
    """One or two dashes may be values, unless they are as long as the names and never come again."""
    row, rules = below[0], [cell for cell in below[0] if cell]
    if len(header) < 2 or not rules or not all(map(_RULE.fullmatch, rules)):
        return False
    fits_the_names = list(map(len, row)) == list(map(len, header))
    return max(map(len, rules)) >= 3 or (fits_the_names and not Body(below[1:]).shares_a_word_with(row))


def _orange_roles(records: Sequence[Record], line: int) -> dict[int, Role] | None:
    """Below the names, Orange writes a row of types and a row of roles. None if they are not on this line."""
    rows = {record.line: [cell.strip() for cell in record.cells] for record in records}
    types, flags = rows.get(line, []), rows.get(line + 1, [])
    words = [(j, word) for j, cell in enumerate(flags) for word in cell.split() if "=" not in word]
    # The type of a column of categories may be given as the list of them.
    are_types = all(cell in _ORANGE_TYPES or " " in cell or not cell for cell in types)
    # Single letters could be categories, so one in every cell does not count.
    are_roles = all(word in _ORANGE_ROLES for _, word in words) and set(map(len, flags)) != {1}
    shows_itself = "class" in flags or (len(types) > 1 and set(types) <= set(_ORANGE_TYPES))
    if not (are_types and are_roles and shows_itself):
        return None
    typed = {j: _ORANGE_TYPES.get(cell, "categorical") for j, cell in enumerate(types) if cell}
    return {j: role for j, role in typed.items() if role} | {j: _ORANGE_ROLES[word] for j, word in words}


def _orange_prefixes(header: Row) -> dict[int, Role]:
    """In a header of one row, Orange puts the role and the type before a name: `cD#iris`, `m#name`."""
    marks = {j: found for j, name in enumerate(header) if (found := _ORANGE_PREFIX.match(name))}
    # With no class to show that Orange wrote them, D#4 is a note of music and i#1 an item.
    if not any("c" in found[1] for found in marks.values()):
        marks = {j: found for j, found in marks.items() if found[2].isalpha()}
    roles = {
        j: _ORANGE_ROLES.get(found[1].strip("CDST")) or _ORANGE_TYPES.get(found[1].lower())
        for j, found in marks.items()
    }
    return {j: role for j, role in roles.items() if role}


def _filled(row: Row) -> int:
    return sum(map(bool, row))
