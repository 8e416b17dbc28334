"""The design matrix that a statistician would fit to a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.separability.clock import Clock
from rosenblatt.separability.design import Design, Factor, dense, read_design
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.spelling import positions
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.infer.cautions import spelling_notices
from rosenblatt.tables.infer.labelled import Labelled
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.workflow.checking.observations import Tell


@dataclass(frozen=True, eq=False)
class Terms:
    """`design` holds the columns `kept` of what `encoding` makes of `rows`. A formula's has no encoding."""

    rows: Rows
    design: Design
    references: dict[str, str | None]
    """For each categorical column, the level that has no term. None stands for the missing cells."""
    encoding: Encoding | None = None
    kept: np.ndarray | None = None


def main_effects(table: Labelled, fit_intercept: bool, tell: Tell) -> Terms:
    """A term for each column, with reference coding for categories."""
    rows = table.rows
    if not table.schema.columns and rows.sparse is None:
        return Terms(rows, read_design(np.empty((len(rows), 0)), fit_intercept, Clock()), {})
    statistics = Statistics.of(rows, table.schema)
    for notice in spelling_notices(table.source, table.schema, statistics):
        tell(notice)
    encoding = Encoding.learn(table.schema, statistics).with_plain_dates()
    matrix = encoding.encode(rows)
    if rows.sparse is not None:
        kept, references = np.unique(matrix.indices), {}
    else:
        references = _references(encoding, rows, fit_intercept)
        firsts = [span.start for column, _, span in encoding.spans if references.get(column.name) is not None]
        kept = np.delete(np.arange(encoding.width), firsts)
    level_at = {
        span.start + k: (column.name, level)
        for column, encoder, span in encoding.spans
        for k, level in enumerate(encoder.categories)
    }
    design = replace(
        read_design(matrix if len(kept) == encoding.width else matrix[:, kept], fit_intercept, Clock()),
        names=tuple(encoding.names_of(kept.tolist())),
        levels={position: level_at[j] for position, j in enumerate(kept.tolist()) if j in level_at},
        factors=tuple(_factors(encoding, rows)),
    )
    return Terms(rows, design, references, encoding, kept)


def rounded_together(design: Design, rows: np.ndarray) -> list[str]:
    """The terms in which two of `rows` are so large and so close that reading them may have merged them."""
    values = design.values[rows]
    huge = np.unique((abs(values) >= 2.0**53).nonzero()[1])
    cells = np.sort(dense(values[:, huge]), axis=0)
    close = (np.abs(cells[1:]) >= 2.0**53) & (cells[1:] - 2 * np.spacing(np.abs(cells[1:])) <= cells[:-1])
    return [design.names[j] for j in huge[close.any(axis=0)]]


def _factors(encoding: Encoding, rows: Rows) -> Iterator[Factor]:
    for column, encoder, _ in encoding.spans:
        if encoder.categories:
            levels = (*encoder.categories, *["(missing)"] * rows.values[column.name].has_nulls())
            yield Factor(
                column.name, levels, positions(rows.values[column.name], encoder.categories) % len(levels)
            )


def _references(encoding: Encoding, rows: Rows, fit_intercept: bool) -> dict[str, str | None]:
    numbers = (rows.values[column.name] for column in encoding.schema.columns if column.is_numeric)
    has_intercept = fit_intercept or any((cells == 1).all() for cells in numbers)
    references: dict[str, str | None] = {}
    for column, encoder, _ in encoding.spans:
        if column.is_numeric:
            continue
        if rows.values[column.name].has_nulls():  # these rows are already zero in every level's column
            references[column.name] = None
        elif has_intercept:
            references[column.name] = encoder.categories[0]
        else:  # as in R, the first factor of a model with no intercept keeps all its levels
            has_intercept = True
    return references
