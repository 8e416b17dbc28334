"""The report's plots, as images that live in the page."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.messages import listed
from rosenblatt.models.multistart import MultiStartPerceptron
from rosenblatt.separability import Separability
from rosenblatt.tables.model import TableModel
from rosenblatt.visual.boundary import plot_boundary
from rosenblatt.visual.confusion import draw_confusion, plot_confusion
from rosenblatt.visual.drawing.canvas import new_figure
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.effects import plot_effect
from rosenblatt.visual.history import plot_history
from rosenblatt.visual.proof import plot_separability
from rosenblatt.visual.race import plot_race, plot_race_curves
from rosenblatt.visual.report.curves import draw_calibration, draw_precision_recall
from rosenblatt.visual.report.residuals import draw_predicted, draw_residuals
from rosenblatt.visual.weights import draw_influence
from rosenblatt.workflow.effects.cutoff import Cutoff
from rosenblatt.workflow.influence import influential_words
from rosenblatt.workflow.metrics import Errors, Outcomes, Residuals, outcomes_of
from rosenblatt.workflow.training.summary import Training

# A small figure has large lettering for its width, as a phone and a projector both need.
INCHES = (5.6, 4.8)
ROOM_FOR_NAMES = 1.2
DPI = 200
MOST_CURVES = 6
INFLUENCE = "how far the scores move when a column is shuffled"

Plot = Callable[..., Axes]


@dataclass(frozen=True)
class Picture:
    caption: str
    description: str
    address: str


def model_pictures(training: Training, points: Points) -> Iterator[Picture]:
    model, summary = training.model, training.summary
    is_race, is_weighted = (
        isinstance(model.estimator, MultiStartPerceptron),
        training.encoded.table.schema.weight is not None,
    )
    on_training_rows = "on the training rows" + ", each counting once" * is_weighted
    yield _draw(f"The boundary, {on_training_rows}", partial(plot_boundary, model, points))
    if len(model.estimator.history_):
        whose = "The winning start" if is_race else "Training"
        yield _draw(f"{whose}, epoch by epoch", partial(plot_history, model))
    yield from _influence_pictures(training)
    measured = summary.test or summary.holdout
    assert not isinstance(measured, Errors)
    if measured and np.any(measured.confusion):
        caption = f"Confusion, on the {'test' if summary.test else 'held-out'} rows"
        caption += " that have a known label" if measured.unseen_labels else ""
        yield _draw(
            caption,
            partial(draw_confusion, np.array(measured.confusion), summary.classes, weighted=is_weighted),
        )
    else:
        yield _draw(f"Confusion, {on_training_rows}", partial(plot_confusion, model, points))
    if measured and measured.roc_auc is not None and isinstance(outcomes := training._measured, Outcomes):
        rows = f"on the {'test' if summary.test else 'held-out'} rows"
        cutoff = Cutoff.of(model, measured.rarer)
        yield _draw(
            f"Precision and recall, {rows}", partial(draw_precision_recall, outcomes, measured, cutoff)
        )
        if model.has_probabilities:
            yield _draw(f"Calibration, {rows}", partial(draw_calibration, outcomes, measured, cutoff))
    if is_race:
        if model.estimator.final_coefs_ is not None:
            yield _draw("The race: where each start ended", partial(plot_race, model, points))
        yield _draw("The race, epoch by epoch", partial(plot_race_curves, model))


def number_pictures(training: Training) -> Iterator[Picture]:
    """For a numeric target."""
    model, encoded, residuals = training.model, training.encoded, training._measured
    rows = f"on the {'test' if training.summary.test else 'held-out' if residuals else 'training'} rows"
    residuals = residuals or outcomes_of(model, encoded.y, model.scores(encoded.X), None)
    assert isinstance(residuals, Residuals)
    yield _draw(f"Predicted against true, {rows}", partial(draw_predicted, residuals, model))
    yield _draw(f"The residuals, {rows}", partial(draw_residuals, residuals, model))
    yield from _influence_pictures(training)


def _influence_pictures(training: Training) -> Iterator[Picture]:
    model, ranked = training.model, training.summary.influence
    if len(ranked) > 1:
        yield _draw(f"Influence: {INFLUENCE}", partial(draw_influence, ranked, model))
    if words := influential_words(model, training.encoded.table.rows.values):
        yield _draw(
            "The same for each word, with its fragments", partial(draw_influence, words, model, of_words=True)
        )


def effect_pictures(model: TableModel) -> Iterator[Picture]:
    if effects := model.effects:
        for curve in [each for each in effects.curves if each.column in effects.shares][:MOST_CURVES]:
            caption = f"{effects.shares[curve.column]:.0%} of the influence"
            if copies := effects.copies.get(curve.column):
                caption += f", with its near-cop{'ies' if len(copies) > 1 else 'y'} {listed(copies)}"
            yield _draw(caption, partial(plot_effect, model, curve.column))


def proof_picture(points: Points, result: Separability) -> Picture:
    return _draw("The proof", partial(plot_separability, points, result=result))


def _draw(caption: str, plot: Plot) -> Picture:
    """Pixels rather than SVG, whose size would grow with the rows and the classes."""
    ax = plot(ax=new_figure(*INCHES).add_subplot())
    # Long names down the side would squeeze the plot, and push its other labels out of the figure.
    names = max((label.get_window_extent().width for label in ax.get_yticklabels()), default=0)
    scale = 1 + max(names / ax.figure.dpi - ROOM_FOR_NAMES, 0) / 4
    if scale > 1:
        ax = plot(ax=new_figure(INCHES[0] * scale, INCHES[1] * scale).add_subplot())
    image, figure = io.BytesIO(), ax.get_figure(root=True)
    assert figure is not None
    figure.savefig(image, format="webp", dpi=DPI / scale, facecolor="white", pil_kwargs={"quality": 88})
    title = " ".join(ax.get_title("left").split())
    address = f"data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"
    return Picture(caption, f"{caption}. {title}.", address)
