import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.training.validation.splitting import choose_groups
from rosenblatt.workflow import ColumnOptions, train
from rosenblatt.workflow.checking import check
from rosenblatt.workflow.training.pieces import LabelledPieces
from rosenblatt.workflow.training.validation.split import Split
from tests.tables.subjects import subjects


def test_each_patient_is_held_out_whole(faults, command):
    found = command("train", faults / "patients.csv", "--json").json
    assert (found["features"], found["holdout"]["rows"]) == (30, found["rows"] // 5)
    assert found["holdout_accuracy"] < 0.8
    assert any('"patient_id"' in notice and "held out whole" in notice for notice in found["notices"])
    assert command("train", faults / "patients.csv", "--keep", 1, "--json").json["holdout_accuracy"] == 1


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(("count", "each"), [(60, 2), (40, 5), (12, 100)])
@pytest.mark.parametrize(
    ("name", "form", "is_feature"),
    [
        ("patient_id", "P{:03}", False),
        ("subject", None, False),
        ("USUBJID", "{:05}", False),
        ("Tier", "x{}z", False),
        ("患者", None, True),
    ],
)
def test_an_id_whose_rows_share_a_label_is_the_group(name, form, is_feature, count, each, shuffled):
    table = read_labelled(subjects(name, form, count, each, shuffled))
    assert (table.schema.group.name, name in table.rows.values) == (name, is_feature)
    assert len(set(table.rows.groups)) == count


def test_codes_that_are_issued_in_turn_are_groups_without_other_evidence():
    assert read_labelled(subjects("Tier", "T{}", 30, 5, spread=99)).schema.group.name == "Tier"


def test_ids_that_start_again_with_each_round_of_visits_are_groups():
    rounds = subjects("id", None, 50, 3).sort(pl.int_range(150) % 3, "id")
    assert read_labelled(rounds).schema.group.name == "id"


def test_a_dropped_id_still_keeps_its_rows_together():
    table = read_labelled(subjects("patient_id", None, 30, 5), columns=ColumnOptions(drop=[1]))
    assert table.schema.group.name == "patient_id"


def test_a_category_that_truly_predicts_the_class_is_no_group():
    frame = subjects("postcode", "AB{} 1XY", 40, 20, shuffled=True, spread=99)
    summary = train(frame.insert_column(1, frame["postcode"].rank("dense").sin().alias("latitude"))).summary
    assert (summary.columns["category"], summary.holdout_accuracy > 0.95) == (1, True)
    assert any('group="postcode"' in notice for notice in summary.notices)


def test_the_odour_of_mushrooms_is_no_group(data):
    table = read_labelled(data / "agaricus-lepiota.data", columns=ColumnOptions(target=1))
    assert (table.schema.group, len(table.schema.columns)) == (None, 22)


def test_a_check_takes_a_repeating_id_for_a_factor():
    assert "patient_id" in check(subjects("patient_id", None, 10, 3)).references


def test_a_given_group_is_no_feature_and_is_not_needed_to_predict(command):
    frame = subjects("ward", None, 10, 10).with_columns(y=pl.int_range(100) % 2)
    frame.select(pl.exclude("ward"), "ward").write_csv("all.csv")
    frame.drop("ward", "y").write_csv("new.csv")
    found = command("train", "all.csv", "--group", "ward", "-o", "model", "--json").json
    assert (found["target"], found["features"], found["holdout"]["rows"]) == ("y", frame.width - 2, 20)
    assert len(command("predict", "model", "new.csv").out.split()) == 101


def test_no_group_is_on_both_sides_and_a_row_with_none_stands_alone():
    frame = subjects("g", "{}", 50, 4, shuffled=True).with_columns(pl.when(pl.int_range(200) < 150).then("g"))
    table = read_labelled(frame, columns=ColumnOptions(group="g"))
    split = Split(LabelledPieces.in_memory(table), Labels(("a", "b")), 0.3, 1, "groups")
    kept, held = (
        frame["g"][split.total(side, lambda rows, _: rows.lines - 1, "")] for side in ("kept", "held")
    )
    assert set(kept) & set(held) == {None}
    assert len(held) == split.n_held == pytest.approx(60, abs=2)


def test_one_group_for_each_class_leaves_nothing_to_hold_out():
    frame = subjects("g", None, 2, 20)
    summary = train(frame, columns=ColumnOptions(group="g")).summary
    assert summary.holdout is None
    assert any("too few groups" in notice for notice in summary.notices)


@given(st.integers(0, 999), st.integers(2, 60), st.integers(2, 5), st.sampled_from([0.1, 0.2, 0.5, 0.95]))
def test_the_holdout_is_near_its_share_and_leaves_every_class_some_rows(seed, n_groups, n_classes, share):
    random = np.random.default_rng(seed)
    counts = random.integers(10, 20, (n_groups, n_classes)) * (random.random((n_groups, n_classes)) < 0.3)
    held = choose_groups(sparse.csr_matrix(counts), share, seed)
    assert np.array_equal(counts[~held].any(axis=0), counts.any(axis=0))
    if share <= 0.5 and n_groups >= 30:
        assert abs(counts[held].sum() - share * counts.sum()) <= counts.sum(axis=1).max()
