"""Reasons for one side, unsure rows, segments and intervals."""

import datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

from rosenblatt import InputError, evaluate, predict, train
from tests.workflow.test_numbers import houses

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")


def loans(n_rows, seed):
    random = np.random.default_rng(seed)
    income, debt = random.normal(50, 10, (2, n_rows)).round(1)
    region = random.choice(["north", "south", "9", "10"], n_rows)
    refused = (debt - income) / 7 + (region == "north") + random.logistic(size=n_rows) > 1
    days = [
        datetime.date(2026, 1, 1) + datetime.timedelta(int(own)) for own in random.integers(0, 90, n_rows)
    ]
    columns = {"day": days, "income": income, "debt": debt, "region": region}
    return pl.DataFrame(columns | {"answer": np.where(refused, "refuse", "approve")})


NEW = loans(1500, 1)


@pytest.fixture(scope="module", params=["perceptron", "association"])
def model(request):
    return train(loans(1500, 0), request.param, drop="day").model


@pytest.mark.parametrize(("label", "sign"), [("refuse", 1), ("approve", -1)])
def test_reasons_toward_a_class_are_the_strongest_of_those_for_it(model, label, sign):
    rows = NEW.head(60)
    for every, own in zip(model.explain(rows, None), model.explain(rows, 2, toward=label), strict=True):
        assert own.reasons == tuple(each for each in every.reasons if sign * each.contribution > 0)[:2]
        assert own.baseline + sum(each.contribution for each in own.reasons) + own.rest == pytest.approx(
            own.score
        )
    reasons = predict(model, rows, explain=1, toward=label).frame["reason_1"].drop_nulls()
    assert len(reasons) > 30 and reasons.str.ends_with(f"for {label})").all()


def test_among_many_classes_and_for_a_number_the_side_need_not_be_the_predicted_one():
    iris = train("example:iris").model
    found = iris.explain("example:iris", toward="virginica")
    assert_allclose([each.score for each in found], iris.decision_function("example:iris")[:, 2])
    assert {each.favours for each in found} == {"virginica"} and found[0].prediction == "setosa"
    assert all(reason.contribution > 0 for each in found for reason in each.reasons)
    (cheap,) = train(houses(300, 0)).model.explain({"area": 40, "town": "York", "age": 45}, toward="less")
    assert cheap.reasons[0].column == "area" and "town" not in [each.column for each in cheap.reasons]


@pytest.mark.parametrize(
    "options",
    [
        {"toward": "refuse"},
        {"explain": 2, "toward": "maybe"},
        {"min_confidence": 80},
        {"min_confidence": "high"},
    ],
)
def test_bad_settings_are_refused(model, options):
    with pytest.raises(InputError, match=list(options)[-1]):
        predict(model, NEW, **options)


def test_unsure_rows_have_no_prediction_and_evaluate_counts_the_same(model):
    frame, sureness = predict(model, NEW, min_confidence=0.8).frame, model.predict_proba(NEW).max(axis=1)
    assert_allclose(frame["confidence"], sureness)
    assert frame["prediction"].is_null().to_list() == (sureness < 0.8).tolist()
    (level,) = (each for each in evaluate(model, NEW).confidence if each.min_confidence == 0.8)
    assert level.kept == pytest.approx((sureness >= 0.8).mean())
    assert level.accuracy == pytest.approx((frame["prediction"] == NEW["answer"]).mean())


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("column", "names", "first"),
    [
        ("region", ["9", "10", "north", "south"], pl.col("region") == "9"),
        ("day", ["2026-01", "2026-02", "2026-03"], pl.col("day").dt.month() == 1),
        ("answer", ["approve", "refuse"], pl.col("answer") == "approve"),
    ],
)
def test_a_segment_has_the_measures_of_its_rows_alone(model, column, names, first, as_file, tmp_path):
    NEW.write_csv(tmp_path / "new.csv")
    found = evaluate(model, tmp_path / "new.csv" if as_file else NEW, by=column)
    own, alone = found.by[names[0]], evaluate(model, NEW.filter(first))
    assert list(found.by) == names == [each["segment"] for each in found.to_json()["by"]]
    assert (own.rows, own.confusion) == (alone.rows, alone.confusion)
    assert own.log_loss == pytest.approx(alone.log_loss)


def test_many_numbers_make_five_ranges_and_gaps_a_segment():
    table = houses(1000, 1)
    found = evaluate(train(houses(300, 0)).model, table, by="age").by
    *ranges, gaps = found
    assert (len(ranges), gaps, found[gaps].rows) == (5, "(missing)", table["age"].null_count())
    assert found[ranges[0]].rows == (table["age"] <= float(ranges[0].removeprefix("up to "))).sum()


def test_a_column_of_names_is_too_many_segments(model):
    with pytest.raises(InputError, match="up to 1,000 segments"):
        evaluate(model, NEW.with_columns(name=pl.format("n{}", pl.int_range(1500))), by="name")


def test_intervals_agree_with_the_bootstrap(model):
    found, risks = evaluate(model, NEW), model.predict_proba(NEW)[:, 1]
    truth, random = (NEW["answer"] == "refuse").to_numpy(), np.random.default_rng(0)
    wilson = stats.binomtest(round(found.accuracy * 1500), 1500).proportion_ci(method="wilson")
    assert found.intervals["accuracy"] == pytest.approx(wilson)
    for name, measure in {"roc_auc": roc_auc_score, "log_loss": log_loss}.items():
        values = [measure(truth[own], risks[own]) for own in random.integers(1500, size=(150, 1500))]
        assert np.ptp(found.intervals[name]) == pytest.approx(3.92 * np.std(values), rel=0.2)


def test_intervals_for_a_number_cover_the_truth_about_19_times_in_20():
    model, table = train(houses(300, 0)).model, houses(60_000, 1)
    found = evaluate(model, table.with_columns(part_id=pl.int_range(60_000) % 200), by="part_id")
    for name in ("rmse", "mae", "r2"):
        ends = np.array([own.intervals[name] for own in found.by.values()])
        assert (
            0.89 < np.mean((ends[:, 0] < getattr(found, name)) & (getattr(found, name) < ends[:, 1])) < 0.99
        )


def test_copies_and_uneven_weights_do_not_narrow_an_interval():
    table = loans(1000, 0).drop("day")
    plain, copied, weighted = (
        np.ptp(train(rows, target="answer", **how).summary.holdout.intervals["accuracy"])
        for rows, how in [
            (table, {}),
            (pl.concat([table] * 4), {}),
            (
                table.with_columns(w=pl.when(pl.int_range(1000) % 4 == 0).then(1).otherwise(1e-3)),
                {"weight": "w"},
            ),
        ]
    )
    assert copied == pytest.approx(plain, rel=0.2) and weighted > 1.5 * plain


def test_the_command_takes_these_flags(command):
    NEW.write_csv("loans.csv")
    said = command("train", "loans.csv", "--drop", "day", "--increasing", "debt", "-o", "m").out
    assert 'A rise in "debt" never lowers the probability of "refuse".' in said and "95% interval" in said
    flags = "--min-confidence", 0.8, "--explain", 1, "--toward", "refuse"
    lines = command("predict", "m", "loans.csv", *flags).out.splitlines()
    assert lines[0] == "prediction,confidence,reason_1" and any(own.startswith(",0.") for own in lines)
    said = command("evaluate", "m", "loans.csv", "--by", "day").out
    assert "2026-02" in said and "confidence" in said
