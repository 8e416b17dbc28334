"""The right-hand side of a frame: the counters, and Δw added at the tip of w."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from rosenblatt.predictors.line import Weights
from rosenblatt.visual.animation.storyboard import Shot, rival_of
from rosenblatt.visual.drawing.canvas import number, shortened, vector
from rosenblatt.visual.drawing.fonts import as_typed
from rosenblatt.visual.drawing.palette import FAINT, INK, MUTED, PAPER, look
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.drawing.projection import Plane

LEFT = 0.665
OLD = "#a4aab5"
MOST_ENTRIES, MOST_CLASSES, DIGITS = 4, 5, 4
_LANE = 15  # pixels between arrows that would otherwise hide each other


class Caption(Text):
    """A line of text that shrinks to stay within its share `room` of the figure's width."""

    def __init__(
        self, figure: Figure, x: float, y: float, size: float, room: float = 1, **style: Any
    ) -> None:
        super().__init__(x, y, **{"color": INK, "in_layout": False, **style})
        self._size, self._room = size, room * figure.bbox.width
        self._ruler = cast(FigureCanvasAgg, figure.canvas).get_renderer()  # not that of a page being saved
        figure.add_artist(self)

    def say(self, words: str) -> None:
        if words != self.get_text():
            self.set(text=words, fontsize=self._size, **as_typed(words))
            while self._is_too_wide():
                self.set_fontsize(0.94 * float(self.get_fontsize()))

    def _is_too_wide(self) -> bool:
        """In a frame or in a PDF, whose letters are not fitted to pixels and can be a little wider."""
        width = self.get_window_extent(self._ruler).width
        if 0.9 * self._room < width <= self._room:
            points = text_to_path.get_text_width_height_descent(
                self.get_text(), self.get_fontproperties(), False
            )
            width = self._ruler.points_to_pixels(points[0])
        return width > self._room


def arrow(ax: Axes, width: float, colour: str = INK, **style: Any) -> FancyArrowPatch:
    style = {"arrowstyle": "-|>", "mutation_scale": 17, "shrinkA": 0, "shrinkB": 0, **style}
    patch = FancyArrowPatch((0, 0), (0, 0), linewidth=width, color=colour, joinstyle="miter", **style)
    ax.add_artist(patch)
    return patch


class Counters:
    def __init__(self, figure: Figure) -> None:
        self.captions = []
        for name, left, room in (("step", 0, 0.115), ("epoch", 0.125, 0.08), ("mistakes", 0.215, 0.11)):
            Caption(figure, LEFT + left, 0.865, 10, color=MUTED).say(name)
            self.captions.append(Caption(figure, LEFT + left, 0.815, 13, room, fontweight="bold"))

    def show(self, shot: Shot) -> None:
        for caption, count in zip(self.captions, shot.counters, strict=True):
            caption.say(f"{count:,}")


class Sidebar:
    def __init__(self, figure: Figure, title: str) -> None:
        self._counters = Counters(figure)
        self._ax = ax = figure.add_axes((LEFT, 0.335, 0.315, 0.45), xticks=[], yticks=[], facecolor=PAPER)
        ax.spines[:].set_color(FAINT)
        ax.set(xlim=np.array([-0.5, 0.5]) * ax.bbox.width, ylim=np.array([-0.47, 0.53]) * ax.bbox.height)
        Caption(figure, LEFT + 0.008, 0.752, 9, 0.3, color=MUTED).say(title)
        self.arrows = [arrow(ax, 3.6), arrow(ax, 3.2), arrow(ax, 2)]  # w, Δw, and the new w
        heights = (0.285, 0.14, 0.09)
        self._swatches = [
            Line2D([LEFT + 0.003, LEFT + 0.017], [y + 0.01] * 2, linewidth=3.5) for y in heights
        ]
        for swatch in self._swatches:
            figure.add_artist(swatch)
        self._sums = [Caption(figure, LEFT + 0.027, y, 10.5, 0.295) for y in heights]
        self._x, self._rule = (Caption(figure, LEFT + 0.027, y, 10.5, 0.295) for y in (0.237, 0.189))
        self.moving = [
            *self.arrows,
            *self._swatches,
            *self._sums,
            self._x,
            self._rule,
            *self._counters.captions,
        ]

    def show(self, shot: Shot, x: np.ndarray | None, plane: Plane, stretch: np.ndarray, colour: str) -> None:
        """`x` is the update's row. `stretch`, the plane's units per pixel, keeps sums and right angles."""
        self._x.say("" if x is None else _vector("x", x))
        self._rule.say(shot.rule)
        self._counters.show(shot)
        before, after = (shot.update.before, shot.update.after) if shot.update else (shot.weights,) * 2
        change = Weights(after.coef - before.coef, after.intercept - before.intercept)
        sums = _spelled("w", "b", before), _spelled("Δw", "Δb", change), _spelled("new w", "b", after)
        if plane.of_columns:
            vectors = np.array(
                [plane.restrict(each).coef[0] * stretch for each in (before, after, shot.weights)]
            )
        else:
            vectors = _flattened(np.vstack([before.coef, after.coef, shot.weights.coef]))
        spans = self._spans(np.array([np.zeros(2), *vectors]), shot.added)
        colours = OLD if shot.update else INK, colour, INK
        for i, shown in enumerate((True, shot.added > 0, shot.phase == "turn")):
            tail, tip = spans[i]
            self.arrows[i].set_positions(tuple(tail), tuple(tip))
            self.arrows[i].set(color=colours[i], visible=shown and np.hypot(*(tip - tail)) > 0.01)
            self._swatches[i].set(color=colours[i], visible=shown)
            self._sums[i].say(sums[i] if shown else "")

    def _spans(self, spots: np.ndarray, added: float) -> list[np.ndarray]:
        """The tail and tip of each arrow, in pixels, from the origin and the old, new and current w."""
        scale = 1.35 * (np.ptp(spots, axis=0) / self._ax.bbox.size).max() or 1.0
        zero, old, new, now = (spots - (spots.min(axis=0) + spots.max(axis=0)) / 2) / scale
        longest = max(old - zero, new - zero, key=np.linalg.norm)
        aside = np.array([-longest[1], longest[0]]) / (np.linalg.norm(longest) or 1)
        lean = (new - old) @ aside
        flat = added > 0 and abs(lean) < _LANE / 2
        lane = _LANE * aside if flat else np.zeros(2)
        return [
            np.array([zero, old]),
            np.array([old, old + added * (new - old)]) + lane,
            np.array([zero, now]) - lane,
        ]


class Scoreboard:
    """For many classes: each one's weights, and its score for the row. Those that change always show."""

    def __init__(self, figure: Figure, points: Points) -> None:
        self._counters, self._points = Counters(figure), points
        self._x = Caption(figure, LEFT, 0.735, 11, 0.32)
        heights = 0.65 - 0.115 * np.arange(min(len(points.class_names), MOST_CLASSES))
        self._lines = [
            (
                Caption(figure, LEFT, y, 11.5, 0.32, fontweight="bold"),
                Caption(figure, LEFT, y - 0.045, 10.5, 0.32),
            )
            for y in heights
        ]
        self.moving = [*self._counters.captions, self._x, *(own for pair in self._lines for own in pair)]

    def show(self, shot: Shot, x: np.ndarray | None, *_: Any) -> None:
        self._counters.show(shot)
        self._x.say("" if x is None else _vector("x", x))
        names, weights, moves = shortened(self._points.class_names, 20), shot.weights, {}
        if update := shot.update:
            label, weights = (
                int(self._points.labels[update.row]),
                update.after if shot.phase == "turn" else update.before,
            )
            moves = {label: "add the row", rival_of(update, label): "subtract the row"}
        shown = sorted(list(dict.fromkeys([*moves, *range(len(names))]))[: len(self._lines)])
        for k, (title, sums) in zip(shown, self._lines, strict=True):
            score = "" if x is None else f": s = {number(weights.coef[k] @ x + weights.intercept[k], DIGITS)}"
            title.say(names[k] + score + (f"  ← {moves[k]}" if k in moves and shot.phase == "add" else ""))
            title.set_color(look(k).colour)
            sums.say(_spelled("w", "b", Weights(weights.coef[[k]], weights.intercept[[k]])))


def _flattened(vectors: np.ndarray) -> np.ndarray:
    """w before, after and in between, with true lengths and angles. The first points to the right."""
    lengths = np.linalg.norm(vectors, axis=1)
    along = vectors @ vectors[0] / lengths[0] if lengths[0] else lengths
    return np.c_[along, np.sqrt(np.maximum(lengths**2 - along**2, 0))]


def _spelled(name: str, bias: str, weights: Weights) -> str:
    return f"{_vector(name, weights.coef[0])},  {bias} = {number(weights.intercept[0], DIGITS)}"


def _vector(name: str, values: np.ndarray) -> str:
    if len(values) <= MOST_ENTRIES:
        return f"{name} = {vector(values, MOST_ENTRIES, DIGITS)}"
    return f"|{name}| = {number(float(np.linalg.norm(values)), DIGITS)}"
