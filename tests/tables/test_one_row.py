import datetime
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from rosenblatt import ClassicPerceptron, InputError
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.tables.align import one_row
from rosenblatt.workflow import train

COLUMNS = {
    "mass": [1.5, 2.25, None, 4.0],
    "Wing span": ["12 cm", "15.5 cm", "9 cm", "7 cm"],
    "share": ["10%", "25.5%", "30%", "2%"],
    "age": [3, -99, 5, 8],
    "ringed": ["yes", "no", "no", "yes"],
    "island": ["Dream", "Biscoe", "Dream", "7"],
    "seen": ["2020-01-05", "2021-06-01", "2022-03-09", "2020-12-24"],
}
ODD_NUMBERS = [
    np.nan,
    np.inf,
    1e300,
    2**62,
    -99,
    0,
    -0.0,
    np.float32(0.1),
    np.int64(7),
    Decimal("1.50"),
    True,
]
ODD_TEXTS = [
    "",
    " ",
    "NA",
    "-",
    "1.234",
    "1,5",
    "1,234.5",
    "1.234.567",
    "1e3",
    "007",
    "-99",
    "٣",
    "3 cm",
    "5.5%",
]
WORDS = ["Dream", "dream.", "Mars", "Yes", "maybe", "a loud call", "2021-02-03", datetime.date(2021, 2, 3)]
CELLS = st.sampled_from([None, *ODD_NUMBERS, *ODD_TEXTS, *WORDS]) | st.floats(-50, 50)


@pytest.fixture(scope="module", params=["points", "commas", "text"])
def case(request):
    columns = COLUMNS | {
        "commas": {"mass": ["1,5", "2,25", "3", "4"]},
        "text": {
            "note": ["a loud call at dawn", "it sat very still all day", "loud and near", "far out at sea"]
        },
    }.get(request.param, {})
    text = {"text": ["note"]} if request.param == "text" else {}
    model = train(
        columns | {"bird": ["gull", "owl"] * 2},
        ClassicPerceptron(max_iter=2),
        columns=ColumnOptions(categorical=["island"], **text),
        reading=ReadOptions(na=["age=-99"]),
    ).model
    return model, {name: cells[0] for name, cells in columns.items()}


def outcome(model, row, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            matrix = model.encode(row, options)
        except InputError as error:
            return str(error)
    values = (matrix.indices.tolist(), matrix.data.tolist()) if sparse.issparse(matrix) else matrix.tolist()
    return matrix.shape, values, [str(warning.message) for warning in caught]


@settings(max_examples=30)
@given(st.data())
def test_one_row_is_encoded_as_the_general_path_encodes_it(case, data):
    model, row = case
    row = row | data.draw(st.dictionaries(st.sampled_from([*row, "extra"]), CELLS, max_size=2))
    spell = data.draw(st.sampled_from([str, str, str.upper, " {}".format]))
    row = {spell(key): row[key] for key in data.draw(st.permutations(list(row)))}
    general = outcome(model, row, ReadOptions())  # any options rule the short cut out
    assert outcome(model, row, None) == general
    assert outcome(model, [row], None) == general  # and now from memory


@pytest.mark.parametrize("change", [{"mass ": 9}, {"ringed": [1]}, {"extra": {"a": 1}}, {"mass": b"1"}])
def test_odd_rows_are_left_to_the_general_path(case, change):
    model, row = case
    assert outcome(model, change | row | change, None) == outcome(model, change | row | change, ReadOptions())


def test_a_row_like_an_earlier_one_needs_no_table(case, monkeypatch):
    model, row = case
    before = model.decision_function(row | {"mass": 1})
    monkeypatch.setattr("rosenblatt.tables.align.pieces.read_tables", None)
    if not any(column.decimal == "," for column in model.encoding.schema.columns):
        assert model.decision_function(row | {"mass": "1.0"}) == before
    assert model.decision_function(row | {"mass": 2}) != before


FORMATS = {
    "iso": "%Y-%m-%d %H:%M:%S",
    "fractions": "%Y-%m-%dT%H:%M:%S.%f",
    "day first": "%d.%m.%Y %H:%M",
    "month first": "%m/%d/%Y %H:%M",
    "days": "%Y/%m/%d",
    "UTC": "%Y-%m-%dT%H:%M:%SZ",
    "zoned": "%Y-%m-%d %H:%M:%S-03:30",
}
SENTENCES = [
    "my card was charged twice",
    "where is my new card",
    "refund the café order",
    "thanks, all is well",
]


@pytest.fixture(scope="module", params=FORMATS)
def tickets(request):
    random = np.random.default_rng(0)
    hours, topics = random.integers(24 * 250, size=700), random.integers(4, size=700)
    times = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=int(own)) for own in hours]
    table = {
        "sent": [own.strftime(FORMATS[request.param]) for own in times],
        "shop": [f"S{own}" for own in random.integers(40, size=700)],
        "note": [f"{SENTENCES[topic]} {row}" for row, topic in enumerate(topics)],
        "urgent": (topics < 2) ^ (hours % 24 < 4),
    }
    kind = "association" if request.param in ("iso", "zoned") else "perceptron"
    model = train(table, kind, text=["note"], holdout=0).model
    return model, {name: table[name][0] for name in ("sent", "shop", "note")}, FORMATS[request.param]


@settings(max_examples=25)
@given(st.data())
def test_new_cells_are_read_and_explained_as_on_the_general_path(tickets, data):
    model, row, form = tickets
    moment = data.draw(st.datetimes(datetime.datetime(2023, 1, 1), datetime.datetime(2026, 1, 1)))
    moment = moment.replace(microsecond=moment.microsecond // 1000 * 1000)
    written = [
        moment.strftime(own)
        for own in [form] * 6 + [*FORMATS.values(), "%Y-02-30", "%Y.1.5", "%Y-%m-%d 24:00"]
    ]
    row = {
        "sent": data.draw(
            st.sampled_from([*written, moment, moment.date(), moment.replace(tzinfo=datetime.UTC)])
        ),
        "shop": data.draw(st.sampled_from(["S1", " S2", "s3.", "T9", 7, "é", "NA", moment])),
        "note": " ".join(
            data.draw(st.lists(st.sampled_from([*SENTENCES, "CHARGES", "$5", "日本", "NA"]), max_size=3))
        ),
    }
    general = outcome(model, row, ReadOptions())
    assert outcome(model, row, None) == general
    if not isinstance(general, str):
        with warnings.catch_warnings(action="ignore"):
            assert model.explain(row, None) == model.explain(row, None, ReadOptions())


def test_new_cells_need_no_table(tickets, monkeypatch):
    model, row, form = tickets
    monkeypatch.setattr("rosenblatt.tables.align.pieces.read_tables", None)
    new = {
        "sent": datetime.datetime(2024, 5, 17, 2, 30).strftime(form),
        "shop": "new",
        "note": "a card charged",
    }
    with pytest.warns(UserWarning, match="1 unseen"):
        assert model.explain(new)[0].score != model.decision_function(row)[0]


def test_what_is_remembered_is_bounded_and_never_pickled(case, monkeypatch):
    model, row = case
    monkeypatch.setattr(one_row, "MOST_REMEMBERED", 10)
    with pytest.warns(UserWarning, match="unseen"):
        for number in range(12):
            model.predict(row | {"mass": 1, "Wing span": f"{number} cm", "island": f"secret {number}"})
    assert len(model._one_row._cells) <= 10
    assert b"secret" not in pickle.dumps(model)
