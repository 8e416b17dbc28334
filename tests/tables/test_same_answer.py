"""A row gets one probability, whatever types stand for its values, and whatever rows and file it comes in."""

import datetime
import enum
import json
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rosenblatt
from rosenblatt import InputError
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.tables import ColumnOptions
from rosenblatt.workflow import train

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
START, MINUTE, HOUR = (
    datetime.datetime(2024, 2, 1),
    datetime.timedelta(minutes=1),
    datetime.timedelta(hours=1),
)
PLANS, WORDS = {1: "basic", 2: "plus", 3: "NA"}, ["lost", "my", "card", "send", "cash", "today"]
Plan = enum.Enum("Plan", {plan.upper(): plan for plan in [*PLANS.values(), "new"]}, type=str)
Shop = enum.IntEnum("Shop", {"A": 101, "B": 102, "C": 103})
MISSING = [
    None,
    np.nan,
    np.float32("nan"),
    pd.NA,
    pd.NaT,
    np.datetime64("NaT"),
    Decimal("NaN"),
    np.ma.masked,
    "",
]


def zoned(minutes, hours):
    return (START + minutes * MINUTE).replace(tzinfo=datetime.timezone(hours * HOUR))


def clock(length):
    return f"{length // HOUR}:{length // MINUTE % 60:02}:00"


VALUES = {
    "kg": st.integers(0, 80).map(lambda eighths: eighths / 8),
    "count": st.integers(0, 9) | st.just(10**40),
    "share": st.integers(0, 100).map(lambda percent: percent / 100),
    "plan": st.sampled_from([*PLANS.values(), "new"]),
    "shop": st.sampled_from([101, 102, 103]),
    "paid": st.booleans(),
    "day": st.dates(datetime.date(2023, 12, 1), datetime.date(2024, 6, 1)),
    "sent": st.integers(0, 99_999).map(lambda minutes: START + minutes * MINUTE),
    "seen": st.builds(zoned, st.integers(0, 99_999), st.sampled_from([-8, 0, 5.5])),
    "woke": st.integers(0, 1439).map(lambda minutes: (START + minutes * MINUTE).time()),
    "stay": st.integers(0, 5_000).map(lambda minutes: minutes * MINUTE),
    "note": st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join),
}
MOMENTS = [pd.Timestamp, str, datetime.datetime.isoformat, lambda at: pd.Timestamp(at).as_unit("ns")]
TYPES = {
    "kg": [float, np.float16, np.float32, np.float64, np.longdouble, np.array, Decimal, Fraction],
    "count": [int, float, str, Decimal, lambda n: np.uint8(n) if n < 10 else n],
    "share": [float, lambda share: f"{round(100 * share)}%"],
    "plan": [str, np.str_, Plan, str.encode, " {} ".format],
    "shop": [int, float, str, np.int16, np.float64, Shop, Decimal],
    "paid": [bool, np.bool_, int, float, str, lambda paid: "yes" if paid else "no"],
    "day": [lambda day: day, str, np.datetime64, pd.Timestamp, lambda day: pd.Period(day, "D")],
    "sent": [lambda at: at, *MOMENTS, np.datetime64, lambda at: np.datetime64(at, "ns")],
    "seen": [lambda at: at, *MOMENTS],
    "woke": [lambda at: at, str, lambda at: at.strftime("%I:%M %p")],
    "stay": [
        *(lambda length: length, pd.Timedelta, np.timedelta64, clock, str),
        lambda length: np.timedelta64(length).astype("m8[ns]"),
        lambda length: str(pd.Timedelta(length)),
        lambda length: pd.Timedelta(length).isoformat(),
    ],
    "note": [str, np.str_],
}
ODD = ["1.125", "1,125", "2,5", "1.5", "03/04/2024", "14/09/2024", "09/14/2024", "2024-03-01T10:00Z", "x"]
ODD += [True, 7, 2.5, 10**400, np.inf, 1j, HOUR, START, START.time(), zoned(5, 1), Decimal("1.125")]
ODD += [datetime.timedelta.max, Fraction(10**400), Decimal("sNaN"), "cut \ud83d"]
ROWS = st.lists(
    st.fixed_dictionaries({name: st.none() | own | own for name, own in VALUES.items()}),
    min_size=1,
    max_size=4,
)
MODELS = st.tuples(
    st.sampled_from(["Perceptron", "AssociationPerceptron"]), st.sampled_from(["typed", "text"])
)


@cache
def trained(estimator, written):
    """From typed columns and prose; or from text with decimal commas, and no prose, to have a graph."""
    random, n = np.random.default_rng(0), 600
    minutes, kg = random.integers(0, 99_999, n).tolist(), random.integers(0, 80, n) / 8
    table = {
        "kg": np.where(random.random(n) < 0.1, np.nan, kg),
        "count": random.integers(0, 9, n),
        "share": [f"{percent}%" for percent in random.integers(0, 100, n)],
        "plan": pd.Categorical(random.choice(list(PLANS.values()), n)),
        "shop": random.integers(101, 104, n).astype(str),
        "paid": random.random(n) < 0.5,
        "day": [(START + own * MINUTE).date() for own in minutes[::-1]],
        "sent": [START + own * MINUTE for own in random.permutation(minutes).tolist()],
        "seen": [zoned(own, (-8, 5.5)[own % 2]) for own in minutes],
        "woke": [(START + own * MINUTE).time() for own in minutes[::-1]],
        "stay": [own * MINUTE for own in random.integers(0, 5_000, n).tolist()],
    }
    label = (abs(kg - 5) > 2) ^ (np.array(minutes) % 1440 > 1100) ^ (random.random(n) < 0.1)
    if written == "text":
        table |= {
            name: list(map(str, table[name])) for name in ("paid", "day", "sent", "seen", "woke", "stay")
        }
        table["kg"] = [str(own).replace(".", ",") for own in table["kg"]]
    else:
        table["note"] = [" ".join(random.choice(WORDS[own:], 3)) for own in 2 * label]
    columns = ColumnOptions(text=["note"] * ("note" in table))
    model = train(table | {"y": label}, getattr(rosenblatt, estimator)(), columns=columns, holdout=0).model
    assert [column.name for column in model.encoding.schema.columns] == list(table)
    return model


def dressed(row, data):
    choices = {
        name: MISSING if own is None else [kind(own) for kind in TYPES[name]] for name, own in row.items()
    }
    return {name: own[data.draw(st.integers(0, len(own) - 1))] for name, own in choices.items()}


def typed_frame(rows):
    """As Polars holds them. It has no column for several zones."""
    plain = [
        row | {"seen": row["seen"] and str(row["seen"]), "count": row["count"] and float(row["count"])}
        for row in rows
    ]
    return pl.DataFrame(plain, schema_overrides={"count": pl.Float64})


def as_json(value):
    return clock(value) if isinstance(value, datetime.timedelta) else str(value)


def write_workbook(rows, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        shown = {"day": "yyyy-mm-dd", "sent": "yyyy-mm-dd hh:mm", "woke": "hh:mm", "stay": "[h]:mm:ss"}
        sheet.write_row(0, 0, [*rows[0], "filler"])
        for i, row in enumerate(typed_frame(rows).to_dicts(), 1):
            for j, (name, value) in enumerate((row | {"filler": i}).items()):
                sheet.write(i, j, value, book.add_format({"num_format": shown.get(name, "General")}))


def write_spss(rows, path):
    frame = typed_frame(rows).with_columns(
        pl.col("plan").cast(pl.String).replace_strict([*PLANS.values(), "new"], [*PLANS, 9], default=None),
        pl.col("stay").cast(pl.Duration("us")).dt.total_seconds(),
        pl.col("paid").cast(pl.Float64),
    )
    frame = frame.with_columns(pl.col(pl.Null).cast(pl.Float64))
    pyreadstat.write_sav(
        frame, str(path), variable_value_labels={"plan": PLANS}, variable_format={"stay": "DTIME12"}
    )


WRITERS = {
    "csv": lambda rows, path: pd.DataFrame(rows, dtype=object).to_csv(path, index=False),
    "jsonl": lambda rows, path: path.write_text(
        "".join(json.dumps(row, default=as_json) + "\n" for row in rows)
    ),
    "parquet": lambda rows, path: typed_frame(rows).write_parquet(path),
    "xlsx": write_workbook,
    "sav": write_spss,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rows")


@settings(max_examples=25)
@given(MODELS, ROWS, st.data())
def test_any_type_gives_the_same_features_alone_among_others_and_in_a_frame(which, rows, data):
    model = trained(*which)
    mixed = [dressed(row, data) for row in rows]
    expected = np.vstack([model.predict_proba(row) for row in rows])
    assert_allclose(np.vstack([model.predict_proba(row) for row in mixed]), expected, atol=1e-9)
    columns = {name: [row[name] for row in mixed] for name in VALUES}
    features = model.encode(rows)
    for table in (mixed, columns, pd.DataFrame(columns, dtype=object), typed_frame(rows)):
        assert abs(model.encode(table) - features).max() == 0
    inferred = pd.DataFrame([row | {"count": 0} for row in rows]).assign(count=typed_frame(rows)["count"])
    for table in (
        mixed,
        inferred,
        inferred.convert_dtypes(convert_integer=False),
        inferred.astype("category"),
    ):
        assert_allclose(model.predict_proba(table), expected, atol=1e-9)


@settings(max_examples=15)
@given(MODELS, ROWS)
def test_each_file_format_gives_the_same_features(folder, which, rows):
    model = trained(*which)
    for suffix, write in WRITERS.items():
        write(rows, path := folder / f"rows.{suffix}")
        assert abs(model.encode(path) - model.encode(rows)).max() == 0, suffix
        assert_allclose(model.predict_proba(path), model.predict_proba(rows), atol=1e-9)


@pytest.fixture(scope="module", params=["Perceptron", "AssociationPerceptron"])
def served(request, folder):
    export_onnx(model := trained(request.param, "text"), folder / "m.onnx", raw=True)
    return model, pytest.importorskip("onnxruntime").InferenceSession(folder / "m.onnx")


@settings(max_examples=25)
@given(ROWS)
def test_raw_onnx_gives_the_same_probability(served, rows):
    model, session = served
    epoch, day = datetime.datetime(1970, 1, 1), 24 * HOUR
    numbers = {
        **{name: (name, float) for name in ("kg", "count", "share")},
        "day": ("day", lambda own: (own - epoch.date()).days),
        "sent": ("sent", lambda own: (own - epoch) / day),
        "seen": ("seen", lambda own: own.timestamp() / 86_400),
        "seen offset": ("seen", lambda own: own.utcoffset() / HOUR),
        "woke": ("woke", lambda own: own.hour + own.minute / 60),
        "stay": ("stay", lambda own: own / HOUR),
    }
    inputs = {name: np.array([str(row[name]) for row in rows]) for name in ("plan", "shop", "paid")}
    for name, (column, number) in numbers.items():
        inputs[name] = np.array(
            [np.nan if row[column] is None else number(row[column]) for row in rows], float
        )
    assert_allclose(session.run(["probabilities"], inputs)[0], model.predict_proba(rows), atol=1e-5)


@settings(max_examples=100)
@given(
    st.sampled_from(["typed", "text"]),
    st.sampled_from(list(VALUES)),
    st.lists(st.sampled_from(ODD), min_size=2, max_size=3),
)
def test_an_odd_value_means_the_same_among_any_others_or_is_refused_by_name(written, name, cells):
    model = trained("Perceptron", written)
    rows = [dict.fromkeys(VALUES) | {name: cell} for cell in cells]
    answers = []
    for table in (rows[0], rows, rows[:2], [rows[0], rows[-1]]):
        try:
            answers.append(model.decision_function(table)[0])
        except InputError as error:
            assert f'column "{name}"' in str(error)
    assert_allclose(answers, answers[:1] * len(answers), atol=1e-9)
