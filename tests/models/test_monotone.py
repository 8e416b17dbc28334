"""No input makes a constrained model move the wrong way."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear

import rosenblatt
from rosenblatt import AssociationPerceptron, AssociationRegressor, InputError, LinearRegressor, Perceptron
from rosenblatt.kernels.association.monotone import pool_violators
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.training.association.monotone import in_order

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KINDS = [Perceptron, AssociationPerceptron, LinearRegressor, AssociationRegressor]
SWEEP = np.r_[-1e9, -50, np.linspace(-4, 4, 81), 50, 1e9]


def wavy(n_rows, random):
    """The truth rises and falls with each column, so it pulls against any constraint."""
    X = random.normal(size=(n_rows, 4)) @ (np.eye(4) + random.normal(0, 0.3, (4, 4)))
    return X, np.sin(X * random.uniform(1, 3, 4)).sum(axis=1) + X @ random.normal(size=4) + X[:, 0] * X[:, 1]


def assert_monotone(model, directions, rows):
    for column in np.flatnonzero(directions):
        swept = np.repeat(rows, len(SWEEP), axis=0)
        swept[:, column] = np.tile(SWEEP, len(rows))
        assert (directions[column] * np.diff(model.row_scores(swept).reshape(len(rows), -1)) >= 0).all()


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=12)
@given(
    st.lists(st.sampled_from([1, -1, 0]), min_size=4, max_size=4).filter(any),
    st.sampled_from([12, 200, 1500]),
    st.integers(0, 2**16),
)
def test_an_estimator_is_monotone_after_a_fit_and_after_each_batch(kind, directions, n_rows, seed):
    random = np.random.default_rng(seed)

    def rows(count):
        X, y = wavy(count, random)
        if kind in (AssociationPerceptron, AssociationRegressor):
            X[random.random(X.shape) < 0.05] = np.nan
        return X, y if kind.is_numeric else y > np.median(y)

    model = kind(monotonic_cst=directions).fit(*rows(n_rows))
    for count in (1, 1, 300, 5):
        assert_monotone(model, directions, 2 * rows(30)[0])
        model.partial_fit(*rows(count))
    assert_monotone(model, directions, 2 * rows(30)[0])


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", ["perceptron", "association"])
def test_a_table_model_is_monotone_from_a_file_after_an_update_and_in_onnx(name, task, tmp_path):
    onnxruntime, random = pytest.importorskip("onnxruntime"), np.random.default_rng(1)

    def table(towns):
        X, y = wavy(1500, random)
        X[random.random(X.shape) < 0.1] = np.nan
        frame = pl.DataFrame({"town": random.choice(towns, 1500), **dict(zip("abcd", X.T, strict=True))})
        return frame.with_columns(y=y if task == "regression" else y > 0)

    result = rosenblatt.train(
        table([*"xy"]), name, increasing="a,c", decreasing=["b"], stream=task == "regression"
    )
    assert 'A rise in "b" never raises the ' in str(result)
    rosenblatt.save(result.model, tmp_path / "m")
    updated = rosenblatt.update(rosenblatt.load(tmp_path / "m"), table([*"xyz"])).model
    rows = table([*"xyzw"]).head(25)[np.repeat(np.arange(25), len(SWEEP))]
    for model in (result.model, updated):
        names = export_onnx(model, tmp_path / "m.onnx", raw=True)
        session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
        for column, sign in zip("abc", (1, -1, 1), strict=True):
            swept = rows.with_columns(pl.Series(column, np.tile(SWEEP, 25)))
            served = session.run(None, {own: swept[own].to_numpy() for own in names})[task != "regression"]
            assert_allclose(served.ravel(), model.decision_function(swept), rtol=1e-4, atol=1e-4)
            for scores in (served, model.decision_function(swept)):
                assert (sign * np.diff(scores.reshape(25, -1)) >= 0).all()


def test_a_constrained_line_is_that_of_bounded_least_squares():
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 3)) @ [[1, 0.8, 0.5], [0, 0.6, 0.2], [0, 0, 1]]
    y = X @ [2, -1, 1] + 3 + random.normal(size=5000)
    expected = lsq_linear(np.c_[X, np.ones(5000)], y, ([0, 0, -np.inf, -np.inf], np.inf)).x
    model = LinearRegressor(monotonic_cst=[1, 1, 0]).fit(X, y)
    assert_allclose([*model.coef_, model.intercept_], expected, atol=0.03)


def test_a_true_constraint_costs_the_units_nothing():
    random = np.random.default_rng(0)
    X = random.normal(size=(8000, 3))
    y = np.tanh(3 * X[:, 0]) * (1 + abs(X[:, 2])) - np.maximum(X[:, 1], 0) + random.normal(size=8000)
    free, held = (
        AssociationRegressor(monotonic_cst=own).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:])
        for own in (None, [1, -1, 0])
    )
    assert held > free - 0.005


@given(st.integers(1, 5), st.integers(0, 2**16))
def test_pooling_matches_its_plain_twin_and_ordered_weights_stay(depth, seed):
    random = np.random.default_rng(seed)
    weights, rates = random.random((2, 3, 2**depth, 1)).astype(np.float32) + np.float32(0.1)
    signs, expected = random.integers(-1, 2, (3, depth)), weights.reshape(3, *[2] * depth).copy()
    for (group, level), sign in np.ndenumerate(signs):
        pair, own = (np.moveaxis(each[group].reshape([2] * depth), level, 0) for each in (expected, rates))
        pair[:] = np.where(sign * (pair[0] - pair[1]) > 0, np.average(pair, 0, 1 / own), pair)
    ordered = in_order(weights, rates, signs)
    pool_violators(weights, rates, signs)
    assert_allclose(weights.ravel(), expected.ravel(), rtol=1e-5)
    assert_array_equal(in_order(ordered, rates, signs), ordered)


def test_names_categories_and_the_classifiers_own_order_of_classes():
    X, y = wavy(600, np.random.default_rng(2))
    frame = pd.DataFrame({"kind": pd.Categorical(np.arange(600) % 3), "a": X[:, 0], "b": X[:, 1]})
    labels, swept = np.where(y > 0, "9", "10"), frame.iloc[[0] * len(SWEEP)].assign(a=SWEEP)
    units = AssociationPerceptron(monotonic_cst={"a": 1})
    for model in (units, rosenblatt.TableClassifier(units), rosenblatt.TableClassifier(increasing=["a"])):
        assert (np.diff(model.fit(frame, labels).predict_proba(swept)[:, 1]) >= 0).all()
    with pytest.raises(InputError, match="must be 0 for a category"):
        AssociationPerceptron(monotonic_cst={"kind": 1}).fit(frame, labels)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"increasing": 1}, "need two classes or a number"),
        ({"increasing": 1, "decreasing": 1, "positive": "setosa"}, "both increasing and decreasing"),
        ({"increasing": 1, "model": "ensemble"}, "cannot keep an effect monotone"),
        ({"increasing": 1, "categorical": 1}, "needs numbers"),
        ({"increasing": 1, "drop": 1}, "not a feature"),
        ({"monotonic_cst": [1, 0, 0, 0]}, "is for a matrix"),
        ({"monotonic_cst": {"x": 2}}, "must be None, or a list"),
    ],
)
def test_what_cannot_be_kept_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        rosenblatt.train("example:iris", **options)
