import tracemalloc
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import default
from benchmarks.rivals import LOGISTIC, OURS, RIVALS, Split, fitted
from rosenblatt import ClassicPerceptron, InputError, Perceptron, RareClassWarning, Recorder, load
from rosenblatt.datasets import example, make_clouds, make_gate
from rosenblatt.training import sources
from tests.twins import GRID, NAND, XOR


def test_learns_nand():
    assert Perceptron().fit(GRID, NAND).predict(GRID).tolist() == NAND


def test_learns_every_separable_boolean_function_of_four_inputs():
    X, functions = make_gate("and", 4).X, default.boolean_functions()
    assert len(functions) == 1880
    assert [y for y in functions if (Perceptron().fit(X, y).predict(X) != y).any()] == []


@pytest.mark.filterwarnings("ignore")
def test_is_as_good_as_scaled_logistic_regression_on_public_tables(data):
    first_folds = [next(default.folds(*table)) for table in default.public_tables(data).values()]
    ours, logistic = (
        np.mean([astuple(RIVALS[name](split)) for split in first_folds], axis=0) for name in (OURS, LOGISTIC)
    )
    assert len(first_folds) == 21
    assert ours[1] >= logistic[1] - 0.003  # accuracy
    assert ours[2] <= logistic[2] + 0.005  # log loss


def test_ranks_a_rare_class_well(data):
    loans, model = default.lending_club(data), Perceptron()
    assert fitted(model, loans).log_loss <= 0.19
    assert roc_auc_score(loans.y_test, model.decision_function(loans.X_test)) >= 0.745


@pytest.mark.parametrize(("make", "least"), [(default.one_wild_cell, 0.99), (default.log_normal, 0.98)])
def test_wild_values_and_skew_do_not_spoil_the_fit(make, least):
    assert fitted(Perceptron(), make()).accuracy >= least


def logistic_rows(n_rows, n_classes, n_features=5):
    """Rows in mixed units, labels, and the true probabilities from which those were drawn."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_features))
    truth = softmax(X @ random.normal(size=(n_features, n_classes)) * 2 / n_features**0.5, axis=1)
    y = (truth.cumsum(axis=1) < random.random((n_rows, 1))).sum(axis=1)
    return (X + 3) * np.logspace(-2, 3, n_features), y, truth


@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("batches", [None, 100])
def test_the_probabilities_are_the_true_ones(n_classes, batches):
    X, y, truth = logistic_rows(50_000, n_classes)
    model = Perceptron()
    if batches is None:
        model.fit(X, y)
    else:
        for rows in np.array_split(np.arange(len(y)), batches):
            model.partial_fit(X[rows], y[rows], range(n_classes))
    found = model.predict_proba(X)
    assert abs(found - truth).mean() < 0.01
    assert_array_equal(found.argmax(axis=1), model.predict(X))
    assert_allclose(np.exp(model.predict_log_proba(X)), found)


@pytest.mark.parametrize("margin", [0, 1, 32])
def test_any_margin_gives_usable_probabilities(margin):
    X, y, truth = logistic_rows(5000, 2)
    assert abs(Perceptron(margin=margin).fit(X, y).predict_proba(X) - truth).mean() < 0.03


def test_the_log_probability_of_a_far_row_stays_finite():
    model = Perceptron().fit([[0], [1]], [0, 1])
    assert model.predict_log_proba([[1e6]])[0].tolist() == [-model.decision_function([[1e6]])[0], 0]


def test_a_class_weight_multiplies_the_odds():
    X, y, _ = logistic_rows(20_000, 2)
    plain, weighted = (Perceptron(class_weight=weights).fit(X, y) for weights in (None, {1: 5}))
    assert np.exp(np.mean(weighted.decision_function(X) - plain.decision_function(X))) == pytest.approx(
        5, 0.1
    )


def test_a_file_of_format_1_has_no_probabilities_until_it_has_trained_on():
    model, (X, y) = (
        load(Path(__file__).parents[1] / "storage/released/1/perceptron.safetensors"),
        example("iris"),
    )
    assert not hasattr(model, "predict_proba")
    assert log_loss(y, model.partial_fit(X, y).predict_proba(X)) < 0.3
    assert model.score(X, y) > 0.94


def test_strongly_correlated_columns_are_learned_as_well_as_by_logistic_regression():
    X, y = make_clouds(40_000, 30, margin=0)
    split = Split.at(20_000, X @ np.random.default_rng(0).normal(size=(30, 30)) + 100, y, mixed_units=True)
    assert RIVALS[OURS](split).accuracy > RIVALS[LOGISTIC](split).accuracy - 0.002


def test_the_past_counts_by_its_rows_and_not_by_its_visits():
    X, y = make_clouds(11_000, 5, margin=0, label_noise=0.05)
    model = Perceptron(max_iter=200, n_iter_no_change=None).fit(X[:1000], y[:1000])
    for start in range(1000, 11_000, 500):
        model.partial_fit(X[start : start + 500], 1 - y[start : start + 500])
    assert model.score(X, 1 - y) > 0.93


@pytest.mark.parametrize("batch", [None, 50, 5000])
def test_a_half_life_forgets_the_old_rows(batch):
    X, y = make_clouds(10_000, 5, margin=0)
    changed = np.r_[y[:9000], 1 - y[9000:]]
    models = Perceptron(), Perceptron(half_life=150)
    for model in models:
        if batch is None:
            model.fit(X, changed)
        for start in range(0, len(y), batch) if batch else ():
            model.partial_fit(X[start : start + batch], changed[start : start + batch], [0, 1])
    remembering, forgetting = (model.score(X, 1 - y) for model in models)
    assert remembering < 0.5 < 0.93 < forgetting


def test_a_half_life_follows_the_electricity_market(data):
    assert default.day_ahead_accuracy(Perceptron(half_life=24), data) >= 0.79


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("penalty", "l1_ratio"), [("l2", 0), ("l1", 1), ("elasticnet", 0.5)])
def test_a_penalty_gives_the_weights_of_penalised_logistic_regression(penalty, l1_ratio, n_classes, layout):
    X, y, _ = logistic_rows(1500, n_classes, 12)
    X, alpha = StandardScaler().fit_transform(X), 0.03
    ours = Perceptron(penalty=penalty, alpha=alpha, l1_ratio=0.5, standardize=False).fit(layout(X), y)
    peer = LogisticRegression(solver="saga", l1_ratio=l1_ratio, C=1 / (alpha * len(y)), random_state=0)
    if peer.get_params().get("penalty") == "l2":  # before scikit-learn 1.8
        peer.set_params(penalty="elasticnet")
    assert_allclose(ours.coef_, peer.fit(X, y).coef_, atol=0.04)
    assert np.mean((ours.coef_ == 0) == (peer.coef_ == 0)) > 0.85


@pytest.mark.parametrize("batches", [None, 40])
def test_l1_zeroes_the_useless_columns(batches):
    split, model = default.few_useful_columns(), Perceptron(penalty="l1", alpha=0.015)
    if batches is None:
        model.fit(split.X, split.y)
    for _ in range(batches or 0):
        model.partial_fit(split.X, split.y, [0, 1])
    assert model.coef_[0, :10].all()
    assert np.mean(model.coef_[0, 10:] == 0) >= 0.9
    assert model.score(split.X_test, split.y_test) > 0.88  # the best possible is 0.90


def test_stops_when_the_loss_levels_off_unless_told_to_wait():
    X, y = make_clouds(20_000, 5, label_noise=0.1)
    quick, patient = (Perceptron(n_iter_no_change=wait).fit(X, y) for wait in (0, 10))
    assert (quick.stop_reason_, patient.stop_reason_) == ("no_improvement", "no_improvement")
    assert quick.n_iter_ <= 3 < 11 <= patient.n_iter_ <= 25
    assert Perceptron(n_iter_no_change=None, max_iter=30).fit(X, y).n_iter_ == 30


@pytest.mark.filterwarnings(
    "error::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)
def test_a_tiny_table_that_no_line_fits_gets_no_false_alarm():
    assert Perceptron().fit(GRID, XOR).stop_reason_ == "no_improvement"


@pytest.fixture(scope="module")
def long_table():
    return make_clouds(2_000_000, 4, margin=0, label_noise=0.05, dtype=np.float32)


def test_a_long_first_epoch_is_cut_short(long_table):
    recorder = Recorder(10)
    model = Perceptron().fit(*long_table, recorder=recorder)
    assert recorder.n_visits < 1_000_000
    assert model.history_.accuracy.tolist() == [1 - model.history_.mistakes[0] / recorder.n_visits]
    assert model.score(*long_table) > 0.947
    order = recorder.order(1)
    assert [update.row for update in recorder.updates] == [order[u.visit - 1] for u in recorder.updates]
    assert_array_equal(model.coef_, Perceptron().fit(*long_table).coef_)


def test_a_nan_in_a_row_that_is_never_visited_is_still_an_error(long_table):
    (X, y), recorder = long_table, Recorder(2)
    Perceptron().fit(X, y, recorder=recorder)
    X, last = X.copy(), recorder.order(1)[-1]
    X[last, 2] = np.nan
    with pytest.raises(InputError, match=f"NaN in row {last}, column 2"):
        Perceptron().fit(X, y)


def test_a_large_matrix_is_not_copied():
    X, y = make_clouds(200_000, 100, label_noise=0.05)
    Perceptron().fit(X, y)  # compiles
    tracemalloc.start()
    try:
        Perceptron().fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_a_large_matrix_sorted_by_class_gives_one_model_on_any_number_of_threads(monkeypatch, layout):
    monkeypatch.setattr(sources, "MOST_VALUES_COPIED", 1000)
    monkeypatch.setattr(sources, "VALUES_GATHERED", 20_000)
    X, y, truth = logistic_rows(40_001, 3)
    rows = np.argsort(y)
    one, three = (Perceptron(n_jobs=jobs).fit(layout(X[rows]), y[rows]) for jobs in (None, 3))
    assert_array_equal(one.coef_, three.coef_)
    assert abs(one.predict_proba(X) - truth).mean() < 0.015


def test_mnist(data):
    with np.load(data / "mnist.npz") as mnist:
        model = Perceptron().fit(mnist["X_train"], mnist["y_train"])
        assert model.score(mnist["X_test"], mnist["y_test"]) >= 0.926


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("seconds", [200, 3e7])
def test_a_timestamp_can_decide_the_class(layout, seconds):
    random = np.random.default_rng(0)
    y = np.arange(400) % 2
    stamps = 1.7e9 + seconds * (y + 0.9 * random.random(400))
    X = np.c_[stamps, random.normal(size=400), random.random(400) < 0.05]
    model = Perceptron().fit(layout(X), y)
    assert model.converged_
    assert_array_equal(model.predict(layout(X)), y)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_sparse_and_dense_rows_give_the_same_model(fit_intercept):
    X, y = example("digits")
    dense, thin = (Perceptron(fit_intercept=fit_intercept).fit(rows, y) for rows in (X, sparse.csr_array(X)))
    assert_allclose(thin.coef_, dense.coef_, rtol=1e-4, atol=1e-4)
    assert dense.intercept_.any() == fit_intercept


def test_the_units_of_the_columns_do_not_matter():
    X, y = example("wine")
    units = 2.0 ** np.arange(-60, 70, 10)
    assert_array_equal(Perceptron().fit(X * units, y).coef_ * units, Perceptron().fit(X, y).coef_)


def test_only_the_ratios_of_the_weights_matter():
    X, y = make_clouds(300, label_noise=0.1)
    by_row = Perceptron().fit(X, y, sample_weight=1024 * (1 + y))
    assert_allclose(by_row.coef_, Perceptron(class_weight={1: 2}).fit(X, y).coef_)


def test_warns_if_cut_short():
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        Perceptron(max_iter=2).fit(*example("digits"))


@pytest.mark.parametrize("batch", [1, 16])
@pytest.mark.parametrize("name", ["wine", "breast-cancer"])
def test_partial_fit_learns_on_unscaled_columns(name, batch):
    X, y = example(name)
    gaps = []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        train, model = np.random.default_rng(0).permutation(train), Perceptron()
        for rows in np.array_split(train, len(train) // batch) * 3:
            model.partial_fit(X[rows], y[rows], classes=np.unique(y))
        gaps.append(
            Perceptron().fit(X[train], y[train]).score(X[test], y[test]) - model.score(X[test], y[test])
        )
    assert np.mean(gaps) < 0.025


def quiet_start(X):
    X[:100, 0] *= 1e-4


def constant_but_for_rounding(X):
    X[:100, 0] = [0.3, 0.1 + 0.2] * 50


def one_outlier(X):
    X[1000, 0] = 999


def clock(X):
    X[:, 4] = 1.7e9 + np.arange(len(X))


@pytest.mark.parametrize(("batch", "layout"), [(1, np.array), (100, np.array), (100, sparse.csr_array)])
@pytest.mark.parametrize("change", [quiet_start, constant_but_for_rounding, one_outlier, clock])
def test_partial_fit_follows_columns_that_change_their_scale(change, batch, layout):
    X = np.random.default_rng(0).normal(size=(3000, 5))
    change(X)
    y = X[:, :4].sum(axis=1) > 0
    model = Perceptron()
    for start in range(0, 2000, batch):
        model.partial_fit(layout(X[start : start + batch]), y[start : start + batch], [False, True])
    assert model.score(X[2000:], y[2000:]) > 0.93


def test_skewed_columns_are_not_flattened_by_their_extremes():
    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 3))
    X[:, :2] = np.exp(2 * X[:, :2])
    y = X @ [1, -1, 1] + 0.3 * random.normal(size=len(X)) > 0
    logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    assert Perceptron().fit(X, y).score(X, y) > logistic.score(X, y) - 0.01


def test_a_batch_that_changes_only_the_scaling_leaves_the_scores():
    X, y = make_clouds(2000, margin=1)
    model = Perceptron(margin=0, average=False, standardize=True).fit(X, y)
    before = model.decision_function(X)
    model.partial_fit(1.2 * X[y == 1][:100], y[y == 1][:100])
    assert model.history_.updates.tolist() == [0]
    assert_allclose(model.decision_function(X), before, rtol=1e-4)  # training is in float32


@pytest.mark.filterwarnings("ignore::rosenblatt.RareClassWarning")
def test_the_average_runs_on_across_batches():
    X, y = np.round(example("iris").X[::3]), np.arange(150)[::3] // 50
    model, whole = (Perceptron(margin=0, standardize=False, shuffle=False) for _ in range(2))
    for rows in np.array_split(np.arange(50), 4):  # the first batch has one class only
        model.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert_allclose(model.coef_, whole.partial_fit(X, y, [0, 1, 2]).coef_, atol=1e-4)


@pytest.fixture(scope="module")
def rare():
    """Training and test rows with 1% positives that overlap the rest."""
    random = np.random.default_rng(0)
    y = (np.arange(20_000) % 100 == 0).astype(int)
    X = (random.normal(size=(20_000, 4)) + 0.6 * y[:, None]) * [1, 10, 100, 1000]
    return X[:10_000], y[:10_000], X[10_000:], y[10_000:]


def test_a_class_that_is_never_predicted_gets_a_warning_whose_cure_works(rare):
    X, y, X_test, y_test = rare
    with pytest.warns(RareClassWarning, match='predicted as 1.*class_weight="balanced"'):
        Perceptron().fit(X, y)
    model = Perceptron(class_weight="balanced").fit(X, y)
    assert balanced_accuracy_score(y_test, model.predict(X_test)) > 0.68  # the best possible is 0.73


@pytest.mark.filterwarnings(
    "ignore::rosenblatt.RareClassWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
@pytest.mark.parametrize(
    "model",
    [
        Perceptron(),
        make_pipeline(
            StandardScaler(),
            ClassicPerceptron(max_iter=50, class_weight="balanced", pocket=True, shuffle=True),
        ),
    ],
)
def test_threshold_tuning_and_calibration_work_on_a_rare_class(rare, model):
    X, y, X_test, y_test = rare
    tuned = TunedThresholdClassifierCV(model).fit(X, y)
    assert balanced_accuracy_score(y_test, tuned.predict(X_test)) > 0.62
    probabilities = CalibratedClassifierCV(model).fit(X, y).predict_proba(X_test)[:, 1]
    assert brier_score_loss(y_test, probabilities) < brier_score_loss(y_test, np.full(len(y_test), 0.01))
