import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt import AssociationPerceptron, load, save
from rosenblatt.tables.encode.date_parts import count_parts
from rosenblatt.tables.parse.dates import from_temporal
from rosenblatt.workflow import train


def moments(n_rows, days):
    hours = np.random.default_rng(0).integers(24 * days, size=n_rows)
    return pl.Series("at", np.datetime64("2024-01-01T00", "us") + hours * np.timedelta64(1, "h"))


def named(model, cell):
    row = model.encode({"at": [cell]})[0]
    return {name: value for name, value in zip(model.feature_names, row, strict=True) if value}


@given(st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2200, 1, 1)), st.sampled_from([0, 59]))
def test_the_parts_are_those_of_the_calendar(moment, edge):
    moment = moment.replace(minute=edge, second=edge, microsecond=0)
    weekday, month = moment.ctime().split()[:2]
    found = count_parts(from_temporal(pl.Series([moment, None])))
    assert found == {f"hour={moment.hour}": 1, f"weekday={weekday}": 1, f"month={month}": 1}


@pytest.mark.parametrize(
    ("part", "values"), [("hour", [7, 8, 17, 18]), ("weekday", [6, 7]), ("month", [1, 7, 8])]
)
def test_a_class_that_follows_the_clock_or_the_calendar_is_learned(part, values):
    at = moments(1500, 730)
    assert train({"at": at, "y": getattr(at.dt, part)().is_in(values)}).summary.holdout_accuracy > 0.97


@pytest.mark.parametrize(
    ("at", "cycles"),
    [
        (moments(100, 700), set()),
        (moments(200, 700), {"weekday"}),
        (moments(1000, 700).dt.date(), {"weekday", "month"}),
        (moments(1000, 1), {"hour"}),
    ],
)
def test_a_part_needs_to_vary_and_to_have_rows_enough(at, cycles):
    model = train({"at": at, "y": np.arange(len(at)) % 2}, holdout=0).model
    assert {name.removeprefix("at ").split("=")[0] for name in model.feature_names[1:]} == cycles


def test_a_date_past_the_range_keeps_its_hour_and_weekday_and_counts_as_the_last(tmp_path):
    at = moments(1000, 88)
    save(train({"at": at, "y": np.arange(1000) % 2}, holdout=0).model, tmp_path / "model")
    model, last = load(tmp_path / "model"), at.dt.epoch("s").max() / 86_400
    assert named(model, "2031-10-06 09:30") == {
        "at": last,
        "at hour=9": 1,
        "at weekday=Mon": 1,
        "at month=Mar": 1,
    }
    assert "at month=Jan" in named(model, "2031-01-06 09:30")
    with pytest.warns(match="missing"):
        assert list(named(model, None)) == ["at"]


@pytest.mark.parametrize(("days", "passing"), [(200, {"at", "at month"}), (1000, {"at"}), (20_000, set())])
def test_what_will_not_come_again_is_marked(days, passing):
    encoding = train({"at": moments(1000, days), "y": np.arange(1000) % 2}, holdout=0).model.encoding
    assert {
        name.split("=")[0] for name in encoding.names_of(encoding.features.are("time_trend").nonzero()[0])
    } == passing


def test_late_flights_are_ranked_in_later_months_and_better_by_units(data):
    rows, test = data / "work/flights_train.csv.gz", data / "work/flights_test.csv.gz"
    line, units = (
        train(rows, own, test=test, holdout=0).summary.test.roc_auc for own in (None, AssociationPerceptron())
    )
    assert units > line >= 0.605
