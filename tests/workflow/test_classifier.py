import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import rosenblatt
from rosenblatt import AssociationPerceptron, InputError, Perceptron, TableClassifier
from rosenblatt.models.base.classifier import Classifier
from rosenblatt.models.registry import FOR_TABLES


def customers(n_rows, seed):
    """The fee, the plan and one word decide who leaves. The date and the noise do not."""
    random = np.random.default_rng(seed)
    fee, plan = random.normal(50, 10, n_rows), random.choice(["basic", "plus", "pro"], n_rows)
    mood = random.choice(["angry", "content"], n_rows)
    words = random.choice(["bill", "call", "router", "speed", "visit", "offer", "line"], (n_rows, 4))
    score = (fee - 50) / 3 + 2 * (plan == "basic") + 2 * (mood == "angry") - 1.7
    frame = pd.DataFrame(
        {
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, n_rows), "D"),
            "fee": np.where(random.random(n_rows) < 0.05, np.nan, fee),
            "plan": np.where(random.random(n_rows) < 0.05, None, plan),
            "note": [f"{own} about the {' and '.join(rest)}" for own, rest in zip(mood, words, strict=True)],
            "noise": random.normal(size=n_rows),
        },
        index=random.permutation(n_rows),
    )
    leaves = score + random.logistic(size=n_rows) > 0
    return frame, pd.Series(np.where(leaves, "yes", "no"), frame.index, name="churn")


(X, Y), (NEW, NEW_Y) = customers(400, 0), customers(300, 1)


@pytest.fixture(scope="module")
def fitted():
    return TableClassifier().fit(X, Y)


@parametrize_with_checks(
    [TableClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeating a row changes the order of the steps"
    },
)
def test_estimator_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", ["perceptron", "association"])
def test_it_is_the_model_that_train_fits(model):
    trained = rosenblatt.train(X.assign(churn=Y), model, drop=["noise"], seed=3).model
    classifier = TableClassifier(model, drop=["noise"], random_state=3).fit(X, Y)
    assert_array_equal(classifier.predict_proba(NEW), trained.predict_proba(NEW))
    assert classifier.score(NEW, NEW_Y) > 0.7  # guessing gets half


def test_a_polars_frame_gives_the_same_model(fitted):
    classifier = TableClassifier().fit(pl.from_pandas(X), pl.Series(Y.tolist()))
    assert_allclose(classifier.predict_proba(pl.from_pandas(NEW)), fitted.predict_proba(NEW))
    assert classifier.feature_names_in_.tolist() == list(X)


@pytest.mark.parametrize("name", FOR_TABLES)
def test_it_takes_every_model_by_name(name):
    classifier = TableClassifier(name).fit([[0.0, 1.5], [1.0, 0.5], [5.0, 2.5], [6.5, 0.0]], [7, 7, 9, 9])
    assert classifier.model_.class_name == FOR_TABLES[name].class_name
    assert hasattr(classifier, "predict_proba") == classifier.model_.has_probabilities


def test_it_fits_only_the_model_that_it_keeps(monkeypatch):
    fits, fit_source = [], Classifier.fit_source

    def counting(self, source, *arguments, **more):
        fits.append((type(self), source.shape[0]))
        return fit_source(self, source, *arguments, **more)

    monkeypatch.setattr(Classifier, "fit_source", counting)
    TableClassifier("perceptron").fit(*customers(700, 2))
    assert fits == [(Perceptron, 700)]


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 1], np.int8),
        np.array([0.0, 1.0, 2.0]),
        np.array(["10", "9"]),
        np.array(["10", "2", "9"], object),
        np.array(["NA", "None", "unknown"], object),
        np.array([" <=50K", " >50K"], object),
        np.array(["+1", "1", "1.0"], object),
        np.array(["Yes", "yes", "a,b", "b,a"], object),
        np.array(["x\ty", "x  y"], object),
    ],
    ids=str,
)
def test_the_labels_are_the_callers_also_after_saving(labels, tmp_path):
    classes, numbers = np.unique(labels), np.arange(60) % len(labels)
    rows, y = pd.DataFrame({"kind": np.array(list("pqrs"))[numbers]}), labels[numbers]
    classifier = TableClassifier("perceptron", na=["unknown"]).fit(rows, y)
    assert_array_equal(classifier.classes_, classes, strict=True)
    assert_array_equal(classifier.predict(rows), y, strict=True)
    assert_array_equal(classes[classifier.predict_proba(rows).argmax(axis=1)], y)
    scores = classifier.decision_function(rows)
    assert_array_equal(classes[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1], y)
    assert [each.prediction for each in classifier.explain(rows)] == y.tolist()
    rosenblatt.save(classifier, tmp_path / "model")
    loaded = rosenblatt.load(tmp_path / "model")
    assert list(map(repr, loaded.predict(rows).tolist())) == list(map(repr, y.tolist()))
    assert rosenblatt.evaluate(loaded, rows.assign(label=pd.Categorical(y)), not_na=["unknown"]).accuracy == 1


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["a", "a "], "differ only in spaces"), (["a", ""], "blank"), (["a", None], "missing")],
)
def test_labels_that_a_table_could_not_tell_apart_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        TableClassifier().fit({"kg": [1.5, 9.0]}, labels)


def test_it_is_saved_as_a_model_that_the_command_takes(fitted, command):
    rosenblatt.save(fitted, "model")
    assert_allclose(rosenblatt.load("model").predict_proba(NEW), fitted.predict_proba(NEW))
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(NEW), fitted.predict(NEW))
    NEW.assign(churn=NEW_Y).to_csv("new.csv", index=False)
    assert command("evaluate", "model", "new.csv", "--json").json["accuracy"] == fitted.score(NEW, NEW_Y)
    assert rosenblatt.evaluate(fitted, "new.csv").accuracy == fitted.score(NEW, NEW_Y)
    with pytest.raises(InputError, match="once it is fitted"):
        rosenblatt.save(TableClassifier(), "model")


@pytest.mark.parametrize("model", ["perceptron", "association"])
def test_every_column_has_its_importance(model):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 14))).add_prefix("x")
    sizes = np.linspace(1, 3, 14)
    shares = TableClassifier(model, drop=["x2"]).fit(rows, rows @ sizes > 0).feature_importances_
    sizes[2] = 0
    assert shares.sum() == pytest.approx(1) and shares[2] == 0
    assert_allclose(shares, sizes / sizes.sum(), atol=0.025)
    with pytest.raises(NotFittedError):
        TableClassifier().feature_importances_  # noqa: B018


def test_a_column_of_lists_has_one_importance():
    points = np.random.default_rng(0).normal(size=(200, 3))
    rows = pl.DataFrame({"place": points[:, :2].tolist(), "noise": points[:, 2]})
    classifier = TableClassifier("perceptron").fit(rows, points[:, :2].sum(axis=1) > 0)
    assert_allclose(classifier.feature_importances_, [1, 0], atol=0.1)


def test_the_reasons_add_up_to_the_scores(fitted):
    reasons = fitted.explain(NEW, top=2).to_frame()
    total = pl.col("contribution").sum() + pl.col("baseline").first() + pl.col("rest").first()
    assert_allclose(reasons.group_by("row").agg(total).sort("row")[:, 1], fitted.decision_function(NEW))
    assert reasons["column"].mode().to_list() == ["fee"]


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_weights_count(form):
    rows, y = form([["a", 1.5], ["b", 1.5]] * 100), np.arange(200) // 2 % 2
    weights = np.where(y == np.arange(200) % 2, 4.0, 1.0)
    classifier = TableClassifier("perceptron").fit(rows, y, sample_weight=weights)
    assert_allclose(classifier.predict_proba(rows[:2])[:, 1], [0.2, 0.8], atol=0.05)


def test_a_column_can_weight_the_rows():
    weights = 1.0 + np.arange(len(X)) % 3
    expected = TableClassifier("perceptron", class_weight="balanced").fit(X, Y, weights).predict_proba(NEW)
    classifier, rows = TableClassifier("perceptron", class_weight="balanced", weight="w"), X.assign(w=weights)
    assert_array_equal(classifier.fit(rows, Y).predict_proba(NEW), expected)
    assert classifier.feature_importances_[-1] == 0
    with pytest.raises(InputError, match="Give one"):
        classifier.fit(rows, Y, weights)
    with pytest.raises(InputError, match='Every row of "other" has a weight of 0'):
        classifier.fit(rows.assign(w=weights - 1), Y.where(weights > 1, "other"))


def test_weights_do_not_shift_the_columns_of_a_matrix():
    rows = np.random.default_rng(0).normal(size=(100, 3))
    classifier = TableClassifier("perceptron", drop=[1]).fit(rows, rows[:, 2] > 0, np.full(100, 2.0))
    assert classifier.score(rows, rows[:, 2] > 0) > 0.9


def test_gaps_and_new_categories_bring_no_warning(fitted, recwarn):
    assert np.isfinite(fitted.predict_proba(NEW.assign(plan="gold"))).all() and not recwarn
    assert any("unseen" in each for each in rosenblatt.predict(fitted, NEW.assign(plan="gold")).notices)


def test_a_row_of_weight_0_is_as_if_absent(fitted):
    rows, y = pd.concat([X, NEW]), pd.concat([Y, pd.Series(["other"] * len(NEW))])
    classifier = TableClassifier().fit(rows, y, sample_weight=y != "other")
    assert classifier.classes_.tolist() == ["no", "yes"]
    assert_allclose(classifier.predict_proba(NEW), fitted.predict_proba(NEW), atol=1e-6)


def test_a_failed_fit_leaves_the_earlier_one():
    classifier = TableClassifier("perceptron").fit(X, Y)
    before = classifier.predict(NEW)
    with pytest.raises(InputError, match="one class"):
        classifier.fit(np.ones((3, 2)), [1, 1, 1])
    assert classifier.n_features_in_ == 5 and classifier.feature_names_in_.tolist() == list(X)
    assert_array_equal(classifier.predict(NEW), before)


def test_a_notice_spells_a_setting_as_set_params_takes_it():
    classifier = TableClassifier("classic").set_params(model__max_iter=1).fit(X, Y)
    assert any("model__max_iter=1" in notice for notice in classifier.notices_)


@pytest.mark.parametrize("model", ["association", AssociationPerceptron()], ids=["name", "object"])
def test_a_search_sets_the_models_parameters(model):
    points = np.random.default_rng(0).normal(size=(300, 2))
    rows = pd.DataFrame({"x": points[:, 0], "side": np.where(points[:, 1] > 0, "up", "down")})
    search = GridSearchCV(TableClassifier(model), {"model__depth": [1, 3]}, cv=2, error_score="raise")
    search.fit(rows, points.prod(axis=1) > 0)
    assert search.best_params_ == {"model__depth": 3} and search.best_score_ > 0.9
    assert search.best_estimator_.model_.estimator.depth == 3


def test_a_search_sets_the_model_and_the_columns():
    grid = [{"model": ["perceptron"], "model__margin": [1, 4], "drop": [["fee"], ["noise"]]}]
    search = GridSearchCV(TableClassifier(), grid, cv=2, scoring="roc_auc", error_score="raise").fit(X, Y)
    assert search.best_params_["drop"] == ["noise"]
    with pytest.raises(InputError, match="Name the model"):
        TableClassifier().set_params(model__depth=2)


def test_it_is_calibrated_with_or_without_probabilities_of_its_own():
    calibrated = CalibratedClassifierCV(TableClassifier("perceptron"), cv=3).fit(X, Y)
    assert log_loss(NEW_Y, calibrated.predict_proba(NEW)) < 0.45
    classic = CalibratedClassifierCV(TableClassifier("classic", drop=["joined", "fee"]), cv=3).fit(X, Y)
    assert roc_auc_score(NEW_Y, classic.predict_proba(NEW)[:, 1]) > 0.55


def test_permutation_importance_finds_the_columns_that_decide(fitted):
    found = permutation_importance(fitted, NEW, NEW_Y, scoring="neg_log_loss", n_repeats=2, random_state=0)
    ranked = NEW.columns[np.argsort(-found.importances_mean)]
    assert ranked[0] == "fee" and set(ranked[1:3]) == {"plan", "note"}


def test_partial_dependence_takes_numbers_and_categories(fitted):
    rows = NEW.dropna()
    (by_fee,) = partial_dependence(fitted, rows, ["fee"], grid_resolution=5)["average"]
    assert (np.diff(by_fee) > 0).all() and by_fee[0] < 0.2 and by_fee[-1] > 0.8
    by_plan = partial_dependence(fitted, rows, ["plan"], categorical_features=["plan"])
    assert by_plan["grid_values"][0][by_plan["average"].argmax()] == "basic"


@pytest.mark.parametrize(
    "rows",
    [
        X,
        X[["fee", "plan"]],
        X[["joined", "noise"]],
        X[["plan"]].astype("category"),
        pl.from_pandas(X[["note"]]),
    ],
    ids=["all", "strings", "dates", "categories", "Polars"],
)
def test_a_bare_estimator_points_here(rows):
    with pytest.raises(InputError, match=r"takes numbers only, .* use rosenblatt\.TableClassifier"):
        Perceptron().fit(rows, Y)
