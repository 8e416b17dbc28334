"""Labels and categories that are nearly the same."""

import datetime
import decimal
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

FEWEST_COMMON = 5
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:$|[t ]\d\d:)")
_CODE = re.compile(r"^0\d+$|^\d*\.\d*[1-9]")


def as_number(text: str) -> decimal.Decimal | None:
    """The exact value of a plain number, so that long codes do not collide."""
    if text[:1].isalpha():
        return None
    try:
        value = decimal.Decimal(text)
    except decimal.InvalidOperation:
        return None
    return value if value.is_finite() and "_" not in text and abs(value.adjusted()) < 300 else None


def _is_short_code(text: str) -> bool:
    """A column may have thousands, and `int` reads them far sooner than `as_number`."""
    return len(text) < 20 and text.isascii() and text.isdigit()


def loose_key(text: str) -> object:
    """Equal for texts that differ in letter case, a final full stop, or how a number or date is written."""
    if _is_short_code(text):
        return int(text)
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
    if folded[:1].isalpha():
        return folded
    if _ISO_DATE.match(folded):
        with suppress(ValueError):
            return datetime.datetime.fromisoformat(folded.upper())
    number = as_number(folded)
    return folded if number is None else number


def near_duplicates(texts: Collection[str]) -> list[list[str]]:
    if len(set(keys := list(map(loose_key, texts)))) == len(keys):
        return []
    groups = defaultdict(list)
    for key, text in zip(keys, texts, strict=True):
        groups[key].append(text)
    return [group for group in groups.values() if len(group) > 1]


def rare_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each rare spelling of a value that has one usual spelling, with that one.

    Two spellings of one plain number, such as `+1` and `1`, are one value however common both are.

    >>> rare_spellings({"bad": 40, "Bad": 1, "a": 20, "A": 15})
    {'Bad': 'bad'}
    """
    merged: dict[str, str] = {}
    total = sum(counts.values())
    for group in near_duplicates(counts):
        usual, *others = sorted(group, key=lambda text: (-counts[text], text))
        # As codes, 01 is not 1 and 250.10 is not 250.1.
        codes = any(_CODE.search(text) and as_number(text) is not None for text in group)
        one_number = as_number(usual) is not None
        if not codes and (one_number or not _is_common(counts[others[0]], counts[usual], total)):
            merged |= dict.fromkeys(others, usual)
    return merged


def _is_common(count: int, usual: int, total: int) -> bool:
    often = count >= FEWEST_COMMON and 10 * count >= usual
    as_often_in_a_tiny_table = 2 * count > usual and 20 * count >= total
    return often or as_often_in_a_tiny_table


def usual_spellings(counts: Mapping[str, int], exact: bool) -> list[str]:
    """The different values. `positions` finds a rare spelling under the usual one."""
    rare = {} if exact else rare_spellings(counts)
    return [text for text in counts if text not in rare]


def respellings(unseen: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """For each unseen text that fits exactly one known text loosely, that one."""
    fits: dict[object, str | None] = {}
    for text in known:
        key = loose_key(text)
        fits[key] = None if key in fits else text
    return {text: fit for text in unseen if (fit := fits.get(loose_key(text))) is not None}


def positions(texts: pl.Series, known: Sequence[str]) -> np.ndarray:
    """Each text's position in `known`, by an exact match or else a loose one; -1 for none."""
    choices = pl.Enum(known)
    found = texts.cast(choices, strict=False)
    if found.null_count() > texts.null_count():
        fits = respellings(texts.filter(found.is_null()).drop_nulls().unique(), known)
        found = texts.replace(fits).cast(choices, strict=False) if fits else found
    codes = found.to_physical().to_numpy()  # with NaN for a null
    return (np.fmax(codes, -1) if found.has_nulls() else codes).astype(int)


def natural_order(texts: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then words by code point."""
    in_order = sorted(texts)
    values = {text: int(text) if _is_short_code(text) else as_number(text) for text in in_order}
    numbers = sorted((text for text in in_order if values[text] is not None), key=values.__getitem__)  # type: ignore[arg-type]
    return (*numbers, *(text for text in in_order if values[text] is None))
