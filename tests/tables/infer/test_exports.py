"""Columns as forms, banks, reports and other programs write them."""

import datetime

import numpy as np
import pytest

from rosenblatt.errors import InputError
from rosenblatt.tables import ColumnOptions
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.workflow import train


def days(text):
    moment = datetime.datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() / 86_400


def test_the_times_of_google_forms_and_sas_are_dates(faults):
    forms = read_labelled(faults / "google_forms.csv", columns=ColumnOptions(time="Timestamp"))
    assert forms.rows.times[0] == days("2025-03-03 01:03:30+01:00")
    assert read_labelled(faults / "sas_datetime.csv").rows.values["sent"][0] == days("2024-01-10 17:34")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2025/03/03 1:03:30 PM GMT-10", "2025-03-03 13:03:30-10:00"),
        ("2025/03/03 1:03:30 p.m. GMT+5:30", "2025-03-03 13:03:30+05:30"),
        ("2025-03-03 13:03+530", "2025-03-03 13:03+05:30"),
        ("2025/03/03 1:03:30 PM EST", "2025-03-03 13:03:30-05:00"),
        ("Mon Mar 03 2025 13:03:30 GMT+0100 (Central European Standard Time)", "2025-03-03 13:03:30+01:00"),
        ("2025-03-03T13:03:30+01:00[Europe/Paris]", "2025-03-03 13:03:30+01:00"),
        ("Mar 3, 2025 at 1:03 PM", "2025-03-03 13:03"),
        ("03mar2025 13:03:30", "2025-03-03 13:03:30"),
        ("03MAR25:13:03:30.500", "2025-03-03 13:03:30.5"),
        ("3MAR2025", "2025-03-03"),
        ("MAR2025", "2025-03-01"),
    ],
)
def test_other_programs_dates(cell, expected, column):
    assert column(cell, cell).rows.values["x"][0] == days(expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["1 days 02:00:00", "0 days 00:30:00", "-1 days +23:00:00"],
        ["1 day, 2:00:00", "0:30:00", "-1 day, 23:00:00"],
        ["P1DT2H", "PT1800S", "-PT1H"],
    ],
)
def test_durations_as_pandas_python_and_iso_write_them(cells, column):
    assert column(*cells).rows.values["x"].to_list() == [26, 0.5, -1]


def test_a_sign_may_stand_apart_from_its_amount(faults, column):
    assert read_labelled(faults / "signed_amount.csv").rows.values["amount"][:3].to_list() == [
        -240.21,
        -95.32,
        365.42,
    ]
    cells = ["- $1,200.5", "+ $3", "$ -4", "−$ 5", "$(6)", "( $7 )", "$8 -", "- 9"]
    assert column(*cells).rows.values["x"].to_list() == [-1200.5, 3, -4, -5, -6, -7, -8, -9]


def test_debits_and_credits_are_refused_by_name(faults, column):
    with pytest.raises(InputError, match=r'line 2, column "amount": "240\.21 DR" is marked as a debit'):
        read_labelled(faults / "dr_cr.csv")
    for cells in (["1.50 Cr", "2.50 Cr", "3.50 Cr", "4"], ["Dr 1.50", "Cr 2.50"], ["$1.50DR", "$2.50CR"]):
        with pytest.raises(InputError, match="debit"):
            column(*cells)
    with pytest.raises(InputError, match="debit"):
        train({"x": [1.5, -3], "y": [0, 1]}).model.predict({"x": "1.50 DR"})
    assert column("1.5 Cr", "2 Cr").rows.values["x"].to_list() == [1.5, 2]  # crores


def outline(labels):
    rows = (
        f"{'' if row % 5 else labels[row // 5]},{row * 7 % 9},{row % 2}" for row in range(5 * len(labels))
    )
    return "\n".join(["group,x,y", *rows, ""])


def test_labels_that_head_their_groups_are_refused_by_name(faults, labelled):
    with pytest.raises(InputError, match=r'row 3, column "Region" is blank under "North".*pivot table'):
        read_labelled(faults / "pivot.xlsx")
    for labels in (["tea", "coffee"], [2022, 2023, 2024]):
        with pytest.raises(InputError, match=r'pivot table.*keep=\["group"\]'):
            labelled(outline(labels))
        assert labelled(outline(labels), keep="group").rows.values["group"].null_count() == 4 * len(labels)


@pytest.mark.parametrize("labels", [["tea", "coffee", "tea"], [1.5, 2.25, 7.5], [30, 21, 44]])
def test_a_column_that_is_merely_often_missing_is_no_outline(labels, labelled):
    assert labelled(outline(labels)).rows.values["group"].count() == 3


@pytest.mark.parametrize(
    "parts",
    [
        (
            "배송이 품질이 가격이 포장이 색상이 디자인이",
            "정말 너무 아주 조금 진짜 꽤",
            "좋아요 최고예요 만족해요 별로예요 나빠요 실망이에요",
        ),
        (
            "delivery quality price packaging colour design",
            "very too rather hardly really so",
            "good great fine poor bad awful",
        ),
        (
            "доставка качество цена упаковка цвет дизайн",
            "очень слишком вполне едва так не",
            "хорошо отлично удачно плохо ужасно слабо",
        ),
    ],
    ids=["Korean", "English", "Russian"],
)
def test_short_texts_without_spaces_are_text_where_runs_of_letters_recur(parts):
    things, degrees, verdicts = map(str.split, parts)
    rows = [(a + b + c, verdicts.index(c) < 3) for a in things for b in degrees for c in verdicts]
    texts, labels = zip(*rows, strict=True)
    model = train({"review": texts[36:], "k": np.arange(180) % 7, "y": labels[36:]}, holdout=0).model
    assert model.predict({"review": texts[:36], "k": [0] * 36}).tolist() == list(labels[:36])


@pytest.mark.parametrize("prefix", ["", "customer"])
@pytest.mark.parametrize(
    "letters", ["abcdefghijklmnopqrstuvwxyz", "acgt", "0123456789abcdef", "가나다라마바사아자차카타파하"]
)
def test_random_letters_are_still_identifiers(prefix, letters):
    codes = [prefix + "".join(own) for own in np.random.default_rng(0).choice(list(letters), (500, 12))]
    schema = read_labelled({"ref": codes, "x": np.arange(500) % 7, "y": np.arange(500) % 2}).schema
    assert [column.name for column in schema.columns] == ["x"]
