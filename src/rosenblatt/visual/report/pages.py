"""Fill the templates of the report, and of its player alone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rosenblatt.destinations import StrPath, atomic_write, check_destinations
from rosenblatt.errors import InputError
from rosenblatt.messages import counted, figure
from rosenblatt.models.multistart import MultiStartPerceptron
from rosenblatt.training.recording import Recorder
from rosenblatt.visual.drawing.canvas import number, share
from rosenblatt.visual.drawing.points import Points, Scorer, read_points
from rosenblatt.visual.page import Assets
from rosenblatt.visual.race import why_it_won, winner_name
from rosenblatt.visual.report.originals import telling_cells
from rosenblatt.visual.report.pictures import INFLUENCE, effect_pictures, model_pictures, number_pictures
from rosenblatt.visual.report.playback import MOST_DETAILS, Recording, playback
from rosenblatt.visual.report.verdict import find_verdict
from rosenblatt.workflow.layouts.measures import interval, other_intervals
from rosenblatt.workflow.training.summary import Training

TIME_LIMIT = 10.0
_FILTERS: dict[str, Any] = {
    "share": share,
    "counted": counted,
    "number": number,
    "figure": figure,
    "interval": interval,
    "other_intervals": other_intervals,
    "thousands": "{:,}".format,
}
_ASSETS = Assets(__package__, "report.css", ("replay.js", "panel.js", "player.js"), _FILTERS)


def write_report(
    training: Training,
    path: StrPath,
    *,
    recorder: Recorder | None = None,
    time_limit: float = TIME_LIMIT,
    callback: Callable[[Any], object] | None = None,
) -> None:
    """Write the report on a training run: summary, player, plots and separability verdict.

    A numeric target has no player and no verdict.

    Parameters
    ----------
    training : Training
        What `rosenblatt.workflow.train` returned.
    path : path
    recorder : Recorder, optional
        The one that was passed to `train`. Without it the page has no player.
    time_limit : float, default=10
        Seconds for the separability verdict, which is "undecided" after that.
    callback : callable, optional
        Called with a few words on each step.

    Examples
    --------
    >>> import tempfile
    >>> from rosenblatt.workflow import train
    >>> recorder = Recorder()
    >>> training = train("example:or", recorder=recorder)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(training, f"{folder}/or.html", recorder=recorder)
    """
    if not time_limit > 0:
        raise InputError(f"The time limit must be a positive number of seconds, not {time_limit!r}.")
    check_destinations([path])
    model, summary, encoded = training.model, training.summary, training.encoded
    points = Points(encoded.X, encoded.y, model.feature_names, model.labels.names)
    tell = callback or (lambda _: None)
    player = None
    if recorder is not None and model.is_linear and not model.is_numeric:
        _check_recorder(recorder, model, points)
        tell("the player")
        cells = telling_cells(training, MOST_DETAILS)
        player = playback(Recording(model, points, recorder, encoded.lines, encoded.table.line_word, cells))
    tell("the plots")
    pictures = list(number_pictures(training) if model.is_numeric else model_pictures(training, points))
    # A report gets passed around, so it names the file without its folders.
    name = Path(summary.source).name
    verdict = None if model.is_numeric else find_verdict(training, name, time_limit, callback)
    page = _render(
        "report.html",
        title=f"Predicting “{summary.target}” in {name}",
        notices=[notice.replace(summary.source, name) for notice in summary.notices],
        summary=summary,
        influence=INFLUENCE,
        race=f"{winner_name(race)} won. {why_it_won(race)}"
        if isinstance(race := model.estimator, MultiStartPerceptron)
        else "",
        weighted=encoded.table.schema.weight is not None,
        linear=model.is_linear,
        player=player,
        pictures=pictures,
        curves=list(effect_pictures(model)),
        verdict=verdict,
        proof=verdict and verdict.proof(),
        line_word=encoded.table.line_word,
    )
    with atomic_write(path) as scratch:
        scratch.write_text(page, "utf-8", newline="\n")


def player_page(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    recorder: Recorder,
    feature_names: Sequence[str] | None = None,
    title: str = "The perceptron learns",
) -> str:
    """The HTML of a self-contained page that steps through a recorded run.

    Parameters
    ----------
    model : fitted linear classifier or TableModel
    X, y, feature_names
        The rows that it was trained on, as for `plot_boundary`.
    recorder : Recorder
        The one that was passed to that fit.
    title : str

    Examples
    --------
    >>> from rosenblatt import ClassicPerceptron, Recorder
    >>> from rosenblatt.datasets import example
    >>> gate, recorder = example("and"), Recorder()
    >>> model = ClassicPerceptron().fit(*gate, recorder=recorder)
    >>> player_page(model, gate, recorder=recorder)[:15]
    '<!doctype html>'
    """
    points = read_points(X, y, feature_names, model)
    _check_recorder(recorder, model, points)
    return _render("alone.html", title=title, player=playback(Recording(model, points, recorder)))


def _check_recorder(recorder: Recorder, model: Any, points: Points) -> None:
    scorer = Scorer(model)
    if scorer.weights is None:
        raise InputError(f"{type(scorer.estimator).__name__} has no linear updates to replay.")
    if not recorder.n_epochs:
        raise InputError("The recorder is empty. Pass it to the fit first, as recorder=.")
    if recorder.start.coef.shape != scorer.weights.coef.shape or recorder.order(1).max() >= len(points):
        raise InputError("The recorder holds a run on other rows. Pass the model and the rows of its fit.")


def _render(template: str, player: dict[str, Any] | None, **values: Any) -> str:
    return _ASSETS.render(template, player=player, data=player and player["json"], **values)
