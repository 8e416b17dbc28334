import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rosenblatt.training import targets
from rosenblatt.training.blocks import Block


@given(st.integers(1, 60), st.integers(3, 5), st.integers(0, 2), st.integers(0, 2**32 - 1))
def test_an_audit_finds_what_scoring_every_row_would(n_rows, n_classes, n_wrong, seed):
    random = np.random.default_rng(seed)
    labels = np.sort(random.integers(n_classes, size=n_rows)).astype(np.int32)
    chosen = labels.copy()
    chosen[random.integers(n_rows, size=n_wrong)] = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(targets, "_SAMPLE_ROWS", 3)
        patch.setattr(targets, "_MOST_AUDIT_SCORES", 50)
        audit = targets.Audit.of(lambda rows: rows, n_classes, Block(np.eye(n_classes)[chosen], labels))
    assert audit.all_right == (chosen == labels).all()
    assert set(np.flatnonzero(audit.predicted)) == set(chosen)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_derivatives_are_those_of_the_loss_and_vanish_at_the_constant(n_classes):
    random, target = np.random.default_rng(0), targets.Classes(np.ones(n_classes))
    labels, scores = random.integers(n_classes, size=50), random.normal(size=(50, target.n_scores))
    gradients, hessians = target.derivatives(scores, labels)
    for k, step in enumerate(1e-4 * np.eye(target.n_scores)):
        below, at, above = (target.losses(scores + sign * step, labels) for sign in (-1, 0, 1))
        assert_allclose(gradients[:, k], (above - below) / 2e-4, atol=1e-6)
        assert_allclose(hessians[:, k], (above - 2 * at + below) / 1e-8, atol=1e-5)
    weights = random.random(50)
    constant = np.tile(target.constant(labels, weights), (50, 1))
    assert_allclose(weights @ target.derivatives(constant, labels)[0], 0, atol=1e-9)
