"""Lay out how well a model does on some rows."""

from collections.abc import Mapping, Sequence

from rosenblatt.display import JSON, Grid, Layout
from rosenblatt.messages import Message, counted, figure, quoted
from rosenblatt.workflow.metrics import Errors, Hits, Metrics
from rosenblatt.workflow.metrics.confidence import ConfidenceLevel

MOST_CLASSES_SHOWN = 30
MOST_CLASSES_CONFUSED = 12
LONGEST_HEADING = 12
MEASURE_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "log_loss": "log loss",
    "baseline_log_loss": "log loss of a constant guess",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "rmse": "RMSE",
    "baseline_rmse": "RMSE of the mean",
    "mae": "MAE",
    "r2": "R²",
}


def headline(title: str, metrics: Metrics | Errors) -> str:
    """The chief measure, whose name fills the `{}` in the `title`."""
    before, _, after = title.partition("{}")
    if isinstance(metrics, Errors):
        return (
            f"{before}RMSE{after}: {figure(metrics.rmse)} on {counted(metrics.rows, 'row')} "
            f"(their mean has {figure(metrics.baseline_rmse)}); 95% interval {interval(metrics, 'rmse')}"
        )
    title = f"{before}{'accuracy' if before else 'Accuracy'}{after}"
    return (
        f"{title}: {percent(metrics.accuracy)} on {counted(metrics.rows, 'row')} "
        f"(majority-class baseline {percent(metrics.baseline)}); 95% interval {interval(metrics, 'accuracy')}"
    )


def spelled(name: str, value: float | None) -> str:
    """A measure, by its name in the JSON."""
    if value is None or name.endswith(("accuracy", "precision")):
        return percent(value)
    return figure(value) if name.endswith(("rmse", "mae")) else f"{value:.3f}"


def interval(metrics: Metrics | Errors, name: str) -> str:
    return " to ".join(spelled(name, end) for end in metrics.intervals[name])


def other_intervals(metrics: Metrics | Errors) -> str:
    """All but that of the headline."""
    _, *names = metrics.intervals
    return "95% intervals: " + ", ".join(f"{MEASURE_NAMES[name]} {interval(metrics, name)}" for name in names)


def lay_out_measures(metrics: Metrics | Errors, which: str) -> Layout:
    yield ""
    yield _measures_line(metrics, which)
    yield f"  {other_intervals(metrics)}"


def lay_out_confidence(levels: Sequence[ConfidenceLevel]) -> Layout:
    yield ""
    yield "The rows that each confidence keeps, and their accuracy:"
    rows = [
        (f"{own.min_confidence:g}", f"{own.rows:,}", percent(own.kept), percent(own.accuracy))
        for own in levels
    ]
    yield Grid(("confidence", "rows", "kept", "accuracy"), rows)


def lay_out_segments(
    column: str, segments: Mapping[str, Metrics | Errors], whole: Metrics | Errors
) -> Layout:
    names = [
        name for name in ("accuracy", "log_loss", "roc_auc", "rmse", "mae", "r2") if name in whole.intervals
    ]

    def cell(own: Metrics | Errors, name: str) -> str:
        return (
            f"{spelled(name, getattr(own, name))} ({interval(own, name)})" if name in own.intervals else "-"
        )

    yield ""
    yield f"By {quoted(column)}, with 95% intervals:"
    rows = [(value, f"{own.rows:,}", *(cell(own, name) for name in names)) for value, own in segments.items()]
    yield Grid(("segment", "rows", *map(MEASURE_NAMES.__getitem__, names)), rows)


def _measures_line(metrics: Metrics | Errors, which: str) -> str:
    if isinstance(metrics, Errors):
        line = f"On {which}: MAE {figure(metrics.mae)} (their mean has {figure(metrics.baseline_mae)})"
        line += "" if metrics.r2 is None else f", R² {metrics.r2:.3f} (it has 0)"
        return line + (
            "" if metrics.coverage is None else f", 90% intervals cover {percent(metrics.coverage)}"
        )
    line = f"On {which}: balanced accuracy {percent(metrics.balanced_accuracy)}"
    if metrics.log_loss is not None:
        line += f", log loss {metrics.log_loss:.3f} (a constant guess has {metrics.baseline_log_loss:.3f})"
    if metrics.roc_auc is not None:
        line += f", ROC AUC {metrics.roc_auc:.3f}"
        line += f", average precision for {quoted(metrics.rarer)} {percent(metrics.average_precision)}"
    return line


def lay_out_details(metrics: Metrics | Errors, which: str) -> Layout:
    yield from lay_out_measures(metrics, which)
    if isinstance(metrics, Errors):
        return
    classes = metrics.per_class
    weighted = sum(c.rows for c in classes) != metrics.rows - metrics.unseen_labels
    yield from _lay_out_classes(metrics, weighted)
    if plain := metrics.without_threshold:
        accuracy, balanced = percent(plain.accuracy), percent(plain.balanced_accuracy)
        yield ""
        yield f"Without the threshold: accuracy {accuracy}, balanced accuracy {balanced}"
        yield from _lay_out_classes(plain, weighted)
    if len(classes) > MOST_CLASSES_CONFUSED:
        yield Message("  ", JSON, " gives every class, and the confusion matrix.")
        return
    # Long labels would make the matrix too wide, so the columns then go by number.
    numbered = any(len(c.label) > LONGEST_HEADING for c in classes)
    heads = [f"({n})" if numbered else c.label for n, c in enumerate(classes, 1)]
    sides = [f"({n}) {c.label}" if numbered else c.label for n, c in enumerate(classes, 1)]
    yield ""
    yield f"Confusion matrix{' with the threshold' * bool(plain)} (true class down, predicted across):"
    yield Grid(
        ("", *heads),
        [(side, *map("{:,}".format, row)) for side, row in zip(sides, metrics.confusion, strict=True)],
    )


def _lay_out_classes(hits: Hits, weighted: bool) -> Layout:
    rows = [(c.label, f"{c.rows:,}", percent(c.precision), percent(c.recall)) for c in hits.per_class]
    yield Grid(("class", "weight" if weighted else "rows", "precision", "recall"), rows[:MOST_CLASSES_SHOWN])


def percent(share: float | None) -> str:
    """Short of all, it never rounds up to 100%."""
    return "-" if share is None else f"{min(share, 0.999) if share < 1 else share:.1%}"
