import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import rosenblatt
from rosenblatt import AssociationRegressor, EnsembleRegressor, LinearRegressor, TableRegressor, TableWarning
from tests.models.test_nonlinear import ORDER_MATTERS

KINDS = [LinearRegressor, AssociationRegressor, EnsembleRegressor]
(X, Y), (NEW, NEW_Y) = (make_friedman1(600, 6, noise=1.0, random_state=seed) for seed in (0, 1))


def rmse(predictions, truth=NEW_Y):
    return np.sqrt(np.square(predictions - truth).mean())


@parametrize_with_checks(
    [kind() for kind in (*KINDS, TableRegressor)], expected_failed_checks=lambda _: ORDER_MATTERS
)
def test_estimator_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("layout", [np.asarray, np.float32, sparse.csr_array])
def test_the_line_is_that_of_least_squares_whatever_the_units(layout):
    units, weights = 10.0 ** np.arange(-3, 3), 1 + np.arange(600) % 3
    peer = LinearRegression().fit(X, Y, weights).predict(NEW)
    model = LinearRegressor().fit(layout(X * units), Y, weights)
    assert rmse(model.predict(NEW * units), peer) < 0.03 * Y.std()
    assert_allclose(model.predict(NEW * units), NEW * units @ model.coef_ + model.intercept_, rtol=1e-5)


@pytest.mark.filterwarnings("error")
def test_four_rows_on_a_line_are_fitted_exactly_and_quietly():
    model = LinearRegressor().fit([[1], [2], [3], [4]], [5, 7, 9, 11])
    assert_allclose(model.predict([[10]]), [23], rtol=1e-3)


def test_an_l1_penalty_zeroes_the_columns_that_the_lasso_does():
    rows, y = (X - X.mean(axis=0)) / X.std(axis=0), (Y - Y.mean()) / Y.std()
    found, peer = LinearRegressor(penalty="l1", alpha=0.1).fit(rows, y).coef_, Lasso(0.1).fit(rows, y).coef_
    assert_array_equal(found == 0, peer == 0)
    assert_allclose(found, peer, atol=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_the_targets_unit_does_not_matter(kind):
    plain = rmse(kind().fit(X, Y).predict(NEW))
    for factor, offset in [(1e-7, 0), (1e9, 1e12)]:
        found = (kind().fit(X, factor * Y + offset).predict(NEW) - offset) / factor
        assert rmse(found) == pytest.approx(plain, rel=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_a_few_wild_targets_do_no_harm(kind):
    with pytest.warns(TableWarning, match="3 rows with a wild target"):
        model = kind().fit(X, np.where(np.arange(600) % 200, Y, 100 * Y))
    assert rmse(model.predict(NEW)) < 1.1 * rmse(kind().fit(X, Y).predict(NEW))


@pytest.mark.filterwarnings("error")
def test_large_targets_that_a_column_explains_are_learned():
    wholesale = np.arange(600) % 100 == 0
    model = LinearRegressor().fit(np.c_[X, wholesale], Y + 5000 * wholesale)
    assert model.coef_[-1] == pytest.approx(5000, rel=0.05)


def test_the_units_and_the_ensemble_beat_the_line_on_a_curved_truth():
    line, units, ensemble = (rmse(kind().fit(X, Y).predict(NEW)) for kind in KINDS)
    assert line > 1.5 * max(units, ensemble)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_batches_come_near_one_fit_and_go_on_alike_from_a_file(kind, tmp_path):
    model = kind()
    for rows in np.split(np.tile(np.arange(600), 2), 12):
        model.partial_fit(X[rows], 1000 + Y[rows])
    assert rmse(model.predict(NEW) - 1000) < 1.25 * rmse(kind().fit(X, Y).predict(NEW))
    rosenblatt.save(model, tmp_path / "m")
    first, second = (own.partial_fit(NEW, 1000 + NEW_Y) for own in (model, rosenblatt.load(tmp_path / "m")))
    assert_array_equal(first.predict(X), second.predict(X))


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_target_is_predicted(kind):
    assert_allclose(kind().fit(X[:50], np.full(50, 7.5)).predict(NEW), 7.5)
