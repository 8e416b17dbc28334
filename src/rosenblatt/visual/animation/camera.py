"""The plane in which each shot is seen, and one box that suits them all."""

from collections.abc import Sequence

import numpy as np

from rosenblatt.predictors.line import Weights
from rosenblatt.visual.animation.storyboard import Shot
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.drawing.projection import (
    Plane,
    column_plane,
    fitted_plane,
    remaining_direction,
    turning_plane,
    unexplained,
)
from rosenblatt.workflow.effects.permutation import centred

FARTHEST_LINE = 2.6  # from the middle of the rows, in their extent. Any further would leave them too small.
MOST_STRETCH = 4.0
_SCORE_AXES = "main direction of the final scores", "second direction"


class Camera:
    """Up to two columns are drawn as they are. With more, the view turns so that the line stays true.

    No view is true for many classes, so those get a fixed one, in which the final scores differ most.
    """

    def __init__(self, points: Points, shots: Sequence[Shot]) -> None:
        self._points = points
        self._fixed = column_plane(points) if len(points.feature_names) <= 2 else None
        if self._fixed is None and len(points.class_names) > 2:
            scores = centred(shots[-1].weights.scores(points.matrix))
            directions = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)[0][:, :2]
            self._fixed = fitted_plane(points, directions * np.sqrt(len(points)), _SCORE_AXES)
        self._views: dict[Shot, Weights] = {}
        if self._fixed is None:
            self._across = self._scores(shots[-1].weights)
            if not np.ptp(self._across):
                self._across = remaining_direction(points, self._across)
            # Weights with no direction of their own, such as the last, keep the view of their neighbours.
            guides = [unexplained(self._scores(shot.weights), self._across).any() for shot in shots]
            view = shots[int(np.argmax(guides))].weights
            for shot, guide in zip(shots, guides, strict=True):
                self._views[shot] = view = shot.weights if guide else view
        self.box = self._box(shots)

    def plane(self, shot: Shot) -> Plane:
        return self._fixed or turning_plane(self._points, self._across, self._scores(self._views[shot]))

    def equalise(self, pixels: np.ndarray) -> bool:
        """Give both axes one scale if the columns are of like size, for true angles. Say if it did."""
        scales = self.box.size / pixels
        if len(self._points.feature_names) != 2 or scales.max() > MOST_STRETCH * scales.min():
            return False
        reach = scales.max() * pixels / 2
        self.box = Box(self.box.centre - reach, self.box.centre + reach)
        return True

    def _scores(self, weights: Weights) -> np.ndarray:
        return self._points.matrix @ weights.coef[0].astype(float) + weights.intercept[0]

    def _box(self, shots: Sequence[Shot]) -> Box:
        """Around the rows, and wide enough for the lines that pass them by, as in raw units most do."""
        corners, lines = [], []
        for shot, following in zip(shots, [*shots[1:], None], strict=True):
            plane = self.plane(shot)
            corners += [*Box.around(plane.xy).corners]
            if len(shot.weights.coef) == 1 and (following is None or following.phase != "turn"):  # at rest
                lines.append(plane.restrict(shot.weights))
        rows = Box(np.min(corners, axis=0), np.max(corners, axis=0))
        for line in lines:
            normal, score = line.coef[0] * rows.size, line.coef[0] @ rows.centre + line.intercept[0]
            length = np.hypot(*normal)
            if abs(score) < FARTHEST_LINE * length:
                beyond = score / length + 0.1 * np.sign(score)
                corners.append(rows.centre - beyond * normal / length * rows.size)
        return Box(np.min(corners, axis=0), np.max(corners, axis=0))
