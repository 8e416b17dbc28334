"""Lay out how association units compare with the line."""

from rosenblatt.display import Grid, Layout
from rosenblatt.messages import Message, Setting, figure
from rosenblatt.workflow.training.validation.comparing import ModelComparison


def lay_out_choice(found: ModelComparison | None) -> Layout:
    if found is None:
        yield "Kept the line: there are too few rows to compare models on, or only text."
        return
    yield ""
    yield f"On {found.rows:,} validation rows, none of them held out:"
    loss, line, units = _losses(found)
    columns = [("model", "perceptron", "association"), (loss, line, units)]
    if found.line_accuracy is not None:
        columns.insert(1, ("accuracy", f"{found.line_accuracy:.1%}", f"{found.units_accuracy:.1%}"))
    header, *rows = zip(*columns, strict=True)
    yield Grid(header, rows)
    kept = f"Kept the line, since association units have no clearly lower {loss}."
    yield f"Chose association units, whose {loss} is clearly lower." if found.units_are_better else kept
    yield ""


def lay_out_hint(found: ModelComparison) -> Layout:
    loss, line, units = _losses(found)
    figures = f" had {'an' if loss == 'RMSE' else 'a'} {loss} of {units}, against {line} for the line."
    if found.line_accuracy is not None:
        figures += f" It got {found.units_accuracy:.1%} right, against {found.line_accuracy:.1%}."
    yield ""
    yield Message("In a quick trial on a sample, ", Setting("model", "association"), figures)


def _losses(found: ModelComparison) -> tuple[str, str, str]:
    if found.line_rmse is None or found.units_rmse is None:
        return "log loss", f"{found.line_log_loss:.3f}", f"{found.units_log_loss:.3f}"
    return "RMSE", figure(found.line_rmse), figure(found.units_rmse)
