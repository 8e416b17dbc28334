"""Summaries as data, which a terminal, `print` and a notebook each show as plain text."""

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rosenblatt.messages import Setting, printable

JSON = Setting("to_json()")
"""Where a result has all that its summary leaves out."""


@dataclass(frozen=True)
class Grid:
    """Aligned columns, never wrapped or cut. Those at the positions `left` are flush left."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)


Layout = Iterator[str | Grid]


def text_lines(layout: Iterable[str | Grid], shown: Callable[[str], str] = printable) -> Iterator[str]:
    """Each line and each cell goes through `shown`.

    >>> list(text_lines(["Birds:", Grid(("name", "kg"), [("owl", "1")])]))
    ['Birds:', '  name  kg', '  owl    1']
    """
    for item in layout:
        yield from _aligned(item, shown) if isinstance(item, Grid) else [shown(item)]


def _aligned(grid: Grid, shown: Callable[[str], str]) -> Iterator[str]:
    from rich.cells import cell_len

    lines = [list(map(shown, row)) for row in (grid.header, *grid.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [cell + gaps[j] if j in grid.left else gaps[j] + cell for j, cell in enumerate(line)]
        yield "  ".join(["", *cells]).rstrip()


class Displayed:
    """A result that shows as the command prints it: any notices, and then its summary.

    A dataclass needs `repr=False`, and this as its first base.
    """

    def layout(self) -> Layout:
        """The lines and tables of the summary."""
        raise NotImplementedError

    def __repr__(self) -> str:
        notices = getattr(self, "notices", ())
        return "\n".join(text_lines([*notices, *[""] * bool(notices), *self.layout()]))

    def _repr_html_(self) -> str:
        # Within <pre>, a notebook does not set what lies between two dollar signs as mathematics.
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'
