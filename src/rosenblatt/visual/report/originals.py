"""A trained table's rows as its owner knows them: with the cells as they were."""

import polars as pl

from rosenblatt.tables.schema import Column
from rosenblatt.workflow.training.summary import Training


def telling_cells(training: Training, most: int) -> pl.DataFrame:
    """The most influential columns, in the table's order. LIBSVM data has none."""
    table = training.encoded.table
    ranked = [*(each.column for each in training.summary.influence), *(c.name for c in table.schema.columns)]
    chosen = list(dict.fromkeys(ranked))[:most]
    return pl.DataFrame(
        [_typed(table.rows.values[c.name], c) for c in table.schema.columns if c.name in chosen]
    )


def _typed(values: pl.Series, column: Column) -> pl.Series:
    """Dates are held as days since 1970."""
    if column.kind != "date":
        return values
    return (values * 86_400_000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
