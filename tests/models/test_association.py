import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, make_classification, make_moons
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss, recall_score
from sklearn.utils.estimator_checks import check_estimator

from rosenblatt import AssociationPerceptron, InputError, Perceptron, load, save
from rosenblatt.storage.model_file import read_contents, write_contents
from rosenblatt.training.association.setup import choose_shape
from tests.twins import GRID, XOR, firing_units

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.RareClassWarning")


def chequers(n_rows, width=6, seed=0):
    """The class is the XOR of two columns' signs, which no line can tell. A tenth are flipped."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, width))
    return X, ((X[:, 0] > 0) ^ (X[:, 1] > 0) ^ (random.random(n_rows) < 0.1)).astype(int)


TEST = chequers(4000, seed=1)


@pytest.mark.filterwarnings("ignore")
def test_passes_scikit_learns_checks():
    reason = "the rule depends on the order of the rows, so a weight of 2 is not a repeated row"
    excused = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    results = check_estimator(AssociationPerceptron(), expected_failed_checks=excused, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert len(results) > 50


@pytest.mark.parametrize("seed", range(3))
def test_learns_xor(seed):
    assert AssociationPerceptron(random_state=seed).fit(GRID, XOR).predict(GRID).tolist() == XOR
    assert AssociationPerceptron(n_units=1, depth=2, random_state=seed).fit(GRID, XOR).score(GRID, XOR) == 1


@pytest.mark.parametrize("n_rows", [800, 5000, 70_000])
def test_comes_close_to_the_best_possible_accuracy_and_loss(n_rows):
    model = AssociationPerceptron().fit(*chequers(n_rows))
    slack = 0.045 if n_rows < 1000 else 0.02
    assert model.score(*TEST) > 0.9 - slack
    assert log_loss(TEST[1], model.predict_proba(TEST[0])) < 0.325 + 3 * slack  # the entropy of the noise


def test_finds_two_columns_that_only_matter_together_among_thirty():
    assert AssociationPerceptron().fit(*chequers(8000, 30)).score(*chequers(4000, 30, seed=1)) > 0.86


def test_keeps_up_with_the_line_where_that_is_right():
    X = np.random.default_rng(0).normal(size=(6000, 30))
    y = X.sum(axis=1) + np.random.default_rng(1).logistic(size=6000) > 0
    units, line = (
        model().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for model in (AssociationPerceptron, Perceptron)
    )
    assert units > line - 0.01


def test_does_not_memorise_labels_that_are_pure_noise():
    X, y = chequers(3000)[0], np.random.default_rng(5).integers(2, size=3000)
    assert log_loss(TEST[1], AssociationPerceptron().fit(X, y).predict_proba(TEST[0])) < np.log(2) + 0.02


@pytest.mark.parametrize("table", ["phoneme", "german", "chess"])
def test_stays_within_a_point_and_a_half_of_boosted_trees_on_public_tables(data, table):
    frame = pd.read_csv(data / "suite" / f"{table}.csv.gz").sample(frac=1, random_state=0)
    X, y = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float), frame.iloc[:, -1].to_numpy(str)
    peer = HistGradientBoostingClassifier(random_state=0)
    ours, theirs = (
        model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for model in (AssociationPerceptron(), peer)
    )
    assert ours > theirs - 0.015


def test_scores_are_the_line_plus_the_weights_of_the_firing_units():
    X, y = load_iris(return_X_y=True)
    X[::10, 2] = np.nan
    model = AssociationPerceptron(n_units=9, depth=3).fit(X, y)
    units, line = model.units_, model.line_
    assert units.weights.shape == (9, 8, 3)
    expected = np.where(np.isnan(X), np.nanmedian(X, axis=0), X) @ line.coef.T + line.intercept
    expected += units.weights[range(9), firing_units(units.wiring, X)].sum(axis=1)
    assert_allclose(model.decision_function(X), expected, atol=1e-4)
    assert_array_equal(model.decision_function(X[10:11]), model.decision_function(X)[10:11])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_rows", [600, 3000])
def test_a_unit_can_test_whether_a_value_is_missing(form, n_rows):
    random = np.random.default_rng(0)
    X, gap = random.normal(size=(2 * n_rows, 4)), random.random(2 * n_rows) < 0.3
    y = gap ^ (X[:, 1] > 0)
    X[gap, 0] = np.nan
    model = AssociationPerceptron().fit(form(X[:n_rows]), y[:n_rows])
    assert model.score(form(X[n_rows:]), y[n_rows:]) > 0.97
    assert np.isnan(X[gap, 0]).all()


def test_a_value_that_was_never_missing_in_training_counts_as_the_median():
    X, y = chequers(501)
    model = AssociationPerceptron().fit(X, y)
    gaps, medians = X.copy(), X.copy()
    gaps[:, 0], medians[:, 0] = np.nan, np.median(X[:, 0])
    assert_array_equal(model.decision_function(gaps), model.decision_function(medians))


def test_infinity_is_refused_by_its_place_and_nan_is_not():
    X, y = chequers(50)
    X[2, 1], X[30, 4] = np.nan, -np.inf
    with pytest.raises(InputError, match="infinity in row 30, column 4"):
        AssociationPerceptron().fit(X, y)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1.7e9)])
def test_the_units_of_the_columns_do_not_matter(scale, offset):
    X, y = chequers(3000)
    assert AssociationPerceptron().fit(X * scale + offset, y).score(TEST[0] * scale + offset, TEST[1]) > 0.87


def test_wild_and_constant_and_empty_columns_do_no_harm():
    (X, y), test = chequers(3000), TEST[0].copy()
    X[5, 0] = 1e9
    for rows in (X, test):
        rows[:, 4], rows[:, 5] = 7.0, np.nan
    assert AssociationPerceptron().fit(X, y).score(test, TEST[1]) > 0.87


def test_with_nothing_to_test_it_predicts_the_shares_of_the_classes():
    model = AssociationPerceptron().fit(np.ones((100, 2)), [0] * 70 + [1] * 30)
    assert_allclose(model.predict_proba([[1, 1]]), [[0.7, 0.3]], atol=0.03)
    assert len(model.partial_fit(np.ones((10, 2)), [0] * 10).units_.weights) == 0


def test_sparse_words_stay_in_the_line_while_units_test_the_numbers():
    (X, y), random = chequers(6000, 2), np.random.default_rng(3)
    words = sparse.random_array((6000, 20_000), density=5e-4, rng=random).ceil().tolil()
    telling = np.flatnonzero(random.random(6000) < 0.01)
    words[telling, 77], y[telling] = 1, 1
    rows = sparse.hstack([X, words], format="csr")
    model = AssociationPerceptron().fit(rows[:4000], y[:4000])
    assert set(model.units_.wiring.columns.ravel()) == {0, 1}
    assert model.line_.coef[0, 2 + 77] > 5 * model.line_.coef[0, 2:].std()
    assert model.score(rows[4000:], y[4000:]) > 0.86


def test_class_weights_and_sample_weights_raise_the_recall_of_a_rare_class():
    X, y = make_classification(8000, weights=[0.97], class_sep=0.7, random_state=0)
    plain, balanced, by_row = (
        recall_score(y[4000:], model.fit(X[:4000], y[:4000], weights).predict(X[4000:]))
        for model, weights in [
            (AssociationPerceptron(), None),
            (AssociationPerceptron(class_weight="balanced"), None),
            (AssociationPerceptron(), np.where(y[:4000], 28e6, 1e6)),
        ]
    )
    assert min(balanced, by_row) > plain + 0.2


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_parts_of_a_score_add_up_to_it(form, n_classes):
    X, y = load_digits(n_class=n_classes, return_X_y=True)
    X[::9, 20] = np.nan
    model, rows = AssociationPerceptron(n_units=16).fit(X, y), form(np.tile(X, (7, 1)))
    scores = model.decision_function(rows).reshape(7 * len(X), -1)
    for positions, expected in ((None, scores.max(axis=1)), (0, scores[:, 0])):
        baselines, parts = model.split_scores(rows, positions)
        assert sparse.issparse(parts) == sparse.issparse(rows)
        assert_allclose(baselines + parts.sum(axis=1), expected, atol=1e-4)


def test_the_parts_of_a_score_go_to_the_columns_that_matter():
    _, parts = AssociationPerceptron().fit(*chequers(3000)).split_scores(TEST[0])
    sizes = abs(parts).mean(axis=0)
    assert sizes[:2].min() > 3 * sizes[2:].max()


def test_threads_change_nothing():
    X, y = chequers(130_000, 3)
    one, two = (AssociationPerceptron(n_jobs=jobs).fit(X, y).decision_function(X[:20_000]) for jobs in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.parametrize("n_classes", [3, 26, 100, 1000, 5000])
def test_many_classes_get_no_more_than_eight_megabytes_of_weights(n_classes):
    n_groups, depth = choose_shape("auto", "auto", 10**6, n_classes)
    assert 2**20 <= n_groups * 2**depth * max(n_classes, 8) * 4 <= 8 * 2**20


def test_a_layer_past_the_limit_is_refused():
    with pytest.raises(InputError, match=r"limit is 33,554,432\. Lower n_units or depth"):
        AssociationPerceptron(n_units=4096, depth=8).fit(np.eye(80), np.arange(80) // 2)


@pytest.mark.parametrize(
    ("size", "n_rows", "least"), [(1, 600, 0.8), (300, 9000, 0.88), (5000, 10_000, 0.88)]
)
def test_partial_fit_learns_from_batches_of_any_size(size, n_rows, least):
    (X, y), model = chequers(n_rows), AssociationPerceptron()
    for first in range(0, n_rows, size):
        model.partial_fit(X[first : first + size], y[first : first + size], classes=[0, 1])
    assert model.score(*TEST) > least
    assert model.stop_reason_ == "partial_fit"
    assert (model._early is None) == (n_rows > 4096)  # it keeps no rows for good


def test_partial_fit_after_fit_keeps_the_wiring_and_follows_a_change():
    model = AssociationPerceptron().fit(*chequers(2000))
    wiring, (X, y) = model.units_.wiring, chequers(20_000, seed=2)
    for rows in np.split(np.arange(20_000), 10):
        model.partial_fit(X[rows], 1 - y[rows])
    assert model.units_.wiring is wiring
    assert model.score(TEST[0], 1 - TEST[1]) > 0.8


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_a_saved_model_predicts_and_goes_on_as_the_original_does(tmp_path, form, start):
    X, y = load_digits(n_class=3, return_X_y=True)
    X[::9, 20] = np.nan
    model, extras = AssociationPerceptron(n_units=16), {"classes": [0, 1, 2]} if start != "fit" else {}
    getattr(model, start)(form(X[:150]), y[:150], **extras).partial_fit(form(X[150:200]), y[150:200])
    save(model, tmp_path / "units")
    save(model, tmp_path / "small", trainable=False)
    assert_array_equal(load(tmp_path / "small").decision_function(X), model.decision_function(X))
    copies = load(tmp_path / "units"), pickle.loads(pickle.dumps(model))
    expected = model.partial_fit(form(X[200:]), y[200:]).decision_function(X)
    for copy in copies:
        assert_array_equal(copy.partial_fit(form(X[200:]), y[200:]).decision_function(X), expected)


def test_a_file_whose_tables_do_not_fit_its_tests_is_refused(tmp_path):
    save(AssociationPerceptron(n_units=4, depth=3).fit(*make_moons()), tmp_path / "units", trainable=False)
    contents = read_contents(tmp_path / "units")
    units = contents["prediction"]["units_"]
    units["weights"], units["counts"] = units["weights"][:, :4], units["counts"][:, :4]
    write_contents(
        tmp_path / "units", {key: contents[key] for key in ("estimator", "settings", "prediction", "run")}
    )
    with pytest.raises(InputError, match="do not fit its tests"):
        load(tmp_path / "units")


def test_the_line_sees_a_negative_value_that_the_sample_missed():
    X = np.c_[np.random.default_rng(0).normal(size=100_000), np.zeros((100_000, 8))]
    X[np.arange(8) * 11_111, np.arange(1, 9)] = -5
    lows, highs = AssociationPerceptron().fit(X, X[:, 0] > 0).units_.bounds[:, 1:]
    assert (lows < 0).all() and (highs == 0).all()
