"""What a user can say about a table, to override a guess."""

import difflib
import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar, get_args

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted

Decimal = Literal[".", ","]
DateOrder = Literal["day-first", "month-first", "year-first"]
Task = Literal["classification", "regression"]
LISTS_OF_COLUMNS = ("drop", "keep", "numeric", "categorical", "text", "increasing", "decreasing")
ColumnRef = str | int
"""A column's name, or its position counted from 1."""

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "none": ""}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How a file is written. Whatever is left at `None` is guessed.

    Parameters
    ----------
    format : str
        Such as ``"csv"``, ``"excel"`` or ``"libsvm"``.
    encoding : str
        A codec name, such as ``"cp1251"``.
    separator : str
        One character, or ``"comma"``, ``"semicolon"``, ``"tab"``, ``"pipe"``, ``"space"`` (runs of
        spaces and tabs) or ``"none"`` (one column).
    quote : str
        The quoting character, or ``"none"``.
    skip : int
        The number of lines above the table.
    header : bool
        Whether the first row names the columns.
    sheet : str or int
        A sheet of a workbook, or a matrix in a ``.npz`` archive.
    decimal : {".", ","}
    dates : {"day-first", "month-first", "year-first"}
    na : sequence of str
        Further spellings of a missing cell, each ``"VALUE"`` or ``"COLUMN=VALUE"``.
    not_na : sequence of str
        Usual spellings of a missing cell, such as ``"NA"``, that are labels or categories here.

    Examples
    --------
    >>> ReadOptions(separator="semicolon", decimal=",", na=["-200"]).separator
    ';'
    """

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    skip: int | None = None
    header: bool | None = None
    sheet: str | int | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, choices in (("decimal", get_args(Decimal)), ("dates", get_args(DateOrder))):
            if getattr(self, name) not in (None, *choices):
                raise InputError(Setting(name), f" must be one of {', '.join(map(repr, choices))}.")
        for name in ("separator", "quote"):
            if (given := getattr(self, name)) is not None:
                character = {**SEPARATOR_NAMES, r"\t": "\t"}.get(given, given)
                if len(character.encode()) > 1 or character in ("\n", "\r"):
                    raise InputError(Setting(name), f" takes one ASCII character or 'none', not {given!r}.")
                object.__setattr__(self, name, character)
        if self.quote and self.quote in (self.separator, *",;|\t "):
            raise InputError(Setting("quote"), f" cannot be {self.quote!r}, which separates cells.")
        if self.skip is not None and self.skip < 0:
            raise InputError(Setting("skip"), " cannot be negative.")
        for name in ("na", "not_na"):
            object.__setattr__(self, name, tuple(map(str, _as_tuple(getattr(self, name)))))


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """What the columns are for. A column is given by name, or by position counted from 1.

    Where a data frame labels a column with a number, that number means it.

    Parameters
    ----------
    target : str or int
        The column to predict. By default, the last.
    task : {"classification", "regression"}
        For training: whether the target holds classes or quantities. By default, numbers are quantities if
        they have fractions, or many different values.
    drop : sequence
        Columns to leave out.
    keep : sequence
        Columns to use even though they look like row numbers or identifiers.
    group : str or int
        The column that says whose row it is, such as a patient's id. It is not a feature, and each of
        its groups is held out whole.
    weight : str or int
        For training: the column that says how much each row counts. It is not a feature.
    time : str or int
        For training: the column that puts the rows in order, so that the latest are held out.
    numeric, categorical, text : sequence
        Columns to read as numbers, as categories, or as free text.
    increasing, decreasing : sequence
        For training: columns whose rise may never lower, or never raise, the probability of the positive
        class or the predicted number.

    Examples
    --------
    >>> ColumnOptions(target="species", drop=["year"]).drop
    ('year',)
    """

    target: ColumnRef | None = None
    task: Task | None = None
    drop: Sequence[ColumnRef] = ()
    keep: Sequence[ColumnRef] = ()
    group: ColumnRef | None = None
    weight: ColumnRef | None = None
    time: ColumnRef | None = None
    numeric: Sequence[ColumnRef] = ()
    categorical: Sequence[ColumnRef] = ()
    text: Sequence[ColumnRef] = ()
    increasing: Sequence[ColumnRef] = ()
    decreasing: Sequence[ColumnRef] = ()

    def __post_init__(self) -> None:
        for name in ("target", "group", "weight", "time"):
            if not isinstance(given := getattr(self, name), Hashable):
                problem = f" is the name or position of a column in the table, not a {type(given).__name__}."
                raise InputError(Setting(name), problem)
        if self.task not in (None, *get_args(Task)):
            raise InputError(
                Setting("task"), f" must be 'classification' or 'regression', not {self.task!r}."
            )
        if self.group is not None and self.time is not None:
            both = Setting("group"), " and ", Setting("time")
            raise InputError(*both, " are two ways to choose the held-out rows. Give one.")
        for name in LISTS_OF_COLUMNS:
            object.__setattr__(self, name, _as_tuple(getattr(self, name)))


Options = TypeVar("Options", ReadOptions, ColumnOptions)
READING_KEYWORDS = tuple(field.name for field in fields(ReadOptions))
COLUMN_KEYWORDS = tuple(field.name for field in fields(ColumnOptions))


def with_keywords(kind: type[Options], options: Options | None, keywords: Mapping[str, Any]) -> Options:
    """The `options`, overridden by those of the keywords that are theirs.

    >>> with_keywords(ColumnOptions, ColumnOptions(target="y"), {"drop": "id", "depth": 3}).drop
    ('id',)
    """
    if options is not None and not isinstance(options, kind):
        raise InputError(
            f"A {type(options).__name__} was given in place of {kind.__name__}. Pass options as keywords."
        )
    own = {field.name: keywords[field.name] for field in fields(kind) if field.name in keywords}
    return replace(options or kind(), **own)


def check_keywords(call: Callable[..., Any], keywords: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a keyword that is not `known`, and suggest one of those or of the call's own parameters."""
    for keyword in keywords:
        if keyword not in known:
            parameters = inspect.signature(call).parameters.values()
            names = [*(own.name for own in parameters if own.kind != own.VAR_KEYWORD), *known]
            close = difflib.get_close_matches(keyword, names, 1, 0.7)
            cure = f"The closest is {close[0]}" if close else f"It takes {', '.join(dict.fromkeys(names))}"
            raise InputError(f"{call.__name__} has no setting {quoted(keyword)}. {cure}.")


def reading_for(
    call: Callable[..., Any], reading: ReadOptions | None, keywords: Mapping[str, Any]
) -> ReadOptions:
    """For a call whose further keywords all say how to read."""
    check_keywords(call, keywords, READING_KEYWORDS)
    return with_keywords(ReadOptions, reading, keywords)


def _as_tuple(given: Any) -> tuple[Any, ...]:
    """One value or any collection of them, be it an array or an index, which have no truth value."""
    items = (
        ()
        if given is None
        else given
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given]
    )
    return tuple(item.item() if hasattr(item, "item") else item for item in items)
