"""Lay out the results of train, evaluate, update and inspect for the terminal."""

from typing import TYPE_CHECKING

from rosenblatt.cli.terminal import say, say_table
from rosenblatt.cli.units import show_choice, show_effects, show_hint, show_rules
from rosenblatt.messages import counted, listed, quoted
from rosenblatt.workflow.inspection import Facts, Inspection
from rosenblatt.workflow.metrics import Hits, Metrics

if TYPE_CHECKING:
    from rosenblatt.workflow.training.summary import Summary
    from rosenblatt.workflow.updating import Update

MOST_CLASSES_SHOWN = 30
MOST_CLASSES_CONFUSED = 12
MOST_INFLUENCES_SHOWN = 5
MOST_RULES_SHOWN = 3
LONGEST_HEADING = 12
_KINDS = {
    "number": "numeric",
    "category": "categorical",
    "boolean": "true/false",
    "date": "date",
    "time": "time",
    "text": "free text",
}
_MEASURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "log_loss": "log loss",
    "baseline_log_loss": "log loss of a constant guess",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
}
_STOPS = {
    "clean_epoch": "an epoch needed no update",
    "tol": "an epoch changed less than --tol",
    "no_improvement": "more epochs had stopped helping",
    "early_stopping": "validation rows chose when to stop",
    "max_iter": "it reached --max-iter",
}


def show_summary(summary: "Summary") -> None:
    left_out = f", leaving out {summary.unlabelled_rows:,} with no label" if summary.unlabelled_rows else ""
    say(f"Read {counted(summary.rows, 'row')} from {summary.source}{left_out}.")
    if summary.auto:
        show_choice(summary.comparison)
    _show_facts(summary)
    say(f"Training accuracy: {_percent(summary.train_accuracy)}")
    if summary.holdout:
        new = f", for new values of {quoted(summary.group)}" if summary.known_groups else ""
        say(_accuracy_line(f"Holdout accuracy{new}", summary.holdout))
    if summary.known_groups:
        say(
            _accuracy_line(
                f"Holdout accuracy, for known values of {quoted(summary.group)}", summary.known_groups
            )
        )
    if summary.test:
        say(_accuracy_line("Test accuracy", summary.test))
    if summary.cv:
        n_folds = len(summary.cv["accuracy"].folds)
        say("", f"Cross-validation, over {n_folds} folds and with no threshold chosen on them:")
        spreads = [(_MEASURES[name], f"{own.mean:.3f}", f"{own.std:.3f}") for name, own in summary.cv.items()]
        say_table(("measure", "mean", "standard deviation"), spreads)
    if summary.test and summary.holdout:
        say("", _measures_line(summary.holdout, "the held-out rows"))
    if measured := summary.test or summary.holdout:
        _show_details(measured, "the test rows" if summary.test else "the held-out rows")
    if top := summary.influence[:MOST_INFLUENCES_SHOWN]:
        say("", "Most influential columns:")
        direction = "higher favours" if any(each.favours for each in top) else ""
        rows = [(each.column, f"{each.share:.0%}", each.favours or "") for each in top]
        say_table(("column", "share", direction), rows, left=(0, 2))
    if summary.effects:
        show_rules(summary.effects.rules[:MOST_RULES_SHOWN])
    if summary.comparison and not summary.auto:
        show_hint(summary.comparison)


def show_evaluation(metrics: Metrics) -> None:
    say(_accuracy_line("Accuracy", metrics))
    _show_details(metrics, "these rows")


def show_update(result: "Update") -> None:
    say(_accuracy_line("Accuracy before the update", result.before))
    _show_details(result.before, "these rows")
    say("", f"Learned from {counted(result.rows, 'row')} of {result.source}.")
    for what, by_column in (("categories", result.new_categories), ("words", result.new_words)):
        for column, new in by_column.items():
            say(f"New {what} in {quoted(column)}: {listed(new)}.")


def show_inspection(found: Inspection, top: int) -> None:
    _show_facts(found)
    say("Settings: " + (", ".join(f"{name}={value!r}" for name, value in found.settings.items()) or "none"))
    if found.weights is None or found.intercept is None:
        say(f"It needs the columns {listed(found.kinds, top)}." if found.kinds else "It takes LIBSVM data.")
        if found.effects:
            show_effects(found.effects, top)
        return
    by_class = list(found.weights.values())
    for column, words in found.words.items():
        say("", f"The words in {quoted(column)} that most favour each class:")
        if len(words) > top:
            say(f"  (the first {top:,} of {len(words):,} classes; see --top and --json)")
        lines = [(label, ", ".join(own)) for label, own in words.items()]
        say_table(("class", "words"), lines[:top], left=(0, 1))
    features = [name for name in by_class[0] if name not in found.text_features]
    if found.words and not features:
        say("", "--json gives every weight.")
        return
    say("", "Weights, in the table's units:")
    if found.text_features:
        say(f"  (without the {len(found.text_features):,} of free text; see --json)")
    if len(features) > top:
        say(f"  (the {top:,} largest of {len(features):,}; see --top and --json)")
        features = sorted(features, key=lambda name: -max(abs(weights[name]) for weights in by_class))[:top]
    rows = [(name, *(f"{weights[name]:.6g}" for weights in by_class)) for name in features]
    rows.append(("(intercept)", *(f"{value:.6g}" for value in found.intercept.values())))
    say_table(("feature", *(f"favours {label}" for label in found.weights)), rows)


def _show_facts(facts: Facts) -> None:
    kinds = ", ".join(f"{count:,} {_KINDS[kind]}" for kind, count in facts.columns.items())
    say(
        f"Columns: {kinds}, encoded as {counted(facts.features, 'feature')}.",
        f"Target: {quoted(facts.target)}, with {len(facts.classes):,} classes: {listed(facts.classes)}.",
    )
    if facts.positive is not None:
        above = f"which is predicted {'at or ' * facts.positive_at_threshold}above {facts.threshold:.4g}"
        say(f"Positive scores favour {quoted(facts.positive)}, {above}.")
    if facts.thresholds is not None:
        say("Each class has a threshold, which is taken off its score. --json lists them.")
    if facts.epochs:
        reason = _STOPS.get(facts.stop_reason, facts.stop_reason.replace("_", " "))
        say(f"{facts.model} stopped after {counted(facts.epochs, 'epoch')}: {reason}.")


def _accuracy_line(title: str, metrics: Metrics) -> str:
    return (
        f"{title}: {_percent(metrics.accuracy)} on {counted(metrics.rows, 'row')} "
        f"(majority-class baseline {_percent(metrics.baseline)})"
    )


def _measures_line(metrics: Metrics, which: str) -> str:
    line = f"On {which}: balanced accuracy {_percent(metrics.balanced_accuracy)}"
    if metrics.log_loss is not None:
        line += f", log loss {metrics.log_loss:.3f} (a constant guess has {metrics.baseline_log_loss:.3f})"
    if metrics.roc_auc is not None:
        line += f", ROC AUC {metrics.roc_auc:.3f}"
        line += f", average precision for {quoted(metrics.rarer)} {_percent(metrics.average_precision)}"
    return line


def _show_details(metrics: Metrics, which: str) -> None:
    classes = metrics.per_class
    say("", _measures_line(metrics, which))
    weighted = sum(c.rows for c in classes) != metrics.rows - metrics.unseen_labels
    _show_classes(metrics, weighted)
    if plain := metrics.without_threshold:
        accuracy, balanced = _percent(plain.accuracy), _percent(plain.balanced_accuracy)
        say("", f"Without the threshold: accuracy {accuracy}, balanced accuracy {balanced}")
        _show_classes(plain, weighted)
    if len(classes) > MOST_CLASSES_CONFUSED:
        say("  --json gives every class, and the confusion matrix.")
        return
    # Long labels would make the matrix too wide, so the columns then go by number.
    numbered = any(len(c.label) > LONGEST_HEADING for c in classes)
    heads = [f"({n})" if numbered else c.label for n, c in enumerate(classes, 1)]
    sides = [f"({n}) {c.label}" if numbered else c.label for n, c in enumerate(classes, 1)]
    say("", f"Confusion matrix{' with the threshold' * bool(plain)} (true class down, predicted across):")
    say_table(
        ("", *heads),
        [(side, *map("{:,}".format, row)) for side, row in zip(sides, metrics.confusion, strict=True)],
    )


def _show_classes(hits: Hits, weighted: bool) -> None:
    rows = [(c.label, f"{c.rows:,}", _percent(c.precision), _percent(c.recall)) for c in hits.per_class]
    say_table(("class", "weight" if weighted else "rows", "precision", "recall"), rows[:MOST_CLASSES_SHOWN])


def _percent(share: float | None) -> str:
    """Short of all, it never rounds up to 100%."""
    return "-" if share is None else f"{min(share, 0.999) if share < 1 else share:.1%}"
