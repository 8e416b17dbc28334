"""Lay out what association units have learned."""

from collections.abc import Callable

from rosenblatt.display import Grid, Layout
from rosenblatt.messages import figure
from rosenblatt.tables.measured.effects import Curve, DecisionRule, Effects

_BARS = "▁▂▃▄▅▆▇█"


def _words(is_numeric: bool) -> tuple[str, str, Callable[[float], str]]:
    """What a mean is, what it is of, and how it is spelled."""
    return ("prediction", "target", figure) if is_numeric else ("probability", "class", "{:.0%}".format)


def lay_out_effects(effects: Effects, top: int, is_numeric: bool) -> Layout:
    mean, subject, spell = _words(is_numeric)
    described = {curve.column: _describe(curve, spell) for curve in effects.curves}
    rows, blank = [], ("", "", "")
    for name, share in list(effects.shares.items())[:top]:
        rows.append((name, f"{share:.0%}", *described.get(name, blank)))
        rows += [(f"≈ {copy}", "", *described.get(copy, blank)) for copy in effects.copies.get(name, ())]
    if rows:
        is_old = any(curve.rows is None for curve in effects.curves)
        where = "if every row had" if is_old else "in the rows that have"
        yield ""
        yield f"The columns that matter most, and the mean {mean} {where} each value:"
        yield Grid(("column", "share", subject, "curve", "lowest and highest"), rows, left=(0, 2, 3, 4))
        if any(name in effects.copies for name in list(effects.shares)[:top]):
            yield "  ≈ marks a near-copy of the column above. They have one share between them."
    yield from lay_out_rules(effects.rules[:top], is_numeric)


def lay_out_rules(rules: tuple[DecisionRule, ...], is_numeric: bool) -> Layout:
    mean, subject, spell = _words(is_numeric)
    if rules:
        yield ""
        yield f"The strongest units, with the mean {mean} in their rows and in all rows:"
        rows = [
            (
                f"{each.share_of_rows:.0%}" if each.share_of_rows >= 0.01 else "<1%",
                each.label,
                spell(each.probability),
                spell(each.usual_probability),
                each.conditions,
            )
            for each in rules
        ]
        yield Grid(("rows", subject, "there", "in all", "where"), rows, left=(1, 4))


def _describe(curve: Curve, spell: Callable[[float], str]) -> tuple[str, str, str]:
    """For the class that the column moves most. The bars run from its lowest value to its highest."""
    label, line = next(iter(curve.probabilities.items()))
    low, high = min(line), max(line)
    bars = "".join(_BARS[round((each - low) / (high - low or 1) * (len(_BARS) - 1))] for each in line)
    ends = ", ".join(f"{spell(each)} at {curve.values[line.index(each)]}" for each in (low, high))
    return label, "" if curve.places is None else bars, ends
