import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from rosenblatt import InputError, MultilayerPerceptron, MultilayerRegressor

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
MOONS = make_moons(300, noise=0.1, random_state=0)
EXACT = {"hidden_layer_sizes": (), "solver": "lbfgs"}
BRIEF = {"max_iter": 30, "n_iter_no_change": None}


def test_defaults_learn_xor_for_at_least_19_of_20_seeds():
    assert sum(MultilayerPerceptron(random_state=seed).fit(*XOR).score(*XOR) == 1 for seed in range(20)) >= 19


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {"activation": "tanh"},
        {"activation": "sigmoid"},
        {"solver": "sgd"},
        {"solver": "momentum"},
        {"solver": "lbfgs"},
        {"loss": "squared"},
        {"hidden_layer_sizes": (8, 8)},
    ],
    ids=str,
)
def test_other_choices_learn_xor_too(settings):
    assert MultilayerPerceptron(**settings).fit(*XOR).score(*XOR) == 1


def test_with_no_hidden_layer_it_matches_the_logit_of_statsmodels_on_pima(data):
    table = np.loadtxt(data / "pima-indians-diabetes.csv", delimiter=",")
    X, y = table[:, :-1], table[:, -1]
    model, logit = MultilayerPerceptron(alpha=0, **EXACT).fit(X, y), sm.Logit(y, sm.add_constant(X)).fit()
    np.testing.assert_allclose([*model.intercepts_[0], *model.coefs_[0][:, 0]], logit.params, rtol=1e-4)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], logit.predict(), atol=1e-6)
    assert model.converged_


def test_with_no_hidden_layer_it_reaches_the_logit_on_nearly_collinear_columns():
    X, y = load_breast_cancer(return_X_y=True)
    X = X[:, :20]
    model, logit = MultilayerPerceptron(alpha=0, **EXACT).fit(X, y), sm.Logit(y, sm.add_constant(X)).fit()
    np.testing.assert_allclose([*model.intercepts_[0], *model.coefs_[0][:, 0]], logit.params, rtol=1e-2)


def test_the_default_regressor_is_about_as_good_as_a_line_on_noisy_targets():
    X, y = load_diabetes(return_X_y=True)
    ours, line = (cross_val_score(each, X, y).mean() for each in (MultilayerRegressor(), Ridge(alpha=0)))
    assert ours > line - 0.05


@pytest.mark.parametrize("model", [MultilayerPerceptron(), MultilayerRegressor()], ids=["classes", "numbers"])
def test_a_batch_that_changes_the_scaling_does_not_shift_the_scores(model):
    (X, y), scores = MOONS, getattr(model, "decision_function", model.predict)
    model.fit(X, y).set_params(learning_rate=1e-12)
    before = scores(X)
    model.partial_fit(1.5 * X + 1, np.ones_like(y))
    np.testing.assert_allclose(scores(X), before, atol=1e-4)


def test_a_column_that_never_stops_growing_does_not_drown_the_others():
    X, y = make_moons(20_000, noise=0.1, random_state=0)
    X = np.column_stack([X, np.arange(len(X))])
    model = MultilayerPerceptron().fit(X[:300], y[:300])
    for rows in np.array_split(np.arange(300, 19_000), 190):
        model.partial_fit(X[rows], y[rows])
    assert model.score(X[19_000:], y[19_000:]) > 0.98


def test_penalty_and_weights_match_multinomial_logistic_regression():
    X, y = make_classification(200, 5, n_informative=3, n_redundant=0, n_classes=3, random_state=0)
    weights, by_class = np.random.default_rng(0).uniform(0, 3, 200), {0: 4.0}
    model = MultilayerPerceptron(alpha=2, standardize=False, class_weight=by_class, **EXACT).fit(
        X, y, weights
    )
    weights = weights * np.where(y == 0, 4, 1)
    peer = LogisticRegression(C=0.5, tol=1e-10).fit(X, y, weights / weights.mean())
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-5)


def test_with_no_hidden_layer_the_regressor_is_least_squares_in_the_callers_units():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    targets, weights = np.column_stack([y, 1e6 - 1e3 * y]), np.arange(len(y)) % 3
    model, peer = MultilayerRegressor(alpha=0, **EXACT), Ridge(alpha=0).fit(X, targets, weights)
    model.fit(X, targets, weights)
    np.testing.assert_allclose(model.coefs_[0], peer.coef_.T, rtol=1e-3)
    np.testing.assert_allclose(model.intercepts_[0], peer.intercept_, rtol=1e-3)
    np.testing.assert_allclose(model.predict(X), peer.predict(X), rtol=1e-4)


def test_with_no_hidden_layer_sgd_follows_adalines_rule():
    (X, y), w, b = MOONS, np.zeros(2), 0.0
    for row, sign in [*zip(X, 2 * y - 1, strict=True)] * 2:
        error = sign - (w @ row + b)
        w, b = w + 0.01 * error * row, b + 0.01 * error
    settings = {"solver": "sgd", "learning_rate": 0.01, "batch_size": 1, "alpha": 0, "max_iter": 2}
    settings |= {"hidden_layer_sizes": (), "standardize": False, "shuffle": False, "n_iter_no_change": None}
    settings |= {"average": False}
    classifier = MultilayerPerceptron(loss="squared", **settings).fit(X, y)
    for model in (classifier, MultilayerRegressor(**settings).fit(X, 2 * y - 1)):
        np.testing.assert_allclose([*model.coefs_[0][:, 0], *model.intercepts_[0]], [*w, b])
    assert not hasattr(classifier, "predict_proba")


def test_the_public_layers_reproduce_the_hidden_activations_and_the_scores():
    X, y = load_iris(return_X_y=True)
    model = MultilayerPerceptron(hidden_layer_sizes=(5, 2), activation="tanh", **BRIEF).fit(X, y)
    signals = X
    for k, found in enumerate(model.hidden_activations(X)):
        signals = np.tanh(signals @ model.coefs_[k] + model.intercepts_[k])
        np.testing.assert_allclose(found, signals, atol=1e-10)
    np.testing.assert_allclose(model.decision_function(X), signals @ model.coefs_[2] + model.intercepts_[2])


@pytest.mark.parametrize("solver", ["sgd", "momentum", "adam"])
def test_repeated_partial_fits_equal_epochs(solver):
    settings = {"solver": solver, "batch_size": 64, "standardize": False, "alpha": 0, "learning_rate": 0.01}
    whole, pieces = (MultilayerPerceptron(average=False, **settings, **BRIEF) for _ in "ab")
    whole.fit(*MOONS)
    losses = [pieces.partial_fit(*MOONS, classes=[0, 1]).history_.loss[0] for _ in range(30)]
    assert losses == whole.history_.loss.tolist()
    assert np.array_equal(pieces.coefs_[0], whole.coefs_[0])


def test_averaging_removes_the_jitter_of_the_last_steps():
    X, y = load_diabetes(return_X_y=True)
    noisy = {"hidden_layer_sizes": (), "solver": "sgd", "learning_rate": 0.05, "batch_size": 1}
    noisy |= {"max_iter": 3, "n_iter_no_change": None}
    mean, last = (MultilayerRegressor(average=flag, **noisy).fit(X, y).score(X, y) for flag in (True, False))
    assert last < Ridge(alpha=0).fit(X, y).score(X, y) - 0.02 < mean


def test_the_regressor_learns_a_curve_in_any_units_from_a_stream():
    x = np.random.default_rng(0).uniform(-3, 3, (3000, 1))
    X, y, model = 1.7e9 + 1e6 * x, 5e5 + 1e4 * np.sin(x[:, 0]), MultilayerRegressor()
    for rows in [[0], *np.array_split(np.arange(3000), 300)]:
        model.partial_fit(X[rows], y[rows])
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_early_stopping_returns_the_best_epochs_weights(solver):
    X, y = make_classification(300, flip_y=0.4, random_state=0)
    model = MultilayerPerceptron(solver=solver, early_stopping=True).fit(X, y)
    best = int(model.history_.validation_loss.argmin()) + 1
    assert model.stop_reason_ == "early_stopping"
    assert best < model.n_iter_
    with pytest.warns(ConvergenceWarning):
        short = MultilayerPerceptron(solver=solver, early_stopping=True, max_iter=best).fit(X, y)
    assert np.array_equal(model.coefs_[0], short.coefs_[0])
    assert (short.stop_reason_, short.converged_) == ("max_iter", False)


@pytest.mark.filterwarnings("ignore::rosenblatt.RareClassWarning")
@pytest.mark.parametrize(
    ("settings", "shares"),
    [({}, None), ({}, [0.95]), ({"solver": "lbfgs"}, None)],
    ids=["even", "rare", "lbfgs"],
)
def test_the_default_is_about_as_good_as_logistic_regression_on_noisy_labels(settings, shares):
    X, y = make_classification(3300, n_clusters_per_class=1, weights=shares, flip_y=0.3, random_state=0)
    line, default, unguarded = (
        log_loss(y[300:], model.fit(X[:300], y[:300]).predict_proba(X[300:]))
        for model in (
            LogisticRegression(),
            MultilayerPerceptron(**settings),
            MultilayerPerceptron(early_stopping=False, **settings),
        )
    )
    assert default < line + 0.04 < unguarded - 0.2


def test_after_its_trials_the_network_starts_afresh_on_all_rows():
    (X, y), heard = make_classification(200, flip_y=0.4, random_state=0), []
    weights = np.arange(200) % 3 + 1
    model = MultilayerPerceptron().fit(X, y, weights, callback=heard.append)
    plain = MultilayerPerceptron(max_iter=model.n_iter_, n_iter_no_change=None).fit(X, y, weights)
    assert np.array_equal(model.coefs_[0], plain.coefs_[0])
    shrinkage = model.coefs_[1] / plain.coefs_[1]  # toward the constant, as the trials found best
    assert 0 < shrinkage.min() == pytest.approx(shrinkage.max()) and shrinkage.max() < 1
    assert (model.stop_reason_, model.converged_) == ("early_stopping", True)
    assert "trial 1 of 5" in str(heard[0])
    assert [each.epoch for each in heard if each.stage is None] == model.history_.epoch.tolist()


@pytest.mark.parametrize("seed", [4, 5])
def test_three_units_cross_the_plateau_on_which_they_act_as_one_line(seed):
    model = MultilayerPerceptron(hidden_layer_sizes=(3,), activation="tanh", early_stopping=False)
    assert model.set_params(random_state=seed).fit(*MOONS).score(*MOONS) > 0.99


def test_a_run_that_ends_on_a_plateau_has_not_converged():
    slow = {"solver": "momentum", "max_iter": 300, "early_stopping": False}
    with pytest.warns(ConvergenceWarning):
        model = MultilayerPerceptron(hidden_layer_sizes=(3,), activation="tanh", **slow).fit(*MOONS)
    assert model.score(*MOONS) < 0.9 and not model.converged_


def test_classes_of_one_or_two_rows_are_learned_beside_large_ones():
    rare = np.array([[-3, 3], [4, 3], [4, 3.1], [0, -4]])
    model = MultilayerPerceptron().fit(np.vstack([MOONS[0], rare]), [*MOONS[1], 2, 3, 3, 4])
    assert model.predict(rare).tolist() == [2, 3, 3, 4]


def test_early_stopping_needs_rows_to_hold_out():
    with pytest.raises(InputError, match="early_stopping=False"):
        MultilayerPerceptron(early_stopping=True).fit(*XOR)


@pytest.mark.parametrize(
    "model",
    [
        MultilayerRegressor(solver="sgd", learning_rate=50),
        MultilayerRegressor(solver="momentum", learning_rate=50, activation="tanh"),
        MultilayerPerceptron(solver="adam", learning_rate=5000, activation="tanh"),  # stays finite
    ],
    ids=lambda model: model.solver,
)
@pytest.mark.filterwarnings("error")
def test_divergence_is_an_error_that_names_the_learning_rate(model):
    with pytest.raises(InputError, match=r"diverged.*learning_rate=5"):
        model.fit(*MOONS)
    assert not hasattr(model, "coefs_")


def test_a_batch_that_diverges_leaves_the_model_as_it_was():
    model = MultilayerRegressor(solver="momentum", **BRIEF).fit(*MOONS)
    before = model.predict(MOONS[0])
    with pytest.raises(InputError, match="learning_rate"):
        model.set_params(learning_rate=50, batch_size=1).partial_fit(*MOONS)
    assert np.array_equal(model.predict(MOONS[0]), before)


def test_a_network_past_the_limit_is_refused():
    with pytest.raises(InputError, match="the limit is"):
        MultilayerPerceptron(hidden_layer_sizes=(10**6, 10**6)).fit(*XOR)


def test_a_batch_with_another_number_of_targets_is_refused():
    with pytest.raises(InputError, match="began with 1"):
        MultilayerRegressor().partial_fit(*XOR).partial_fit(XOR[0], XOR[0])
