"""Describe a trained model."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from rosenblatt.display import JSON, Displayed, Grid, Layout
from rosenblatt.messages import Message, Setting, counted, listed, quoted
from rosenblatt.models.base.settings import COUNT
from rosenblatt.scores import fires_at_zero
from rosenblatt.tables import TableModel
from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.encode.words import is_word
from rosenblatt.tables.measured.effects import Effects
from rosenblatt.tables.options import Task
from rosenblatt.workflow.effects.cutoff import Cutoff
from rosenblatt.workflow.effects.fragments import with_fragments
from rosenblatt.workflow.layouts.effects import lay_out_effects
from rosenblatt.workflow.prediction import as_table_model

MOST_WORDS = 10
_KINDS = {
    "number": "numeric",
    "category": "categorical",
    "boolean": "true/false",
    "date": "date",
    "time": "time",
    "text": "free text",
}
_STOPS = {
    "clean_epoch": "an epoch needed no update",
    "tol": Message("an epoch changed less than ", Setting("tol")),
    "no_improvement": "more epochs had stopped helping",
    "early_stopping": "validation rows chose when to stop",
    "max_iter": Message("it reached ", Setting("max_iter")),
}
_THE_REST = Message(Setting("top"), " and ", JSON)


@dataclass(frozen=True)
class Facts:
    """What a model can say about itself, with no data at hand."""

    model: str
    target: str
    task: Task
    classes: tuple[str, ...]
    positive: str | None
    """With two classes, the one that positive scores and weights favour."""
    threshold: float | None
    cutoff: Cutoff | None
    """A threshold other than 0 as a probability, if the model has those."""
    positive_at_threshold: bool
    """Whether a score that equals the threshold predicts the positive class."""
    thresholds: dict[str, float] | None
    """With more classes, what is taken off each one's score before the highest is chosen, if anything is."""
    increasing: tuple[str, ...]
    decreasing: tuple[str, ...]
    """The columns whose rise never lowers, and never raises, the score."""
    columns: dict[str, int]
    """How many columns there are of each kind."""
    features: int
    epochs: int
    converged: bool
    stop_reason: str
    effects: Effects | None
    """For association units: the columns that matter, their curves, and the strongest rules."""

    @classmethod
    def of(cls, model: TableModel) -> Self:
        fitted, names, encoding = model.fitted, model.labels.names, model.encoding
        kinds = Counter[str](column.kind for column in encoding.schema.columns)
        return cls(
            model=model.class_name,
            target=model.target,
            task="regression" if model.is_numeric else "classification",
            classes=names,
            positive=names[1] if len(names) == 2 else None,
            threshold=None if isinstance(model.threshold, tuple) or len(names) != 2 else model.threshold,
            cutoff=Cutoff.of(model),
            positive_at_threshold=len(names) == 2 and fires_at_zero(fitted),
            thresholds=dict(zip(names, model.threshold, strict=True))
            if isinstance(model.threshold, tuple)
            else None,
            increasing=tuple(own.name for own in encoding.schema.columns if own.direction > 0),
            decreasing=tuple(own.name for own in encoding.schema.columns if own.direction < 0),
            columns=dict(kinds or {"number": encoding.width}),
            features=encoding.width,
            epochs=int(fitted.n_iter_),
            converged=bool(fitted.converged_),
            stop_reason=str(fitted.stop_reason_),
            effects=model.effects,
        )


def lay_out_facts(facts: Facts) -> Layout:
    kinds = ", ".join(f"{count:,} {_KINDS[kind]}" for kind, count in facts.columns.items())
    yield f"Columns: {kinds}, encoded as {counted(facts.features, 'feature')}."
    kind = f"with {len(facts.classes):,} classes: {listed(facts.classes)}" if facts.classes else "a number"
    yield f"Target: {quoted(facts.target)}, {kind}."
    if facts.positive is not None:
        above = f"which is predicted {'at or ' * facts.positive_at_threshold}above {facts.threshold:.4g}"
        yield f"Positive scores favour {quoted(facts.positive)}, {above}."
    if cutoff := facts.cutoff:
        yield f"So {quoted(cutoff.label)} is predicted where its probability is above {cutoff.percent}."
    what = "the prediction" if facts.positive is None else f"the probability of {quoted(facts.positive)}"
    for names, verb in ((facts.increasing, "lowers"), (facts.decreasing, "raises")):
        if names:
            yield f"A rise in {listed(names, 30)} never {verb} {what}."
    if facts.thresholds is not None:
        yield Message("Each class has a threshold, which is taken off its score. ", JSON, " lists them.")
    if facts.epochs:
        reason = _STOPS.get(facts.stop_reason, facts.stop_reason.replace("_", " "))
        yield Message(f"{facts.model} stopped after {counted(facts.epochs, 'epoch')}: ", reason, ".")


@dataclass(frozen=True, repr=False)
class Inspection(Displayed, Facts):
    settings: dict[str, Any]
    kinds: dict[str, str]
    """The kind of each column that the model needs."""
    intercept: dict[str, float] | None
    """For a linear model, by the class that positive values favour, or by the numeric target."""
    weights: dict[str, dict[str, float]] | None
    """By that class, then by feature. Zero weights of free text and LIBSVM features are left out."""
    words: dict[str, dict[str, list[str]]]
    """For a linear model, by column of free text and then by class, the words that favour it most."""
    text_features: frozenset[str]
    """The features in `weights` that come from free text."""
    top: int
    """The most weights, columns or rules that the summary lists."""

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name not in ("text_features", "top")}
        return own | {name: own[name] and asdict(own[name]) for name in ("effects", "cutoff")}

    def layout(self) -> Layout:
        yield from lay_out_facts(self)
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        yield f"Settings: {settings or 'none'}"
        if self.weights is not None and self.intercept is not None:
            yield from self._lay_out_words()
            yield from self._lay_out_weights(self.weights, self.intercept)
            return
        columns = listed(self.kinds, self.top)
        yield f"It needs the columns {columns}." if self.kinds else "It takes LIBSVM data."
        if self.effects:
            yield from lay_out_effects(self.effects, self.top, not self.classes)

    def _lay_out_words(self) -> Layout:
        for column, words in self.words.items():
            yield ""
            sides = "each class" if self.classes else "less or more"
            yield f"The words in {quoted(column)} that most favour {sides}:"
            if len(words) > self.top:
                yield Message(f"  (the first {self.top:,} of {len(words):,} classes; see ", _THE_REST, ")")
            lines = [(label, ", ".join(own)) for label, own in words.items()]
            yield Grid(("class" if self.classes else "", "words"), lines[: self.top], left=(0, 1))

    def _lay_out_weights(self, weights: dict[str, dict[str, float]], intercept: dict[str, float]) -> Layout:
        by_class, top = list(weights.values()), self.top
        features = [name for name in by_class[0] if name not in self.text_features]
        yield ""
        if self.words and not features:
            yield Message(JSON, " gives every weight.")
            return
        yield "Weights, in the table's units:"
        if self.text_features:
            yield Message(f"  (without the {len(self.text_features):,} of free text; see ", JSON, ")")
        if len(features) > top:
            yield Message(f"  (the {top:,} largest of {len(features):,}; see ", _THE_REST, ")")
            features = sorted(features, key=lambda name: -max(abs(own[name]) for own in by_class))[:top]
        rows = [(name, *(f"{own[name]:.6g}" for own in by_class)) for name in features]
        rows.append(("(intercept)", *(f"{value:.6g}" for value in intercept.values())))
        yield Grid(
            ("feature", *(f"{'favours' if self.classes else 'adds to'} {label}" for label in weights)), rows
        )


def inspect(model: TableModel, *, top: int = 40) -> Inspection:
    """Do what `rosenblatt inspect` does. `top` limits the lists of the printed summary.

    Examples
    --------
    >>> from rosenblatt.models.classic import ClassicPerceptron
    >>> from rosenblatt.workflow import train
    >>> found = inspect(train("example:and", ClassicPerceptron(ties="mistake")).model)
    >>> found.positive, list(found.weights["1"].values()), found.intercept
    ('1', [3.0, 2.0], {'1': -4.0})
    """
    COUNT.check("top", top)
    model = as_table_model(model)
    names = model.labels.names
    settings = model.fitted.get_params()
    if isinstance(by_class := settings.get("class_weight"), dict):
        pairs = zip(names, model.fitted.classes_.tolist(), strict=True)
        settings["class_weight"] = {name: by_class[own] for name, own in pairs if own in by_class}
    intercept = weights = None
    words, text_features = {}, set[str]()
    if model.is_linear:
        scored = names[1:] if len(names) == 2 else names or (model.target,)
        intercept = dict(zip(scored, model.intercept_.tolist(), strict=True))
        shown, features = _shown_features(model)
        rows = zip(scored, model.coef_[:, shown].tolist(), strict=True)
        weights = {label: dict(zip(features, row, strict=True)) for label, row in rows}
        for column, encoder, span in model.encoding.spans:
            if column.kind == "text":
                text_features.update(features[slice(*np.searchsorted(shown, [span.start, span.stop]))])
            if encoder.terms:
                words[column.name] = dict(
                    zip(model.sides, _telling_words(encoder, model.coef_[:, span]), strict=True)
                )
    kinds: dict[str, str] = {column.name: column.kind for column in model.encoding.schema.columns}
    return Inspection(
        **vars(Facts.of(model)),
        settings=settings,
        kinds=kinds,
        intercept=intercept,
        weights=weights,
        words=words,
        text_features=frozenset(text_features),
        top=top,
    )


def _telling_words(encoder: Encoder, coef: np.ndarray) -> list[list[str]]:
    """For each class, the words that raise its score most, with what their fragments add."""
    words = list(filter(is_word, encoder.terms))
    scores = with_fragments(encoder, coef, words).T
    by_class = np.vstack([-scores, scores]) if len(coef) == 1 else scores - scores.mean(axis=0)
    return [[words[k] for k in np.argsort(-own)[:MOST_WORDS] if own[k] > 0] for own in by_class]


def _shown_features(model: TableModel) -> tuple[np.ndarray, list[str]]:
    keep = np.count_nonzero(model.coef_, axis=0) > 0
    for column, _, span in model.encoding.spans:
        keep[span] |= column.kind != "text"
    shown = np.flatnonzero(keep)
    return shown, model.encoding.names_of(shown)
