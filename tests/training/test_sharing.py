import threading
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from rosenblatt import ClassicPerceptron, InputError, matrices
from rosenblatt.datasets import make_clouds
from rosenblatt.predictors.line import Weights
from rosenblatt.scores import count_scores
from rosenblatt.threads import side_by_side
from rosenblatt.training import blocks
from rosenblatt.training.linear import sharing
from rosenblatt.training.linear.classic import ClassicRule, signed_steps
from rosenblatt.training.recording import Recorder

LEAST_SHARE = sharing.LEAST_SHARE_OF_A_CALL
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)


@pytest.fixture(scope="module", autouse=True)
def small_tables_get_threads():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LEAST_SHARE_OF_A_CALL", "LEAST_BYTES_FETCHED", "LEAST_ROW_BYTES"):
            patch.setattr(sharing, name, 0)
        patch.setattr(sharing, "MOST_ROWS_IN_A_BLOCK", 7)
        patch.setattr(matrices, "WORK_PER_CALL", 8000)
        yield


@st.composite
def noisy_tables(draw):
    """The values are not round, so any change in the order of a sum shows."""
    random, n_classes = (
        np.random.default_rng(draw(st.integers(0, 2**16))),
        draw(st.sampled_from([2, 3, 4, 11])),
    )
    X = random.normal(size=(draw(st.integers(300, 700)), draw(st.integers(1, 70))))
    X *= random.random(X.shape) < 0.6
    y = (X @ random.normal(size=(X.shape[1], n_classes)) + random.normal(size=(len(X), n_classes))).argmax(1)
    y[:n_classes] = range(n_classes)
    weights = random.integers(0, 4, len(y)) / 3 if draw(st.booleans()) else None
    return draw(st.sampled_from([np.float32, sparse.csr_array]))(X), y, weights


def assert_same_run(model, other):
    for name in ("coef_", "intercept_", "history_"):
        assert_array_equal(getattr(model, name), getattr(other, name))


@given(
    table=noisy_tables(),
    n_jobs=st.sampled_from([2, 3, -1]),
    shuffle=st.sampled_from([True, True, False]),
    ties=st.sampled_from(["negative", "positive", "mistake"]),
    most_moved=st.sampled_from([0, 2**20]),
)
def test_threads_change_no_weight_and_no_count(table, n_jobs, shuffle, ties, most_moved):
    settings = {"max_iter": 3, "shuffle": shuffle, "ties": ties, "class_weight": {1: 0.7}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "MOST_BYTES_MOVED", most_moved)
        threaded = ClassicPerceptron(n_jobs=n_jobs, **settings).fit(*table)
    assert_same_run(threaded, ClassicPerceptron(**settings).fit(*table))


@pytest.mark.parametrize("first", [0, 1])
def test_a_thread_keeps_up_by_the_others_lists_alone(monkeypatch, first):
    """If one thread runs to the end before the other begins, the second learns no block for itself."""
    X, y = make_clouds(500, 20, label_noise=0.1, dtype=np.float32)
    ran = []

    def one_after_the_other(steps, threads):
        results = {thread: list(steps(thread)) for thread in (first, 1 - first)}
        ran.append(np.sum(results[0], axis=0).tolist() == np.sum(results[1], axis=0).tolist())
        return [results[0], results[1]]

    monkeypatch.setattr(sharing, "side_by_side", one_after_the_other)
    one, two = (ClassicPerceptron(max_iter=2, shuffle=True, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert ran == [True, True]
    assert_same_run(one, two)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_pockets_recordings_and_streamed_blocks_do_not_depend_on_threads(n_classes):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 9)).astype(np.float32), random.integers(0, n_classes, 300, np.int32)
    runs = []
    for n_jobs in (1, 2):
        model, recorder = ClassicPerceptron(max_iter=1, shuffle=True, pocket=True, n_jobs=n_jobs), Recorder()
        model.fit(X, y, recorder=recorder)
        steps = signed_steps(1.0, np.ones(n_classes))
        rule = ClassicRule(Weights.zeros(count_scores(n_classes), 9, np.float32), steps, True, "negative")
        rule.spare_threads = n_jobs - 1
        counts = [rule.sweep_block(blocks.Block(X, y), 0, number, 0) for number in range(2)]
        runs.append([model.coef_, [update.row for update in recorder.updates], counts, rule.weights().coef])
    for one, two in zip(*runs, strict=True):
        assert_array_equal(one, two)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_bad_value_is_named_and_leaves_no_thread_and_no_change(n_classes):
    X, y = np.random.default_rng(0).normal(size=(600, 9)).astype(np.float32), np.arange(600) % n_classes
    model = ClassicPerceptron(max_iter=2, shuffle=True, warm_start=True, n_jobs=2).fit(X, y)
    before, threads = model.coef_.copy(), threading.active_count()
    X[317, 4] = np.nan
    with pytest.raises(InputError, match="NaN in row 317, column 4"):
        model.fit(X, y)
    assert_array_equal(model.coef_, before)
    assert threading.active_count() == threads


@pytest.mark.parametrize(("failing", "error"), [(0, KeyboardInterrupt), (1, FloatingPointError)])
def test_one_threads_failure_ends_the_endless_work_of_the_others(failing, error):
    def steps(thread):
        for step in count():
            if thread == failing and step == 3:
                raise error
            yield step

    threads = threading.active_count()
    with pytest.raises(error):
        side_by_side(steps, 3)
    assert threading.active_count() == threads


def test_a_small_fit_starts_no_thread(monkeypatch):
    monkeypatch.setattr(matrices, "WORK_PER_CALL", 50_000_000)
    monkeypatch.setattr(sharing, "LEAST_SHARE_OF_A_CALL", LEAST_SHARE)
    monkeypatch.setattr(sharing, "side_by_side", lambda *_: pytest.fail("a thread was started"))
    X, y = np.random.default_rng(0).normal(size=(2000, 9)).astype(np.float32), np.arange(2000) % 5
    assert ClassicPerceptron(shuffle=True, n_jobs=2).partial_fit(X, y, range(5)).n_iter_ == 1
