"""No model is worse than guessing, whether it is fitted or learns on."""

import copy
import re
from unittest import mock

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rosenblatt import (
    AssociationPerceptron,
    ClassicPerceptron,
    InputError,
    MultilayerPerceptron,
    Perceptron,
    load,
    save,
)
from rosenblatt.scores import log_probabilities
from rosenblatt.workflow import ColumnOptions, evaluate, train, update
from rosenblatt.workflow.training.recipe import Recipe
from tests.tables.subjects import subjects

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.RareClassWarning")


def loss_of(model, X, y):
    """With no limit on what one row can cost."""
    return -log_probabilities(model.decision_function(X))[np.arange(len(y)), y].mean()


@pytest.fixture(scope="module")
def credit(data):
    table = pl.read_parquet(data / "tables" / "classes" / "give_me_some_credit.parquet")
    table = table[np.random.default_rng(0).permutation(len(table))]
    return table[:30_000], table[30_000:90_000]


@pytest.mark.parametrize(("model", "most"), [(None, 0.23), (AssociationPerceptron(), 0.185), ("auto", 0.185)])
def test_on_the_credit_table_the_saved_model_does_what_its_holdout_says(credit, model, most):
    summary = train(credit[0], model, test=credit[1]).summary
    assert summary.test.log_loss < most < summary.test.baseline_log_loss
    assert summary.holdout.log_loss == pytest.approx(summary.test.log_loss, abs=0.015)
    assert summary.holdout_accuracy == pytest.approx(summary.test_accuracy, abs=0.015)


def heavy(kind, n_rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 5))
    y = (random.random(n_rows) < expit(X @ [1, 1, -1, 0.5, 0] - 1)).astype(int)
    chance = random.random(n_rows)
    if kind == "two humps":
        X[:, 0] = np.exp(X[:, 0] / 2) * np.where(chance < 0.2, 10_000, 1)
    elif kind == "one code":
        X[chance < 0.01, 0] = 9999
    else:
        X[:, :3] = np.where(chance[:, None] < 0.005, 98, np.maximum(X[:, :3], 0).round())
    return X, y


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kind", ["two humps", "one code", "a shared code"])
def test_heavy_tails_leave_the_line_as_good_as_logistic_regression_and_the_units_better(kind, layout):
    (X, y), fresh = heavy(kind, 8000, 0), heavy(kind, 20_000, 1)
    peer = loss_of(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y), *fresh)
    line = Perceptron().fit(layout(X), y)
    assert loss_of(line, *fresh) < peer + 0.005
    assert_allclose(line.decision_function(fresh[0]), fresh[0] @ line.coef_[0] + line.intercept_, atol=1e-9)
    assert loss_of(AssociationPerceptron().fit(layout(X), y), *fresh) < peer


@pytest.mark.parametrize("batch", [1, 50, 2000])
@pytest.mark.parametrize("kind", ["two humps", "one code", "a shared code"])
def test_heavy_tails_stay_fitted_as_a_saved_line_learns_on(kind, batch, tmp_path):
    (X, y), fresh = heavy(kind, 10_000, 0), heavy(kind, 20_000, 1)
    save(Perceptron().fit(X[:4000], y[:4000]), tmp_path / "m")
    model = load(tmp_path / "m")
    before = loss_of(model, *fresh)
    for start in range(4000, 10_000, batch):
        model.partial_fit(X[start : start + batch], y[start : start + batch])
    assert loss_of(model, *fresh) < before + 0.005


@pytest.mark.parametrize("n_wild", [1, 4, 10])
def test_a_few_wild_cells_do_no_harm_even_beside_a_code(n_wild):
    (X, y), fresh = heavy("one code", 8000, 0), heavy("one code", 20_000, 1)
    clean = loss_of(Perceptron().fit(X, y), *fresh)
    X[np.arange(n_wild), 1 + np.arange(n_wild) % 3] = 1e6
    assert loss_of(Perceptron().fit(X, y), *fresh) < clean + 0.005


@pytest.mark.parametrize("model", [Perceptron(), AssociationPerceptron(), MultilayerPerceptron()], ids=repr)
@pytest.mark.parametrize("shape", [(60, 8), (300, 100)])
def test_noise_with_many_columns_is_not_believed(model, shape):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(shape[0] + 5000, shape[1])), (np.arange(shape[0] + 5000) % 4 == 0).astype(int)
    fitted = copy.copy(model).fit(X[: shape[0]], y[: shape[0]])
    assert loss_of(fitted, X[shape[0] :], y[shape[0] :]) < log_loss(y, np.full(len(y), 0.25)) + 0.03


@pytest.mark.parametrize("how", ["tripled", "bootstrap"])
def test_copies_teach_the_units_what_weights_would(how):
    random = np.random.default_rng(0)
    X = random.normal(size=(11_500, 6))
    y = (random.random(len(X)) < expit(3 * X[:, 0] * X[:, 1] + X[:, 2])).astype(int)
    rows = np.repeat(np.arange(1500), 3) if how == "tripled" else random.integers(1500, size=1500)
    copied = AssociationPerceptron().fit(X[rows], y[rows])
    weighted = AssociationPerceptron().fit(X[:1500], y[:1500], np.bincount(rows, minlength=1500))
    assert loss_of(copied, X[1500:], y[1500:]) < 1.04 * loss_of(weighted, X[1500:], y[1500:])


@pytest.mark.parametrize("model", [Perceptron(), AssociationPerceptron(), MultilayerPerceptron()], ids=repr)
@pytest.mark.parametrize("stream", [False, True])
def test_a_models_own_validation_keeps_groups_whole(model, stream):
    if stream and isinstance(model, MultilayerPerceptron):
        pytest.skip("a network needs its rows in memory")
    table = subjects("patient_id", "P{}", 400, 8, shuffled=True)
    known = pl.col("patient_id").str.slice(1).cast(int) < 100
    result = train(table.filter(known), model, stream=stream, test=table.filter(~known))
    assert result.summary.test.log_loss < result.summary.test.baseline_log_loss + 0.03


def test_the_units_own_validation_follows_the_time():
    """Neighbours in time are near copies, with one label for each stretch."""
    table = subjects("stretch", None, 300, 10).drop("stretch").with_row_index("row")
    options = ColumnOptions(time="row", target="y")
    tested = train(table[:2000], AssociationPerceptron(), columns=options, test=table[2000:]).summary.test
    assert tested.log_loss < tested.baseline_log_loss + 0.03


def test_an_update_leaves_the_units_as_good_as_a_refit(faults):
    old, new, test = (pl.read_csv(faults / f"update_{part}.csv") for part in ("train", "new", "test"))
    refit = evaluate(train(pl.concat([old, new]), AssociationPerceptron()).model, test).log_loss
    for parts in ([new], new.iter_slices(100)):
        model = train(old, AssociationPerceptron()).model
        for part in parts:
            model = update(model, part).model
        assert evaluate(model, test).log_loss < refit + 0.015


@pytest.mark.parametrize("seed", range(3))
def test_units_that_only_ever_get_batches_stay_near_a_line_that_is_right(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(30_000, 5))
    y = (random.random(len(X)) < expit(X[:, 0] - X[:, 1])).astype(int)
    model, best = AssociationPerceptron(), log_loss(y[20_000:], expit(X[20_000:, 0] - X[20_000:, 1]))
    for start in range(0, 20_000, 500):
        model.partial_fit(X[start : start + 500], y[start : start + 500], [0, 1])
    assert loss_of(model, X[20_000:], y[20_000:]) < best + 0.01


def prices(n_rows, seed):
    random = np.random.default_rng(seed)
    price, change = random.lognormal(3, 0.5, n_rows), random.normal(size=n_rows)
    sold = random.random(n_rows) < expit(4 - price / 5 + change)
    return pl.DataFrame({"price": price, "change": change, "sold": sold})


@pytest.mark.parametrize("model", [None, AssociationPerceptron(), ClassicPerceptron(max_iter=1)], ids=repr)
@pytest.mark.parametrize(("column", "factor"), [("price", 100), ("price", 0.001), ("change", 100)])
def test_an_update_in_another_unit_is_refused_unless_forced(model, column, factor):
    model, new = train(prices(5000, 0), model, holdout=0).model, prices(200, 1)
    update(model, new)
    with pytest.raises(InputError, match=f'"{column}" is typically .* times its size.*force=True'):
        update(model, scaled := new.with_columns(pl.col(column) * factor))
    assert update(update(model, scaled, force=True).model, scaled).rows == 200


def test_the_command_names_the_flag_that_goes_on(command):
    prices(500, 0).write_csv("old.csv")
    prices(50, 1).with_columns(pl.col("price") * 100).write_csv("new.csv")
    command("train", "old.csv", "-o", "m")
    refused = command("update", "m", "new.csv", "-o", "m")
    assert (refused.status, '"price"' in refused.err, "--force" in refused.err) == (2, True, True)
    assert command("update", "m", "new.csv", "-o", "m", "--force").status == 0


@pytest.mark.parametrize("share", [0.02, 0.3, 0.5, 0.9])
def test_a_code_for_missing_gets_a_notice_however_common(share):
    table = prices(1000, 0).with_columns(
        price=pl.when(pl.int_range(1000) >= 1000 * share).then("price").otherwise(-999)
    )
    assert any('na=["price=-999"]' in notice for notice in train(table, holdout=0).summary.notices)


@pytest.mark.parametrize("noise", [0, 1])
def test_units_that_validation_stopped_do_not_blame_max_iter(command, noise):
    X = np.random.default_rng(0).normal(size=(1000, 3))
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": X[:, 0] * X[:, 1] > noise * X[:, 2]}).write_csv("t.csv")
    shown = command("train", "t.csv", "--model", "association").out
    assert int(re.findall(r"stopped after (\d+) epoch", shown)[0]) < 12 and "--max-iter" not in shown
    assert "it reached --max-iter" in command("train", "t.csv", "--model", "association", "--max-iter", 2).out


def test_the_summary_sets_the_loss_beside_a_constants_even_with_a_test_table(command):
    prices(500, 0).write_csv("old.csv")
    prices(500, 1).write_csv("new.csv")
    found = command("train", "old.csv", "--test", "new.csv", "--json").json
    sold = prices(500, 1)["sold"]
    assert found["test"]["baseline_log_loss"] == pytest.approx(log_loss(sold, np.full(500, sold.mean())))
    shown = command("train", "old.csv", "--test", "new.csv")
    for rows, own in (("held-out", found["holdout"]), ("test", found["test"])):
        losses = f"log loss {own['log_loss']:.3f} (a constant guess has {own['baseline_log_loss']:.3f})"
        assert any(
            line.startswith(f"On the {rows} rows") and losses in line for line in shown.out.split("\n")
        )
    assert "WORSE" not in shown.err


def test_a_model_that_is_worse_than_guessing_is_called_so():
    turned = prices(500, 1).with_columns(~pl.col("sold"))
    notices = train(prices(500, 0), test=turned).summary.notices
    assert [notice[:38] for notice in notices if "WORSE" in notice] == [
        "WORSE THAN GUESSING: on the test rows "
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_a_final_model_that_falls_short_of_its_twin_gives_way_to_it(stream):
    def spoiled(recipe, encoding, rows, recorder=None):
        model, notices = real(recipe, encoding, rows, recorder)
        model.estimator.coef_ = model.coef_ * (-1 if rows.shape[0] == 1000 else 1)
        return model, notices

    real = Recipe.fit
    with mock.patch.object(Recipe, "fit", spoiled):
        result = train(prices(1000, 0), test=prices(5000, 1), stream=stream)
    assert result.summary.test.log_loss == pytest.approx(result.summary.holdout.log_loss, abs=0.08)
    assert result.summary.fitted_rows == 800
    assert any("So that one is kept, fitted on 800 rows" in notice for notice in result.summary.notices)
    assert stream or len(result.encoded.X) == len(result.encoded.lines) == 800


def test_a_threshold_survives_a_refit_whose_scores_have_another_size():
    def stretched(recipe, encoding, rows, recorder=None):
        model, notices = real(recipe, encoding, rows, recorder)
        if rows.shape[0] == 8000:
            model.estimator.coef_, model.estimator.intercept_ = (
                0.7 * model.coef_,
                0.7 * model.intercept_ + 0.1,
            )
        return model, notices

    real, how = Recipe.fit, {"threshold": "recall=0.95", "positive": True, "test": prices(20_000, 1)}
    with mock.patch.object(Recipe, "fit", stretched):
        summary = train(prices(8000, 0), **how).summary
    expected = train(prices(8000, 0), **how).summary.test.per_class[1].recall
    assert summary.fitted_rows == 8000
    assert summary.test.per_class[1].recall == pytest.approx(expected, abs=0.002)
