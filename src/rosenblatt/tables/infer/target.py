"""Choose the column of labels, and refuse one that cannot be."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, counted, joined, listed, override, quoted
from rosenblatt.tables import limits
from rosenblatt.tables.infer.columns import as_quantity
from rosenblatt.tables.infer.declared import as_declared
from rosenblatt.tables.options import ColumnOptions
from rosenblatt.tables.parse.cells import MISSING, as_text, present, spread
from rosenblatt.tables.parse.numbers import looks_numeric, parse_numbers
from rosenblatt.tables.parse.rows import known_text, parse_column
from rosenblatt.tables.parse.value_labels import with_both_spellings
from rosenblatt.tables.read.trimming import is_blank
from rosenblatt.tables.schema import Column, codes_for
from rosenblatt.tables.table import Table, name_key
from rosenblatt.training.validation.agreement import band_limits

MANY_CLASSES = 20
_ONE_LABEL = "That is several labels a row. Give each label a column of yes and no, and train on each"
_TELLING_NAMES = {"class", "label", "target", "y", "outcome", "species", "category", "type", "diagnosis"}


@dataclass(frozen=True)
class Unlabelled:
    """The rows that have no label. Those of several pieces add up."""

    count: int = 0
    first: str = ""
    spellings: frozenset[str] = frozenset()

    @classmethod
    def of(cls, table: Table, labels: pl.Series, source: str) -> Self:
        """`source` is the whole input, which the notice names anyway."""
        if not labels.has_nulls():
            return cls()
        spelled = set(as_text(table.cells[labels.name]).filter(labels.is_null()).drop_nulls())
        row = labels.is_null().arg_true()[0]
        first, file = f"{table.line_word} {table.lines[row]}", table.file_of(row)
        spellings = frozenset(spelled & set(MISSING) - {""} if labels.dtype == pl.String else ())
        return cls(labels.null_count(), first if file == source else f"{first} of {file}", spellings)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.count + other.count, self.first or other.first, self.spellings | other.spellings
        )

    def notices(self, source: str) -> list[str]:
        notice = f"{source}: left out {counted(self.count, 'row')} with no label, first on {self.first}."
        if self.spellings:
            cure = Setting("not_na", [min(self.spellings)])
            notice = Message(
                notice, f" To keep {listed(sorted(self.spellings))} as a class, pass ", cure, "."
            )
        return [notice] if self.count else []


def choose_target(
    table: Table, options: ColumnOptions, notices: list[str], may_regress: bool
) -> tuple[Column, pl.Series]:
    """The column, and its labels with null for a missing one. Unless it `may_regress`, they are classes."""
    if not table.names:
        raise InputError(f"{table.source} has no column of labels. Fit an estimator on it directly.")
    if options.target is not None:
        name = table.find(options.target)
    else:
        dropped = {
            table.find(ref)
            for ref in (*options.drop, options.group, options.weight, options.time)
            if ref is not None
        }
        dropped |= {name for name, role in table.roles.items() if role == "drop"}
        usable = (n for n in reversed(table.names) if table.named or not is_blank(table.cells[n]).all())
        name = next((name for name in usable if name not in dropped), table.names[-1])
        if table.sparse is None:
            notice = f"{table.source}: the target is the last column, {quoted(name)}"
            notices.append(Message(notice, override("target"), "."))
    # A numeric code for missing measurements, such as 0, must not take a class away.
    general = [code for code in table.options.na if not looks_numeric(code)]
    na = codes_for(name, general, table.names)
    not_na = codes_for(name, table.options.not_na, table.names)
    target = Column(name, "category", na=na, not_na=not_na, exact=name in map(table.find, options.keep))
    if table.cells[name].dtype in (pl.List, pl.Array):
        raise InputError(f"{table.source}: the target {quoted(name)} holds lists. {_ONE_LABEL}.")
    target = as_declared(with_both_spellings(target, table), table)
    forced = name in map(table.find, options.categorical) or options.task == "classification"
    if options.task == "regression":
        if forced or not may_regress:
            cause = Message(Setting("categorical"), " names the target") if forced else "this needs classes"
            raise InputError(Setting("task", "regression"), " does not apply, since ", cause, ".")
        if (quantity := as_quantity(table, target, True, notices)) is None:
            raise InputError(f"{table.source}: the target {quoted(name)} holds no numbers to predict.")
        return _numeric_target(table, quantity, notices)
    labels = parse_column(table, target)
    found = _Values.of(labels, guessed=options.target is None)
    may_be_quantity = may_regress and not forced and found.are_continuous
    if may_be_quantity and (quantity := as_quantity(table, target, False, notices)):
        notice = f"{table.source}: the target {quoted(name)} looks continuous, so it is predicted as a number"
        notices.append(Message(notice, override(Setting("task", "classification")), "."))
        return _numeric_target(table, quantity, notices)
    if problem := _problem(found, forced):
        cure = Message("If they are quantities, pass ", Setting("task", "regression"), ". ")
        problem = Message(f"{table.source}: the target {quoted(name)} ", problem, ". ")
        raise InputError(problem, cure if may_be_quantity else "", _suggestion(table, name))
    notices += _label_notices(table, labels, found.distinct.to_list())
    return target, labels


def _numeric_target(table: Table, target: Column, notices: list[str]) -> tuple[Column, pl.Series]:
    numbers = parse_column(table, target)
    if not numbers.count():
        raise InputError(f"{table.source}: the target {quoted(target.name)} is empty.")
    if not table.is_sample:
        notices += Unlabelled.of(table, numbers, table.source).notices(table.source)
    return replace(target, bands=tuple(band_limits(numbers.drop_nulls().to_numpy()).tolist())), numbers


@dataclass(frozen=True, eq=False)
class _Values:
    """Those of a column that may be the target. One that was only guessed has to be mostly filled."""

    labels: pl.Series
    distinct: pl.Series
    are_too_few: bool

    @classmethod
    def of(cls, labels: pl.Series, guessed: bool) -> Self:
        are_too_few = not labels.count() or (guessed and 2 * labels.count() < len(labels))
        distinct = present(labels.unique(maintain_order=True))
        return cls(labels, distinct.sort() if len(distinct) <= limits.MAX_CLASSES else distinct, are_too_few)

    @cached_property
    def numbers(self) -> pl.Series | None:
        """Some of the labels, if nearly all are numbers."""
        head = spread(self.distinct, 2 * limits.MAX_CLASSES)
        if (numbers := parse_numbers(head, ".")).has_nulls():
            numbers = numbers.fill_null(parse_numbers(head, ","))
        return numbers if numbers.count() > 0.9 * len(head) else None

    @property
    def are_continuous(self) -> bool:
        if self.are_too_few or len(self.distinct) <= 2 or self.numbers is None:
            return False
        most = min(max(MANY_CLASSES, self.labels.count() / 5), limits.MAX_CLASSES)
        return len(self.distinct) > most or (self.numbers % 1 != 0).any()


def _problem(found: _Values, forced: bool) -> str | None:
    labels, distinct, n_present = found.labels, found.distinct, found.labels.count()
    if found.are_too_few:
        return f"is {'mostly ' if n_present else ''}empty"
    head = spread(distinct, 2 * limits.MAX_CLASSES)
    numeric, continuous = found.numbers is not None, found.are_continuous
    if not forced and (example := _list_of_labels(head.to_list(), ";|" if numeric else ";|,")):
        cure = Setting("categorical", [labels.name])
        return Message(
            f"holds lists such as {quoted(example)}. {_ONE_LABEL}. If each list is a class, pass ", cure
        )
    many = len(distinct) > max(MANY_CLASSES, n_present / 2)
    summary = f"{len(distinct):,} different values in {counted(n_present, 'row')}, such as {listed(head[:3])}"
    if len(distinct) > limits.MAX_CLASSES:
        looks = "looks continuous: it has" if numeric else "has"
        return f"{looks} {summary}, and the limit is {limits.MAX_CLASSES:,} classes"
    if (continuous or many) and not forced:
        looks = "looks continuous" if continuous else "looks like names or text"
        return Message(
            f"{looks}: it has {summary}. If they are classes, pass ", Setting("categorical", [labels.name])
        )
    return None


def _list_of_labels(labels: list[str], separators: str) -> str | None:
    """One of the labels, if they are lists: what follows a separator in one stands first in another.

    That is not so of "Portland, OR" and "Portland, ME".
    """
    bare = [label[1:-1] if label[0] + label[-1] in ("[]", "{}") else label for label in labels]
    for separator in separators:
        split = [[part.strip(" '\"") for part in label.split(separator)] for label in bare]
        firsts = {parts[0] for parts in split} - {""}
        lists = {label: parts[1:] for label, parts in zip(labels, split, strict=True) if len(parts) > 1}
        telling = [label for label, rest in lists.items() if not firsts.isdisjoint(rest)]
        if telling and 3 * len(telling) >= len(lists):
            return telling[0]
    return None


def _suggestion(table: Table, instead_of: str) -> str:
    likely = []
    for cells in table.cells.gather_every(len(table) // 2_000 + 1):
        if cells.name != instead_of and not cells.dtype.is_nested():
            found = _Values.of(known_text(cells, Column(cells.name, "category")), guessed=True)
            classes = len(found.distinct)
            if 2 <= classes <= min(MANY_CLASSES, len(cells) // 2) and not _problem(found, forced=False):
                likely.append((name_key(cells.name) not in _TELLING_NAMES, classes, cells.name))
    if not likely:
        return Message(
            "No other column looks like classes. Add one, and name it with ", Setting("target"), "."
        )
    likely.sort(key=lambda entry: entry[:2])
    options = [Message(Setting("target", name), f" ({classes} classes)") for _, classes, name in likely[:6]]
    return Message("Likely targets: ", joined(", ", options), ".")


def _label_notices(table: Table, labels: pl.Series, distinct: list[str]) -> list[str]:
    notices, name = [], labels.name
    if not table.is_sample:
        notices += Unlabelled.of(table, labels, table.source).notices(table.source)
    if "None" in distinct:
        cure = Setting("na", [f"{name}=None"])
        notices.append(Message(f'{table.source}: "None" is a class. If it means no label, pass ', cure, "."))
    return notices
