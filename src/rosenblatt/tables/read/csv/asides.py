"""Text that stands beside a table's rows and is none of them: more heading above, or notes below.

One test serves both ends. A row is data if any cell of it is like the rest of its column. Otherwise it is an
aside, provided that there is a sign of that too: a row that is merely empty or unusual stays a row.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from rosenblatt.tables.read.first_row import Body, Row, look_of

MOST_HEADING_ROWS, MOST_NOTES = 4, 30
FEWEST_CATEGORY_CELLS, MOST_SINGLE_CATEGORIES = 4, 0.1
_NEARLY_A_NUMBER = re.compile(r"\W*\d\S*( \S+)?")  # as <5 and 12 kg are


def count_heading_rows(rows: Sequence[Row], known: Collection[str]) -> int:
    """How many of the rows below the names still describe the columns, as questions, units and codes do.

    `known` are the cells that are data wherever they stand.
    """
    count = 0
    # Most tables end here, with no look at the rest.
    while count < min(MOST_HEADING_ROWS, len(rows) - 1) and "number" not in map(look_of, rows[count]):
        count += 1
    while count:
        body = Body(rows[count:])
        are_heading = (
            not _is_data(row, body, known) and _describes(row, body, known) for row in rows[:count]
        )
        if (passed := sum(takewhile(bool, are_heading))) == count:
            break
        count = passed
    return count


def count_notes(rows: Sequence[Row], set_off: Sequence[bool], short: Sequence[bool], every_row: bool) -> int:
    """How many of a file's last rows are notes.

    A row is `set_off` if an empty line is above it, and `short` if it has too few cells to be data.
    With `every_row`, what could be a row to predict is one.
    """
    first = len(rows)
    while first > max(len(rows) - MOST_NOTES, 1) and (short[first - 1] or is_thin(rows[first - 1])):
        first -= 1
    body = Body(rows[:first])
    first = max((k + 1 for k in range(first, len(rows)) if _is_data(rows[k], body, ())), default=first)
    lacks_numbers = not every_row and len(rows[0]) > 2 and bool(body.measured)
    is_spaced = first > 2 and set_off[first - 1] and set_off[first - 2]
    for start in (k for k in range(first, len(rows)) if any(rows[k])):
        notes = range(start, len(rows))
        is_prose = any(" " in rows[start][j] for j in body.clashing(rows[start]))
        # With nothing set off below it, a short row may be where the file was cut.
        is_apart = not is_spaced and (any(set_off[start:]) if short[start] else set_off[start])
        is_no_row = all(short[k] or body.clashing(rows[k]) or not any(rows[k]) for k in notes)
        if is_prose or (is_apart and (is_no_row or lacks_numbers)):
            return len(notes)
    return 0


def is_thin(row: Sequence[object]) -> bool:
    """Whether it has as few cells as a note has, with none at the end, where the label would be."""
    filled = [cell is not None and bool(str(cell).strip()) for cell in row]
    return len(row) > 1 and not filled[-1] and 2 * sum(filled) <= len(row)


def _is_data(row: Row, body: Body, known: Collection[str]) -> bool:
    """A column with one value is a box to tick, and a form writes that value in its heading too."""
    repeats = (j for j, cell in enumerate(row) if body.has(j, cell) and len(set(body.columns[j])) > 1)
    is_measured = body.fitting(row) or any(_NEARLY_A_NUMBER.fullmatch(row[j]) for j in body.clashing(row))
    return bool(is_measured or list(repeats)) or any(cell in known for cell in row if cell)


def _describes(row: Row, body: Body, known: Collection[str]) -> bool:
    """One stray word above numbers, or one code in several columns, may be a row's own fault."""
    above_numbers = {row[j] for j in body.clashing(row)}
    new = [j for j, cell in enumerate(row) if look_of(cell) == "word" and _is_closed(body, j, known)]
    if len(above_numbers) > 1 or (
        above_numbers and len(body.measured) == 1 and len({row[j] for j in new}) > 1
    ):
        return True
    questions = {
        row[j] for j in new if row[j].endswith("?") or len(row[j]) > max(map(len, body.columns[j])) + 10
    }
    # As in `,Response,Open-Ended Response`: no identifier, and one new word under several names.
    lacks_id = not row[0] and len(set(body.columns[0])) == len(body.rows)
    words = Counter(word for cell in row for word in set(cell.split()))
    return len(questions) > 1 or (lacks_id and any(words[row[j]] > 1 for j in new))


def _is_closed(body: Body, position: int, known: Collection[str]) -> bool:
    """Whether the column holds categories that come again, so that a new one would be a surprise."""
    if position >= len(body.columns) or position in body.measured:
        return False
    counts = Counter(body.columns[position])
    singles = sum(count == 1 and cell not in known for cell, count in counts.items())
    is_enough = counts.total() >= FEWEST_CATEGORY_CELLS or any(cell in known for cell in counts)
    return is_enough and singles <= MOST_SINGLE_CATEGORIES * counts.total()
