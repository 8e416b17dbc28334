import datetime
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from rosenblatt import AssociationPerceptron, InputError, load, save
from rosenblatt.storage.model_file import read_contents, write_contents
from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.schema import Column
from rosenblatt.visual import plot_effect
from rosenblatt.workflow import inspect, train, update
from rosenblatt.workflow.effects.wording import ColumnSpan, Condition, conjunction

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")


def customers(n_rows=1000):
    """Those who leave are over 41 and on the basic plan."""
    random = np.random.default_rng(0)
    age, plan = random.integers(18, 70, n_rows), random.choice(["basic", "plus", "pro"], n_rows)
    leaves = np.where((age > 41) & (plan == "basic"), "yes", "no")
    return pl.DataFrame({"age": age, "plan": plan, "noise": random.normal(size=n_rows), "leaves": leaves})


def with_units(table):
    return train(table, AssociationPerceptron(), holdout=0).model


@pytest.fixture(scope="module")
def model():
    return with_units(customers())


def test_the_strongest_rule_is_the_one_that_made_the_labels(model):
    rule, table = model.effects.rules[0], customers()
    assert sorted(rule.conditions.split(" and ")) == ["age > 41", "plan = basic"]
    assert (rule.label, rule.share_of_rows) == ("yes", (table["leaves"] == "yes").mean())
    assert rule.probability > 0.95


def test_the_columns_that_made_the_labels_matter_most(model):
    shares = model.effects.shares
    assert min(shares["age"], shares["plan"]) > 3 * shares["noise"]
    assert sum(shares.values()) == pytest.approx(1)


def curve_of(model, column):
    (curve,) = (each for each in model.effects.curves if each.column == column)
    return curve


@pytest.mark.parametrize("column", ["age", "plan"])
def test_all_else_equal_is_the_mean_probability_with_the_column_set_to_each_value(model, column):
    curve = curve_of(model, column)
    shown = zip(curve.places or curve.values, curve.all_else_equal["yes"], strict=True)
    values, means = zip(*(each for each in shown if each[1] is not None), strict=True)
    tables = (customers().with_columns(pl.lit(value).alias(column)) for value in values)
    assert_allclose(means, [model.predict_proba(each)[:, 1].mean() for each in tables], atol=1e-6)
    assert len(values) > len(curve.values) / 2 and curve.goes_with is None


def test_a_numbers_curve_is_the_mean_probability_in_ranges_of_its_rows(model):
    curve, table = curve_of(model, "age"), customers().sort("age")
    ends = np.cumsum(curve.rows)[:-1]
    ages, means = (
        np.split(each, ends) for each in (table["age"].to_numpy(), model.predict_proba(table)[:, 1])
    )
    assert_allclose(curve.probabilities["yes"], [each.mean() for each in means], atol=1e-6)
    assert list(curve.places) == [each[len(each) // 2] for each in ages]
    assert min(curve.rows) >= 20 and sum(curve.rows) == len(table)


def test_a_value_that_equals_the_mean_keeps_its_rows_and_gaps_have_none():
    dose = np.tile([0, 1, 2, np.nan], 100)
    noise = np.random.default_rng(0).random(400)
    curve = curve_of(with_units(pl.DataFrame({"dose": dose, "noise": noise, "y": dose > 1})), "dose")
    assert (curve.places, curve.rows) == ((0, 1, 2), (100, 100, 100))


def test_all_else_is_not_held_equal_where_no_such_rows_exist():
    random = np.random.default_rng(0)
    line = random.choice(["none", "copper", "fibre"], 2000)
    backup = np.where(line == "none", "no line", random.choice(["with", "without"], 2000))
    leaves = random.random(2000) < 0.05 + 0.3 * (backup == "without") + 0.2 * (line == "fibre")
    model = with_units(table := pl.DataFrame({"line": line, "backup": backup, "leaves": leaves}))
    curve, risks = curve_of(model, "line"), model.predict_proba(table)[:, 1]
    (means,) = curve.probabilities.values()
    assert_allclose(means, [risks[line == value].mean() for value in curve.values], atol=1e-6)
    assert (curve.all_else_equal, curve.goes_with) == ({}, "backup")
    assert "They differ in backup too" in " ".join(plot_effect(model, "line").texts[0].get_text().split())
    assert {rule.label for rule in model.effects.rules} == set(curve.probabilities)
    assert min(rule.probability - rule.usual_probability for rule in model.effects.rules) < 0


def test_near_copies_are_named_and_shuffled_together():
    random, table = np.random.default_rng(1), customers()
    table = table.with_columns(
        born=2020 - pl.col("age") + random.integers(0, 2, 1000), tier=pl.col("plan").str.to_uppercase() + "!"
    ).select(pl.exclude("leaves"), "leaves")
    model = with_units(table)
    groups = {first: [first, *rest] for first, rest in model.effects.copies.items()}
    assert sorted(map(sorted, groups.values())) == [["age", "born"], ["plan", "tier"]]
    order, moves = np.random.default_rng(0).permutation(1000), {}
    for first, names in (groups | {"noise": ["noise"]}).items():
        shuffled = table.with_columns(pl.col(names).gather(order))
        moves[first] = np.linalg.norm(model.decision_function(shuffled) - model.decision_function(table))
    expected = {name: move / sum(moves.values()) for name, move in moves.items()}
    assert model.effects.shares == pytest.approx(expected, abs=1e-5)
    assert re.search(r"(age|born) +\d+% .*\n +≈ (age|born) ", str(inspect(model)))


def test_curves_of_format_2_are_still_called_what_they_are():
    old = load(Path(__file__).parents[1] / "storage/released/2/table_units.safetensors")
    assert "if every row had each value" in str(inspect(old))
    assert "if every row had" in plot_effect(old).texts[0].get_text()


def test_the_cutoff_is_a_probability_and_is_marked(model):
    strict = model.with_threshold("p=0.2")
    assert 'So "yes" is predicted where its probability is above 20.0%.' in str(inspect(strict))
    assert inspect(strict).to_json()["cutoff"] == {"label": "yes", "probability": pytest.approx(0.2)}
    (mark,) = (line for line in plot_effect(strict, "age").lines if line.get_gid() == "cutoff")
    assert_allclose(mark.get_ydata(), 0.2)
    assert inspect(model).cutoff is None


def test_on_telco_those_without_internet_are_the_least_likely_to_leave(data):
    model = with_units(data / "work/telco.csv.gz")
    curve, table = (
        curve_of(model, "Internet Service"),
        pl.read_csv(data / "work/telco.csv.gz", infer_schema=False),
    )
    left = dict(table.group_by("Internet Service").agg((pl.col("Churn") == "Yes").mean()).rows())
    assert dict(zip(curve.values, curve.probabilities["Yes"], strict=True)) == pytest.approx(left, abs=0.02)
    assert not curve.all_else_equal
    assert {rule.label for rule in model.effects.rules} == {"Yes"}


def test_on_heloc_two_counts_of_inquiries_are_one(data):
    effects = with_units(data / "tables/classes/heloc.parquet").effects
    assert {"NumInqLast6M", "NumInqLast6Mexcl7days"} in [{one, *rest} for one, rest in effects.copies.items()]
    assert next(iter(effects.shares)) == "ExternalRiskEstimate"


def test_on_public_tables_each_level_has_the_mean_of_its_own_rows(data):
    checked = set()
    for path in sorted((data / "tables/classes").glob("*.parquet")):
        table = pl.read_parquet(path).sample(3000, seed=0)
        if pl.String not in table.drop("target").dtypes:
            continue
        model = train(table, "association", target="target", holdout=0).model
        predicted = dict(zip(model.labels.names, model.predict_proba(table).T, strict=True))
        for curve in model.effects.curves:
            if inspect(model).kinds[curve.column] != "category":
                continue
            checked.add(path.stem)
            cells = table[curve.column].cast(pl.String).str.strip_chars().to_numpy()
            for label, means in curve.probabilities.items():
                expected = [predicted[label][cells == value].mean() for value in curve.values]
                assert_allclose(means, expected, atol=1e-5, err_msg=f"{path.stem}, {curve.column}")
    assert len(checked) >= 15


def test_effects_are_saved_and_damaged_ones_are_refused(model, tmp_path):
    save(model, tmp_path / "m", trainable=False)
    assert inspect(load(tmp_path / "m")).effects == model.effects
    contents = read_contents(tmp_path / "m")
    contents["table"]["effects"]["curves"][0]["values"].pop()
    sections = {key: contents[key] for key in ("estimator", "settings", "prediction", "run")}
    write_contents(tmp_path / "m", sections, contents["table"])
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "m")


def test_an_update_measures_the_effects_again_unless_it_is_tiny(model):
    changed = customers(5000).with_columns(
        leaves=pl.when(pl.col("plan") == "pro").then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    assert update(model, changed[:20]).model.effects == model.effects
    assert update(model, changed).model.effects.rules[0].conditions == "plan = pro"


def test_a_number_that_is_seldom_missing_reaches_the_units_as_a_test():
    random = np.random.default_rng(0)
    gap, mass = random.random(3000) < 0.03, random.normal(size=3000)
    table = pl.DataFrame({"mass": np.where(gap, np.nan, mass), "other": random.random(3000), "y": gap})
    training = train(table, AssociationPerceptron())
    assert training.summary.holdout_accuracy == 1
    assert training.model.effects.rules[0].conditions == "mass is missing"


def test_words_stay_in_the_line_and_have_a_share_but_no_curve():
    random, table = np.random.default_rng(1), customers(600)
    notes = [
        f"please {random.choice(['cancel', 'renew', 'check'])} my account number {n} today"
        for n in range(600)
    ]
    leaves = (pl.col("leaves") == "yes") | pl.col("note").str.contains("cancel")
    model = with_units(table.with_columns(note=pl.Series(notes)).select(pl.exclude("leaves"), y=leaves))
    tested = {model.encoding.feature_sources[j] for j in model.estimator.units_.wiring.columns.ravel()}
    assert tested == {"age", "plan", "noise"}
    assert "note" in model.effects.shares
    assert "note" not in [curve.column for curve in model.effects.curves]


def test_the_features_of_a_libsvm_file_are_named(tmp_path):
    X = np.random.default_rng(0).integers(1, 10, (400, 3))
    lines = (f"{int(a > 4 and c > 6)} 1:{a} 2:{b} 3:{c}\n" for a, b, c in X)
    (tmp_path / "t.svm").write_text("".join(lines))
    model = with_units(tmp_path / "t.svm")
    assert sparse.issparse(model.encode(tmp_path / "t.svm"))
    assert sorted(model.effects.rules[0].conditions.split(" and ")) == ["feature_1 > 4", "feature_3 > 6"]


DAY = (datetime.date(2024, 3, 1) - datetime.date(1970, 1, 1)).days
LEVELS = Encoder(categories=("a", "b", "c"))


@pytest.mark.parametrize(
    ("column", "encoder", "tests", "expected"),
    [
        (
            Column("x", "number"),
            Encoder(),
            [(0, 1.5, True), (0, 2.5, True), (0, 9.5, False)],
            "2.5 < x ≤ 9.5",
        ),
        (Column("x", "number", unit="kg"), Encoder(), [(0, 3.25, False)], "x ≤ 3.25 kg"),
        (Column("x", "number", symbol="%"), Encoder(), [(0, 0.07, True)], "x > 7%"),
        (Column("x", "number", symbol="$"), Encoder(), [(0, 1500.0, True)], "x > $1500"),
        (Column("x", "number"), Encoder(flag_missing=True), [(0, 1.0, True), (1, 0.5, True)], "x is missing"),
        (Column("x", "boolean"), Encoder(), [(0, 0.5, False)], "x = false"),
        (Column("x", "time"), Encoder(), [(0, 18.5, True)], "x > 18:30"),
        (Column("x", "date"), Encoder(), [(0, DAY, True)], "x > 2024-03-01"),
        (Column("x", "date"), Encoder(), [(0, DAY + 0.375, True)], "x > 2024-03-01 09:00"),
        (Column("x", "date"), Encoder(date_parts=("weekday=Mon",)), [(1, 0.5, True)], "x weekday = Mon"),
        (Column("x", "category"), LEVELS, [(0, 0.5, False), (2, 0.5, True)], "x = c"),
        (Column("x", "category"), LEVELS, [(0, 0.5, False), (2, 0.5, False)], "x ≠ a and x ≠ c"),
    ],
)
def test_tests_are_worded_in_the_tables_own_units(column, encoder, tests, expected):
    span = ColumnSpan(column, encoder, slice(0, encoder.width(column)))
    assert conjunction(Condition(span, *test, whole=False) for test in tests) == expected


def test_the_plot_draws_the_curve_and_names_the_columns_that_have_one(model):
    (curve,) = (each for each in model.effects.curves if each.column == "age")
    assert_allclose(
        plot_effect(model, "age").lines[0].get_xydata().T, [curve.places, curve.probabilities["yes"]]
    )
    assert [tick.get_text() for tick in plot_effect(model, "plan").get_yticklabels()] == [
        "basic",
        "plus",
        "pro",
    ]
    with pytest.raises(InputError, match=r'no curve for "Age", only for .*"age"'):
        plot_effect(model, "Age")


def test_the_summary_inspect_and_the_report_show_the_rule_as_text(command, tmp_path):
    customers(400).rename({"age": "<b>age"}).write_csv("t.csv")
    summary = command("train", "t.csv", "--model", "association", "-o", "m", "--report", "r.html").out
    described = command("inspect", "m").out
    assert "<b>age > 4" in summary and "<b>age > 4" in described
    assert re.search(r"<b>age +\d+% +yes +▁+.*█", described)
    assert command("inspect", "m", "--json").json["effects"]["rules"][0]["label"] == "yes"
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;b&gt;age &gt; 4" in page and "<b>age" not in page
    assert "The effect of plan" in page
