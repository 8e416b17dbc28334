"""Draw shots: the rows and the line on the left, and beside them the addition that moves it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rosenblatt.predictors.line import Weights
from rosenblatt.training.recording import Recorder
from rosenblatt.visual import narration
from rosenblatt.visual.animation.camera import Camera
from rosenblatt.visual.animation.sidebar import LEFT, Caption, Scoreboard, Sidebar, arrow
from rosenblatt.visual.animation.storyboard import Shot
from rosenblatt.visual.drawing import marks
from rosenblatt.visual.drawing.canvas import head, new_figure, styled
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import INK, MUTED, ON_LIGHT, look
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.drawing.projection import Plane
from rosenblatt.visual.narration import RuleSettings

SIZE = (9.6, 5.4)
_TURNING = "The view turns with w, so that the line is always the true one."
_FLATTENED = "A flattened view, so its regions are rough. Rings mark the rows that are really wrong."
_OLD_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 1.4, "linestyle": "--"}
_NOWHERE = np.empty((0, 2))


class Stage:
    """One figure, of which each shot redraws only the parts that move."""

    def __init__(self, points: Points, shots: Sequence[Shot], model: Any, recorder: Recorder) -> None:
        self._drawn = points.sample(keep=[shot.update.row for shot in shots if shot.update])
        self._points, self._model, self._recorder = points.take(self._drawn), model, recorder
        self._has_one_line = len(points.class_names) == 2
        self._camera = Camera(self._points, shots)
        self.figure = new_figure(*SIZE)
        self.ax = styled(self.figure.add_subplot())
        plane = self._camera.plane(shots[0])
        notes = (
            narration.thinning_note(recorder, recorder.updates),
            (narration.pivot_note(points, model) if plane.of_columns else _TURNING)
            if self._has_one_line
            else _FLATTENED * (not plane.of_columns),
            marks.sample_note(len(self._drawn), len(points)),
        )
        true_angles = self._lay_out(plane, " ".join(notes))
        raw_steps = not RuleSettings.of(model).standardize
        self._shows_row_vector = true_angles and raw_steps and self._camera.box.holds(np.zeros(2))
        self._headline = Caption(self.figure, 0.016, 0.94, 15, 0.97, fontweight="bold")
        self._remark = Caption(self.figure, 0.016, 0.022, 11, 0.97, gid="remark")
        seen = ", stretched like the axes" if plane.of_columns else ", in the plane of w and Δw"
        title = "The weights" + ("" if true_angles else seen)
        self.sidebar: Any = (
            Sidebar(self.figure, title) if self._has_one_line else Scoreboard(self.figure, points)
        )
        self._moving = [*self._add_marks(plane), *self.sidebar.moving, self._headline, self._remark]
        self._canvas = cast(FigureCanvasAgg, self.figure.canvas)
        self._words: list[str] = []
        self._captioned: Any = None  # the backdrop, with those words on it

    @cached_property
    def _backdrop(self) -> Any:
        """The pixels of all that stands still."""
        for artist in self._moving:
            artist.set_animated(True)
        self._canvas.draw()
        for artist in self._moving:
            artist.set_animated(False)
        return self._canvas.copy_from_bbox(self.figure.bbox)

    def _lay_out(self, plane: Plane, note: str) -> bool:
        """Fix the place and limits of the axes. Say whether they have one scale."""
        marks.show_box(self.ax, self._camera.box, plane.labels)
        layout: Any = self.figure.get_layout_engine()
        layout.set(rect=(0.005, 0.05, LEFT - 0.025, 0.86))
        layout.execute(self.figure)
        old = [(Line2D([], [], **_OLD_LINE), "old line")] if plane.of_columns else []
        head(self.ax, "", note, [*marks.class_key(self._points.class_names), *old])
        layout.execute(self.figure)
        self.figure.set_layout_engine("none")
        equal = self._camera.equalise(np.array(self.ax.bbox.size))
        marks.show_box(self.ax, self._camera.box, plane.labels)
        return equal

    def _add_marks(self, plane: Plane) -> list[Artist]:
        ax, still = self.ax, self.ax.get_children()
        self._regions = marks.draw_regions(ax, [_NOWHERE] * len(self._points.class_names))
        self._rows = marks.draw_rows(ax, plane.xy, self._points.labels, len(self._points.class_names))
        (self._old_line,) = ax.plot([], [], zorder=1, **_OLD_LINE)
        (self._line,) = ax.plot([], [], color=INK, linewidth=2.2, zorder=3.5, gid="boundary")
        self._rings = marks.draw_rings(ax, _NOWHERE, len(self._drawn))
        self._row_vector = arrow(ax, 2.4, zorder=3.6, shrinkB=12)
        size = max(np.sqrt(marks.marker_area(len(self._drawn))), 9)
        (self._halo,) = ax.plot([], [], "o", ms=2.2 * size, mfc="none", mec=INK, mew=2.2, zorder=7, gid="row")
        (self._row,) = ax.plot([], [], ls="", color=INK, mec="white", ms=size + 3, zorder=8)
        self._normal = marks.Normal((0, 0), np.ones(2), ON_LIGHT)
        ax.add_artist(self._normal)
        return [each for each in ax.get_children() if each not in still]

    def draw(self, shot: Shot) -> np.ndarray:
        """The frame, as rows of RGB pixels."""
        self.pose(shot)
        self._draw_captions()
        for artist in sorted(self._moving, key=Artist.get_zorder):
            if not isinstance(artist, Caption):
                self.figure.draw_artist(artist)
        return np.asarray(self._canvas.buffer_rgba())[..., :3].copy()

    def _draw_captions(self) -> None:
        """Letters are slow to draw, and stay the same while the line turns, so their pixels are kept."""
        captions = [artist for artist in self._moving if isinstance(artist, Caption)]
        words = [caption.get_text() for caption in captions]
        if words == self._words:
            self._canvas.restore_region(self._captioned)
            return
        self._canvas.restore_region(self._backdrop)
        for caption in captions:
            self.figure.draw_artist(caption)
        self._words, self._captioned = words, self._canvas.copy_from_bbox(self.figure.bbox)

    def pose(self, shot: Shot) -> Figure:
        """The figure, with everything in its place for this shot."""
        plane = self._camera.plane(shot)
        place = int(np.searchsorted(self._drawn, shot.update.row)) if shot.update else None
        self._place_rows(shot, plane, place)
        self._place_lines(shot, plane)
        self._headline.say(shot.headline)
        self._remark.say(self._remark_on(shot, plane))
        x = None if place is None else self._points.row(place)
        stretch = self._camera.box.size / self.ax.bbox.size
        self.sidebar.show(shot, x, plane, stretch, str(self._row.get_color()))
        return self.figure

    def _remark_on(self, shot: Shot, plane: Plane) -> str:
        """How the rows stand, and whatever would be puzzling about the line."""
        update, box, line = shot.update, self._camera.box, plane.restrict(shot.weights)
        puzzle = (
            narration.absence_note(shot.weights, line, box, self._points.class_names)
            if self._has_one_line
            else ""
        )
        if update is None:
            cycle = str(self._recorder.cycle or "") if shot.phase == "end" else ""
            count = cycle or f"At the {shot.phase}: {self._standing(shot)}."
        elif shot.phase != "turn":
            count = f"Before update {update.number:,}: {self._standing(shot)}."
        else:
            count = f"After update {update.number:,}: {self._standing(replace(shot, weights=update.after))}."
            if self._has_one_line and plane.of_columns and not puzzle:
                old, new = plane.restrict(update.before), plane.restrict(update.after)
                puzzle = narration.stillness_note(old, new, box)
        return f"{count} {puzzle}".strip()

    def _standing(self, shot: Shot) -> narration.Standing:
        # A tie is a mistake only in training. The result is judged as it predicts, like its headline.
        judge = None if shot.phase == "end" and narration.ties_are_mistakes(self._model) else self._model
        return narration.Standing.of(shot.weights.scores(self._points.matrix), self._points.labels, judge)

    def _place_rows(self, shot: Shot, plane: Plane, place: int | None) -> None:
        points, chosen, ringed = self._points, _NOWHERE, _NOWHERE
        for position, rows in enumerate(self._rows):
            rows.set_offsets(plane.xy[points.labels == position])
        if place is not None:
            chosen = plane.xy[[place]]
            colour, marker = look(int(points.labels[place]))
            self._row.set(color=colour, marker=marker)
            self._row_vector.set_positions((0, 0), tuple(chosen[0]))
            self._row_vector.set_color(colour)
        if shot.phase == "end" or not (self._has_one_line or plane.of_columns):
            ringed = plane.xy[self._standing(shot).mistaken]
        self._row_vector.set_visible(self._shows_row_vector and shot.added > 0 and bool(chosen.any()))
        self._row.set_data(chosen.T)
        self._halo.set_data(chosen.T)
        self._rings.set(offsets=ringed, **marks.ring_style(len(ringed)))

    def _place_lines(self, shot: Shot, plane: Plane) -> None:
        box, line = self._camera.box, plane.restrict(shot.weights)
        normal = line.coef[0]
        self._regions.set_verts(box.regions(line))
        ends = box.segment(normal, line.intercept[0]) if self._has_one_line else _NOWHERE
        self._line.set_data(_borders(box, line).T)
        self._normal.set_visible(bool(len(ends)))
        if len(ends):
            # Near an end, where rows are few, and always the same end, so that it does not jump.
            near, far = ends[np.argsort(ends @ [-normal[1], normal[0]])]
            self._normal.xy = marks.foot_within(self.ax, near + 0.17 * (far - near), normal)
            self._normal.normal = normal
        # In a view that turns, the old line would no longer be the true one.
        self._old_line.set_visible(shot.phase == "turn" and plane.of_columns)
        if shot.update:
            self._old_line.set_data(_borders(box, plane.restrict(shot.update.before)).T)


def _borders(box: Box, weights: Weights) -> np.ndarray:
    """The ends of the segments, with NaN between one and the next."""
    if len(weights.coef) == 1:
        return box.segment(weights.coef[0], weights.intercept[0])
    return np.vstack([_NOWHERE, *(np.r_[ends, [[np.nan] * 2]] for ends in box.borders(weights))])
