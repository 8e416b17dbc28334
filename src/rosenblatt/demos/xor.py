"""Where the perceptron fails, a kernel and a hidden layer succeed."""

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.datasets import Dataset, make_gate
from rosenblatt.demos import DemoPicture, Story
from rosenblatt.models.kernel import KernelPerceptron
from rosenblatt.models.multilayer import MultilayerPerceptron
from rosenblatt.models.perceptron import Perceptron
from rosenblatt.models.separator import linear_model
from rosenblatt.separability import check_separability
from rosenblatt.visual import plot_boundary
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import head, new_figure, share, styled
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import COLOURS

N_STARTS = 10


def run() -> Story:
    gate = make_gate("xor")
    noise = np.random.default_rng(0).normal(0, 0.12, (80, 2))
    rows = Dataset(np.tile(gate.X, (20, 1)) + noise, np.tile(gate.y, 20), gate.feature_names, "xor")
    tries = [
        MultilayerPerceptron(
            hidden_layer_sizes=(2,), activation="tanh", solver="lbfgs", random_state=seed
        ).fit(*rows)
        for seed in range(N_STARTS)
    ]
    network = min(tries, key=lambda each: each.history_["loss"][-1])
    models = {
        "Perceptron": Perceptron().fit(*rows),
        "Kernel": KernelPerceptron().fit(*rows),
        "Network": network,
    }
    right = {name: share(model.score(*rows)) for name, model in models.items()}
    yield (
        f"{len(rows.y)} points lie around the four corners of XOR. A straight line gets "
        f"{right['Perceptron']} right. The kernel perceptron, which scores a point by its likeness to stored "
        f"ones, gets {right['Kernel']}. A network with two hidden units gets {right['Network']}. Two are the "
        f"fewest that can, and they may get stuck: {sum(each.score(*rows) == 1 for each in tries)} of "
        f"{N_STARTS} random starts got every point right, and the best is shown."
    )
    figure = new_figure(12, 4.2)
    for ax, (name, model) in zip(figure.subplots(1, 3), models.items(), strict=True):
        plot_boundary(model, rows, ax=ax)
        rings = [marks.ring_key(ax, "wrong")] if model.score(*rows) < 1 else []
        head(ax, f"{name}: {right[name]} right", key=[*marks.class_key(["0", "1"]), *rings])
    yield DemoPicture("xor-models.png", figure)

    hidden = network.hidden_activations(rows.X)[0]
    yield (
        "Each hidden unit has a straight line of its own, and reports which side of it a point is on. Take "
        "the two reports as the point's new coordinates, and ask whether a line will do there. "
        f"{check_separability(hidden, rows.y).summary} The output unit is one such line."
    )
    figure = new_figure(11, 4.6)
    before, after = figure.subplots(1, 2)
    _draw_hidden_lines(styled(before), network, rows)
    output = linear_model(network.coefs_[1].T, network.intercepts_[1], network.classes_)
    plot_boundary(output, hidden, rows.y, feature_names=["output of unit 1", "output of unit 2"], ax=after)
    head(after, "What the output unit sees", key=marks.class_key(["0", "1"]))
    yield DemoPicture("xor-hidden.png", figure)


def _draw_hidden_lines(ax: Axes, network: MultilayerPerceptron, rows: Dataset) -> None:
    box, key = Box.around(rows.X), marks.class_key(["0", "1"])
    marks.show_box(ax, box, ("x1", "x2"))
    marks.draw_rows(ax, rows.X, rows.y, 2)
    for unit, dashes in enumerate(("-", "--")):
        ends = box.segment(network.coefs_[0][:, unit], network.intercepts_[0][unit])
        (line,) = ax.plot(*ends.T, color=COLOURS[2 + unit], linestyle=dashes, linewidth=2.4)
        key.append((line, f"unit {unit + 1}"))
    head(ax, "The lines of the two hidden units", key=key)
