"""Codes that look like numbers."""

import numpy as np
import polars as pl
import pytest

from rosenblatt.errors import InputError
from rosenblatt.tables import ColumnOptions
from rosenblatt.tables.infer.labelled import read_labelled

ROWS = np.arange(200)
CODES = (117_900 + ROWS * 7 % 30).astype(str)


def kinds(labelled):
    return {column.name: column.kind for column in labelled.schema.columns}


@pytest.mark.parametrize("format", ["frame", "parquet", "ndjson"])
def test_whole_numbers_stored_as_strings_beside_numbers_are_categories(format, tmp_path):
    data = pl.DataFrame({"role": CODES, "fee": (ROWS % 40 / 4).astype(str), "y": ROWS % 7 // 4})
    if format != "frame":
        getattr(data, f"write_{format}")(data := tmp_path / "table")
    labelled = read_labelled(data)
    assert kinds(labelled) == {"role": "category", "fee": "number"}
    assert any('stored as strings are codes, not quantities, in "role"' in n for n in labelled.notices)
    assert kinds(read_labelled(data, columns=ColumnOptions(numeric="role")))["role"] == "number"


def test_a_table_of_nothing_but_strings_is_guessed_as_text_is():
    assert kinds(read_labelled({"role": CODES, "y": (ROWS % 2).astype(str)})) == {"role": "number"}


def test_a_time_stored_as_strings_still_orders_the_rows():
    table = {"year": (2000 + ROWS // 10).astype(str), "x": ROWS % 9, "y": ROWS % 2}
    assert read_labelled(table, columns=ColumnOptions(time="year")).rows.times[-1] == 2019


@pytest.mark.parametrize(
    "codes", [["V57", "E885", "V45.81"], ["0001F", "0002F", "0001F"], ["C5", "C6", "C7"]]
)
def test_codes_with_letters_make_the_numbers_among_them_codes_too(codes, column):
    cells = [*(f"{250 + n % 20}.{n % 2}0" for n in ROWS), *codes]
    assert column(*cells).rows.values["x"].to_list() == cells


@pytest.mark.parametrize("strays", [["l2"], ["5K", "7K", "2M"]])
def test_a_typo_or_an_amount_is_no_code(strays, column):
    with pytest.raises(InputError, match="is not a number"):
        column(*ROWS % 50, *strays)


def test_one_message_lists_every_column_that_is_refused(labelled):
    rows = "".join(f"{n},{n},{n},{n},{n % 2}\n" for n in ROWS % 50)
    with pytest.raises(InputError, match=r'(?s)column "a": "lost".*refused too: "c", "d"\.$'):
        labelled(f"a,b,c,d,y\n{rows}lost,1,gone,1..2,1\n")


def test_public_tables_of_codes_need_no_flag(data):
    folder = data / "tables" / "classes"
    assert set(kinds(read_labelled(folder / "amazon.parquet")).values()) == {"category"}
    found = kinds(read_labelled(folder / "diabetes130.parquet"))
    assert [found[name] for name in ("diag_1", "diag_3", "num_medications")] == ["category"] * 2 + ["number"]


def test_every_public_table_of_classes_is_read_with_no_flag(data):
    paths = sorted((data / "tables" / "classes").glob("*.parquet"))
    assert len(paths) > 20
    for path in paths:
        labelled = read_labelled(path)
        assert len(labelled.rows) == pl.scan_parquet(path).select(pl.len()).collect().item(), path.name
        assert len(labelled.classes().names) >= 2
