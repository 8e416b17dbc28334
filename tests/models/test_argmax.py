"""The many-class rule that courses teach, and the average of the classic rule's weights."""

from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import SGDClassifier

import rosenblatt
from rosenblatt import ClassicPerceptron, InputError
from rosenblatt.workflow.steps import step_table
from tests.twins import integer_tables

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def by_hand(rows, labels, start, eta, ties, epochs):
    """In fractions. Yield each visit's scores, its prediction, and the weights after it."""
    weights = start.copy()
    for _ in range(epochs):
        is_clean = True
        for x, own in zip(rows, labels, strict=True):
            scores = weights @ x
            best = [k for k, score in enumerate(scores) if score == max(scores)]
            predicted = next((k for k in best if k != own), own) if ties == "mistake" else best[0]
            if predicted != own:
                weights[own] += eta * x
                weights[predicted] -= eta * x
                is_clean = False
            yield scores, predicted, weights.copy()
        if is_clean:
            return


@given(
    integer_tables(most_classes=5).filter(lambda table: table[1].max() > 1),
    st.sampled_from(["negative", "positive", "mistake"]),
    st.sampled_from([np.asarray, sparse.csr_array]),
    st.booleans(),
    st.integers(0, 99),
)
def test_every_step_equals_the_rule_in_fractions(table, ties, layout, average, seed):
    (X, y), tenths = table, np.vectorize(lambda value: Fraction(int(value), 10))
    start = np.random.default_rng(seed).integers(-3, 4, (y.max() + 1, X.shape[1] + 1)) * (seed % 2)
    model = ClassicPerceptron(
        multiclass="argmax", average=average, eta0=0.3, ties=ties, exact=True, max_iter=4
    )
    steps = step_table(layout(X / 10), y, model, start=start / 10)
    run = by_hand(tenths(np.c_[X, np.full(len(X), 10)]), y, tenths(start), Fraction(3, 10), ties, 4)
    scores, predicted, weights = (np.array(own) for own in zip(*run, strict=True))
    frame, flat = steps.to_frame(), weights.reshape(-1, X.shape[1] + 1)
    assert_array_equal(frame["score"], scores.ravel().astype(float))
    assert_array_equal(frame["prediction"].cast(int), predicted.repeat(y.max() + 1))
    assert_array_equal(frame.select("^w_.*$", "b").to_numpy(), flat.astype(float))
    changes = np.diff(weights, axis=0, prepend=[tenths(start)]).reshape(flat.shape)
    assert_array_equal(frame.select("^dw_.*$", "db").to_numpy(), changes.astype(float))
    leads = scores == scores.max(axis=1, keepdims=True)
    assert_array_equal(frame["near_zero"], (leads & (leads.sum(axis=1, keepdims=True) > 1)).ravel())
    final = weights.mean(axis=0) if average else weights[-1]
    assert_allclose(np.c_[steps.model.coef_, steps.model.intercept_], final.astype(float), atol=1e-12)


def test_it_converges_where_one_class_against_the_rest_cannot_and_check_says_so(faults, command):
    table = faults / "sectors.csv"
    runs = (
        command("train", table, "--model", "classic", "--multiclass", own, "--json")
        for own in ("ovr", "argmax")
    )
    assert [own.json["stop_reason"] for own in runs] == ["max_iter", "clean_epoch"]
    assert "argmax rule converges" in command("check", table).out
    assert "argmax rule cannot" in command("check", "example:iris").out


def test_the_command_writes_a_key_and_a_worksheet_from_a_start_for_each_class(faults, command, tmp_path):
    flags = (
        "--model classic --multiclass argmax --start 1,0,0;0,1,0;0,0,1 --steps key.md --worksheet sheet.tex"
    )
    assert "of which the highest wins" in command("train", faults / "sectors.csv", *flags.split()).out
    key = (tmp_path / "key.md").read_text("utf-8")
    assert 'w = (0, 1) and b = 0 for "b"' in key and "minus for the predicted one" in key
    assert "minus for the predicted one" in (tmp_path / "sheet.tex").read_text("utf-8")


@given(integer_tables(most_classes=4), st.sampled_from([np.float64, np.float32, sparse.csr_array]))
def test_the_average_is_of_the_very_same_run_and_is_scikit_learns(table, layout):
    X, y = layout(table[0]), table[1]
    plain, averaged = (
        ClassicPerceptron(average=own, ties="mistake", max_iter=3).fit(X, y) for own in (False, True)
    )
    assert_array_equal(plain.history_, averaged.history_)
    peer = SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1, shuffle=False, tol=None
    )
    peer.set_params(average=True, max_iter=plain.n_iter_).fit(table[0], y)
    assert_allclose(np.c_[averaged.coef_, averaged.intercept_], np.c_[peer.coef_, peer.intercept_], atol=1e-5)


@pytest.mark.parametrize("settings", [{"multiclass": "argmax"}, {"average": True}], ids=str)
def test_threads_batches_files_and_a_stream_change_nothing(settings, tmp_path):
    X = np.random.default_rng(0).integers(-9, 10, (1500, 4)).astype(float)
    y, model = X.argmax(axis=1), ClassicPerceptron(max_iter=30, **settings)
    whole = ClassicPerceptron(max_iter=30, n_jobs=2, **settings).fit(X, y)
    for _ in range(whole.n_iter_):
        for rows in (slice(0, 1), slice(1, 2), slice(2, None)):
            model.partial_fit(X[rows], y[rows], range(4))
    rosenblatt.save(model, tmp_path / "m")
    assert_allclose(model.coef_, whole.coef_, rtol=1e-9)
    assert_allclose(rosenblatt.load(tmp_path / "m").partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)
    pl.DataFrame(X).with_columns(y=y).write_csv(tmp_path / "t.csv")
    how = {"stream": True, "checkpoint": tmp_path / "kept", "max_iter": 30, **settings}
    assert_allclose(
        rosenblatt.train(tmp_path / "t.csv", "classic", **how).model.coef_, whole.coef_, rtol=1e-9
    )


def test_the_pocket_and_the_average_exclude_each_other():
    with pytest.raises(InputError, match="Give one"):
        ClassicPerceptron(pocket=True, average=True).fit([[0], [1]], [0, 1])


def test_a_clean_epochs_weights_go_in_the_pocket():
    model = ClassicPerceptron(pocket=True, ties="mistake").fit(*rosenblatt.datasets.example("and"))
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[3, 2]], [-4])
