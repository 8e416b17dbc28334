"""Decide whether the outcomes can be separated, and assemble the proof."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq
from scipy.special import bdtr

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.separability.causes.coefficients import describe_coefficients
from rosenblatt.separability.causes.culprits import with_culprits
from rosenblatt.separability.causes.levels import absent_classes, constant_levels
from rosenblatt.separability.clock import Clock
from rosenblatt.separability.design import Design, read_design
from rosenblatt.separability.families.outcomes import OutcomeOrders, read_outcomes
from rosenblatt.separability.families.systems import in_callers_terms, signed_rows
from rosenblatt.separability.margin import widest_margin
from rosenblatt.separability.result import Family, Separability
from rosenblatt.separability.rows import SignedRows
from rosenblatt.separability.separator import fewest_digits, find_separator
from rosenblatt.separability.solving.alternative import Answer, decide
from rosenblatt.separability.solving.question import Question
from rosenblatt.separability.solving.rational import Subspace, Vector, rational
from rosenblatt.separability.solving.ties import split_rows
from rosenblatt.separability.written import as_written

TIME_LIMIT = 600.0


def check_separability(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    family: Family | None = None,
    positive: Any = None,
    fit_intercept: bool = True,
    margin: bool = False,
    time_limit: float | None = TIME_LIMIT,
    callback: Callable[[str], object] | None = None,
) -> Separability:
    """Decide whether a linear model separates the outcomes, so that it has no finite estimate, and prove it.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, features)
        Finite numbers. A data frame may also have Boolean, text and categorical columns, which get
        reference coding.
    y : array of shape (rows,)
        The labels, or counts. For a binomial model, also two columns: successes and failures.
    sample_weight : array of shape (rows,), optional
        How often each row was observed. Only whether it is above 0 matters.
    family : {"binomial", "multinomial", "ordinal", "poisson"}, optional
        By default binomial for two classes, and multinomial for more. If binomial is asked for, `y` may
        hold proportions. Ordinal labels are numbers, or an ordered categorical.
    positive : label, optional
        The class to set against all others. Of two classes, the default is the later in sort order.
    fit_intercept : bool, default True
        If false, the hyperplane passes through the origin.
    margin : bool, default False
        If two classes are separable, return the widest separator, with its margin, its supporting rows and
        Novikoff's bound.
    time_limit : float or None, default 600
        Seconds for the whole call.
    callback : callable, optional
        Called with a few words on each step.

    Returns
    -------
    Separability

    Raises
    ------
    UndecidedError
        If the time runs out.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> check_separability(X, [0, 0, 0, 1])
    Separability(separable=True, exact=True, kind='complete')
    >>> xor = check_separability(X, [0, 1, 1, 0])
    >>> xor.kind, xor.witness_rows.tolist(), [str(weight) for weight in xor.witness_weights]
    ('overlap', [0, 1, 2, 3], ['1/2', '1/2', '1/2', '1/2'])
    >>> check_separability([[0], [0], [1], [1]], [2, 0, 0, 0], family="poisson").perfect_rows.tolist()
    [2, 3]
    """
    clock = Clock(time_limit, callback)
    design = read_design(X, fit_intercept, clock)
    outcomes = read_outcomes(y, design.values.shape[0], sample_weight, family, positive)
    result = check_design(design, outcomes, bool(fit_intercept), margin, clock)
    return with_culprits(result, design, outcomes, bool(fit_intercept), clock)


def check_design(
    design: Design, outcomes: OutcomeOrders, fit_intercept: bool, margin: bool, clock: Clock
) -> Separability:
    """`check_separability` for rows and outcomes that have been read, without the culprits."""
    if margin and len(outcomes.classes) > 2:
        raise InputError(Setting("margin"), " is for two classes. Choose one with ", Setting("positive"), ".")
    rows = signed_rows(design, outcomes, fit_intercept, clock)
    chance = _chance(rows.count, rows.width) if outcomes.are_plain else None
    result = Separability(
        True, True, "complete", outcomes.positive, design.names, outcomes.family, outcomes.classes, chance
    )
    clock.begin("looking for a separator")
    answer, separator = find_separator(rows)
    if answer.direction is None or separator is None:
        return in_callers_terms(_not_separable(result, rows, answer, design, outcomes), outcomes)
    if margin:
        clock.begin("widening the margin of the separable classes")
        widest = widest_margin(rows, answer.direction)
        separator = widest.separator or separator
        result = replace(
            result, margin=widest.width, support_rows=widest.support, mistake_bound=widest.mistake_bound
        )
    result = replace(
        result,
        coef=separator.coef,
        intercept=separator.intercept,
        digits=fewest_digits(rows, separator),
        perfect_rows=np.arange(rows.count),
    )
    return in_callers_terms(result, outcomes)


def _chance(count: int, width: int) -> float:
    """Cover's share of the labellings of `count` points that `width` weights can separate."""
    return float(bdtr(min(width, count) - 1, count - 1, 0.5)) if width else 0.0


def _not_separable(
    result: Separability, rows: SignedRows, answer: Answer, design: Design, outcomes: OutcomeOrders
) -> Separability:
    """Add the witness and the kind. A direction in `answer` separates, but too finely for float64."""
    proved = answer.direction is None
    rows.clock.begin(
        "telling quasi-complete separation from overlap" + proved * " (the classes are not separable)"
    )
    written, left_out = as_written(rows)
    question = Question(
        written, subspace=Subspace(rows.width, rows.clock).without([{j: fmpq(1)} for j in left_out])
    )
    on_paper = (
        answer if written is rows and not left_out else decide(question, np.array(list(answer.weights)))
    )
    if proved and on_paper.direction is not None:
        written, left_out, question, on_paper = rows, [], Question(rows), answer

    source, balance = (rows, answer) if proved or on_paper.direction is not None else (written, on_paper)
    witness_rows, witness_weights = _witness(source, balance.weights)
    result = replace(
        result, separable=False, exact=proved, witness_rows=witness_rows, witness_weights=witness_weights
    )
    if on_paper.direction is not None:
        return replace(
            result, kind="quasi-complete", perfect_rows=np.delete(np.arange(rows.count), witness_rows)
        )

    split = split_rows(question, on_paper)
    rows.clock.begin("naming the infinite coefficients")
    infinite, aliased = describe_coefficients(written, split, left_out)
    levels = constant_levels(design.factors, outcomes, split.perfect)
    remaining = infinite
    if levels:
        left = split.perfect[~np.isin(outcomes.rows[split.perfect], np.concatenate([e.rows for e in levels]))]
        remaining = (
            describe_coefficients(written, replace(split, perfect=left), left_out)[0] if len(left) else ()
        )
    return replace(
        result,
        kind="quasi-complete" if len(split.perfect) else "overlap",
        perfect_rows=split.perfect,
        constant_levels=levels,
        absent_classes=absent_classes(design.factors, outcomes, split.perfect),
        infinite=infinite,
        remaining_infinite=remaining,
        aliased=aliased,
    )


def _witness(rows: SignedRows, balance: Vector) -> tuple[np.ndarray, tuple[Fraction, ...]]:
    """Weights on the caller's rows that sum to 1 within each class, or overall if there is no intercept."""
    members = sorted(balance)
    weights = [balance[i] * rational(abs(rows.factors[i])) for i in members]
    groups = [bool(rows.fit_intercept and rows.signs[i] > 0) for i in members]
    totals = [sum(w for w, g in zip(weights, groups, strict=True) if g == group) for group in (False, True)]
    fractions = []
    for weight, group in zip(weights, groups, strict=True):
        rows.clock.check()
        share = weight / totals[group]
        fractions.append(Fraction(int(share.p), int(share.q)))
    return np.array(members), tuple(fractions)
