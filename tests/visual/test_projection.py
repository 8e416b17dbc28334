import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy import sparse

from rosenblatt.predictors.line import Weights
from rosenblatt.scores import winners
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.palette import look
from rosenblatt.visual.drawing.points import Points
from rosenblatt.visual.drawing.projection import remaining_direction, score_plane, turning_plane

seeds = st.integers(0, 10_000)


def points_of(X):
    return Points(X, np.arange(X.shape[0]) % 2, [f"c{j}" for j in range(X.shape[1])], ["a", "b"])


def drawn_scores(plane, weights):
    line = plane.restrict(weights)
    return plane.xy @ line.coef[0] + line.intercept[0]


@given(seeds, st.integers(3, 40), st.sampled_from([np.asarray, sparse.csr_matrix]))
def test_planes_give_every_row_its_true_score(seed, width, layout):
    random = np.random.default_rng(seed)
    units = 10.0 ** random.integers(-3, 5, width)
    X = (random.normal(size=(25, width)) + 50) * units
    final, current = (
        Weights(random.normal(size=(1, width)) / units, random.normal(size=1)) for _ in range(2)
    )
    points, last, now = points_of(layout(X)), final.scores(X)[:, 0], current.scores(X)[:, 0]
    np.testing.assert_allclose(drawn_scores(score_plane(points, last), final), last, atol=1e-6)
    turning = turning_plane(points, last, now)
    np.testing.assert_allclose(drawn_scores(turning, final), last, atol=1e-6)
    np.testing.assert_allclose(drawn_scores(turning, current), now, atol=1e-6)


def test_the_remaining_direction_is_the_first_principal_component_of_the_residuals():
    random = np.random.default_rng(0)
    X = random.uniform(size=(200, 3)) @ random.normal(size=(3, 6)) * [1, 1000, 1, 0.01, 1, 1] + 1e4
    scores = X @ random.normal(size=6)
    standard, line = (X - X.mean(axis=0)) / X.std(axis=0), np.c_[np.ones(200), scores]
    expected = np.linalg.svd(standard - line @ np.linalg.lstsq(line, standard)[0])[0][:, 0]
    assert abs(np.corrcoef(remaining_direction(points_of(X), scores), expected)[0, 1]) == pytest.approx(1)


@given(seeds, st.sampled_from([1, 3, 5]))
def test_each_spot_lies_in_the_region_of_its_predicted_class_alone(seed, n_scores):
    random = np.random.default_rng(seed)
    # Small integers make for zero weights, parallel lines and classes that tie everywhere.
    weights = Weights(random.integers(-1, 2, (n_scores, 2)) * 1.0, random.integers(-1, 2, n_scores) * 1.0)
    spots = random.uniform(-2, 2, (50, 2))
    regions = Box(np.array([-2.0, -2]), np.array([2.0, 2])).regions(weights)
    inside = np.array([Path(region).contains_points(spots) for region in regions])
    is_all_a_tie = n_scores == 1 and not weights.scores(spots).any()  # which is neither class's side
    assert (inside.sum(axis=0) == (0 if is_all_a_tie else 1)).all()
    assert inside.argmax(axis=0).tolist() == winners(weights.scores(spots)).tolist()


def test_rare_words_do_not_flatten_the_picture():
    random = np.random.default_rng(0)
    X = np.c_[random.random((500, 10)) < 0.3, np.zeros((500, 60))]
    X[0, 10:25] = 1
    assert abs(remaining_direction(points_of(sparse.csr_matrix(X)), X[:, 0])).max() < 5


def test_a_sample_keeps_rare_classes_and_chosen_rows():
    labels = np.zeros(100_000, int)
    labels[[5, 77_777]] = 1
    rows = Points(np.zeros((100_000, 1)), labels, ["x"], ["a", "b"]).sample(500, keep=[42])
    assert {5, 42, 77_777} <= set(rows) and len(rows) <= 503


def test_classes_differ_in_both_colour_and_shape():
    colours, markers = zip(*map(look, range(10)), strict=True)
    assert len(set(colours)) == len(set(markers)) == 10


def test_the_projection_and_the_palette_need_no_matplotlib():
    code = "import sys; from rosenblatt.visual.drawing import palette, projection"
    code += "; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
