import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from rosenblatt import (
    AssociationPerceptron,
    ClassicPerceptron,
    KernelPerceptron,
    MultilayerPerceptron,
    Perceptron,
    load,
    save,
)

PLACES, NEW = np.array([0, 2, 3]), [1, 4]
MODELS = [
    Perceptron(),
    Perceptron(penalty="l1"),
    ClassicPerceptron(max_iter=3),
    KernelPerceptron(max_iter=3),
    MultilayerPerceptron(max_iter=3),
    AssociationPerceptron(n_units=8, max_iter=2),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("form", "n_classes"), [(np.asarray, 2), (sparse.csr_matrix, 3)])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_new_features_change_no_score_until_they_are_learned_from(model, form, n_classes, tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 5))
    y = X[:, PLACES[:n_classes]].argmax(axis=1)
    before = model.fit(form(X[:, PLACES]), y).decision_function(X[:, PLACES])
    grown = model.with_more_features(PLACES, 5)
    save(grown, tmp_path / "model")  # loading checks that every array has the new width
    for each in (grown, load(tmp_path / "model")):
        assert_allclose(each.decision_function(form(X)), before, atol=1e-5)
    X[:, NEW] = random.integers(2, size=(200, 2))
    y = X[:, NEW[0]].astype(int)
    for _ in range(60):
        grown.partial_fit(form(X), y)
    assert grown.score(form(X), y) > 0.9
    assert_allclose(model.decision_function(X[:, PLACES]), before)
