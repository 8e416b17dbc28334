"""Which coefficients of a logit or probit model are aliased, and which are infinite."""

import numpy as np
from flint import fmpq
from scipy import sparse

from rosenblatt.separability.causes.records import InfiniteCoefficient, Sign
from rosenblatt.separability.rows import SignedRows
from rosenblatt.separability.solving import rational as exact
from rosenblatt.separability.solving.alternative import decide
from rosenblatt.separability.solving.question import Question
from rosenblatt.separability.solving.rational import Subspace, Vector
from rosenblatt.separability.solving.ties import TiedRows, span
from rosenblatt.separability.written import MOST_COLUMNS

SECONDS = 30  # for each of the two steps: the verdict is already known, and should not wait long for them
MANY_LEVELS, MOST_SIGNS = 200, 10  # among so many fixed effects, no more signs than this are searched for


def describe_coefficients(
    rows: SignedRows, split: TiedRows, left_out: list[int]
) -> tuple[tuple[InfiniteCoefficient, ...] | None, tuple[str, ...] | None]:
    """The infinite coefficients and the aliased features; None for both if the design is too large.

    `left_out` holds positions that are already known to be aliased.
    """
    if len(split.perfect) and rows.width - len(rows.design.levels) > min(MOST_COLUMNS, max(rows.count, 200)):
        return None, None
    subspace = None
    with rows.clock.optional(SECONDS):
        # A direction that no row can see ends at a column that is a combination of earlier ones.
        aliased = [*left_out, *span(Question(rows, split.perfect, split.subspace))[1].last_positions()]
        subspace = (
            split.subspace.without([{j: fmpq(1)} for j in aliased]) if len(split.perfect) else split.subspace
        )
    if subspace is None:
        return None, None
    kept = {rows.own_intercept, *np.delete(rows.columns, [j - rows.first for j in aliased]).tolist()}
    names = tuple(dict.fromkeys(name for j, name in enumerate(rows.design.names) if j not in kept))
    if not len(split.perfect):
        return (), names
    cells = sparse.csc_array(rows.design.values[split.perfect])
    cells.eliminate_zeros()
    signs = _signs(rows, split.perfect, subspace)
    return tuple(_named(rows, j, sign, split.perfect, cells) for j, sign in signs.items()), names


def _signs(rows: SignedRows, perfect: np.ndarray, subspace: Subspace) -> dict[int, Sign]:
    """The signs that each coefficient takes over the admissible directions, if it is ever not zero."""
    coefficients = {j: vector for j in range(rows.width) if subspace.reduce(vector := rows.coefficient(j))}
    signs: dict[int, Sign] = dict.fromkeys(coefficients, "unknown")
    seen: set[tuple[int, int]] = set()

    def occurs(position: int, sign: int) -> bool:
        if (position, sign) not in seen:
            extra: Vector = exact.combine([fmpq(sign)], [coefficients[position]])
            if direction := decide(Question(rows, perfect, subspace, extra)).direction:
                for j, vector in coefficients.items():
                    # No row is on this hyperplane, so it can tilt a zero coefficient either way.
                    seen.update((j, s) for s in (1, -1) if s * exact.dot(vector, direction) >= 0)
        return (position, sign) in seen

    signs |= _forced(rows, perfect, list(coefficients))
    unknown = [j for j, sign in signs.items() if sign == "unknown"]
    if len(rows.design.levels) > MANY_LEVELS and len(unknown) > MOST_SIGNS:
        return signs
    with rows.clock.optional(SECONDS):
        for j in unknown:
            signs[j] = "-" if not occurs(j, 1) else "either" if occurs(j, -1) else "+"
    return signs


def _forced(rows: SignedRows, perfect: np.ndarray, infinite: list[int]) -> dict[int, Sign]:
    """A row with only one infinite term fixes its sign: the usual case of a level with a single outcome."""
    columns = rows.columns[[j - rows.first for j in infinite if j >= rows.first]]
    cells = sparse.csr_array(rows.design.values[perfect][:, columns])
    if len(columns) < len(infinite):
        cells = sparse.hstack([np.full((len(perfect), 1), rows.constant), cells], format="csr")
    cells.eliminate_zeros()
    alone = np.flatnonzero(np.diff(cells.indptr) == 1)
    places, first = np.unique(cells.indices[cells.indptr[alone]], return_index=True)
    products = cells.data[cells.indptr[alone[first]]] * rows.signs[perfect[alone[first]]]
    return {infinite[k]: "+" if product > 0 else "-" for k, product in zip(places, products, strict=True)}


def _named(
    rows: SignedRows, position: int, sign: Sign, perfect: np.ndarray, cells: sparse.csc_array
) -> InfiniteCoefficient:
    j = rows.own_intercept if position < rows.first else rows.columns[position - rows.first]
    if j is None:
        return InfiniteCoefficient(rows.design.intercept_name, None, None, sign, perfect)
    name = rows.design.names[j]
    column, level = rows.design.levels.get(j, (name, None))
    where = perfect[np.sort(cells.indices[cells.indptr[j] : cells.indptr[j + 1]])]
    outcome = rows.design.outcomes[j] if rows.design.outcomes else None
    return InfiniteCoefficient(name, column, level, sign, where, outcome)
