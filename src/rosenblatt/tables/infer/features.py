"""Choose the columns to learn from, and the one whose groups are held out whole."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, override, quoted
from rosenblatt.tables.infer import identifiers
from rosenblatt.tables.infer.groups import (
    LEAST_AGREEMENT,
    NEARLY_ALWAYS,
    Grouping,
    NumberedLabels,
    are_issued_in_turn,
)
from rosenblatt.tables.parse.rows import parse_column
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table, default_name


@dataclass
class Choice:
    features: dict[str, Column] = field(default_factory=dict)
    group: Column | None = None
    left_out: dict[Column, str] = field(default_factory=dict)
    """With what each holds."""
    remarks: dict[str, Message] = field(default_factory=dict)
    """By the column that each is about."""


@dataclass(frozen=True)
class Candidates:
    """The parsed columns of a table. `roles` holds what the user said of them, which is never overruled."""

    table: Table
    columns: Sequence[Column]
    values: Mapping[str, pl.Series]
    labels: pl.Series
    roles: Mapping[str, str]

    def choose(self, group: Column | None, dropped_ids: Sequence[Column], for_holdout: bool) -> Choice:
        """Without `for_holdout`, no accuracy is to be estimated, so nothing is done against leaks."""
        choice, ids = Choice(group=group), list(dropped_ids)
        for column in self.columns:
            values = self.values[column.name]
            guessed = column.name not in self.roles
            identifier = guessed and self._is_identifier(column)
            ids += [column] * identifier
            if guessed and identifiers.is_row_number(values, column, self._is_unnamed(column)):
                choice.left_out[column] = "row numbers"
            elif identifier and identifiers.seldom_repeats(values):
                choice.left_out[column] = "identifiers"
            else:
                choice.features[column.name] = _as_category(column) if identifier else column
        if not choice.features and choice.left_out:
            only, _ = choice.left_out.popitem()
            choice.features[only.name] = replace(only, kind="text") if only.kind == "category" else only
        if for_holdout:
            guessed_features = [own for own in choice.features.values() if own.name not in self.roles]
            if len(choice.features) > 1:
                self._refuse_telling_counters(guessed_features)
            if group is None:
                self._find_group(choice, ids, guessed_features)
        return choice

    def _find_group(self, choice: Choice, ids: list[Column], guessed: Sequence[Column]) -> None:
        """Even a dropped id counts: a model can know a patient by the other columns."""
        classes = NumberedLabels(self.labels)
        if len(choice.features) == 1:  # then there is nothing else to learn from
            ids, guessed = [own for own in ids if own.name not in choice.features], []
        groupings = ((own, Grouping.of(self._parsed(own), classes)) for own in ids)
        # Visits lie within patients, so the fewest groups are the safest.
        found = sorted(
            ((own, by) for own, by in groupings if by.agreement), key=lambda pair: len(pair[1].sizes)
        )
        found = found or list(islice(self._unnamed_ids(choice, guessed, classes), 1))
        for column, grouping in found:
            # A number under its own name may be a measurement, such as an age.
            is_a_name = column in ids or column.kind == "category" or self._is_unnamed(column)
            decides = is_a_name and grouping.agreement >= NEARLY_ALWAYS
            if decides and len(choice.features) > 1 and column.name in choice.features:
                del choice.features[column.name]
                choice.left_out[column] = "identifiers whose rows nearly always share a label"
        if found:
            _group_by(choice, found[0][0])

    def _unnamed_ids(
        self, choice: Choice, columns: Sequence[Column], classes: NumberedLabels
    ) -> Iterator[tuple[Column, Grouping]]:
        """Where the name does not say that a column is an id, its rows must. Text comes first."""
        measurements = [self.values[column.name] for column in choice.features.values() if column.is_numeric]
        for column in sorted(columns, key=lambda column: column.is_numeric):
            values = self.values[column.name]
            if column.kind == "category" or identifiers.are_whole_numbers(values, column):
                grouping = Grouping.of(values, classes)
                # A measurement has like rows too, where it goes with the others.
                least = NEARLY_ALWAYS if column.is_numeric else LEAST_AGREEMENT
                if grouping.are_many_and_small and grouping.agreement >= least:
                    in_turn = values.dtype == pl.String and are_issued_in_turn(values)
                    if in_turn or grouping.has_similar_rows(measurements):
                        yield column, grouping

    def _parsed(self, column: Column) -> pl.Series:
        return self.values[column.name] if column.name in self.values else parse_column(self.table, column)

    def _is_unnamed(self, column: Column) -> bool:
        return column.name == self.table.names[0] == default_name(0)

    def _is_identifier(self, column: Column) -> bool:
        unnamed, named = self._is_unnamed(column), self.table.named
        return identifiers.is_identifier(
            self.values[column.name], column, unnamed and named, unnamed and not named
        )

    def _refuse_telling_counters(self, columns: Sequence[Column]) -> None:
        for column in columns:
            values = self.values[column.name]
            if identifiers.counts_rows(values, column) and identifiers.order_predicts(values, self.labels):
                raise InputError(
                    f"{self.table.source}: {quoted(column.name)} counts the rows, as 1, 2, 3 would, and also "
                    "predicts the class. If it is a measurement, such as a time, pass ",
                    Setting("keep", [column.name]),
                    ". If it is a row number, which gives the answer away in a file sorted by class, pass ",
                    Setting("drop", [column.name]),
                    ".",
                )


def _as_category(column: Column) -> Column:
    return Column(column.name, "category", na=column.na, not_na=column.not_na)


def _group_by(choice: Choice, column: Column) -> None:
    choice.group = _as_category(column)
    choice.left_out.pop(column, None)
    unused = "" if column.name in choice.features else ", and the column is not a feature"
    choice.remarks[column.name] = Message(
        f"rows with the same {quoted(column.name)} tend to share a label, so each such group is held "
        f"out whole{unused}",
        override("group", Setting("keep", [column.name])),
        ".",
    )
