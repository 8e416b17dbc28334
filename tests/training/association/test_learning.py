import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logsumexp

from rosenblatt.kernels.association.choosing import SLOTS, CandidateTests, Derivatives, choose_tests
from rosenblatt.matrices import read_only
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.training.association.rule import StepSizes, UnitRule, count_firings, find_rates
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import UpdateSettings
from rosenblatt.training.scaling import Scaling
from rosenblatt.training.targets import Classes, Numbers
from tests.twins import firing_units, integer_tables, uniform

SQUARE_LENGTH = 400.0  # so long that no row is clipped


def plain_run(X, y, weights, fired, rates, gains, seed):
    """The rule on a matrix with a column for each feature, the bias and each unit. Return the averages."""
    is_numeric = y.dtype.kind == "f"
    n_classes, (n_groups, n_cells) = 2 if is_numeric else y.max() + 1, rates.shape
    inputs = np.c_[X, np.ones(len(X)), np.eye(n_cells)[fired].reshape(len(X), -1)]
    W, history = np.zeros((1 if n_classes == 2 else n_classes, inputs.shape[1])), []
    for gain in gains:
        line = min(gain / 9, 0.125) / SQUARE_LENGTH
        steps = np.r_[np.full(X.shape[1], line), line * SQUARE_LENGTH**0.5, gain * rates.ravel()]
        for x, label, weight in zip(inputs, y, weights, strict=True):
            if is_numeric:
                direction = weight * steps * x / 4
                history.append(W := W + direction * (label - W[0] @ x) / (1 + direction @ x))
                continue
            scores = np.r_[0, W @ x] if n_classes == 2 else W @ x
            probabilities, rivals = np.exp(scores - logsumexp(scores)), np.delete(range(n_classes), label)
            doubt = probabilities[rivals].sum()
            draw = uniform(seed, len(history)) / min(doubt / 0.25, 1)
            change = max(doubt, 0.25) * (draw < 1) * weight * steps * x
            if n_classes == 2:
                W[0] += change if label else -change
            else:
                W[label] += change / 2
                W[rivals[np.searchsorted(probabilities[rivals].cumsum()[:-1] / doubt, draw, "right")]] -= (
                    change / 2
                )
            history.append(W.copy())
    average = np.average(history, axis=0, weights=np.diff(np.arange(len(history) + 1) ** 1.5))
    width = X.shape[1]
    return average[:, :width], average[:, width], average[:, width + 1 :].T.reshape(n_groups, n_cells, -1)


@pytest.mark.parametrize("is_numeric", [False, True])
@given(integer_tables(most_classes=11), st.integers(0, 999), st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_rule_learns_the_weights_of_its_plain_twin(is_numeric, table, seed, form):
    (X, y), random = table, np.random.default_rng(seed)
    width, n_classes, shape = X.shape[1], y.max() + 1, (random.integers(1, 8), random.integers(1, 4))
    wiring = Wiring(random.integers(width, size=shape), random.normal(size=shape), np.zeros(width))
    target = Numbers(np.ones(1)) if is_numeric else Classes(np.ones(n_classes))
    y = random.normal(size=len(y)) if is_numeric else y.astype(np.int32)
    weights, fired, gains = random.uniform(0.5, 2, len(X)), firing_units(wiring, X), (0.5, 2.0, 4.0)
    counts, zeros = (
        count_firings(fired.astype(np.uint8), wiring.shape),
        Weights.zeros(target.n_scores, width),
    )
    inputs = Inputs(
        Scaling(np.zeros(width), np.ones(width)), np.arange(0), SQUARE_LENGTH, gathers_sparse=False
    )
    rule = UnitRule(
        inputs,
        UpdateSettings(1.0, 1, target, True, seed),
        Memory(zeros, zeros),
        StepSizes(),
        counts,
        wiring,
    )
    rows = rule.prepare(Block(form(X), y, weights))
    for rule.gain in gains:
        rule.sweep(rows.examples(), np.arange(len(X), dtype=np.uint32), at_once=5)
    line, tables = rule.memory().average, rule.tables()[1]
    expected = plain_run(X, y, weights, fired, find_rates(counts), gains, seed)
    for found, wanted in zip((line.coef, line.intercept, tables), expected, strict=True):
        assert_allclose(found, wanted, rtol=2e-3, atol=2e-5)
    scores = line.scores(X) + tables[np.arange(shape[0]), fired].sum(axis=1)
    assert_allclose(rule.scores(rows)[:, : scores.shape[1]], scores, atol=1e-4)


def test_a_typical_rows_units_take_their_whole_share_of_a_step():
    cells = np.minimum(np.random.default_rng(0).geometric(0.5, (500, 3)) - 1, 3).astype(np.uint8)
    rates = find_rates(count_firings(cells, (3, 4)))
    assert_allclose(rates[range(3), cells].sum(axis=1).mean(), 8 / 9, rtol=1e-6)
    assert (rates[:, 2] > rates[:, 0]).all()  # the rarer unit


def gain(cells, gradients, hessians, noise):
    gradient, hessian = np.bincount(cells, gradients), np.bincount(cells, hessians)
    return ((gradient**2 - noise * hessian) / (hessian + 1)).sum()


@given(st.integers(0, 2**16), st.integers(1, 200), st.integers(1, 8))
def test_each_chosen_test_is_the_best_of_those_drawn(seed, n_rows, depth):
    random, shape = np.random.default_rng(seed), (3, depth)
    bins = random.integers(256, size=(2, n_rows, SLOTS), dtype=np.uint8)
    limits = random.integers(255, size=(*shape, SLOTS)).astype(np.float32)
    limits[..., -1] = -1
    panels, slots = random.integers(2, size=shape), np.empty(shape, np.int64)
    gradients, hessians = random.normal(size=n_rows), random.random(n_rows)
    derivatives = Derivatives(np.float32(gradients), np.float32(hessians), np.empty(n_rows, np.uint8))
    choose_tests(
        CandidateTests(read_only(bins), panels, limits),
        derivatives,
        0.7,
        np.empty((128, 2, SLOTS), np.float32),
        slots,
    )
    for group in range(3):
        cells = np.zeros(n_rows, int)
        for level in range(depth):
            tried = 2 * cells + (bins[panels[group, level]] > limits[group, level]).T[:-1]
            worths = [gain(each, gradients, hessians, 0.7) for each in tried]
            assert worths[slots[group, level]] > max(worths) - 1e-3
            cells = tried[slots[group, level]]
        gradients -= (
            0.3 * hessians * (np.bincount(cells, gradients) / (np.bincount(cells, hessians) + 1))[cells]
        )
    assert_allclose(derivatives.gradients, gradients, atol=1e-4)
