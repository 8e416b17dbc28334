import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt.kernels.base import formulas
from rosenblatt.kernels.gathering import FAR
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin import columns
from rosenblatt.training.margin.inputs import Inputs
from rosenblatt.training.scaling import Scaling
from tests.twins import integer_tables

LAYOUTS = st.sampled_from([np.array, np.float32, sparse.csr_array])


def block_of(matrix):
    return Block(matrix, np.zeros(matrix.shape[0], np.int32))


@given(integer_tables(most_features=150), LAYOUTS, st.booleans(), st.booleans(), st.sampled_from([0, 0.5, 1]))
def test_gathered_rows_match_numpy_and_keep_their_scores(table, layout, thin, whiten, share_filled):
    (X, y), random = table, np.random.default_rng(0)
    n_rows, width = X.shape
    is_filled = random.random(width) < share_filled
    filled, scaling = np.flatnonzero(is_filled), Scaling(is_filled * 0.5, random.uniform(0.5, 2, width))
    rows, weights = random.integers(0, n_rows, 9).astype(np.uint32), random.random(n_rows)
    expected, whitening = (X[rows] - scaling.centres) * scaling.factors, None
    if whiten and len(filled):
        whitening = np.float32(np.eye(len(filled)) + np.triu(random.normal(0, 0.05, (len(filled),) * 2)))
        expected[:, filled] = expected[:, filled] @ whitening
    inputs = Inputs(scaling, filled, float(width), thin, whitening)

    found = inputs.gather(Block(layout(X), y.astype(np.int32), weights), rows)
    assert_allclose(sparse.csr_array(found.matrix).toarray(), expected, atol=1e-4)
    assert_array_equal(found.labels, y[rows])
    clip_row_norm = np.minimum(FAR * width**0.5 / np.linalg.norm(expected, axis=1).clip(1e-9), 1)
    assert_allclose(found.weights, weights[rows] * clip_row_norm, rtol=1e-4)

    learned = Weights(random.normal(size=(2, width)), np.ones(2))
    assert_allclose(inputs.to_raw(learned).scores(X[rows]), expected @ learned.coef.T + 1, atol=1e-6)
    assert_allclose(inputs.to_learned(inputs.to_raw(learned)).coef, learned.coef, atol=1e-6)


@given(integer_tables(most_rows=30, most_features=8), LAYOUTS, st.sampled_from([0, 1000]))
def test_robust_statistics_are_those_of_the_clipped_columns(table, layout, offset):
    X = table[0] ** 5 + offset * (table[0] != 3)
    clipped = X.copy()
    for column in clipped.T:
        median = np.quantile(column, 0.5, method="higher")
        if len(deviations := abs(column - median)[column != median]):
            reach = formulas.WILD * np.quantile(deviations, columns.TYPICAL_SHARE, method="lower")
            column[:] = column.clip(median - reach, median + reach)
    stats = columns.robust_stats(block_of(layout(X)))
    assert_allclose(stats.means, clipped.mean(axis=0), atol=1e-9)
    assert_allclose(stats.variances, clipped.var(axis=0), atol=1e-6)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_a_value_that_the_sample_misses_is_scaled_like_the_rarest(layout):
    X = np.zeros((200_000, 40))
    X[np.arange(40) * 4999, np.arange(40)] = 1e9
    scaling = columns.robust_scaling(columns.robust_stats(block_of(layout(X))), centre=True, n_free_scores=1)
    assert_allclose(1e9 * scaling.factors, 2 * (4 * formulas.FEW_ROWS / len(X)) ** -0.25)
    assert not scaling.centres.any()
