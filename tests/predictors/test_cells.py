import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt.predictors import wiring as wiring_module
from rosenblatt.predictors.units import Units
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.training.association.sensors import between
from tests.twins import firing_units


@st.composite
def wired_rows(draw):
    """Values that often equal a threshold or are missing. The sizes reach every tail of the vector loops."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    n_rows, width = draw(st.sampled_from([1, 15, 17, 64, 65, 129, 300])), draw(st.integers(1, 6))
    shape, spread = (draw(st.integers(1, 41)), draw(st.integers(1, 8))), draw(st.sampled_from([2, 120]))
    X = random.integers(-spread, spread, (n_rows, width)).astype(float)
    X[random.random(X.shape) < 0.1] = np.nan
    thresholds = np.where(random.random(shape) < 0.1, np.nan, random.integers(-spread, spread, shape))
    return X, Wiring(random.integers(width, size=shape), thresholds, random.normal(size=width))


@given(wired_rows(), st.sampled_from([np.asarray, np.float32, sparse.csr_array]))
def test_the_firing_units_are_those_of_the_plain_tests(case, form):
    X, wiring = case
    rows = np.arange(len(X), dtype=np.uint32)[::-1]
    assert_array_equal(wiring.cells(form(X), rows, None)[:, : wiring.shape[0]], firing_units(wiring, X[rows]))


@given(wired_rows(), st.sampled_from([1, 3, 8, 9, 33, 41]))
def test_scores_are_the_sums_of_the_firing_units_weights(case, n_scores):
    X, wiring = case
    weights = np.random.default_rng(0).integers(-9, 9, (*wiring.shape, n_scores)).astype(np.float32)
    expected = weights[np.arange(len(weights)), firing_units(wiring, X)].sum(axis=1)
    assert_array_equal(
        Units(wiring, weights, np.ones(wiring.shape, int), np.zeros((2, X.shape[1]))).scores(X), expected
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_past_one_call_and_the_last_of_255_thresholds_are_tested(form):
    wiring = Wiring(np.zeros((85, 3), int), np.arange(255.0).reshape(85, 3), np.zeros(1))
    X = np.random.default_rng(0).uniform(-5, 260, (wiring_module.ROWS_PER_CALL + 70, 1))
    assert_array_equal(
        wiring.cells(form(X), np.arange(len(X), dtype=np.uint32), None)[:, :85], firing_units(wiring, X)
    )


@pytest.mark.parametrize(
    ("columns", "thresholds", "fault"),
    [
        ([[2]], [[0.0]], "tests a column that the model lacks"),
        ([[-1]], [[0.0]], "tests a column that the model lacks"),
        ([[0] * 9], [[0.0] * 9], "has 9 tests"),
        ([[0]], [[np.inf]], "not finite"),
        ([[0]] * 256, np.arange(256.0)[:, None], "more than 255 thresholds"),
    ],
)
def test_wiring_that_the_kernels_could_not_follow_is_refused(columns, thresholds, fault):
    with pytest.raises(ValueError, match=fault):
        Wiring(np.array(columns), np.array(thresholds), np.zeros(2))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_a_threshold_parts_its_two_neighbours(pair):
    low, high = np.sort(pair)[:, None]
    assert low <= between(low, high) < high


def test_thresholds_have_few_digits():
    assert_allclose(
        between(np.array([41, 3.1412, 5100.0]), np.array([42, 3.1987, 7300.0])), [41.5, 3.17, 6000]
    )
