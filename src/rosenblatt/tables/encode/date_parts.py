"""The hour, the weekday and the month of a date, as features named like `weekday=Mon`."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

ROWS_A_VALUE = 20
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CYCLES = [
    [f"{cycle}={value}" for value in values]
    for cycle, values in (("hour", range(24)), ("weekday", _WEEKDAYS), ("month", _MONTHS))
]
PARTS = tuple(part for cycle in _CYCLES for part in cycle)


def _parts_of(days: np.ndarray) -> np.ndarray:
    """The positions in `PARTS` of the dates' hours, weekdays and months: a row of each."""
    hours = np.rint(days * 86_400_000).astype(np.int64) // 3_600_000
    months = (hours // 24).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    weekdays = (hours // 24 + _WEEKDAYS.index("Thu")) % 7  # as was the first day of 1970
    return np.array(
        [hours % 24, PARTS.index("weekday=Mon") + weekdays, PARTS.index("month=Jan") + months % 12]
    )


def count_parts(dates: pl.Series) -> Counter[str]:
    counts = np.bincount(_parts_of(dates.drop_nulls().to_numpy()).ravel(), minlength=len(PARTS))
    return +Counter(dict(zip(PARTS, counts.tolist(), strict=True)))


def choose_parts(counts: Counter[str], known: Sequence[str] = ()) -> tuple[str, ...]:
    """The values that occur, beyond those `known`, of each cycle that varies and has rows enough."""
    chosen = []
    for cycle in _CYCLES:
        seen = [part for part in cycle if counts[part]]
        enough = len(seen) > 1 and sum(counts[part] for part in seen) >= ROWS_A_VALUE * len(seen)
        if enough or set(cycle) & set(known):
            chosen += [part for part in seen if part not in known]
    return tuple(chosen)


def find_parts(
    days: np.ndarray, parts: tuple[str, ...], bounds: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of a row and the position in `parts` of one that it has. A missing day is NaN."""
    positions, rows = _positions(parts), np.flatnonzero(days == days)
    found = positions[_parts_of(days := days[rows])]
    # A model of January to September knows nothing better about October than September.
    if bounds and (unseen := found[-1] < 0).any():
        found[-1, unseen] = positions[_parts_of(days[unseen].clip(*bounds))[-1]]
    known = np.nonzero(found >= 0)
    return rows[known[1]], found[known]


@lru_cache(maxsize=256)
def _positions(parts: tuple[str, ...]) -> np.ndarray:
    return np.array([parts.index(part) if part in parts else -1 for part in PARTS])
