import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss

from benchmarks.default import words
from rosenblatt import InputError, LinearRegressor, Perceptron


@pytest.fixture(scope="module")
def clean():
    return words(20_000, 2**14, 40, noise=0, seed=3)


@pytest.fixture(scope="module")
def noisy():
    return words(20_000, 2**14, 40, noise=0.2, seed=3)


def accuracy(model, split):
    return model.fit(split.X, split.y).score(split.X_test, split.y_test)


def test_noisy_labels_stop_the_line_before_it_learns_them_by_heart(noisy):
    assert (
        accuracy(Perceptron(), noisy) > accuracy(Perceptron(max_iter=20, n_iter_no_change=None), noisy) + 0.02
    )


def test_clean_labels_get_the_epochs_that_they_need(clean, noisy):
    brief = Perceptron(max_iter=Perceptron().fit(noisy.X, noisy.y).n_iter_, n_iter_no_change=None)
    assert accuracy(Perceptron(), clean) > accuracy(brief, clean) + 0.01


@pytest.mark.parametrize("n_rows", [4000, 60_000])
def test_the_probabilities_on_noisy_words_beat_logistic_regression(n_rows):
    split = words(n_rows, 2**17, 20, noise=0.25, seed=4)
    ours, theirs = (
        log_loss(split.y_test, model.fit(split.X, split.y).predict_proba(split.X_test))
        for model in (Perceptron(), LogisticRegression(max_iter=300))
    )
    assert ours < min(theirs, np.log(2))


def test_a_wide_line_for_a_noisy_number_stops_and_beats_ridge(noisy):
    random = np.random.default_rng(0)
    weights = random.normal(size=noisy.X.shape[1])
    y, truth = noisy.X @ weights + random.normal(0, 6, len(noisy.y)), noisy.X_test @ weights
    line = LinearRegressor().fit(noisy.X, y)
    assert (line.stop_reason_, line.n_iter_ < 10) == ("no_improvement", True)
    assert line.score(noisy.X_test, truth) > Ridge().fit(noisy.X, y).score(noisy.X_test, truth)


@pytest.mark.parametrize("seed", range(4))
def test_a_class_too_rare_to_validate_on_is_learned_without_a_rehearsal(noisy, monkeypatch, seed):
    y = np.random.default_rng(seed).permutation(len(noisy.y)) < 30
    X = sparse.hstack([noisy.X, np.outer(y, np.ones(3))], format="csr")
    line = Perceptron().fit(X, y)
    monkeypatch.setattr("rosenblatt.models.families.line.rehearsed", lambda *_: None)
    assert np.array_equal(line.coef_, Perceptron().fit(X, y).coef_)
    assert np.median(line.predict_proba(X[y])[:, 1]) > 0.5


def test_columns_that_few_rows_share_are_not_taken_for_noise():
    random = np.random.default_rng(0)
    ids, effects = random.integers(20_000, size=45_000), random.normal(size=20_000)
    X = sparse.eye_array(20_000, format="csr")[ids]
    line = LinearRegressor().fit(X[5000:], effects[ids[5000:]])
    assert line.score(X[:5000], effects[ids[:5000]]) > 0.8  # one id in seven is new


@pytest.mark.filterwarnings("error")
def test_infinity_gets_its_error_and_no_warning_on_either_side_of_the_split():
    X = np.random.default_rng(0).normal(size=(1000, 300))
    for row in range(10):
        with pytest.raises(InputError, match=f"infinity in row {row},"):
            Perceptron().fit(np.where(np.arange(1000)[:, None] == row, np.inf, X), X[:, 0] > 0)


def test_max_iter_cuts_the_rehearsal_short_and_says_so(clean):
    with pytest.warns(UserWarning, match="max_iter"):
        line = Perceptron(max_iter=2).fit(clean.X, clean.y)
    assert (line.n_iter_, line.stop_reason_) == (2, "max_iter")


def test_rows_sorted_by_class_rehearse_as_well(clean):
    order = np.argsort(clean.y)
    line = Perceptron().fit(clean.X[order], clean.y[order])
    assert line.score(clean.X_test, clean.y_test) > accuracy(Perceptron(), clean) - 0.01
