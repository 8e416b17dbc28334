"""Describe a trained model."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rosenblatt.scores import fires_at_zero
from rosenblatt.tables import TableModel
from rosenblatt.tables.effects import Effects
from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.encode.words import is_word
from rosenblatt.workflow.effects.fragments import with_fragments

MOST_WORDS = 10


@dataclass(frozen=True)
class Facts:
    """What a model can say about itself, with no data at hand."""

    model: str
    target: str
    classes: tuple[str, ...]
    positive: str | None
    """With two classes, the one that positive scores and weights favour."""
    threshold: float | None
    positive_at_threshold: bool
    """Whether a score that equals the threshold predicts the positive class."""
    thresholds: dict[str, float] | None
    """With more classes, what is taken off each one's score before the highest is chosen, if anything is."""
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
            classes=names,
            positive=names[1] if len(names) == 2 else None,
            threshold=None if isinstance(model.threshold, tuple) or len(names) > 2 else model.threshold,
            positive_at_threshold=len(names) == 2 and fires_at_zero(fitted),
            thresholds=dict(zip(names, model.threshold, strict=True))
            if isinstance(model.threshold, tuple)
            else None,
            columns=dict(kinds or {"number": encoding.width}),
            features=encoding.width,
            epochs=int(fitted.n_iter_),
            converged=bool(fitted.converged_),
            stop_reason=str(fitted.stop_reason_),
            effects=model.effects,
        )


@dataclass(frozen=True)
class Inspection(Facts):
    settings: dict[str, Any]
    kinds: dict[str, str]
    """The kind of each column that the model needs."""
    intercept: dict[str, float] | None
    """For a linear model, by the class that positive values favour."""
    weights: dict[str, dict[str, float]] | None
    """By that class, then by feature. Zero weights of free text and LIBSVM features are left out."""
    words: dict[str, dict[str, list[str]]]
    """For a linear model, by column of free text and then by class, the words that favour it most."""
    text_features: frozenset[str]
    """The features in `weights` that come from free text."""

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "text_features"}
        return own | {"effects": self.effects and self.effects.to_json()}


def inspect(model: TableModel) -> Inspection:
    """Do what `rosenblatt inspect` does.

    Examples
    --------
    >>> from rosenblatt.models.classic import ClassicPerceptron
    >>> from rosenblatt.workflow import train
    >>> found = inspect(train("example:and", ClassicPerceptron(ties="mistake")).model)
    >>> found.positive, list(found.weights["1"].values()), found.intercept
    ('1', [3.0, 2.0], {'1': -4.0})
    """
    names = model.labels.names
    settings = model.fitted.get_params()
    if isinstance(by_class := settings.get("class_weight"), dict):
        pairs = zip(names, model.fitted.classes_.tolist(), strict=True)
        settings["class_weight"] = {name: by_class[own] for name, own in pairs if own in by_class}
    intercept = weights = None
    words, text_features = {}, set[str]()
    if model.is_linear:
        scored = names[1:] if len(names) == 2 else names
        intercept = dict(zip(scored, model.intercept_.tolist(), strict=True))
        shown, features = _shown_features(model)
        rows = zip(scored, model.coef_[:, shown].tolist(), strict=True)
        weights = {label: dict(zip(features, row, strict=True)) for label, row in rows}
        for column, encoder, span in model.encoding.spans:
            if column.kind == "text":
                text_features.update(features[slice(*np.searchsorted(shown, [span.start, span.stop]))])
            if encoder.terms:
                words[column.name] = dict(
                    zip(names, _telling_words(encoder, model.coef_[:, span]), strict=True)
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
    )


def _telling_words(encoder: Encoder, coef: np.ndarray) -> list[list[str]]:
    """For each class, the words that raise its score most, with what their fragments add."""
    places = [place for place, term in enumerate(encoder.terms) if is_word(term)]
    scores = with_fragments(encoder, coef)[places].T
    by_class = np.vstack([-scores, scores]) if len(coef) == 1 else scores - scores.mean(axis=0)
    return [
        [encoder.terms[places[k]] for k in np.argsort(-own)[:MOST_WORDS] if own[k] > 0] for own in by_class
    ]


def _shown_features(model: TableModel) -> tuple[np.ndarray, list[str]]:
    keep = np.count_nonzero(model.coef_, axis=0) > 0
    for column, _, span in model.encoding.spans:
        keep[span] |= column.kind != "text"
    shown = np.flatnonzero(keep)
    return shown, model.encoding.names_of(shown)
