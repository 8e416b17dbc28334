"""Numbers as people write them: decimal commas, thousands separators, currencies and units."""

import re

import polars as pl

from rosenblatt.tables.options import Decimal

SYMBOLS = "$€£¥₹₩₽₺₪₫₱₴₦฿¢%"
# After a number, a currency's code is a unit like any other.
_BEFORE = rf"[A-Z]{{1,2}}\$|[{SYMBOLS}]|(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR) "
_SHAPES = {
    ".": r"^[+-]?(([1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?(([1-9]\d{0,2}([. ']\d{3})+|\d+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}
_WITH_UNIT = r"^[+−-]?\d(?:[\d.,\s']*\d)?(\s*[\p{L}°][\p{L}°/²³.]{0,11})$"
_NUMBER_LIKE = re.compile(
    rf"([(+−-]\s?)?[{SYMBOLS}]?\s?[(-]?[.,]?\d([\d.,\s']*\d)?\.?([eE][+-]?\d+)?\s?[{SYMBOLS}]?[)-]?|[+-]?inf"
)
_MAY_BE_DRESSED = r"^[^a-df-z]*\p{N}[^a-df-z]*$"  # a digit, and no small letter but that of an exponent
LEADING_ZERO = r"^0[0-9]+$"


def looks_numeric(cell: str) -> bool:
    """Whether one trimmed cell is a number in some convention. For judging a layout, not for values."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def parse_numbers(text: pl.Series, decimal: Decimal, unit: str = "") -> pl.Series:
    """The value of each cell, or null where it is not a number in this convention."""
    if unit:
        text = text.str.strip_suffix(unit).str.strip_chars_end()
    plain = parse_plain(text, decimal)
    if plain.count() == text.count():
        return plain
    rest = (plain.is_null() & text.str.contains(_MAY_BE_DRESSED)).arg_true()
    return plain.scatter(rest, _parse_dressed(text[rest], decimal)) if len(rest) else plain


def parse_plain(text: pl.Series, decimal: Decimal) -> pl.Series:
    """The quick part of `parse_numbers`: null for all but digits, a sign, an exponent and the mark."""
    if decimal == ",":
        text = text.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def shows_mark(cell: str, decimal: Decimal) -> bool:
    """Whether the mark in a plain number cannot be a thousands separator."""
    return decimal in cell and not re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell)


def units(text: pl.Series) -> pl.Series:
    """What follows the number in cells such as `12 kg`, with the space if there is one; otherwise null."""
    return text.str.extract(_WITH_UNIT)


def symbols(text: pl.Series) -> pl.Series:
    """The currency or the percent sign in each cell, or null."""
    return text.str.normalize("NFKC").str.extract(f"({_BEFORE})").str.strip_chars()


def hundredths(values: pl.Series) -> pl.Series:
    """Move the decimal point, since dividing would make 12.3% differ from 0.123 in the last digit."""
    return (values.cast(pl.String) + "e-2").cast(pl.Float64, strict=False).fill_null(values / 100)


def _parse_dressed(text: pl.Series, decimal: Decimal) -> pl.Series:
    undressed = (
        pl.first()
        .str.normalize("NFKC")
        .str.replace_many(["−", "–", "’"], ["-", "-", "'"])
        .str.replace_all(r"^([(+-]) +| +([)-])$", "${1}${2}")
        .str.replace(rf"^([(+-]?)(?:{_BEFORE}) ?| ?[{SYMBOLS}]([)-]?)$", "${1}${2}")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
        .str.replace(r"^([+-]) +", "${1}")
    )
    bare, thousands = pl.first(), "," if decimal == "." else "."
    digits = bare.str.replace_all(f"[ '{thousands}]", "").str.replace(",", ".", literal=True)
    values = pl.when(bare.str.contains(_SHAPES[decimal])).then(digits.cast(pl.Float64, strict=False))
    return text.to_frame().select_seq(undressed).select_seq(values).to_series()
