"""Activations, solvers going downhill, a network as it learns, and a curve fitted ever better."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rosenblatt.datasets import Dataset, example
from rosenblatt.demos import DemoPicture, Story
from rosenblatt.demos.film import Film
from rosenblatt.models.multilayer import MultilayerPerceptron
from rosenblatt.models.regressors.multilayer import MultilayerRegressor
from rosenblatt.training.activations import ACTIVATIONS, Activation
from rosenblatt.training.network import losses
from rosenblatt.training.network.descent import Monitor, Objective, run_lbfgs
from rosenblatt.training.network.layers import Network
from rosenblatt.training.progress import Progress
from rosenblatt.training.solvers import SOLVERS
from rosenblatt.visual import plot_boundary
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import draw_grid, head, label_axes, new_figure, number, share, styled
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import COLOURS, FAINT, INK, MUTED, TINT
from rosenblatt.visual.network import NEGATIVE, POSITIVE, draw_network

STEPS = 100
START = (-1.0, -2.0)
RATES = {"sgd": 0.3, "momentum": 0.03, "adam": 0.4}
NAMES = {"sgd": "SGD", "momentum": "momentum", "adam": "Adam", "lbfgs": "L-BFGS", "relu": "ReLU"}


def run() -> Story:
    yield from _activations()
    yield from _solvers()
    yield from _network()
    yield from _curve()


def _activations() -> Story:
    yield (
        "The perceptron's step is flat, so it gives no hint of which way to move a weight. A hidden unit "
        "uses an activation with a slope, and backpropagation passes the error back through those slopes."
    )
    figure, sums = new_figure(12, 3.1), np.linspace(-4, 4, 801)
    shown = {"step": Activation(lambda sums: np.heaviside(sums, 0), np.zeros_like), **ACTIVATIONS}
    for ax, (name, activation) in zip(
        figure.subplots(1, len(shown), sharey=True), shown.items(), strict=True
    ):
        (output,) = styled(ax).plot(sums, activation(sums), color=COLOURS[0], linewidth=2.4)
        (slope,) = ax.plot(sums, activation.slope(sums), color=COLOURS[1], linewidth=2.4, linestyle="--")
        ax.set(ylim=(-1.2, 2.2), yticks=range(-1, 3))
        draw_grid(ax, "both")
        label_axes(ax, "weighted sum", "")
        head(ax, NAMES.get(name, name), key=[(output, "output"), (slope, "slope")])
    yield DemoPicture("gradient-activations.png", figure)


def _solvers() -> Story:
    """The models' own solvers, on a line y = wx + b. Rows off centre make the loss a slanting valley."""
    random = np.random.default_rng(0)
    x = random.normal(1.5, 0.8, (50, 1))
    objective = Objective(x, x + 1 + random.normal(0, 0.3, x.shape), np.ones(len(x)), losses.squared, 0.0)

    def loss_at(spot: Any) -> float:
        return objective.value(_line(spot))

    paths = {name: _descend(objective, name) for name in (*RATES, "lbfgs")}
    best = np.polyfit(x[:, 0], objective.targets[:, 0], 1)
    arrivals = []
    for name, path in paths.items():
        far = np.flatnonzero(np.linalg.norm(path - best, axis=1) > 0.2)[-1] + 1
        arrivals.append(f"{NAMES[name]} {f'from step {far}' if far < len(path) else 'not yet'}")
    yield (
        f"With two weights the loss can be drawn as a map. Four solvers take up to {STEPS} steps down it "
        "from one start, each with all the rows. They stay within 0.2 of the lowest point: "
        f"{', '.join(arrivals)}. The order of the first three depends on their learning rates. L-BFGS has "
        "none: it learns the curvature."
    )
    figure = new_figure(12, 3.9)
    axes = figure.subplots(1, 4, sharey=True)
    w, b = np.meshgrid(np.linspace(-1.5, 4, 50), np.linspace(-2.7, 2.8, 50))
    surface = np.apply_along_axis(loss_at, -1, np.dstack([w, b]))
    levels = loss_at(best) + np.linspace(0.15, 5.5, 14) ** 2
    for ax, name in zip(axes, paths, strict=True):
        styled(ax).contour(w, b, surface, levels, colors=FAINT, linewidths=1)
        (start,) = ax.plot(*START, "s", color=INK)
        (lowest,) = ax.plot(*best, "*", color=COLOURS[1], markersize=16, markeredgecolor=INK)
        ax.set(aspect="equal", autoscale_on=False)
        label_axes(ax, "weight w", "bias b" if name == "sgd" else "")
        title = NAMES[name] + (f", rate {RATES[name]}" if name in RATES else "")
        head(ax, title, key=[(start, "start"), (lowest, "lowest loss")])

    def draw(step: int) -> Iterator[Artist]:
        for ax, path in zip(axes, paths.values(), strict=True):
            so_far = path[: step + 1]
            yield from ax.plot(*so_far.T, "o-", color=COLOURS[0], linewidth=1.4, markersize=3.2)
            yield from ax.plot(*so_far[-1], "o", color=COLOURS[0], markersize=8, markeredgecolor="white")
            yield _caption(ax, f"step {len(so_far) - 1}, loss {number(loss_at(so_far[-1]), 2)}")

    # The early steps are the long ones.
    steps = [*range(20), *range(20, 50, 3), *range(50, STEPS + 1, 10)]
    yield DemoPicture("gradient-solvers.gif", Film(figure, steps, draw))


def _caption(ax: Axes, text: str) -> Artist:
    clear = {"facecolor": "white", "edgecolor": "none", "pad": 2}
    return ax.text(0.97, 0.97, text, transform=ax.transAxes, ha="right", va="top", color=INK, bbox=clear)


def _line(spot: Any) -> Network:
    return Network([1, 1], ACTIVATIONS["identity"], np.array(spot, float))


def _descend(objective: Objective, name: str) -> np.ndarray:
    network = _line(START)
    path = [network.parameters.copy()]
    if name == "lbfgs":
        monitor = Monitor(STEPS, 0.0, STEPS, None, lambda _: path.append(network.parameters.copy()))
        run_lbfgs(network, objective, monitor)
    else:
        solver = SOLVERS[name](RATES[name])
        for _ in range(STEPS):
            solver.step(network.parameters, objective.value_and_gradient(network)[1])
            path.append(network.parameters.copy())
    return np.array(path)


def _network() -> Story:
    moons = example("moons")
    model, parameters = MultilayerPerceptron(hidden_layer_sizes=(3,), activation="tanh"), []

    def keep(progress: Progress) -> None:
        if progress.stage is None:  # the others are trials
            parameters.append(model._parameters.copy())

    model.fit(*moons, callback=keep)
    stages = [copy.copy(model) for _ in parameters]
    for stage, own in zip(stages[:-1], parameters, strict=False):  # the last is the model that fit returned
        stage._parameters = own
    yield (
        f"Three tanh units are enough to get {share(model.score(*moons))} of two interlocking moons right, "
        f"after {model.n_iter_} epochs. Each draws a soft line, and the output unit weighs the three into a "
        "curve. While they act as one line, the loss rests on a plateau."
    )
    yield DemoPicture("gradient-learning.gif", _learning(stages, moons))
    figure = new_figure(11, 4.8)
    left, right = figure.subplots(1, 2)
    biases = [[f"bias\n{number(bias, 2)}" for bias in layer] for layer in model.intercepts_]
    draw_network(left, model.coefs_, [moons.feature_names, *biases])
    key = [
        (Line2D([], [], color=POSITIVE, linewidth=2.4), "positive"),
        (Line2D([], [], color=NEGATIVE, linewidth=2.4, linestyle=(0, (2.5, 1))), "negative"),
    ]
    head(left, "The learned weights", key=key)
    plot_boundary(model, moons, ax=right)
    yield DemoPicture("gradient-network.png", figure)


def _learning(stages: list[MultilayerPerceptron], rows: Dataset) -> Film:
    """The boundary and the hidden units' lines after each epoch, beside the loss."""
    figure, box, loss = new_figure(9.6, 4.4), Box.around(rows.X), stages[-1].history_["loss"]
    plane, curve = map(styled, figure.subplots(1, 2, width_ratios=(3, 2)))
    marks.show_box(plane, box, ("x1", "x2"))
    marks.draw_rows(plane, rows.X, rows.y, 2)
    dashed: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": "--"}
    key = [*marks.class_key(["0", "1"]), (Line2D([], [], **dashed), "a hidden unit's line")]
    head(plane, "Three tanh units learn the boundary", key=key)
    epochs = np.arange(1, len(loss) + 1)
    curve.set(xlim=(-0.02 * len(loss), 1.03 * len(loss)), ylim=(0, 1.08 * loss.max()))
    draw_grid(curve)
    label_axes(curve, "epoch", "loss")
    head(curve, "The loss")
    grid = np.meshgrid(*np.linspace(box.low, box.high, 90).T)

    def draw(epoch: int) -> Iterator[Artist]:
        model = stages[epoch - 1]
        scores = model.decision_function(np.dstack(grid).reshape(-1, 2)).reshape(grid[0].shape)
        yield plane.contourf(*grid, scores, [-np.inf, 0, np.inf], colors=COLOURS[:2], alpha=TINT)
        for weights, bias in zip(model.coefs_[0].T, model.intercepts_[0], strict=True):
            yield from plane.plot(*box.segment(weights, bias).T, **dashed)
        yield plane.contour(*grid, scores, [0], colors=INK, linewidths=2)
        yield from curve.plot(epochs[:epoch], loss[:epoch], "o-", color=COLOURS[0], lw=2, markevery=[-1])
        yield _caption(curve, f"epoch {epoch}: {share(model.score(*rows))} right")

    # Frames are evenly spaced along the curve of the loss, so that its sudden falls get many.
    along = np.hypot(np.diff(loss, prepend=loss[0]) / np.ptp(loss), 1 / len(loss)).cumsum()
    shown = np.unique(np.searchsorted(along, np.linspace(0, along[-1], 44))) + 1
    return Film(figure, shown.tolist(), draw)


def _curve() -> Story:
    x = np.linspace(0, 5, 300)
    y = np.sin(x**2)
    figure, errors = new_figure(12, 3.5), []
    for ax, units in zip(figure.subplots(1, 4, sharey=True), (1, 3, 5, 12), strict=True):
        model = MultilayerRegressor(
            hidden_layer_sizes=(units,), activation="tanh", solver="lbfgs", alpha=1e-4
        )
        fitted = model.fit(x[:, None], y).predict(x[:, None])
        errors.append(f"{number(np.sqrt(np.mean((fitted - y) ** 2)), 2)} with {units}")
        (target,) = styled(ax).plot(x, y, color=MUTED, linewidth=5, alpha=0.35, solid_capstyle="butt")
        (found,) = ax.plot(x, fitted, color=COLOURS[0], linewidth=2)
        label_axes(ax, "x", "y" if units == 1 else "")
        head(ax, f"{units} hidden unit{'s' * (units > 1)}", key=[(target, "target"), (found, "network")])
    yield (
        "Each hidden unit adds one soft step, and enough steps can follow any continuous curve. On sin x², "
        f"the root mean squared error is {', '.join(errors)} units."
    )
    yield DemoPicture("gradient-curve.png", figure)
