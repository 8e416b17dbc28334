"""Choose among thresholds on held-out rows, in a way that does not flatter what is measured on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.scores import fires_at_zero, winners
from rosenblatt.tables.goals import Goal
from rosenblatt.tables.model import TableModel, Threshold
from rosenblatt.training.blocks import Block
from rosenblatt.workflow.metrics import Outcomes
from rosenblatt.workflow.training.validation.outcomes import Measured
from rosenblatt.workflow.training.validation.sides import Sides

COMPARED_ROWS = 20_000


@dataclass(frozen=True)
class Tallies:
    """The weight of the rows, by candidate and class."""

    right: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


Choice = Callable[[Tallies], int]


@dataclass(frozen=True, eq=False)
class Chosen:
    """The final model's threshold, and the twin as measured with one."""

    threshold: Threshold
    twin: Measured | None
    notices: list[str]


def choose_threshold(
    final: Measured, twin: Measured | None, sides: Sides, candidates: np.ndarray, choose: Choice
) -> tuple[Threshold, Measured | None, Tallies]:
    """The final model's threshold, the twin as measured with one, and the tallies of the choice.

    The choice is made by the twin on the held-out rows or, with none, on the training rows. Each half of the
    held-out rows is measured with the choice of the other half.
    """
    model, stage = (twin or final).model, "choosing a threshold"
    halves = sides.total("held" if twin else "all", partial(_tally, model, candidates), stage)
    best = choose(Tallies(*halves.sum(axis=0)))
    threshold = (chosen := _with_threshold(model, candidates[best])).threshold
    if twin is not None:
        crossed = [_with_threshold(model, candidates[choose(Tallies(*half))]) for half in halves[::-1]]
        twin = replace(twin, outcomes=sides.total("held", partial(_measure_halves, crossed), "measuring"))
        if chosen.has_threshold:
            threshold = _carried_over(chosen, final.model, sides)
    return threshold, twin, Tallies(*halves.sum(axis=0)[:, best])


def _carried_over(twin: TableModel, final: TableModel, sides: Sides) -> Threshold:
    """The twin's threshold, for a model whose scores may differ in size.

    With two classes, the final model predicts each for as many of the kept rows as the twin does.
    """
    before, after = sides.kept_scores([twin, final], COMPARED_ROWS)
    if before.ndim > 1:
        factor = 1.0 if final.has_probabilities else spread_of(after) / spread_of(before)
        return tuple((factor * np.asarray(twin.threshold)).tolist())
    before, after, threshold = np.sort(before), np.sort(after), np.asarray(twin.threshold)
    beyond = threshold - np.clip(threshold, before[0], before[-1])
    return float(np.interp(threshold, before, after) + beyond)


def spread_of(scores: np.ndarray) -> float:
    return float(scores.std(axis=0).mean()) or 1.0


def reach_goal(goal: Goal, final: Measured, twin: Measured | None, sides: Sides) -> Chosen:
    """For a goal that takes rows to find, with a notice of what was reached."""
    judged, focus = twin or final, final.model.focus
    label, rows = quoted(final.model.labels.names[focus]), "held-out" if twin else "training"
    if not judged.outcomes.counts[focus]:
        raise InputError(
            f"No {rows} row is {label}, so {goal} cannot be found. Change ", Setting("holdout"), "."
        )
    candidates = _between_scores(judged.outcomes, focus)
    threshold, twin, found = choose_threshold(final, twin, sides, candidates, partial(_nearest, goal, focus))
    right = found.right[focus]
    precision, recall = right / (found.predicted[focus] or 1), right / found.actual[focus]
    if goal.kind == "precision" and precision < goal.value:
        raise InputError(
            f"No threshold reaches {goal} for {label}: on the {rows} rows, the best is "
            f"{precision:.2f}. Lower the ",
            Setting("threshold"),
            ".",
        )
    reached = f"precision {precision:.1%} and recall {recall:.1%} for {label}"
    notice = f"The threshold for {goal} was chosen on the {rows} rows, where it has {reached}."
    if twin:
        notice += " The summary is fairer: it measures each half of them with the other half's choice."
    return Chosen(threshold, twin, [notice])


def _between_scores(outcomes: Outcomes, focus: int) -> np.ndarray:
    """Thresholds from the strictest on: fine among the scores of the class in focus, and in both tails."""
    scores = outcomes.ranking["score"].to_numpy()
    own, distinct = scores[outcomes.ranking["positive"].to_numpy() == focus], np.unique(scores)
    marks = (
        np.quantile(scores, expit(np.linspace(-10, 10, 101))),
        np.quantile(own if len(own) else scores, np.linspace(0, 1, 201)),
    )
    gaps = np.concatenate([[distinct[0] - 1], (distinct[:-1] + distinct[1:]) / 2, [distinct[-1] + 1]])
    places = np.searchsorted(distinct, np.concatenate(marks))
    rising = gaps[np.unique(np.concatenate([places, np.minimum(places + 1, len(distinct))]))]
    return rising[::-1] if focus else rising


def _nearest(goal: Goal, focus: int, tallies: Tallies) -> int:
    right, predicted, actual = tallies.right[:, focus], tallies.predicted[:, focus], tallies.actual[:, focus]
    if goal.kind == "cost":
        return int((goal.value * (actual - right) + predicted - right).argmin())
    if goal.kind == "recall":
        return int((right >= (goal.value - 1e-9) * actual).argmax())
    precision = right / np.where(predicted > 0, predicted, 1)
    return int(np.where(precision >= goal.value, right + 1, precision).argmax())


def _with_threshold(model: TableModel, candidate: np.ndarray) -> TableModel:
    threshold = (candidate + 0.0).tolist()
    return replace(model, threshold=tuple(threshold) if candidate.ndim else threshold)


def _half_of(codes: np.ndarray) -> np.ndarray:
    """0 and 1 by turns within each class."""
    half = np.empty(len(codes), np.intp)
    half[np.argsort(codes.astype(np.int16), kind="stable")] = np.arange(len(codes)) % 2
    return half


def _tally(model: TableModel, candidates: np.ndarray, block: Block) -> np.ndarray:
    """For each half of the rows, the three arrays of `Tallies`."""
    scores, codes, n_classes = model.scores(block.matrix), block.labels, len(model.labels.names)
    halves = _half_of(codes)

    def totals(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        cells = (halves * shape[0] + first) * shape[1] + second
        return np.bincount(cells, block.weights, 2 * shape[0] * shape[1]).reshape(2, *shape).astype(float)

    if n_classes == 2:  # one count serves all the candidates
        rising = np.sort(candidates)
        passed = np.searchsorted(rising, scores, "right" if fires_at_zero(model.fitted) else "left")
        sums = totals(passed, codes, (len(rising) + 1, 2)).cumsum(axis=1)
        below = sums[:, np.searchsorted(rising, candidates)]
        above = sums[:, -1:] - below
        right = np.stack([below[..., 0], above[..., 1]], axis=2)
        predicted = np.stack([below.sum(axis=2), above.sum(axis=2)], axis=2)
    else:
        choices = (winners(scores - candidate) for candidate in candidates)
        found = np.stack([totals(own, own == codes, (n_classes, 2)) for own in choices], axis=1)
        right, predicted = found[..., 1], found.sum(axis=3)
    actual = totals(0 * codes, codes, (1, n_classes))
    return np.stack(np.broadcast_arrays(right, predicted, actual), axis=1)


def _measure_halves(models: Sequence[TableModel], block: Block) -> Outcomes:
    scores = models[0].scores(block.matrix)
    predicted = np.choose(_half_of(block.labels), [model.decide(scores) for model in models])
    return Outcomes.of(models[0], block.labels, scores, predicted, block.weights)
