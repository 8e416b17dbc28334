import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt import ClassicPerceptron, MultiStartPerceptron, matrices
from rosenblatt.datasets import example, make_clouds, make_species
from rosenblatt.models import multistart
from rosenblatt.training.linear import race
from tests import twins
from tests.twins import integer_tables

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::rosenblatt.RareClassWarning"
)


@given(
    table=integer_tables(most_features=6),
    n_starts=st.integers(1, 10),
    layout=st.sampled_from([np.float64, np.float32, sparse.csr_array]),
    init_scale=st.sampled_from([0, 2.0, "auto"]),
    weighted=st.booleans(),
)
def test_each_start_is_the_classic_rule_in_plain_python(table, n_starts, layout, init_scale, weighted):
    X, y = table
    weights = 1 + np.arange(len(y)) % 3 if weighted else None
    model = MultiStartPerceptron(
        n_starts=n_starts, max_iter=4, eta0=0.5, init_scale=init_scale, standardize=False
    )
    model.fit(layout(X), y, weights)
    for k in range(n_starts):
        start = model.initial_coefs_[k], model.initial_intercepts_[k]
        coef, intercept, mistakes = twins.classic(X, y, 4, eta0=0.5, weights=weights, start=start)
        assert_array_equal(model.final_coefs_[k], coef)
        assert_array_equal(model.final_intercepts_[k], intercept)
        assert np.trim_zeros(model.histories_.mistakes[k].tolist()) == np.trim_zeros(mistakes)


@pytest.mark.parametrize("shuffle", [False, True])
def test_the_winner_is_a_classic_run_on_the_scaled_rows(shuffle):
    X, y = example("wine")
    model = MultiStartPerceptron(shuffle=shuffle).fit(X, y)
    coef, intercept = model.initial_coefs_[model.winner_], model.initial_intercepts_[model.winner_]
    alone = ClassicPerceptron(max_iter=100, shuffle=shuffle).fit(
        (X - model.centre_) / model.scale_,
        y,
        coef_init=coef * model.scale_,
        intercept_init=intercept + coef @ model.centre_,
    )
    assert_allclose(model.coef_, alone.coef_ / model.scale_)
    assert_array_equal(model.history_, alone.history_)
    assert model.stop_reason_ == alone.stop_reason_


@pytest.mark.parametrize("name", ["albatross-owl", "albatross-condor", "iris"])
def test_ranks_by_real_accuracy_and_then_by_margin(name):
    X, y = example(name)
    model = MultiStartPerceptron().fit(X, y)
    ranks = []
    for coef, intercept in zip(model.final_coefs_, model.final_intercepts_, strict=True):
        scores = X @ coef.T + intercept
        scores = np.c_[0 * scores, scores] if len(coef) == 1 else scores
        is_own = model.classes_ == y[:, None]
        leads = scores[is_own] - np.where(is_own, -np.inf, scores).max(axis=1)
        ranks.append((np.mean(leads > 0), leads.min() / np.linalg.norm(coef * model.scale_)))
    assert_allclose(np.c_[model.accuracies_, model.margins_], ranks)
    assert model.winner_ == ranks.index(max(ranks))
    assert model.score(X, y) == pytest.approx(model.accuracies_.max())


@pytest.mark.parametrize("name", ["iris", "albatross-owl"])
@pytest.mark.parametrize(("n_jobs", "cache", "work"), [(2, 2**18, 10**7), (3, 1, 10**7), (-1, 2000, 5000)])
def test_threads_groups_and_call_lengths_change_nothing(monkeypatch, name, n_jobs, cache, work):
    expected = MultiStartPerceptron(max_iter=12, shuffle=True).fit(*example(name))
    monkeypatch.setattr(race, "BYTES_PER_THREAD", cache)
    monkeypatch.setattr(matrices, "WORK_PER_CALL", work)
    model = MultiStartPerceptron(max_iter=12, shuffle=True, n_jobs=n_jobs).fit(*example(name))
    for attribute in model._part("run") | {"coef_": None, "intercept_": None}:
        assert_array_equal(getattr(model, attribute), getattr(expected, attribute), attribute)


def test_one_long_run_on_raw_birds_stays_one_short():
    X, species = example("albatross-owl")
    y = species == "albatross"
    model = ClassicPerceptron(eta0=0.02, max_iter=100_000, init="normal", random_state=1).fit(X, y)
    assert model.score(X, y) == 0.995


@pytest.mark.parametrize(
    "table",
    [
        example("albatross-owl"),
        make_species(
            {"hare": {"t": (4e-3, 4e-4), "km": (6e-4, 4e-5)}, "vole": {"t": (3e-5, 5e-6), "km": (1e-4, 1e-5)}}
        ),
        make_species(
            {"swan": {"mg": (9e6, 8e5), "m": (2.2, 0.1)}, "dog": {"mg": (9e6, 8e5), "m": (0.8, 0.1)}}
        ),
        make_species(
            {"cat": {"K": (311.5, 0.3), "g": (4e3, 600)}, "hen": {"K": (314.7, 0.3), "g": (3e3, 400)}}
        ),
    ],
)
def test_the_race_separates_raw_units_for_nearly_every_seed(table):
    races = [MultiStartPerceptron(standardize=False, random_state=seed).fit(*table) for seed in range(10)]
    assert sum(model.score(*table) == 1 for model in races) >= 9


def test_wide_rows_race_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(multistart, "MOST_KEPT_BYTES", 2**20)
    X, y = make_clouds(40, 3)
    wide = sparse.hstack([X, sparse.csr_array((40, 20_000))], "csr")
    model = MultiStartPerceptron(n_starts=400, max_iter=5).fit(wide, y)
    tracemalloc.start()
    model.fit(wide, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * 20_000 * 8 / 4
    assert model.final_coefs_ is None
    assert model.converged_
    assert not model.coef_[0, 3:].any()
