"""What each frame of an animation shows, and for how long. All weights come from the recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from rosenblatt.messages import counted
from rosenblatt.predictors.line import Weights
from rosenblatt.training.recording import Recorder, WeightUpdate
from rosenblatt.visual.drawing.canvas import number, share, shortened
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.narration import RuleSettings, signed_step, step_rule, tie_rule
from rosenblatt.workflow.effects.permutation import centred

TICK = 0.04  # seconds: every frame lasts a whole number of these
SLOW_UPDATES = 3  # the first few leave time to read


@dataclass(frozen=True, eq=False)
class Shot:
    phase: Literal["start", "wrong", "add", "turn", "end"]
    ticks: int
    weights: Weights  # of the solid line
    headline: str
    counters: tuple[int, int, int]  # step, epoch, mistakes
    update: WeightUpdate | None = None
    added: float = 0.0  # how much of Δw is drawn
    rule: str = ""  # how Δw follows from the row


def storyboard(model: Any, recorder: Recorder, points: Points) -> list[Shot]:
    """An opening shot, then for each update the wrong row, the addition and the turn, then the result."""
    given = recorder.start.coef.any() or recorder.start.intercept.any()
    opening = "Start from these weights" if given else "Start with every weight at 0"
    shots = [Shot("start", 30, recorder.start, opening, (0, 1, 0))]
    for place, update in enumerate(recorder.updates):
        shots += _update_shots(update, points, model, slow=place < SLOW_UPDATES)
    counters = recorder.n_visits, recorder.n_epochs, int(model.history_["mistakes"].sum())
    ending = _outcome(model, recorder, model.score(points.matrix, points.labels))
    ticks = 150 if recorder.cycle else 75  # there is more to read
    return [*shots, Shot("end", ticks, model._weights(), ending, counters)]


def stills(shots: Sequence[Shot]) -> list[Shot]:
    """The start, the last shot of each update, which shows all of it, and the result."""
    ends = [shot for shot, following in pairwise(shots) if following.update is not shot.update]
    return [*(ends or shots[:1]), shots[-1]]


def _outcome(model: Any, recorder: Recorder, accuracy: float) -> str:
    if model.stop_reason_ == "clean_epoch" and accuracy == 1:
        return f"Every row is right, after {counted(recorder.n_updates, 'update')}"
    chosen = ""
    settings = RuleSettings.of(model)
    if (settings.average or settings.pocket) and not np.allclose(model.coef_, recorder.last.coef, atol=0):
        chosen = "the best weights get " if settings.pocket else "the averaged weights get "
    where = " in a cycle" if recorder.cycle else ""
    return f"Stopped{where} after {counted(recorder.n_epochs, 'epoch')}: {chosen}{share(accuracy)} right"


def _update_shots(update: WeightUpdate, points: Points, model: Any, slow: bool) -> Iterator[Shot]:
    label, x = int(points.labels[update.row]), points.row(update.row).astype(float)
    counters = update.visit, update.epoch, update.mistakes
    names = [name if name[:1].isalpha() else f"class {name}" for name in shortened(points.class_names, 28)]
    rival = rival_of(update, label) if len(names) > 2 else None
    fault = (
        _fault(update, points, model)
        if rival is None
        else _loss_to(names[rival], update.scores[[label, rival]])
    )
    row, own = f"Row {update.row + 1:,} ({names[label]}) {fault}", 0 if rival is None else label
    wrong = Shot("wrong", 35 if slow else 10, update.before, row, counters, update)
    yield wrong

    times = number(abs(signed_step(update, x, own)))
    it = "it" if times == "1" else f"{times}·x"
    if RuleSettings.of(model).standardize:
        it = "it, scaled,"
    action = f"add {it} to w" if label else f"subtract {it} from w"
    if rival is not None:
        action = f"add {it} to {names[label]}, and subtract it from {names[rival]}"
    adding = replace(
        wrong, phase="add", ticks=2, headline=f"{row}: {action}", rule=step_rule(update, x, model, own)
    )
    yield from (replace(adding, added=part) for part in ((0.25, 0.5, 0.75) if slow else ()))
    yield replace(adding, added=1.0, ticks=28 if slow else 8)

    turning = replace(adding, phase="turn", added=1.0)
    for part in _even_turn(update, points, 10 if slow else 5):
        yield replace(turning, weights=update.before.towards(update.after, part))
    yield replace(turning, weights=update.after, ticks=22 if slow else 6)


def rival_of(update: WeightUpdate, label: int) -> int:
    """Among many classes, the other one with the highest score."""
    return int(np.where(np.arange(len(update.scores)) == label, -np.inf, update.scores).argmax())


def _loss_to(rival: str, scores: np.ndarray) -> str:
    return f"{'ties with' if scores[0] == scores[1] else 'is taken for'} {rival}"


def _fault(update: WeightUpdate, points: Points, model: Any) -> str:
    score = update.scores[0]
    if score == 0:
        return f"scores 0, and {tie_rule(model, points.class_names)}"
    if (score > 0) != points.labels[update.row]:
        return f"is wrong, with score {number(score)}"
    return "is right, but drawn by chance" if update.by_chance else "is right, but inside the margin"


def _even_turn(update: WeightUpdate, points: Points, count: int) -> np.ndarray:
    """Shares of Δw between which the line seems to turn at an even pace.

    Even shares would not do. In raw units the line can cross all the rows within a hundredth of the step.
    """
    rows = points.matrix[:: len(points) // 1000 + 1]
    old, new = (
        centred(rows @ each.coef.T.astype(float) + each.intercept).ravel()
        for each in (update.before, update.after)
    )
    old_length, new_length = np.linalg.norm(old), np.linalg.norm(new)
    if not (update.before.coef.any() and old_length and new_length):
        return np.empty(0)
    times = (1 - np.cos(np.pi * np.arange(1, count) / count)) / 2
    angle = np.arccos(np.clip(old @ new / old_length / new_length, -0.999, 0.999))
    towards, away = np.sin(times * angle) / new_length, np.sin((1 - times) * angle) / old_length
    return towards / (towards + away)
