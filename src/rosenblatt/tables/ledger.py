"""The account of a file: each of its lines is a row, or is left out for a reason. Those of pieces add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, override

Reason = Literal["heading", "inside a cell", "blank", "comment", "repeated header", "totals", "notes"]
"""Why a line is not a row. The heading is above the rows and notes below; a cell may take several."""
Remark = Literal["stray quote", "rows in a cell", "not the sum"]
"""What is odd about a line that is a row."""


@dataclass(frozen=True)
class Tally:
    count: int
    first: int
    last: int
    """Where the first occurrence ends."""

    def __add__(self, other: Self) -> Self:
        return replace(min(self, other, key=lambda tally: tally.first), count=self.count + other.count)


@dataclass(frozen=True)
class Ledger:
    """
    Attributes
    ----------
    lines : int
        How many the source has, counted apart from the cutting: lines of text, or rows of a sheet.
    left_out, remarks : dict
        How many lines there are of each kind, and the first of them.
    """

    lines: int = 0
    left_out: dict[Reason, Tally] = field(default_factory=dict)
    remarks: dict[Remark, Tally] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.lines - sum(tally.count for tally in self.left_out.values())

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.lines + other.lines,
            _added(self.left_out, other.left_out),
            _added(self.remarks, other.remarks),
        )

    def without(self, reason: Reason, lines: Sequence[int] | np.ndarray) -> Self:
        """Enter the lines, given in order, that are not rows."""
        found = {reason: Tally(len(lines), int(lines[0]), int(lines[0]))} if len(lines) else {}
        return self + type(self)(left_out=found)

    def remarking(self, remark: Remark, first: int, last: int | None = None) -> Self:
        return self + type(self)(remarks={remark: Tally(1, first, last or first)})

    def check(self, rows: int, source: str) -> None:
        if rows != self.rows:
            raise InputError(
                f"{source}: the reader found {counted(rows, 'row')} where there should be {self.rows:,}, "
                "so it stopped. Please report this as a bug, and meanwhile save the table in another format."
            )

    def notices(self, source: str, unit: str, last_row: int) -> list[str]:
        """`unit` is what the lines are called. Blank ones after the `last_row` are not worth a notice."""
        tallies: dict[Reason | Remark, Tally] = {**self.left_out, **self.remarks}  # type: ignore[dict-item]
        if "blank" in tallies and tallies["blank"].first > last_row:
            del tallies["blank"]
        in_order = sorted(tallies.items(), key=lambda entry: (entry[1].first, entry[0]))
        told = (_notice(kind, tally, unit) for kind, tally in in_order)
        return [Message(f"{source}: ", notice, ".") for notice in told if notice]


def _added(mine: dict, theirs: dict) -> dict:
    return mine | theirs | {kind: mine[kind] + theirs[kind] for kind in mine.keys() & theirs.keys()}


def _notice(kind: Reason | Remark, tally: Tally, unit: str) -> str:
    count, place = tally.count, f"{unit} {tally.first}"
    match kind:
        case "blank":
            return f"skipped {counted(count, 'blank row')}, first on {place}"
        case "comment":
            return f"skipped {counted(count, 'comment')}, first on {place}"
        case "repeated header":
            return f"skipped {counted(count, 'row')} repeating the header, first on {place}"
        case "totals":
            return f"left out {place}, which adds up the others"
        case "notes":
            return f"left out {counted(count, unit)} of notes below the table, from {place}"
        case "not the sum":
            return f"kept {place} as a row: it is called a total, but is not the sum of the others"
        case "stray quote":
            text = f"read a quotation mark as text on {counted(count, 'line')}, first on {place}"
            return Message(text, override("quote"))
        case "rows in a cell":
            more = f", as do {count - 1:,} more" if count > 1 else ""
            return Message(
                f"one cell spans lines {tally.first}–{tally.last} and looks like rows{more}. "
                "If quotation marks are just text in this file, pass ",
                Setting("quote", "none"),
            )
    return ""
