"""No measure flatters a model: copies, repeating ids, serial numbers and leaks."""

import numpy as np
import polars as pl
import pytest

from rosenblatt import AssociationPerceptron, InputError
from rosenblatt.tables.read import pieces
from rosenblatt.workflow import ColumnOptions, train
from rosenblatt.workflow.training import pieces as labelled_pieces
from tests.tables.subjects import subjects


@pytest.mark.parametrize("model", ["auto", "association", "kernel"])
def test_noise_with_each_row_three_times_measures_as_noise(faults, command, model):
    found = command("train", faults / "tripled.csv", "--model", model, "--json").json
    assert found["holdout_accuracy"] < 0.6
    assert any("67% of the rows are copies" in notice for notice in found["notices"])


def test_no_copy_is_in_another_fold(faults):
    result = train(faults / "tripled.csv", AssociationPerceptron(), holdout=0, cv=5)
    rows = pl.read_csv(faults / "tripled.csv").with_columns(fold=result.folds)
    assert rows.n_unique() == rows.drop("fold").n_unique()
    assert result.summary.cv["accuracy"].mean < 0.56


def test_copies_that_lie_in_other_pieces_are_found_in_a_sample(faults, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10_000)
    monkeypatch.setattr(labelled_pieces, "MOST_PRINTS", 200)
    summary = train(faults / "tripled.csv", AssociationPerceptron(), stream=True).summary
    assert summary.holdout_accuracy < 0.6 and any("are copies" in notice for notice in summary.notices)


def test_a_text_that_is_repeated_is_a_copy():
    random, words = np.random.default_rng(0), [a + b + c for a in "bdfgklm" for b in "aeiou" for c in "nprst"]
    texts = pl.DataFrame({"note": [" ".join(random.choice(words, 8)) for _ in range(300)], "y": [0, 1] * 150})
    assert train(pl.concat([texts] * 3), columns=ColumnOptions(text=["note"])).summary.holdout_accuracy < 0.65


def test_rows_that_are_equal_for_want_of_values_are_ordinary():
    random = np.random.default_rng(0)
    sex, deck, band = (random.integers(n, size=900) for n in (2, 3, 5))
    table = {"sex": sex, "deck": [f"d{n}" for n in deck], "band": band, "y": (sex + deck + band) % 2}
    summary = train(table, AssociationPerceptron()).summary
    assert summary.holdout_accuracy > 0.97 and not any("copies" in notice for notice in summary.notices)


@pytest.mark.parametrize("model", ["perceptron", "association"])
def test_a_repeating_id_gives_both_figures_with_the_new_ids_first(faults, command, model):
    found = command("train", faults / "visits.csv", "--model", model, "--json").json
    assert found["group"] == "patient_id"
    assert found["holdout"]["accuracy"] < 0.6 < 0.8 < found["known_groups"]["accuracy"]
    shown = command("train", faults / "visits.csv", "--model", model).out
    assert 0 < shown.index('for new values of "patient_id"') < shown.index('for known values of "patient_id"')


@pytest.mark.parametrize(("flipped", "is_group"), [(0.25, True), (0.5, False)])
@pytest.mark.parametrize("name", ["customer_no", "Tier"])
def test_an_id_is_a_group_just_where_it_makes_a_difference(name, flipped, is_group):
    table = subjects(name, "x{}z", 200, 8, shuffled=True)
    y = (table["y"] == "a") ^ pl.Series(np.random.default_rng(0).random(len(table)) < flipped)
    summary = train(table.with_columns(y=y)).summary
    assert (summary.group, summary.known_groups is not None) == (name if is_group else None, is_group)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("filled", "missing"), [("first", 400), ("none", 500)])
def test_groups_that_are_not_filled_in_are_refused(filled, missing, stream):
    table = subjects("family", "F{}", 100, 5)
    table = table.with_columns(
        pl.when(pl.col("family").is_first_distinct() & (filled == "first")).then("family")
    )
    with pytest.raises(InputError, match=f'"family" is empty in {missing} of the 500 rows'):
        train(table, columns=ColumnOptions(group="family"), stream=stream)


def test_serial_numbers_that_predict_the_class_are_asked_about(faults, command):
    refused = command("train", faults / "serial_id.csv")
    assert (refused.status, "--drop SK_ID_CURR" in refused.err) == (2, True)


@pytest.mark.parametrize("gaps", [1, 3, 20])
@pytest.mark.parametrize("start", [5_000_000, 100_002])
def test_serial_numbers_may_start_anywhere_and_have_gaps(start, gaps):
    random = np.random.default_rng(0)
    table = {"ticket": start + random.integers(1, gaps + 1, 300).cumsum(), "x": random.normal(size=300)}
    with pytest.raises(InputError, match="counts the rows"):
        train(table | {"y": np.arange(300) // 150})


def leaks_in(table):
    return [n.split('"')[1] for n in train(table, holdout=0).summary.notices if "all but decides" in n]


def test_a_column_that_is_filled_for_one_class_is_named(faults):
    assert leaks_in(faults / "leak_missing.csv") == ["refund"]


@pytest.mark.parametrize("share", [0.5, 0.03])
@pytest.mark.parametrize("kind", ["amount", "status", "date"])
def test_any_column_that_alone_decides_is_named(kind, share):
    random = np.random.default_rng(0)
    y = np.sort(random.random(3000) < share)
    leak = {
        "amount": y * random.uniform(1, 9, 3000),
        "status": np.where(y, "closed", random.choice(["open", "new"], 3000)),
        "date": [f"2024-03-{1 + n % 28:02}" if own else None for n, own in enumerate(y)],
    }[kind]
    assert leaks_in(
        {"x": random.normal(size=3000) + y, "flag": y * 0 + [0, 1] * 1500, kind: leak, "y": y}
    ) == [kind]


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "albatross-owl", "clouds"])
def test_classes_that_are_just_easy_to_tell_are_no_leak(name):
    assert leaks_in(f"example:{name}") == []
