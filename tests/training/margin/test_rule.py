import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax

from rosenblatt.kernels.margin import PATIENCE
from rosenblatt.predictors.line import Weights
from rosenblatt.scores import count_scores
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import MarginRule, UpdateSettings
from rosenblatt.training.scaling import Scaling
from rosenblatt.training.targets import Classes, Numbers
from tests import twins
from tests.twins import integer_tables


def plain_rule(start, n_classes, gain, square_length, seed=0):
    """A rule that takes the rows as they are."""
    width = start.coef.shape[1]
    inputs = Inputs(
        Scaling(np.zeros(width), np.ones(width)), np.arange(0), square_length, gathers_sparse=False
    )
    target = Classes(np.ones(n_classes)) if n_classes else Numbers(np.ones(1))
    return MarginRule(inputs, UpdateSettings(gain, 20, target, True, seed), Memory(start, start))


def stacked(weights):
    return np.c_[weights.coef, weights.intercept]


@given(
    integer_tables(most_classes=26, most_rows=30),
    st.sampled_from([None, 3.0]),
    st.sampled_from([np.array, sparse.csr_array]),
    st.integers(0, 2**32),
)
def test_the_kernel_matches_the_rule_in_plain_numpy(table, gain, layout, seed):
    (X, y), epochs = table, 3
    weights, square_length = 1.0 + np.arange(len(y)) % 2, (X**2).sum(axis=1).max() + 1
    rule = plain_rule(
        Weights.zeros(count_scores(y.max() + 1), X.shape[1]), y.max() + 1, gain, square_length, seed
    )
    examples = rule.prepare(Block(layout(X), y.astype(np.int32), weights)).examples()
    counts = np.zeros((epochs, 2), np.int64)
    epochs = rule.repeat(examples, np.arange(len(y), dtype=np.uint32)[None], counts)

    sizes = {"first_step": 1, "patience": np.inf, "bias_step": 1}
    if gain:
        sizes = {
            "first_step": gain / square_length,
            "patience": 20 * PATIENCE,
            "bias_step": square_length**0.5,
        }
    steps = twins.margin_steps(X, y, epochs, soft=bool(gain), weights=weights, seed=seed, **sizes)
    wrong, updated, states = zip(*steps, strict=True)
    average = np.average(states, axis=0, weights=np.diff(np.arange(len(states) + 1) ** 1.5))
    assert_allclose(stacked(rule.memory().last), states[-1], atol=1e-3)
    assert_allclose(stacked(rule.memory().average), average, atol=1e-3)
    assert_array_equal(counts[:epochs, 1], np.reshape(updated, (epochs, -1)).sum(axis=1))
    if not gain:  # sums of whole numbers are exact, so ties are too
        assert_array_equal(counts[:epochs, 0], np.reshape(wrong, (epochs, -1)).sum(axis=1))


@given(integer_tables(most_rows=30), st.sampled_from([np.array, sparse.csr_array]), st.integers(0, 999))
def test_the_kernel_matches_the_delta_rule_in_plain_numpy(table, layout, seed):
    X, y = table[0], np.random.default_rng(seed).standard_t(2, len(table[0]))
    weights, length = 1.0 + np.arange(len(y)) % 2, (X**2).sum(axis=1).max() + 1
    rule = plain_rule(Weights.zeros(1, X.shape[1]), None, 2.0, length)
    examples = rule.prepare(Block(layout(X), y, weights)).examples()
    rule.repeat(examples, np.arange(len(y), dtype=np.uint32)[None], np.zeros((3, 2), np.int64))

    w, squares, states = np.zeros(X.shape[1] + 1), 0, []
    for x, target, weight in 3 * list(zip(np.c_[X, np.ones(len(y))], y, weights, strict=True)):
        residual, direction = target - w @ x, np.r_[x[:-1], length**0.5]
        squares += min(residual**2, 25) * weight**2
        step = weight * 0.5 / length / np.sqrt(1 + squares / (20 * PATIENCE))
        states.append(w := w + step * direction * residual / (1 + step * direction @ x))
    average = np.average(states, axis=0, weights=np.diff(np.arange(len(states) + 1) ** 1.5))
    assert_allclose(stacked(rule.memory().last)[0], w, atol=1e-3)
    assert_allclose(stacked(rule.memory().average)[0], average, atol=1e-3)


@pytest.mark.parametrize("scores", [[-3.0], [0.4], [2.0], [3.0, 0.0, -1.0], [0.0, 1.0, 2.0, -1.0]])
def test_the_mean_update_is_the_gradient_of_the_log_loss(scores):
    n_classes, n_visits, gain = max(len(scores), 2), 200_000, 1e-7  # too small a step to move the scores
    rule = plain_rule(Weights(np.zeros((len(scores), 1)), np.array(scores)), n_classes, gain, 1.0)
    rule.state = rule.state._replace(patience=np.inf, bias_input=0.0)
    examples = rule.prepare(Block(np.ones((1, 1)), np.zeros(1, np.int32))).examples()
    rule.visit(examples, np.zeros(n_visits, np.uint32), n_visits)
    gradient = np.eye(n_classes)[0] - softmax([0, *scores] if n_classes == 2 else scores)
    assert_allclose(rule.weights().coef[:, 0] / gain / n_visits, gradient[-len(scores) :], rtol=0.04)
