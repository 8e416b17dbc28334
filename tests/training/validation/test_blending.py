import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.optimize import minimize
from scipy.special import logsumexp

from rosenblatt.training.validation.blending import PRIOR_PRECISION, Validation


@given(st.integers(0, 2**16), st.sampled_from([1, 3]), st.floats(-2, 6), st.floats(-2, 6))
def test_the_blend_is_as_good_as_a_general_optimisers(seed, n_scores, first, second):
    random = np.random.default_rng(seed)
    labels, weights = random.integers(max(n_scores, 2), size=300), random.uniform(0.5, 1.5, 300)
    truth = (labels == np.arange(max(n_scores, 2))[-n_scores:, None]) - 0.5
    scores = np.array([signal * truth + 3 * random.normal(size=truth.shape) for signal in (first, second)])

    usual = np.array([0.8, 0.15])

    def objective(factors):
        mixed = np.tensordot(factors, scores, 1)
        mixed = np.vstack([np.zeros(300), mixed]) if n_scores == 1 else mixed
        losses = logsumexp(mixed, axis=0) - mixed[labels, range(300)]
        return weights @ losses + PRIOR_PRECISION / 2 * np.square(factors - usual).sum()

    factors, _ = Validation(labels, weights, usual).blend(scores)
    assert_array_equal(factors >= 0, True)
    assert objective(factors) < minimize(objective, [0.5, 0.5], bounds=[(0, None)] * 2).fun + 0.05
