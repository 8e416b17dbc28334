"""The race of many starts: where their lines ended, and how they got there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from rosenblatt.errors import InputError
from rosenblatt.messages import counted
from rosenblatt.models.multistart import MultiStartPerceptron
from rosenblatt.predictors.line import Weights
from rosenblatt.visual.boundary import choose_plane, draw_straight, frame, needs_strips
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import Key, head, inks, share, styled
from rosenblatt.visual.drawing.points import Points, Scorer, estimator_of, read_points
from rosenblatt.visual.drawing.projection import Plane, fitted_plane
from rosenblatt.visual.history import MOST_STEPS, accuracy_axis, against_rest_note, binned, epoch_axis

MOST_STARTS = 300


def plot_race(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    columns: Sequence[int | str] | None = None,
    feature_names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the final boundary of each start of a `MultiStartPerceptron`, faint, with the winner on top.

    Parameters
    ----------
    model, X, y, columns, feature_names, ax
        As for `plot_boundary`.

    Examples
    --------
    >>> from rosenblatt import MultiStartPerceptron
    >>> from rosenblatt.datasets import example
    >>> birds = example("albatross-owl")
    >>> plot_race(MultiStartPerceptron().fit(*birds), birds).get_title("left")
    'Start ... of 100 wins, with 100% right'
    """
    race, scorer = _race_of(model), Scorer(model)
    if race.final_coefs_ is None:
        raise InputError("The race had too many weights to keep them all. Try plot_race_curves.")
    everything = read_points(X, y, feature_names, model)
    points = everything.take(everything.sample())
    plane, winner = _choose_plane(points, scorer, columns)
    assert winner is not None
    ax = styled(ax)
    box = frame(ax, plane)
    starts = zip(race.final_coefs_[:MOST_STARTS], race.final_intercepts_, strict=False)
    borders = [box.borders(plane.restrict(Weights(*start))) for start in starts]
    lines = [ends for own in borders for ends in own]
    ax.add_collection(LineCollection(lines, zorder=1, **_faint(ax, len(borders))), autolim=False)
    draw_straight(ax, box, winner)
    marks.draw_rows(ax, plane.xy, points.labels, len(points.class_names))

    notes = [
        why_it_won(race),
        plane.note,
        _starts_note(race),
        marks.sample_note(len(points), len(everything)),
    ]
    if unseen := sum(not own for own in borders):
        notes.append(f"{counted(unseen, 'start')} ended outside the picture.")
    accuracy = np.mean(scorer.predicted(scorer(everything.matrix)) == everything.labels)
    title = f"{winner_name(race)} wins, with {share(accuracy)} right"
    head(ax, title, " ".join(notes), [*marks.class_key(points.class_names), *_key(ax)])
    return ax


def plot_race_curves(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the accuracy of each start of a `MultiStartPerceptron`: in each epoch, and of its last weights.

    Examples
    --------
    >>> from rosenblatt import MultiStartPerceptron
    >>> from rosenblatt.datasets import example
    >>> plot_race_curves(MultiStartPerceptron(n_starts=8).fit(*example("or"))).get_title("left")
    '8 of 8 starts reached a clean epoch'
    """
    race = _race_of(model)
    ax = styled(ax)
    histories, finals = race.histories_, race.accuracies_[:MOST_STARTS]
    n_starts, n_epochs = histories.shape
    epochs, curves, _, _ = binned(histories["accuracy"])
    ax.plot(epochs, curves[:MOST_STARTS].T, **_faint(ax, 4 * len(finals)))
    marker = "o" if len(epochs) <= 40 else ""
    ax.plot(epochs, curves[race.winner_], color=inks(ax).strong, linewidth=2, marker=marker, gid="winner")
    epoch_axis(ax, n_epochs)
    ticks = [tick for tick in ax.get_xticks() if 1 <= tick <= n_epochs]
    # The race is judged by the last weights, which an epoch's running count can belie. They get a place too.
    end = n_epochs**1.18 if n_epochs > MOST_STEPS else n_epochs + max(0.18 * (n_epochs - 1), 0.1)
    ax.scatter([end] * len(finals), finals, 200, inks(ax).muted, marker="_", alpha=0.5, gid="finals")
    ax.scatter(end, race.accuracies_[race.winner_], 150, inks(ax).strong, marker="*", zorder=3, gid="best")
    ax.set_xticks([*ticks, end], [*(f"{tick:,.0f}" for tick in ticks), "last\nweights"])
    ax.tick_params(axis="x", which="minor", length=0)
    accuracy_axis(ax, histories)
    notes = [f"{winner_name(race)} wins.", why_it_won(race), against_rest_note(race), _starts_note(race)]
    if curves[race.winner_, -1] < curves[:, -1].max():
        notes.append("Its curve can be lower, since that judges rows while the weights still move.")
    notes += ["Neighbouring epochs are averaged."] * (n_epochs > MOST_STEPS)
    clean = np.count_nonzero(histories["mistakes"][:, -1] == 0)
    head(ax, f"{clean:,} of {counted(n_starts, 'start')} reached a clean epoch", " ".join(notes), _key(ax))
    return ax


def winner_name(race: Any) -> str:
    return f"Start {race.winner_ + 1:,} of {len(race.accuracies_):,}"


def why_it_won(race: Any) -> str:
    """What set the winner apart, and how the other starts ended."""
    best = race.accuracies_[race.winner_]
    equals, worse = np.count_nonzero(race.accuracies_ == best), race.accuracies_[race.accuracies_ < best]
    words = f"Its last weights get the most rows right, {share(best)}."
    if equals > 1:
        edge = "it has the widest margin" if best == 1 else "its worst row is the least far on the wrong side"
        edge += " on the scaled columns" * race.standardize
        if np.count_nonzero((race.accuracies_ == best) & (race.margins_ == race.margins_[race.winner_])) > 1:
            edge = "it is the first with the best margin"
        starts = f"{equals:,}" if len(worse) else f"All {equals:,}"
        words = f"{starts} starts end with {share(best)} right, and of these {edge}."
    if len(worse):
        ends = " to ".join(dict.fromkeys([share(worse.min()), share(worse.max())]))
        words += f" The other {f'{len(worse):,} end' if len(worse) > 1 else 'one ends'} with {ends}."
    if not race.history_["updates"].any():
        words += " The winner's random line was right from the start, so it made no update."
    return words


def _choose_plane(
    points: Points, scorer: Scorer, columns: Sequence[int | str] | None
) -> tuple[Plane, Weights | None]:
    scores = scorer(points.matrix)
    if columns is None and needs_strips(points):
        centred = scores - scores.mean(axis=1, keepdims=True)
        directions = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)[2][:2]
        labels = "main direction of the winner's scores", "second direction"
        plane = fitted_plane(points, centred @ directions.T, labels)
        note = "No plane holds so many classes exactly, so a row may lie outside its true region."
        return replace(plane, note=note), scorer.weights and plane.restrict(scorer.weights)
    plane, winner = choose_plane(points, scorer, scores, columns)
    if columns is None and plane.note:
        note = "The winner's boundary is exact. The others are the closest lines in this view."
        plane = replace(plane, note=note)
    return plane, winner


def _race_of(model: Any) -> Any:
    race = estimator_of(model)
    if not isinstance(race, MultiStartPerceptron):
        raise InputError(f"This plot needs a MultiStartPerceptron, not a {type(race).__name__}.")
    return race


def _faint(ax: Axes, crowding: int) -> dict[str, Any]:
    return {
        "color": inks(ax).muted,
        "linewidth": 0.8,
        "alpha": min(2.2 / np.sqrt(crowding), 0.6),
        "gid": "starts",
    }


def _starts_note(race: Any) -> str:
    return f"The first {MOST_STARTS} starts are drawn." if len(race.accuracies_) > MOST_STARTS else ""


def _key(ax: Axes) -> Key:
    return [
        (Line2D([], [], color=inks(ax).strong, lw=2), "winner"),
        (Line2D([], [], color=inks(ax).muted, lw=0.8), "other starts"),
    ]
