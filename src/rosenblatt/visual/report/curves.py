"""How the scores of measured rows rank and how far to trust their probabilities, for two classes."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit
from sklearn.metrics import precision_recall_curve

from rosenblatt.visual.drawing.canvas import (
    draw_grid,
    head,
    inks,
    label_axes,
    share,
    shortened,
    styled,
)
from rosenblatt.visual.drawing.palette import COLOURS
from rosenblatt.visual.effects import draw_cutoff
from rosenblatt.workflow.effects.cutoff import Cutoff
from rosenblatt.workflow.metrics import Metrics, Outcomes

MOST_POINTS = 1000
MOST_BINS, ROWS_IN_A_BIN = 10, 30


def draw_precision_recall(
    outcomes: Outcomes, metrics: Metrics, cutoff: Cutoff | None, ax: Axes | None = None
) -> Axes:
    """For the rarer class, with a dot where the model's threshold stands."""
    ax = styled(ax)
    rarer = next(each for each in metrics.per_class if each.label == metrics.rarer)
    scores, is_rarer, weights = outcomes.towards(metrics.per_class.index(rarer))
    precision, recall, _ = precision_recall_curve(is_rarer, scores, sample_weight=weights)
    shown = np.unique(np.linspace(0, len(recall) - 2, MOST_POINTS).astype(int))
    ax.plot(
        np.append(recall[shown], 0),
        np.append(precision[shown], precision[-2]),
        color=COLOURS[0],
        drawstyle="steps-post",
    )
    key = [
        (
            ax.axhline(
                np.average(is_rarer, weights=weights), color=inks(ax).muted, linestyle="--", linewidth=1
            ),
            "guessing",
        )
    ]
    if rarer.precision is not None and rarer.recall is not None:
        (dot,) = ax.plot(
            rarer.recall, rarer.precision, "o", color=inks(ax).strong, markersize=8, clip_on=False, zorder=3
        )
        key.insert(0, (dot, f"cut-off {cutoff.percent}" if cutoff else "as predicted"))
    _in_percent(ax, 1.0, "recall", "precision")
    title = f"Average precision {share(metrics.average_precision or 0)} for {_rarer_name(metrics)}"
    head(ax, title, "Each point of the curve is a threshold.", key)
    return ax


def draw_calibration(
    outcomes: Outcomes, metrics: Metrics, cutoff: Cutoff | None, ax: Axes | None = None
) -> Axes:
    """The share of the rarer class against its probability, in bins of equal weight."""
    ax = styled(ax)
    rarer = [each.label for each in metrics.per_class].index(metrics.rarer or "")
    scores, is_rarer, weights = outcomes.towards(rarer)
    order = np.argsort(scores)
    n_bins = int(np.clip(metrics.rows // ROWS_IN_A_BIN, 2, MOST_BINS))
    bins = np.empty(len(scores), int)
    bins[order] = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum() * n_bins
    totals = np.bincount(bins, weights)
    said, found = (
        np.bincount(bins, weights * each)[totals > 0] / totals[totals > 0]
        for each in (expit(scores), is_rarer)
    )
    top = min(1.0, 1.15 * max(said.max(), found.max(), cutoff.probability if cutoff else 0))
    (diagonal,) = ax.plot([0, top], [0, top], color=inks(ax).muted, linestyle="--", linewidth=1)
    (curve,) = ax.plot(said, found, "o-", color=COLOURS[0], clip_on=False, zorder=3)
    _in_percent(ax, top, "predicted probability", "share that is of this class")
    head(
        ax,
        f"Calibration for {_rarer_name(metrics)}",
        f"Each point is about {metrics.rows // len(said):,} rows of like probability.",
        [
            (curve, "measured"),
            (diagonal, "ideal"),
            *([draw_cutoff(ax, cutoff, upright=True)] if cutoff else []),
        ],
    )
    return ax


def _rarer_name(metrics: Metrics) -> str:
    names = [each.label for each in metrics.per_class]
    return f"“{shortened(names, 24)[names.index(metrics.rarer or '')]}”"


def _in_percent(ax: Axes, top: float, across: str, up: str) -> None:
    ax.set(xlim=(0, top * 1.01), ylim=(0, top * 1.01))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    draw_grid(ax, "both")
    label_axes(ax, across, up)
