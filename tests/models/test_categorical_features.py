import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import log_loss

from rosenblatt import AssociationPerceptron, EnsemblePerceptron, InputError, load, save
from tests.categorical import NAMES, coded

(X, Y), (FRESH, FRESH_Y) = coded(1500), coded(2000, seed=1)
CODES = dict.fromkeys(NAMES[:3], int)


def units(setting="from_dtype"):
    return AssociationPerceptron(categorical_features=setting, n_units=32)


def in_pandas(rows):
    return pd.DataFrame(rows, columns=NAMES).astype(CODES)


def as_pandas_categories(rows):
    return in_pandas(rows).astype(dict.fromkeys(CODES, "category"))


def as_polars(dtype):
    return lambda rows: (
        pl.DataFrame(rows, NAMES).cast(CODES).with_columns(pl.col(*CODES).cast(str).cast(dtype))
    )


@pytest.fixture(scope="module")
def model():
    return units([0, 1, 2]).fit(X, Y)


def test_codes_that_are_named_are_learned_better_than_as_numbers(model):
    as_numbers = units().fit(X, Y)
    assert model.n_features_in_ == 4
    assert log_loss(FRESH_Y, model.predict_proba(FRESH)) < 0.95 * log_loss(
        FRESH_Y, as_numbers.predict_proba(FRESH)
    )


WAYS = {
    "mask": ([True, True, True, False], np.asarray),
    "array mask": (np.arange(4) < 3, np.asfortranarray),
    "positions": (np.array([2, 0, 1]), np.ndarray.tolist),
    "range": (range(3), lambda rows: rows.astype(object)),
    "names": (NAMES[:3], in_pandas),
    "index": (pd.Index(NAMES[:3]), lambda rows: in_pandas(rows).astype(dict.fromkeys(CODES, str))),
    "series": (pd.Series([True, True, True, False], NAMES), lambda rows: in_pandas(rows).convert_dtypes()),
    "unnamed frame": ((0, 1, 2), pd.DataFrame),
    "pandas categories": ("from_dtype", as_pandas_categories),
    "Polars codes": (NAMES[:3], lambda rows: pl.DataFrame(rows, NAMES)),
    "Polars strings": ([0, 1, 2], as_polars(str)),
    "Polars categories": ("from_dtype", as_polars(pl.Categorical)),
    "Polars enum": ("from_dtype", as_polars(pl.Enum(map(str, range(50, -1, -1))))),
}


@pytest.mark.parametrize(("setting", "form"), WAYS.values(), ids=WAYS)
def test_every_way_to_declare_categories_gives_one_model_which_saves(model, setting, form, tmp_path):
    other = clone(units(setting)).fit(form(X), Y)
    save(other, tmp_path / "m")
    for each in (other, load(tmp_path / "m")):
        assert_array_equal(each.predict_proba(form(FRESH)), model.predict_proba(FRESH))
        assert_array_equal(each.predict_proba(form(FRESH[:1])), model.predict_proba(FRESH[:1]))
    assert list(load(tmp_path / "m").categorical_features) == list(setting)


@pytest.mark.parametrize("setting", [None, [], [False] * 4])
def test_a_setting_that_names_none_reads_numeric_categories_as_numbers(setting):
    found = units(setting).fit(as_pandas_categories(X), Y).predict_proba(as_pandas_categories(FRESH))
    assert_array_equal(found, units().fit(X, Y).predict_proba(FRESH))


@pytest.mark.parametrize("kind", [AssociationPerceptron, EnsemblePerceptron])
def test_a_frame_with_numeric_categories_predicts_from_plain_numbers_too(kind):
    model = kind().fit(as_pandas_categories(X[:300]), Y[:300])
    expected = model.predict_proba(as_pandas_categories(FRESH[:50]))
    assert_array_equal(model.predict_proba(pd.DataFrame(FRESH[:50], columns=NAMES)), expected)
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(model.predict_proba(FRESH[:50]), expected)


def test_nan_a_negative_code_and_an_unseen_level_all_count_as_missing():
    rows, gaps = X.copy(), np.arange(len(X)) % 10 == 0
    rows[gaps, 0] = np.where(np.arange(gaps.sum()) % 2, np.nan, -1)
    model = units([0, 1, 2]).fit(rows, np.where(gaps, 1, Y))
    found = [
        model.predict_proba([[state, *row[1:]] for row in FRESH[:100]])[:, 1]
        for state in (np.nan, None, pd.NA, -1, -7.0, 400, "new")
    ]
    assert_array_equal(found, [found[0]] * len(found))
    assert found[0].mean() > 0.85


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_may_have_gaps_in_any_column(library):
    table = {"plan": ["a", "b", None] * 40, "n": [1, None, 2, 3] * 30, "empty": [None] * 120}
    frame, y = library.DataFrame(table), np.arange(120) % 3
    frame = frame.convert_dtypes() if library is pd else frame
    model = units(["plan", "empty"]).fit(frame, y)
    assert_array_equal(model.predict(frame), y)
    assert model.predict(library.DataFrame({"plan": [None], "n": [None], "empty": ["z"]})).tolist() == [2]


def test_a_negative_level_of_a_categorical_type_is_not_missing():
    frame, y = pd.DataFrame({"vote": pd.Categorical([-1, 1, None] * 20)}), np.arange(60) % 3
    assert_array_equal(units().fit(frame, y).predict(frame), y)


@pytest.mark.parametrize(
    ("setting", "rows", "cause"),
    [
        ([4], X, "each of the 4 columns"),
        ([-1], X, "each of the 4 columns"),
        ([True, False], X, "each of the 4 columns"),
        ([0.5], X, "each of the 4 columns"),
        (["state"], X, "positions or their names"),
        (["county"], in_pandas(X), "positions or their names"),
        ("state", in_pandas(X), "'from_dtype'"),
        ([0], sparse.csr_array(X), "dense"),
        ([0], X[:, 0], "rows and columns"),
        ([0], X[:, :1] * np.nan, "Every cell"),
        ([0], np.add(X, [0, 0, 0, np.inf]), "(?i)infinit"),
        ([0], in_pandas(X).assign(shop="north"), "Column 1 .* does not hold numbers"),
        ([0], in_pandas(X).assign(x=pd.Timestamp("2024-05-01")), "Column 3 .* does not hold numbers"),
        (
            [0],
            pl.DataFrame(X).with_columns(column_3=pl.date(2024, 5, 1)),
            "Column 3 .* does not hold numbers",
        ),
    ],
)
def test_a_mistake_is_named(setting, rows, cause):
    with pytest.raises(InputError, match=cause):
        units(setting).fit(rows, Y)


def test_other_columns_are_refused(model):
    with pytest.raises(InputError, match="cannot take more columns"):
        model.with_more_features(np.arange(4), 5)
    with pytest.raises(ValueError, match="expecting 4"):
        model.predict(FRESH[:, :3])
    with pytest.raises(ValueError, match="feature names"):
        units().fit(as_pandas_categories(X), Y).predict(as_pandas_categories(X)[NAMES[::-1]])


def test_split_scores_has_a_part_for_each_column(model):
    baselines, parts = model.split_scores(FRESH)
    assert parts.shape == FRESH.shape
    assert_allclose(baselines + parts.sum(axis=1), model.decision_function(FRESH), atol=1e-4)
    assert np.corrcoef(parts[:, 3], FRESH[:, 3])[0, 1] > 0.8


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_partial_fit_learns_levels_that_come_later_also_after_saving(start, tmp_path):
    model, (rows, y) = units([0, 1, 2]), coded(6000, seed=2)
    model = model.fit(X, Y) if start == "fit" else model.partial_fit(X[:3], Y[:3], classes=[0, 1])
    rows[::8, 0], y[::8], rows[1::8, 0], y[1::8] = 100, 1, 101, 0
    for batch in np.array_split(np.arange(len(y)), 4):
        save(model.partial_fit(rows[batch], y[batch]), tmp_path / "m")
        model = load(tmp_path / "m")
    high, low = (model.decision_function(np.c_[[state] * 200, FRESH[:200, 1:]]) for state in (100, 101))
    assert (high > low).all()
    assert model.n_features_in_ == 4
    assert model.score(FRESH, FRESH_Y) > 0.72


def test_a_batch_that_fails_adds_no_level():
    model = units([0, 1, 2]).fit(X, Y)
    before = model.predict_proba(FRESH)
    with pytest.raises(InputError):
        model.partial_fit([[100, 0, 0, 0.0]], ["no class"])
    assert_array_equal(model.predict_proba(FRESH), before)


def test_the_command_takes_a_model_that_was_fitted_on_a_frame(command):
    model = units().fit(as_pandas_categories(X), Y)
    save(model, "m")
    in_pandas(FRESH).assign(label=FRESH_Y).to_csv("new.csv", index=False)
    assert command("predict", "m", "new.csv", "--probabilities", "-o", "p.csv").status == 0
    assert_allclose(pl.read_csv("p.csv")[:, -1], model.predict_proba(in_pandas(FRESH))[:, 1], atol=1e-9)
    assert command("inspect", "m").status == 0

    more = in_pandas(FRESH).replace({"state": {0: 100}})
    more.assign(label=FRESH_Y).to_csv("more.csv", index=False)
    assert command("update", "m", "more.csv", "-o", "later").status == 0
    expected = model.partial_fit(more, FRESH_Y).predict(in_pandas(X))
    assert (load("later").predict(in_pandas(X)) == expected).mean() > 0.9


def test_pandas_is_not_needed():
    program = """
import sys
sys.modules["pandas"] = None
import polars as pl
from rosenblatt import AssociationPerceptron

frame = pl.DataFrame({"plan": ["a", "b"] * 5}, {"plan": pl.Categorical})
print(AssociationPerceptron().fit(frame, [0, 1] * 5).predict(frame[:2]))
print(AssociationPerceptron(categorical_features=[0]).fit([["a"], ["b"]], [0, 1]).predict([["b"]]))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "[0 1]\n[1]\n", run.stderr
