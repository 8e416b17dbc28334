"""How far a column's new values lie from those of the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rosenblatt.messages import quoted
from rosenblatt.tables.encode.histograms import FIRST_BIN, MISSING, REST, Histogram

DRIFTED, GROSS = 0.25, 1.0  # as population stability indices
BY_CHANCE = 1e-6
GAPS_BY_CHANCE, MORE_GAPS, UNNOTICED_GAPS = 1e-4, 1.5, 5


@dataclass(frozen=True, eq=False)
class Shift:
    """`counts` are those of the new rows, in the bins of the `usual` histogram."""

    usual: Histogram
    counts: np.ndarray

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array([self.usual.counts, self.counts], float)

    @cached_property
    def psi(self) -> float:
        return stability_index(self._table)

    def reaches(self, least: float) -> bool:
        """Beyond chance. A column that is mostly 0 is judged by its other values too."""
        if self.psi >= least and _is_beyond_chance(self._table):
            return True
        others = self._table[:, FIRST_BIN:]
        return bool(self.usual.cuts) and stability_index(others) >= GROSS and _is_beyond_chance(others)

    def in_words(self) -> str:
        """The plainest sign of the move, such as `62% are above 430, against 1% in training`."""
        shares, usual = self._table / self._table.sum(axis=1, keepdims=True), self.usual
        signs = {"missing": shares[:, MISSING]}
        if usual.levels:
            signs["among the rarer values"] = shares[:, REST]
            signs |= {quoted(level): shares[:, j] for j, level in enumerate(usual.levels, FIRST_BIN)}
        else:
            signs["0"] = shares[:, REST]
        for j, cut in enumerate(usual.cuts, FIRST_BIN + 1):
            signs[f"above {cut:.6g}"] = shares[:, j:].sum(axis=1) + shares[:, REST] * (cut < 0)
            signs[f"{'under' if j == FIRST_BIN + 1 else 'at most'} {cut:.6g}"] = shares[:, FIRST_BIN:j].sum(
                axis=1
            ) + shares[:, REST] * (cut > 0)
        sign = max(signs, key=lambda name: np.diff(np.sqrt(signs[name])).item())
        before, now = (f"{share:.{int(0 < share < 0.0995)}%}" for share in signs[sign])
        return f"{now} are {sign}, against {before} in training"


def stability_index(table: np.ndarray) -> float:
    """From two rows of counts. Each gets one more, spread as both are, so that no bin is empty.

    >>> round(stability_index(np.array([[5000, 5000], [2000, 8000]])), 2)
    0.42
    """
    table = table[:, table.any(axis=0)]
    if not (totals := table.sum(axis=1, keepdims=True)).all():
        return 0.0
    before, now = (table + (table / totals).mean(axis=0)) / (totals + 1)
    return float((now - before) @ np.log(now / before))


def _is_beyond_chance(table: np.ndarray) -> bool:
    """The G-test."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = 2 * scipy.special.rel_entr(table, expected).sum()
    return bool(scipy.special.chdtrc(max(table.any(axis=0).sum() - 1, 1), statistic) < BY_CHANCE)


def gaps_are_news(n_gaps: int, n_rows: int, usual: Histogram | None) -> bool:
    """Whether they are clearly commoner than in training, whose rows may have missed a rare gap."""
    usual_share, unnoticed = (
        (usual.gap_share, min(UNNOTICED_GAPS / sum(usual.counts), 0.005)) if usual else (0, 0)
    )
    if n_gaps <= max(min(MORE_GAPS * usual_share, usual_share + 0.1), unnoticed) * n_rows:
        return False
    if n_rows == 1 or not usual_share:  # which spares a server the import
        return usual_share < GAPS_BY_CHANCE
    return bool(scipy.special.bdtrc(n_gaps - 1, n_rows, usual_share) < GAPS_BY_CHANCE)
