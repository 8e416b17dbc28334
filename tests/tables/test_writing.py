import csv
import errno
import io
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt import TableWarning
from rosenblatt.tables import read_table, writing
from rosenblatt.tables.read.csv.escaping import escaped, unescaped
from rosenblatt.workflow import predict, train

TESTS = "user,x,result\n@u0q,1,-ve\n@u1q,2,-ve\nplain,8,+ve\nother,9,+ve\n"


@pytest.fixture
def trained(command):
    Path("tests.csv").write_text(TESTS)
    assert command("train", "tests.csv", "--drop", "user", "-o", "m").status == 0


@given(st.lists(st.none() | st.text("'=+-@ \t1a", max_size=4)))
def test_unescaping_gives_back_any_text_and_none_starts_a_formula(cells):
    text, count = escaped(pl.Series(cells, dtype=pl.String))
    assert unescaped(text).to_list() == cells
    assert count == sum(old != new for old, new in zip(cells, text, strict=True))
    assert not any(cell.lstrip().startswith(("=", "@", "+a", "-a")) for cell in text.drop_nulls())


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz"])
def test_escaped_cells_are_counted_and_read_back_as_they_were(command, trained, name):
    assert "before 6 cells" in command("predict", "m", "tests.csv", "--carry", "user", "-o", name).err
    assert read_table(name).cells.rows() == read_table("tests.csv").cells.drop("x").rows()


def test_the_flag_leaves_the_apostrophes_out(command, trained):
    guarded, bare = (command("predict", "m", "tests.csv", *flags) for flags in ([], ["--no-escape-formulas"]))
    assert (guarded.out.split()[1], "--no-escape-formulas" in guarded.err) == ("'-ve", True)
    assert (bare.out.split()[1], "apostrophe" in bare.err) == ("-ve", False)
    assert "before 6 cells" in command("check", "tests.csv", "--drop", "user", "--mark", "a.csv").err
    command("check", "tests.csv", "--drop", "user", "--mark", "b.csv", "--no-escape-formulas")
    assert [row[:-1] for row in csv.reader(io.StringIO(Path("b.csv").read_text()))] == [
        line.split(",") for line in TESTS.split()
    ]


def test_python_warns_and_names_are_escaped_too(tmp_path):
    table = {"=x": [1, 9], "y": ["a", "b"]}
    found = predict(train(table).model, table, carry=["=x"])
    with pytest.warns(TableWarning, match="1 cell .*escape_formulas=False"):
        found.write(path := tmp_path / "out.csv")
    assert (path.read_text()[:4], read_table(path).names) == ("'=x,", ["=x", "prediction"])


def test_a_model_that_knows_text_with_an_apostrophe_still_finds_it(tmp_path):
    model = train({"'=sign": ["'+ve", "'-ve"], "y": ["a", "b"]}).model
    (path := tmp_path / "new.csv").write_text("'=sign,id\n'+ve,1\n'-ve,2\n")
    assert predict(model, path).frame["prediction"].to_list() == ["a", "b"]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.jsonl"])
def test_a_full_disk_gets_a_sentence_and_loses_nothing(command, trained, monkeypatch, name):
    class Full(io.RawIOBase):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    Path(name).write_text("old")
    monkeypatch.setattr(writing, "open", lambda *_: Full(), raising=False)
    outcome = command("predict", "m", "tests.csv", "-o", name)
    assert outcome.status == 2 and outcome.err.startswith(f"Error: Cannot write {name}: ")
    assert "No space left" in outcome.err and len(outcome.err.splitlines()) == 1
    assert {path.name for path in Path().iterdir()} == {"m", "tests.csv", name}
    assert Path(name).read_text() == "old"


@pytest.mark.parametrize(
    "flags", [("check", "--mark"), ("check", "-o"), ("train", "-o"), ("train", "--report")]
)
def test_a_dash_never_becomes_a_file(command, flags):
    outcome = command(flags[0], "example:and", flags[1], "-")
    assert (outcome.status, "Give the name of a file" in outcome.err) == (2, True)
    assert not list(Path().iterdir())
