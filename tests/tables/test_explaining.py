import datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rosenblatt
from rosenblatt import InputError
from rosenblatt.tables import ColumnOptions, explaining
from rosenblatt.workflow import predict, train

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
WORDS = ["refund", "refunded", "late", "thanks", "great", "parcel", "the", "my"]


def tickets(n_classes, n_rows=400):
    random = np.random.default_rng(0)
    fee, plan = (
        random.normal(50, 20, n_rows).round(1),
        random.choice(["basic", "plus", "max"], n_rows, p=[0.8, 0.1, 0.1]),
    )
    notes = [" ".join(random.choice(WORDS, 4)) for _ in range(n_rows)]
    level = (fee - 50) / 20 + 2 * (plan == "max") + 3 * np.array(["refund" in note for note in notes])
    cuts = np.quantile(level, np.arange(1, n_classes) / n_classes)
    return pl.DataFrame(
        {
            "fee": pl.Series(np.where(random.random(n_rows) < 0.1, np.nan, fee)).fill_nan(None),
            "plan": plan,
            "day": [f"2024-0{1 + n % 3}-{1 + n % 28:02}" for n in range(n_rows)],
            "note": notes,
            "y": np.array([*"abc"])[np.searchsorted(cuts, level + random.normal(0, 0.5, n_rows))],
        }
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", ["Perceptron", "AssociationPerceptron"])
def test_the_contributions_and_the_baseline_add_up_to_the_score(kind, n_classes, monkeypatch):
    monkeypatch.setattr(explaining, "ROWS_AT_ONCE", 150)
    table = tickets(n_classes)
    model = train(table, getattr(rosenblatt, kind)(), columns=ColumnOptions(text="note"), holdout=0).model
    found, scores = model.explain(table, top=None), model.decision_function(table)
    totals = [each.baseline + sum(reason.contribution for reason in each.reasons) for each in found]
    assert_allclose(totals, scores if n_classes == 2 else scores.max(axis=1), atol=1e-4)
    assert [each.prediction for each in found] == model.predict(table).tolist()
    for whole, few, note in zip(found, model.explain(table, top=2), table["note"], strict=True):
        assert few.reasons == whole.reasons[:2]
        assert few.rest == pytest.approx(sum(reason.contribution for reason in whole.reasons[2:]), abs=1e-4)
        assert all(reason.value in note for reason in whole.reasons if reason.is_word)


def test_a_column_counts_from_the_average_row(tmp_path):
    table = tickets(2).drop("note")
    rosenblatt.save(train(table, holdout=0).model, tmp_path / "m")
    model = rosenblatt.load(tmp_path / "m")
    found, X = model.explain(table, top=None), model.encode(table)
    assert found[0].baseline == pytest.approx(model.decision_function(table).mean(), abs=1e-3)
    plan = [name.startswith("plan") for name in model.feature_names]
    expected = (X - X.mean(axis=0))[:, plan] @ model.coef_[0, plan]
    by_plan = [next(r.contribution for r in each.reasons if r.column == "plan") for each in found]
    assert_allclose(by_plan, expected, atol=1e-3)


def test_reasons_are_in_the_users_terms():
    model = train(tickets(2), columns=ColumnOptions(text="note")).model
    row = {"fee": None, "plan": "max", "day": "2024-02-03", "note": "My REFUND is late"}
    (found,) = model.explain(row, top=None)
    told = [str(reason) for reason in found.reasons]
    assert {"note has “refund”", "plan = max"} == set(told[:2])
    assert {"fee is missing", "day = 2024-02-03"} <= set(told)


def test_the_command_adds_a_column_for_each_reason(command):
    pl.DataFrame({"rate": ["5%", "40%"] * 5, "y": ["low", "high"] * 5}).write_csv("t.csv")
    command("train", "t.csv", "-o", "m")
    header, low, high, *_ = command("predict", "m", "t.csv", "--explain", 2).out.splitlines()
    assert header == "prediction,reason_1,reason_2"
    assert low.startswith("low,rate = 5% (+") and low.endswith(" for low),")
    assert high.startswith("high,rate = 40% (+") and high.endswith(" for high),")


def test_sparse_features_are_reasons_too(saved):
    model = train(saved("1 1:2 3:1\n0 2:1\n1 1:1\n0 2:3 3:1\n")).model
    assert predict(model, saved("1:4\n9:1\n"), explain=1).frame["reason_1"].str.head(13).to_list() == [
        "feature_1 = 4",
        None,
    ]


def test_a_model_whose_score_is_no_sum_says_so():
    with pytest.raises(InputError, match="no sum over its columns"):
        train("example:xor", rosenblatt.KernelPerceptron()).model.explain("example:xor")


def test_a_short_duration_is_told_with_its_seconds():
    table = {"lap": [datetime.timedelta(seconds=40), datetime.timedelta(seconds=90)], "y": ["fast", "slow"]}
    assert [each.reasons[0].value for each in train(table).model.explain(table)] == ["0:00:40", "0:01:30"]
