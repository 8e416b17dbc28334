from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from rosenblatt import ClassicPerceptron, matrices
from rosenblatt.datasets import make_clouds
from rosenblatt.training.linear import skipping

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)


def fit_both_ways(X, y, sample_weight=None, **parameters):
    """Require that skipping changes nothing. Return how many rows its kernel was given in each call."""
    with mock.patch.object(skipping, "run_epochs_inside", wraps=skipping.run_epochs_inside) as kernel:
        model = ClassicPerceptron(**parameters).fit(X, y, sample_weight)
    with mock.patch.object(skipping.Skipper, "suits", return_value=False):
        plain = ClassicPerceptron(**parameters).fit(X, y, sample_weight)
    assert_array_equal(model.coef_, plain.coef_)
    assert_array_equal(model.intercept_, plain.intercept_)
    assert_array_equal(model.history_, plain.history_)
    return [len(call.args[2]) for call in kernel.call_args_list]


@st.composite
def nearly_separable(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    n_features, n_classes = draw(st.integers(1, 10)), draw(st.sampled_from([2, 2, 3]))
    X = random.normal(size=(150, n_features)) * 4
    if draw(st.booleans()):
        X = X.round()  # ties
    X[random.random(150) < draw(st.sampled_from([0, 0.1]))] = 0
    y = (X @ random.normal(size=(n_features, n_classes)) + random.normal(size=n_classes)).argmax(axis=1)
    y[:n_classes] = range(n_classes)
    X *= 10.0 ** (random.integers(-4, 5, n_features) * draw(st.sampled_from([0, 0, 1])))
    return X * draw(st.sampled_from([1, 1, 1, 1e-22, 1e9])), y


def test_skipping_never_changes_a_weight_or_a_count():
    shares = []

    @settings(max_examples=200)
    @given(
        table=nearly_separable(),
        layout=st.sampled_from([np.float64, np.float32, sparse.csr_array]),
        radius=st.sampled_from([0.05, 0.5, 2]),
        parameters=st.fixed_dictionaries(
            {
                "ties": st.sampled_from(["negative", "positive", "mistake"]),
                "shuffle": st.booleans(),
                "fit_intercept": st.booleans(),
                "eta0": st.sampled_from([1, 0.1]),
            }
        ),
    )
    def check(table, layout, radius, parameters):
        X, y = table
        eager = {"LEAST_ROWS": 1, "LEAST_EPOCHS": 1, "MOST_SHARE": 1, "MOST_MISTAKE_SHARE": 100}
        with (
            mock.patch.multiple(skipping, FIRST_RADIUS=radius, **eager),
            mock.patch.object(matrices, "WORK_PER_CALL", 10_000),
        ):
            shares.append(min(fit_both_ways(layout(X), y, max_iter=40, **parameters), default=150) / 150)

    check()
    assert np.mean(np.array(shares) < 0.9) > 0.25, "too few of the examples skipped any rows"


@pytest.mark.parametrize("shuffle", [False, True])
def test_most_rows_are_skipped_late_in_a_separable_run(shuffle):
    X, y = make_clouds(20_000, 10, margin=0)
    visited = fit_both_ways(X, y, 1 + y, max_iter=400, shuffle=shuffle)
    assert visited[-1] < 0.15 * len(y)


def test_noisy_data_is_never_examined_for_skipping():
    X, y = make_clouds(20_000, 10, label_noise=0.05)
    with mock.patch.object(skipping, "fill_clearances") as examine:
        ClassicPerceptron(max_iter=300).fit(X, y)
    examine.assert_not_called()


def test_it_backs_off_where_most_rows_are_near_the_boundary():
    X, y = make_clouds(20_000, 2, margin=0)
    order = np.argsort(y)  # sorted rows make few mistakes, and a large offset makes each a large turn
    with mock.patch.object(skipping, "fill_clearances", wraps=skipping.fill_clearances) as examine:
        model = ClassicPerceptron(max_iter=2000).fit(X[order] + 1000, y[order])
    assert 1 <= examine.call_count <= np.log2(model.n_iter_)
