"""The apostrophe that keeps a spreadsheet from running a cell of CSV as a formula, put in and taken out."""

from collections.abc import Collection

import polars as pl

# Text that has such an apostrophe already gets another, so that taking one away always gives the original.
_FORMULA = r"^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^'* *[+-]((\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?)? *$"


def escaped(text: pl.Series) -> tuple[pl.Series, int]:
    """The text, and how many of its cells got an apostrophe.

    >>> escaped(pl.Series(["+ve", "-1"]))[0].to_list()
    ["'+ve", '-1']
    """
    formula = _is_formula(text)
    return text.zip_with(~formula, "'" + text) if formula.any() else text, int(formula.sum())


def unescaped(text: pl.Series, meant: Collection[str] = ()) -> pl.Series:
    """Undo `escaped`, but for the cells that are `meant` as they stand."""
    if not (marked := text.str.starts_with("'")).any():
        return text
    marked = marked & _is_formula(text) & ~text.is_in(list(meant))
    return text.str.slice(1).zip_with(marked.fill_null(False), text)


def _is_formula(text: pl.Series) -> pl.Series:
    return (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
