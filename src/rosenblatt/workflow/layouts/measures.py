"""Lay out how well a model does on some rows."""

from rosenblatt.display import JSON, Grid, Layout
from rosenblatt.messages import Message, counted, figure, quoted
from rosenblatt.workflow.metrics import Errors, Hits, Metrics

MOST_CLASSES_SHOWN = 30
MOST_CLASSES_CONFUSED = 12
LONGEST_HEADING = 12


def headline(title: str, metrics: Metrics | Errors) -> str:
    """The chief measure, whose name fills the `{}` in the `title`."""
    before, _, after = title.partition("{}")
    if isinstance(metrics, Errors):
        return (
            f"{before}RMSE{after}: {figure(metrics.rmse)} on {counted(metrics.rows, 'row')} "
            f"(their mean has {figure(metrics.baseline_rmse)})"
        )
    title = f"{before}{'accuracy' if before else 'Accuracy'}{after}"
    return (
        f"{title}: {percent(metrics.accuracy)} on {counted(metrics.rows, 'row')} "
        f"(majority-class baseline {percent(metrics.baseline)})"
    )


def measures_line(metrics: Metrics | Errors, which: str) -> str:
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
    yield ""
    yield measures_line(metrics, which)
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
