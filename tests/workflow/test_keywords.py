import ast
import inspect
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

import rosenblatt
from rosenblatt import InputError, TableClassifier, check, evaluate, predict, train, update, workflow
from rosenblatt.models.registry import FOR_TABLES, MODELS
from rosenblatt.tables import TableEncoder
from rosenblatt.workflow import ColumnOptions, ReadOptions

PACKAGE = Path(rosenblatt.__file__).parent
BIRDS = pd.DataFrame(
    {
        "bird": ["albatross", "owl"] * 3,
        "kg": [9.5, 1.25, -999, 2.5, 8.75, 1.5],
        "ring": [71, 13, 55, 29, 17, 40],
    }
)


@pytest.fixture(scope="module")
def model():
    return train(BIRDS, target="bird", drop="ring", na=["-999"]).model


@pytest.mark.parametrize("name", ["train", "predict", "evaluate", "update", "check"])
def test_the_top_level_has_the_functions_of_workflow(name):
    assert getattr(rosenblatt, name) is getattr(workflow, name)


def test_keywords_objects_and_flags_give_one_model(command):
    BIRDS.to_csv("birds.csv", index=False)
    flags = "--target bird --drop ring --na -999 --margin 4 --seed 5"
    assert command("train", "birds.csv", "-o", "model", *flags.split()).status == 0
    columns, reading = ColumnOptions(target="bird", drop=["ring"]), ReadOptions(na=["-999"])
    estimator = rosenblatt.Perceptron(margin=4, random_state=5)
    for result in (
        train(BIRDS, "perceptron", target="bird", drop=["ring"], na=["-999"], margin=4, seed=5),
        train(BIRDS, estimator=estimator, columns=columns, reading=reading, seed=5),
        train(BIRDS, model=rosenblatt.Perceptron(random_state=5), columns=columns, na=-999, margin=4, seed=5),
    ):
        assert result.model.feature_names == ["kg", "kg is missing"]
        assert_array_equal(result.model.coef_, rosenblatt.load("model").coef_)


def test_a_keyword_overrides_an_object_and_leaves_it_alone():
    estimator, columns = rosenblatt.Perceptron(margin=4), ColumnOptions(target="bird", drop=["kg"])
    found = train(BIRDS, estimator, columns=columns, drop=["ring"], margin=2).model
    assert (found.feature_names, found.estimator.margin, estimator.margin) == (["kg"], 2, 4)


@pytest.mark.parametrize("name", FOR_TABLES)
def test_every_model_trains_by_its_name(name):
    estimator = train("example:or", name, seed=3).model.estimator
    assert (type(estimator), estimator.random_state) == (FOR_TABLES[name].load(), 3)


def test_a_start_is_followed_in_exact_decimals_as_the_command_does():
    assert train("example:and", "classic", start=[0.1, 0.2, 0.3], eta0=0.1).model.estimator.exact_


def test_the_other_calls_take_options_as_keywords(model):
    new = pd.DataFrame({"kg": ["1,125", "9,500", "lost"], "bird": ["owl", "albatross", "albatross"]})
    options = {"decimal": ",", "na": ["lost"]}
    assert predict(model, new, **options).frame["prediction"].to_list() == new["bird"].tolist()
    assert model.predict(new, **options).tolist() == new["bird"].tolist()
    assert evaluate(model, new, **options).accuracy == update(model, new, **options).before.accuracy == 1
    found = check(BIRDS, target="bird", drop=["ring"], na=["-999"])
    assert (found.terms, found.dropped_rows, found.result.kind) == (("kg",), 1, "complete")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (None, {"traget": "bird"}, 'train has no setting "traget". The closest is target.'),
        (None, {"hold_out": 0}, "The closest is holdout."),
        ("association", {"dept": 3}, "The closest is depth."),
        (None, {"y": "bird"}, "It takes data, estimator, .* target, task, drop"),
        ("assocation", {}, "not \"assocation\". The closest is 'association'."),
        ("separator", {}, "must be 'perceptron', .* or 'auto', not"),
        (None, {"depth": 3}, 'depth does not apply to model="perceptron". It is for model="assoc'),
        ("auto", {"margin": 3}, 'does not apply to model="auto"'),
        ("association", {"depth": 0}, "depth must be"),
        (LogisticRegression(), {}, "not a LogisticRegression"),
        (rosenblatt.Perceptron, {}, "not the class Perceptron"),
        (BIRDS["bird"], {}, "not a Series"),
        ("kernel", {"model": "classic"}, "Give one"),
        (None, {"target": BIRDS["bird"]}, "target is the name or position of .* not a Series"),
        (None, {"decimal": ";"}, "decimal must be"),
        (None, {"columns": ["kg"]}, "A list was given in place of ColumnOptions"),
    ],
)
def test_a_wrong_keyword_or_model_is_refused_before_anything_is_read(model, options, message):
    with pytest.raises(InputError, match=message):
        train("absent.csv", **({"estimator": model} | options))


def test_the_other_calls_refuse_a_wrong_keyword_or_model(model):
    for call in (predict, evaluate, update):
        with pytest.raises(InputError, match=f'{call.__name__} has no setting "decimals". .* is decimal'):
            call(model, BIRDS, decimals=",")
        with pytest.raises(InputError, match="takes a TableModel, not a Perceptron"):
            call(rosenblatt.Perceptron(), BIRDS)
    with pytest.raises(InputError, match="The closest is formula"):
        check(BIRDS, fromula="bird ~ kg")


def settings_named(*patterns):
    """For each literal name in a `Setting(...)` or an `override(...)`: it, and the statement it is in."""
    for path in {path for pattern in patterns for path in PACKAGE.glob(pattern)}:
        source = path.read_text("utf-8")
        for statement in ast.walk(ast.parse(source)):
            is_simple = isinstance(statement, ast.stmt) and not hasattr(statement, "body")
            for node in ast.walk(statement) if is_simple else ():
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Setting", "override"):
                    for name in node.args[: 1 if node.func.id == "Setting" else None]:
                        if isinstance(name, ast.Constant):
                            yield name.value, ast.get_source_segment(source, statement)


def takes(call, name, *arguments):
    if name in inspect.signature(call).parameters:
        return True
    with pytest.raises((InputError, TypeError)) as refusal:  # of the keyword, its value or the absent file
        call(*arguments, "absent.csv", **{name: None})
    return "has no setting" not in str(refusal.value) and "unexpected keyword" not in str(refusal.value)


READING = ("tables/read/**/*.py", "tables/parse/*.py", "tables/encode/statistics.py", "tables/limits.py")
NEW_ROWS = (*READING, "tables/align/*.py", "tables/model.py", "tables/goals.py")


def test_train_takes_every_setting_that_its_messages_name():
    parts = ("tables", "training", "scale", "workflow/training", "workflow/effects", "models/base")
    named = settings_named(*(f"{part}/**/*.py" for part in parts), "models/*.py", "workflow/start.py")
    names = {name for name, _ in named}
    assert {"drop", "na", "max_iter", "model"} <= names
    # These are of TableEncoder, of the command's own outputs, and of the other calls.
    others = {"sparse_output", "report", "escape_formulas", "by", "toward"}
    assert {name for name in names if not takes(train, name)} == others


@pytest.mark.parametrize(
    ("call", "patterns"),
    [
        (predict, (*NEW_ROWS, "tables/writing.py", "workflow/prediction.py")),
        (evaluate, (*NEW_ROWS, "workflow/evaluation.py")),
        (update, (*READING, "tables/align/*.py", "workflow/updating.py")),
        (check, (*READING, "tables/infer/**/*.py", "workflow/checking/**/*.py", "separability/**/*.py")),
    ],
)
def test_the_other_calls_take_every_setting_that_is_not_said_to_be_for_training(call, patterns, model):
    arguments = () if call is check else (model,)
    named = {name for name, statement in settings_named(*patterns) if "train" not in statement.lower()}
    assert "decimal" in named
    of_writing = {"escape_formulas"} if call is predict else set()  # which the result's `write` takes
    named -= {"by"} if call is not evaluate else set()  # each is named only to a caller who has given it
    named -= {"toward"} if call is not predict else set()
    assert {name for name in named if not takes(call, name, *arguments)} == of_writing


@pytest.mark.parametrize("name", FOR_TABLES)
def test_a_model_names_only_its_own_settings(name):
    named = {setting for setting, _ in settings_named(f"models/{name}.py", f"training/{name}/*.py")}
    assert named <= {*FOR_TABLES[name].parameters, *inspect.signature(train).parameters}


@pytest.mark.parametrize("estimator", [TableClassifier(), TableEncoder()], ids=repr)
def test_an_estimator_of_tables_takes_every_setting_for_the_cells_of_a_frame(estimator):
    guesses = ("columns", "cautions", "features", "identifiers", "kinds/*")
    named = settings_named("tables/parse/*.py", *(f"tables/infer/{name}.py" for name in guesses))
    not_guessed = {"group"} if isinstance(estimator, TableEncoder) else set()
    assert {name for name, _ in named} - set(estimator.get_params()) == {"header", *not_guessed}  # of a file


def test_no_setting_of_a_model_has_the_name_of_another_option():
    options = {*vars(ColumnOptions()), *vars(ReadOptions()), *inspect.signature(train).parameters}
    assert {name for entry in MODELS.values() for name in entry.parameters} & options == {"class_weight"}
