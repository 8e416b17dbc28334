import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from rosenblatt.features import Widening
from rosenblatt.predictors.categories import OTHER, Categories, keys_of
from rosenblatt.predictors.units import Units
from rosenblatt.predictors.wiring import Wiring
from tests.twins import firing_units

FORMS = st.sampled_from([np.asarray, np.float32, sparse.csr_array])


@st.composite
def looked_up(draw):
    """A number and some categories as 0/1 columns, their `Categories`, and the statistics by a dict."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    sizes, n_rows = draw(st.lists(st.integers(1, 5), min_size=1, max_size=3)), draw(st.sampled_from([1, 70]))
    levels = np.array([random.integers(size + 1, size=n_rows) for size in sizes])
    ones = [own[:, None] == np.arange(1, size + 1) for own, size in zip(levels, sizes, strict=True)]
    X = np.column_stack([random.integers(-2, 3, n_rows), *ones]).astype(float)
    lookups, width = random.integers(len(sizes), size=(draw(st.integers(1, 4)), 2)), draw(st.integers(2, 4))
    known = {
        (number, *pair): random.integers(-4, 5, width) / 2
        for number in range(len(lookups))
        for pair in [*map(tuple, random.integers(6, size=(20, 2))), (OTHER, OTHER)]
    }
    categories = Categories(
        np.r_[0, np.arange(len(sizes)).repeat(sizes)],
        np.concatenate([[0], *(np.arange(1, size + 1) for size in sizes)]),
        lookups,
        keys_of(*np.array(sorted(known)).T),
        np.array([known[key] for key in sorted(known)], np.float32),
    )
    expected = [
        np.hstack([known.get((k, *row[pair]), known[k, OTHER, OTHER]) for k, pair in enumerate(lookups)])
        for row in levels.T
    ]
    return X, categories, np.array(expected), random


def wired(X, categories, random):
    shape = random.integers(1, 10), random.integers(1, 9)
    columns = random.integers(random.choice([0, X.shape[1]]), X.shape[1] + categories.n_columns, shape)
    return Wiring(columns, random.integers(-4, 5, shape) / 2, np.zeros(X.shape[1]), categories)


@given(looked_up(), FORMS)
def test_statistics_are_those_of_a_dict(case, form):
    X, categories, expected, _ = case
    assert_array_equal(categories.statistics(form(X)), expected)


@given(looked_up(), FORMS)
def test_units_test_statistics_as_further_columns_with_and_without_the_kernels(case, form):
    X, categories, statistics, random = case
    wiring, rows = wired(X, categories, random), np.arange(len(X), dtype=np.uint32)[::-1]
    fired = firing_units(
        Wiring(wiring.columns, wiring.thresholds, np.zeros(wiring.n_columns)), np.c_[X, statistics]
    )
    cells = wiring.cells(form(X), rows, wiring.statistics(form(X[rows])))
    assert_array_equal(cells[:, : wiring.shape[0]], fired[rows])
    weights = random.integers(-9, 9, (*wiring.shape, 3)).astype(np.float32)
    units = Units(wiring, weights, np.ones(wiring.shape, int), np.zeros((2, X.shape[1])))
    for compiled in (True, False):
        assert_array_equal(
            units.scores(form(X), compiled), weights[np.arange(len(weights)), fired].sum(axis=1)
        )


@given(looked_up())
def test_new_features_leave_the_units_firing_as_before(case):
    X, categories, _, random = case
    wider = Widening(np.sort(random.choice(X.shape[1] + 3, X.shape[1], replace=False)), X.shape[1] + 3)
    wiring, wide, rows = (
        wired(X, categories, random),
        wider.columns(X, 1.0),
        np.arange(len(X), dtype=np.uint32),
    )
    grown = wiring.widened(wider)
    assert_array_equal(
        grown.cells(wide, rows, grown.statistics(wide)), wiring.cells(X, rows, wiring.statistics(X))
    )
