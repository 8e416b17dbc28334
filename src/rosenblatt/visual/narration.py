"""What the player, the animation and the diagram all say of a run, so that they cannot disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rosenblatt.predictors.line import Weights
from rosenblatt.scores import fires_at_zero, winners
from rosenblatt.training.recording import Recorder, WeightUpdate
from rosenblatt.visual.drawing.canvas import number, shortened
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.points import Points

LEAST_SEEN_MOVE = 0.03  # of the picture's width or height
FAR_FROM_ORIGIN = 5.0  # times the bias's input, which is 1


@dataclass(frozen=True, eq=False)
class Standing:
    """For each row: whether its scores tie, and whether the rule would take it for a mistake."""

    tied: np.ndarray
    mistaken: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, labels: np.ndarray, estimator: Any) -> Self:
        """`scores` has a column for each class, or one for two classes."""
        if scores.shape[1] == 1:
            tied = scores[:, 0] == 0
        else:
            best = scores == scores.max(axis=1, keepdims=True)
            tied = best[np.arange(len(labels)), labels] & (best.sum(axis=1) > 1)
        wrong = winners(scores, fires_at_zero(estimator)) != labels
        return cls(tied, wrong | (tied & ties_are_mistakes(estimator)))

    def __str__(self) -> str:
        """As in "1 of 4 wrong, by a tie"."""
        wrong, tied = int(self.mistaken.sum()), int((self.mistaken & self.tied).sum())
        words = f"{wrong:,} of {len(self.tied):,} wrong"
        if tied:
            words += f", {tied:,} by a tie" if tied < wrong else ", by a tie"
        if lucky := int(self.tied.sum()) - tied:
            words += f", {lucky:,} right by a tie"
        return words


@dataclass(frozen=True)
class RuleSettings:
    """The settings that a run is told by. The defaults hold for a model that lacks one."""

    eta0: float | None = None
    margin: float | None = None
    ties: str = "negative"
    standardize: bool = False
    fit_intercept: bool = True
    multiclass: str = "ovr"
    average: bool = True
    pocket: bool = False
    penalty: str | None = None

    @classmethod
    def of(cls, estimator: Any) -> "RuleSettings":
        """The pictures take any classifier, so this is the one place that asks what it has."""
        return cls(**{name: getattr(estimator, name, usual) for name, usual in vars(cls()).items()})


def ties_are_mistakes(estimator: Any) -> bool:
    return RuleSettings.of(estimator).ties == "mistake"


def tie_rule(estimator: Any, class_names: Sequence[str]) -> str:
    """What a score of 0 means with two classes, as a clause."""
    if ties_are_mistakes(estimator):
        return "a tie counts as a mistake"
    return f"a tie predicts “{shortened(class_names, 28)[int(fires_at_zero(estimator))]}”"


def signed_step(update: WeightUpdate, x: np.ndarray, k: int = 0) -> float:
    """The multiple of the row `x` that comes closest to the change in score `k`'s weights."""
    change = update.after.coef[k].astype(float) - update.before.coef[k]
    return change @ x / (x @ x) if x.any() else update.after.intercept[k] - update.before.intercept[k]


def step_rule(update: WeightUpdate, x: np.ndarray, estimator: Any, k: int = 0, digits: int = 3) -> str:
    """How the change in score `k`'s weights follows from the row `x`, as in "Δw = −η·x, with η = 0.1"."""
    step, eta = signed_step(update, x, k), RuleSettings.of(estimator).eta0
    if RuleSettings.of(estimator).standardize:
        return "The step is on scaled columns" + ("" if eta is None else f", with η = {eta:g}")
    if eta is None or not step:
        return f"Δw = {number(step, digits)}·x"
    weight = number(abs(step) / eta, digits)  # of the row and its class
    times = "" if weight == "1" else f"{weight}·"
    return f"Δw = {'−' if step < 0 else ''}{times}η·x, with η = {eta:g}"


def thinning_note(recorder: Recorder, shown: Sequence[WeightUpdate]) -> str:
    """A sentence on the updates that are left out, if any are."""
    if len(shown) == recorder.n_updates:
        return ""
    part = f"{len(shown):,} of the {recorder.n_updates:,} updates are shown"
    in_full = sum(update.number == place for place, update in enumerate(shown, 1))
    if in_full < len(shown):
        first = f"the first {in_full:,} in full" if in_full > 1 else "the first"
        return f"Thinned: {part}, {first} and then an even spread."
    if recorder.cycle and shown[-1].epoch >= recorder.cycle.end:
        return f"The first {part}: the rest repeat them."
    return f"Thinned: the first {part}."


def absence_note(weights: Weights, line: Weights, box: Box, class_names: Sequence[str]) -> str:
    """Why no line is seen in `box`, if none is. `line` is what `weights` come to in its plane."""
    normal, offset = line.coef[0], line.intercept[0]
    if not weights.coef.any():
        return f"No line while w = 0: every row scores {number(weights.intercept[0])}."
    if not normal.any():
        return "No line: every row has the same score."
    if len(box.segment(normal, offset)):
        return ""
    side = shortened(class_names, 28)[int(normal @ box.centre + offset > 0)]
    return f"The line is off the picture: every row is far on the side of “{side}”."


def stillness_note(old: Weights, new: Weights, box: Box) -> str:
    """What an update did, if the line that is drawn in `box` would seem not to have moved."""
    before, after = (box.segment(line.coef[0], line.intercept[0]) / box.size for line in (old, new))
    if not (len(before) and len(after)):
        return ""
    if min(abs(before - after).max(), abs(before - after[::-1]).max()) > LEAST_SEEN_MOVE:
        return ""
    if (old.coef[0] * box.size) @ (new.coef[0] * box.size) < 0:
        return "The line barely moves, but its sides swap: w has turned round."
    return "The line barely moves: this update hardly turns w."


def pivot_note(points: Points, estimator: Any) -> str:
    """Why the line of a rule on raw columns clings to the origin, if the rows are far from it."""
    means, deviations = points.moments
    distance = float(np.linalg.norm(means))
    far = distance > max(float(np.linalg.norm(deviations)), FAR_FROM_ORIGIN)
    if not far or RuleSettings.of(estimator).standardize or not RuleSettings.of(estimator).fit_intercept:
        return ""
    return (
        f"The rows are far from the origin, so an update moves w about {number(float(f'{distance:.1g}'))} "
        "times as far as b, and the line mostly pivots near the origin."
    )
