import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt import AssociationPerceptron, ClassicPerceptron, InputError, Perceptron, load, save
from rosenblatt.models.loaded import LoadedModel
from rosenblatt.predictors import base
from rosenblatt.predictors.line import Weights
from rosenblatt.predictors.plain import line_scores, unit_scores
from rosenblatt.predictors.units import Units
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.storage.model_file import read_contents, write_contents
from rosenblatt.workflow import inspect, train

SEEDS, ROWS, SCORES = st.integers(0, 999), st.sampled_from([1, 2, 70]), st.sampled_from([1, 3, 9])


def rows_of(random, n_rows, width, is_sparse):
    X = random.normal(size=(n_rows, width)) * 10.0 ** random.integers(-3, 4, width)
    X = X * (random.random(X.shape) < 0.7)
    return sparse.csr_matrix(X) if is_sparse else X


@given(SEEDS, ROWS, st.integers(1, 200), SCORES, st.booleans())
def test_a_line_in_numpy_gives_the_bits_of_the_kernel(seed, n_rows, width, n_scores, is_sparse):
    random = np.random.default_rng(seed)
    X, line = rows_of(random, n_rows, width, is_sparse), random.normal(size=(n_scores, width + 1))
    coef, intercept = line[:, 1:].copy(), line[:, 0].copy()
    assert_array_equal(line_scores(coef, intercept, X), Weights(coef, intercept).scores(X))


@given(SEEDS, ROWS, st.integers(0, 40), st.integers(1, 8), SCORES, st.booleans())
def test_units_in_numpy_give_the_bits_of_the_kernel(seed, n_rows, n_groups, depth, n_scores, is_sparse):
    random = np.random.default_rng(seed)
    X, columns = rows_of(random, n_rows, 12, is_sparse), random.integers(12, size=(n_groups, depth))
    thresholds = random.choice([np.nan, 0, -1, 0.01, 5, X[0, 0]], columns.shape)
    weights = random.normal(size=(n_groups, 2**depth, n_scores)).astype(np.float32)
    units = Units(
        Wiring(columns, thresholds, np.zeros(12)), weights, np.ones(weights.shape[:2], int), np.zeros((2, 12))
    )
    assert_array_equal(unit_scores(units, X, None), units.scores(X))


@pytest.fixture(scope="module", params=[Perceptron, AssociationPerceptron, ClassicPerceptron])
def trained(request, tmp_path_factory):
    model = train("example:wine", request.param(max_iter=3), holdout=0).model
    save(model, path := tmp_path_factory.mktemp("model") / "wine.safetensors")
    return model, path


@pytest.mark.parametrize("limit", ["MOST_PLAIN_WORK", "WORK_AT_ONCE"])
def test_a_loaded_model_does_what_the_trained_one_does(trained, limit, monkeypatch):
    monkeypatch.setattr(base, limit, 1000)
    model, loaded = trained[0], load(trained[1])
    assert_array_equal(loaded.decision_function("example:wine"), model.decision_function("example:wine"))
    assert loaded.explain("example:wine") == model.explain("example:wine")
    assert inspect(loaded).to_json() == inspect(model).to_json()
    assert loaded.has_probabilities == model.has_probabilities
    assert isinstance(pickle.loads(pickle.dumps(loaded)).fitted, LoadedModel)


def test_a_matrix_of_another_kind_is_left_to_the_estimator(trained):
    model, loaded = trained[0], load(trained[1])
    square = model.encode("example:wine")[:13]
    assert_allclose(loaded.scores(sparse.csc_matrix(square)), model.scores(square), rtol=1e-5)
    with pytest.raises(ValueError, match="13 features"):
        load(trained[1]).scores(square[:, :1])


def test_a_change_to_the_estimator_shows_in_the_predictions(trained):
    loaded = load(trained[1])
    matrix, before = loaded.encode("example:wine"), loaded.decision_function("example:wine")
    loaded.estimator.partial_fit(matrix, np.arange(len(matrix)) % 3)
    after = loaded.decision_function("example:wine")
    assert (after != before).any()
    assert_array_equal(after, loaded.estimator.decision_function(matrix))


@pytest.mark.parametrize("most_work", [0, 100])
def test_a_tie_in_exact_decimals_is_still_a_tie(tmp_path, monkeypatch, most_work):
    monkeypatch.setattr(base, "MOST_PLAIN_WORK", most_work)
    rows = {"a": [0, 1], "b": [0, 2], "y": ["no", "yes"]}
    save(train(rows, ClassicPerceptron(exact=True), start=[0.1, 0.2, -0.3]).model, tmp_path / "m")
    assert load(tmp_path / "m").decision_function({"a": 1, "b": 1}) == [0]


def test_overflow_is_an_error_and_no_score(tmp_path):
    save(train({"x": [-0.001, 0.001], "y": ["a", "b"]}).model, tmp_path / "m")
    with pytest.raises(InputError, match="overflowed"):
        load(tmp_path / "m").predict({"x": 1e308})


def test_a_damaged_part_is_refused_when_it_is_first_needed(trained, tmp_path):
    def damaged(part, **changes):
        contents = read_contents(trained[1])
        sections = {
            name: contents[name] for name in ("estimator", "settings", "prediction", "run", "training")
        }
        write_contents(tmp_path / "m", sections | {part: contents[part] | changes}, contents["table"])
        return tmp_path / "m"

    for part, changes in [("prediction", {"n_features_in_": 3}), ("settings", {"max_iter": "many"})]:
        with pytest.raises(InputError, match="damaged"):
            load(damaged(part, **changes))
    with pytest.raises(InputError, match="seed has type str"):
        load(damaged("training", seed="one")).estimator  # noqa: B018


def test_predict_evaluate_and_inspect_load_neither_scikit_learn_nor_numba(trained, tmp_path):
    code = """
import contextlib, sys
from rosenblatt.cli.app import run
for name, *data in (["predict", "t.csv"], ["evaluate", "t.csv"], ["inspect"]):
    with contextlib.suppress(SystemExit):
        run([name, sys.argv[1], *data])
print(sorted({"sklearn", "numba"} & set(sys.modules)))
"""
    names = [*trained[0].feature_names, trained[0].target]
    (tmp_path / "t.csv").write_text(",".join(names) + "\n" + "1.5," * 13 + trained[0].labels.names[0] + "\n")
    run = subprocess.run(
        [sys.executable, "-c", code, trained[1]], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Error" not in run.stderr
    assert all(word in run.stdout for word in ("prediction", "Accuracy", "Settings"))
    assert run.stdout.endswith("\n[]\n")
