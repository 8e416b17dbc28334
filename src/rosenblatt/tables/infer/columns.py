"""Decide what each column of a training table is for, and say what was decided."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, joined, listed, override, quoted
from rosenblatt.tables.infer.declared import as_declared
from rosenblatt.tables.infer.features import Candidates, Choice
from rosenblatt.tables.infer.kinds.dates import has_short_years
from rosenblatt.tables.infer.kinds.guessing import ColumnGuess, guess_kind, holds_codes
from rosenblatt.tables.infer.names import is_called_id, is_called_owner
from rosenblatt.tables.infer.outline import refuse_an_outline
from rosenblatt.tables.options import ColumnOptions, Decimal
from rosenblatt.tables.parse.cells import as_text, spread
from rosenblatt.tables.parse.rows import each_column, parse_column
from rosenblatt.tables.parse.value_labels import with_both_spellings
from rosenblatt.tables.read.trimming import is_blank
from rosenblatt.tables.schema import Column, Schema, codes_by_column, split_code
from rosenblatt.tables.table import Table, default_name

_KIND_WORDS = {
    "category": Message("categories", override("numeric", "text")),
    "text": Message("free text", override("categorical")),
    "boolean": Message("true or false", override("categorical")),
    "date": Message("dates", override("categorical")),
    "time": Message("times of day or durations", override("categorical")),
}


def guess_schema(
    table: Table,
    target: Column,
    labels: pl.Series,
    options: ColumnOptions,
    notices: list[str],
    for_holdout: bool,
) -> tuple[Schema, pl.DataFrame]:
    """Guess from rows that all have labels, and append a notice for each guess.

    The guesses rest on parsed values, so those are returned too, as `parse` would give them.
    """
    roles = _roles(table, target, options)
    if table.sparse is not None:
        if not table.sparse.nnz:
            raise InputError(f"{table.source} has labels but no features.")
        return Schema((), target, (target.name,), False, table.indices), pl.DataFrame()
    na, not_na = (codes_by_column(codes, table.names) for codes in (table.options.na, table.options.not_na))
    exact = {table.find(ref) for ref in options.keep}

    def category(name: str) -> Column:
        column = Column(name, "category", na=na(name), not_na=not_na(name), exact=name in exact)
        return with_both_spellings(column, table)

    names: list[str] = []
    empty: list[str] = []
    for position, name in enumerate(table.names):
        if name != target.name and roles.get(name) not in ("drop", "group"):
            (empty if name not in roles and _is_overflow(table, position) else names).append(name)
    declared = _declares_strings(table)  # a time has to put rows in order, though
    time = None if options.time is None else table.find(options.time)
    guesses = each_column(
        lambda column: _guess(table, column, roles.get(column.name), declared and column.name != time),
        list(map(category, names)),
        len(table),
    )
    columns = _settle_numbers(table, guesses, notices)
    values = {
        parsed.name: parsed for parsed in each_column(partial(parse_column, table), columns, len(table))
    }
    if names and names[0] not in roles:
        refuse_an_outline(table, values[names[0]])
    empty += [name for name, parsed in values.items() if not parsed.count()]
    if empty:
        notices.append(f"{table.source}: left out {listed(empty)}, with nothing or next to nothing in them.")
    choice = Candidates(table, [c for c in columns if values[c.name].count()], values, labels, roles).choose(
        None if options.group is None else category(table.find(options.group)),
        [category(name) for name, role in roles.items() if role == "drop" and _may_be_id(table, name)],
        for_holdout,
    )
    features = list(choice.features.values())
    if not features:
        causes = ["separator"] if len(table.names) == 1 else ["target", "drop"]
        cure = joined(" and ", map(Setting, causes))
        raise InputError(f"{table.source} has no column to learn from besides the target. Check ", cure, ".")
    for column in features:
        if not column.is_numeric and values[column.name].dtype != pl.String:
            values[column.name] = parse_column(table, column)
    notices += [Message(f"{table.source}: ", n) for n in _notices(table, choice, guesses, roles)]
    order, unused = list(table.names), set(empty)
    while not table.named and order[-1] in unused:
        order.pop()
    schema = Schema(tuple(features), target, tuple(order), table.named, group=choice.group)
    return schema, pl.DataFrame([values[column.name] for column in features])


def _roles(table: Table, target: Column, options: ColumnOptions) -> dict[str, str]:
    for entry in (*table.options.na, *table.options.not_na):
        if split_code(entry, table.names)[0] is None and "=" in entry[1:] and entry[0].isalnum():
            table.find(entry.partition("=")[0])
    roles: dict[str, str] = {}
    for role in ("drop", "group", "keep", "numeric", "categorical", "text"):
        refs = getattr(options, role)
        for name in map(table.find, refs if role != "group" else [] if refs is None else [refs]):
            if name == target.name and role not in (
                "numeric" if target.is_numeric else "categorical",
                "keep",
            ):
                raise InputError(
                    f"{quoted(name)} is the target, so ", Setting(role), " does not apply to it."
                )
            if roles.get(name, role) not in (role, "keep") and (roles[name], role) != ("drop", "group"):
                both = joined(" and ", [Setting(roles[name]), Setting(role)])
                raise InputError(f"{quoted(name)} is given to both ", both, ". Choose one.")
            roles[name] = role
    return roles


def as_quantity(table: Table, target: Column, forced: bool, notices: list[str]) -> Column | None:
    """The target as a column of numbers, unless it would not be read as one if it were a feature."""
    target = replace(target, na=codes_by_column(table.options.na, table.names)(target.name))
    guess = _guess(table, target, "numeric" if forced else None, _declares_strings(table))
    return _settle_numbers(table, [guess], notices)[0] if guess.column.kind == "number" else None


def _declares_strings(table: Table) -> bool:
    """Whoever stored numbers as numbers meant the strings as strings."""
    return table.has_types and any(dtype.is_numeric() for dtype in table.cells.dtypes)


def _guess(table: Table, column: Column, role: str | None, declared: bool) -> ColumnGuess:
    if role in ("categorical", "text"):
        return ColumnGuess(replace(column, kind="text") if role == "text" else column)
    guess = guess_kind(table, column, role == "numeric")
    has_numbers = guess.column.kind == "number" or guess.remark
    if declared and has_numbers and role != "numeric" and holds_codes(table, column):
        return ColumnGuess(column, declared=True)
    return guess


def _may_be_id(table: Table, name: str) -> bool:
    dtype = table.cells[name].dtype
    scalar = not dtype.is_nested() and dtype not in (pl.Object, pl.Binary)
    return scalar and (is_called_id(name) or is_called_owner(name))


def _is_overflow(table: Table, position: int) -> bool:
    """Whether a column has no name among named ones, and holds only what spilled from a few rows."""
    name = table.names[position]
    unnamed = table.named and name == default_name(position)
    return unnamed and is_blank(table.cells[name]).sum() > 0.95 * len(table)


def _settle_numbers(table: Table, guesses: Sequence[ColumnGuess], notices: list[str]) -> list[Column]:
    """A column that does not show its decimal mark takes the one that the others show."""
    forced, shown = table.options.decimal, {guess.decimal for guess in guesses} - {None}
    common: Decimal = "," if shown == {","} else "."
    columns = []
    for guess in guesses:
        if guess.ambiguous and forced is None and len(shown) != 1:
            _check_ambiguous(table, guess, notices)
        column = guess.column
        if column.kind == "number":
            mark = forced or guess.decimal or common
            thousands = bool(guess.marks.strip(mark))
            column = replace(
                column, decimal=mark, symbol=column.symbol or "", thousands=thousands, typed=True
            )
        columns.append(as_declared(column, table))
    if forced is None and "," in shown:
        which = "" if common == "," else f" in {listed(g.column.name for g in guesses if g.decimal == ',')}"
        notices.append(
            Message(f"{table.source}: numbers have a decimal comma{which}", override("decimal"), ".")
        )
    return columns


def _check_ambiguous(table: Table, guess: ColumnGuess, notices: list[str]) -> None:
    cell, name = str(guess.ambiguous), guess.column.name
    # Where the comma is the decimal mark, files are separated by semicolons.
    if "," not in cell and table.separator != ";":
        return
    if table.separator == ",":
        notice = f"{table.source}: the comma in {quoted(cell)} separates thousands"
        notices.append(Message(notice, override("decimal"), "."))
        return
    row = (as_text(table.cells[name]) == cell).arg_true()[0]
    raise InputError(
        f"{table.place(row, name)}: {quoted(cell)} could have a decimal mark or a thousands separator, and "
        "no other number settles it. Name the decimal mark: pass ",
        joined(" or ", [Setting("decimal", "."), Setting("decimal", ",")]),
    )


def _notices(
    table: Table, choice: Choice, guesses: Sequence[ColumnGuess], roles: dict[str, str]
) -> Iterator[str]:
    for column, what in choice.left_out.items():
        keep = override(Setting("keep", [column.name]))
        yield Message(f"left out {quoted(column.name)}, which holds {what}", keep, ".")
    yield from choice.remarks.values()
    guessed = [column for column in choice.features.values() if roles.get(column.name, "keep") == "keep"]
    for kind, words in _KIND_WORDS.items():
        if names := [column.name for column in guessed if column.kind == kind]:
            yield Message("read as ", words, f": {listed(names)}.")
    for column in guessed:
        yield from _conventions(table, column)
    if codes := [guess.column.name for guess in guesses if guess.declared]:
        cure = override(Setting("numeric", codes[:1]))
        yield Message(
            f"whole numbers stored as strings are codes, not quantities, in {listed(codes)}", cure, "."
        )
    for guess in guesses:
        name = guess.column.name
        if guess.remark and name in choice.features:
            yield Message(f"{quoted(name)} is read as categories, since it ", guess.remark, ".")
        elif guess.column.kind == "number" and choice.features.get(name, guess.column).kind == "category":
            cure = override(Setting("numeric", [name]))
            yield Message(f"{quoted(name)} is read as categories, since it holds identifiers", cure, ".")


def _conventions(table: Table, column: Column) -> Iterator[str]:
    name, cells = quoted(column.name), table.cells[column.name]
    if column.dates and not table.options.dates:
        yield Message(f"dates in {name} are {column.dates}", override("dates"), ".")
    if column.kind == "date" and cells.dtype == pl.String and has_short_years(spread(cells, 200), column):
        yield f"two-digit years in {name} run from {column.first_year} to {column.first_year + 99}."
    if column.kind == "time" and column.unit:
        yield f"{name} holds durations, so 45:30 is 45.5 minutes."
    elif column.unit:
        cure = override(Setting("categorical", [column.name]))
        yield Message(f"{name} holds numbers in {quoted(column.unit)}", cure, ".")
    if column.symbol == "%":
        yield f"{name} holds percentages, so 40% is 0.4."
