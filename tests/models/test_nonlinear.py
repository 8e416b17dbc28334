"""What the kernel perceptron and the networks all have to do."""

import pickle

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris, make_circles, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import (
    InputError,
    KernelPerceptron,
    MultilayerPerceptron,
    MultilayerRegressor,
    RareClassWarning,
    load,
    save,
)

X, Y = load_iris(return_X_y=True)
BRIEF = {"max_iter": 40, "n_iter_no_change": None}
MODELS = [
    KernelPerceptron(),
    KernelPerceptron(kernel="poly", prediction="voted", budget=15),
    MultilayerPerceptron(**BRIEF),
    MultilayerRegressor(solver="momentum", hidden_layer_sizes=(6, 3), **BRIEF),
]
ORDER_MATTERS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "repeating a row changes the order of the steps"
    for kind in ("dense", "sparse")
}


@pytest.fixture(params=MODELS, ids=["kernel", "voted", "network", "regressor"])
def model(request):
    return clone(request.param)


@pytest.fixture(params=[KernelPerceptron, MultilayerPerceptron])
def classifier(request):
    return request.param()


def outputs(model, rows=X):
    return getattr(model, "decision_function", model.predict)(rows)


@parametrize_with_checks(
    [KernelPerceptron(), MultilayerPerceptron(max_iter=30), MultilayerRegressor(max_iter=30)],
    expected_failed_checks=lambda _: ORDER_MATTERS,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_estimator_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks(
    [MultilayerPerceptron(), MultilayerRegressor()], expected_failed_checks=lambda _: ORDER_MATTERS
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_estimator_checks_pass_when_the_networks_train_to_the_end(estimator, check):
    check(estimator)


def test_defaults_learn_xor(classifier):
    rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"]
    assert classifier.fit(rows, labels).predict(rows).tolist() == labels
    assert classifier.converged_


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("make", "shape"), [(make_moons, {}), (make_circles, {"factor": 0.5})])
def test_defaults_exceed_95_percent_on_held_out_moons_and_circles(classifier, make, shape, seed):
    rows, labels = make(1300, noise=0.1, random_state=seed, **shape)
    assert classifier.fit(rows[:300], labels[:300]).score(rows[300:], labels[300:]) > 0.95


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_defaults_learn_a_window_of_timestamps(classifier, form):
    seconds = np.arange(200.0)
    rows, labels = form(1.7e9 + seconds[:, None]), abs(seconds - 100) < 40
    assert classifier.fit(rows, labels).score(rows, labels) > 0.95


def test_balanced_class_weights_raise_the_recall_of_a_rare_class(classifier):
    labels = np.arange(600) < 18
    rows = np.random.default_rng(0).normal(size=(600, 1)).round() + labels[:, None]
    rows = rows.clip(-1, 1)
    with pytest.warns(RareClassWarning, match="balanced"):
        classifier.fit(rows, labels)
    assert classifier.set_params(class_weight="balanced").fit(rows, labels).predict(rows[labels]).mean() > 0.5


def test_a_point_found_on_the_boundary_gets_the_same_label_alone_and_in_a_batch(classifier):
    classifier.fit(X, Y)
    points = []
    for left, right in zip(X[:5], X[60:65], strict=True):
        for _ in range(60):
            middle = (left + right) / 2
            left, right = (middle, right) if classifier.predict(middle[None])[0] == 0 else (left, middle)
        points += [left, right]
    assert classifier.predict(points).tolist() == [classifier.predict([point])[0] for point in points]


def test_sparse_rows_give_the_dense_model(model):
    rows = np.where(X.mean(axis=0) < X, X, 0)
    found = outputs(clone(model).fit(sparse.coo_array(rows), Y), sparse.csc_array(rows))
    np.testing.assert_allclose(found, outputs(model.fit(rows, Y), rows), atol=1e-3)


def test_rows_of_weight_zero_are_left_out_and_only_ratios_matter(model):
    kept = np.arange(150) % 3 > 0
    expected = outputs(clone(model).fit(X[kept], Y[kept]))
    assert np.array_equal(outputs(model.fit(X, Y, 8.0 * kept)), expected)
    assert np.array_equal(outputs(model.partial_fit(X, Y, sample_weight=np.zeros(150))), expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_loaded_model_predicts_and_carries_on_like_the_original(model, form, tmp_path):
    save(model.fit(form(X[::2]), Y[::2]), tmp_path / "model")
    loaded, before = load(tmp_path / "model"), outputs(model)
    assert np.array_equal(outputs(loaded), before)
    assert np.array_equal(loaded.history_, model.history_)
    for each in (model, loaded):
        each.partial_fit(form(X[1::2]), Y[::-2])
    assert np.array_equal(outputs(loaded), outputs(model))
    assert not np.array_equal(outputs(loaded), before)


def test_a_memory_mapped_model_carries_on(model, tmp_path):
    joblib.dump(model.fit(X, Y), tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    np.testing.assert_allclose(outputs(mapped), outputs(model), atol=1e-12)
    for each in (model, mapped):
        each.partial_fit(X.astype(np.float32), Y[::-1])
    np.testing.assert_allclose(outputs(mapped), outputs(model), atol=1e-12)


def test_an_interrupted_fit_leaves_the_model_as_it_was(model):
    def interrupt(progress):
        raise KeyboardInterrupt

    before = pickle.dumps(model.fit(X, Y))
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:100, :2], Y[:100], callback=interrupt)
    assert pickle.dumps(model) == before


def test_an_interrupted_batch_leaves_the_model_as_it_was(model, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    before = pickle.dumps(model.fit(X, Y))
    for last_step in ("models.base.classifier.make_history", "training.network.descent.loss_history"):
        monkeypatch.setattr(f"rosenblatt.{last_step}", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(X, Y[::-1])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_cell_is_named(model, form, value):
    spoiled = X.copy()
    spoiled[7, 2] = value
    model.fit(X, Y)
    for attempt in (lambda rows: model.fit(rows, Y), lambda rows: model.partial_fit(rows, Y), model.predict):
        with pytest.raises(InputError, match="row 7, column 2"):
            attempt(form(spoiled))


def test_values_too_large_to_square_are_an_error(model):
    with pytest.raises(InputError, match="overflowed"):
        model.fit(X * 1e307, Y)


def test_weights_too_large_to_add_are_an_error(model):
    with pytest.raises(InputError, match="too large"):
        model.fit(X, Y, np.full(150, 1e308))


def test_the_callback_hears_of_every_epoch(model):
    heard = []
    model.fit(X, Y, callback=heard.append)
    assert [progress.epoch for progress in heard] == model.history_.epoch.tolist()


def test_partial_fit_refuses_settings_that_no_longer_fit_the_model(model):
    before = outputs(model.fit(X, Y))
    with pytest.raises(InputError, match="standardize has changed"):
        model.set_params(standardize=False).partial_fit(X, Y)
    assert np.array_equal(outputs(model), before)


def test_a_stream_that_starts_with_one_row_is_learned(model):
    order = np.random.default_rng(0).permutation(np.tile(np.arange(150), 8))
    classes = {"classes": [0, 1, 2]} if is_classifier(model) else {}
    for rows in [order[:1], *np.array_split(order, 120)]:
        model.partial_fit(1e6 * X[rows], Y[rows], **classes)
    assert model.score(1e6 * X, Y) > 0.85
