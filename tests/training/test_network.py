import numpy as np
import pytest
from scipy import sparse

from rosenblatt.training.activations import ACTIVATIONS
from rosenblatt.training.network import losses
from rosenblatt.training.network.descent import Objective
from rosenblatt.training.network.layers import Network, count_parameters
from rosenblatt.training.solvers import SOLVERS

LOSSES = [
    (losses.cross_entropy, 1),
    (losses.cross_entropy, 3),
    (losses.squared_from_signs, 1),
    (losses.squared_from_signs, 3),
    (losses.squared, 2),
]


def problem(activation, loss, n_scores, hidden, n_rows=7):
    random = np.random.default_rng(0)
    sizes = [3, *hidden, n_scores]
    network = Network(sizes, ACTIVATIONS[activation], random.normal(size=count_parameters(sizes)))
    targets = random.integers(max(n_scores, 2), size=n_rows)
    if loss is losses.squared:
        targets = random.normal(size=(n_rows, n_scores))
    rows = random.normal(size=(n_rows, 3))
    return network, Objective(rows, targets, random.uniform(0.5, 2, n_rows), loss, penalty=0.3)


def finite_differences(network, objective, step=1e-6):
    slopes = []
    for place, value in enumerate(network.parameters.copy()):
        ends = []
        for moved in (value + step, value - step):
            network.parameters[place] = moved
            ends.append(objective.value(network))
        network.parameters[place] = value
        slopes.append((ends[0] - ends[1]) / (2 * step))
    return slopes


@pytest.mark.parametrize("hidden", [(), (4,), (4, 2)])
@pytest.mark.parametrize(("loss", "n_scores"), LOSSES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradient_matches_finite_differences(activation, loss, n_scores, hidden):
    network, objective = problem(activation, loss, n_scores, hidden)
    value, gradient = objective.value_and_gradient(network)
    assert value == pytest.approx(objective.value(network))
    np.testing.assert_allclose(gradient, finite_differences(network, objective), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_gradient_is_right_when_the_rows_go_through_in_parts(form):
    network, dense = problem("tanh", losses.cross_entropy, 3, (2,), n_rows=9000)
    objective = Objective(form(dense.rows), dense.targets, dense.row_weights, dense.loss, dense.penalty)
    gradient = objective.value_and_gradient(network)[1]
    np.testing.assert_allclose(gradient, finite_differences(network, dense), atol=1e-7)


@pytest.mark.parametrize("activation", ACTIVATIONS.values(), ids=ACTIVATIONS)
def test_slopes_match_finite_differences(activation):
    sums = np.array([-3, -0.4, 0.2, 5])
    expected = (activation(sums + 1e-6) - activation(sums - 1e-6)) / 2e-6
    np.testing.assert_allclose(activation.slope(sums), expected, atol=1e-8)


@pytest.mark.parametrize("scores", [[[1000.0], [1000.0]], [[0.0, 1000, -1000], [0.0, 1000, -1000]]])
def test_cross_entropy_is_exact_for_huge_scores(scores):
    assert losses.cross_entropy(np.array(scores), np.array([0, 1]))[0].tolist() == [1000, 0]


@pytest.mark.parametrize("name", SOLVERS)
def test_solvers_follow_their_textbook_formulas(name):
    solver, weights, expected = SOLVERS[name](0.05), np.ones(4), np.ones(4)
    velocity = mean = square = 0
    for t, gradient in enumerate(np.random.default_rng(0).normal(size=(150, 4)) * [1, 1e3, 1e-8, 0], 1):
        velocity = 0.9 * velocity + gradient
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        adam = mean / (1 - 0.9**t) / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)
        expected -= 0.05 * {"sgd": gradient, "momentum": velocity, "adam": adam}[name]
        solver.step(weights, gradient)
    np.testing.assert_allclose(weights, expected, rtol=1e-10)
