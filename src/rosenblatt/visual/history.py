"""How training went, epoch by epoch."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from rosenblatt.errors import InputError
from rosenblatt.messages import counted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.models.multistart import MultiStartPerceptron
from rosenblatt.tables.model import TableModel
from rosenblatt.visual.drawing.canvas import (
    draw_grid,
    head,
    inks,
    label_axes,
    number,
    styled,
)
from rosenblatt.visual.drawing.palette import COLOURS
from rosenblatt.visual.drawing.points import estimator_of
from rosenblatt.visual.narration import RuleSettings

MOST_STEPS = 400


def plot_history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the accuracy in each epoch, with the mistakes on a second scale. For a network, draw the loss.

    Parameters
    ----------
    model : fitted estimator or TableModel
    ax : Axes, optional

    Examples
    --------
    >>> from rosenblatt import ClassicPerceptron
    >>> from rosenblatt.datasets import example
    >>> plot_history(ClassicPerceptron().fit(*example("or"))).get_title("left")
    'No mistakes in epoch 4'
    """
    estimator = estimator_of(model)
    history = estimator.history_
    if not len(history):
        raise InputError("This model was not trained epoch by epoch, so it has no history to draw.")
    if not {"loss", "accuracy"} & set(history.dtype.names):
        raise InputError(
            f"{type(estimator).__name__} makes no mistakes to count, so it has no history to draw."
        )
    ax = styled(ax)
    field = "loss" if "loss" in history.dtype.names else "accuracy"
    values = history[field]
    epochs, mean, low, high = binned(values)
    width, marker = 2 if len(values) <= 100 else 1.3, "o" if len(values) <= 40 else ""
    (trained,) = ax.plot(epochs, mean, color=COLOURS[0], linewidth=width, marker=marker)
    caution = "" if estimator.converged_ else ", so the final model may differ"
    if isinstance(model, TableModel) and model.has_threshold:
        caution = ", and without the threshold, so the model's accuracy differs"
    notes = [f"Rows are judged as they are visited{caution}."] if field == "accuracy" else []
    notes.append(against_rest_note(estimator))
    key = []
    if "validation_loss" in history.dtype.names:
        (held,) = ax.plot(epochs, binned(history["validation_loss"])[1], "--", color=COLOURS[1], linewidth=2)
        key = [(trained, "training rows"), (held, "held-out rows")]
    if len(epochs) < len(values):
        ax.fill_between(epochs, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
        notes.append("Nearby epochs are averaged, with their range shaded.")
    epoch_axis(ax, len(values))
    if field == "accuracy":
        accuracy_axis(ax, history)
        mistakes = history["mistakes"][-1]
        last = counted(mistakes, "mistake") if mistakes else "No mistakes"
    else:
        top = ax.dataLim.y1 or 1
        ax.set_ylim(-0.04 * top, 1.06 * top)
        label_axes(ax, ax.get_xlabel(), "loss")
        last = f"Loss {number(values[-1])}"
    head(ax, f"{last} in epoch {len(values):,}", " ".join(notes), key)
    return ax


def against_rest_note(estimator: Any) -> str:
    is_classic = isinstance(estimator, ClassicPerceptron | MultiStartPerceptron)
    if is_classic and len(estimator.classes_) > 2 and RuleSettings.of(estimator).multiclass == "ovr":
        return "A row counts as a mistake if any class's line against the rest gets it wrong."
    return ""


def binned(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Epoch, mean, least and most along the last axis, in groups of equal width on the epoch axis."""
    count = values.shape[-1]
    starts = np.arange(count)
    if count > MOST_STEPS:
        starts = np.unique([*np.geomspace(1, count, MOST_STEPS).astype(int) - 1, count - 1])
    sizes = np.diff(starts, append=count)
    total, low, high = (how.reduceat(values, starts, axis=-1) for how in (np.add, np.minimum, np.maximum))
    return starts + (sizes + 1) / 2, total / sizes, low, high


def epoch_axis(ax: Axes, n_epochs: int) -> None:
    if n_epochs > MOST_STEPS:
        ax.set_xscale("log")
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set_xlabel("epoch (log scale)" if n_epochs > MOST_STEPS else "epoch")
    draw_grid(ax)


def accuracy_axis(ax: Axes, history: np.ndarray) -> None:
    """From the worst up to 100%. Accuracy is 1 − mistakes / rows, so one curve serves for both."""
    depth = 1 - ax.dataLim.y0 or 1
    ax.set_ylim(1 - 1.06 * depth, 1 + 0.04 * depth)
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    ax.yaxis.set_major_formatter(lambda part, _: f"{100 * part:.6g}%" if 0 <= round(part, 9) <= 1 else "")
    label_axes(ax, ax.get_xlabel(), "accuracy during the epoch")
    worst = history.ravel()[history["mistakes"].argmax()]
    if not worst["mistakes"]:
        return
    rows = worst["mistakes"] / (1 - worst["accuracy"])
    scale = ax.secondary_yaxis(
        "right", functions=(lambda a: (1 - np.asarray(a)) * rows, lambda m: 1 - np.asarray(m) / rows)
    )
    scale.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    scale.yaxis.set_major_formatter(StrMethodFormatter("{x:z,.0f}"))
    scale.set_color(inks(ax).muted)
    scale.set_ylabel("mistakes", color=inks(ax).strong, fontsize=11)
