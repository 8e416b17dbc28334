"""Choose a threshold that catches a rare class, where the likeliest class seldom is that one.

The fit is never changed. Each class's threshold is the logarithm of its share of the rows, times one factor
from 0 to 1. At 0 the likeliest class is predicted; at 1, the one that would be likeliest if all were equally
common. The factor with the best mean F1 score over the classes is taken, so that a class's false alarms
count as well as its misses.
"""

import numpy as np

from rosenblatt.messages import Message, Setting, listed, override
from rosenblatt.tables.model import TableModel
from rosenblatt.workflow.training.validation.outcomes import Measured
from rosenblatt.workflow.training.validation.sides import Sides
from rosenblatt.workflow.training.validation.thresholds import Chosen, Tallies, choose_threshold, spread_of

RARE = 1 / 3
"""A class is rare when it has at most this share of the rows of the commonest."""
FEW_CAUGHT = 1 / 4
NEIGHBOURHOOD = 0.1  # of the factor
FEWEST_HELD = 5
"""With fewer held-out rows, a class is judged by its training rows alone."""
MOST_STRAY_ROWS, MOST_STRAY_SHARE = 3, 0.002


def catch_rare_classes(final: Measured, twin: Measured | None, sides: Sides, may_choose: bool) -> Chosen:
    """A threshold if a rare class needs one, and otherwise the model's own."""
    names, strays = final.model.labels.names, _strays(final.outcomes.counts)
    notices: list[str] = []
    if lost := [names[c] for c in np.flatnonzero(strays & ~final.outcomes.confusion.any(axis=0))]:
        notices.append(f"No row is predicted as {listed(lost)}, with hardly any rows. Is that a typing slip?")
    totals = final.outcomes.confusion.sum(axis=1)
    shares = np.where(strays, 1.0, totals / totals.max())
    few = _catches_few(final)
    if twin is not None:
        few = np.where(twin.outcomes.counts >= FEWEST_HELD, _catches_few(twin), few)
    threshold = final.model.threshold
    if not (rare := [names[c] for c in np.flatnonzero(few & (shares <= RARE))]):
        return Chosen(threshold, twin, notices)
    if may_choose:
        by_class = np.outer(np.linspace(0, 1, 101 if len(names) == 2 else 21), np.log(shares))
        candidates = by_class[:, 1] - by_class[:, 0] if len(names) == 2 else by_class
        candidates = candidates * _score_unit((twin or final).model, sides)
        threshold, twin, _ = choose_threshold(final, twin, sides, candidates, _best_mean_f1)
    if may_choose or not np.any(threshold):
        notices.append(_notice(bool(np.any(threshold)), rare, twin is not None, may_choose))
    return Chosen(threshold, twin, notices)


def _score_unit(model: TableModel, sides: Sides) -> float:
    """Log-odds need none. Other scores may have any size, so they go by their spread."""
    if model.has_probabilities:
        return 1.0
    return spread_of(sides.kept_scores([model], 1000)[0])


def _catches_few(measured: Measured) -> np.ndarray:
    confusion = measured.outcomes.confusion
    return confusion.diagonal() < FEW_CAUGHT * confusion.sum(axis=1)


def _strays(counts: np.ndarray) -> np.ndarray:
    """Classes too tiny to be worth the accuracy that catching them would cost the others."""
    strays = (counts <= MOST_STRAY_ROWS) & (counts < MOST_STRAY_SHARE * counts.sum())
    return strays & ((~strays).sum() >= 2)


def _best_mean_f1(tallies: Tallies) -> int:
    """Its peak is flat, so the very best is a matter of chance. A candidate's neighbours count too."""
    present = tallies.actual[0] > 0
    scores = (tallies.right[:, present] / (tallies.predicted + tallies.actual)[:, present]).sum(axis=1)
    places = np.linspace(0, 1, len(scores))
    nearness = np.maximum(NEIGHBOURHOOD - abs(places - places[:, None]), 0)
    is_near_peak = 2 * scores >= scores[0] + scores.max()
    return int((is_near_peak * (nearness @ scores) / nearness.sum(axis=1)).argmax())


def _notice(has_threshold: bool, rare: list[str], on_holdout: bool, may_choose: bool) -> Message:
    cause = f"The likeliest class catches few rows of the rare {listed(rare)}"
    if not has_threshold:
        cure = Message(". To catch more, pass ", Setting("class_weight", "balanced"), ".")
        return Message(cause, ", and no threshold does better" * may_choose, cure)
    return Message(
        f"{cause}, so a threshold was chosen on the {'held-out' if on_holdout else 'training'} rows. "
        "It gives up some plain accuracy, and leaves the scores as they are",
        override(Setting("threshold", 0)),
        ".",
    )
