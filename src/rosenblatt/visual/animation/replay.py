"""Train with a recorder, and keep the run as something that can be saved or shown."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from rosenblatt.datasets import Dataset
from rosenblatt.destinations import StrPath, atomic_write
from rosenblatt.errors import InputError, RareClassWarning, warn_caller
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.infer.labelled import Labelled, read_labelled
from rosenblatt.training.progress import Callback
from rosenblatt.training.recording import Recorder
from rosenblatt.visual.animation.encoders import find_ffmpeg, write_gif, write_mp4, write_pdf
from rosenblatt.visual.animation.stage import Stage
from rosenblatt.visual.animation.storyboard import TICK, Shot, stills, storyboard
from rosenblatt.visual.drawing.points import Points, read_points
from rosenblatt.visual.narration import RuleSettings, thinning_note
from rosenblatt.visual.page import in_frame
from rosenblatt.visual.report import player_page
from rosenblatt.workflow.start import check_takes_start, replay_arguments
from rosenblatt.workflow.training.preparing import encode_for_training
from rosenblatt.workflow.training.recipe import weights_of_classes
from rosenblatt.workflow.training.validation.rounding import compare_with_exact

USUAL_UPDATES = 30
MOST_UPDATES = 200
SPEEDS = (0.1, 10.0)
SUFFIXES = (".gif", ".mp4", ".pdf", ".html")
STEPPED = (".pdf", ".html")  # the reader sets the pace, so more updates can be shown


@dataclass(frozen=True, eq=False, repr=False)
class Animation:
    """A recorded run. It plays in a notebook, and `save` writes it to a file.

    Attributes
    ----------
    model
        The fitted estimator. It knows the classes by position, and the positive one of two as 1.
    recorder : Recorder
    """

    model: Any
    recorder: Recorder
    points: Points

    def __repr__(self) -> str:
        return f"<Animation: {self.outcome}>"

    @cached_property
    def shots(self) -> list[Shot]:
        return storyboard(self.model, self.recorder, self.points)

    @property
    def outcome(self) -> str:
        return self.shots[-1].headline

    @property
    def thinning(self) -> str:
        """A sentence on the updates that are left out, if any are."""
        return thinning_note(self.recorder, self.recorder.updates)

    def stage(self) -> Stage:
        return Stage(self.points, self.shots, self.model, self.recorder)

    def save(
        self, path: StrPath, *, speed: float = 1.0, callback: Callable[[Any], object] | None = None
    ) -> None:
        """Write a .gif, an .mp4 (with ffmpeg), a .pdf with a page for each update, or an .html page.

        Parameters
        ----------
        path : path
        speed : float, default=1.0
            Of a GIF or MP4, from 0.1 to 10.
        callback : callable, optional
            Called with a few words on each frame or page.
        """
        suffix = check_output(path, speed)
        with atomic_write(path) as scratch:
            if suffix == ".html":
                scratch.write_text(self._page(), "utf-8")
            elif suffix == ".pdf":
                write_pdf(map(self.stage().pose, _counted_off(stills(self.shots), "page", callback)), scratch)
            elif suffix == ".gif":
                seconds = [shot.ticks * TICK / speed for shot in self.shots]
                write_gif(self._frames(callback), seconds, scratch, len(self.points.class_names))
            else:
                write_mp4(self._frames(callback), [shot.ticks for shot in self.shots], speed / TICK, scratch)

    def _repr_html_(self) -> str:
        return in_frame(self._page(), "Player")

    def _page(self) -> str:
        return player_page(self.model, self.points, recorder=self.recorder)

    def _frames(self, callback: Callable[[Any], object] | None) -> Iterator[np.ndarray]:
        return map(self.stage().draw, _counted_off(self.shots, "frame", callback))


def _counted_off(
    shots: Sequence[Shot], word: str, callback: Callable[[Any], object] | None
) -> Iterator[Shot]:
    for done, shot in enumerate(shots, 1):
        if callback is not None:
            callback(f"{word} {done:,} of {len(shots):,}")
        yield shot


def check_output(path: StrPath, speed: float) -> str:
    """Refuse what `save` could not do, before any work. Return the suffix."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path}. End its name in .gif, .mp4, .pdf or .html.")
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise InputError(f"The speed must be from {SPEEDS[0]:g} to {SPEEDS[1]:g}, not {speed:g}.")
    if suffix == ".mp4":
        find_ffmpeg()
    return suffix


def animate(
    X: Any,
    y: Any = None,
    model: Any = None,
    *,
    positive: Any = None,
    start: Sequence[float] | None = None,
    max_updates: int = USUAL_UPDATES,
    feature_names: Sequence[str] | None = None,
    callback: Callback | None = None,
) -> Animation:
    """Train on the rows, and replay the updates: the wrong row, its addition to w, and the line's turn.

    Parameters
    ----------
    X, y : arrays or data frames
        Without `y`, `X` is a Dataset, or any table that `train` reads, with its labels in the last column.
    model : linear estimator, default ClassicPerceptron()
        It is copied, and the copy is trained afresh. A fitted one starts where its own fit did.
    positive : label, optional
        The class that w points to. With more than two classes it learns against the rest, and defaults
        to the first. Without it, `multiclass="argmax"` shows all the classes at once.
    start : list of float, optional
        The classic rule's first weights, with the bias last.
    max_updates : int, default=30
        The most updates to show, up to 200. Of a longer run: the first few, then an even spread.
        A cycle is shown once.
    feature_names : list of str, optional
    callback : callable, optional
        Gets the `Progress` of the training.

    Examples
    --------
    >>> animate("example:and", model=ClassicPerceptron(ties="mistake"))
    <Animation: Every row is right, after 18 updates>
    """
    estimator = ClassicPerceptron() if model is None else clone(model)
    if not has_fit_parameter(estimator, "recorder"):
        raise InputError(
            f"{type(estimator).__name__} has no line to follow. Animate one of the linear models."
        )
    if not 2 <= max_updates <= MOST_UPDATES:
        raise InputError(f"An animation shows from 2 to {MOST_UPDATES} updates, not {max_updates:,}.")
    check_takes_start(estimator, start)
    points, recorder = _points(X, y, positive, feature_names), Recorder(max_updates, repeats=False)
    if len(points.class_names) > 2 and RuleSettings.of(estimator).multiclass != "argmax":
        points = points.against_rest(0)
    first = replay_arguments(
        estimator if model is None else model, start, points.feature_names, points.class_names
    )
    if isinstance(weights := getattr(estimator, "class_weight", None), dict):
        labels = Labels(tuple(points.class_names))
        by_class = weights_of_classes(
            weights, labels, np.bincount(points.labels, minlength=len(labels.names))
        )
        estimator.class_weight = dict(enumerate(np.asarray(by_class).tolist()))
    with warnings.catch_warnings():
        # The last frame says how the run ended.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", RareClassWarning)
        estimator.fit(points.matrix, points.labels, recorder=recorder, callback=callback, **first)
        warnings.simplefilter("ignore")  # that the twin cannot be exact is of no concern
        notices = compare_with_exact(
            estimator, len(points), lambda twin: twin.fit(points.matrix, points.labels, **first)
        )
    for notice in notices:
        warn_caller(notice, UserWarning)
    return Animation(estimator, recorder, points)


def _points(X: Any, y: Any, positive: Any, feature_names: Sequence[str] | None) -> Points:
    if y is None and not isinstance(X, Dataset):
        encoded = encode_for_training(X if isinstance(X, Labelled) else read_labelled(X), positive)
        points = Points(encoded.X, encoded.y, encoded.encoding.feature_names, encoded.labels.names)
        positive = None  # the encoding has set it against the rest
    else:
        points = read_points(X, y, feature_names)
    if len(points.class_names) < 2:
        raise InputError("Training needs at least two classes, but y has only one.")
    return points if positive is None else points.against_rest(points.class_position(positive))
