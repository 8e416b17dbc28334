"""The flags that several commands share, each declared once.

A group of flags is a function that takes them and returns one value. `takes` gives the flags to a command:

    @takes(reading=reading_flags, columns=column_flags)
    def check(data: Data, reading: "ReadOptions", columns: "ColumnOptions") -> None: ...
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from rosenblatt.errors import InputError
from rosenblatt.messages import quoted

if TYPE_CHECKING:
    from rosenblatt.tables import ColumnOptions, ReadOptions

Command = Callable[..., None]


def flag(*names: str, help: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, rich_help_panel=panel)


Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A table: a path, - for standard input, or example:NAME.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, as train -o writes.")]
Json = Annotated[bool, flag("--json", help="Print one JSON object.")]
Positive = Annotated[str | None, flag(metavar="LABEL", help="Take this class against the rest.")]
Threshold = Annotated[
    str | None, flag(metavar="X|p=P|cost=C", help="With two classes: in place of the saved threshold.")
]
EscapeFormulas = Annotated[
    bool, flag(help="In CSV, put an apostrophe before text that a spreadsheet would run. Default: yes.")
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The seed of every random choice.")
]


def takes(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command by the flags of its group."""

    def decorate(command: Command) -> Command:
        flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            values = {name: groups[name](**{key: given.pop(key) for key in flags[name]}) for name in groups}
            command(**given, **values)

        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        shared = [parameter for group in flags.values() for parameter in group.values()]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def start_flag(
    start: Annotated[
        str | None,
        flag(
            metavar="W1,W2,...,B",
            help="The classic rule's first weights, with the bias last. For each class: A;B;C.",
        ),
    ] = None,
) -> Any:
    if start is None:
        return None
    try:
        # A minus that is pasted from a textbook is a longer dash.
        lists = [[float(number) for number in own.split(",")] for own in start.replace("−", "-").split(";")]
        return lists[0] if len(lists) == 1 else lists
    except ValueError:
        raise InputError(
            f"--start takes numbers with commas between them, such as 0.5,-1,0.2, not {quoted(start)}."
        ) from None


def column_flags(
    target: Annotated[
        str | None, flag(metavar="COL", help="The labels, by name or position. Default: last.")
    ] = None,
    drop: Annotated[
        list[str] | None, flag(metavar="COL", help="Leave a column out. For several: A,B.")
    ] = None,
    keep: Annotated[list[str] | None, flag(metavar="COL", help="Use a column that looks like an ID.")] = None,
    group: Annotated[
        str | None, flag(metavar="COL", help="Hold out rows that share this column's value together.")
    ] = None,
    numeric: Annotated[list[str] | None, flag(metavar="COL", help="Read a column as numbers.")] = None,
    categorical: Annotated[list[str] | None, flag(metavar="COL", help="Read a column as categories.")] = None,
    text: Annotated[list[str] | None, flag(metavar="COL", help="Read a column as free text.")] = None,
) -> "ColumnOptions":
    given = dict(locals())
    from rosenblatt.tables import ColumnOptions

    return ColumnOptions(**given)


def reading_flags(
    format: Annotated[
        str | None, flag(metavar="NAME", help="The file format, such as csv or libsvm.")
    ] = None,
    sheet: Annotated[
        str | None, flag(metavar="NAME", help="The workbook's sheet, by name or position.")
    ] = None,
    encoding: Annotated[str | None, flag(metavar="NAME", help="The text encoding, such as cp1251.")] = None,
    separator: Annotated[
        str | None, flag(metavar="CHAR", help="A character, or comma, semicolon, tab, pipe, space or none.")
    ] = None,
    quote: Annotated[str | None, flag(metavar="CHAR", help="The quoting character, or none.")] = None,
    skip: Annotated[int | None, flag(metavar="N", help="The number of lines above the table.")] = None,
    header: Annotated[bool | None, flag(help="Whether the first row names the columns.")] = None,
    decimal: Annotated[
        Literal[".", ","] | None, flag(metavar="MARK", help="The decimal mark: . or ,")
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        flag(metavar="ORDER", help="day-first, month-first or year-first."),
    ] = None,
    na: Annotated[
        list[str] | None, flag(metavar="[COL=]VALUE", help="A code for missing. Repeatable.")
    ] = None,
    not_na: Annotated[
        list[str] | None, flag(metavar="[COL=]VALUE", help="A label or category, though spelled like NA.")
    ] = None,
) -> "ReadOptions":
    given = dict(locals())
    from rosenblatt.tables import ReadOptions

    return ReadOptions(**given)
