from pathlib import Path

import polars as pl
import pytest

from rosenblatt import Perceptron, load, save, workflow
from rosenblatt.workflow import update

OLD = "home,kg,bird\nsea,9,albatross\nwood,1,owl\nsea,8,albatross\nwood,2,owl\n"


@pytest.fixture
def trained(command):
    Path("old.csv").write_text(OLD)
    Path("new.csv").write_text("kg,home,bird\n1,barn,owl\n9,sea,owl\n")
    assert command("train", "old.csv", "-o", "m").status == 0


def test_it_reports_on_the_old_model_and_may_replace_it(command, trained):
    found = command("update", "m", "new.csv", "-o", "other", "--json").json
    assert (found["before"]["accuracy"], found["new_categories"]) == (0.5, {"home": ["barn"]})
    out = command("update", "m", "new.csv", "-o", "m").out
    assert out.startswith("Accuracy before the update: 50.0% on 2 rows")
    assert 'New categories in "home": "barn".' in out
    assert "home=barn" in load("m").feature_names


def test_a_failure_leaves_every_file_as_it_was(command, trained):
    Path("odd.csv").write_text("kg,home,bird\n1,barn,owl\n12,cliff,condor\n")
    files = {path: path.read_bytes() for path in Path().iterdir()}
    for data, output, words in (("odd.csv", "m", "new class"), ("new.csv", "new.csv", "also an input")):
        outcome = command("update", "m", data, "-o", output)
        assert (outcome.status, words in outcome.err) == (2, True)
    assert files == {path: path.read_bytes() for path in Path().iterdir()}


def test_an_estimator_saved_from_python_stays_one(command):
    save(Perceptron().fit(pl.DataFrame({"kg": [9, 1]}), ["albatross", "owl"]), "m")
    Path("new.csv").write_text("kg,label\n2,owl\n8,albatross\n")
    assert command("update", "m", "new.csv", "-o", "m").status == 0
    model = load("m")
    assert (model.stop_reason_, model.predict(pl.DataFrame({"kg": [1]})).tolist()) == ("partial_fit", ["owl"])


@pytest.mark.parametrize("output", ["m", "other"])
def test_of_two_updates_at_once_the_later_refuses(command, trained, monkeypatch, output):
    def update_during_another(model, *arguments, **settings):
        save(update(model, {"home": ["cliff"], "kg": [8], "bird": ["albatross"]}).model, output)
        return update(model, *arguments, **settings)

    monkeypatch.setattr(workflow, "update", update_during_another)
    outcome = command("update", "m", "new.csv", "-o", output)
    assert (outcome.status, f"{output} since this one began" in outcome.err) == (2, True)
    assert {"home=cliff", "home=barn"} & set(load(output).feature_names) == {"home=cliff"}
    assert {path.name for path in Path().iterdir()} == {"m", output, "old.csv", "new.csv"}


def test_an_update_refuses_while_another_is_replacing_the_file(command, trained):
    before = Path("m").read_bytes()
    Path(".m.lock").touch()
    assert "Another run is writing" in command("update", "m", "new.csv", "-o", "m").err
    assert Path("m").read_bytes() == before and Path(".m.lock").exists()
