"""From comparisons to signed rows, and from what is found about those back to the caller's rows.

Two outcomes give the row x with a sign. Many classes give (e_own − e_rival) ⊗ x, without the coefficients of
the first class, which is the reference. Ordered classes give ±(x·β − cut), for the cut between the two.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from rosenblatt.separability.causes.records import InfiniteCoefficient
from rosenblatt.separability.clock import Clock, UndecidedError
from rosenblatt.separability.design import MOST_DENSE_CELLS, Design, Matrix, dense
from rosenblatt.separability.families.outcomes import OutcomeOrders
from rosenblatt.separability.result import Separability
from rosenblatt.separability.rows import SignedRows, column_ranges

MOST_ENTRIES = 50_000_000


def signed_rows(design: Design, outcomes: OutcomeOrders, fit_intercept: bool, clock: Clock) -> SignedRows:
    """A row for each comparison. A direction that is negative on none of them never lowers the likelihood."""
    signs = np.where(outcomes.own > outcomes.rivals, 1.0, -1.0)
    if outcomes.are_plain:
        return SignedRows(design.thinned(), signs, fit_intercept, clock)
    low, high = column_ranges(design, clock)  # names a missing cell by the caller's row
    if len(outcomes.classes) == 2:
        return SignedRows(design.thinned().take(outcomes.rows), signs, fit_intercept, clock)
    if outcomes.family == "ordinal":
        system = _ordinal(design, outcomes)
    else:
        add_ones = fit_intercept and not ((low == 1) & (high == 1)).any()
        system, signs = _multinomial(design, outcomes, add_ones), np.ones(len(signs))
    if np.prod(system.values.shape) <= MOST_DENSE_CELLS:
        remainder = None if system.remainder is None else dense(system.remainder)
        system = replace(system, values=dense(system.values), remainder=remainder)
    return SignedRows(system.thinned(), signs, False, clock)


def in_callers_terms(result: Separability, outcomes: OutcomeOrders) -> Separability:
    """Restate a result whose rows are comparisons, and whose weights are those of the system."""
    rows = outcomes.rows
    perfect, partial = outcomes.perfect(result.perfect_rows)

    def restated(found: tuple[InfiniteCoefficient, ...] | None) -> tuple[InfiniteCoefficient, ...] | None:
        if not found or outcomes.are_plain:
            return found
        return tuple(replace(each, rows=np.unique(rows[each.rows])) for each in found)

    result = replace(
        result,
        perfect_rows=perfect,
        partial_rows=partial,
        infinite=restated(result.infinite),
        remaining_infinite=restated(result.remaining_infinite),
        support_rows=None if result.support_rows is None else rows[result.support_rows],
    )
    if (witness := result.witness_rows) is not None:
        return replace(result, witness_rows=rows[witness], witness_rivals=outcomes.rivals[witness])
    if (others := len(outcomes.classes) - 1) == 1 or result.coef is None:
        return result
    if outcomes.family == "ordinal":
        return replace(result, coef=result.coef[others:], intercept=None, cuts=result.coef[:others])
    weights = np.pad(result.coef.reshape(others, -1), ((1, 0), (0, 0)))
    added = weights.shape[1] - len(result.feature_names)
    return replace(result, coef=weights[:, added:], intercept=weights[:, :added].sum(axis=1))


def _ordinal(design: Design, outcomes: OutcomeOrders) -> Design:
    """The cuts take the place of an intercept."""
    classes, count = outcomes.classes, len(outcomes.rows)
    between = np.minimum(outcomes.own, outcomes.rivals)
    cuts = sparse.csr_array((-np.ones(count), (np.arange(count), between)), shape=(count, len(classes) - 1))
    names = [f"cut {lower}|{upper}" for lower, upper in pairwise(classes)]
    return _after(cuts, names, design.take(outcomes.rows))


def _multinomial(design: Design, outcomes: OutcomeOrders, add_ones: bool) -> Design:
    ones = sparse.csr_array(np.ones((design.values.shape[0], int(add_ones))))
    design = _after(ones, [design.intercept_name] * add_ones, design)
    width, others = len(design.names), outcomes.classes[1:]
    if 2 * design.values.nnz * len(others) > MOST_ENTRIES:
        raise UndecidedError(
            f"Undecided: {design.values.nnz:,} numbers that are not 0 are too many to check "
            f"{len(outcomes.classes):,} classes at once. Check fewer rows or columns."
        )

    def spread_out(matrix: Matrix) -> Matrix:
        cells, shape = matrix[outcomes.rows], (len(outcomes.rows), width * len(outcomes.classes))
        lengths = np.diff(cells.indptr)
        places = (cells.indices + width * np.repeat(k, lengths) for k in (outcomes.own, outcomes.rivals))
        own, rivals = (sparse.csr_array((cells.data, j, cells.indptr), shape, copy=True) for j in places)
        return (own - rivals)[:, width:]

    return Design(
        spread_out(design.values),
        None if design.remainder is None else spread_out(design.remainder),
        design.names * len(others),
        {j + k * width: level for k in range(len(others)) for j, level in design.levels.items()},
        np.tile(design.single, len(others)),
        outcomes=tuple(label for label in others for _ in range(width)),
    )


def _after(lead: sparse.csr_array, names: list[str], design: Design) -> Design:
    """Put the columns of intercepts before the design's own."""

    def joined(first: sparse.csr_array, matrix: Matrix) -> Matrix:
        return sparse.hstack([first, sparse.csr_array(matrix)], format="csr")

    levels = {j + len(names): level for j, level in design.levels.items()}
    return Design(
        joined(lead, design.values),
        None if design.remainder is None else joined(sparse.csr_array(lead.shape), design.remainder),
        (*names, *design.names),
        {**dict.fromkeys(range(len(names)), (None, None)), **levels},
        np.r_[np.zeros(len(names), dtype=bool), design.single],
    )
