"""Lay out for the terminal what association units have learned, and how they compare with the line."""

from typing import TYPE_CHECKING

from rosenblatt.cli.terminal import say, say_table
from rosenblatt.tables.effects import Curve, DecisionRule, Effects

if TYPE_CHECKING:
    from rosenblatt.workflow.training.validation.comparing import ModelComparison

_BARS = "▁▂▃▄▅▆▇█"


def show_choice(found: "ModelComparison | None") -> None:
    if found is None:
        say("Kept the line: there are too few rows to compare models on, or only text.")
        return
    say("", f"On {found.rows:,} validation rows, none of them held out:")
    rows = [
        ("perceptron", f"{found.line_accuracy:.1%}", f"{found.line_log_loss:.3f}"),
        ("association", f"{found.units_accuracy:.1%}", f"{found.units_log_loss:.3f}"),
    ]
    say_table(("model", "accuracy", "log loss"), rows)
    kept = "Kept the line, since association units have no clearly lower log loss."
    say("Chose association units, whose log loss is clearly lower." if found.units_are_better else kept, "")


def show_hint(found: "ModelComparison") -> None:
    figures = f"{found.units_log_loss:.3f}, against {found.line_log_loss:.3f} for the line"
    right = f"It got {found.units_accuracy:.1%} right, against {found.line_accuracy:.1%}."
    say("", f"In a quick trial on a sample, --model association had a log loss of {figures}. {right}")


def show_effects(effects: Effects, top: int) -> None:
    curves = {curve.column: curve for curve in effects.curves}
    rows = [
        (name, f"{share:.0%}", *(_describe(curves[name]) if name in curves else ("", "", "")))
        for name, share in list(effects.shares.items())[:top]
    ]
    if rows:
        say("", "The columns that matter most, and the mean probability if every row had each value:")
        say_table(("column", "share", "class", "curve", "lowest and highest"), rows, left=(0, 2, 3, 4))
    show_rules(effects.rules[:top])


def show_rules(rules: tuple[DecisionRule, ...]) -> None:
    if rules:
        say("", "The strongest units, with the mean probability in their rows and in all rows:")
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
        say_table(("rows", "class", "there", "in all", "where"), rows, left=(1, 4))


def _describe(curve: Curve) -> tuple[str, str, str]:
    """For the class that the column moves most. The bars run from its lowest value to its highest."""
    label, line = next(iter(curve.probabilities.items()))
    low, high = min(line), max(line)
    bars = "".join(_BARS[round((each - low) / (high - low or 1) * (len(_BARS) - 1))] for each in line)
    ends = ", ".join(f"{each:.0%} at {curve.values[line.index(each)]}" for each in (low, high))
    return label, "" if curve.places is None else bars, ends
