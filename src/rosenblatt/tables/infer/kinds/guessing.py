"""Tell numbers, booleans and categories apart, and how the numbers are written."""

from dataclasses import dataclass, replace
from typing import get_args

import polars as pl

from rosenblatt.messages import Message, Setting, override, quoted
from rosenblatt.tables.infer.kinds.dates import guess_date_or_time
from rosenblatt.tables.infer.kinds.prose import is_text
from rosenblatt.tables.options import Decimal
from rosenblatt.tables.parse.cells import FALSE, TRUE, as_text, present, spread, without_gaps
from rosenblatt.tables.parse.dates import zone_offsets
from rosenblatt.tables.parse.numbers import (
    LEADING_ZERO,
    looks_numeric,
    parse_numbers,
    parse_plain,
    shows_mark,
    symbols,
    units,
)
from rosenblatt.tables.parse.units import DEBIT_OR_CREDIT, debits_and_credits, marks, mixed_units
from rosenblatt.tables.schema import Column, Kind
from rosenblatt.tables.table import Table

SAMPLE_CELLS = 50_000
MOST_CODES, FEWEST_CODES = 1_000, 3
_DIGITS = r"^\s*[+-]?[0-9]+\s*$"
# 5K and 2M are amounts.
_CODE = r"^\p{L}{1,3}-?\d[\w.]*$|^\d+[A-Z&&[^KMB]]$|^\d+[A-Z&&[^E]]\d+$"
_MARKED = r"^(\p{L}{1,3}[ $]|[^\p{L}\d]?) ?\d+[.,]\d+([^.,\d].{0,5})?$"
_NUMBER_WITH_ANYTHING = r"^(\p{L}{1,3}[ $]|[^\p{L}\d])*\d([\d.,\s'’]*([eE][+-]?\d+)?\D*$|\d*[.,]\d)"
_UNITS = (
    r"^(?:[mk]?g|[mck]?m|[mc]?[lL]|lbs?|oz|mi|ft|in|m?s|min|h|[kKMGT]B|°[CF]|k?W|[kMG]?Hz|mph|km/h"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR)$"
)
_TRUTH_SETS = [{*TRUE[:2], *FALSE[:2]}, {"t", "f", "true", "false"}, {"y", "n", "yes", "no"}]


@dataclass(frozen=True)
class ColumnGuess:
    column: Column
    decimal: Decimal | None = None
    """The decimal mark that the column proves."""
    ambiguous: str | None = None
    """A cell such as 1,234 whose value depends on the mark, in a column that proves none."""
    marks: str = ""
    """Which of the point and the comma stand between digits, where either may separate thousands."""
    remark: str | None = None
    declared: bool = False
    """Whether it is a category because its whole numbers are stored as strings."""


def holds_codes(table: Table, column: Column) -> bool:
    """Whether a column of strings holds whole numbers: mostly, and no number that is written otherwise."""
    cells = table.cells[column.name]
    if cells.dtype != pl.String or column.name in table.numbers:
        return False
    text, weights = _count(spread(present(cells), SAMPLE_CELLS), column)
    whole = text.str.contains(_DIGITS)
    if 2 * weights.filter(whole).sum() <= weights.sum():
        return False
    return not any(parse_numbers(text.filter(~whole), decimal).count() for decimal in get_args(Decimal))


def guess_kind(table: Table, column: Column, numeric: bool = False) -> ColumnGuess:
    """Fill in the kind and the conventions of `column`. With `numeric`, it is known to hold numbers."""
    cells, stored = table.cells[column.name], table.numbers.get(column.name)
    if stored is not None and (cells.dtype == pl.String or (numeric and not cells.dtype.is_temporal())):
        if stored.count() >= cells.count():
            return ColumnGuess(replace(column, kind="number"))
        if (guess := _guess_cells(table, column, cells, numeric)).column.kind != "number":
            return guess
        # A cell that is stored as a number says nothing of how the others are written.
        written = _guess_cells(table, column, table.unparsed(column.name), True)
        return replace(written, column=guess.column)
    guess = _guess_cells(table, column, cells, numeric)
    if guess.column.kind not in ("date", "time"):
        return guess
    minutes = (zone_offsets(spread(present(cells), SAMPLE_CELLS)).drop_nulls().unique() * 60).round()
    return ColumnGuess(replace(guess.column, typed=True, zones=tuple(sorted(set(minutes.cast(pl.Int64))))))


def _guess_cells(table: Table, column: Column, cells: pl.Series, numeric: bool) -> ColumnGuess:
    if numeric and cells.dtype == pl.Duration:
        return ColumnGuess(replace(column, kind="number", unit="s"))
    if cells.dtype.is_float() and table.format == "csv":
        return ColumnGuess(
            replace(column, kind="number"),
            "." if any(value % 1 > 0 for value in spread(cells, 2_000) if value) else None,
        )
    if (kind := _declared_kind(cells.dtype)) and not (numeric and kind == "category"):
        return ColumnGuess(replace(column, kind=kind))
    sample = spread(present(cells), SAMPLE_CELLS)
    if cells.dtype == pl.String and (plain := _plain_numbers(sample, column)):
        return plain
    text, weights = _count(sample, column)
    if len(cells) > SAMPLE_CELLS and (text.is_empty() or _is_boolean(text)):
        # Unlike a stray word among numbers, a third answer among yes and no would pass unnoticed later.
        text, weights = _count(cells, column)
    if text.is_empty():
        return ColumnGuess(replace(column, kind="number"))
    if not numeric:
        if _is_boolean(text):
            return ColumnGuess(replace(column, kind="boolean"))
        if dated := guess_date_or_time(table, column, text, weights):
            return ColumnGuess(dated)
    # A wide table has thousands of categories, which this one test spares all the tests for numbers.
    may_be_number = numeric or text.str.contains(_NUMBER_WITH_ANYTHING).any()
    guess = _guess_number(table, column, text, weights, numeric) if may_be_number else ColumnGuess(column)
    if guess.column.kind == "category" and is_text(column.name, text, weights):
        return ColumnGuess(replace(column, kind="text"))
    return guess


def _declared_kind(dtype: pl.DataType) -> Kind | None:
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "time" if dtype in (pl.Time, pl.Duration) else "date"
    return "boolean" if dtype == pl.Boolean else None if dtype == pl.String else "category"


def _plain_numbers(cells: pl.Series, column: Column) -> ColumnGuess | None:
    """The commonest case, decided cheaply: a wide table has thousands of such columns."""
    if cells.is_empty() or not looks_numeric(cells[0]):
        return None
    for decimal in get_args(Decimal):
        if not any(parse_plain(own, decimal).has_nulls() for own in (cells[:1], cells)):
            if cells.str.contains(LEADING_ZERO).any():
                return None
            marked = cells.filter(cells.str.contains(decimal, literal=True)).head(100)
            if marked.is_empty() or any(shows_mark(cell, decimal) for cell in marked):
                return ColumnGuess(replace(column, kind="number"), decimal if len(marked) else None)
    return None


def _count(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    """The different texts, without those that would be missing among numbers, and how often each occurs."""
    counts = cells.alias("text").value_counts()
    text = without_gaps(as_text(counts["text"], column.na), column.not_na)
    if text.has_nulls() or not text.equals(counts["text"], check_dtypes=True):
        counts = counts.with_columns(text).drop_nulls().group_by("text").sum()
    return counts["text"], counts["count"]


def _is_boolean(text: pl.Series) -> bool:
    words = set(map(str.lower, text.head(20).to_list()))
    both = words & set(TRUE) and words & set(FALSE)
    return words <= _TRUTH_SETS[0] or (bool(both) and any(words <= known for known in _TRUTH_SETS))


def _guess_number(
    table: Table, column: Column, text: pl.Series, weights: pl.Series, numeric: bool
) -> ColumnGuess:
    unit, with_unit = _guess_unit(text, weights)
    point, comma = parse_numbers(text, ".", unit), parse_numbers(text, ",", unit)
    is_number = point.is_not_null() | comma.is_not_null()
    category = replace(column, kind="category")
    _refuse_debits_and_credits(table, column, text, weights, is_number)
    _refuse_mixed_units(table, column, text, weights)
    if not numeric:
        cure = override(Setting("numeric", [column.name]))
        measured = with_unit or _are_measurements(text, weights)
        if not measured and is_number.any() and (code := _code_among(text, weights, ~is_number)):
            return ColumnGuess(category, remark=Message(f"has codes such as {quoted(code)}", cure))
        if not _is_numeric(weights.filter(is_number), weights.filter(~is_number)) and not measured:
            if 4 * weights.filter(is_number).sum() < weights.sum():
                return ColumnGuess(category)
            word = text.filter(~is_number).min()
            return ColumnGuess(
                category, remark=Message(f"mixes numbers with words such as {quoted(word)}", cure)
            )
        zeros = text.filter(text.str.contains(LEADING_ZERO))
        if len(zeros) and len(text) <= MOST_CODES and not (point % 1 != 0).any():
            return ColumnGuess(category, remark=Message(f"has codes such as {quoted(zeros.min())}", cure))
    column = replace(
        column,
        kind="number",
        unit=unit,
        symbol="" if unit else _commonest(symbols(text.set(~is_number, None)), weights),
    )
    only_point, only_comma = (int(weights.filter(is_number & v.is_null()).sum()) for v in (comma, point))
    if only_point or only_comma:
        decimal: Decimal = "," if only_comma > only_point else "."
        return ColumnGuess(column, decimal, marks=_marks_in(text.filter(is_number)))
    differing = text.filter(point != comma)
    return ColumnGuess(
        column, ambiguous=str(differing.min()) if len(differing) else None, marks=_marks_in(differing)
    )


def _marks_in(text: pl.Series) -> str:
    return "".join(mark for mark in ".," if text.str.contains(rf"\d[{mark}]\d").any())


def _code_among(text: pl.Series, weights: pl.Series, is_word: pl.Series) -> str | None:
    """One of the words, if they are mostly codes such as V57, and too many to be typing errors."""
    is_code = is_word & text.str.contains(_CODE)
    enough = 2 * is_code.sum() > is_word.sum() and weights.filter(is_code).sum() >= FEWEST_CODES
    return str(text.filter(is_code).min()) if enough else None


def _commonest(found: pl.Series, weights: pl.Series) -> str:
    counts = pl.DataFrame({"mark": found, "count": weights}).drop_nulls().group_by("mark").sum()
    return str(counts.sort("count", "mark")["mark"][-1]) if len(counts) else ""


def _refuse_debits_and_credits(
    table: Table, column: Column, text: pl.Series, weights: pl.Series, is_number: pl.Series
) -> None:
    """One mark after every number is a unit, as crores are. Otherwise the marks are signs."""
    marked = text.str.contains(DEBIT_OR_CREDIT)
    if not marked.any() or weights.filter(marked | is_number).sum() <= 0.9 * float(weights.sum()):
        return
    if (is_number & ~marked).any() or not text.filter(marked).str.contains("(?i)cr").all():
        row = as_text(table.cells[column.name]).str.contains(DEBIT_OR_CREDIT).arg_true()[0]
        raise debits_and_credits(table, column, row)


def _refuse_mixed_units(table: Table, column: Column, text: pl.Series, weights: pl.Series) -> None:
    """`5 kg` and `5 g` are measurements, however few, and not categories like 3G and 4G."""
    unit = units(text).str.strip_chars()
    known = unit.str.contains(_UNITS).fill_null(False)
    if not known.any():
        return
    priced = parse_numbers(text, ".").fill_null(parse_numbers(text, ",")).is_not_null()
    found = unit.zip_with(known, symbols(text.set(~priced, None)))
    if found.drop_nulls().n_unique() > 1 and weights.filter(known | priced).sum() > 0.9 * float(
        weights.sum()
    ):
        usual, cells = _commonest(found, weights), as_text(table.cells[column.name], column.na)
        raise mixed_units(table, column, (marks(cells) != usual).arg_true()[0], usual)


def _guess_unit(text: pl.Series, weights: pl.Series) -> tuple[str, bool]:
    """The commonest unit, if the column holds measurements with units; and whether it does."""
    found = pl.DataFrame({"unit": units(text), "count": weights}).drop_nulls()
    if found["count"].sum() < 0.75 * float(weights.sum()):
        return "", False
    # 3G, 4G and 5G are categories, and so are seats such as 12A.
    spaced = found["unit"].str.contains(r"^\s").all()
    kinds = found.group_by(pl.col("unit").str.strip_chars()).sum().sort("count", "unit")
    if (len(found) > 10 and (len(kinds) == 1 or (spaced and len(kinds) <= 3))) or (
        spaced and len(kinds) == 1
    ):
        return kinds["unit"][-1], True
    return "", False


def _are_measurements(text: pl.Series, weights: pl.Series) -> bool:
    """Mostly different fractions, some with marks as in `12.5*` or `USD 1.20`, are not identifiers."""
    cells = float(weights.sum())
    return len(text) > max(10, cells / 2) and weights.filter(text.str.contains(_MARKED)).sum() > 0.75 * cells


def _is_numeric(numbers: pl.Series, words: pl.Series) -> bool:
    """Tell numbers with stray words from categories such as 1, 2, 3+. Both are given as counts by value."""
    number_cells, word_cells = int(numbers.sum()), int(words.sum())
    if len(numbers) > 10 and len(words) <= 5:
        return True
    few = word_cells <= 2 or (word_cells <= number_cells / 9 and (len(numbers) > 10 or words.max() == 1))
    return few and number_cells > word_cells
