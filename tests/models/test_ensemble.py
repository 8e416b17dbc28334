import pickle
import threading

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import make_blobs, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import (
    EnsemblePerceptron,
    InputError,
    RareClassWarning,
    TableClassifier,
    train,
)
from rosenblatt.models.families.units import UnitModel
from rosenblatt.training.progress import Progress
from tests.categorical import coded, shops

(X, Y), (FRESH, FRESH_Y) = (make_moons(400, noise=0.25, random_state=seed) for seed in (0, 1))
ORDER_MATTERS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "repeating a row changes the order of the steps"
    for kind in ("dense", "sparse")
}


@pytest.fixture(scope="module")
def model():
    return EnsemblePerceptron().fit(X, Y)


@parametrize_with_checks([EnsemblePerceptron()], expected_failed_checks=lambda _: ORDER_MATTERS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_estimator_checks_pass(estimator, check):
    check(estimator)


def test_the_networks_learn_a_curve_and_have_a_say(model):
    assert model.score(FRESH, FRESH_Y) > 0.9
    part = model.networks_.scores(FRESH)[:, 0]
    assert np.corrcoef(part, FRESH_Y)[0, 1] > 0.7
    assert part.std() > 0.1 * model.decision_function(FRESH).std()


def test_four_rows_of_xor_are_learned():
    rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"]
    model = EnsemblePerceptron().fit(rows, labels)
    assert model.predict(rows).tolist() == labels
    assert model.converged_


def test_many_classes_and_one_with_a_single_row():
    rows, y = make_blobs(1200, 6, centers=30, random_state=0)
    model = EnsemblePerceptron().fit(np.r_[rows[:900], [[40] * 6]], np.r_[y[:900], 30])
    assert model.score(rows[900:], y[900:]) > 0.95
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)


def test_threads_change_nothing():
    rows, y = coded(600)
    one, two = (EnsemblePerceptron(n_jobs=n, categorical_features=[0, 1, 2]).fit(rows, y) for n in (1, 2))
    assert_array_equal(one.predict_proba(rows), two.predict_proba(rows))
    assert_array_equal(pickle.loads(pickle.dumps(one)).predict_proba(rows), one.predict_proba(rows))


def test_sparse_rows_are_learned_and_scored_as_dense_ones(model):
    from_sparse = EnsemblePerceptron().fit(sparse.csr_array(X), Y)
    assert from_sparse.score(FRESH, FRESH_Y) > 0.9
    many = np.tile(FRESH * (FRESH > 0), (3, 1))  # more than the networks score at once
    assert_allclose(model.predict_proba(sparse.csr_array(many)), model.predict_proba(many), atol=1e-9)
    assert_allclose(model.predict_proba(many)[-5:], model.predict_proba(many[-5:]), atol=1e-9)


def test_a_gap_can_tell_the_class_and_a_wild_cell_does_no_harm():
    def with_gaps(y):
        noise = np.random.default_rng(0).normal(size=(len(y), 2))
        return np.c_[np.where(y, np.nan, noise[:, 0]), noise[:, 1], np.full(len(y), np.nan)]

    model = EnsemblePerceptron().fit(with_gaps(Y), Y)
    assert model.score(with_gaps(FRESH_Y), FRESH_Y) == 1
    assert model.predict([[np.nan, 1e300, 5], [0, np.nan, -1e300]]).tolist() == [1, 0]


@pytest.mark.filterwarnings("ignore::rosenblatt.RareClassWarning")
@pytest.mark.parametrize("by", ["sample_weight", "class_weight", "balanced"])
def test_weights_multiply_the_odds(by):
    random = np.random.default_rng(0)
    noise, y = random.normal(size=(1000, 2)), np.arange(1000) % 5 == 0
    model = EnsemblePerceptron(class_weight={"class_weight": {True: 4}, "balanced": "balanced"}.get(by))
    model.fit(noise, y, np.where(y, 4e6, 1e6) if by == "sample_weight" else None)
    assert model.predict_proba(FRESH)[:, 1].mean() == pytest.approx(0.5, abs=0.05)


def test_heavy_rows_outvote_light_ones_and_weightless_ones_are_left_out(model):
    rows, y, weights = np.r_[X, FRESH], np.r_[Y, 1 - FRESH_Y], np.repeat([1.0, 0.0], 400)
    assert_array_equal(EnsemblePerceptron().fit(rows, y, weights).predict_proba(X), model.predict_proba(X))
    assert EnsemblePerceptron().fit(rows, y, weights + 0.02).score(FRESH, FRESH_Y) > 0.88


def test_probabilities_are_calibrated():
    random = np.random.default_rng(0)
    rows = random.normal(size=(8000, 4))
    truth = expit(1.5 * rows[:, 0] * rows[:, 1] + rows[:, 2] - 1)
    found = (
        EnsemblePerceptron().fit(rows[:3000], random.random(3000) < truth[:3000]).predict_proba(rows[3000:])
    )
    for band in np.array_split(np.argsort(found[:, 1]), 5):
        assert found[band, 1].mean() == pytest.approx(truth[3000:][band].mean(), abs=0.05)


def test_a_class_that_is_never_predicted_is_warned_of_once():
    with pytest.warns(RareClassWarning) as caught:
        EnsemblePerceptron().fit(X, np.arange(400) % 20 == 0)
    assert len(caught) == 1


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_progress_comes_from_the_callers_thread(n_jobs, capsys):
    seen = []
    EnsemblePerceptron(n_jobs=n_jobs, verbose=True).fit(
        X, Y, callback=lambda progress: seen.append((threading.get_ident(), str(progress)))
    )
    assert {thread for thread, _ in seen} == {threading.get_ident()}
    assert any("the network: epoch 2" in text for _, text in seen)
    assert "epoch 1" in capsys.readouterr().err


def test_ctrl_c_does_not_wait_for_the_units_which_then_stop_too(monkeypatch):
    began, go_on, ended, epochs = threading.Event(), threading.Event(), threading.Event(), []

    def long_fit(self, source, callback, **_):
        began.set()
        try:
            go_on.wait(20)
            for epoch in range(1, 4):
                epochs.append(epoch)
                callback(Progress(epoch, 3))
        finally:
            ended.set()

    def interrupt(_):
        assert began.wait(20)
        raise KeyboardInterrupt

    monkeypatch.setattr(UnitModel, "_fit", long_fit)
    model = EnsemblePerceptron(n_jobs=2)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y, callback=interrupt)
    assert not ended.is_set()
    assert not hasattr(model, "classes_")
    go_on.set()
    assert ended.wait(20)
    assert epochs == [1]


def test_an_error_of_the_units_reaches_the_caller(monkeypatch):
    def fail(*_, **__):
        raise InputError("no room")

    monkeypatch.setattr(UnitModel, "_fit", fail)
    with pytest.raises(InputError, match="no room"):
        EnsemblePerceptron(n_jobs=2).fit(X, Y)


@pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
@pytest.mark.parametrize("beside", [{}, {"x": FRESH[:, 0]}], ids=["alone", "with a number"])
def test_free_text_is_learned(beside):
    words = np.random.default_rng(0).choice(["my", "card", "the", "cash", "was", "today"], (400, 4))
    notes = [" ".join([*own, ("fine", "stolen")[label]]) for own, label in zip(words, Y, strict=True)]
    result = train({"note": notes, **beside, "y": Y}, "ensemble", text="note")
    assert result.summary.holdout_accuracy == 1


@pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
def test_a_table_classifier_has_importances_and_curves():
    table = shops(1000).with_columns(noise=np.random.default_rng(5).normal(size=1000))
    classifier = TableClassifier("ensemble").fit(table.drop("y"), table["y"])
    assert classifier.feature_importances_.sum() == pytest.approx(1)
    assert classifier.feature_importances_.argmin() == 4
    curves = {curve.column: curve for curve in classifier.model_.effects.curves}
    (of_x,), (of_noise,) = (curves[name].probabilities.values() for name in ("x", "noise"))
    assert abs(of_x[-1] - of_x[0]) > 2 * np.ptp(of_noise)


def test_the_command_trains_reports_predicts_and_exports_and_refuses_the_rest(command, tmp_path):
    shops(800).write_csv("t.csv")
    shops(500, seed=1).write_csv("new.csv")
    summary = command("train", "t.csv", "--model", "ensemble", "-o", "m", "--report", "r.html", "--json").json
    assert {each["column"] for each in summary["influence"]} == {"state", "shop", "item", "x"}
    assert "What it learned" in (tmp_path / "r.html").read_text("utf-8")
    assert "lowest and highest" in command("inspect", "m").out
    assert command("predict", "m", "new.csv", "-o", "p.csv").status == 0
    right = (pl.read_csv("p.csv")["prediction"] == pl.read_csv("new.csv")["y"]).mean()
    assert command("evaluate", "m", "new.csv", "--json").json["accuracy"] == right > 0.7
    assert command("export", "m", "-o", "m.onnx", "--raw").status == 0

    for line, cause in {
        "predict m new.csv --explain 2": "no reasons",
        "update m new.csv -o later": "all its rows at once",
        "train t.csv --model ensemble --stream": "rows in memory",
        "train t.csv --model ensemble --cluster local": "rows in memory",
    }.items():
        refusal = command(*line.split())
        assert (refusal.status, refusal.out) == (2, "")
        assert cause in refusal.err
        assert refusal.err.count(".") == 1, refusal.err
