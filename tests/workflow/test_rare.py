"""The threshold that `train` chooses for a rare class."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score

import rosenblatt
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.workflow import evaluate, train
from rosenblatt.workflow.training.validation import thresholds


def uneven(shares, shift, n_rows=4000, seed=0):
    """Class k lies `shift` along axis k."""
    random = np.random.default_rng(seed)
    codes = random.choice(len(shares), n_rows, p=shares)
    X = random.normal(size=(n_rows, len(shares))) + shift * np.eye(len(shares))[codes]
    return pl.DataFrame(X).with_columns(y=np.array([*"abcd"])[codes])


def mean_f1(model, table):
    return f1_score(table["y"], model.predict(table), average="macro")


@pytest.mark.parametrize("shares", [(0.95, 0.05), (0.05, 0.95), (0.6, 0.33, 0.04, 0.03)])
def test_the_threshold_changes_no_weight_and_helps_on_new_rows(shares, tmp_path):
    table, new = uneven(shares, 0.8), uneven(shares, 0.8, 20_000, seed=1)
    chosen, plain = train(table, test=new), train(table, threshold=0, test=new)
    assert_array_equal(chosen.model.coef_, plain.model.coef_)
    assert mean_f1(chosen.model, new) > mean_f1(plain.model, new) + 0.02
    for side in ("holdout", "test"):
        both_ways, one_way = getattr(chosen.summary, side), getattr(plain.summary, side)
        assert (both_ways.without_threshold.confusion, one_way.without_threshold) == (one_way.confusion, None)
        assert (both_ways.log_loss, both_ways.roc_auc) == (one_way.log_loss, one_way.roc_auc)
    assert chosen.summary.train_accuracy == evaluate(chosen.model, table).accuracy
    rosenblatt.save(chosen.model, tmp_path / "m")
    assert_array_equal(rosenblatt.load(tmp_path / "m").predict(new), chosen.model.predict(new))


def test_the_choice_does_not_flatter_the_holdout(monkeypatch):
    """On noise, no rule has a balanced accuracy above a half, but the best of many seems to."""

    unshrunk = rosenblatt.Perceptron(penalty="l2")

    def reported():
        tables = (uneven((0.85, 0.15), 0, 300, seed) for seed in range(30))
        return np.mean([train(table, unshrunk).summary.holdout.balanced_accuracy for table in tables])

    honest, tally = reported(), thresholds._tally
    monkeypatch.setattr(thresholds, "_tally", lambda *given: np.stack([tally(*given).sum(axis=0)] * 2))
    assert honest == pytest.approx(0.5, abs=0.035)  # three standard errors
    assert honest < reported() - 0.02


@pytest.mark.parametrize(("shares", "shift"), [((0.95, 0.05), 3), ((0.6, 0.4), 0.1)])
def test_a_class_that_is_caught_or_common_needs_none(shares, shift):
    result = train(uneven(shares, shift))
    assert result.model.threshold == 0
    assert not any("likeliest" in notice for notice in result.summary.notices)


def test_without_a_holdout_it_is_the_best_on_the_training_rows():
    table = uneven((0.9, 0.1), 0.6)
    result = train(table, holdout=0)
    assert any("chosen on the training rows" in notice for notice in result.summary.notices)
    others = (replace(result.model, threshold=threshold) for threshold in np.linspace(-2, 0, 9))
    assert mean_f1(result.model, table) >= max(mean_f1(other, table) for other in others) - 0.005


def test_streaming_chooses_much_the_same():
    table = uneven((0.9, 0.1), 0.6, 20_000)
    assert_allclose(train(table, stream=True).model.threshold, train(table).model.threshold, atol=0.2)


def test_onnx_applies_the_threshold_of_each_class(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    table = uneven((0.6, 0.35, 0.05), 0.7)
    model = train(table).model
    export_onnx(model, tmp_path / "m.onnx")
    (labels,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["label"], {"X": model.encode(table)})
    assert model.has_threshold
    assert labels.tolist() == model.predict(table).tolist()


@pytest.mark.parametrize("name", [pytest.param("flights", marks=pytest.mark.slow), "lending_club"])
def test_rare_classes_of_real_tables_are_caught(name, data):
    summary = train(data / "work" / f"{name}_train.csv.gz").summary
    both_ways = (summary.holdout.without_threshold, summary.holdout)
    before, after = (min(each.recall for each in hits.per_class) for hits in both_ways)
    assert before < 0.05 < 0.2 < after
