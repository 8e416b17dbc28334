from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rosenblatt
from benchmarks.real_tables import real_table, table_uses
from rosenblatt import InputError, TableWarning, drift, evaluate, predict, train, update
from rosenblatt.tables.encode.histograms import PieceSample, joined_samples


def bookings(n_rows, seed):
    random = np.random.default_rng(seed)
    price, lead = random.lognormal(4, 0.5, n_rows).round(2), random.integers(0, 300, n_rows)
    columns = {
        "price": price,
        "lead": np.where(random.random(n_rows) < 0.2, np.nan, lead),
        "babies": random.poisson(0.02, n_rows),
        "land": random.choice([f"L{own}" for own in range(40)], n_rows, p=np.arange(1, 41) / 820),
        "made": (np.datetime64("2020-01-01") + 400 * seed + random.integers(0, 400, n_rows)),
        "cancels": np.log(price) + lead / 100 + random.logistic(size=n_rows) > 6,
    }
    return pl.DataFrame(columns).fill_nan(None)


NEW = bookings(3000, 1)


@pytest.fixture(scope="module")
def model():
    return train(bookings(4000, 0)).model


def moved(result):
    return [each.column for each in result.columns if each.drifted]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_rows", [1, 7, 50, 20_000])
def test_fresh_rows_with_later_dates_and_the_usual_gaps_are_no_news(model, n_rows):
    for seed in range(1, 4):
        rows = bookings(n_rows, seed)
        assert not drift(model, rows.drop("cancels")).drifted and predict(model, rows).notices == ()
    model.predict(NEW.row(0, named=True) | {"lead": None})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (pl.col("price") * 100, "100% are above"),
        (pl.col("price") / 100, "100% are under"),
        (pl.col("babies") * 100, "are above"),
        (pl.col("land").str.head(2), "are"),
        (pl.when(pl.col("price") < 30).then("lead"), "are missing, against 20% in training"),
    ],
    ids=str,
)
def test_a_column_that_has_moved_is_named_by_every_command(model, change, words):
    rows, name = NEW.with_columns(change), change.meta.output_name()
    found = drift(model, rows)
    assert moved(found) == [name] and words in found.columns[0].change
    for result in (predict(model, rows), evaluate(model, rows), update(model, rows, force=True)):
        assert [own for own in result.notices if "moved far" in own] == [
            next(own for own in result.notices if f'"{name}" has moved far' in own)
        ]
    with pytest.warns(TableWarning) as caught:
        model.predict(rows)
    assert any("moved far" in str(own.message) for own in caught)


def test_a_mild_shift_is_drift_but_no_notice(model):
    rows = NEW.with_columns(pl.col("price") * 1.4)
    assert moved(drift(model, rows)) == ["price"] and predict(model, rows).notices == ()


def test_the_index_is_the_textbooks(model):
    old, new = bookings(4000, 0)["price"], NEW["price"] * 1.3
    edges = [0, *model.encoding.usual["price"].cuts[1:], np.inf]
    before, now = (np.histogram(own, edges)[0] / len(own) for own in (old, new))
    (found,) = (own.psi for own in drift(model, NEW.with_columns(new)).columns if own.column == "price")
    assert found == pytest.approx(((now - before) * np.log(now / before)).sum(), rel=0.03)


def test_gaps_are_news_where_training_had_none(model):
    with pytest.warns(TableWarning, match="1 missing of 1 cell"):
        model.predict(NEW.row(0, named=True) | {"price": None})


def test_an_update_takes_in_the_new_rows(model):
    cents = NEW.with_columns(pl.col("price") * 100)
    assert drift(model, cents).scores.drifted
    assert not drift(update(model, cents, force=True).model, cents).drifted
    usual = update(model, NEW).model.encoding.usual["price"]
    assert sum(usual.counts) == 7000 and usual.cuts == model.encoding.usual["price"].cuts


def test_a_small_piece_has_a_small_part_in_the_sample(model):
    pieces = [pl.DataFrame({"x": np.full(count, value)}) for count, value in [(90_000, 1.0), (10_000, 2.0)]]
    sample = joined_samples([PieceSample.of(own, model.encoding.schema, 2) for own in pieces])
    assert sample["x"].mean() == pytest.approx(1.1, abs=0.001)


def test_the_command_has_a_status_for_scripts(model, command):
    rosenblatt.save(model, "m")
    NEW.write_csv("same.csv")
    NEW.with_columns(pl.col("price") * 100).write_csv("cents.csv")
    found = command("drift", "m", "same.csv", "--json").json
    assert found["drifted"] is False and {"column", "psi", "drifted"} < set(found["columns"][0])
    outcome = command("drift", "m", "cents.csv")
    assert outcome.status == 1 and outcome.out.startswith('Drift in "price"')


def test_a_model_of_an_earlier_release_says_that_it_lacks_the_figures():
    files = (Path(__file__).parents[1] / "storage/released/2").glob("*.safetensors")
    old = next(own for own in map(rosenblatt.load, sorted(files)) if hasattr(own, "encoding"))
    with pytest.raises(InputError, match="lacks the figures"):
        drift(old, NEW)


def test_each_number_of_hotel_bookings_times_100_is_named(data):
    table = real_table(data, "hotel_bookings", 20_000)
    model, rows = train(table.training, holdout=0).model, table.test.head(5000)
    for name in (own.name for own in model.encoding.schema.columns if own.kind == "number"):
        changed = rows.with_columns(pl.col(name).cast(pl.Float64) * 100)
        assert moved(drift(model, changed)) == [name]
        assert any(f'"{name}" has moved far' in own for own in predict(model, changed).notices)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["perceptron", "association"])
def test_fresh_rows_of_real_tables_raise_no_alarm(data, name):
    alarms = []
    for source in [*table_uses(data), *table_uses(data, "numbers")]:
        table = real_table(data, source)
        model = train(table.training, name, task=table.task, holdout=0).model
        for rows in [*table.test.head(300).iter_slices(50), table.test.head(50_000)]:
            notices = [
                own for own in predict(model, rows).notices if "moved far" in own or " missing of" in own
            ]
            if (found := drift(model, rows)).drifted or notices:
                alarms.append((source, len(rows), moved(found), found.scores.psi, notices))
    assert not alarms, str(alarms)


def test_rare_spellings_of_a_level_count_as_that_level_in_training_too():
    months = np.tile([f"Month {letter}" for letter in "ABCDEFGHIJKL"], 100)
    rows = pl.DataFrame({"month": [own.lower() if k % 7 == 0 else own for k, own in enumerate(months)]})
    model = train(rows.with_columns(y=pl.int_range(1200) % 12 < 5), keep=["month"], holdout=0).model
    assert not drift(model, rows).drifted
