import datetime

import numpy as np
import polars as pl
import pytest

from rosenblatt.errors import InputError
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.tables.parse.cells import as_text


def values(labelled):
    return labelled.rows.values["x"].to_list()


def kind(labelled):
    return labelled.schema.columns[0].kind


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2"], [1234.5, 2]),
        (["1.234,5", "2"], [1234.5, 2]),
        (["1 234,5", "1.000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["$1,200.50", "-$3", "(4.5)", "7-", "−2"], [1200.5, -3, -4.5, -7, -2]),
        (["12%", "3.5 %"], [0.12, 0.035]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12 kg", "3.5 kg", "?"], [12, 3.5, None]),
        (["１２", "+3", ".5", "1E3"], [12, 3, 0.5, 1000]),
        (["1", "NULL", "-", "n/a", "nan", "2"], [1, None, None, None, None, 2]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, expected, column):
    assert values(column(*cells)) == expected


def test_an_ambiguous_number_is_settled_by_a_flag_or_another_column_but_never_by_luck(column, labelled):
    with pytest.raises(InputError, match=r'line 3, column "x": "1,234".*decimal='):
        column("7", "1,234")
    with pytest.raises(InputError, match=r'"1\.234".*decimal='):
        column("950", "1.234", separator=";")
    assert values(column("7", "1,234", decimal=",")) == [7, 1.234]
    assert values(column("7", "1,234", decimal=".")) == [7, 1234]
    assert values(labelled("x;z;y\n950;0,5;a\n1.234;2;b\n")) == [950, 1234]
    assert values(labelled("x;z;y\n950;0.5;a\n1,234;2;b\n")) == [950, 1234]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "12..5", "4"],
        ["1.5", "2.5", "1,5", "4.25"],
        ["1", "2", "inf", "4"],
        ["1.5", "2.5", *["unknown"] * 30, *np.arange(20) * 1.5],
        ["1 kg", "2 kg", "300 g", *(f"{n} kg" for n in range(3, 30))],
        ["0.5", "1.5", *(f"{n}.25{'*' * (n % 3 == 0)}" for n in range(3, 40))],
    ],
    ids=["typo", "other mark", "infinity", "many of one word", "other unit", "footnote marks"],
)
def test_a_stray_word_among_numbers_is_an_error_with_line_and_column(cells, column):
    with pytest.raises(InputError, match='line 4, column "x"'):
        column(*cells)


def test_the_cures_for_a_stray_word_work(column):
    cells = ["1", "2", "lost", "4"]
    assert values(column(*cells, na=["x=lost"])) == values(column(*cells, na="lost")) == [1, 2, None, 4]
    assert values(column(*cells, categorical=["X"])) == cells


def test_a_stray_word_is_found_outside_the_sample_that_the_guess_uses():
    cells = pl.Series(np.arange(250_000) % 977).cast(pl.String).scatter(123_457, "oops")
    with pytest.raises(InputError, match='row 123458, column "x": "oops"'):
        read_labelled({"x": cells, "y": np.resize(["a", "b"], 250_000)})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2", "3", "4", "5more"] * 6, "category"),
        (["007", "012", "100"], "category"),
        (["01", "1", "1.0"], "category"),
        (["3G", "4G", "5G"], "category"),
        (["1.2.10", "1.3.11"], "category"),
        (["0-10", "10-20", "20-30"], "category"),
        (["f", "n", "f"], "category"),
        (["yes", "no", "maybe"], "category"),
        (["TRUE", "false", "Yes"], "boolean"),
        (["see you at home", "win cash right now"], "text"),
        (["New York City", "Rio de Janeiro"] * 5, "category"),
    ],
)
def test_the_kind_of_a_column_is_guessed(cells, expected, column):
    assert kind(column(*cells)) == expected


def test_a_guessed_kind_can_be_overridden(column):
    assert values(column("007", "012", numeric=["x"])) == [7, 12]
    assert values(column("1.0", "1", categorical=[1])) == ["1.0", "1"]
    assert kind(column("red", "blue", text=["x"])) == "text"


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%A, %B %d, %Y",
        "%a %dth %b %Y",
    ],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %I:%M:%S %p", "T%H:%M:%S%z"])
def test_dates_become_days_since_1970(form, clock, column):
    zone = datetime.timezone(datetime.timedelta(hours=-3.5)) if "%z" in clock else datetime.UTC
    hours = (0, 18) if clock else (0, 0)
    days = [
        datetime.datetime(2024, 2, day, hour, tzinfo=zone) for day, hour in zip((1, 29), hours, strict=True)
    ]
    found = values(column(*(day.strftime(form + clock) for day in days)))
    assert found == pytest.approx([day.timestamp() / 86_400 for day in days], abs=1e-9)


def test_months_and_other_spellings_are_dates(column):
    assert values(column("Jan-1970", "February 1970", "1970-03")) == [0, 31, 59]
    assert values(column("1st Sept 1970", "2 Jan 1970 12:00:00,0 GMT")) == [243, 1.5]


def test_an_ambiguous_date_needs_a_flag(column):
    with pytest.raises(InputError, match=r'line 3, column "x": "01/02/1970".*dates='):
        column("01/01/1970", "01/02/1970")
    assert values(column("01/01/1970", "01/02/1970", dates="day-first")) == [0, 31]
    assert values(column("01/01/1970", "01/02/1970", dates="month-first")) == [0, 1]


def test_times_of_day_become_hours(column):
    assert values(column("18.30.00", "6:15", "12:00 am")) == [18.5, 6.25, 0]


def test_a_missing_code_matches_by_value_and_spares_the_labels(labelled):
    table = labelled("x;z;y\n-200,0;0;0\n1,5;-200;1\n", na=["-200", "0"])
    assert table.rows.values.to_dict(as_series=False) == {"x": [None, 1.5]}
    assert table.rows.labels.to_list() == ["0", "1"]
    with pytest.raises(InputError, match='no column "w"'):
        labelled("x,y\n1,a\n2,b\n", na=["w=1"])


def test_extreme_cells_get_a_notice(column):
    ordinary = np.linspace(10, 30, 50).round(2)
    assert any('na=["x=-200"]' in notice for notice in column(*ordinary, -200, -200, -200).notices)
    assert not any("extreme value" in notice for notice in column(*ordinary, 45).notices)


def test_na_and_none_are_not_lost_in_silence(labelled):
    text = "x,y\nNA,EU\nNone,NA\nEU,None\nEU,EU\n"
    table = labelled(text)
    assert (values(table), table.unlabelled) == ([None, "EU", "EU"], 1)
    assert sum('not_na=["NA"]' in notice for notice in table.notices) == 2
    assert any('"None" is a class' in notice for notice in table.notices)
    kept = labelled(text, not_na=["NA"])
    assert (values(kept), kept.classes().names) == (["NA", "None", "EU", "EU"], ("EU", "NA", "None"))


ROWS = np.arange(60)


@pytest.mark.parametrize(
    ("last", "problem"),
    [
        ([0.1, 0.2, 0.3, 0.4] * 15, "looks continuous"),
        (ROWS * 100, "looks continuous"),
        ([f"name {n}" for n in ROWS], "looks like names or text"),
        (["a", "b"] + [None] * 58, "is mostly empty"),
    ],
)
def test_an_unlikely_target_is_an_error_that_lists_likely_ones(last, problem):
    with pytest.raises(InputError, match=rf'{problem}.*Likely targets: target="bird kind" \(2 classes\)\.$'):
        read_labelled({"x": ROWS / 7, "bird kind": ROWS % 2, "last": last})


def test_a_target_can_be_declared_categorical(labelled):
    text = "x,y\n1,0.5\n2,1.5\n3,10.5\n4,2.5\n"
    assert labelled(text, categorical=["y"]).classes().names == ("0.5", "1.5", "2.5", "10.5")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "speces"}, 'closest is "species"'),
        ({"target": 9}, "position from 1 to 3"),
        ({"target": "x", "drop": ["x"]}, "is the target"),
        ({"drop": ["x"], "text": ["x"]}, "both drop and text"),
        ({"group": "x", "keep": ["x"]}, "both group and keep"),
        ({"target": "x", "group": "x"}, "is the target"),
        ({"drop": ["x", "z"]}, "no column to learn from"),
    ],
)
def test_mistaken_column_options_are_explained(options, message, labelled):
    with pytest.raises(InputError, match=message):
        labelled("x,z,species\n1,2,a\n3,4,b\n", **options)


def test_long_columns_are_tidied_like_short_ones():
    short = pl.Series([" a", "e\u0301", None, "b\xa0"])
    assert as_text(pl.concat([short] * 6_000)).to_list() == ["a", "é", None, "b"] * 6_000
    assert as_text(pl.concat([short] * 6_000), ["a"]).to_list() == [None, "é", None, "b"] * 6_000


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", "a;b"],
        ["a|b", "b|c", "a|c"],
        ["news, sport", "sport", "news"],
        ["['a', 'b']", "['b']"],
        [["a"], ["a", "b"]],
    ],
)
def test_lists_of_labels_are_refused(labels):
    with pytest.raises(InputError, match="several labels a row"):
        read_labelled({"x": ROWS % 7, "y": pl.Series(labels * 30)[:60]})


@pytest.mark.parametrize(
    "labels",
    [
        ["Portland, OR", "Portland, ME", "Salem, OR"],
        ["(0,5]", "(5,10]"],
        ["Nurse", "Nurse, senior"],
        ["0,5", "5"],
    ],
)
def test_a_label_may_hold_a_separator(labels):
    assert set(read_labelled({"x": ROWS % 7, "y": (labels * 30)[:60]}).classes().names) == set(labels)


def test_each_list_can_be_declared_a_class(labelled):
    assert labelled("x,y\n1,a\n2,b\n3,a;b\n", categorical=["y"]).classes().names == ("a", "a;b", "b")
