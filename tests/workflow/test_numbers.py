"""A numeric target takes the same path as classes do."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import rosenblatt
from benchmarks.real_tables import real_table
from rosenblatt import InputError, TableRegressor, evaluate, predict, train, update, visual
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.workflow import inspect

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")


def houses(n_rows, seed):
    """Dearer houses vary more."""
    random = np.random.default_rng(seed)
    area, town = random.uniform(30, 250, n_rows).round(), random.choice(["Hull", "Leeds", "York"], n_rows)
    age = np.where(random.random(n_rows) < 0.1, np.nan, random.uniform(0, 90, n_rows).round(1))
    price = area * (2000 + 900 * (town == "York")) * np.exp(random.normal(0, 0.1, n_rows))
    return pl.DataFrame({"area": area, "town": town, "age": age, "price": price.round()}).fill_nan(None)


TABLE, NEW = houses(2500, 0), houses(4000, 1)


@pytest.fixture(scope="module", params=["perceptron", "association", "ensemble", "multilayer"])
def trained(request):
    return train(TABLE, request.param)


@pytest.fixture(scope="module")
def units():
    return train(TABLE, "association").model


def test_the_measures_are_scikit_learns(trained):
    found, pair = evaluate(trained.model, NEW), (NEW["price"], trained.model.predict(NEW))
    expected = root_mean_squared_error(*pair), mean_absolute_error(*pair), r2_score(*pair)
    assert (found.rmse, found.mae, found.r2) == pytest.approx(expected)
    assert found.baseline_rmse == pytest.approx(NEW["price"].std(ddof=0))
    assert found.r2 > 0.9 and trained.summary.holdout.rmse == pytest.approx(found.rmse, rel=0.15)


def test_intervals_cover_cheap_and_dear_houses_alike(trained):
    order = np.argsort(trained.model.predict(NEW))
    lower, upper = trained.model.predict_interval(NEW[order]).T
    covered = NEW[order]["price"].is_between(pl.Series(lower), pl.Series(upper)).to_numpy()
    assert 0.87 < covered.mean() < 0.93 and covered.reshape(5, -1).mean(axis=1).min() > 0.8
    assert (upper - lower)[-400:].mean() > 1.5 * (upper - lower)[:400].mean()
    assert trained.summary.holdout.coverage == pytest.approx(0.9, abs=0.03)


def test_a_saved_model_answers_a_dict_as_it_does_a_frame(trained, tmp_path):
    rosenblatt.save(trained.model, tmp_path / "m")
    loaded = rosenblatt.load(tmp_path / "m")
    alone = [loaded.predict_interval(row, 0.8)[0] for row in NEW.head(20).to_dicts()]
    assert_allclose(alone, trained.model.predict_interval(NEW.head(20), 0.8), rtol=1e-5)
    assert loaded.effects == trained.model.effects


def test_a_wild_cell_gives_no_wild_prediction(trained):
    rows = [{"area": area, "town": "Hull", "age": age} for area, age in [(90, 20), (90, 2000), (90, -1e9)]]
    assert_allclose(trained.model.predict(rows), 180_000, rtol=0.15)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("name", ["perceptron", "association", "ensemble"])
def test_onnx_gives_the_same_predictions_and_intervals(name, raw, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    model = train(TABLE.head(900), name, drop=[] if raw else ["town"]).model
    rows = pl.concat([NEW.head(200), NEW.head(2).with_columns(area=pl.Series([1e7, -1e7]))])
    names = export_onnx(model, tmp_path / "m.onnx", raw=raw, interval=0.8)
    inputs = {name: rows[name].to_numpy() for name in names} if raw else {"X": rows[names].to_numpy()}
    found = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["prediction", "interval"], inputs)
    assert_allclose(found[0], model.predict(rows), rtol=1e-5)
    assert_allclose(found[1], model.predict_interval(rows, 0.8), rtol=1e-5)


def test_reasons_add_up_to_the_prediction(units):
    found = units.explain(NEW.head(30), top=None)
    sums = [each.baseline + sum(reason.contribution for reason in each.reasons) for each in found]
    assert_allclose(sums, units.predict(NEW.head(30)), rtol=1e-5)
    reason = predict(units, {"area": 240, "town": "York", "age": 3}, explain=1).frame["reason_1"][0]
    assert reason.startswith("area = 240 (+2")


def test_effects_are_mean_predictions(units):
    predictions = units.predict(TABLE)
    (curve,) = (each for each in units.effects.curves if each.column == "town")
    means = [predictions[TABLE["town"] == town].mean() for town in curve.values]
    assert_allclose(curve.probabilities["price"], means, rtol=1e-6)
    assert list(units.effects.shares)[:2] == ["area", "town"]
    assert "mean prediction in their rows" in str(inspect(units)) and "class" not in str(inspect(units))


def test_a_line_shows_its_weights_in_the_targets_units():
    found = inspect(train(TABLE).model)
    assert found.task == "regression" and found.weights["price"]["area"] == pytest.approx(2300, rel=0.03)


def test_auto_takes_units_only_where_they_help():
    straight = TABLE.with_columns(price=pl.col("area") * 10 + np.random.default_rng(0).normal(0, 99, 2500))
    chosen = [train(table, "auto").summary.model for table in (TABLE, straight)]
    assert chosen == ["AssociationRegressor", "LinearRegressor"]


def test_few_whole_numbers_stay_classes_unless_the_task_is_given():
    stars = TABLE.with_columns(price=(pl.col("area") // 60).cast(int))
    assert train(stars).summary.task == "classification"
    assert train(stars, task="regression").summary.holdout.r2 > 0.9
    assert any("predicted as a number" in notice for notice in train(TABLE).notices)


def test_weights_count_in_the_fit():
    twice = pl.concat([TABLE.with_columns(w=3.0), TABLE.with_columns(pl.col("price") + 100_000, w=1.0)])
    shift = train(twice, target="price", weight="w").model.predict(NEW) - train(TABLE).model.predict(NEW)
    assert shift.mean() == pytest.approx(25_000, rel=0.1)


def test_groups_and_time_decide_the_held_out_rows():
    random = np.random.default_rng(0)
    street = random.integers(100, size=2500)
    table = TABLE.with_columns(street=street, plot=street * 1.5, price=random.normal(size=100)[street])
    assert train(table, "association", target="price", group="street").summary.holdout.r2 < 0.1
    day = np.arange(2500) // 10
    rising = TABLE.with_columns(day=day, price=pl.col("price") + 200_000 * (day >= 200))
    assert train(rising, target="price", time="day", drop=["day"]).summary.holdout.mae > 180_000


def test_cross_validation_gives_each_folds_rmse():
    result = train(TABLE, cv=3)
    first = result.folds == 0
    expected = evaluate(train(TABLE.filter(~first), holdout=0).model, TABLE.filter(first)).rmse
    assert result.summary.cv["rmse"].folds[0] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("name", ["perceptron", "association"])
def test_an_update_learns_a_new_town(name):
    model = train(TABLE.head(500), name).model
    bath = NEW.with_columns(town=pl.col("town").replace("York", "Bath"))
    result = update(model, bath)
    assert evaluate(result.model, bath).rmse < 0.8 * result.before.rmse


def test_the_table_regressor_is_train(units):
    regressor = TableRegressor("association", holdout=0.2).fit(TABLE.drop("price"), TABLE["price"])
    assert_array_equal(regressor.predict_interval(NEW.drop("price")), units.predict_interval(NEW))


@pytest.mark.parametrize(
    "call",
    [
        lambda _: train(TABLE, threshold=0.5),
        lambda _: train(TABLE, positive="1"),
        lambda _: train(TABLE, class_weight="balanced"),
        lambda _: train(TABLE, "classic"),
        lambda _: train(TABLE, target="town", task="regression"),
        lambda _: train(TABLE, holdout=0).model.predict_interval(NEW),
        lambda _: train(TABLE, target="town").model.predict_interval(NEW),
        lambda model: model.predict_proba(NEW),
        lambda model: model.predict_interval(NEW, 90),
        lambda model: predict(model, NEW, threshold=1),
        lambda model: export_onnx(model, "unwritten.onnx", probabilities=True),
        lambda model: visual.plot_boundary(model, NEW),
        lambda model: visual.plot_confusion(model, NEW),
        lambda model: visual.plot_history(model),
    ],
)
def test_what_makes_no_sense_is_refused(call, units):
    with pytest.raises(InputError):
        call(units)


def test_the_command_goes_from_a_file_to_intervals(command):
    TABLE.write_csv("houses.csv")
    assert command("train", "houses.csv", "-o", "m", "--json").json["holdout"]["r2"] > 0.9
    found = command("predict", "m", "houses.csv", "--interval", 0.9).out
    assert found.startswith("prediction,lower,upper\n")
    assert {"rmse", "mae", "r2", "baseline_rmse"} < set(command("evaluate", "m", "houses.csv", "--json").json)


@pytest.mark.parametrize("name", ["perceptron", "association", "multilayer"])
def test_a_mistyped_depth_does_not_move_a_diamonds_price_far(name, data):
    table = real_table(data, "diamonds", 4000)
    model, rows = train(table.training, name).model, table.test.head(200)
    usual = model.predict(rows)
    for column in ("depth", "z"):
        moves = model.predict(rows.with_columns(pl.col(column) * 10)) - usual
        assert abs(moves).max() < 2 * table.training[table.target].std()


def test_categories_can_be_declared_numbers():
    rows = pl.DataFrame({"x": pl.Series(["1", "2", "3"] * 9, dtype=pl.Categorical), "y": [1.5, 3, 4.5] * 9})
    assert train(rows, numeric=["x"], task="regression").model.feature_names == ["x"]


def test_an_update_follows_a_column_that_is_mostly_zero_to_larger_values():
    def rows(low, high):
        x = np.random.default_rng(low).uniform(low, high, 4000) * (np.arange(4000) % 12 == 0)
        return pl.DataFrame({"x": x, "y": 2 * x + np.sin(np.arange(4000))})

    model = update(train(rows(1, 100)).model, rows(250, 500)).model
    assert model.predict({"x": 480}) == pytest.approx(960, rel=0.02)
