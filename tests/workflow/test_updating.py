from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from rosenblatt import ClassicPerceptron, MultilayerPerceptron, MultiStartPerceptron, load, save
from rosenblatt.errors import InputError
from rosenblatt.scale import disk
from rosenblatt.tables.encode.extending import extended
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.tables.read import pieces
from rosenblatt.workflow import ColumnOptions, evaluate, train, update

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.errors.TableWarning")
FORMAT_1 = Path(__file__).parents[1] / "storage" / "released" / "1"
FILLER = ["please", "the", "order", "today", "again", "was", "my", "parcel", "shop", "really"]


def notes(n_rows, good, bad, seed=0):
    """The class shows in one word of each note."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=n_rows)
    texts = [" ".join([*random.choice(FILLER, 4), (bad, good)[label]]) for label in y]
    town, size = random.choice([f"{good}ton", f"{bad}ville"], n_rows), random.normal(size=n_rows)
    return pl.DataFrame({"town": town, "note": texts, "size": size, "y": np.array(["bad", "good"])[y]})


def line(n_rows, seed=0):
    x = np.random.default_rng(seed).normal(size=(n_rows, 2))
    return pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.where(x[:, 0] > 0, "up", "down")})


def test_new_words_and_categories_are_learned_and_the_old_kept():
    old, new = notes(300, "fine", "poor"), notes(300, "superb", "awful", 1)
    model = train(old, holdout=0).model
    scores = model.decision_function(new)
    result = update(model, new)
    assert set(result.new_words["note"]) - set(FILLER) == {"awful", "superb"}
    assert result.new_categories == {"town": ("awfulville", "superbton")}
    assert result.before.confusion == evaluate(model, new).confusion
    assert result.before.accuracy < 0.8
    for later in (notes(200, "fine", "poor", 2), notes(200, "superb", "awful", 3)):
        assert evaluate(result.model, later).accuracy > 0.95
    assert_allclose(model.decision_function(new), scores)


def test_a_wider_encoding_gives_the_same_scores_before_it_learns():
    model, new = train(notes(300, "fine", "poor"), holdout=0).model, notes(300, "finer", "awful", 1)
    table = read_labelled(new, None, ColumnOptions())
    encoding, places = extended(model.encoding, Statistics.of(table.rows, table.schema), 2, 0)
    wider = replace(
        model, encoding=encoding, fitted=model.estimator.with_more_features(places, encoding.width)
    )
    assert encoding.width > model.encoding.width
    assert [encoding.feature_names[place] for place in places] == model.feature_names
    assert_allclose(wider.decision_function(new), model.decision_function(new), atol=1e-12)


def test_another_spelling_of_a_known_category_is_not_new():
    model = train({"home": ["sea", "wood"], "y": ["a", "b"]}).model
    result = update(model, {"home": ["Sea", "barn", None], "y": ["a", "b", None]})
    assert (result.new_categories, result.rows, result.unlabelled_rows) == ({"home": ("barn",)}, 2, 1)


def test_later_dates_extend_the_range_and_the_months():
    days = pl.DataFrame({"day": np.datetime64("2024-01-01") + np.arange(400) // 4, "y": [0, 1] * 200})
    model = update(train(days[:240], holdout=0).model, days[240:]).model
    assert {"day month=Jan", "day month=Apr"} <= set(model.feature_names)
    assert model.encode({"day": "2030-01-01"})[0, 0] == days["day"].cast(pl.Int32).max()


def test_the_classic_rule_goes_on_as_partial_fit_does():
    model = train(line(50), ClassicPerceptron(max_iter=2), holdout=0).model
    new = line(50, 1).with_columns(a=pl.col("a") + 0.5)
    found = update(model, new).model.coef_
    assert (found != model.coef_).any()
    assert_allclose(found, model.estimator.partial_fit(model.encode(new), new["y"] == "up").coef_)


def test_a_file_sorted_by_class_is_mixed(tmp_path, monkeypatch):
    model = train(line(20), holdout=0).model
    noisy = line(4000, 1).with_columns(a=pl.col("a") + np.random.default_rng(2).normal(size=4000))
    noisy.sort("y").write_csv(tmp_path / "new.csv")
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10_000)
    monkeypatch.setattr(disk, "BATCH_BYTES", 10_000)
    reports = []
    result = update(model, tmp_path / "new.csv", callback=reports.append)
    assert sum(report.stage.startswith("read") for report in reports) > 5
    assert result.rows == 4000
    assert 0.4 < (result.model.predict(noisy) == "up").mean() < 0.6


def test_rows_count_by_their_weights_and_not_by_the_size_of_the_old_ones():
    heavy = line(100).with_columns(w=1e6).select("w", "a", "b", "y")
    model = train(heavy, columns=ColumnOptions(weight="w"), holdout=0).model
    turned = line(3000, 1).with_columns(a=-pl.col("a"))
    assert evaluate(update(model, turned).model, turned).accuracy > 0.9
    both = pl.concat(
        [line(3000, 2).with_columns(w=1.0), turned.with_columns(w=30.0), line(5).with_columns(w=0.0)]
    )
    result = update(model, both, weight="w")
    assert (result.rows, evaluate(result.model, turned).accuracy > 0.9) == (6000, True)
    with pytest.raises(InputError, match="negative"):
        update(model, turned.with_columns(w=-1), weight="w")


def test_the_threshold_is_kept():
    model = train(line(100), threshold=1.5).model
    assert update(model, line(100, 1)).model.threshold == 1.5


def test_a_model_of_format_1_learns_on_in_the_units_of_its_threshold(tmp_path):
    model = replace(load(FORMAT_1 / "table.safetensors"), threshold=0.5)
    row = {
        "kg": 1.0,
        "home": "barn",
        "ringed": "no",
        "seen": "2021-01-01",
        "note": "hunts at night",
        "bird": "owl",
    }
    scores = model.decision_function(row)
    for _ in range(2):
        save(update(model, row).model, tmp_path / "model")
        model = load(tmp_path / "model")
        assert 0.5 < (model.decision_function(row) / scores).item() < 2
    result = update(replace(model, threshold=0.0), row | {"home": "roof"})
    assert (result.new_categories, result.new_words) == ({"home": ("roof",)}, {})
    assert evaluate(result.model, FORMAT_1 / "table.csv").accuracy == 1


def test_a_new_class_is_refused():
    with pytest.raises(InputError, match='"sideways" is a new class'):
        update(train(line(20)).model, {"a": [1, 2], "b": [1, 2], "y": ["up", "sideways"]})


@pytest.mark.parametrize(
    "estimator", [MultiStartPerceptron(), MultilayerPerceptron(solver="lbfgs")], ids=repr
)
def test_a_model_that_needs_all_its_rows_is_refused(estimator):
    with pytest.raises(InputError, match="all its rows at once"):
        update(train(line(20), estimator, holdout=0).model, line(20))


def test_a_model_saved_for_prediction_is_refused(tmp_path):
    save(train(line(20)).model, tmp_path / "model", trainable=False)
    with pytest.raises(InputError, match="prediction only"):
        update(load(tmp_path / "model"), line(20))


def test_ten_updates_on_adult_end_near_one_fit(data):
    rows = pl.read_csv(data / "adult.data", has_header=False, infer_schema=False).drop_nulls()
    test = pl.read_csv(data / "adult.test", has_header=False, infer_schema=False, skip_rows=1).drop_nulls()
    first, *others = rows.iter_slices(len(rows) // 10 + 1)
    model = train(first, holdout=0).model
    for tenth in others:
        model = update(model, tenth).model
    assert evaluate(model, test).accuracy > evaluate(train(rows, holdout=0).model, test).accuracy - 0.005
