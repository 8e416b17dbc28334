"""Values and tests in the table's own names and units."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.parse.dates import spelled_time
from rosenblatt.tables.schema import Column

_EPOCH = datetime(1970, 1, 1)
_DAYS = range((datetime.min - _EPOCH).days, (datetime.max - _EPOCH).days)
_AS_NUMBER = Encoder()
_LEVELS_SHOWN = 3


@dataclass(frozen=True)
class ColumnSpan:
    """A column of the table, and its features."""

    column: Column
    encoder: Encoder
    features: slice


def span_of(encoding: Encoding, feature: int) -> ColumnSpan:
    if encoding.schema.indices is not None:
        return ColumnSpan(
            Column(encoding.names_of([feature])[0], "number"), _AS_NUMBER, slice(feature, feature + 1)
        )
    return next(ColumnSpan(*each) for each in encoding.spans if feature < each[2].stop)


def spell(span: ColumnSpan, value: float) -> str:
    column, bounds = span.column, span.encoder.bounds
    if column.kind == "boolean":
        return "true" if value > 0.5 else "false"
    if column.kind == "date" and math.floor(value) in _DAYS:
        step = 60 if bounds and bounds[1] - bounds[0] > 2 else 1  # seconds matter only within days
        moment = _EPOCH + timedelta(seconds=round(value * 86_400 / step) * step)
        return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")
    if column.kind == "time":
        # Seconds matter only in short durations.
        return spelled_time(value if abs(value) < 1 else round(value * 60) / 60, column.unit)
    if column.symbol == "%":
        return f"{100 * value:.12g}%"
    return f"{column.symbol or ''}{value + 0.0:.12g} {column.unit}".rstrip()


def known(span: ColumnSpan, values: np.ndarray) -> np.ndarray:
    """A numeric column's values without those that were filled in."""
    return values if (values == span.encoder.fill).all() else values[values != span.encoder.fill]


@dataclass(frozen=True)
class Condition:
    """A feature is above a threshold, or is not. With `whole`, its values are whole numbers."""

    span: ColumnSpan
    feature: int
    threshold: float
    above: bool
    whole: bool

    @cached_property
    def _meaning(self) -> str:
        return self.span.encoder.meanings(self.span.column)[self.feature - self.span.features.start]

    @property
    def _is_date_part(self) -> bool:
        return self._meaning in self.span.encoder.date_parts

    @property
    def subject(self) -> str:
        """The column, or a part of it such as `sent weekday`."""
        name = self.span.column.name
        return f"{name} {self._meaning.partition('=')[0]}" if self._is_date_part else name

    @property
    def level(self) -> str | None:
        """What the subject is where the feature is 1, unless it is a number."""
        if self._is_date_part:
            return self._meaning.partition("=")[2]
        return None if self.span.column.is_numeric else self._meaning


def conjunction(conditions: Iterable[Condition]) -> str:
    """Tests that can all hold, as in `age > 41 and plan = basic`. What the others imply is left out."""
    by_subject: dict[str, list[Condition]] = {}
    for condition in conditions:
        by_subject.setdefault(condition.subject, []).append(condition)
    return " and ".join((_number if own[0].level is None else _category)(own) for own in by_subject.values())


def among(spans: list[ColumnSpan], levels: np.ndarray, holds: np.ndarray) -> str:
    """As in `state in {CA, NY, TX, and 4 more}`, from some rows' levels (from 1) and whether each passes.

    The shorter list is given, with its commonest levels first.
    """

    def together(words: list[str]) -> str:
        return words[0] if len(words) == 1 else f"({', '.join(words)})"

    passing, failing = (Counter(map(tuple, levels[own].tolist())) for own in (holds, ~holds))
    listed, relation = (failing, "not in") if 0 < len(failing) < len(passing) else (passing, "in")
    names = [["other", *span.encoder.meanings(span.column)] for span in spans]
    shown = [
        together([own[level] for own, level in zip(names, each, strict=True)])
        for each, _ in listed.most_common(_LEVELS_SHOWN + (len(listed) == _LEVELS_SHOWN + 1))
    ]
    more = [f"and {len(listed) - len(shown)} more"] * (len(listed) > len(shown))
    return f"{together([span.column.name for span in spans])} {relation} {{{', '.join(shown + more)}}}"


def _category(conditions: list[Condition]) -> str:
    subject, held = conditions[0].subject, {each.level: each.above for each in conditions}
    if any(held.values()):
        return f"{subject} = {max(held, key=held.__getitem__)}"
    return " and ".join(f"{subject} ≠ {level}" for level in held)


def _number(conditions: list[Condition]) -> str:
    span = conditions[0].span
    column, first = span.column, span.features.start
    flags = [each.above for each in conditions if each.feature != first]
    if any(flags):
        return f"{column.name} is missing"
    parts = [f"{column.name} is not missing"] if flags else []
    tests = [each for each in conditions if each.feature == first]
    if tests and column.kind == "boolean":
        parts.append(f"{column.name} = {spell(span, tests[0].above)}")
    elif tests:
        # Among whole numbers, "above 41.5" is "above 41".
        bounds = [
            (math.floor(each.threshold) if each.whole else each.threshold, each.above) for each in tests
        ]
        low = max((bound for bound, above in bounds if above), default=None)
        high = min((bound for bound, above in bounds if not above), default=None)
        if high is None:
            assert low is not None
            parts.append(f"{column.name} > {spell(span, low)}")
        else:
            parts.append(
                f"{'' if low is None else f'{spell(span, low)} < '}{column.name} ≤ {spell(span, high)}"
            )
    return " and ".join(parts)
