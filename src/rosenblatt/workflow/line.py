"""The line that the classic rule found, written out in the names of the columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.messages import quoted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.scores import fires_at_zero

MOST_TERMS = 12
MOST_LINES = 10


def describe_line(
    model: ClassicPerceptron, features: Sequence[str], classes: Sequence[str], threshold: Any = 0.0
) -> list[str]:
    """A sentence or, with more than two classes, a heading and each class's score.

    >>> model = ClassicPerceptron().fit([[2, 1], [-1, 3]], [1, 0])
    >>> print(*describe_line(model, ["kg", "wing span"], ["owl", "albatross"]))
    The line: "albatross" where 3*kg - 2*"wing span" + 0 > 0, and otherwise "owl".
    """
    rows = zip(model.coef_[:MOST_LINES], model.intercept_, strict=False)
    sums = [_sum(coef, bias, features, model.exact_ and not model.average) for coef, bias in rows]
    if len(classes) == 2:
        above = f"{'>=' if fires_at_zero(model) else '>'} {figure(threshold)}"
        return [
            f"The line: {quoted(classes[1])} where {sums[0]} {above}, and otherwise {quoted(classes[0])}."
        ]
    lines = [f"  {quoted(name)}: {own}" for name, own in zip(classes, sums, strict=False)]
    more = [f"  and {len(classes) - len(lines):,} more"] * (len(classes) > len(lines))
    how = ", of which the highest wins" if model.multiclass == "argmax" else " against the rest"
    return [f"The score of each class{how}:", *lines, *more]


def figure(value: float, exact: bool = False) -> str:
    """An exact decimal in full. Any other number has ten digits, which hide most of its rounding."""
    return np.format_float_positional(value + 0.0, trim="-") if exact else f"{value + 0.0:.10g}"


def _sum(coef: np.ndarray, bias: float, features: Sequence[str], exact: bool) -> str:
    def term(weight: float, factor: str = "") -> str:
        return f" {'-' if weight < 0 else '+'} {figure(abs(weight), exact)}{factor}"

    names = [name if name.isidentifier() else quoted(name) for name in features[:MOST_TERMS]]
    terms = "".join(term(weight, f"*{name}") for weight, name in zip(coef, names, strict=False))
    more = f" + ({len(coef) - len(names):,} more)" * (len(coef) > len(names))
    return "-" * bool(coef[0] < 0) + terms[3:] + more + term(bias)
