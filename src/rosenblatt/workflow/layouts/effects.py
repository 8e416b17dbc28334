"""Lay out what association units have learned."""

from rosenblatt.display import Grid, Layout
from rosenblatt.tables.effects import Curve, DecisionRule, Effects

_BARS = "▁▂▃▄▅▆▇█"


def lay_out_effects(effects: Effects, top: int) -> Layout:
    curves = {curve.column: curve for curve in effects.curves}
    described = {name: _describe(curve) for name, curve in curves.items()}
    rows, blank = [], ("", "", "")
    for name, share in list(effects.shares.items())[:top]:
        rows.append((name, f"{share:.0%}", *described.get(name, blank)))
        rows += [(f"≈ {copy}", "", *described.get(copy, blank)) for copy in effects.copies.get(name, ())]
    if rows:
        is_old = any(curve.rows is None for curve in effects.curves)
        where = "if every row had" if is_old else "in the rows that have"
        yield ""
        yield f"The columns that matter most, and the mean probability {where} each value:"
        yield Grid(("column", "share", "class", "curve", "lowest and highest"), rows, left=(0, 2, 3, 4))
        if any(name in effects.copies for name in list(effects.shares)[:top]):
            yield "  ≈ marks a near-copy of the column above. They have one share between them."
    yield from lay_out_rules(effects.rules[:top])


def lay_out_rules(rules: tuple[DecisionRule, ...]) -> Layout:
    if rules:
        yield ""
        yield "The strongest units, with the mean probability in their rows and in all rows:"
        rows = [
            (
                f"{each.share_of_rows:.0%}" if each.share_of_rows >= 0.01 else "<1%",
                each.label,
                f"{each.probability:.0%}",
                f"{each.usual_probability:.0%}",
                each.conditions,
            )
            for each in rules
        ]
        yield Grid(("rows", "class", "there", "in all", "where"), rows, left=(1, 4))


def _describe(curve: Curve) -> tuple[str, str, str]:
    """For the class that the column moves most. The bars run from its lowest value to its highest."""
    label, line = next(iter(curve.probabilities.items()))
    low, high = min(line), max(line)
    bars = "".join(_BARS[round((each - low) / (high - low or 1) * (len(_BARS) - 1))] for each in line)
    ends = ", ".join(f"{each:.0%} at {curve.values[line.index(each)]}" for each in (low, high))
    return label, "" if curve.places is None else bars, ends
