"""A table's columns as a formula sees them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rosenblatt.tables.encode.spelling import positions, usual_spellings
from rosenblatt.tables.encode.statistics import Statistics, count_values
from rosenblatt.tables.infer.cautions import spelling_notices
from rosenblatt.tables.infer.labelled import Labelled
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.parse.rows import known_text, parse_column
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table
from rosenblatt.workflow.checking.observations import Tell


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, in every row of the table: as R does, a formula is worked out before rows are left out."""

    values: np.ndarray
    """Floats, truth values or text. They mean nothing where they are not `present`."""
    present: np.ndarray
    codes: np.ndarray | None = None
    """The numbers that the text stands for, if it does."""


def read_variables(
    table: Table, labelled: Labelled, exact: Collection[str], tell: Tell
) -> dict[str, Variable]:
    """The columns of `labelled`. In the `exact` ones, a rare spelling is a level of its own."""
    kinds = [replace(c, kind="category") if c.kind == "text" else c for c in labelled.schema.columns]
    schema = replace(labelled.schema, columns=tuple(replace(c, exact=c.name in exact) for c in kinds))
    for notice in spelling_notices(labelled.source, schema, Statistics.of(labelled.rows, schema)):
        tell(notice)
    return {column.name: _variable(table, column) for column in schema.columns}


def _variable(table: Table, column: Column) -> Variable:
    values = parse_column(table, column)
    present = values.is_not_null().to_numpy()
    if column.kind == "boolean":
        words = _as_answers(values, known_text(table.cells[column.name], column))
    elif column.is_numeric:
        return Variable(values.to_numpy(), present)
    else:
        levels = usual_spellings(count_values(values), column.exact)
        words = np.array(levels, dtype=object)[positions(values, levels)]
    codes = as_text(table.codes(column.name)).cast(pl.Float64, strict=False).to_numpy()
    return Variable(words, present, codes if (abs(codes[present]) < 2.0**53).all() else None)


def _as_answers(values: pl.Series, words: pl.Series) -> np.ndarray:
    """Yes and no stay words, so that `smoker == "yes"` means what it says. True and false do not."""
    truth = values.to_numpy() > 0
    if words.filter(values.is_not_null()).str.to_lowercase().is_in(["true", "false"]).all():
        return truth
    usual = [words.filter(values == side).mode().min() for side in (0, 1)]
    return np.array(usual, dtype=object)[truth.astype(np.intp)]
