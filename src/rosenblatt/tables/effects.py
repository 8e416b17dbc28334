"""What a model with association units does with a table's columns. `workflow/effects/` measures it."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Curve:
    """A column's partial dependence: the mean probability of a class, were every row to have a value."""

    column: str
    values: tuple[str, ...]
    """As the table would spell them."""
    places: tuple[float, ...] | None
    """The values as numbers, unless they are categories."""
    probabilities: dict[str, tuple[float, ...]]
    """At each value, for the rarer of two classes, or else for the few that the column moves most."""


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
    """Measured on a sample of the training rows."""

    shares: dict[str, float]
    """The columns that matter most: each one's part of how far the scores move when a column is shuffled."""
    curves: tuple[Curve, ...]
    rules: tuple[DecisionRule, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        """Raise KeyError, TypeError or ValueError on anything that `to_json` would not write."""
        shares = {_text(name): _share(share) for name, share in dict(saved["shares"]).items()}
        return cls(shares, tuple(map(_curve, saved["curves"])), tuple(map(_rule, saved["rules"])))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _share(value: Any) -> float:
    if not 0 <= value <= 1:
        raise ValueError(value)
    return float(value)


def _curve(saved: Any) -> Curve:
    values = tuple(map(_text, saved["values"]))
    places = None if saved["places"] is None else tuple(map(float, saved["places"]))
    lines = {_text(label): tuple(map(_share, line)) for label, line in dict(saved["probabilities"]).items()}
    lengths = {len(values), *map(len, lines.values()), len(values if places is None else places)}
    if not (values and lines and len(lengths) == 1 and all(map(math.isfinite, places or ()))):
        raise ValueError("a curve")
    return Curve(_text(saved["column"]), values, places, lines)


def _rule(saved: Any) -> DecisionRule:
    shares = {name: _share(saved[name]) for name in ("share_of_rows", "probability", "usual_probability")}
    return DecisionRule(conditions=_text(saved["conditions"]), label=_text(saved["label"]), **shares)
