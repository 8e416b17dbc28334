import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from rosenblatt.predictors.categories import chosen_columns
from rosenblatt.training.ensemble.inputs import RampRows, choose_inputs

KINDS = {
    "normal": lambda z: z,
    "tail": lambda z: np.exp(8 * z),
    "timestamp": lambda z: 1.7e9 + np.rint(100 * z),
    "few": np.rint,
    "flag": lambda z: 1.0 * (z > 1),
    "mostly zero": lambda z: z * (z > 1.3),
    "gaps": lambda z: np.where(z < -0.5, np.nan, z),
    "only gaps vary": lambda z: np.where(z < 0, np.nan, 3.0),
    "empty": lambda z: z * np.nan,
    "constant": np.ones_like,
}


@given(
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5),
    st.sampled_from([20, 130, 500]),
    st.sampled_from([np.asarray, sparse.csr_array]),
    st.booleans(),
    st.integers(0, 2**16),
)
def test_products_are_those_of_the_inputs_less_their_means(kinds, n_rows, form, has_statistics, seed):
    random = np.random.default_rng(seed)
    matrix = form(np.column_stack([KINDS[kind](random.normal(size=n_rows)) for kind in kinds]))
    statistics = random.random((n_rows, 3), np.float32) if has_statistics else None
    inputs = choose_inputs(matrix, None, statistics, np.array([True, False, True] * has_statistics))
    assume(inputs is not None)
    plain = inputs.of(chosen_columns(matrix, statistics, inputs.columns))
    rows, some = RampRows.of(inputs, matrix, statistics), random.integers(n_rows, size=17)
    assert_allclose(rows.means, plain.mean(axis=0), atol=1e-4)
    centred, width = (plain - plain.mean(axis=0))[some], random.choice([1, 5, 128])
    weights, errors = (random.normal(size=(n, width)).astype(np.float32) for n in (len(inputs), len(some)))
    assert_allclose(rows[some] @ weights, centred @ weights, atol=1e-3)
    assert_allclose(rows[some].T @ errors, centred.T @ errors, atol=1e-3)
