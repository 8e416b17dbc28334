"""No row may see its own label in the statistics of its categories, wherever it is trained."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss

from rosenblatt import AssociationPerceptron, EnsemblePerceptron, load, save, train, update
from rosenblatt.models.base.levels import ColumnLevels
from rosenblatt.scale import disk
from rosenblatt.tables.read import pieces
from rosenblatt.training.association.categories import FoldedCategories
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import InMemory
from rosenblatt.training.targets import Classes
from tests.categorical import coded, shops

pytestmark = pytest.mark.filterwarnings(
    "ignore::rosenblatt.TableWarning", "ignore::rosenblatt.RareClassWarning"
)
N_CODES = 300


def folded(X, y, **optional):
    levels = ColumnLevels.of(X, [0, 1, 2])
    block = Block(levels.encode(X), y.astype(np.int32), **optional)
    return FoldedCategories.of(InMemory(block), levels.features, Classes(np.ones(y.max() + 1))), block


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("mates", ["none", "copies", "groups"])
def test_a_rows_statistics_ignore_its_label_and_those_of_its_mates(mates, n_classes, monkeypatch):
    X, y = coded(1500, n_classes=n_classes)
    owners = np.arange(1500).repeat(1 if mates == "none" else 3)
    X, y, groups = X[owners], y[owners], owners if mates == "groups" else None
    if mates == "groups":
        X[:, 3] = np.arange(len(X))
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    before, block = folded(X, y, groups=groups, weights=weights)
    expected = before.statistics(block)
    assert len(before.categories.lookups) > 1
    monkeypatch.setattr(FoldedCategories, "_priors", before._priors)  # the overall means, and the shrinkage
    for owner in range(4):
        own = owners == owner
        after, _ = folded(X, np.where(own, (y + 1) % n_classes, y), groups=groups, weights=weights)
        assert_allclose(after.statistics(block)[own], expected[own], atol=1e-6)
        assert abs(after.statistics(block) - expected).max() > 1e-3


def test_the_labels_of_held_rows_reach_no_row_that_is_kept():
    (X, y), held, target = coded(1500), np.arange(300), Classes(np.ones(2))
    weights = np.random.default_rng(0).uniform(5, 20, len(y))
    fits = (folded(X, own, weights=weights) for own in (y, np.r_[y[held[::-1]], y[300:]]))
    one, other = (found.statistics_apart(block, held, target)[:, :2] for found, block in fits)
    assert_allclose(one[300:], other[300:], atol=1e-5)
    assert abs(one[held] - other[held]).max() > 0.01


def test_a_row_gets_the_same_statistics_in_any_order_and_form():
    found, block = folded(*coded(1500))
    order = np.random.default_rng(0).permutation(1500)[:200]
    for form in (sparse.csr_array, sparse.csr_array.toarray):
        some = Block(form(block.matrix[order]), block.labels[order])
        assert_array_equal(found.statistics(some), found.statistics(block)[order])


def noise(seed=0, n_rows=900, copies=1):
    random = np.random.default_rng(seed)
    codes = [f"c{own}" for own in random.integers(N_CODES, size=n_rows)]
    table = pl.DataFrame(
        {"code": codes, "x": random.normal(size=n_rows), "y": random.integers(2, size=n_rows)}
    )
    return table[random.permutation(np.arange(n_rows).repeat(copies))]


@pytest.fixture
def given_out(monkeypatch):
    """The mean labels that training gets in this process, each with its row's label."""
    statistics, seen = FoldedCategories.statistics, []

    def spy(self, block):
        found = statistics(self, block)
        seen.append(np.c_[found[:, 0], block.labels])
        return found

    monkeypatch.setattr(FoldedCategories, "statistics", spy)
    return seen


def assert_blind(seen):
    """With three rows to a level, a mean that held the row's own label would correlate with it by 0.5."""
    assert np.corrcoef(np.vstack(seen).T)[0, 1] < 0.12
    seen.clear()


def assert_no_worse_than_a_constant(model):
    fresh = noise(seed=9, n_rows=5000)
    assert log_loss(fresh["y"], model.predict_proba(fresh)) < np.log(2) + 0.015


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("kind", [AssociationPerceptron, EnsemblePerceptron])
def test_a_category_of_noise_does_no_harm(kind, copies, given_out):
    model = train(noise(copies=copies), kind(), categorical="code", holdout=0).model
    assert_blind(given_out)
    assert_no_worse_than_a_constant(model)


@pytest.mark.parametrize("stream", [False, True])
def test_nor_does_it_with_groups_which_can_then_be_updated(stream, given_out):
    table = noise().with_row_index("patient")[np.arange(900).repeat(3)]
    table = table.with_columns(x=np.random.default_rng(1).normal(size=len(table)))
    model = train(table, "association", categorical="code", group="patient", holdout=0, stream=stream).model
    assert_blind(given_out)
    assert_no_worse_than_a_constant(model)
    assert_no_worse_than_a_constant(update(model, noise(seed=2).with_row_index("patient")).model)


@pytest.mark.parametrize("copies", [1, 3])
def test_rows_are_blind_in_a_stream_of_many_batches(copies, given_out, monkeypatch, tmp_path):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 8000)
    monkeypatch.setattr(disk, "BATCH_BYTES", 40_000)
    noise(n_rows=2700 // copies, copies=copies).write_csv(tmp_path / "t.csv")
    model = train(tmp_path / "t.csv", "association", categorical="code", holdout=0, stream=True).model
    assert max(map(len, given_out)) < 2700
    assert_blind(given_out)
    if copies == 1:  # the pilot has one batch, so it cannot tell what the copies in the others will cost
        assert_no_worse_than_a_constant(model)


@pytest.mark.extended
def test_a_cluster_has_the_statistics_of_a_fit_in_memory(tmp_path):
    pytest.importorskip("distributed")
    (table := noise(copies=3)).write_csv(tmp_path / "t.csv")
    there, here = (
        train(tmp_path / "t.csv", "association", categorical="code", holdout=0, **where).model
        for where in ({"cluster": "local", "partitions": 2}, {})
    )
    block = Block(here.encode(table), table["y"].to_numpy())
    found, expected = (each.estimator._folded_categories().statistics(block) for each in (there, here))
    assert_allclose(found, expected, atol=1e-5)
    assert_blind([np.c_[found[:, 0], block.labels]])
    assert_no_worse_than_a_constant(there)


@pytest.mark.parametrize("table_model", [True, False], ids=["update", "partial_fit"])
def test_rows_that_come_again_are_still_blind_after_saving_and_new_levels(table_model, given_out, tmp_path):
    table = noise().with_columns(last=pl.col("x") > 0).select("code", "x", "last", "y")
    if table_model:
        model = train(table, "association", categorical="code", holdout=0).model
    else:
        model = AssociationPerceptron(categorical_features=["code"]).fit(table.drop("y"), table["y"])
    first, values = given_out[-1], getattr(model, "estimator", model).units_.wiring.categories.values
    for new in ("a", "b"):
        given_out.clear()
        save(model, tmp_path / "m")
        model, more = load(tmp_path / "m"), pl.concat([table, table[:5].with_columns(code=pl.lit(new))])
        model = update(model, more).model if table_model else model.partial_fit(more.drop("y"), more["y"])
        assert np.isin(first[:, 0], np.vstack(given_out)[:, 0]).all()
        assert_blind(given_out)
    assert_array_equal(getattr(model, "estimator", model).units_.wiring.categories.values, values)


def test_new_features_move_no_row_to_another_fold():
    model, table = train(shops(1500), "association", holdout=0).model, shops(1500)
    wider = update(model, table[:50].with_columns(state=pl.lit("new"), shop=pl.lit("new"))).model
    assert len(wider.feature_names) == len(model.feature_names) + 2
    before, after = (
        each.estimator._folded_categories().statistics(Block(each.encode(table), table["y"].to_numpy()))
        for each in (model, wider)
    )
    assert_array_equal(after, before)
