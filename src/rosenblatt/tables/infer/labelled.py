"""Read a table to learn from: cells, schema and typed rows in one call."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, quoted
from rosenblatt.tables.align.wild import find_limits
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.encode.spelling import usual_spellings
from rosenblatt.tables.encode.statistics import Statistics, count_values
from rosenblatt.tables.infer.cautions import cautions, leak_notices, spelling_notices
from rosenblatt.tables.infer.columns import guess_schema
from rosenblatt.tables.infer.declared import with_declared_roles
from rosenblatt.tables.infer.identifiers import is_row_number
from rosenblatt.tables.infer.target import choose_target
from rosenblatt.tables.options import ColumnOptions, ReadOptions
from rosenblatt.tables.parse.references import with_lists_split
from rosenblatt.tables.parse.rows import Rows, parse, parse_for_training
from rosenblatt.tables.read.reading import read_table
from rosenblatt.tables.schema import Column, Schema
from rosenblatt.tables.table import Hints, Table


@dataclass(frozen=True)
class Labelled:
    """The rows of a table that have a label, typed but not encoded."""

    source: str
    line_word: str
    """What `rows.lines` counts: "line" or "row"."""
    schema: Schema
    rows: Rows
    unlabelled: int
    text_labels: bool
    """Whether the source has types, and says that the labels are strings."""
    notices: tuple[str, ...]

    def classes(self, positive: object = None) -> Labels:
        assert self.rows.labels is not None
        names = usual_spellings(count_values(self.rows.labels), self.schema.target.exact)
        return Labels.learn(names, positive, self.text_labels)

    def spelling_notices(self) -> list[str]:
        """These are apart from `notices`, since they take a count of all rows."""
        return spelling_notices(self.source, self.schema, Statistics.of(self.rows, self.schema))


def hints_for_training(columns: ColumnOptions) -> Hints:
    named = [ref for ref in (columns.target, columns.group) if ref is not None]
    return Hints(verbatim=(*named, *columns.categorical, *columns.text))


def read_labelled(
    data: Any,
    reading: ReadOptions | None = None,
    columns: ColumnOptions | None = None,
    *,
    for_holdout: bool = True,
    may_regress: bool = False,
) -> Labelled:
    """Read `data`, choose its target, and guess and parse its other columns.

    Without `for_holdout`, no accuracy is to be estimated: no groups are guessed, and a column that counts
    the rows under a name of its own is simply kept. Unless it `may_regress`, a continuous target is refused.

    Examples
    --------
    >>> labelled = read_labelled({"x": ["1,5", "?", "3"], "y": ["a", "b", None]})
    >>> labelled.rows.values["x"].to_list(), labelled.unlabelled
    ([1.5, None], 1)
    """
    columns = columns or ColumnOptions()
    table = read_table(data, reading, hints_for_training(columns))
    notices = list(table.notices)
    columns = with_declared_roles(with_lists_split(columns, table.names), table, notices)
    target, labels = choose_target(table, columns, notices, may_regress)
    if labels.has_nulls():
        table = table.filter(labels.is_not_null().to_numpy())
    known = labels.drop_nulls()
    # The latest rows are a fair test even where they share their groups with earlier ones.
    guard_holdout, wider = (
        for_holdout and columns.time is None,
        _with_weight_and_time(columns, table, target.name),
    )
    schema, values = guess_schema(table, target, target.as_classes(known), wider, notices, guard_holdout)
    schema = _set_apart(schema, values, columns, table)
    schema = _with_directions(schema, columns, table)
    if target.is_numeric:
        schema = _with_limits(schema, values, known, set(map(table.find, columns.keep)))
    if schema.indices:
        rows = parse(table, schema)
    else:
        features = pl.DataFrame([values[column.name] for column in schema.columns])
        rows = Rows(features, known, table.lines, None, *parse_for_training(table, schema))
    notices += cautions(table, schema, rows)
    notices += leak_notices(table.source, schema, rows) if for_holdout else []
    if not len(weighted := rows.with_weight()):
        raise InputError(f"{table.source}: every row has a weight of 0.")
    notices += [] if table.is_sample else weightless_notices(table.source, len(rows) - len(weighted))
    has_types = table.format in ("frame", "parquet", "jsonl")
    text_labels = has_types and table.cells[target.name].dtype in (pl.String, pl.Categorical)
    return Labelled(
        table.source, table.line_word, schema, weighted, labels.null_count(), text_labels, (*notices,)
    )


def _with_directions(schema: Schema, options: ColumnOptions, table: Table) -> Schema:
    columns = {own.name: own for own in schema.columns}
    for role, direction in (("increasing", 1), ("decreasing", -1)):
        for name in map(table.find, getattr(options, role)):
            if name not in columns:
                raise InputError(Setting(role), f" names {quoted(name)}, which is not a feature.")
            if columns[name].kind not in ("number", "boolean", "time"):
                cure = Message(" If it holds numbers, pass ", Setting("numeric", [name]), ".")
                raise InputError(
                    Setting(role),
                    f" needs numbers, and {quoted(name)} is a {columns[name].kind} column.",
                    cure,
                )
            if columns[name].direction == -direction:
                raise InputError(f"{quoted(name)} cannot be both increasing and decreasing.")
            columns[name] = replace(columns[name], direction=direction)
    time = schema.time and columns.get(schema.time.name, schema.time)
    return replace(schema, columns=tuple(columns.values()), time=time)


def _with_limits(schema: Schema, values: pl.DataFrame, targets: pl.Series, kept: set[str]) -> Schema:
    """What counts time may grow without end, so it has none."""

    def limited(column: Column) -> Column:
        if column.kind != "number" or column.name in kept or column == schema.time:
            return column
        return replace(column, limits=find_limits(values[column.name], targets.to_numpy()))

    return replace(schema, columns=tuple(map(limited, schema.columns)))


def weightless_notices(source: str, n_rows: int) -> list[str]:
    return [f"{source}: left out {counted(n_rows, 'row')} with a weight of 0."] if n_rows else []


def _with_weight_and_time(options: ColumnOptions, table: Table, target: str) -> ColumnOptions:
    """Options under which both columns are guessed as features are."""
    weight, time = ([] if ref is None else [table.find(ref)] for ref in (options.weight, options.time))
    if len({*weight, *time, target}) <= len(weight + time):
        raise InputError(
            "The target, ", Setting("weight"), " and ", Setting("time"), " must be different columns."
        )
    drop = [ref for ref in options.drop if table.find(ref) not in weight + time]
    return replace(options, drop=drop, numeric=(*options.numeric, *weight), keep=(*options.keep, *time))


def _set_apart(schema: Schema, values: pl.DataFrame, options: ColumnOptions, table: Table) -> Schema:
    """A weight is no feature. The time stays one, unless it is dropped or only numbers the rows."""
    columns = {column.name: column for column in schema.columns}
    found = {}
    for role, ref in (("weight", options.weight), ("time", options.time)):
        if ref is not None:
            found[role] = column = columns.get(name := table.find(ref))
            if column is None or not column.is_numeric:
                kinds = "numbers" if role == "weight" else "dates, times or numbers"
                raise InputError(
                    f"{table.source}: {quoted(name)} holds no {kinds}, as ", Setting(role), " needs."
                )
            dropped = name in map(table.find, options.drop)
            if role == "weight" or dropped or is_row_number(values[name], column, False):
                del columns[name]
    if found and not columns:
        raise InputError(f"{table.source} has no column to learn from besides the target and those named.")
    return replace(schema, columns=tuple(columns.values()), **found)  # type: ignore[arg-type]
