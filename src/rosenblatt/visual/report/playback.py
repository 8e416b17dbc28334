"""Everything that the player shows, as plain values for its script."""

import base64
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from jinja2.utils import htmlsafe_json_dumps
from scipy import sparse

from rosenblatt.models.multistart import MultiStartPerceptron
from rosenblatt.predictors.line import Weights
from rosenblatt.scores import fires_at_zero
from rosenblatt.tables.model import TableModel
from rosenblatt.training.recording import Recorder, WeightUpdate
from rosenblatt.visual import narration
from rosenblatt.visual.drawing import palette
from rosenblatt.visual.drawing.canvas import share, short, shortened
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.points import Points, Scorer
from rosenblatt.visual.narration import RuleSettings
from rosenblatt.visual.report.arithmetic import class_names, explain, figure, largest, named, weights_sheets
from rosenblatt.visual.report.views import View, choose_view
from rosenblatt.workflow.effects.cutoff import Cutoff

MOST_UPDATES = 500
MOST_ROWS = 1000
MOST_BYTES = 3_200_000  # leaves the pictures and the text their part of 5 MB
MOST_DETAILS = 8
LONGEST_DETAILS = 160
_FRAME = Box(np.zeros(2), np.ones(2))


@dataclass(frozen=True, eq=False)
class Recording:
    """A fitted linear model with its rows and its updates. From a table, also the rows' lines and cells."""

    model: Any
    points: Points
    recorder: Recorder
    lines: np.ndarray | None = None
    line_word: str = "row"
    cells: pl.DataFrame | None = None

    def place(self, row: int) -> str:
        return f"{self.line_word.capitalize()} {row + 1 if self.lines is None else self.lines[row]:,}"


def playback(run: Recording) -> dict[str, Any]:
    """As much of the run as fits in `MOST_BYTES` of JSON, and what the template needs to know of it."""
    most_updates, most_rows = MOST_UPDATES, MOST_ROWS
    while True:
        data = _playback(run, _thin(run.recorder.updates, most_updates), most_rows)
        text = htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) <= MOST_BYTES or most_updates < 20:
            return {"json": text, "notes": data["notes"], "still": data["view"]["axis"] is None}
        most_updates, most_rows = most_updates * 2 // 3, most_rows * 2 // 3


def _thin(updates: list[WeightUpdate], most: int) -> list[WeightUpdate]:
    """As the recorder does: the first half in full, and then an even spread."""
    if len(updates) <= most:
        return updates
    later = np.linspace(most // 2, len(updates) - 1, most - most // 2).round().astype(int)
    return [*updates[: most // 2], *(updates[i] for i in later)]


def _playback(run: Recording, updates: list[WeightUpdate], most_rows: int) -> dict[str, Any]:
    everything, recorder, scorer = run.points, run.recorder, Scorer(run.model)
    estimator = scorer.estimator
    assert scorer.weights is not None
    # The rows that caused updates are the hard ones. So that they do not skew the sample, those outside it
    # come after it, and are drawn only in their own frames.
    cloud = _sample(everything, most_rows)
    rows = np.r_[cloud, np.setdiff1d(np.array([update.row for update in updates], int), cloud)]
    slots = {int(row): slot for slot, row in enumerate(rows)}
    points = everything.take(rows)
    if not sparse.issparse(points.matrix):
        points = replace(points, matrix=np.ascontiguousarray(points.matrix))

    pairs = (weights for update in updates for weights in (update.before, update.after))
    states = list(dict.fromkeys([recorder.start, *pairs, scorer.weights]))
    numbers = {weights: number for number, weights in enumerate(states)}
    view = choose_view(points, states)
    standings = [
        narration.Standing.of(each.scores(points.matrix), points.labels, estimator) for each in states
    ]
    wrong, tied = np.array([(each.mistaken, each.tied) for each in standings]).swapaxes(0, 1)
    final = scorer.predicted(scorer.weights.scores(points.matrix))
    wrong[-1] = final != points.labels  # a tie is a mistake only in training

    def shown(update: WeightUpdate) -> dict[str, Any]:
        sentences, sheets = explain(update, everything, run.place(update.row), estimator)
        slot, both = slots[update.row], [numbers[update.before], numbers[update.after]]
        sentences[1] = f"{sentences[1]} {_stillness(view, both)}".strip()
        return {
            "counters": [update.number, update.epoch, update.visit, update.mistakes],
            "row": slot,
            "states": both,
            "spots": [_spot(view, state, slot) for state in both],
            "wrong": wrong[both, slot].tolist(),
            "tied": tied[both, slot].tolist(),
            "says": sentences,
            "sheets": [vars(sheet) for sheet in sheets],
        }

    return {
        "ties": RuleSettings.of(estimator).ties,
        "classes": [[name, *palette.look(i)] for i, name in enumerate(class_names(points))],
        "view": _view_data(view, len(cloud)),
        "drawn": len(cloud),
        "labels": points.labels.tolist(),
        "final": final.astype(int).tolist(),
        "places": [run.place(row) for row in slots],
        "details": _details(run, points, rows, scorer.weights),
        "wrong": _packed(np.packbits(wrong[:, : len(cloud)], bitorder="little")),
        "tied": _packed(np.packbits(tied[:, : len(cloud)], bitorder="little")),
        "start": _opening(run, estimator),
        "updates": [shown(update) for update in updates],
        "end": _ending(run, scorer, len(states) - 1),
        "notes": [note for note in _notes(run, estimator, view, updates, len(cloud)) if note],
    }


def _stillness(view: View, states: list[int]) -> str:
    """Only a line in the plane of the columns keeps still enough to need it."""
    if view.lines is None or view.axis is not None or view.lines.shape[1] > 1:
        return ""
    old, new = (Weights(line[:, :2], line[:, 2]) for line in view.lines[states])
    return narration.stillness_note(old, new, _FRAME)


def _sample(points: Points, most: int) -> np.ndarray:
    rows = points.sample(most)
    # Rare classes are topped up, which among hundreds of classes would add thousands of rows.
    return rows[:: len(rows) // (2 * most) + 1]


def _spot(view: View, state: int, slot: int) -> list[float]:
    spot = view.spots[slot].copy()
    if view.axis is not None:
        spot[view.axis] = view.moving[state, slot]
    return spot.round(5).tolist()


def _view_data(view: View, drawn: int) -> dict[str, Any]:
    return {
        "spots": view.spots[:drawn].round(5).tolist(),
        "labels": shortened(view.labels, 60),
        "ticks": [[(round(float(place), 5), text) for place, text in ticks] for ticks in view.ticks],
        "lines": None if view.lines is None else view.lines.round(7).tolist(),
        "axis": view.axis,
        "moving": _packed((view.moving[:, :drawn].clip(0, 1) * 0xFFFF).round().astype("<u2")),
    }


def _packed(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _details(run: Recording, points: Points, rows: np.ndarray, final: Weights) -> list[list[tuple[str, str]]]:
    """For each row, some of its columns with their values."""
    if run.cells is not None and run.cells.width:
        cells = run.cells[rows]
        longest = max(LONGEST_DETAILS // max(cells.dtypes.count(pl.String()), 1), 24)
        names = shortened(cells.columns, 32)
        return [
            [(name, _cell(value, longest)) for name, value in zip(names, values, strict=True)]
            for values in cells.iter_rows()
        ]
    strengths = abs(final.coef).max(axis=0)
    return [
        [(name, _value(x[j])) for j, name in named(largest(abs(x) * strengths, MOST_DETAILS), points)]
        for x in map(points.row, range(len(points)))
    ]


def _cell(value: Any, longest: int) -> str:
    if value is None:
        return "(missing)"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return short(value, longest) if isinstance(value, str) else _value(value)


def _value(value: float) -> str:
    return f"{value:.7g}" if abs(value) < 1e7 else f"{value:.15g}"


def _opening(run: Recording, estimator: Any) -> dict[str, Any]:
    start, names = run.recorder.start, class_names(run.points)
    weights = "these weights" if len(names) == 2 else "a set of weights for each class"
    says = (
        f"Training starts from {weights}." if start.coef.any() else "Training starts with every weight at 0."
    )
    rule = "The highest score wins."
    if len(names) == 2:
        firing = "of 0 or more" if fires_at_zero(estimator) else "above 0"
        rule = f"A score {firing} predicts “{names[1]}”"
        rule += ", and a tie counts as a mistake." if narration.ties_are_mistakes(estimator) else "."
    sheets = [vars(sheet) for sheet in weights_sheets(start, run.points)]
    return {"counters": [0, 1, 0, 0], "state": 0, "says": f"{says} {rule}", "sheets": sheets}


def _ending(run: Recording, scorer: Scorer, state: int) -> dict[str, Any]:
    recorder, estimator, points = run.recorder, scorer.estimator, run.points
    assert scorer.weights is not None
    which = "last weights"
    if not np.allclose(estimator.coef_, recorder.last.coef, atol=0):
        settings = RuleSettings.of(estimator)
        which = "best weights seen" if settings.pocket else "averaged weights"
        if settings.margin is not None and (not settings.average or estimator.stop_reason_ == "clean_epoch"):
            which = "last weights, scaled to fit the probabilities"
    threshold: Any = run.model.threshold if isinstance(run.model, TableModel) else 0
    if np.any(threshold):
        amount = "each class's threshold" if np.ndim(threshold) else f"the threshold of {figure(threshold)}"
        if cutoff := Cutoff.of(run.model):
            amount += f" (a probability of {cutoff.percent} for “{cutoff.label}”)"
        which += f", with {amount} taken off the bias"
    accuracy = np.mean(scorer.predicted(scorer(points.matrix)) == points.labels)
    visits, mistakes = recorder.n_visits, int(estimator.history_["mistakes"].sum())
    says = f"The model has the {which}. It gets {share(accuracy)} of {len(points):,} rows right."
    return {
        "counters": [recorder.n_updates, recorder.n_epochs, visits, mistakes],
        "state": state,
        "says": f"{recorder.cycle} {says}" if recorder.cycle else says,
        "sheets": [vars(sheet) for sheet in weights_sheets(scorer.weights, points)],
    }


def _notes(run: Recording, estimator: Any, view: View, updates: list[WeightUpdate], drawn: int) -> list[str]:
    """On the view, and on what is left out. Some are empty."""
    notes = [view.note or narration.pivot_note(run.points, estimator)]
    if isinstance(estimator, MultiStartPerceptron):
        notes.append("This is the run of the winning start.")
    if RuleSettings.of(estimator).penalty:
        notes.append("Between updates, the penalty shrinks the weights.")
    notes.append(narration.thinning_note(run.recorder, updates))
    if drawn < len(run.points):
        notes.append(
            f"A sample of {drawn:,} of the {len(run.points):,} rows is drawn. Training used them all."
        )
    return notes
