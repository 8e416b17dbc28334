import csv
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt import InputError
from rosenblatt.tables import ReadOptions, limits, read_table
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.tables.read import pieces
from rosenblatt.tables.table import Hints

CELLS = st.sampled_from(["a", "b c", "é", 'say "hi"', "x,y", "two\nlines", '"\n"', "", "7"])


def read_in_pieces(path, size, options=None, remote=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_BYTES", size)
        tables = [
            piece()
            for piece in pieces.read_pieces(
                path, options or ReadOptions(), Hints(), "elsewhere" if remote else "some"
            )
        ]
    lines = [line for table in tables for line in table.lines.tolist()]
    return pl.concat([table.cells.cast(pl.String).fill_null("") for table in tables]).rows(), lines


@given(
    rows=st.lists(st.one_of(st.tuples(st.just("k"), CELLS, CELLS), st.just(())), min_size=30, max_size=80),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    size=st.integers(60, 200),
    remote=st.booleans(),
)
def test_pieces_hold_the_rows_and_lines_of_the_whole(tmp_path_factory, rows, ending, size, remote):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("key", "one", "two"), ("k", "a", "a"), *rows])
    path = tmp_path_factory.mktemp("pieces") / "t.csv"
    path.write_bytes(text.getvalue().replace("\n", ending).encode())
    options = ReadOptions(separator=",", header=True, skip=0)
    whole = read_table(path, options)
    expected = whole.cells.cast(pl.String).fill_null("").rows(), whole.lines.tolist()
    assert read_in_pieces(path, size, options, remote) == expected


def test_a_quotation_mark_inside_a_cell_does_not_move_the_cuts(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("size,note,kind\n" + '1,5" nail,a\n2,"two\nlines",b\n3,plain,a\n' * 60)
    for size in range(150, 190):
        assert [row[1] for row in read_in_pieces(path, size)[0]] == ['5" nail', "two\nlines", "plain"] * 60


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1000)
    (tmp_path / "t.csv").write_text("a,b\n" + "1,x\n" * 50 + "2," + "y" * 5000)
    with pytest.raises(InputError, match="line 52 is longer than"):
        read_in_pieces(tmp_path / "t.csv", 100)


@pytest.mark.parametrize(("last", "kind"), [("2024", "number"), ("later", "category")])
def test_a_number_in_a_folders_name_is_a_number_beside_typed_columns(tmp_path, last, kind):
    for year in ("2022", last):
        (folder := tmp_path / f"year={year}").mkdir()
        pl.DataFrame({"x": [1.5, 2.5], "y": ["a", "b"]}).write_parquet(folder / "part.parquet")
    first = read_labelled(tmp_path).schema.columns[0]
    assert (first.name, first.kind) == ("year", kind)
