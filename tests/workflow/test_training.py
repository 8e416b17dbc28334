from types import SimpleNamespace
from unittest import mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, special
from sklearn import metrics
from sklearn.base import clone

from rosenblatt import AssociationPerceptron, ClassicPerceptron, Perceptron, datasets
from rosenblatt.scores import log_losses
from rosenblatt.tables import ColumnOptions
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.training import sources
from rosenblatt.training.blocks import Block
from rosenblatt.training.validation.splitting import mark_held, scrambled
from rosenblatt.workflow import train
from rosenblatt.workflow.metrics import Outcomes
from rosenblatt.workflow.training.validation.split import Split, holdout_quotas


def model_of(classes):
    """A stand-in for a model whose scores are log-odds."""
    return SimpleNamespace(
        labels=SimpleNamespace(names="abcd"[:classes]), has_probabilities=True, fitted=None
    )


def choose_holdout(codes, share, seed):
    counts = np.bincount(codes)
    return mark_held(codes, 0 * counts, counts, holdout_quotas(counts, share), seed)


def test_the_model_is_fitted_on_all_rows_and_the_holdout_on_the_others_alone():
    wine = datasets.example("wine")
    X = np.where(np.random.RandomState(0).rand(*wine.X.shape) < 0.02, np.nan, wine.X)
    y = np.unique(wine.y, return_inverse=True)[1]
    result = train(np.column_stack([X, y]), seed=3)

    def filled(learn_from):
        return np.where(np.isnan(X), np.nanmean(X[learn_from], axis=0), X)

    whole = Perceptron(random_state=3).fit(filled(slice(None)), y)
    np.testing.assert_allclose(result.model.coef_, whole.coef_, rtol=1e-9)
    held = choose_holdout(y, 0.2, 3)
    predicted = Perceptron(random_state=3).fit(filled(~held)[~held], y[~held]).predict(filled(~held)[held])
    assert np.array_equal(result.summary.holdout.confusion, metrics.confusion_matrix(y[held], predicted))


def test_the_encoded_rows_keep_their_lines(tmp_path):
    (tmp_path / "t.csv").write_text("Title\nx,y\n5,b\n\n6,\n7,a\n")
    encoded = train(tmp_path / "t.csv").encoded
    assert (encoded.X.tolist(), encoded.y.tolist(), encoded.lines.tolist()) == ([[5], [7]], [1, 0], [3, 6])


@given(st.lists(st.integers(1, 60), min_size=2, max_size=5), st.floats(0, 0.99), st.integers(0, 9))
def test_the_holdout_is_stratified_seeded_and_leaves_each_class_a_row(sizes, share, seed):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    held = choose_holdout(codes, share, seed)
    assert np.array_equal(held, choose_holdout(codes, share, seed))
    for code, size in enumerate(sizes):
        count = held[codes == code].sum()
        assert count < size
        assert abs(count - share * size) <= 1 if len(codes) >= 20 else count == 0


@given(st.lists(st.integers(0, 2), min_size=20), st.integers(0, 20))
def test_the_holdout_does_not_depend_on_where_shards_end(labels, cut):
    codes = np.array([0, 1, 2, *labels])
    counts = np.bincount(codes)
    settings = counts, holdout_quotas(counts, 0.3), 1
    first = mark_held(codes[:cut], 0 * counts, *settings)
    second = mark_held(codes[cut:], np.bincount(codes[:cut], minlength=3), *settings)
    assert np.array_equal(np.r_[first, second], choose_holdout(codes, 0.3, 1))


@given(st.lists(st.integers(0, 3), min_size=20), st.floats(0, 0.9), st.integers(0, 9))
def test_one_row_is_held_from_each_run_of_a_class(labels, share, seed):
    codes = np.unique(labels, return_inverse=True)[1]
    counts, expected = np.bincount(codes), np.zeros(len(codes), bool)
    for code, quota in enumerate(holdout_quotas(counts, share)):
        members = np.flatnonzero(codes == code)
        for run in range(quota):
            own = members[np.arange(len(members)) * quota // len(members) == run]
            expected[own[scrambled(np.array([run * len(counts) + code]), seed)[0] % len(own)]] = True
    assert np.array_equal(choose_holdout(codes, share, seed), expected)


def mixed_table(seed, with_gaps):
    random = np.random.default_rng(seed)
    x, kind = random.normal(size=300).round(1), random.choice(["a", "b", "c"], 300)
    y = np.where(x + (kind == "a") + random.normal(size=300) > 0, "up", "down")
    x[: 30 * with_gaps] = np.nan
    return {"x": x, "kind": kind, "w": random.integers(1, 4, 300), "y": y}


@settings(max_examples=8)
@given(st.integers(0, 99), st.booleans())
def test_measuring_on_the_rows_already_encoded_equals_encoding_them_afresh(seed, stream):
    how = {"seed": seed, "stream": stream, "columns": ColumnOptions(weight="w")}
    model = Perceptron(shuffle=not stream)  # a cache of fewer rows is mixed differently
    with mock.patch.object(Split, "encoded", autospec=True, side_effect=Split.encoded) as encodings:
        quick = train(mixed_table(seed, False), model, **how).summary
    assert encodings.call_count == 1
    with mock.patch("rosenblatt.tables.encode.encoding.Encoding.agrees_with", return_value=False):
        assert train(mixed_table(seed, False), model, **how).summary == quick


@settings(max_examples=8)
@given(st.integers(0, 99), st.booleans(), st.integers(50, 500))
def test_a_table_in_memory_gives_the_same_result_in_pieces(seed, with_gaps, size):
    whole = train(mixed_table(seed, with_gaps), seed=seed)
    with (
        mock.patch("rosenblatt.tables.read.sizing.PIECE_VALUES", size),
        mock.patch("rosenblatt.workflow.training.validation.sides.ROWS_AT_ONCE", size // 2),
        mock.patch("rosenblatt.training.blocks._VALUES_PER_COPY", size // 4),
    ):
        cut = train(mixed_table(seed, with_gaps), seed=seed)
    np.testing.assert_allclose(cut.encoded.X, whole.encoded.X)
    np.testing.assert_allclose(cut.model.coef_, whole.model.coef_, rtol=1e-6)
    assert cut.summary.holdout.confusion == whole.summary.holdout.confusion
    assert cut.summary.notices == whole.summary.notices != ()


@pytest.fixture
def kept_in_place(monkeypatch):
    """Make over 1,500 rows count as too many to copy."""
    monkeypatch.setattr(sources, "SAMPLED_ROWS", 500)
    monkeypatch.setattr(sources, "MOST_VALUES_COPIED", 1000)
    monkeypatch.setattr(sources, "VALUES_GATHERED", 4000)


@pytest.mark.usefixtures("kept_in_place")
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("model", [Perceptron(), ClassicPerceptron(max_iter=3), AssociationPerceptron()])
def test_held_rows_that_stay_in_place_have_no_say_in_the_fit(model, layout):
    random = np.random.default_rng(0)
    X, held = random.normal(size=(3000, 4)), random.random(3000) < 0.3
    y = (X[:, 0] + X[:, 1] ** 2 + random.normal(size=3000) > 1).astype(np.int32)

    def scores(matrix, labels):
        with sources.InMemory(Block(layout(matrix), labels, held=held)).without_held() as kept:
            assert not isinstance(kept, sources.InMemory)
            return clone(model).fit_source(kept, np.arange(2)).decision_function(X)

    found = scores(X, y)
    assert np.array_equal(found, scores(np.where(held[:, None], 100 - X, X), y ^ held))
    on_a_copy = clone(model).fit(X[~held], y[~held]).decision_function(X)
    assert np.mean((found > 0) == (on_a_copy > 0)) > 0.95


@pytest.mark.parametrize(
    "name", ["perceptron", "association", "ensemble", "classic", "multistart", "kernel", "multilayer"]
)
def test_every_model_is_measured_alike_on_rows_that_stay_in_place(name, request):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    table = np.c_[X, X[:, 0] > X[:, 1]][abs(X[:, 0] - X[:, 1]) > 0.1]
    on_a_copy = train(table, name).summary.holdout_accuracy
    request.getfixturevalue("kept_in_place")
    assert train(table, name).summary.holdout_accuracy == pytest.approx(on_a_copy, abs=0.01)


@pytest.mark.parametrize("stream", [False, True])
def test_the_latest_kept_row_is_the_youngest_in_the_fit_that_is_measured(stream):
    x = np.random.default_rng(0).normal(size=1000)
    rows = {"t": np.arange(1000), "x": x, "y": (x > 0) == (np.arange(1000) > 600)}
    how = {"columns": ColumnOptions(time="t", drop=["t"]), "stream": stream}
    assert train(rows, Perceptron(half_life=10), **how).summary.holdout_accuracy > 0.85


def test_every_row_is_as_likely_to_be_held_out():
    shares = np.mean([choose_holdout(np.arange(100) % 2, 0.2, seed) for seed in range(2000)], axis=0)
    assert abs(shares - 0.2).max() < 0.04


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 1), st.floats(0.1, 9))), st.integers(0, 1))
def test_the_areas_and_the_loss_are_those_of_scikit_learn(rows, first):
    scores, truth, weights = map(np.array, zip((0.0, first, 1.0), (1.0, 1 - first, 2.0), *rows, strict=True))
    found = Outcomes.of(model_of(2), truth, scores, truth, weights).metrics("ab")
    rarer, given = "ab".index(found.rarer), {"sample_weight": weights}
    assert found.roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores, **given))
    assert found.average_precision == pytest.approx(
        metrics.average_precision_score(truth == rarer, scores if rarer else -scores, **given)
    )
    assert log_losses(scores, truth) == pytest.approx(np.logaddexp(0, np.where(truth, -scores, scores)))


def test_pooled_scores_give_nearly_the_exact_average_precision():
    random = np.random.default_rng(0)
    truth = (random.random(900_000) < 0.01).astype(int)
    scores = 50 * (random.normal(size=len(truth)) + 2 * truth - 3)
    parts = [Outcomes.of(model_of(2), truth[k::3], scores[k::3], truth[k::3]) for k in range(3)]
    pooled = parts[0] + parts[1] + parts[2]
    assert pooled.ranking.height < 400_000
    exact = metrics.average_precision_score(truth, scores)
    assert pooled.metrics("ab").average_precision == pytest.approx(exact, abs=1e-3)
    assert pooled.metrics("ab").roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-4)


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=2), st.booleans())
def test_repeated_rows_are_counted(records, as_sparse):
    matrix, half = np.array(records, float), len(records) // 2
    rows = Rows(
        pl.DataFrame(matrix), None, np.arange(len(matrix)), sparse.csr_matrix(matrix) if as_sparse else None
    )
    prints = rows.fingerprints()
    assert np.isin(prints[:half], prints[half:]).tolist() == [row in records[half:] for row in records[:half]]


def test_test_rows_that_training_had_too_get_a_notice():
    table = {"x": np.linspace(0, 1, 30), "y": np.repeat([0, 1], 15)}
    test = {"x": [0.0, 1.0, 7.0], "y": [0, 1, 1]}
    assert any("2 of the 3 test rows" in notice for notice in train(table, test=test).summary.notices)


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics_equal_scikit_learns(classes):
    random = np.random.RandomState(classes)
    truth, predicted = random.randint(classes, size=(2, 200))
    by_class = random.normal(size=(200, classes)) + np.eye(classes)[truth]
    scores = by_class[:, 1] - by_class[:, 0] if classes == 2 else by_class
    found = Outcomes.of(model_of(classes), truth, scores, predicted).metrics("abcd"[:classes])
    precision, recall, _, rows = metrics.precision_recall_fscore_support(truth, predicted)
    assert found.accuracy == metrics.accuracy_score(truth, predicted)
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert found.baseline == rows.max() / 200
    assert [(c.precision, c.recall, c.rows) for c in found.per_class] == list(
        zip(precision, recall, rows, strict=True)
    )
    assert found.log_loss == pytest.approx(metrics.log_loss(truth, special.softmax(by_class, axis=1)))
    assert found.without_threshold.accuracy == metrics.accuracy_score(truth, by_class.argmax(axis=1))
    assert found.roc_auc == (pytest.approx(metrics.roc_auc_score(truth, scores)) if classes == 2 else None)


@pytest.mark.parametrize(("rarer", "sign"), [(0, -1), (1, 1)])
def test_average_precision_is_that_of_the_rarer_class(rarer, sign):
    random = np.random.RandomState(0)
    truth = np.where(random.rand(500) < 0.1, rarer, 1 - rarer)
    scores = random.normal(size=500) + truth
    found = Outcomes.of(model_of(2), truth, scores, truth).metrics("ab")
    assert found.rarer == "ab"[rarer]
    assert found.average_precision == pytest.approx(
        metrics.average_precision_score(truth == rarer, sign * scores)
    )


def test_influence_does_not_depend_on_units():
    random = np.random.RandomState(0)
    signal, noise = random.normal(size=(2, 500))
    table = {"noise": noise / 1e6, "grams": signal * 1e6, "y": np.where(signal > 0, "heavy", "light")}
    first, _ = train(table).summary.influence
    assert (first.column, first.favours) == ("grams", "heavy")
    assert first.share > 0.8


def test_a_mistyped_label_gets_no_threshold():
    X, y = datasets.make_clouds(3000, label_noise=0.05)
    labels = np.array(["no", "yes", "yse"])[np.r_[2, y[1:]]]
    summary = train({"a": X[:, 0], "b": X[:, 1], "label": labels}).summary
    assert summary.thresholds is None
    assert any('"yse"' in notice and "typing slip" in notice for notice in summary.notices)
