import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt import ClassicPerceptron, Perceptron, Recorder
from rosenblatt.datasets import example
from rosenblatt.predictors.line import Weights
from rosenblatt.training.linear import cycles
from rosenblatt.visual import narration
from rosenblatt.visual.drawing.geometry import Box
from rosenblatt.visual.drawing.points import read_points

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.errors.RareClassWarning"
)
SQUARE = Box(np.zeros(2), np.ones(2))


def line(*numbers):
    return Weights(np.array([numbers[:-1]], float), np.array(numbers[-1:], float))


def recorded(X, y, recorder=None, **settings):
    model = ClassicPerceptron(**settings).fit(X, y, recorder=(recorder := recorder or Recorder()))
    return model, recorder


def first_return(X, y, epochs):
    """The textbook rule, with a list of the weights that each epoch ended with."""
    w, ends, made = np.zeros(3), [(0, 0, 0)], [0]
    for epoch in range(1, epochs + 1):
        errors = []
        for x, label in zip(np.c_[X, np.ones(len(X))], y, strict=True):
            errors.append(label - (w @ x > 0))
            w = w + errors[-1] * x
        if not any(errors):
            return None
        made.append(made[-1] + np.count_nonzero(errors))
        if tuple(w) in ends:
            return cycles.Cycle(start := ends.index(tuple(w)), epoch, made[-1] - made[start])
        ends.append(tuple(w))
    return None


@given(seed=st.integers(0, 10**6))
def test_a_cycle_is_found_where_the_textbook_rule_first_returns(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(-2, 3, (6, 2)), np.r_[0, 1, random.integers(2, size=4)]
    assert recorded(X, y, Recorder(2), max_iter=20)[1].cycle == first_return(X, y, 20)


def test_a_late_cycle_is_found_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(cycles, "EPOCHS_IN_FULL", 0)
    finder, path = cycles.CycleFinder(line(0, 0)), [1, 2, 3, 4, *[5, 6, 7] * 4]
    found = [finder.after_epoch(epoch, epoch, line(w, 0)) for epoch, w in enumerate(path, 1)]
    assert next(filter(None, found)) == cycles.Cycle(8, 11, 3)


def test_shuffled_rows_promise_no_cycle():
    assert recorded(*example("xor"), shuffle=True, max_iter=50)[1].cycle is None


def test_a_recorder_can_leave_out_the_repeats():
    model, recorder = recorded(*example("xor"), Recorder(30, repeats=False), max_iter=50)
    assert recorder.n_updates == model.n_updates_
    assert "after epoch 3 they are as they were after epoch 2" in str(recorder.cycle)
    assert narration.thinning_note(recorder, recorder.updates) == (
        "The first 9 of the 197 updates are shown: the rest repeat them."
    )


@pytest.mark.parametrize(
    ("ties", "mistaken", "words", "rule"),
    [
        ("negative", [0, 1, 0, 1], "2 of 4 wrong, 1 by a tie, 1 right by a tie", "a tie predicts “no”"),
        ("positive", [1, 0, 0, 1], "2 of 4 wrong, 1 by a tie, 1 right by a tie", "a tie predicts “yes”"),
        ("mistake", [1, 1, 0, 1], "3 of 4 wrong, 2 by a tie", "a tie counts as a mistake"),
    ],
)
def test_a_tie_stands_as_the_rule_has_it(ties, mistaken, words, rule):
    model = ClassicPerceptron(ties=ties)
    standing = narration.Standing.of(np.c_[[0.0, 0, 2, -1]], np.array([0, 1, 1, 1]), model)
    assert (standing.tied.tolist(), standing.mistaken.tolist()) == ([1, 1, 0, 0], mistaken)
    assert (str(standing), narration.tie_rule(model, ["no", "yes"])) == (words, rule)


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ({"eta0": 0.1}, ["Δw = η·x, with η = 0.1", "Δw = −η·x, with η = 0.1"]),
        ({"eta0": 0.5, "class_weight": {1: 3}}, ["Δw = 3·η·x, with η = 0.5", "Δw = −η·x, with η = 0.5"]),
    ],
)
def test_the_step_is_given_in_terms_of_eta(settings, rules):
    X, y = example("and")
    model, recorder = recorded(X, y, **settings)
    assert [narration.step_rule(each, X[each.row], model) for each in recorder.updates[:2]] == rules


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (line(0, 0, -1), "No line while w = 0: every row scores −1."),
        (line(1, 0, 5), "The line is off the picture: every row is far on the side of “yes”."),
        (line(1, 0, -5), "The line is off the picture: every row is far on the side of “no”."),
        (line(1, 0, -0.5), ""),
    ],
)
def test_a_line_that_is_not_seen_is_explained(weights, words):
    assert narration.absence_note(weights, weights, SQUARE, ["no", "yes"]) == words


def test_a_line_that_seems_frozen_is_explained():
    def note(*numbers):
        return narration.stillness_note(line(100, 0, -50), line(*numbers), SQUARE)

    assert "sides swap" in note(-80, 0.1, 40) and "hardly turns" in note(180, 0.1, -90)
    assert note(100, 0, -60) == ""
    birds, clouds = (read_points(example(name)) for name in ("albatross-condor", "clouds"))
    assert "pivots near the origin" in narration.pivot_note(birds, ClassicPerceptron())
    assert narration.pivot_note(birds, Perceptron()) == ""
    assert narration.pivot_note(clouds, ClassicPerceptron()) == ""
