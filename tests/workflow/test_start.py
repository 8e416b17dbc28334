from pathlib import Path

import numpy as np
import pytest

from rosenblatt import ClassicPerceptron, InputError, load
from rosenblatt.datasets import example
from rosenblatt.workflow import train
from rosenblatt.workflow.start import Start, replay_arguments
from rosenblatt.workflow.steps import step_table

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)


@pytest.mark.parametrize("flags", [["--start", "-3,0.5,2"], ["--start=−3, 0.5, 2", "--stream"]])
def test_the_command_starts_from_given_weights(command, flags):
    Path("and.csv").write_text("a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n")
    assert command("train", "and.csv", "--model", "classic", *flags, "-o", "m").status == 0
    found = load("m").estimator
    expected = ClassicPerceptron().fit(*example("and"), coef_init=[-3, 0.5], intercept_init=2)
    assert np.array_equal(found.mistakes_, expected.mistakes_)
    assert (found.coef_.tolist(), found.intercept_) == (expected.coef_.tolist(), expected.intercept_)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--model classic --start 1,2", '--start has 2 numbers, and needs 3: a weight for "x1", "x2", in'),
        ("--model classic --start 1:2:3", "with commas between them"),
        ("--model classic --start 1,nan,3", "finite numbers"),
        ("--start 1,2,3", "Add --model classic"),
    ],
)
def test_a_start_that_cannot_be_used_is_explained(command, flags, said):
    outcome = command("train", "example:and", *flags.split())
    assert outcome.status == 2 and said in outcome.err


def test_the_measured_fits_start_there_too():
    rows = {"x": np.linspace(-1, 1, 40) + 100, "y": [0] * 20 + [1] * 20}
    estimator = ClassicPerceptron(max_iter=1)
    assert train(rows, estimator).summary.holdout_accuracy == 0.5
    assert train(rows, estimator, start=[1, -100]).summary.holdout_accuracy == 1


def test_weights_follow_their_features_into_another_encoding():
    start = Start.of([1, 2, 3, 4], ["a", "b", "c"], 3).for_features(["c", "new", "a"])
    assert start.weights.tolist() == [[3, 0, 1, 4]] * 3
    with pytest.raises(InputError, match="2 lists of weights, for 3 classes"):
        Start.of([[1, 2], [3, 4]], ["a"], 3)


def test_a_fitted_model_is_replayed_from_its_own_start():
    model = ClassicPerceptron().fit(*example("and"), coef_init=[-3, 0.5], intercept_init=2)
    table = step_table("example:and", model=model)
    assert table.to_frame()["score"][0] == 2
    assert np.array_equal(table.model.coef_, model.coef_)
    assert step_table("example:and", model=model, start=[0, 0, 7]).to_frame()["score"][0] == 7
    assert step_table([[1], [-1]], [0, 1], model).to_frame()["score"][0] == 0


def test_a_replay_of_one_class_against_the_rest_takes_that_class_s_start():
    three = ClassicPerceptron().fit([[0], [1], [2]], ["a", "b", "c"], coef_init=[[1], [2], [3]])
    two = ClassicPerceptron().fit([[0], [1]], ["a", "b"], coef_init=[5])
    assert replay_arguments(three, None, ["x"], ["not b", "b"])["coef_init"] == 2
    assert replay_arguments(two, None, ["x"], ["b", "a"])["coef_init"] == -5
