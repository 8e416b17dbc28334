"""`partial_fit` has a short cut for a batch of one row. Its twin is the path of any other batch."""

import copy
import pickle
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt import ClassicPerceptron, InputError, Perceptron, load, save
from rosenblatt.training.margin.tails import OUTLYING_LOSS

X, Y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2


def the_long_way(model, *batch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(model), "_fit_row", lambda *_: False)
        return copy.deepcopy(model).partial_fit(*batch)


def the_short_way(model, *batch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(model), "_fit_batch", lambda *_: pytest.fail("the short cut was not taken"))
        return model.partial_fit(*batch)


@st.composite
def streams(draw):
    """A first batch, and then single rows. The columns are plain, rare, constant, growing and wild."""
    random, n_classes = np.random.default_rng(draw(st.integers(0, 2**16))), draw(st.sampled_from([2, 3, 10]))
    first, n_rare = draw(st.sampled_from([1, 40])), draw(st.sampled_from([1, 300]))
    n = first + 6
    rare = random.random((n, n_rare)) * (random.random((n, n_rare)) < 0.3)
    columns = [random.normal(5, 0.1, n), np.full(n, 7), 3.0 ** np.arange(n).clip(first) / 3**first]
    columns += [random.standard_cauchy(n) ** 3]
    X = np.column_stack([rare, *columns[: draw(st.integers(1, 4))]])
    layout = draw(st.sampled_from([np.float64, np.float32, sparse.csr_array]))
    y, weights = random.integers(0, n_classes, n), random.uniform(0.5, 3, n) if draw(st.booleans()) else None
    cuts = [slice(first), *(slice(i, i + 1) for i in range(first, n))]
    return [
        (
            layout(X[rows]) if rows.start else X[rows],
            y[rows],
            range(n_classes),
            weights if weights is None else weights[rows],
        )
        for rows in cuts
    ]


def assert_same_report(model, twin):
    assert_array_equal(model.history_, twin.history_)
    for name in ("n_iter_", "stop_reason_", "converged_", "_epochs_seen"):
        assert getattr(model, name) == getattr(twin, name)
    assert model._weight_seen == pytest.approx(twin._weight_seen)


def assert_near(weights, other, sizes):
    """Each weight counts by the size of its column. The rule rounds them to float32."""
    ours, theirs = (np.c_[each.coef * sizes, each.intercept] for each in (weights, other))
    assert_allclose(ours, theirs, rtol=0, atol=1e-5 * abs(theirs).max())


def has_new_tails(later, earlier):
    return repr(later._tails) != repr(earlier._tails)


SHARED = {"fit_intercept": st.booleans(), "class_weight": st.sampled_from([None, {1: 2.5}])}


@given(
    streams(),
    st.builds(
        Perceptron,
        margin=st.sampled_from([8, 0.5, 0]),
        average=st.booleans(),
        standardize=st.sampled_from([True, True, False]),
        half_life=st.sampled_from([None, 5]),
        **SHARED,
    ),
)
def test_one_row_teaches_the_default_model_what_any_batch_would(batches, model):
    model.partial_fit(*batches[0])
    model._memory = replace(model._memory, calibration=0.9)  # as `fit` may leave it
    for batch in batches[1:]:
        twin = the_long_way(model, *batch)
        is_blunder = twin.margin and twin.predict_proba(batch[0])[0, batch[1][0]] < np.exp(-OUTLYING_LOSS)
        learn = type(model).partial_fit if is_blunder or has_new_tails(twin, model) else the_short_way
        seen = copy.copy(learn(model, *batch))  # looking at `model` itself would unpack it
        assert_same_report(seen, twin)
        for ours, theirs in zip(astuple(seen._stats), astuple(twin._stats), strict=True):
            assert_allclose(ours, theirs, rtol=1e-12)
        sizes = np.maximum(abs(twin._stats.lows), abs(twin._stats.highs))
        assert_near(seen._weights(), twin._weights(), sizes)
        assert_near(seen._memory.last, twin._memory.last, sizes)
        assert_near(seen._memory.average, twin._memory.average, sizes)
        for name in ("visits", "sum_squared_updates", "calibration"):
            assert getattr(seen._memory, name) == pytest.approx(getattr(twin._memory, name), rel=1e-4)


@given(
    streams(),
    st.builds(ClassicPerceptron, eta0=st.just(0.3), ties=st.sampled_from(["negative", "positive"]), **SHARED),
)
@settings(max_examples=20)
def test_one_row_teaches_the_classic_rule_what_any_batch_would(batches, model):
    model.partial_fit(*batches[0])
    for batch in batches[1:]:
        twin = the_long_way(model, *batch)
        assert_same_report(the_short_way(model, *batch), twin)
        for name in ("coef_", "intercept_", "coef_init_", "intercept_init_"):
            assert_array_equal(getattr(model, name), getattr(twin, name), strict=True)


@pytest.fixture(params=[Perceptron, ClassicPerceptron])
def learner(request):
    return request.param().partial_fit(X, Y, [0, 1]).partial_fit(X[:1], Y[:1])


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (([[1, np.nan, 2]], [0]), "NaN in row 0, column 1"),
        (([[1, 2, -np.inf]], [0]), "infinity in row 0, column 2"),
        (([[1e308, -1e308, 1e308]], [0]), None),
        (([[1, 2]], [0]), "expecting 3 features"),
        (([1, 2, 3], [0]), "2D array"),
        (([["a", "b", "c"]], [0]), "string"),
        ((X[:1], [2]), "label 2, which is not among"),
        ((X[:1], ["1"]), "label '1', which is not among"),
        ((X[:1], [np.nan]), "label nan"),
        ((X[:1], [0, 1]), "inconsistent numbers"),
        ((X[:1], [0], [0, 1, 2]), "not the same as on the first call"),
        ((X[:1], [0], None, [-1]), "negative"),
        ((X[:1], [0], None, [np.nan]), "NaN"),
        ((X[:1], [0], None, [1, 1]), "one number for each"),
    ],
)
def test_a_bad_row_is_refused_and_loses_nothing(learner, batch, message):
    if message is None:  # whichever label is the mistake makes the classic rule's scores overflow
        batch, message = (batch[0], [int(learner.coef_[0] @ [1, -1, 1] < 0)]), "overflowed"
    before = pickle.dumps(learner)
    with pytest.raises(ValueError, match=message):
        learner.partial_fit(*batch)
    assert pickle.dumps(learner) == before


def test_a_setting_that_goes_bad_between_rows_is_refused(learner):
    with pytest.raises(InputError, match="max_iter"):
        copy.copy(learner).set_params(max_iter=1000.0).partial_fit(X[:1], Y[:1])
    learner.set_params(class_weight={0: 1}).partial_fit(X[:1], Y[:1]).class_weight[0] = -1
    with pytest.raises(InputError, match="class_weight"):
        learner.partial_fit(X[:1], Y[:1])


def test_a_model_that_learned_row_by_row_can_be_copied_saved_and_widened(learner, tmp_path):
    wide, twins = copy.copy(learner).with_more_features(np.arange(3), 4), [copy.copy(learner)]
    save(copy.copy(learner), tmp_path / "model")
    twins += [load(tmp_path / "model"), pickle.loads(pickle.dumps(learner))]
    for rows in (slice(1, 2), slice(2, 3), slice(3, 9), slice(9, 10)):
        learner.partial_fit(X[rows], Y[rows])
        wide.partial_fit(np.pad(X[rows], [(0, 0), (0, 1)]), Y[rows])
        for twin in twins:
            assert_array_equal(twin.partial_fit(X[rows], Y[rows]).coef_, learner.coef_)
        assert_allclose(wide.coef_[:, :3], learner.coef_, rtol=1e-4)
