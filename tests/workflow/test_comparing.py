import numpy as np
import polars as pl
import pytest

from rosenblatt import ClassicPerceptron
from rosenblatt.tables import ColumnOptions
from rosenblatt.workflow import train
from rosenblatt.workflow.training.validation import comparing
from rosenblatt.workflow.training.validation.split import Split


def table(n_rows, curved, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    log_odds = 4 * X[:, 0] * X[:, 1] if curved else X[:, 0] + X[:, 1]
    return pl.DataFrame(X, list("abcd")).with_columns(y=log_odds + random.logistic(size=n_rows) > 0)


@pytest.mark.parametrize("stream", [False, True])
def test_auto_takes_units_for_a_curved_boundary(tmp_path, stream):
    table(1500, curved=True).sort("y").write_csv(tmp_path / "t.csv")
    summary = train(tmp_path / "t.csv", "auto", stream=stream).summary
    assert (summary.model, summary.auto) == ("AssociationPerceptron", True)
    assert summary.comparison.units_accuracy > summary.comparison.line_accuracy + 0.1


def test_auto_keeps_the_line_where_that_is_right_and_then_gives_the_default_result():
    auto, default = (train(table(1500, curved=False), model) for model in ("auto", None))
    assert auto.summary.model == "Perceptron"
    assert not auto.summary.comparison.units_are_better
    assert auto.summary.holdout == default.summary.holdout


def test_no_held_out_row_has_a_say_in_the_choice(monkeypatch):
    rows, splits, model = table(1000, curved=True), [], "auto"
    monkeypatch.setattr(
        "rosenblatt.workflow.training.splitting.Split", lambda *a: splits.append(Split(*a)) or splits[-1]
    )
    before = train(rows, model).summary
    held = np.hstack(list(splits[0].map("held", lambda own, _: own.values["a"].to_numpy(), "")))
    spoiled = pl.when(pl.col("a").is_in(held)).then(-50 * pl.col("b")).otherwise("b")
    after = train(rows.with_columns(b=spoiled), model).summary
    assert before.comparison is not None and after.comparison == before.comparison
    assert after.holdout_accuracy != before.holdout_accuracy


@pytest.mark.parametrize("seed", range(12))
def test_the_hint_does_not_come_by_chance(seed):
    assert train(table(700, curved=False, seed=seed)).summary.comparison is None


def test_units_get_no_credit_for_recognising_a_group():
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(100), 12)
    X = random.normal(size=(100, 4))[subject] + random.normal(0, 0.01, (1200, 4))
    rows = pl.DataFrame(X, list("abcd")).with_columns(subject=subject, y=(random.random(100) < 0.5)[subject])
    assert train(rows, "auto", columns=ColumnOptions(group="subject")).summary.model == "Perceptron"
    assert train(rows.drop("subject"), "auto").summary.model == "AssociationPerceptron"


@pytest.mark.parametrize(("n_rows", "model"), [(499, None), (1000, ClassicPerceptron(max_iter=2))])
def test_small_tables_and_other_models_get_no_trial(monkeypatch, n_rows, model):
    monkeypatch.delattr(comparing, "_fitted")
    assert train(table(n_rows, curved=True), model).summary.comparison is None


def test_the_command_prints_the_hint_or_the_comparison(command):
    table(1000, curved=True).write_csv("t.csv")
    found = command("train", "t.csv", "--json").json["comparison"]
    figures = f"{found['units_log_loss']:.3f}, against {found['line_log_loss']:.3f} for the line."
    assert f"--model association had a log loss of {figures}" in command("train", "t.csv").out
    chosen = command("train", "t.csv", "--model", "auto").out
    assert "Chose association units" in chosen and "quick trial" not in chosen
    assert "Kept the line: there are too few rows" in command("train", "example:and", "--model", "auto").out
    assert "does not apply to --model auto" in command("train", "t.csv", "--model", "auto", "--depth", 3).err
