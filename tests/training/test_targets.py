import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
