"""A recorded update in words and numbers. The page shows these as they are, and works nothing out."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.kernels.margin import SURE
from rosenblatt.messages import counted
from rosenblatt.predictors.line import Weights
from rosenblatt.scores import fires_at_zero, winners
from rosenblatt.training.recording import WeightUpdate
from rosenblatt.visual.drawing.canvas import number, shortened
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.narration import RuleSettings, step_rule

MOST_TERMS = 6
DIGITS = 4


@dataclass(frozen=True)
class ScoreSums:
    """The sums for one score. A term is (column, x, w, w·x, Δw, new w), and the bias comes last."""

    title: str
    terms: list[tuple[str, ...]]
    score: str = ""
    rule: str = ""


def figure(value: float) -> str:
    return number(value, DIGITS)


def explain(
    update: WeightUpdate, points: Points, place: str, model: Any
) -> tuple[list[str], list[ScoreSums]]:
    """A sentence for before the update and one for after, and the sums of up to two scores that changed."""
    x, label = points.row(update.row).astype(float), int(points.labels[update.row])
    names = [f"“{name}”" for name in class_names(points)]
    before, after = update.before, update.after
    changed = np.flatnonzero((before.coef != after.coef).any(axis=1) | (before.intercept != after.intercept))
    row = f"{place} is {names[label]}"
    scaled = RuleSettings.of(model).standardize
    eta = RuleSettings.of(model).eta0 or 1
    times = "a multiple of " if update.doubt is not None else "" if eta == 1 else f"η = {figure(eta)} times "
    it = times + ("the scaled row" if scaled else "the row")
    if len(update.scores) == 1:
        action = f"Add {it} to w" if label else f"Subtract {it} from w"
        rescored = figure(after.scores(x[None])[0, 0])
        sentences = [
            f"{row}{_fault_of_one(update, x, label, names, fires_at_zero(model))}.",
            f"{action}. Its score goes from {figure(update.scores[0])} to {rescored}.",
        ]
        return sentences, [_sheet(update, 0, x, points, "", model)]

    rivals = sorted((int(k) for k in changed if k != label), key=lambda k: -update.scores[k])
    moves = [f"add {it} to the weights of {names[label]}"] if label in changed else []
    if rivals:
        others = f" and {counted(len(rivals) - 1, 'other class', 'other classes')}" if rivals[1:] else ""
        moves.append(f"subtract {'it from those' if moves else it + ' from the weights'} of ")
        moves[-1] += names[rivals[0]] + others
        if update.doubt is not None:
            moves[-1] += ", a rival drawn by its probability"
    action = ", and ".join(moves) or "the weights stay as they are"
    sentences = [
        f"{row}{_fault_of_many(update, label, names, model)}.",
        f"{action[0].upper()}{action[1:]}.",
    ]
    shown = [label, *rivals[:1]] if label in changed or not rivals else [rivals[0], label]
    return sentences, [_sheet(update, k, x, points, class_names(points)[k], model) for k in shown]


def weights_sheets(weights: Weights, points: Points) -> list[ScoreSums]:
    """The most influential weights, for the first and the last frame of a run with two classes."""
    if len(weights.coef) > 1:
        return []
    w = weights.coef[0]
    columns = largest(abs(w) * points.moments[1], MOST_TERMS)
    terms = [(name, "", figure(w[j]), "", "", "") for j, name in named(columns, points)]
    if rest := len(w) - len(columns):
        terms.append((counted(rest, "other"), "", "…", "", "", ""))
    return [ScoreSums("", [*terms, ("bias", "", figure(weights.intercept[0]), "", "", "")])]


def largest(sizes: np.ndarray, most: int) -> np.ndarray:
    """The positions of the largest, in their own order. Where there is a choice, zeros are left out."""
    if len(sizes) <= most + 1:
        return np.arange(len(sizes))
    candidates = np.flatnonzero(sizes) if sizes.any() else np.arange(most)
    return np.sort(candidates[np.argsort(-sizes[candidates], kind="stable")[:most]])


def named(columns: np.ndarray, points: Points) -> list[tuple[int, str]]:
    """The columns, each with a short name that tells it from the others."""
    return list(zip(columns, shortened([points.feature_names[j] for j in columns], 32), strict=True))


def class_names(points: Points) -> list[str]:
    return _shortened_once(tuple(points.class_names))


@lru_cache(maxsize=1)  # each update needs them, and there may be hundreds
def _shortened_once(names: tuple[str, ...]) -> list[str]:
    return shortened(names, 28)


def _fault_of_one(update: WeightUpdate, x: np.ndarray, label: int, names: list[str], fires: bool) -> str:
    score = update.scores[0]
    size = abs(update.before.coef[0]) @ abs(x) + abs(update.before.intercept[0])
    shown = figure(score) + (", which is 0 within rounding," if 0 < abs(score) < 1e-13 * size else "")
    if winners(update.scores[None], fires)[0] != label:
        return f", but its score of {shown} {'' if score else 'is a tie, which '}predicts {names[1 - label]}"
    if update.doubt is not None:
        return f". Its score of {shown} is correct{_why_anyway(update, update.doubt)}"
    return f". Its score is {shown.rstrip(',')}, and a tie counts as a mistake"


def _why_anyway(update: WeightUpdate, doubt: float) -> str:
    """Why a row that is right causes an update under a soft margin."""
    if update.by_chance:
        chance = number(100 * doubt / SURE, 2)
        return f", and beyond the margin. But it had a {chance}% chance of an update, and was drawn"
    return f", but inside the margin: the model is only {1 - doubt:.0%} sure, and wants {1 - SURE:.0%}"


def _fault_of_many(update: WeightUpdate, label: int, names: list[str], model: Any) -> str:
    predicted = int(winners(update.scores[None])[0])
    own, best = figure(update.scores[label]), figure(update.scores[predicted])
    if predicted != label:
        tie = update.scores[label] == update.scores[predicted]
        return f", but {names[predicted]} " + (
            f"ties with it at {own}, and comes first" if tie else f"scores higher: {best} against {own}"
        )
    leads = "leads with" if (update.scores == update.scores[label]).sum() == 1 else "ties for the lead at"
    if update.doubt is not None:
        return f". That class {leads} {own}{_why_anyway(update, update.doubt)}"
    if RuleSettings.of(model).margin is not None or RuleSettings.of(model).multiclass == "argmax":
        return f". That class scores {own}, but so does another, and a tie counts as a mistake"
    firing = "0 or more" if fires_at_zero(model) else "above 0"
    return f". That class {leads} {own}, but it alone should score {firing}"


def _sheet(update: WeightUpdate, k: int, x: np.ndarray, points: Points, title: str, model: Any) -> ScoreSums:
    w, new_w = update.before.coef[k].astype(float), update.after.coef[k].astype(float)
    b, new_b = update.before.intercept[k], update.after.intercept[k]
    # By how far each column sets this row's score apart from a typical one, before or after.
    columns = largest(abs(x - points.moments[0]) * (x != 0) * np.maximum(abs(w), abs(new_w)), MOST_TERMS)
    if sparse.issparse(points.matrix):  # a word that the row lacks would be read as one of its own
        columns = columns[x[columns] != 0]
    terms = [
        (name, *map(figure, (x[j], w[j], w[j] * x[j], new_w[j] - w[j], new_w[j])))
        for j, name in named(columns, points)
    ]
    if rest := len(x) - len(columns):
        terms.append((counted(rest, "other"), "…", "…", figure(np.delete(w * x, columns).sum()), "…", "…"))
    terms.append(("bias", *map(figure, (1, b, b, new_b - b, new_b))))
    stays = (new_w == w).all() and new_b == b
    rule = "These weights stay as they are" if stays else step_rule(update, x, model, k, DIGITS)
    return ScoreSums(title, terms, figure(update.scores[k]), f"{rule}.")
