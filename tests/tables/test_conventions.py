"""At prediction the model decides what a cell means: its decimal mark, the order of a date, and its zone."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from rosenblatt import InputError, TableWarning, load, save
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.workflow import train

MIXED = [1.125, "2,5", 4.5, "0,25"]


def model_of(*cells):
    return train({"x": list(cells), "y": ["a", "b"]}).model


def mixed_table(form, folder):
    rows = [{"x": cell, "y": "ab"[row % 2]} for row, cell in enumerate(MIXED)]
    path = folder / "table"
    if form == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif form == "workbook":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for line, cells in enumerate([rows[0].keys(), *map(dict.values, rows)]):
                sheet.write_row(line, 0, cells)
    elif form == "folder":
        path.mkdir()
        for number, row in enumerate(rows):
            pl.DataFrame([row]).write_parquet(path / f"{number}.parquet")
    return {"rows": rows, "frame": pd.DataFrame(rows)}.get(form, path)


@pytest.mark.parametrize("form", ["rows", "frame", "jsonl", "workbook", "folder"])
def test_a_number_that_arrives_as_a_number_is_never_parsed_again(form, tmp_path):
    table, expected = mixed_table(form, tmp_path), [1.125, 2.5, 4.5, 0.25]
    assert read_labelled(table).rows.values["x"].to_list() == expected
    for model in (model_of(1.5, 9), model_of("1,5", "9")):
        assert model.encode(table).ravel().tolist() == expected


def test_json_takes_nested_mixtures_booleans_among_numbers_and_huge_numbers(saved):
    nested = train([{"a": {"x": 1.5}, "y": "a"}, {"a": {"x": 9}, "y": "b"}]).model
    assert nested.encode(saved('{"a": {"x": 1.125}}\n{"a": {"x": "2,5"}}\n')).tolist() == [[1.125], [2.5]]
    lines = f'{{"x": 2.5}}\n{{"x": true}}\n{{"x": {10**40}}}\n'
    assert model_of(1.5, 9).encode(saved(lines)).tolist() == [[2.5], [1], [1e40]]


@pytest.mark.parametrize("text", [None, 'x,z\n1.125,a\n"2,5",a\n', "x\tz\n1.125\ta\n2,5\ta\n"])
def test_other_rows_can_put_a_cell_in_doubt_but_never_change_it(text, saved):
    model = model_of(1.5, 9)
    assert model.encode({"x": "1.125"}).tolist() == [[1.125]]
    with pytest.raises(InputError, match=r'column "x": "1\.125".*decimal='):
        model.encode(saved(text) if text else {"x": ["1.125", "2,5"]})


def test_a_model_that_met_thousands_separators_needs_no_second_row():
    assert model_of("$1,200.50", "$9").encode({"x": "$1,300"}).tolist() == [[1300]]
    assert model_of("1.200,50", "9").encode({"x": "1.300"}).tolist() == [[1300]]
    with pytest.raises(InputError, match="decimal="):
        model_of(1200.5, 9).encode({"x": "1,300"})


def test_a_duration_is_no_plain_number():
    with pytest.raises(InputError, match='column "x": "1:30:00" is not a number'):
        model_of(30, 90).encode({"x": datetime.timedelta(minutes=90)})
    assert model_of("30 min", "90 min").encode({"x": datetime.timedelta(hours=1)}).tolist() == [[60]]


def test_long_whole_numbers_stay_apart_as_categories_among_fractions():
    model = train({"x": [10**17, 10**17 + 1], "y": ["a", "b"]}, columns=ColumnOptions(categorical="x")).model
    with pytest.warns(TableWarning, match="1 unseen"):
        assert model.encode({"x": [10**17 + 1, 0.5]}).tolist() == [[0, 1], [0, 0]]


def day(text):
    return [float(np.datetime64(text).astype(int))]


def test_a_model_of_iso_dates_reads_any_order_that_is_certain(saved):
    model = model_of("2020-01-01", "2030-01-01")
    found = model.encode({"x": ["14/09/2024", "09/14/2024", "05.05.2024"]}).tolist()
    assert found == [day("2024-09-14"), day("2024-09-14"), day("2024-05-05")]
    assert model.encode(saved("x,z\n03/04/2024,a\n14/09/2024,a\n"))[0].tolist() == day("2024-04-03")
    assert model.encode(saved("x,z\n03/04/2024,a\n09/14/2024,a\n"))[0].tolist() == day("2024-03-04")
    both_ways = saved("x,z\n03/04/2024,a\n09/14/2024,a\n14/09/2024,a\n")
    for doubtful in ({"x": "03/04/2024"}, {"x": ["03/04/2024", "14/09/2024"]}, {"x": "14/09/24"}, both_ways):
        with pytest.raises(InputError, match=r"more than one order.*dates="):
            model.encode(doubtful)
    assert model.encode({"x": "03/04/2024"}, ReadOptions(dates="day-first")).tolist() == [day("2024-04-03")]


def test_zones_on_one_side_only_are_an_error(faults, tmp_path):
    zoned, plain = faults / "zone_train.csv", faults / "zone_new.csv"
    for first, second, problem in ((zoned, plain, "has no time zone"), (plain, zoned, "has a time zone")):
        save(train(first).model, tmp_path / "m")
        with pytest.raises(InputError, match=f'line 2, column "sent": .* {problem}'):
            load(tmp_path / "m").predict(second)
    with pytest.raises(InputError, match="has a time zone"):
        model_of("09:00", "17:00").encode({"x": datetime.time(9, tzinfo=datetime.UTC)})


def test_the_hour_and_the_weekday_are_those_of_the_clock_as_written(faults):
    model = train(faults / "zone_train.csv").model
    for cell in (
        "2024-01-10T17:34-08:00",
        "2024-01-10 17:34 PDT",
        pd.Timestamp("2024-01-10 17:34", tz="Asia/Tokyo"),
    ):
        ones = np.array(model.feature_names)[model.encode({"sent": cell})[0] == 1]
        assert ones.tolist() == ["sent hour=17", "sent weekday=Wed", "sent month=Jan"]
    with pytest.warns(TableWarning, match="1 in UTC"):
        model.encode({"sent": "2024-01-11T01:34Z"})


def test_only_the_hours_that_the_clocks_show_become_features():
    sent = pd.Series(
        [f"2024-{1 + n % 12:02}-10 {9 + n % 5 // 3}:00" for n in range(100)], dtype="datetime64[us]"
    )
    table = pl.from_pandas(
        pd.DataFrame({"at": sent.dt.tz_localize("America/New_York"), "y": np.arange(100) % 2})
    )
    assert [name for name in train(table).model.feature_names if "hour" in name] == [
        "at hour=9",
        "at hour=10",
    ]


def test_zones_and_value_labels_are_the_same_in_a_stream(faults, monkeypatch):
    monkeypatch.setattr("rosenblatt.tables.read.pieces.PIECE_BYTES", 4_000)
    for name in ("zone_train.csv", "train.dta"):
        whole, streamed = (train(faults / name, stream=stream, holdout=0).model for stream in (False, True))
        assert streamed.encoding.schema.columns == whole.encoding.schema.columns
        assert streamed.encode(faults / name).tolist() == whole.encode(faults / name).tolist()


def test_a_fixed_offset_is_read_from_parquet_and_from_arrow(faults, capfd):
    expected = datetime.datetime.fromisoformat("2024-01-01 10:00+05:30").timestamp() / 86_400
    rows = read_labelled(faults / "offset.parquet").rows
    assert (rows.values["t"][0], rows.offsets["t"][0]) == (expected, 5.5)
    moments = pa.array([int(expected * 86_400), 0], pa.timestamp("s", "-03:30"))
    rows = read_labelled(pa.table({"t": moments, "y": [0, 1]})).rows
    assert (rows.values["t"][0], rows.offsets["t"][0]) == (expected, -3.5)
    assert "panicked" not in capfd.readouterr().err


def test_a_dask_frame_with_no_cluster_gets_the_cure():
    frame = pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame({"x": [1, 2], "y": [0, 1]}))
    for run in (train, model_of(1, 2).predict, lambda data: train(data, stream=True)):
        with pytest.raises(InputError, match=r'cluster="local".*compute\(\)'):
            run(frame)
