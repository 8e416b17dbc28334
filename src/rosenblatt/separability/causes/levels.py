"""The usual causes of separation by a factor: levels whose outcome never varies, or that lack a class."""

from collections.abc import Sequence

import numpy as np

from rosenblatt.separability.causes.records import AbsentClass, ConstantLevel
from rosenblatt.separability.design import Factor
from rosenblatt.separability.families.outcomes import OutcomeOrders


def constant_levels(
    factors: Sequence[Factor], outcomes: OutcomeOrders, strict: np.ndarray
) -> tuple[ConstantLevel, ...]:
    """Peel them off until none is left: without one factor's, a level of another may turn constant.

    `strict` holds the comparisons that are proved to be won, and only levels that win all of theirs count.
    So an ordinal level that is always in a middle class does not, nor a level whose counts are all 3.
    """
    if not factors or not len(strict):
        return ()
    won = np.zeros(len(outcomes.rows), dtype=bool)
    won[strict] = True
    # A level with a comparison that is not won can never be peeled off, which leaves little to look at.
    open_levels = [
        np.bincount(factor.codes[outcomes.rows[~won]], minlength=len(factor.levels)) == 0
        for factor in factors
    ]
    found: list[ConstantLevel] = []
    rows, own, at_once = outcomes.rows[strict], outcomes.own[strict], True
    while True:
        taken = np.zeros(len(rows), dtype=bool)
        for factor, is_open in zip(factors, open_levels, strict=True):
            codes = factor.codes[rows]
            for members in _of_one_class(codes, own, is_open):
                # A cell of an interaction is no news if it lies in a constant level.
                if not (factor.is_interaction and taken[members].all()):
                    level, outcome = factor.levels[codes[members[0]]], outcomes.classes[own[members[0]]]
                    where, is_cell = np.unique(rows[members]), factor.is_interaction
                    found.append(ConstantLevel(factor.name, level, outcome, where, at_once, is_cell))
                    taken[members] = True
        if not taken.any():
            return tuple(found)
        rows, own, at_once = rows[~taken], own[~taken], False


def absent_classes(
    factors: Sequence[Factor], outcomes: OutcomeOrders, strict: np.ndarray
) -> tuple[AbsentClass, ...]:
    """The empty cells of class by level that are ruled out, in levels whose outcome does vary."""
    count = len(outcomes.classes)
    if outcomes.family != "multinomial" or not len(strict):
        return ()
    found = []
    for factor in factors:
        cells = factor.codes[outcomes.rows] * count
        seen = np.unique(cells + outcomes.own)
        varies = np.bincount(seen // count) > 1
        ruled_out = np.setdiff1d(cells + outcomes.rivals, np.delete(cells + outcomes.rivals, strict))
        for level, k in zip(*np.divmod(np.setdiff1d(ruled_out, seen), count), strict=True):
            if varies[level]:
                found.append(AbsentClass(factor.name, factor.levels[level], outcomes.classes[k]))
    return tuple(found)


def _of_one_class(codes: np.ndarray, classes: np.ndarray, is_open: np.ndarray) -> list[np.ndarray]:
    """The members of each open level that has a single class."""
    some_class = np.zeros(len(is_open), dtype=classes.dtype)
    some_class[codes] = classes
    varies = np.bincount(codes[classes != some_class[codes]], minlength=len(is_open)) > 0
    members = np.flatnonzero((is_open & ~varies)[codes])
    members = members[np.argsort(codes[members], kind="stable")]
    return np.split(members, np.flatnonzero(np.diff(codes[members])) + 1) if len(members) else []
