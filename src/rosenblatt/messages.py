"""Notices and errors as data, and users' text in them, put so that it stays text.

A message names a setting through `Setting`, never by its flag, so each caller can spell it its own way.

>>> notice = Message("Pass ", Setting("keep", ["t"]), ".")
>>> print(notice)
Pass keep=["t"].
>>> notice.spelled(lambda setting: setting.name.upper())
'Pass KEEP.'
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
LONGEST_QUOTE = 60
MOST_PIECE_NOTICES = 20
_NAME_ONLY = ()


@dataclass(frozen=True)
class Setting:
    """A parameter, with the value to give it as Python would take it.

    With `...` as the value, the user is to choose one. With no value, only the name is meant.
    """

    name: str
    value: Any = _NAME_ONLY

    @property
    def has_value(self) -> bool:
        return self.value is not ... and self.value != _NAME_ONLY

    def __str__(self) -> str:
        return self.name if self.value == _NAME_ONLY else f"{self.name}={_literal(self.value)}"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        return printable(json.dumps(value, ensure_ascii=False))
    return "..." if value is ... else repr(value)


class Message(str):
    """Text and settings in a row. As a string, it spells the settings as Python's keyword arguments.

    Build a longer one with `Message(...)` or `joined`. An f-string or `+` keeps the words alone.
    """

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: str | Setting) -> Self:
        flat = tuple(each for part in parts for each in getattr(part, "parts", (part,)))
        message = super().__new__(cls, "".join(map(str, flat)))
        message.parts = flat
        return message

    def __getnewargs__(self) -> tuple[str | Setting, ...]:  # type: ignore[override]
        return self.parts

    def spelled(self, spell: Callable[[Setting], str]) -> str:
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


def joined(separator: str, items: Iterable[str | Setting]) -> Message:
    """`str.join` for messages and settings."""
    return Message(*[part for item in items for part in (separator, item)][1:])


def override(*settings: Setting | str) -> Message:
    """What follows a guess: in brackets, the settings that overrule it. A string is a setting's name."""
    named = (Setting(each, ...) if isinstance(each, str) else each for each in settings)
    return Message(" (", joined(", ", named), ")")


def printable(text: object) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def quoted(text: object) -> str:
    shown = str(text)
    return f'"{printable(shown if len(shown) <= LONGEST_QUOTE else shown[:LONGEST_QUOTE] + "...")}"'


def figure(number: float) -> str:
    """A quantity, to four digits or to the unit.

    >>> [figure(own) for own in (180921.2, 0.123456, 2e-7, 3e15)]
    ['180,921', '0.1235', '2e-07', '3e+15']
    """
    return f"{number:,.0f}" if 999.95 <= abs(number) < 1e15 else f"{number:.4g}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def without_repeats(notices: Iterable[tuple[str, str]]) -> list[str]:
    """Condense (source, notice) pairs from many pieces: the first of each, and not too many."""
    firsts: dict[str, str] = {}
    for source, notice in notices:
        firsts.setdefault(notice.removeprefix(source), notice)
    kept = list(firsts.values())
    more = len(kept) - MOST_PIECE_NOTICES
    return kept[:MOST_PIECE_NOTICES] + [f"There are {counted(more, 'more notice')} of this kind."] * (
        more > 0
    )
