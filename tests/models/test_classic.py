import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Perceptron as Peer

from rosenblatt import ClassicPerceptron, InputError, load, matrices, save
from rosenblatt.datasets import example, make_clouds
from rosenblatt.predictors.line import Weights
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.training.linear import pocket
from rosenblatt.workflow import train
from tests import twins
from tests.twins import AND, GRID, XOR, integer_tables

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)


def assert_same_weights(model, other):
    assert_array_equal(model.coef_, other.coef_)
    assert_array_equal(model.intercept_, other.intercept_)


@given(
    table=integer_tables(),
    ties=st.sampled_from(["negative", "positive", "mistake"]),
    eta0=st.sampled_from([1.0, 0.25, 3]),
    fit_intercept=st.booleans(),
    layout=st.sampled_from([np.float64, np.float32, sparse.csr_array]),
    weighted=st.booleans(),
)
def test_matches_the_rule_in_plain_python(table, ties, eta0, fit_intercept, layout, weighted):
    X, y = table
    settings = {"eta0": eta0, "ties": ties, "fit_intercept": fit_intercept}
    weights = 1 + np.arange(len(y)) % 3 if weighted else None
    model = ClassicPerceptron(max_iter=6, **settings).fit(layout(X), y, weights)
    coef, intercept, mistakes = twins.classic(X, y, 6, weights=weights, **settings)
    assert_array_equal(model.coef_, coef)
    assert_array_equal(model.intercept_, intercept)
    assert model.mistakes_.tolist() == mistakes
    assert model.converged_ == (model.predict(X) == y).all()


@given(st.integers(3, 8), st.integers(1, 300), st.sampled_from([np.float64, np.float32, sparse.csr_array]))
def test_classes_that_are_scored_together_get_the_very_sums_of_one_alone(n_classes, width, layout):
    random = np.random.default_rng(width)
    X, start = (
        layout(random.normal(size=(1, width)).repeat(40, axis=0)),
        random.normal(size=(n_classes, width)),
    )
    y, model = np.arange(40) % n_classes, ClassicPerceptron(max_iter=1, eta0=1e-30, ties="mistake")
    # With these biases every score is exactly 0, and so a mistake. The step is too small to change that.
    biases = -Weights(start.astype(X.dtype), np.zeros(n_classes)).scores(X)[0]
    assert model.fit(X, y, coef_init=start, intercept_init=biases).n_updates_ == 40 * n_classes


@given(integer_tables(), st.booleans())
def test_equals_scikit_learn_on_small_integers(table, class_weight):
    settings = {"max_iter": 7, "class_weight": {0: 2, 1: 0.5} if class_weight else None}
    peer = Peer(shuffle=False, tol=None, **settings).fit(*table)
    assert_same_weights(ClassicPerceptron(ties="mistake", **settings).fit(*table), peer)


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits"])
def test_equals_scikit_learn_on_its_own_tables(name):
    X, y = example(name)
    assert_same_weights(ClassicPerceptron(ties="mistake").fit(X, y), Peer(shuffle=False, tol=None).fit(X, y))


def untidy_and(layout, index_type):
    """The AND grid with one row's entries reversed and one value split in two."""
    matrix = sparse.csr_array(([1, 1, 0.25, 1, 0.75], [1, 0, 1, 0, 1], [0, 0, 1, 2, 5]), shape=(4, 2))
    matrix = matrix.asformat(layout)
    if layout == "coo":
        matrix.coords = tuple(axis.astype(index_type) for axis in matrix.coords)
    else:
        matrix.indices, matrix.indptr = matrix.indices.astype(index_type), matrix.indptr.astype(index_type)
    return matrix


@pytest.mark.parametrize(
    "X",
    [GRID, *itertools.starmap(untidy_and, itertools.product(["csr", "csc", "coo"], [np.int32, np.int64]))],
)
def test_and_gives_the_known_weights_in_any_layout(X):
    stored = X.size
    model = ClassicPerceptron(ties="mistake").fit(X, AND)
    assert (model.coef_.tolist(), model.intercept_.tolist(), model.threshold_.tolist()) == (
        [[3, 2]],
        [-4],
        [4],
    )
    assert (model.stop_reason_, model.converged_) == ("clean_epoch", True)
    assert X.size == stored


def test_sonar_converges_at_the_known_epoch(data):
    cells = np.loadtxt(data / "sonar.all-data", str, delimiter=",")
    model = ClassicPerceptron(ties="mistake", max_iter=300_000).fit(cells[:, :-1].astype(float), cells[:, -1])
    assert (model.n_iter_, model.n_updates_, model.converged_) == (275_227, 2_729_231, True)


@pytest.mark.parametrize(
    ("rival", "eta0", "epochs", "accuracy"),
    [("owl", 0.02, 200, 0.995), ("condor", 0.02, 200, 0.915), ("condor", 0.002, 1000, 0.92)],
)
def test_birds_reach_the_published_accuracy(rival, eta0, epochs, accuracy):
    X, species = example(f"albatross-{rival}")
    y = np.where(species == "albatross", 1, -1)
    start = np.random.RandomState(1).normal(0, 0.01, 3)
    given_start = ClassicPerceptron(eta0=eta0, max_iter=epochs)
    given_start.fit(X, y, coef_init=start[1:], intercept_init=start[0])
    assert given_start.score(X, y) == accuracy
    drawn = ClassicPerceptron(eta0=eta0, max_iter=epochs, init="normal", random_state=1).fit(X, y)
    assert_same_weights(drawn, given_start)


def test_starting_weights_are_checked_and_left_alone():
    start = np.ones(2)
    ClassicPerceptron().fit(GRID, AND, coef_init=start)
    assert start.tolist() == [1, 1]
    with pytest.raises(InputError, match=r"shape \(1, 2\)"):
        ClassicPerceptron().fit(GRID, AND, coef_init=[1, 2, 3])
    with pytest.raises(InputError, match="finite"):
        ClassicPerceptron().fit(GRID, AND, intercept_init=np.nan)


def test_a_fit_remembers_its_start():
    given_start = ClassicPerceptron().fit(GRID, AND, coef_init=[0.5, -1], intercept_init=2)
    assert (given_start.coef_init_.tolist(), given_start.intercept_init_.tolist()) == ([[0.5, -1]], [2])
    drawn = ClassicPerceptron(init="normal", random_state=None).fit(GRID, AND)
    start = {"coef_init": drawn.coef_init_, "intercept_init": drawn.intercept_init_}
    assert_same_weights(ClassicPerceptron().fit(GRID, AND, **start), drawn)


def test_a_unit_that_fires_at_zero_does_so_in_a_table_model_its_file_and_its_export(tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    result = train("example:and", ClassicPerceptron(ties="positive"))
    save(result.model, tmp_path / "and.safetensors")
    model = load(tmp_path / "and.safetensors")
    rows = dict(zip(model.feature_names, GRID.T, strict=True))
    assert model.decision_function(rows)[-1] == 0
    assert model.predict(rows).tolist() == model.estimator.predict(GRID).tolist() == AND
    assert model.estimator.converged_
    export_onnx(model, tmp_path / "and.onnx")
    assert runtime.InferenceSession(tmp_path / "and.onnx").run(["label"], {"X": GRID})[0].tolist() == AND


def test_tol_stops_a_run_that_goes_round_in_a_circle():
    model = ClassicPerceptron(tol=1e-9).fit(GRID, XOR)
    assert (model.stop_reason_, model.converged_) == ("tol", False)
    assert_same_weights(model, ClassicPerceptron(max_iter=model.n_iter_ - 1).fit(GRID, XOR))


def test_max_iter_warns_and_points_to_the_check():
    with pytest.warns(ConvergenceWarning, match="check_separability") as caught:
        model = ClassicPerceptron(max_iter=20).fit(GRID, XOR)
    assert (model.stop_reason_, model.n_iter_, len(model.history_)) == ("max_iter", 20, 20)
    assert {warning.filename for warning in caught} == {__file__}


def test_converged_describes_the_returned_weights_not_the_last_epoch():
    model = ClassicPerceptron(max_iter=1).fit([[1.0], [-1.0]], [1, 0])
    assert (model.mistakes_.tolist(), model.stop_reason_, model.converged_) == ([1], "max_iter", True)


@given(integer_tables(most_features=3), st.sampled_from(["negative", "positive"]))
def test_the_pocket_holds_the_first_of_the_best_weights(table, ties):
    X, y = table

    def right(weights):
        scores = X @ weights[0].T + weights[1]
        fires = scores[:, 0] >= 0 if ties == "positive" else scores[:, 0] > 0
        return ((fires if len(weights[1]) == 1 else scores.argmax(axis=1)) == y).sum()

    seen = [step[3:] for step in twins.classic_steps(X, y, 5, ties=ties)]
    coef, intercept = max([(0 * seen[0][0], 0 * seen[0][1]), *seen], key=right)
    model = ClassicPerceptron(max_iter=5, pocket=True, ties=ties).fit(X, y)
    assert_array_equal(model.coef_, coef)
    assert_array_equal(model.intercept_, intercept)
    assert model.pocket_interval_ == 1


def test_a_spaced_pocket_is_at_least_as_good_as_every_epochs_end(monkeypatch):
    monkeypatch.setattr(pocket, "ROWS_SCORED_PER_EPOCH", 5000)
    X, y = make_clouds(200, label_noise=0.2)
    model = ClassicPerceptron(max_iter=10, pocket=True).fit(X, y)
    assert model.pocket_interval_ == 8
    assert model.score(X, y) >= max(ClassicPerceptron(max_iter=n).fit(X, y).score(X, y) for n in range(1, 11))


@pytest.mark.parametrize("settings", [{}, {"shuffle": True}, {"pocket": True}, {"init": "normal"}])
def test_partial_fits_and_warm_starts_equal_epochs(settings):
    X, y = example("iris")
    whole = ClassicPerceptron(max_iter=5, **settings).fit(X, y)
    partial, warm = ClassicPerceptron(**settings), ClassicPerceptron(max_iter=1, warm_start=True, **settings)
    for _ in range(5):
        partial.partial_fit(X, y, classes=np.unique(y))
        warm.fit(X, y)
    assert_same_weights(partial, whole)
    assert_same_weights(warm, whole)


@pytest.mark.parametrize("shuffle", [False, True])
def test_splitting_an_epoch_into_short_calls_changes_nothing(monkeypatch, shuffle):
    X, y = example("wine")
    whole = ClassicPerceptron(max_iter=9, shuffle=shuffle).fit(X, y)
    monkeypatch.setattr(matrices, "WORK_PER_CALL", 700)
    split = ClassicPerceptron(max_iter=9, shuffle=shuffle).fit(X, y)
    assert_same_weights(split, whole)
    assert_array_equal(split.history_, whole.history_)


def test_updates_stay_within_novikoffs_bound():
    X, y = make_clouds(500, 5, margin=0.1)
    model = ClassicPerceptron(ties="mistake", fit_intercept=False).fit(X, y)
    assert model.converged_
    assert model.n_updates_ <= (np.linalg.norm(X, axis=1).max() / 0.1) ** 2


def test_the_step_only_scales_a_run_from_zero():
    X, y = example("iris")
    small, plain = (
        ClassicPerceptron(eta0=2**-7, max_iter=20).fit(X, y),
        ClassicPerceptron(max_iter=20).fit(X, y),
    )
    assert_allclose(small.coef_ * 2**7, plain.coef_)


def test_float32_rows_are_not_copied():
    X, y = make_clouds(50_000, 100, label_noise=0.1, dtype=np.float32)
    model = ClassicPerceptron(max_iter=2).fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.1 * X.nbytes
    assert model.coef_.dtype == np.float32
