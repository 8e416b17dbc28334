"""Mark I's three layers, and XOR solved by association units."""

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.datasets import Dataset, make_gate
from rosenblatt.demos import DemoPicture, Story
from rosenblatt.models.association import AssociationPerceptron
from rosenblatt.visual import plot_boundary
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import head, new_figure, number, share
from rosenblatt.visual.drawing.palette import COLOURS, INK, MUTED, PAPER

SENSORY, ASSOCIATION, RESPONSE = 0.6, 4.6, 9.3  # where the layers stand


def run() -> Story:
    gate = make_gate("xor")
    small = AssociationPerceptron(n_units=1, depth=2).fit(*gate)
    yield (
        "Rosenblatt's Mark I had three layers: sensory units, association units whose wiring was fixed, and "
        "response units whose weights learned. Here one group of four association units tests x1 and x2. "
        f"Each corner of XOR fires a unit of its own, so the weights after them get "
        f"{share(small.score(*gate))} right."
    )
    noise = np.random.default_rng(0).normal(0, 0.17, (400, 2))
    rows = Dataset(np.tile(gate.X, (100, 1)) + noise, np.tile(gate.y, 100), gate.feature_names, "xor")
    train, test = (
        Dataset(rows.X[part], rows.y[part], rows.feature_names, "xor")
        for part in (slice(200), slice(200, None))
    )
    model = AssociationPerceptron().fit(*train)
    yield (
        f"With points scattered round the corners, {len(model.units_.weights)} groups of units "
        f"get {share(model.score(*test))} of new points right."
    )
    figure = new_figure(12, 4.6)
    layers, plane = figure.subplots(1, 2, width_ratios=(3, 2))
    _draw_layers(layers, small)
    plot_boundary(model, train, ax=plane)
    head(plane, "Many groups, on scattered points", key=marks.class_key(["0", "1"]))
    yield DemoPicture("units-xor.png", figure)


def _draw_layers(ax: Axes, model: AssociationPerceptron) -> None:
    (columns,), (thresholds,) = model.units_.wiring.columns, model.units_.wiring.thresholds
    inputs, middle = (3.0, 1.0), 2.0
    for unit, weight in enumerate(model.units_.weights[0, :, 0]):
        height, holds = 3.5 - unit, (unit >> 1, unit & 1)
        tests = sorted(
            f"x{c + 1} {'≤>'[bit]} {t:g}" for c, t, bit in zip(columns, thresholds, holds, strict=True)
        )
        for level in inputs:
            ax.plot([SENSORY, ASSOCIATION - 1.5], [level, height], color=MUTED, linewidth=1, linestyle="--")
        colour = COLOURS[int(weight > 0)]
        ax.plot([ASSOCIATION + 1.5, RESPONSE], [height, middle], color=colour, linewidth=3)
        clear = {"facecolor": "white", "edgecolor": "none", "pad": 2}
        ax.text(
            7.1, 0.7 * height + 0.3 * middle, number(weight, 2), ha="center", va="center", size=11, bbox=clear
        )
        _node(ax, ASSOCIATION, height, " and ".join(tests), "round,pad=0.55")
    for column, level in enumerate(inputs):
        _node(ax, SENSORY, level, f"x{column + 1}", "circle,pad=0.5")
    _node(ax, RESPONSE, middle, "sum\n> 0?", "circle,pad=0.5")
    for place, name in ((SENSORY, "sensory"), (ASSOCIATION, "association"), (RESPONSE, "response")):
        ax.text(place, 4.2, name, ha="center", color=INK, size=11, fontweight="bold")
    for place, note in ((2.0, "wiring, fixed"), (7.6, "weights, learned")):
        ax.text(place, 0.0, note, ha="center", color=MUTED, size=11)
    ax.set(xlim=(-0.2, 10.2), ylim=(-0.2, 4.6))
    ax.set_axis_off()
    head(ax, "Three layers solve XOR")


def _node(ax: Axes, x: float, y: float, text: str, shape: str) -> None:
    box = {"boxstyle": shape, "facecolor": PAPER, "edgecolor": INK}
    ax.text(x, y, text, ha="center", va="center", color=INK, size=11, bbox=box)
