"""Check whether the classes of a table can be separated."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rosenblatt.destinations import StrPath, check_destinations
from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.separability.check import TIME_LIMIT
from rosenblatt.separability.clock import Clock
from rosenblatt.separability.families.outcomes import check_family, declared_order
from rosenblatt.separability.result import Family
from rosenblatt.tables import ColumnOptions, ReadOptions, read_table
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.infer.labelled import Labelled, hints_for_training
from rosenblatt.tables.options import (
    COLUMN_KEYWORDS,
    READING_KEYWORDS,
    ColumnRef,
    check_keywords,
    with_keywords,
)
from rosenblatt.tables.parse.references import with_lists_split
from rosenblatt.tables.read.files import is_pipe, read_pipe
from rosenblatt.tables.read.pieces import files_of, is_path
from rosenblatt.tables.table import Table
from rosenblatt.tables.writing import escape_notices, output_format, write_table
from rosenblatt.workflow.checking.assumptions import assumption
from rosenblatt.workflow.checking.comparing import Checker
from rosenblatt.workflow.checking.design import Terms, main_effects
from rosenblatt.workflow.checking.layout import TableCheck
from rosenblatt.workflow.checking.marking import cells_as_typed, marked, with_numbers
from rosenblatt.workflow.checking.observations import (
    Missing,
    Observations,
    Tell,
    complete_rows,
    read_observations,
    without_text,
)
from rosenblatt.workflow.checking.responses import classes_left, in_order, with_failures, with_responses
from rosenblatt.workflow.checking.result import nothing_to_save, require_two_classes

if TYPE_CHECKING:
    from rosenblatt.workflow.checking.formulas.parsing import Formula


def check(
    data: Any,
    *,
    formula: str | None = None,
    family: Family | None = None,
    trials: ColumnRef | None = None,
    order: Sequence[object] = (),
    mark: StrPath | None = None,
    escape_formulas: bool = True,
    columns: ColumnOptions | None = None,
    reading: ReadOptions | None = None,
    positive: object = None,
    missing: Missing = "drop",
    fit_intercept: bool = True,
    margin: bool = False,
    two_classes: bool = False,
    time_limit: float | None = TIME_LIMIT,
    callback: Callable[[str], object] | None = None,
    notify: Callable[[str], object] | None = None,
    **options: Any,
) -> TableCheck:
    """Do what `rosenblatt check` does.

    Parameters
    ----------
    data
        Anything that `read_table` takes.
    formula : str, optional
        The model, such as ``"y ~ a*b + C(id)"``. It is run as code: never pass one that you do not trust.
    family : {"binomial", "multinomial", "ordinal", "poisson"}, optional
        By default binomial for two classes, and multinomial for more.
    trials : str or int, optional
        The column of trials, of which the target counts the successes.
    order : sequence of labels, optional
        The classes of an ordinal model, from the lowest up.
    mark : path, optional
        Write the table there, with a column `perfect`: 1, 0, or empty for a row that was left out.
    escape_formulas : bool
        Whether CSV written by `mark` has an apostrophe before text that a spreadsheet would run.
    **options
        Any field of `ColumnOptions` or `ReadOptions`, such as ``target="y"``. Here `weight` is a column of
        frequencies.
    columns : ColumnOptions, optional
    reading : ReadOptions, optional
        The same options as objects, which a keyword overrides.
    positive : label, optional
        Check this class against the rest. Without it, many are checked jointly, singly and in pairs.
    missing : {"drop", "fill"}
        Leave incomplete rows out, or fill them as training does.
    fit_intercept, margin
        As for `check_separability`.
    two_classes : bool
        Refuse any other number of classes before the work starts, as when the separator is to be saved.
    time_limit : float or None
        Seconds for all the comparisons together, once the table has been read.
    callback, notify : callable, optional
        Called with a few words on each step, and with each notice.

    Returns
    -------
    TableCheck

    Raises
    ------
    UndecidedError
        If the time runs out on the only comparison. Of many, those that were decided are kept.

    Examples
    --------
    >>> check("example:iris", positive="setosa").result.kind
    'complete'
    >>> [(c.positive, c.negative) for c in check("example:iris").comparisons if c.result.separable]
    [('setosa', None), ('versicolor', 'setosa'), ('virginica', 'setosa')]
    >>> check("example:xor", formula="xor ~ x1 * x2").headline
    'Separation: yes (complete). The logit estimate does not exist.'
    """
    notices: list[str] = []

    def tell(notice: str) -> None:
        if notice not in notices:  # each comparison may find the same thing
            notices.append(notice)
            if notify is not None:
                notify(notice)

    check_keywords(check, options, [*COLUMN_KEYWORDS, *READING_KEYWORDS])
    columns, reading = (
        with_keywords(ColumnOptions, columns, options),
        with_keywords(ReadOptions, reading, options),
    )
    family = _check_settings(family, positive, trials, order, formula, missing)
    table, model, cells = None, None, None
    if isinstance(data, Labelled):
        observed = Observations(
            data, np.arange(len(data.rows)), data.schema.target.name, incomplete=data.unlabelled
        )
        for notice in data.notices:
            tell(notice)
    else:
        table, cells = _read(data, reading, columns, mark)
        columns = with_lists_split(columns, table.names)
        model = None if formula is None else _parse(formula, table, columns, trials, fit_intercept)
        observed = read_observations(table, columns, model, trials, family, tell)
    before = observed = without_text(observed, tell) if model is None else observed
    observed = complete_rows(observed, missing, model is None, tell)
    if table is not None and model is not None:
        observed, terms = _apply(model, observed, table, columns, family, tell)
        before, fit_intercept = before if before.has_labels else observed, model.has_intercept
    else:
        observed = observed if observed.has_labels else with_failures(observed, family, tell)
        terms = main_effects(observed.table, fit_intercept, tell)

    order = order or _declared_order(data, table, observed.target, family)
    labels = _labels(before, observed, family, positive, order, tell)
    classes = () if labels is None else labels.names
    if two_classes:
        if labels is None or model is not None:
            raise nothing_to_save()
        require_two_classes(classes)
    family = family or ("multinomial" if len(classes) > 2 else "binomial")

    checker = Checker(observed, terms.design, fit_intercept, margin, Clock(time_limit, callback), tell)
    verdict, comparisons = checker.run(family, labels)
    if mark is not None and cells is not None and verdict.result is not None:
        cells = marked(cells, observed.positions, observed.positions[verdict.result.perfect_rows])
        for notice in escape_notices(write_table(cells, mark, escape_formulas)):
            tell(notice)
    return TableCheck(
        observed.table.source,
        observed.table.line_word,
        observed.target,
        family,
        classes,
        len(terms.rows),
        observed.incomplete,
        {role: observed.amounts[role].name for role in ("weight", "trials") if role in observed.amounts},
        _left_out(observed, table, model),
        None if table is None else assumption(observed, table),
        fit_intercept,
        verdict,
        comparisons,
        checker.undecided,
        tuple(notices),
        labels,
        terms,
    )


def _check_settings(
    family: Family | None, positive: object, trials: object, order: object, formula: object, missing: Missing
) -> Family | None:
    """Returns the family, which an order implies."""
    family = family or ("ordinal" if order else None)
    check_family(family, positive)
    if missing not in ("drop", "fill"):
        raise InputError(Setting("missing"), f' must be "drop" or "fill", not {missing!r}.')
    for clashes, first, second in (
        (trials is not None and family not in (None, "binomial"), "trials", Setting("family", family)),
        (order and family != "ordinal", "order", Setting("family", family)),
        (formula is not None and missing == "fill", "formula", Setting("missing", "fill")),
    ):
        if clashes:
            raise InputError(Setting(first), " does not go with ", second, ". Leave one out.")
    return family


def _read(
    data: Any, reading: ReadOptions | None, columns: ColumnOptions, mark: StrPath | None
) -> tuple[Table, pl.DataFrame | None]:
    """The table and, if it is to be marked, its cells as they were typed."""
    if mark is None:
        return read_table(data, reading, hints_for_training(columns)), None
    check_destinations([mark], files_of(data))
    has_types = output_format(mark) in ("jsonl", "parquet")
    if is_path(data) and is_pipe(os.fspath(data)):
        data = read_pipe(os.fspath(data))
    table = read_table(data, reading, hints_for_training(columns))
    cells = cells_as_typed(data, reading, table)
    return table, with_numbers(cells) if has_types else cells


def _parse(
    text: str, table: Table, columns: ColumnOptions, trials: ColumnRef | None, fit_intercept: bool
) -> "Formula":
    from rosenblatt.workflow.checking.formulas.parsing import Formula

    taken = {table.find(ref) for ref in (*columns.drop, columns.weight, trials) if ref is not None}
    return Formula.parse(
        text, table.names, [name for name in table.names if name not in taken], fit_intercept
    )


def _apply(
    model: "Formula",
    observed: Observations,
    table: Table,
    columns: ColumnOptions,
    family: Family | None,
    tell: Tell,
) -> tuple[Observations, Terms]:
    from rosenblatt.workflow.checking.formulas.coding import formula_design, response_values
    from rosenblatt.workflow.checking.formulas.variables import read_variables

    variables = read_variables(table, observed.table, set(map(table.find, columns.keep)), tell)
    if model.target is None:
        values = response_values(model, variables, observed.positions, observed.place)
        pairs = zip(model.responses, values, strict=True)
        observed = with_responses(observed, [pl.Series(f.text, own.tolist()) for f, own in pairs], family)
        observed = observed.without([name for name in model.outcome_columns if name not in model.predictors])
    if not observed.has_labels:
        observed = with_failures(observed, family, tell)
    return observed, Terms(
        observed.table.rows, *formula_design(model, variables, observed.positions, observed.place)
    )


def _labels(
    before: Observations,
    observed: Observations,
    family: Family | None,
    positive: object,
    order: Sequence[object],
    tell: Tell,
) -> Labels | None:
    """The classes in their order, unless the outcome is a count. `before` still has the incomplete rows."""
    if not observed.has_labels:
        if positive is not None:
            raise InputError(Setting("positive"), " is for classes, and the outcome here is a count.")
        return None
    labels = classes_left(before.table, observed.table, positive, tell)
    if family == "binomial" and (count := len(labels.names)) > 2:
        cure = Setting("positive", ...), ", or ", Setting("trials", ...), " if it counts successes."
        raise InputError(f"The target has {count} classes, and a binomial model two. Pass ", *cure)
    return in_order(labels, order, tell) if positive is None and (order or family == "ordinal") else labels


def _declared_order(data: Any, table: Table | None, target: str, family: Family | None) -> list[Any]:
    """That of the codes behind a file's value labels, or of an ordered categorical in a data frame."""
    if table is None or target not in table.names:
        return []
    if table.format == "stats":
        return declared_order(table.cells[target])
    is_frame = hasattr(data, "dtypes") and hasattr(data, "__getitem__") and target in data.columns
    return declared_order(data[target]) if is_frame and family == "ordinal" else []


def _left_out(observed: Observations, table: Table | None, model: "Formula | None") -> tuple[str, ...]:
    used = {
        observed.target,
        *observed.table.rows.values.columns,
        *(c.name for c in observed.amounts.values()),
    }
    used.update(() if model is None else model.outcome_columns)
    return tuple(name for name in (table.names if table else observed.table.schema.order) if name not in used)
