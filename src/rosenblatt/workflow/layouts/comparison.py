"""Lay out how association units compare with the line."""

from rosenblatt.display import Grid, Layout
from rosenblatt.messages import Message, Setting
from rosenblatt.workflow.training.validation.comparing import ModelComparison


def lay_out_choice(found: ModelComparison | None) -> Layout:
    if found is None:
        yield "Kept the line: there are too few rows to compare models on, or only text."
        return
    yield ""
    yield f"On {found.rows:,} validation rows, none of them held out:"
    rows = [
        ("perceptron", f"{found.line_accuracy:.1%}", f"{found.line_log_loss:.3f}"),
        ("association", f"{found.units_accuracy:.1%}", f"{found.units_log_loss:.3f}"),
    ]
    yield Grid(("model", "accuracy", "log loss"), rows)
    kept = "Kept the line, since association units have no clearly lower log loss."
    yield "Chose association units, whose log loss is clearly lower." if found.units_are_better else kept
    yield ""


def lay_out_hint(found: ModelComparison) -> Layout:
    figures = f"{found.units_log_loss:.3f}, against {found.line_log_loss:.3f} for the line"
    units = Setting("model", "association")
    right = f"It got {found.units_accuracy:.1%} right, against {found.line_accuracy:.1%}."
    yield ""
    yield Message("In a quick trial on a sample, ", units, f" had a log loss of {figures}. {right}")
