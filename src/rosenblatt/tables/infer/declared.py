"""What a file says about its columns: their roles, and which were nested. The user's word goes first."""

from dataclasses import replace

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, listed, override, quoted
from rosenblatt.tables.options import ColumnOptions
from rosenblatt.tables.parse.cells import MISSING, as_text
from rosenblatt.tables.parse.value_labels import with_value_labels
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table

_LISTS = ("drop", "keep", "numeric", "categorical", "text")


def with_declared_roles(options: ColumnOptions, table: Table, notices: list[str]) -> ColumnOptions:
    """The options, as if the user had also said what the file says."""
    if not table.roles and not table.nested:
        return options
    given = {
        role: [name for ref in getattr(options, role) for name in table.find_all(ref)] for role in _LISTS
    }
    roles = {name: table.roles[name] for name in table.names if name in table.roles}
    target = options.target
    if target is None and (targets := [name for name, role in roles.items() if role == "target"]):
        target = targets[-1]
        notices.append(
            Message(f"{table.source}: it declares the target {quoted(target)}", override("target"), ".")
        )
        roles |= dict.fromkeys(targets[:-1], "drop")
    spoken_for = {table.find(ref) for ref in (options.group, _one_column(target, table)) if ref is not None}
    spoken_for.update(*given.values())
    roles = {name: role for name, role in roles.items() if name not in spoken_for and role != "target"}
    for name, role in roles.items():
        given[role].append(name)
    if unused := [name for name, role in roles.items() if role == "drop"]:
        notice = f"{table.source}: left out {listed(unused)}, which it marks as an index or as no feature"
        notices.append(Message(notice, override(Setting("keep", unused[:1])), "."))
    if target is None:
        last = next((name for name in reversed(table.names) if name not in given["drop"]), "")
        _one_column(last.rpartition(".")[0] if last.rpartition(".")[2].isdecimal() else None, table)
    return replace(options, target=target, **given)  # type: ignore[arg-type]


def as_declared(column: Column, table: Table) -> Column:
    """Remember any value labels, and declared categories such as `NA`, which new rows may give as text."""
    cells = table.cells[column.name]
    if column.kind == "category" and cells.dtype in (pl.Categorical, pl.Enum):
        spelled = set(as_text(cells.unique())) & set(MISSING) - {"", *column.na, *column.not_na}
        column = replace(column, not_na=(*column.not_na, *sorted(spelled)))
    return with_value_labels(column, table)


def _one_column(target: str | int | None, table: Table) -> str | int | None:
    if target in table.nested:
        raise InputError(
            f"{table.source}: the target {quoted(target)} has several labels a row, and a model takes one. "
            "If the labels are in another column, name it with ",
            Setting("target", ...),
            ".",
        )
    return target
