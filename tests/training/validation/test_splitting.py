import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rosenblatt.training.blocks import Block
from rosenblatt.training.validation.copies import find_copies, hash_halves
from rosenblatt.training.validation.splitting import Splitter
from tests.twins import integer_tables


@pytest.mark.parametrize(("n_rows", "n_folds"), [(19, 0), (100, 5), (2500, 2), (5000, 1)])
def test_more_rows_need_fewer_folds(n_rows, n_folds):
    assert len(Splitter(np.arange(n_rows) % 2).validation(1000, seed=0)) == n_folds


def test_each_row_is_held_out_once_and_every_fold_keeps_every_class():
    labels = np.repeat([0, 1, 2, 3], [200, 10, 2, 1])
    folds = Splitter(labels).validation(1000, seed=0)
    assert sorted(np.hstack([fold.held for fold in folds])) == list(range(212))
    for kept, held in folds:
        assert np.bincount(labels[held])[:2].tolist() == [40, 2]
        assert set(labels[kept]) == {0, 1, 2, 3}


def test_a_holdout_leaves_every_class_some_rows_to_train_on():
    labels = np.repeat([0, 1, 2], [40, 10, 1])
    assert np.bincount(labels[~Splitter(labels).holdout(0.5, seed=0)]).tolist() == [20, 5, 1]


@given(st.integers(0, 999), st.integers(5, 40))
def test_no_group_is_on_both_sides(seed, n_groups):
    random = np.random.default_rng(seed)
    groups, labels = random.integers(n_groups, size=200) * 7919, random.integers(3, size=200, dtype=np.int32)
    splitter = Splitter.of(Block(np.zeros((200, 1)), labels, groups=groups))
    held = splitter.holdout(0.3, seed)
    for kept, judged in [*splitter.validation(1000, seed), (~held, held)]:
        assert len(groups[judged]) and set(groups[kept]).isdisjoint(groups[judged])


def test_rows_with_times_are_validated_on_the_latest():
    times = np.random.default_rng(0).permutation(100) // 2 * 1.0
    ((kept, held),) = Splitter(np.arange(100) % 2, times=times).validation(1000, seed=0)
    assert (len(held), times[kept].max() < times[held].min()) == (20, True)


@given(integer_tables(most_features=4))
def test_rows_have_the_same_hash_just_where_they_are_equal(table):
    X, hashes = table[0], []
    for matrix in (X, np.float32(X), sparse.csr_array(X)):
        hashes.append(hash_halves(matrix, np.arange(X.shape[1])).sum(axis=1))
    assert (hashes[0] == hashes[1]).all() and (hashes[0] == hashes[2]).all()
    assert np.array_equal(hashes[0][:, None] == hashes[0], (X[:, None] == X).all(axis=2))


def copies_among(X, y):
    return find_copies(Block(X, np.asarray(y, np.int32)))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("columns", ["one measure", "measures", "many flags"])
@pytest.mark.parametrize("how", ["tripled", "bootstrap", "oversampled"])
def test_copies_are_found(how, columns, layout):
    random = np.random.default_rng(0)
    X = {
        "one measure": np.c_[random.normal(size=600), random.integers(2, size=600)],
        "measures": random.normal(size=(600, 5)),
        "many flags": random.integers(2, size=(600, 40)) * 1.0,
    }[columns]
    y = np.arange(600) % 30 == 0 if how == "oversampled" else random.integers(2, size=600)
    rows = {
        "tripled": np.repeat(np.arange(600), 3),
        "bootstrap": random.integers(600, size=600),
        "oversampled": np.repeat(np.arange(600), 1 + 28 * y),
    }[how]
    sets = copies_among(layout(X[rows]), y[rows])
    assert np.array_equal(sets[:, None] == sets, rows[:, None] == rows)


@pytest.mark.parametrize("n_rows", [100, 400, 5000])
@pytest.mark.parametrize("one_hot", [False, True])
def test_rows_that_are_equal_for_want_of_values_are_no_copies(n_rows, one_hot):
    random, levels = np.random.default_rng(0), (2, 3, 6)
    cells = [random.integers(n, size=n_rows) for n in levels]
    X = np.column_stack(
        [np.eye(n)[own] if one_hot else 1.0 * own for n, own in zip(levels, cells, strict=True)]
    )
    assert copies_among(X, sum(cells) % 2) is None


def test_a_very_common_row_is_no_copy():
    X = np.random.default_rng(0).normal(size=(500, 4)) * (np.arange(500) >= 200)[:, None]
    assert copies_among(X, X[:, 0] > 0) is None
