import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt.predictors.line import Weights
from rosenblatt.training.scaling import ColumnStats
from tests.twins import integer_tables

LAYOUTS = st.sampled_from([np.array, sparse.csr_array])


@given(integer_tables(), LAYOUTS, st.sampled_from([0, 1.7e9]))
def test_statistics_of_merged_batches_match_numpy(table, layout, offset):
    X = table[0] + offset
    stats = ColumnStats.of(layout(X[:1])).merged(ColumnStats.of(layout(X[1:])))
    assert_allclose(stats.means - offset, table[0].mean(axis=0), atol=1e-6)
    assert_allclose(stats.variances, table[0].var(axis=0), atol=1e-5)
    assert_array_equal([stats.lows, stats.highs, stats.non_zero], [X.min(0), X.max(0), (X != 0).sum(0)])


@given(integer_tables(), LAYOUTS, st.booleans())
def test_scaled_rows_and_folded_weights_give_the_same_scores(table, layout, centre):
    X = table[0]
    stats = ColumnStats.of(layout(X))
    scaling = stats.scaling(standardize=True, centre=centre)
    scaled = sparse.csr_array(scaling.apply(layout(X), np.float64)).toarray()
    assert_allclose(scaled, (X - scaling.centres) * scaling.factors)
    assert stats.mean_square_length(scaling) == pytest.approx((scaled**2).sum(axis=1).mean())
    weights = Weights(np.arange(X.shape[1])[None] - 3.0, np.array([2.0]))
    assert_allclose(scaling.to_raw(weights).scores(layout(X)), scaled @ weights.coef.T + 2, atol=1e-9)
    assert_allclose(scaling.to_scaled(scaling.to_raw(weights)).intercept, 2)


def test_a_rare_value_is_not_blown_up_and_its_column_stays_sparse():
    X = sparse.csr_array(([5.0], ([7], [0])), shape=(10_000, 1))
    scaled = ColumnStats.of(X).scaling(standardize=True, centre=True).apply(X, np.float64)
    assert scaled.data.tolist() == [8]
