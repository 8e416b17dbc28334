"""Columns of Stata and SPSS whose codes have labels. A model takes either, and uses its own."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import quoted
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table


def with_value_labels(column: Column, table: Table) -> Column:
    """For training: remember the labels, unless the column is categories that go by their codes."""
    own = table.value_labels.get(column.name, {})
    if own and (column.kind == "number" or table.cells[column.name].dtype == pl.Enum):
        column = replace(column, codes=tuple(own), labels=tuple(own.values()))
    return with_both_spellings(column, table)


def with_both_spellings(column: Column, table: Table) -> Column:
    """Where a code is named as missing, so is its label, and the other way round."""
    pairs = [*table.value_labels.get(column.name, {}).items(), *zip(column.codes, column.labels, strict=True)]
    named = set(column.na)
    more = {each for pair in pairs if not named.isdisjoint(pair) for each in pair} - named
    return replace(column, na=(*column.na, *sorted(more))) if more else column


def as_labels(table: Table, column: Column) -> pl.Series:
    """The label of each cell, or its code if it has none. A file's own labels come before the model's."""
    own = table.value_labels.get(column.name, {})
    trained = dict(zip(column.codes, column.labels, strict=True))
    if own:
        names = trained | {
            code: label
            for code, label in own.items()
            if bare_label(label, code) != bare_label(trained.get(code, ""), code)
        }
    else:
        names = labels_by_spelling(column)
    return as_text(table.codes(column.name)).replace(names)


def labels_by_spelling(column: Column) -> dict[str, str]:
    """The model's label for each code, as text from elsewhere may spell it."""
    return {spelled: label for code, label in _distinct(column) for spelled in (code, f"{code}.0")}


def bare_label(label: str, code: str) -> str:
    """Without the code that tells it from others of the same wording."""
    return label.removesuffix(f" ({code})")


def as_codes(text: pl.Series, column: Column) -> pl.Series:
    """Text in which each of the model's labels is its code."""
    codes = {label: code.replace(".", column.decimal) for code, label in _distinct(column)}
    return text.replace(codes) if codes else text


def check_same_codes(table: Table, column: Column) -> None:
    """Codes that are quantities cannot be renumbered by their labels, since some may have none."""
    trained = dict(zip(column.labels, column.codes, strict=True))
    for code, label in table.value_labels.get(column.name, {}).items():
        if trained.get(label, code) != code:
            raise InputError(
                f"{table.source}, column {quoted(column.name)}: {quoted(label)} has the code {code}, but had "
                f"{trained[label]} in training. Recode the column as it was then."
            )


def _distinct(column: Column) -> Sequence[tuple[str, str]]:
    """The codes with their labels. None at all if a bare cell could be one's code and another's label."""
    pairs = [(code, label) for code, label in zip(column.codes, column.labels, strict=True) if code != label]
    return pairs if {code for code, _ in pairs}.isdisjoint(column.labels) else []
