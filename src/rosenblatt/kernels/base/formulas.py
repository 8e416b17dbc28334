"""What the margin rule makes of a column's statistics, and of its weights when those change.

Each formula serves twice. NumPy applies it to a `ColumnStats`, for all columns at once, and a kernel applies
it to one `OneColumnStats`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from rosenblatt.kernels.base.compiler import INLINED, formula

# A column that is non-zero less often than this counts as sparse. It is not centred, so sparse rows at most
# double; its mean is smaller than its spread anyway.
LEAST_FILLED_SHARE = 0.5
WILD = 4.0  # typical deviations from its column's centre: a value counts as no further than that
LEAST_BOUNDING_ROWS = 32  # fewer tell no bounds of their own
# Recent rows count for more, so that the scaling follows drift, and forgets a wild value in the first rows.
RECENCY = 4
FEW_ROWS = 250  # for one score: with fewer non-zeros than this, a larger step would only fit noise
NEGLIGIBLE_SHARE = 0.05
LARGEST_SQUARE_LENGTH = 1e30  # the rule works in float32
SETTLING_ROWS = 32
STRONG_WEIGHT = 4.0  # log-odds for one σ of a column
_TINY, _EPSILON = float(np.finfo(float).tiny), float(np.finfo(float).eps)


class OneColumnStats(NamedTuple):
    """One column's part of a `ColumnStats`, under the same names."""

    n_rows: int
    non_zero: float
    means: float
    variances: float
    lows: float
    highs: float


def pick(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(condition, yes, no)


overload(pick, jit_options=INLINED, strict=False)(
    lambda *_: lambda condition, yes, no: yes if condition else no
)


@formula
def varies(stats: Any) -> Any:
    """Whether the values differ by more than rounding, as 0.3 and 0.1 + 0.2 do not."""
    return stats.highs - stats.lows > np.maximum(8 * _EPSILON * abs(stats.means), _TINY)


@formula
def is_filled(stats: Any) -> Any:
    return stats.non_zero >= LEAST_FILLED_SHARE * stats.n_rows


@formula
def later_share(n_earlier: int, n_later: int, recency: float) -> float:
    """The first t rows weigh t^`recency` together. Above 1, later rows count for more than their number."""
    n_rows = n_earlier + n_later
    return n_later / n_rows if recency == 1 else 1 - (n_earlier / n_rows) ** recency


@formula
def merged(first: Any, second: Any, share: float) -> tuple[int, Any, Any, Any, Any, Any]:
    """The statistics of both, in which the second has this share."""
    n_rows, gap = first.n_rows + second.n_rows, second.means - first.means
    if share == second.n_rows / n_rows:
        non_zero = first.non_zero + second.non_zero
    else:
        non_zero = n_rows * (
            (1 - share) / first.n_rows * first.non_zero + share / second.n_rows * second.non_zero
        )
    variances = (1 - share) * (first.variances + share * gap**2) + share * second.variances
    lows, highs = np.minimum(first.lows, second.lows), np.maximum(first.highs, second.highs)
    return n_rows, non_zero, first.means + share * gap, variances, lows, highs


@formula
def unless_frozen(stats: Any, earlier: Any, frozen: Any) -> tuple[int, Any, Any, Any, Any, Any]:
    """The later `stats`, but a `frozen` column keeps its `earlier` ones, as if of as many rows."""
    return (
        stats.n_rows,
        pick(frozen, earlier.non_zero * (stats.n_rows / earlier.n_rows), stats.non_zero),
        pick(frozen, earlier.means, stats.means),
        pick(frozen, earlier.variances, stats.variances),
        pick(frozen, earlier.lows, stats.lows),
        pick(frozen, earlier.highs, stats.highs),
    )


@formula
def units(stats: Any, centre: bool) -> Any:
    """A filled column's spread about its centre, and the typical size of another's non-zero values."""
    shares, spreads = np.maximum(stats.non_zero / stats.n_rows, _TINY), np.sqrt(stats.variances)
    about_zero = np.sqrt(stats.variances + np.minimum(abs(stats.means), 1e150) ** 2)
    sizes = pick(is_filled(stats), spreads if centre else about_zero, about_zero / np.sqrt(shares))
    return pick(spreads > 1e-150, sizes, np.maximum(sizes, stats.highs - stats.lows))  # squares underflow


@formula
def around(centres: Any, deviations: Any) -> tuple[Any, Any]:
    """The floor and the ceiling for values that typically lie `deviations` from `centres`."""
    reach = pick(deviations > 0, WILD * deviations, np.inf)
    return centres - reach, centres + reach


@formula
def bounds_after(stats: Any) -> tuple[Any, Any]:
    """The floor and the ceiling for the next few rows."""
    slack = (1 + LEAST_BOUNDING_ROWS / stats.n_rows) ** 2  # the first few rows may be alike by chance
    return around(stats.means, slack * units(stats, True) * varies(stats))


@formula
def centres_and_factors(stats: Any, centre: bool, n_free_scores: int) -> tuple[Any, Any]:
    """Filled columns get a spread of 1, about their mean if `centre`. The others keep their zeros.

    The rarer such a column is, the larger its values become, and so its step. That step grows as 1 / √share,
    as it would under AdaGrad. Dividing by σ would make it 1 / share, and let one row fix a weight.
    """
    filled, shares = is_filled(stats), stats.non_zero / stats.n_rows
    rarity = np.maximum(4 * shares * (1 - shares), min(4 * FEW_ROWS / n_free_scores / stats.n_rows, 1))
    scales = units(stats, centre) * pick(filled, 1.0, np.sqrt(np.sqrt(rarity)) / 2)
    usable = (varies(stats) | (not centre)) & (scales > _TINY)
    return pick(filled & centre, stats.means, 0.0), 1 / pick(
        usable, scales, np.maximum(abs(stats.means), 1.0)
    )


@formula
def input_scaling(stats: Any, standardize: bool, centre: bool, n_free_scores: int) -> tuple[Any, Any, Any]:
    """The centres and the factors of the rule's inputs, and whether the columns may be centred."""
    if standardize:
        centres, factors = centres_and_factors(stats, centre, n_free_scores)
    else:
        centres = 0.0 * stats.non_zero
        factors = centres + 1
    return centres, factors, is_filled(stats) & standardize


@formula
def mean_squares(stats: Any, centres: Any, factors: Any) -> Any:
    """The mean of x² after scaling."""
    return (np.sqrt(stats.variances) * factors) ** 2 + ((stats.means - centres) * factors) ** 2


@formula
def settle_centring(square_length: float, offsets: float, n_filled: int) -> tuple[bool, float]:
    """Whether centring pays, and so the mean of ‖x‖². In text, the few common words are too small a part.

    `square_length` is that mean with centring, and `offsets` sums the squares of the scaled centres.
    """
    if not square_length <= LARGEST_SQUARE_LENGTH:
        raise FloatingPointError
    pays = offsets + n_filled >= NEGLIGIBLE_SHARE * square_length
    return pays, (square_length if pays else square_length + offsets) or 1.0


@formula
def capped(coef: Any, before: Any, after: Any, strongest: float, n_rows: int) -> Any:
    """Raw weights, once the columns' factors have gone from `before`, which rested on `n_rows`, to `after`.

    A column that was nearly constant, or a timestamp, would get a scaled weight that steps of ordinary
    size never undo. So none may come out stronger than the `strongest` before, or than `STRONG_WEIGHT`.
    While `before` rests on very few rows, none may grow at all.
    """
    most = pick(n_rows < SETTLING_ROWS, abs(coef / before), max(strongest, STRONG_WEIGHT)) * after
    return pick(coef > most, most, pick(coef < -most, -most, coef))


@formula
def count_weights(n_varying: int, n_free_scores: int) -> int:
    """Those that the rows can tell apart: a bias and one for each column that varies, in each free score."""
    return (n_varying + 1) * n_free_scores
