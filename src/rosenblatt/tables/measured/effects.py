"""What a model with association units does with a table's columns. `workflow/effects/` measures it.

For a numeric target, mean predictions stand in place of probabilities, and its name in place of a class's.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Curve:
    """The model's mean probability of a class, in the rows that have each of a column's values."""

    column: str
    values: tuple[str, ...]
    """As the table would spell them. A number may be the median of a range."""
    places: tuple[float, ...] | None
    """The values as numbers, unless they are categories."""
    probabilities: dict[str, tuple[float, ...]]
    """At each value, for the rarer of two classes, or else for the few that the column moves most."""
    rows: tuple[int, ...] | None = None
    """How many have each value. None in a model of format 2, whose `probabilities` hold all else equal."""
    all_else_equal: dict[str, tuple[float | None, ...]] = field(default_factory=dict)
    """The partial dependence: the mean if every row had the value. Only where rows of every kind do."""
    goes_with: str | None = None
    """The column that tells most about this one, if any tells much."""


@dataclass(frozen=True)
class DecisionRule:
    """A few tests that some units share, and the mean probability of `label` in the rows that pass them."""

    conditions: str
    share_of_rows: float
    label: str
    probability: float
    usual_probability: float
    """In all the rows."""


@dataclass(frozen=True)
class Effects:
    """Measured on the training rows: the shares and the rules on a sample."""

    shares: dict[str, float]
    """The columns that matter most: each one's part of how far the scores move when a column is shuffled."""
    curves: tuple[Curve, ...]
    rules: tuple[DecisionRule, ...]
    copies: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For a column in `shares`, any near-copies of it. Its share is that of them all, shuffled together."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any, is_numeric: bool) -> Self:
        """Raise KeyError, TypeError or ValueError on anything that `to_json` would not write."""
        shares = {_text(name): _share(share) for name, share in dict(saved["shares"]).items()}
        copies = {_text(name): tuple(map(_text, own)) for name, own in dict(saved.get("copies", {})).items()}
        mean = _finite if is_numeric else _share
        curves = tuple(_curve(each, mean) for each in saved["curves"])
        return cls(shares, curves, tuple(_rule(each, mean) for each in saved["rules"]), copies)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _share(value: Any) -> float:
    if not 0 <= value <= 1:
        raise ValueError(value)
    return float(value)


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)


def _curve(saved: Any, mean: Callable[[Any], float]) -> Curve:
    values = tuple(map(_text, saved["values"]))
    places = None if saved["places"] is None else tuple(map(_finite, saved["places"]))
    lines = {_text(label): tuple(map(mean, line)) for label, line in dict(saved["probabilities"]).items()}
    rows = None if saved.get("rows") is None else tuple(map(operator.index, saved["rows"]))
    alone = {
        _text(label): tuple(None if each is None else mean(each) for each in line)
        for label, line in dict(saved.get("all_else_equal", {})).items()
    }
    lengths = {
        len(each) for each in (values, places, rows, *lines.values(), *alone.values()) if each is not None
    }
    if not (values and lines and len(lengths) == 1):
        raise ValueError("a curve")
    related = None if saved.get("goes_with") is None else _text(saved["goes_with"])
    return Curve(_text(saved["column"]), values, places, lines, rows, alone, related)


def _rule(saved: Any, mean: Callable[[Any], float]) -> DecisionRule:
    means = mean(saved["probability"]), mean(saved["usual_probability"])
    return DecisionRule(
        _text(saved["conditions"]), _share(saved["share_of_rows"]), _text(saved["label"]), *means
    )
