"""The rows of a table that count in a check, with their outcomes, frequencies and trials."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, listed, override, quoted
from rosenblatt.separability.families.outcomes import are_proportions
from rosenblatt.separability.result import Family
from rosenblatt.tables import ColumnOptions
from rosenblatt.tables.infer.labelled import Labelled, read_labelled, weightless_notices
from rosenblatt.tables.options import ColumnRef
from rosenblatt.tables.parse.rows import parse_column
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table, column_names

if TYPE_CHECKING:
    from rosenblatt.workflow.checking.formulas.parsing import Formula

Missing = Literal["drop", "fill"]
Tell = Callable[[str], object]  # takes a notice
MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Observations:
    """
    Attributes
    ----------
    table : Labelled
        Its columns are the predictors. Its labels mean nothing unless `has_labels`.
    positions : ndarray
        Where each of its rows is in the table as it was read.
    amounts : dict
        The columns that hold the "weight", the "trials", and an outcome that is a "count".
    """

    table: Labelled
    positions: np.ndarray
    target: str
    has_labels: bool = True
    amounts: dict[str, pl.Series] = field(default_factory=dict)
    incomplete: int = 0

    def take(self, rows: np.ndarray, incomplete: int = 0) -> Self:
        return replace(
            self,
            table=replace(self.table, rows=self.table.rows.take(rows)),
            positions=self.positions[rows],
            amounts={role: cells.gather(rows) for role, cells in self.amounts.items()},
            incomplete=self.incomplete + incomplete,
        )

    def without(self, names: list[str]) -> Self:
        schema, rows = self.table.schema, self.table.rows
        schema = replace(schema, columns=tuple(c for c in schema.columns if c.name not in names))
        rows = replace(rows, values=rows.values.drop(names, strict=False))
        return replace(self, table=replace(self.table, schema=schema, rows=rows))

    def place(self, row: int) -> str:
        return f"{self.table.source}, {self.table.line_word} {self.table.rows.lines[row]}"

    def counts(self, cells: pl.Series, whole: bool = False) -> np.ndarray:
        """Refuse what cannot be a count."""
        if not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
            raise InputError(f"{self.table.source}: {quoted(cells.name)} must hold counts, not text.")
        numbers = cells.cast(pl.Float64).to_numpy()
        for wrong, problem in (
            (~np.isfinite(numbers) | (numbers < 0), "cannot be a count, which runs from 0 up."),
            (whole & (np.nan_to_num(numbers) % 1 != 0), _NOT_WHOLE),
        ):
            if wrong.any():
                row = int(np.argmax(wrong))
                raise InputError(
                    f"{self.place(row)}, column {quoted(cells.name)}: {numbers[row]:g} ", problem
                )
        return numbers


_NOT_WHOLE = Message(
    "is not a whole number. For proportions, pass ",
    Setting("family", "binomial"),
    ", and give the trials as ",
    Setting("weight"),
    ".",
)


def read_observations(
    table: Table,
    columns: ColumnOptions,
    formula: "Formula | None",
    trials: ColumnRef | None,
    family: Family | None,
    tell: Tell,
) -> Observations:
    """Counts are read as the predictors are, and then set apart. Rows that count for nothing are left out."""
    given = {"weight": columns.weight, "trials": trials}
    amounts = {role: table.find(ref) for role, ref in given.items() if ref is not None}
    are_counts = family == "poisson" or trials is not None
    if formula is not None:
        columns, target = _for_formula(table, columns, formula, amounts), formula.target
    elif columns.target is None and (amounts or family):
        others = {*amounts.values(), *map(table.find, columns.drop)}
        declared = [name for name, role in table.roles.items() if role == "target"]
        target = next((n for n in reversed(declared or table.names) if n not in others), table.names[-1])
        tell(Message(f"{table.source}: the target is {quoted(target)}", override("target"), "."))
    else:
        target = None if columns.target is None else table.find_all(columns.target)[0]
    if len({*amounts.values(), target}) <= len(amounts):
        both = Setting("weight"), " and ", Setting("trials")
        raise InputError("The target, ", *both, " must be different columns.")
    if target and (are_counts or (family == "binomial" and _holds_proportions(table.cells[target]))):
        amounts["count"] = target
    has_labels = "count" not in amounts and (formula is None or target is not None)

    # The guesses expect a target and a feature, so what is lacking is a column that says nothing.
    filler = column_names([*table.names, "filler"], table.source)[0][-1]
    if not has_labels or (formula and not formula.predictors):
        table = replace(table, cells=table.cells.with_columns(pl.Series(filler, np.zeros(len(table)))))
    numbers = list(amounts.values())
    columns = replace(
        columns,
        target=(columns.target or target) if has_labels else filler,
        weight=None,
        drop=[ref for ref in columns.drop if table.find_all(ref)[0] not in numbers],
        numeric=(*columns.numeric, *numbers),
        categorical=(
            *columns.categorical,
            *[str(target)] * (has_labels and family in ("ordinal", "multinomial")),
        ),
    )
    labelled = read_labelled(table, columns=columns, for_holdout=False)
    for notice in labelled.notices:
        tell(notice)
    positions = np.arange(len(table))
    if labelled.unlabelled:
        positions = positions[parse_column(table, labelled.schema.target).is_not_null().to_numpy()]
    values = labelled.rows.values
    found = {
        role: values[name]
        if name in values
        else parse_column(table, Column(name, "number")).gather(positions)
        for role, name in amounts.items()
    }
    name = formula.outcome if formula else target or labelled.schema.target.name
    observed = Observations(labelled, positions, name, has_labels, found, labelled.unlabelled)
    unused = [name for name in (filler, *numbers) if formula is None or name not in formula.predictors]
    return _rows_that_count(observed.without(unused), tell)


def complete_rows(observed: Observations, missing: Missing, can_fill: bool, tell: Tell) -> Observations:
    """Leave out the rows with a missing predictor, unless those are to be filled."""
    source, rows = observed.table.source, observed.table.rows
    incomplete = sorted(
        (cells for cells in rows.values if cells.has_nulls()), key=lambda cells: -cells.null_count()
    )
    if not incomplete:
        return observed
    where = ", ".join(f"{cells.null_count():,} in {quoted(cells.name)}" for cells in incomplete[:MOST_NAMED])
    where += ", ..." if len(incomplete) > MOST_NAMED else ""
    if missing == "fill":
        tell(
            f"{source}: filled the missing cells ({where}): a number by its column's mean, "
            "a category by a level of its own."
        )
        return observed
    complete = np.flatnonzero(~np.any([cells.is_null().to_numpy() for cells in incomplete], axis=0))
    fill, drop = Setting("missing", "fill"), Setting("drop", [incomplete[0].name])
    cure = Message(" Pass ", fill, ", or leave a column out, as with ", drop, ".") if can_fill else ""
    if not len(complete):
        raise InputError(f"{source}: every row has a missing cell ({where}).", cure)
    dropped = len(rows) - len(complete)
    tell(Message(f"{source}: left out {counted(dropped, 'incomplete row')} (missing cells: {where}).", cure))
    return observed.take(complete, dropped)


def without_text(observed: Observations, tell: Tell) -> Observations:
    table = observed.table
    text = [column.name for column in table.schema.columns if column.kind == "text"]
    if not text:
        return observed
    cure = Setting("categorical", [text[0]])
    if len(text) == len(table.schema.columns):
        raise InputError(
            f"{table.source} has only free text ({listed(text)}), which a check leaves out. "
            "If it holds categories, pass ",
            cure,
            ".",
        )
    tell(Message(f"{table.source}: left out the free text in {listed(text)}", override(cure), "."))
    return observed.without(text)


def _for_formula(
    table: Table, columns: ColumnOptions, formula: "Formula", amounts: dict[str, str]
) -> ColumnOptions:
    """Read the columns that the formula names, whatever they look like, and no others."""
    if table.sparse is not None:
        raise InputError(f"{table.source} is a sparse matrix, with no names for ", Setting("formula"), ".")
    if columns.target is not None and table.find(columns.target) != formula.target:
        raise InputError("The left of the formula is the target. Leave out ", Setting("target"), ".")
    used = [*formula.outcome_columns, *formula.predictors]
    if dropped := [name for name in map(table.find, columns.drop) if name in used]:
        raise InputError(
            f"The formula uses {quoted(dropped[0])}. Leave out ", Setting("drop", dropped[:1]), "."
        )
    if both := [name for name in formula.outcome_columns if name in formula.predictors and formula.target]:
        raise InputError(f"The formula has {quoted(both[0])} on both sides. Take it off the right.")
    roles = {
        role: [name for name in map(table.find, getattr(columns, role)) if name in used]
        for role in ("numeric", "categorical", "text")
    }
    drop = [name for name in table.names if name not in (*used, *amounts.values())]
    keep = [
        *(name for name in used if name != formula.target),
        *(set(map(table.find, columns.keep)) & {*used}),
    ]
    return replace(columns, target=None, group=None, drop=drop, keep=keep, **roles)  # type: ignore[arg-type]


def _holds_proportions(cells: pl.Series) -> bool:
    text = (
        cells.cast(pl.String).str.strip_chars().str.replace(",", ".") if not cells.dtype.is_nested() else None
    )
    return text is not None and are_proportions(text.cast(pl.Float64, strict=False).drop_nulls().to_numpy())


def _rows_that_count(observed: Observations, tell: Tell) -> Observations:
    """Leave out those with a missing count, or a weight of 0."""
    source = observed.table.source
    for role in observed.amounts:
        if (cells := observed.amounts[role]).has_nulls():
            tell(f"{source}: left out {counted(cells.null_count(), 'row')} with no {quoted(cells.name)}.")
            observed = observed.take(cells.is_not_null().arg_true().to_numpy(), cells.null_count())
    if "weight" in observed.amounts:
        weighted = np.flatnonzero(observed.counts(observed.amounts["weight"]))
        for notice in weightless_notices(source, len(observed.positions) - len(weighted)):
            tell(notice)
        observed = observed.take(weighted)
    if not len(observed.positions):
        raise InputError(f"{source} has no row to check: each has a weight of 0, or a missing count.")
    return observed
