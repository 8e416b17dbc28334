"""The columns behind a complete separation, which is how a leak of the outcome is found."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.separability.causes.records import Culprits
from rosenblatt.separability.clock import Clock, UndecidedError
from rosenblatt.separability.design import Design
from rosenblatt.separability.families.outcomes import OutcomeOrders
from rosenblatt.separability.families.systems import signed_rows
from rosenblatt.separability.result import Separability
from rosenblatt.separability.rows import extremes
from rosenblatt.separability.separator import find_separator

SECONDS = 10
FEW_COLUMNS = 10  # a leak lies in so few, and is worth all of the time


def with_culprits(
    result: Separability, design: Design, outcomes: OutcomeOrders, fit_intercept: bool, clock: Clock
) -> Separability:
    """The search takes a check for each column, so it waits until the result is asked for its culprits."""
    if result.coef is None:
        return result
    search = _Search(design, outcomes, fit_intercept, result.coef, _fingerprint(design))
    return replace(result, _find_culprits=partial(search.run, min(SECONDS, clock.check())))


def _enough(ranked: list[str], separates: Callable[[list[str]], bool], clock: Clock) -> list[str]:
    """The first few columns that separate. The most influential are likely to, and few are quick to check."""
    size = 2
    while size < len(ranked):
        before = clock.check()
        if separates(ranked[:size]):
            break
        size, left = min(size + (size + 1) // 2, len(ranked)), clock.check()
        # Thinning out a set takes a check for each of its columns, and larger checks are no quicker.
        if size > FEW_COLUMNS and size * (before - left) > left:
            raise UndecidedError("Too many columns are needed to try each in the time left.")
    return ranked[:size]


def _fingerprint(design: Design) -> bytes:
    with np.errstate(all="ignore"):
        return (np.linspace(1, 2, design.values.shape[0]) @ design.values).astype(np.float32).tobytes()


@dataclass(frozen=True)
class _Search:
    design: Design  # not a copy, so it may be the caller's array
    outcomes: OutcomeOrders
    fit_intercept: bool
    coef: np.ndarray
    fingerprint: bytes

    def run(self, seconds: float) -> Culprits:
        if _fingerprint(self.design) != self.fingerprint:
            raise InputError("X has changed since it was checked. Check it again to find the culprits.")
        rows, own = self.outcomes.rows, self.outcomes.own
        ranges = [extremes(self.design.values[np.unique(rows[own == k])], Clock()) for k in np.unique(own)]
        lows, highs = map(np.array, zip(*ranges, strict=True))
        with np.errstate(all="ignore"):
            widths = highs.max(axis=0) - lows.min(axis=0)
            influence = np.ptp(self.coef, axis=0) * widths if self.coef.ndim == 2 else abs(self.coef) * widths
        # A constant is an intercept, and is kept. Past 2**53, a column may only look like one.
        constant = (widths == 0) & (np.abs(lows[0]) < 2.0**53)
        columns = {name: at for name, at in self.design.columns().items() if not constant[at].all()}
        clock = Clock(seconds)

        def separates(names: list[str]) -> bool:
            features = [*np.flatnonzero(constant & (lows[0] != 0)), *(j for n in names for j in columns[n])]
            design = self.design.select(np.array(features, dtype=np.intp))
            return (
                find_separator(signed_rows(design, self.outcomes, self.fit_intercept, clock))[1] is not None
            )

        needed = sorted(columns, key=lambda name: -influence[columns[name]].max())
        alone, finished = [], False
        with suppress(UndecidedError):
            if len(ranges) == 1 and separates([]):
                return Culprits((), (), True)
            for name in self._suspects(columns, lows, highs):
                if separates([name]):
                    alone.append(name)
            needed = alone[:1] or _enough(needed, separates, clock)
            # What cannot be spared from a set cannot be spared from a part of it, so one round is enough.
            for name in reversed(needed):
                if len(needed) > 2 and separates(fewer := [other for other in needed if other != name]):
                    needed = fewer
            finished = True
        chosen = set(alone[:1] or needed)
        return Culprits(tuple(name for name in columns if name in chosen), tuple(alone), finished)

    def _suspects(self, columns: dict[str, list[int]], lows: np.ndarray, highs: np.ndarray) -> list[str]:
        """Those that may separate alone: the classes' ranges do not overlap, or no level has two classes."""
        # Ranges that only touch are a tie, unless rounding has hidden the gap.
        below = np.less if self.design.remainder is None else np.less_equal
        apart = np.asarray(below(np.sort(highs, axis=0)[:-1], np.sort(lows, axis=0)[1:]).all(axis=0))
        mixed, count = set(), len(self.outcomes.classes)
        for factor in self.design.factors:
            codes = factor.codes[self.outcomes.rows]
            if len(np.unique(codes * count + self.outcomes.own)) > len(np.unique(codes)):
                mixed.add(factor.name)
        return [
            name for name, own in columns.items() if name not in mixed and (len(own) > 1 or apart[own[0]])
        ]
