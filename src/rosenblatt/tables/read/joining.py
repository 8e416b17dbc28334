"""Make the pieces of an input agree on their columns, and join them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
import scipy

from rosenblatt.errors import InputError
from rosenblatt.messages import listed, without_repeats
from rosenblatt.tables.ledger import Ledger
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.read.trimming import is_blank
from rosenblatt.tables.table import Table, default_name, resolve


@dataclass(frozen=True)
class Shape:
    """The columns of a piece, without its rows."""

    source: str
    names: tuple[str, ...]
    named: bool
    is_sparse: bool
    as_numbers: frozenset[str]
    """The columns of a text file that were cut as numbers, which loses their spelling."""

    @classmethod
    def of(cls, table: Table) -> Self:
        types = table.cells.schema.items() if table.format == "csv" else ()
        as_numbers = frozenset(name for name, dtype in types if dtype.is_numeric())
        return cls(table.source, tuple(table.names), table.named, table.sparse is not None, as_numbers)


def cut_both_ways(pieces: Iterable[Table | Shape]) -> list[str]:
    """The columns that are numbers in some pieces and text in others. 250.10 may be a code after all."""
    shapes = {Shape.of(piece) if isinstance(piece, Table) else piece for piece in pieces}
    as_text = set().union(*(set(shape.names) - shape.as_numbers for shape in shapes))
    return sorted(as_text & set().union(*(shape.as_numbers for shape in shapes)))


def aligned(table: Table, first: Shape) -> Table:
    """The table with the columns of the `first` piece, in their order."""
    same_kind = (table.sparse is not None) == first.is_sparse
    if same_kind and tuple(table.names) == first.names:
        return table
    if table.named and first.named:
        own = set(table.names)
        found = {name: name if name in own else resolve(name, table.names) for name in first.names}
    else:
        found = dict(zip(first.names, [*table.names, *[None] * len(first.names)], strict=False))
    # Only some files may have a separator after each row, which makes a column with no name and no values.
    unnamed = {default_name(position) for position in range(len(first.names))} if first.named else ()
    lacking = [name for name, own in found.items() if own is None and name not in unnamed]
    extra = [name for name in set(table.names) - set(found.values()) if not is_blank(table.cells[name]).all()]
    if lacking or extra or not same_kind:
        raise InputError(
            f"{table.source} has the columns {listed(table.names)}, but {first.source} has "
            f"{listed(first.names)}. Give files with the same columns, by a pattern such as 'folder/*.csv'."
        )
    return replace(table.renamed(found), named=first.named)


def joined_tables(tables: Sequence[Table], source: str) -> Table:
    """One table of all the rows, with the ledgers of the files and the notices of the pieces."""
    if len(tables) == 1 and tables[0].source == source:
        return tables[0]
    first = Shape.of(tables[0])
    parts = [aligned(table, first) for table in [table for table in tables if len(table)] or tables[:1]]
    origins = None
    if any(part.source != source or part.origins is not None for part in parts):
        origins = np.concatenate(list(map(_origins, parts)))
    return replace(
        tables[0],
        source=source,
        **_joined_cells(parts, source),
        lines=np.concatenate([part.lines for part in parts]),
        sparse=_joined_matrices([part.sparse for part in parts]) if first.is_sparse else None,
        origins=origins,
        ledger=sum((table.ledger for table in tables if table.ends_file), Ledger()),
        notices=tuple(without_repeats((table.source, text) for table in tables for text in table.notices)),
        ends_file=True,
    )


def _origins(table: Table) -> np.ndarray:
    return np.full(len(table), table.source, object) if table.origins is None else table.origins


def without_empty_columns(table: Table) -> Table:
    """Leave out the margins of a sheet: columns with no values, and no name where the others have one."""
    if not table.named or table.format not in ("csv", "excel"):
        return table
    unnamed = [name for position, name in enumerate(table.names) if name == default_name(position)]
    empty = [name for name in unnamed if is_blank(table.cells[name]).all()]
    return replace(table, cells=table.cells.drop(empty)) if empty else table


def _joined_cells(parts: list[Table], source: str) -> dict[str, Any]:
    """The `cells`, `numbers` and `value_labels` of all the parts."""
    types = zip(parts[0].names, map(set, zip(*(p.cells.dtypes for p in parts), strict=True)), strict=True)
    mixed = {name: own for name, own in types if len(own) > 1 and not all(t.is_numeric() for t in own)}
    if nested := [name for name, own in mixed.items() if any(t.is_nested() or t == pl.Binary for t in own)]:
        raise InputError(f"{source}: the files hold different types in {listed(nested)}. Save them alike.")
    labels: dict[str, dict[str, str]] = {}
    for part in parts:
        labels |= {name: own | labels.get(name, {}) for name, own in part.value_labels.items()}
    for name in mixed:
        parts = _in_one_type(parts, name, name in labels)
    numbers = {
        name: pl.concat([p.numbers.get(name, pl.Series(name, dtype=pl.Float64).clear(len(p))) for p in parts])
        for name in {name for part in parts for name in part.numbers}
    }
    cells = pl.concat([part.cells for part in parts], how="vertical_relaxed")
    return {"cells": cells, "numbers": numbers, "value_labels": labels}


def _in_one_type(parts: list[Table], name: str, labelled: bool) -> list[Table]:
    """Labels if every part has them, or else codes. Failing that, text is what all can be read from."""
    columns = [part.cells[name] for part in parts]
    if labelled and all(own.dtype == pl.Enum for own in columns):
        every = pl.concat([own.dtype.categories for own in columns])  # type: ignore[attr-defined]
        columns = [own.cast(pl.String).cast(pl.Enum(every.unique(maintain_order=True))) for own in columns]
        return [replace(p, cells=p.cells.with_columns(own)) for p, own in zip(parts, columns, strict=True)]
    columns = [part.codes(name) for part in parts]
    all_numbers, alike = all(own.dtype.is_numeric() for own in columns), []
    for part, own in zip(parts, columns, strict=True):
        numbers = {
            other: stored for other, stored in part.numbers.items() if other != name or own.dtype == pl.String
        }
        if not all_numbers:
            if own.dtype.is_numeric() and part.format != "csv":  # there, the numbers were text to begin with
                numbers[name] = own.cast(pl.Float64)
            own = as_text(own) if own.dtype.is_temporal() else own.cast(pl.String)
        alike.append(replace(part, cells=part.cells.with_columns(own), numbers=numbers))
    return alike


def _joined_matrices(parts: list[scipy.sparse.csr_matrix]) -> scipy.sparse.csr_matrix:
    width = max(part.shape[1] for part in parts)
    widened = [scipy.sparse.csr_matrix((p.data, p.indices, p.indptr), (p.shape[0], width)) for p in parts]
    return scipy.sparse.vstack(widened, format="csr")
