"""Two clouds, a random start, and the line turning until it parts them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc

from rosenblatt.datasets import Dataset, make_clouds
from rosenblatt.demos import DemoPicture, Story
from rosenblatt.messages import counted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.predictors.line import Weights
from rosenblatt.separability import check_separability
from rosenblatt.visual import animate, plot_boundary, plot_history, plot_update
from rosenblatt.visual.boundary import draw_straight
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import draw_grid, head, label_axes, new_figure, number, styled, vector
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import INK, MUTED

_LETTER: dict[str, Any] = {"ha": "center", "va": "center", "color": INK, "fontsize": 13, "fontweight": "bold"}


def run() -> Story:
    clouds = make_clouds(40, margin=0.25, random_state=7)
    animation = animate(
        clouds, model=ClassicPerceptron(eta0=0.5, init="normal", init_scale=1, random_state=4)
    )
    model, recorder = animation.model, animation.recorder
    yield (
        f"Two clouds of {len(clouds.y) // 2} points each. The perceptron starts from random weights, w = "
        f"{vector(recorder.start.coef[0])} and b = {number(recorder.start.intercept[0])}, and visits the "
        "points in turn. A point on the wrong side is added to w if its class is 1, and subtracted if it is "
        "0."
    )
    yield DemoPicture("boundary-learning.gif", animation)
    figure = new_figure(8, 5)
    plot_update(recorder, clouds, ax=figure.add_subplot())
    yield DemoPicture("boundary-step.png", figure)

    proof = check_separability(*clouds, margin=True)
    yield (
        f"After {counted(recorder.n_updates, 'update')}, epoch {model.n_iter_} passes without a mistake, at "
        f"w = {vector(model.coef_[0])} and b = {number(model.intercept_[0])}. It had to: the clouds leave a "
        f"margin of {number(proof.margin or 0)}, and where there is a margin the rule converges from any "
        "start."
    )
    figure = new_figure(11, 4.6)
    left, right = figure.subplots(1, 2)
    plot_boundary(model, clouds, ax=left)
    plot_history(model, ax=right)
    yield DemoPicture("boundary-result.png", figure)

    yield (
        "Without a bias, the score is w·x = |w| |x| cos θ, where θ is the angle between the two. So the "
        "perceptron says 1 for exactly the points that lie within 90° of w."
    )
    w = ClassicPerceptron(fit_intercept=False).fit(*clouds).coef_[0]
    figure = new_figure(11, 4.6)
    left, right = figure.subplots(1, 2)
    _draw_cosines(styled(left), styled(right), clouds, w)
    yield DemoPicture("boundary-cosine.png", figure)


def _draw_cosines(plane: Axes, curve: Axes, clouds: Dataset, w: np.ndarray) -> None:
    X, y = clouds
    lengths, unit = np.linalg.norm(X, axis=1), w / np.linalg.norm(w)
    cosines = X @ unit / lengths
    angles = np.degrees(np.arccos(cosines))
    chosen = int(np.argmax(lengths * (abs(angles - 55) < 20)))

    box = Box(-1.1 * abs(X).max() * np.array([1.35, 1]), 1.1 * abs(X).max() * np.array([1.35, 1]))
    marks.show_box(plane, box, ("x1", "x2"))
    plane.set_aspect("equal")
    draw_straight(plane, box, Weights(w[None], np.zeros(1)))
    marks.draw_rows(plane, X, y, 2)
    for name, tip in (("w", 0.85 * lengths.max() * unit), ("x", X[chosen])):
        arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 2, "shrinkA": 0, "shrinkB": 5}
        plane.annotate("", tip, (0, 0), arrowprops=arrow, zorder=5)
        plane.annotate(name, tip, 15 * tip / np.linalg.norm(tip), textcoords="offset points", **_LETTER)
    first, second = sorted(np.degrees(np.arctan2(*each[::-1])) for each in (unit, X[chosen]))
    first, second = (first, second) if second - first < 180 else (second, first)
    plane.add_patch(Arc((0, 0), 3, 3, theta1=first, theta2=second, color=INK, linewidth=1.4, zorder=5))
    between = unit + X[chosen] / lengths[chosen]
    plane.annotate("θ", 1.75 * between / np.linalg.norm(between), **_LETTER)
    head(plane, "The angle between a point and w", key=marks.class_key(["0", "1"]))

    sweep = np.linspace(0, 180)
    curve.plot(sweep, np.cos(np.radians(sweep)), color=MUTED, linewidth=1)
    curve.axvline(90, color=INK, linewidth=1.8)
    marks.draw_rows(curve, np.c_[angles, cosines], y, 2)
    marks.draw_rings(curve, np.c_[angles, cosines][[chosen]], len(y))
    curve.annotate("x", (angles[chosen], cosines[chosen]), (14, 14), textcoords="offset points", **_LETTER)
    curve.set_xticks(range(0, 181, 45), [f"{angle}°" for angle in range(0, 181, 45)])
    label_axes(curve, "θ", "cos θ = score / (|w| |x|)")
    draw_grid(curve)
    head(curve, "The score changes sign at 90°", key=marks.class_key(["0", "1"]))
