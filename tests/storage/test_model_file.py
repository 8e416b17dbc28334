import datetime
import json
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from rosenblatt import ClassicPerceptron, InputError, MultiStartPerceptron, Perceptron, load, save
from rosenblatt.datasets import example
from rosenblatt.models.base.saved import declared
from rosenblatt.models.registry import BY_CLASS_NAME, FOR_NUMBERS, FOR_TABLES
from rosenblatt.models.separator import linear_model
from rosenblatt.storage import model_file
from tests.twins import AND, GRID

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)
IRIS = example("iris")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.safetensors"
    save(Perceptron().fit(*IRIS), path)
    return path


@pytest.mark.parametrize(
    "model",
    [
        Perceptron(class_weight={"setosa": 2.5}, random_state=np.random.RandomState(3)),
        ClassicPerceptron(pocket=True, shuffle=True, max_iter=20, random_state=None),
        MultiStartPerceptron(n_starts=9),
    ],
)
def test_a_model_comes_back_whole_and_trains_on(model, path):
    frame = pd.DataFrame(IRIS.X, columns=IRIS.feature_names)
    save(model.fit(frame, IRIS.y), path)
    loaded = load(path)
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(loaded.decision_function(frame), model.decision_function(frame))
    assert_array_equal(loaded.history_.mistakes, model.history_.mistakes)
    if hasattr(model, "partial_fit"):
        assert_array_equal(loaded.partial_fit(frame, IRIS.y).coef_, model.partial_fit(frame, IRIS.y).coef_)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([3, 200], np.uint8),
        np.array([-1.0, 1.0]),
        np.array(["007", 'é "x"\n']),
        np.array(["a", "b"], object),
        np.array([b"a", b"\xff"]),
        np.array(["2020-01-01", "2024-01-02"], "datetime64[D]"),
        np.array([datetime.date(2020, 1, 1), datetime.date(2024, 1, 2)]),
        np.array([Decimal("0.1"), Decimal("0.2")]),
    ],
)
def test_labels_keep_their_values_and_type(labels, path):
    save(Perceptron(class_weight={labels[1]: 2}).fit(GRID, labels[AND]), path)
    loaded = load(path)
    assert_array_equal(loaded.predict(GRID), labels[AND], strict=True)
    assert loaded.class_weight == {labels[1]: 2}


def test_unused_columns_take_little_room(path):
    wide = sparse.hstack([IRIS.X, sparse.csr_array((150, 100_000))], "csr")
    model = Perceptron().fit(wide, IRIS.y)
    save(model, path)
    assert path.stat().st_size < 1.02 * model.coef_.nbytes
    assert_array_equal(load(path).partial_fit(wide, IRIS.y).coef_, model.partial_fit(wide, IRIS.y).coef_)


def test_a_separator_can_be_saved(path):
    save(linear_model([3, 2], -4, [0, 1]), path)
    assert load(path).predict(GRID).tolist() == AND


def test_other_programs_can_read_the_weights(path):
    assert_array_equal(load_file(path)["coef_"], load(path).coef_)


def test_only_our_own_fitted_models_are_saved(path):
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        save(Perceptron(), path)
    with pytest.raises(InputError, match="not a LogisticRegression"):
        save(LogisticRegression(), path)
    assert path.read_bytes() == before


def test_a_change_to_any_part_of_the_file_is_noticed(path):
    whole = path.read_bytes()
    for place in range(0, len(whole), 61):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=path.name):
                load(path)


def test_files_that_are_not_models_are_named_as_such(path):
    path.write_bytes(pickle.dumps(Perceptron()))
    with pytest.raises(InputError, match="not a model file"):
        load(path)
    save_file({"weights": np.zeros(2)}, path)
    with pytest.raises(InputError, match="not a rosenblatt model"):
        load(path)
    with pytest.raises(InputError, match="no model file"):
        load(path.with_name("absent"))


def rewrite(path, change):
    """Edit the JSON, and mend the checksum."""
    with safe_open(path, "numpy") as file:
        contents = json.loads(file.metadata()["rosenblatt"])
    change(contents)
    text, tensors = json.dumps(contents), load_file(path)
    save_file(tensors, path, {"rosenblatt": text, "sha256": model_file._checksum(text, tensors)})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda contents: contents.update(format_version=99), "newer than this release"),
        (lambda contents: contents.update(estimator="load"), "unknown model 'load'"),
        (lambda contents: contents["prediction"].pop("coef_"), "lacks 'coef_'"),
        (lambda contents: contents["prediction"].update(coef_={"type": "os.system", "parts": {}}), "damaged"),
        (lambda contents: contents["prediction"].update(n_features_in_=400), "damaged"),
        (lambda contents: contents["settings"].update(max_iter="many"), "damaged"),
        (lambda contents: contents["run"].update(n_iter_=0), "history_ has shape"),
        (lambda contents: contents["training"].update(seed="one"), "seed has type str"),
    ],
)
def test_a_file_that_this_release_would_not_write_is_refused(path, change, cause):
    rewrite(path, change)
    with pytest.raises(InputError, match=cause):
        load(path)


def stored(kind, **parts):
    return {"type": kind, "parts": parts}


SOME = stored("tensor", name="intercept_")


@pytest.mark.parametrize(
    "value",
    [
        stored("masked", shape=[10**6, 10**6], bits=SOME, values=SOME),
        stored("mostly_zeros", shape=[2**29], places=[0, 1, 2], values=SOME),
        [stored("mostly_zeros", shape=[2**26], places=[0, 1, 2], values=SOME)] * 5,
        stored("strings", items=["x" * 10**5] + [""] * 10**4),
    ],
    ids=["masked", "one array", "many arrays", "one long string"],
)
def test_a_small_file_cannot_ask_for_huge_arrays(path, value):
    rewrite(path, lambda contents: contents["run"].update(history_=value))
    with pytest.raises(InputError, match="more memory than a model file may: 2 GiB"):
        load(path)


@pytest.fixture(
    scope="module", params=[*FOR_TABLES.values(), *FOR_NUMBERS.values()], ids=lambda own: own.class_name
)
def fitted(request):
    entry = request.param
    model = entry.load()(**{"max_iter": 3} if "max_iter" in entry.parameters else {})
    if entry.name == "kernel":
        model.set_params(prediction="voted")
    return model.fit(IRIS.X, np.unique(IRIS.y, return_inverse=True)[1])


def test_the_prediction_part_is_enough_to_predict(fitted, path):
    save(fitted, path, trainable=False)
    save(load(path), path)
    assert "training" not in model_file.read_contents(path)
    loaded = load(path)
    assert_array_equal(loaded.predict(IRIS.X), fitted.predict(IRIS.X))
    if hasattr(loaded, "partial_fit"):
        with pytest.raises(InputError, match="saved for prediction only"):
            loaded.partial_fit(IRIS.X, loaded.predict(IRIS.X))
    assert loaded.fit(IRIS.X, np.arange(150) // 50).n_iter_ == fitted.n_iter_


def test_any_tensor_that_is_too_short_is_refused_on_loading(fitted, path):
    save(fitted, path)
    with safe_open(path, "numpy") as file:
        text, whole = file.metadata()["rosenblatt"], load_file(path)
    for name, tensor in whole.items():
        if not tensor.shape[-1]:  # nothing to cut, as in a list of the columns with gaps
            continue
        tensors = whole | {name: tensor[..., :-1].copy()}
        save_file(tensors, path, {"rosenblatt": text, "sha256": model_file._checksum(text, tensors)})
        with pytest.raises(InputError, match="damaged"):
            load(path)


@pytest.mark.parametrize("entry", BY_CLASS_NAME.values(), ids=BY_CLASS_NAME)
def test_the_manual_describes_all_that_prediction_needs_and_no_name_is_private(entry):
    page = (Path(__file__).parents[2] / "docs" / "model-files.md").read_text("utf-8")
    assert [name for name, *_ in declared(entry.load(), "prediction") if f"`{name}`" not in page] == []
    for part in ("prediction", "run", "training"):
        assert not any(name.startswith("_") for name, *_ in declared(entry.load(), part))


def test_reading_the_weights_loads_neither_scikit_learn_nor_numba(path):
    script = f"""
import sys
from rosenblatt.storage.model_file import read_contents
print(read_contents({str(path)!r})["prediction"]["coef_"].shape, {{"sklearn", "numba"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "(3, 4) set()"
