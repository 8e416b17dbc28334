import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rosenblatt
from rosenblatt.cli.settings import setting_flags
from rosenblatt.models.registry import FOR_TABLES


def write_rare_class(name="rare.csv"):
    random = np.random.RandomState(0)
    sick = np.arange(3000) % 20 == 0
    columns = {"x": random.normal(size=3000) + 0.8 * sick, "y": np.where(sick, "sick", "well")}
    pl.DataFrame(columns).write_csv(name)
    return name


def test_json_is_one_object_with_the_promised_keys(command):
    found = command("train", "example:iris", "--json").json
    assert (found["rows"], found["features"]) == (150, 4)
    assert found["classes"] == ["setosa", "versicolor", "virginica"]
    assert min(found["train_accuracy"], found["holdout_accuracy"]) > 0.9
    assert found["test_accuracy"] is None
    assert found["epochs"] > 0 and found["converged"] is False and found["stop_reason"] == "no_improvement"


def test_the_summary_goes_to_standard_output_and_the_guesses_to_standard_error(command):
    outcome = command("train", "example:breast-cancer")
    for part in (
        "569 rows",
        "stopped after",
        "baseline",
        "balanced accuracy",
        "average precision",
        "recall",
        "Confusion",
        "influential",
    ):
        assert part in outcome.out
    assert "--target" in outcome.err and "--target" not in outcome.out


@pytest.mark.parametrize("model", FOR_TABLES)
def test_every_model_trains_saves_predicts_and_is_inspected(model, command):
    found = command("train", "example:clouds", "--model", model, "-o", "m", "--json").json
    assert found["holdout_accuracy"] > 0.9
    assert len(found["influence"]) == 2
    assert command("evaluate", "m", "example:clouds", "--json").json["accuracy"] == found["train_accuracy"]
    assert len(command("predict", "m", "example:clouds").out.splitlines()) == found["rows"] + 1
    assert FOR_TABLES[model].class_name in command("inspect", "m").out
    assert command("inspect", "m", "--json").json["model"] == FOR_TABLES[model].class_name


@pytest.mark.parametrize("rows", [2, 4, 9, 25])
def test_tiny_tables_and_one_row_classes_write_a_model(rows, command):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n * n},{'b' if n else 'a'}\n" for n in range(rows)))
    found = command("train", "t.csv", "-o", "m", "--json").json
    assert (found["holdout_accuracy"] is None) == (rows < 20)
    assert rosenblatt.load("m").classes_.tolist() == ["a", "b"]


def test_nand_is_learned_at_default_settings(command):
    command("train", "example:nand", "-o", "m")
    assert command("predict", "m", "example:nand").out.split() == ["prediction", "1", "1", "1", "0"]


def test_every_setting_of_every_model_is_a_flag():
    settings = {name for entry in FOR_TABLES.values() for name in entry.load()().get_params()}
    elsewhere = {"categorical_features", "class_weight", "random_state", "verbose", "warm_start"}
    elsewhere.add("monotonic_cst")  # --increasing and --decreasing
    assert set(inspect.signature(setting_flags(FOR_TABLES)).parameters) == settings - elsewhere


def test_help_has_panels_and_reads_nothing_as_markup(command):
    panels = {text.split(":")[0]: text for text in command("train", "--help").out.split("\n\n")}
    assert "--na [COL=]VALUE" in panels["Reading the file"]
    assert "--stream" in panels["Large data"]
    assert "--budget" not in panels["Options"]
    assert "[red]x[/red]" in command("train", "example:and", "[red]x[/red]").err


def test_flags_reach_the_estimator(command):
    command("train", "example:and", "--model", "classic", "--ties", "mistake", "--seed", 7, "-o", "m")
    model = rosenblatt.load("m")
    assert (model.coef_.tolist(), model.intercept_.tolist(), model.estimator.random_state) == (
        [[3, 2]],
        [-4],
        7,
    )
    command(
        "train",
        "example:and",
        "--model",
        "multilayer",
        "--hidden-layer-sizes",
        "3,2",
        "--n-iter-no-change",
        "none",
        "--max-iter",
        5,
        "-o",
        "m",
    )
    settings = rosenblatt.load("m").estimator.get_params()
    assert (tuple(settings["hidden_layer_sizes"]), settings["n_iter_no_change"]) == ((3, 2), None)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ties", "mistake"], "--ties does not apply to --model perceptron. It is for --model classic."),
        (["--max-iter", "0"], "--max-iter must be"),
        (["--margin", "nan"], "--margin must be"),
        (["--model", "classic", "--ties", "maybe"], "--ties must be"),
        (["--model", "multilayer", "--hidden-layer-sizes", "a,b"], "--hidden-layer-sizes must be"),
        (["--positive", "rose"], '"rose" is not a label'),
        (["--threshold", "1"], "needs two classes"),
        (["--holdout", "1"], "--holdout"),
        (["--class-weight", "heavy"], "LABEL=WEIGHT"),
        (["--class-weight", "rose=2"], '"rose"'),
        (["--class-weight", "setosa=-1"], "above 0"),
        (["--test", "absent.csv"], "absent.csv does not exist"),
        (["--separator", "::"], "one ASCII character"),
    ],
)
def test_a_bad_setting_exits_with_a_message(flags, message, command):
    outcome = command("train", "example:iris", *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_library_warning_is_one_plain_notice(command):
    outcome = command("train", "example:moons", "--model", "classic", "--max-iter", 3)
    assert outcome.err.count("--max-iter 3") == 1
    assert "Warning" not in outcome.err and ".py" not in outcome.err


def test_the_positive_class_is_named_wherever_a_sign_matters(command):
    assert 'favour "setosa"' in command("train", "example:iris", "--positive", "Setosa", "-o", "m").out
    rows = pl.read_csv(command("predict", "m", "example:iris", "--scores").out.encode())
    assert rows["prediction"].to_list() == ["setosa"] * 50 + ["not setosa"] * 100
    assert (rows["score_setosa"] > 0).to_list() == [True] * 50 + [False] * 100
    assert "favours setosa" in command("inspect", "m").out
    assert command("evaluate", "m", "example:iris", "--json").json["confusion"] == [[100, 0], [0, 50]]


def test_the_threshold_is_saved_and_used(command):
    command("train", "example:breast-cancer", "--threshold", 3, "-o", "m")
    positive = command("inspect", "m", "--json").json["positive"]
    labels, scores = pl.read_csv(command("predict", "m", "example:breast-cancer", "--scores").out.encode())
    assert scores.is_between(0, 3).any()
    assert (labels == positive).to_list() == (scores > 3).to_list()


@pytest.mark.parametrize("model", ["perceptron", "multistart"])
def test_a_rare_class_gets_a_threshold_and_the_result_is_shown_both_ways(model, command):
    plain = command("train", write_rare_class(), "--model", model, "--class-weight", "none", "--json")
    assert plain.json["threshold"] == 0 and "--class-weight balanced" in plain.err
    chosen = command("train", "rare.csv", "--model", model, "-o", "m")
    assert "a threshold was chosen on the held-out rows" in chosen.err and "--threshold 0" in chosen.err
    assert "Without the threshold: accuracy 9" in chosen.out and 'precision for "sick"' in chosen.out
    assert "sick" in command("predict", "m", "rare.csv").out


def test_class_weights_go_by_label(command):
    command("train", write_rare_class(), "--class-weight", "sick=80", "-o", "m")
    assert command("inspect", "m", "--json").json["settings"]["class_weight"] == {"sick": 80, "well": 1}


@pytest.mark.parametrize("output", ["t.csv", "./u.csv", "absent/m", "."])
def test_destinations_are_checked_before_the_data_is_read(output, command):
    for name in ("t.csv", "u.csv"):
        Path(name).write_text("not a table")
    outcome = command("train", "t.csv", "--test", "u.csv", "-o", output)
    assert outcome.status == 2
    assert any(cause in outcome.err for cause in ("overwritten", "does not exist", "is a folder"))
    assert Path("t.csv").read_text() == Path("u.csv").read_text() == "not a table"


def test_users_text_is_shown_as_typed_and_cannot_steer_the_terminal(command):
    labels = ["[red]", "\x1b[2J:smile:"]
    Path("t.csv").write_text("[/b],y\n" + "".join(f"{n % 2 + n / 99},{labels[n % 2]}\n" for n in range(30)))
    for outcome in (command("train", "t.csv", "-o", "m"), command("inspect", "m")):
        assert all(text in outcome.out for text in ("[red]", "[/b]", r"\x1b[2J:smile:"))
        assert "\x1b" not in outcome.out + outcome.err


def test_help_loads_nothing_heavy():
    code = "import sys, rosenblatt.cli.app; print({'numpy', 'polars', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
