import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt.training.validation.splitting import Splitter


@st.composite
def splitters(draw):
    random, n_rows = np.random.default_rng(draw(st.integers(0, 2**16))), draw(st.integers(2, 40))
    labels, groups, times = random.integers(12, size=(3, n_rows))
    groups = np.unique(groups, return_inverse=True)[1]
    splitter = Splitter(labels % 3, *draw(st.sampled_from([(None, None), (groups, None), (None, times)])))
    return splitter, random.permutation(n_rows)[: draw(st.integers(1, n_rows))].astype(np.uint32)


@given(splitters())
def test_taken_rows_keep_their_mates_and_times(case):
    splitter, rows = case
    some = splitter.take(rows)
    assert some.labels.tolist() == splitter.labels[rows].tolist()
    if splitter.times is not None:
        assert some.times.tolist() == splitter.times[rows].tolist()
    if splitter.groups is not None:
        pairs = set(zip(some.groups, splitter.groups[rows], strict=True))
        assert set(some.groups) == set(range(len(pairs)))
        assert len(pairs) == len(set(splitter.groups[rows]))


@given(splitters())
def test_a_fold_around_held_rows_keeps_all_that_are_neither_their_mates_nor_as_late(case):
    splitter, held = case

    def is_apart(row, other):
        if splitter.groups is not None:
            return splitter.groups[row] != splitter.groups[other]
        return row != other if splitter.times is None else splitter.times[row] < splitter.times[other]

    fold, everyone = splitter.around(held), range(len(splitter.labels))
    assert fold.kept.tolist() == [row for row in everyone if all(is_apart(row, other) for other in held)]
    assert fold.held.tolist() == held.tolist()
