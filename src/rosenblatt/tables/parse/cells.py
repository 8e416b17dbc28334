"""Cells as text: trimming, and the usual spellings of missing, true and false."""

import unicodedata
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import numpy as np
import polars as pl

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N")
"""Missing in any column."""
NO_NUMBER = frozenset(
    {spelling.lower() for spelling in MISSING}
    | {"none", "nil", "missing", "n.a.", "-nan", ".", "..", "-", "--", "---", "–", "—"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""Missing, in any letter case, among numbers and dates. Among categories these could be meant."""
TRUE = ("true", "yes", "t", "y", "1", "1.0")
FALSE = ("false", "no", "f", "n", "0", "0.0")
_TRUTH = dict.fromkeys(TRUE, 1.0) | dict.fromkeys(FALSE, 0.0)
SHORT_COLUMN = 200
"""Up to here, plain Python is quicker than setting Polars to work. A wide table has thousands of such."""
LONG_COLUMN = 20_000
PADDING = " \t\n\r\0\xa0\u2007\u202f\u3000\u200b\ufeff"
Item = TypeVar("Item")
Result = TypeVar("Result")


def by_column(work: Callable[[Item], Result], columns: Sequence[Item], rows: int) -> list[Result]:
    """Work on long columns side by side, since Polars gives a series only one thread."""
    if rows < LONG_COLUMN:
        return list(map(work, columns))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, columns))


def as_text(cells: pl.Series, missing: Collection[str] = ()) -> pl.Series:
    """Trimmed text in Unicode's composed form, with null for the `missing` spellings.

    A whole number has no decimal point, whatever its type.
    """
    if cells.dtype.is_float():
        return _without(cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0"), missing)
    if cells.dtype == pl.Duration:
        return _without(_spelled_durations(cells), missing)
    text = cells.dt.to_string("%H:%M:%S%.f") if cells.dtype == pl.Time else cells.cast(pl.String)
    if (spellings := _different_cells(text)) is None:
        return _all_tidied(text, missing)
    tidy = _all_tidied(spellings, missing)
    return text if tidy.equals(spellings) else text.replace_strict(spellings, tidy, default=None)


def _all_tidied(text: pl.Series, missing: Collection[str]) -> pl.Series:
    if len(text) <= SHORT_COLUMN:
        plain = (cell and tidied(cell) for cell in text.to_list())
        return pl.Series(text.name, [None if cell in missing else cell for cell in plain], pl.String)
    tidy = text.str.strip_chars(PADDING)
    if tidy.str.len_bytes().sum() != tidy.str.len_chars().sum():
        tidy = tidy.str.normalize("NFC")
    return _without(tidy, missing)


def tidied(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(PADDING))


def _spelled_durations(cells: pl.Series) -> pl.Series:
    """As `-26:05:00.5`."""
    micro, hour = cells.dt.total_microseconds(), 3_600_000_000
    rest = (micro.abs() % hour * 1_000).cast(pl.Time).dt.to_string(":%M:%S%.f")
    text = (micro.abs() // hour).cast(pl.String) + rest
    return ("-" + text).zip_with(micro < 0, text).alias(cells.name)


def _different_cells(text: pl.Series) -> pl.Series | None:
    """None where too few repeat for it to save time."""
    if len(text) <= SHORT_COLUMN or (len(text) >= LONG_COLUMN and spread(text, 2_000).n_unique() > 1_000):
        return None
    different = present(text.unique())
    return different if 2 * len(different) <= len(text) else None


def present(cells: pl.Series) -> pl.Series:
    """Without the nulls. Most columns have none, and are spared a call to Polars' engine."""
    return cells.drop_nulls() if cells.has_nulls() else cells


def spread(cells: pl.Series, most: int) -> pl.Series:
    """A sample from all along a column, the same every time. Random gaps keep it out of step with cycles."""
    return cells if len(cells) <= most else cells[_spread_positions(len(cells), most)]


@lru_cache(maxsize=8)
def _spread_positions(length: int, count: int) -> pl.Series:
    edges = np.linspace(0, length, count + 1).astype(np.int64)
    return pl.Series(np.random.RandomState(0).randint(edges[:-1], edges[1:]), dtype=pl.UInt32)


def _without(text: pl.Series, spellings: Collection[str]) -> pl.Series:
    """Turn the cells that have one of these spellings into nulls."""
    if not spellings:
        return text
    found = text.is_in(list(spellings)).fill_null(False)
    return text.set(found, None) if found.any() else text


def without_gaps(text: pl.Series, keep: Collection[str] = ()) -> pl.Series:
    """Turn into nulls the cells that stand for a missing number or date."""
    if len(text) <= SHORT_COLUMN and NO_NUMBER.isdisjoint(
        cell.lower() for cell in text.to_list() if cell is not None
    ):
        return text
    found = text.str.to_lowercase().is_in(list(NO_NUMBER)) & ~text.is_in(list(keep))
    return text.set(found.fill_null(False), None)


def as_truth(text: pl.Series) -> pl.Series:
    """1.0 for true, 0.0 for false, and null for anything else."""
    if len(text) <= SHORT_COLUMN:
        words = ((cell or "").lower().removesuffix(".") for cell in text.to_list())
        return pl.Series(text.name, list(map(_TRUTH.get, words)), pl.Float64)
    word = text.str.to_lowercase().str.strip_suffix(".")
    return word.replace_strict(_TRUTH, default=None, return_dtype=pl.Float64)
