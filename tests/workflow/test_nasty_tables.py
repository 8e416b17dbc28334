"""On tables with every fault of real ones, a model beats guessing, is measured truly and learns on.

`pytest -m slow` draws some hundreds more.
"""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from rosenblatt import AssociationPerceptron, EnsemblePerceptron, MultilayerPerceptron, Perceptron
from rosenblatt.workflow import train, update
from tests.workflow.nasty import SCALES, Nasty

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.errors.TableWarning")
MODELS = [Perceptron(), AssociationPerceptron(), EnsemblePerceptron(), MultilayerPerceptron()]
SEEDS = [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1000, 1300))]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_nasty_table(seed, model):
    nasty = Nasty.drawn(seed)
    if isinstance(model, MultilayerPerceptron):  # the textbook network learns rare levels by heart
        nasty = replace(nasty, n_levels=0)
    table, fresh = nasty.rows(0), nasty.rows(9, 10_000)
    y, n_independent = fresh["y"].to_numpy(), nasty.n_rows // nasty.copies // nasty.group_size
    result = train(table, model, threshold=0)
    losses = -np.log(result.model.predict_proba(fresh)[np.arange(len(y)), y].clip(np.finfo(float).eps))
    constant = -np.log(np.bincount(table["y"]) / len(table))[y].mean()
    # Each weight that a fit spends on noise costs new rows 1 / 2n. This allows for eight.
    clearly = 0.02 + 4 / n_independent
    assert losses.mean() < constant + clearly

    # The twin has learned from fewer rows, and may be the worse for it. It must not seem better.
    error = losses.std() / np.sqrt(result.summary.holdout.rows / nasty.copies / nasty.group_size)
    assert -3 * error - 0.02 < result.summary.holdout.log_loss - losses.mean() < 4 * error + 5 * clearly

    if not hasattr(model, "partial_fit"):
        return
    learned = result.model
    for draw in range(1, 6):
        learned = update(learned, nasty.rows(draw, nasty.n_rows // (1, 4)[seed % 2])).model
    assert log_loss(y, learned.predict_proba(fresh)) < losses.mean() + clearly


@pytest.mark.parametrize("model", ["perceptron", "association", "ensemble", "multilayer"])
@pytest.mark.parametrize("seed", SEEDS[:5] + SEEDS[8:158])
def test_a_nasty_table_with_a_numeric_target(seed, model):
    nasty = replace(Nasty.drawn(seed), scale=list(SCALES)[seed % len(SCALES)])
    if model == "multilayer":
        nasty = replace(nasty, n_levels=0)
    table, fresh = nasty.rows(0), nasty.rows(9, 10_000)
    y, n_independent = fresh["y"].to_numpy(), nasty.n_rows // nasty.copies // nasty.group_size
    constant = np.square(y - table["y"].mean()).mean()

    def losses(learned):
        return np.square(learned.predict(fresh) - y) / constant

    result = train(table, model, task="regression")
    # Each weight that a fit spends on noise costs new rows 1 / n. This allows for eight.
    found, clearly, holdout = losses(result.model), 0.04 + 8 / n_independent, result.summary.holdout
    assert found.mean() < 1 + clearly

    n_held = holdout.rows / nasty.copies / nasty.group_size
    assert holdout.rmse**2 / constant > found.mean() - 3 * found.std() / np.sqrt(n_held) - 0.04
    lower, upper = result.model.predict_interval(fresh).T
    assert ((lower <= y) & (y <= upper)).mean() > 0.88 - 4 * np.sqrt(0.09 / n_held)

    if model == "ensemble":
        return
    learned = result.model
    for draw in range(1, 6):
        learned = update(learned, nasty.rows(draw, nasty.n_rows // (1, 4)[seed % 2])).model
    assert losses(learned).mean() < found.mean() + clearly
