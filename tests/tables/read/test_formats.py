"""Files as Weka, KEEL, Orange, Excel, pandas and NumPy write them."""

import datetime
import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from scipy import sparse

from rosenblatt import InputError
from rosenblatt.tables import ColumnOptions, ReadOptions, read_table
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.tables.table import Hints
from rosenblatt.workflow import evaluate, train

PERIODS = pytest.mark.skipif(not hasattr(pl, "Extension"), reason="this Polars cannot open pandas periods")


def days(year, month, day):
    return (datetime.date(year, month, day) - datetime.date(1970, 1, 1)).days


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        fill(book, book.add_worksheet())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "rows", "features", "target", "classes"),
    [
        ("arff_first_cell.arff", 6, "band len", "grade", "high low"),
        ("arff_escaped.arff", 6, "k", "g", "u v"),
        ("arff_wrapped.arff", 4, "len", "grade", "high low"),
        ("tabs.arff", 2, "a b", "c", "x y"),
        ("weight.arff", 2, "a b", "c", "x y"),
        ("keel.dat", 4, "len kids", "Class", "no yes"),
        ("orange_categories.tab", 24, "deck band", "saved", "no yes"),
        ("orange_numbers.tab", 8, "len wid", "grade", "high low"),
        ("merged_feature.xlsx", 40, "plot wid", "grade", "high low"),
        ("merged_label.xlsx", 40, "len wid", "grade", "high low"),
        ("hidden.xlsx", 20, "x z", "y", "a b"),
        ("twohead.xlsx", 40, "len wid dep", "grade", "high low"),
        ("numbered_above_header.xlsx", 30, "from to a b c d e", "grade", "1 2"),
        ("single_quotes.csv", 8, "column_1", "column_2", "-1 1"),
        ("comment_inside.csv", 4, "len wid", "grade", "high low"),
        ("one_table.zip", 6, "band len", "grade", "high low"),
        ("named_index.parquet", 60, "x z", "y", "a b"),
        ("vectors.parquet", 8, "vec.1 vec.2", "grade", "high low"),
        pytest.param("pd_period.parquet", 60, "x c", "y", "a b", marks=PERIODS),
        ("xy.npz", 60, "column_1 column_2", "y", "0 1"),
        ("equal.npz", 30, "column_1 column_2", "y_train", "0 1"),
        ("unsorted.svm", 6, "", "label", "0 1"),
        ("fasttext.txt", 12, "text", "label", "high low"),
        ("plus.svm", 100, "", "label", "-1 +1"),
        ("ft_tab.txt", 40, "text", "label", "neg pos"),
    ],
)
def test_a_file_gives_its_rows_columns_and_classes(name, rows, features, target, classes, faults):
    table = read_labelled(faults / name)
    assert (len(table.rows), table.schema.target.name) == (rows, target)
    assert [column.name for column in table.schema.columns] == features.split()
    assert list(table.classes().names) == classes.split()
    assert not any(values.has_nulls() for values in table.rows.values)


@pytest.mark.parametrize(
    ("name", "column", "start"),
    [
        ("arff_first_cell.arff", "band", ["<5", "5to9", "<5", "5to9", "élevé"]),
        ("arff_escaped.arff", "k", ["'lo'", "'hi'"]),
        ("datefmt.arff", "a", [days(2020, 2, 1), days(2020, 4, 3)]),
        ("t1904.xlsx", "t", [1.5, 2.5, 3.5]),
        ("t1904.xlsx", "d", [days(2020, 1, 1)]),
        ("dur.xlsx", "x", [1, 5, 23, 25, 50, 1500]),
        ("merged_feature.xlsx", "plot", ["north"] * 20),
        pytest.param("pd_period.parquet", "c", [days(2020, 3, 1), days(2020, 2, 1)], marks=PERIODS),
    ],
)
def test_values_are_those_that_the_file_means(name, column, start, faults):
    assert read_labelled(faults / name).rows.values[column].to_list()[: len(start)] == start


def test_a_label_with_no_name_may_come_first(faults):
    table = read_labelled(faults / "unnamed_label_first.csv", columns=ColumnOptions(target=1))
    assert (table.rows.values.columns, table.rows.values.row(0), len(table.rows)) == (
        ["len", "wid"],
        (1, 2),
        8,
    )


def test_a_header_that_is_one_short_names_the_cause(read):
    with pytest.raises(InputError, match=r"header has 2 names.*line 2.*3 cells.*skip=1"):
        read("len,wid\n1.5,2,low\n2.5,3,high\n")


ARFF = "@relation r\n@attribute a real[0,9]\n@attribute b{x,'y, z'} % kinds\n@attribute c{u v}\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1,x,u\n?,'y, z',v\n",
        '1,x,u% note\n? , "y, z" , v % it\'s 5%\n',
        "1 x u {2}\n<null>\t'y, z'\tv\n",
        "{0 1}, {3}\n{0 ?,1 'y, z',2 v}\n",
        "1,x,u,\n\n% between\n,'y, z',v",
    ],
)
def test_arff_rows_are_read_in_any_dress(rows, read):
    assert read(f"{ARFF}@DATA\n{rows}").cells.rows() == [(1, "x", "u"), (None, "y, z", "v")]


def test_keel_names_its_target_and_its_inputs(labelled):
    text = f"{ARFF}@inputs a\n@output b\n@data\n1,x,u\n2,'y, z',v\n"
    assert (labelled(text).schema.target.name, labelled(text).rows.values.columns) == ("b", ["a"])
    assert labelled(text, keep="c").rows.values.columns == ["a", "c"]
    assert labelled(text, target="c").rows.values.columns == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{ARFF}@data\n1,x,u\n2,w,v\n", 'line 7, column "b": "w" is not one of "x", "y, z"'),
        ("@relation r\n@attribute bag relational\n@data\n", "line 2: cannot read the ARFF statement"),
        ("@relation r\n@attribute d date yyyy/MM\n@data\n2020/13\n", "line 4.*not a date as declared"),
    ],
)
def test_a_fault_in_an_arff_file_is_named(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_orange_marks_its_target_its_categories_and_what_to_ignore(labelled):
    table = labelled(
        "y\tlegs\tname\tkg\nowl tit\td\tstring\tc\nclass\t\tmeta\n" + "owl\t2\tA\t1\ntit\t4\tB\t2\n"
    )
    assert table.schema.target.name == "y"
    assert [(c.name, c.kind) for c in table.schema.columns] == [("legs", "category"), ("kg", "number")]


def test_single_letters_are_not_taken_for_oranges_header(read):
    assert len(read("cap\tgill\nc\td\nc\tm\nc\td\nd\tm\n")) == 4


def test_a_merged_title_is_no_header_and_a_merged_note_no_row(labelled):
    def fill(book, sheet):
        sheet.merge_range("A1:B1", "Weather")
        for line, row in enumerate([("sky", "play"), *[("sun", "no"), ("rain", "yes")] * 3], 1):
            sheet.write_row(line, 0, row)
        sheet.merge_range("A9:B9", "Collected in May")

    table = labelled(workbook(fill))
    assert (table.schema.order, table.classes().names) == (("sky", "play"), ("no", "yes"))


def test_times_that_run_past_midnight_are_hours(labelled):
    def fill(book, sheet):
        sheet.write_column("A1", ["took", 0.25, 1.25], book.add_format({"num_format": "h:mm"}))
        sheet.write_column("B1", ["y", "a", "b"])

    assert labelled(workbook(fill)).rows.values["took"].to_list() == [6, 30]


def test_a_far_cell_is_named_before_room_is_made_for_it(faults, saved):
    with pytest.raises(InputError, match=r"XFD1048576.*stray cell"):
        read_table(faults / "far_cell.xlsx")

    def fill(book, sheet):
        sheet.write_column("A1", ["x", 1, 2])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
        book.add_worksheet("Junk").write("ZZ900000", "x")

    path = saved(workbook(fill))
    assert len(read_table(path, ReadOptions(sheet=1))) == 2
    with pytest.raises(InputError, match='"Junk" reaches as far as ZZ900000'):
        read_table(path)


@PERIODS
@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "D", "h"])
def test_periods_in_parquet_are_read_as_from_the_frame(frequency, labelled):
    frame = pd.DataFrame({"p": pd.period_range("1969-11-30", periods=6, freq=frequency), "y": [*"ababab"]})
    assert labelled(written(frame.to_parquet)).rows.values.equals(read_labelled(frame).rows.values)


def test_a_named_index_is_there_to_keep(faults):
    table = read_labelled(faults / "named_index.parquet", columns=ColumnOptions(keep="site"))
    assert (table.rows.values.columns, table.schema.target.name) == (["x", "z", "site"], "y")


VECTORS = [[1.0, 2.0], None, [3.0, None]]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"v": VECTORS}),
        pd.DataFrame({"v": [np.array([1, 2]), None, np.array([3, np.nan])]}),
        pl.DataFrame({"v": VECTORS}, schema={"v": pl.Array(pl.Float64, 2)}),
        pa.table({"v": VECTORS}),
        [{"v": vector} for vector in VECTORS],
    ],
    ids=["lists", "arrays", "Polars", "Arrow", "rows"],
)
def test_lists_of_one_length_become_numbered_columns(data):
    assert read_table(data).cells.to_dict(as_series=False) == {"v.1": [1, None, 3], "v.2": [2, None, None]}


def test_a_column_of_lists_is_dropped_by_its_own_name():
    data = {"v": [[1, 2], [3, 4]], "tags": [["a"], ["b", "c"]], "x": [1, 2], "y": ["a", "b"]}
    assert read_labelled(data, columns=ColumnOptions(drop=["v", "tags"])).rows.values.columns == ["x"]
    with pytest.raises(InputError, match=r'"tags".*one length.*drop=\["tags"\]'):
        read_labelled(data)


@pytest.mark.parametrize(
    "data",
    [
        np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]]),
        {"column_1": [1, 3], "column_2": np.ma.array([2, 4], mask=[1, 0])},
        {"column_1": pa.array([1, 3]), "column_2": [pd.NA, 4]},
        [[1, pd.NA], [3, 4]],
        [{"column_1": 1}, {"column_2": np.int64(4), "column_1": 3}],
        pa.table({"column_1": [1, 3], "column_2": [None, 4]}),
    ],
    ids=["masked", "masked column", "NA", "NA in rows", "absent key", "Arrow"],
)
def test_missing_cells_and_names_survive(data):
    assert read_table(data).cells.to_dict(as_series=False) == {"column_1": [1, 3], "column_2": [None, 4]}


X, Y = np.arange(8.0).reshape(4, 2), np.array([0, 1, 1, 0])


@pytest.mark.parametrize(
    "arrays",
    [
        {"y": Y[:, None], "X": X},
        {"X_test": np.ones((9, 2)), "y_test": np.ones(9), "X_train": X, "y_train": Y},
        {"train_labels": Y, "val_labels": 1 - Y, "val_images": -X, "train_images": X},
        {"data": X, "target": Y, "feature_names": np.array(["a", "b"])},
    ],
)
def test_an_archive_pairs_the_training_matrix_with_its_labels(arrays, labelled):
    rows = labelled(written(lambda file: np.savez(file, **arrays))).rows
    assert (rows.values.to_numpy().tolist(), rows.labels.to_list()) == (X.tolist(), [*"0110"])


def zipped(*names):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                archive.writestr(name, "x,y\n1,a\n2,b\n")

    return written(write)


def test_a_zip_from_a_mac_is_its_one_table(read):
    assert len(read(zipped("data/t.csv", "__MACOSX/data/._t.csv", "data/.DS_Store"))) == 2


NEW_KEYS = "".join(json.dumps({f"k{n}": 1, "y": n % 2}) + "\n" for n in range(3000))
NEW_PATHS = "".join(json.dumps({f"a{n % 60}": {f"b{n // 60}": 1}, "y": n % 2}) + "\n" for n in range(3000))
REFUSED = {
    "Vowpal Wabbit": ("1 2.0 'tag|a x:1\n-1 | y:2 z\n", "Vowpal Wabbit"),
    "LIBSVM": ("1,2 1:5\n3 2:1\n", "line 1.*several labels a row"),
    "spaced LIBSVM": ("3 2:1\n1, 2 1:5\n", "line 2.*several labels a row"),
    "fastText": ("__label__a one\n__label__a __label__b two\n", "line 2.*several labels a row"),
    "one-hot": (written(lambda file: np.savez(file, X=X, y=np.eye(2)[Y])), "several labels a row"),
    "lists": ('{"x": 1, "y": [0, 1]}\n{"x": 2, "y": [1, 0]}\n', "several labels a row"),
    "ragged lists": ('{"x": 1, "y": ["a"]}\n{"x": 2, "y": ["a", "b"]}\n', "several labels a row"),
    "SciPy": (written(lambda file: sparse.save_npz(file, sparse.csr_matrix(X))), "scipy.sparse"),
    "two tables": (zipped("a.csv", "b.csv"), 'zip archive of "a.csv", "b.csv"'),
    "an index twice": ("1 1:2\n0 2:1 1:3 2:5\n", 'line 2: "2:5" repeats an index'),
    "new keys": (NEW_KEYS, "3,001 different keys in 3,000 rows, and the limit"),
    "new paths": (NEW_PATHS, "different keys in 3,000 rows"),
    "depth": ('{"a":' * 100_000 + "1" + "}" * 100_000, "more than 32 deep"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_what_cannot_be_learned_from_is_refused_by_name(kind, labelled):
    content, message = REFUSED[kind]
    with pytest.raises(InputError, match=message):
        labelled(content)


def test_the_vowpal_wabbit_file_is_named_and_padded_bars_are_not(faults, read):
    with pytest.raises(InputError, match="Vowpal Wabbit"):
        read_table(faults / "vw.txt")
    assert read("1 | 10:30 | a\n2 | 11:45 | b\n").cells.shape == (2, 3)


def test_brackets_in_json_strings_are_not_depth(read):
    assert len(read(json.dumps({"text": '\\"' + "{[" * 99, "y": 1}) + "\n")) == 1


def test_a_percent_sign_in_an_arff_value_is_no_comment(read):
    text = "@relation r\n@attribute y {0-10%,10%-20%,5}\n@data\n0-10%\n10%-20% % high\n5% a note\n"
    assert read(text).cells["y"].to_list() == ["0-10%", "10%-20%", "5"]


def test_an_arff_row_may_share_the_line_of_its_keyword(labelled):
    rows = labelled(f"{ARFF}@output\tb\n@data 1,x,u\n2,'y, z',v\n").rows
    assert rows.labels.to_list() == ["x", "y, z"]


def test_an_arff_year_of_two_digits_is_read_as_weka_does(read):
    cells = read("@relation r\n@attribute d date dd/MM/yy\n@data\n01/02/68\n01/02/20\n").cells
    assert cells["d"].dt.year().to_list() == [1968, 2020]


@pytest.mark.parametrize("names", ["Xtr Ytr Xte Yte", "x1 y1 x2 y2", "a_x a_y b_x b_y"])
@pytest.mark.parametrize("shape", [(4,), (1, 4)])
def test_the_labels_of_another_matrix_are_neither_target_nor_feature(names, shape, labelled):
    y = np.reshape([0, 1, 1, 0], shape)
    arrays = dict(zip(names.split(), (X, y, X + 1, 1 - y), strict=True))
    rows = labelled(written(lambda file: np.savez(file, **arrays))).rows
    assert (rows.values.to_numpy().tolist(), rows.labels.to_list()) == (X.tolist(), [*"0110"])


def test_an_array_of_bytes_may_hold_accents():
    assert read_table({"x": np.array(["é".encode(), b"a"])}).cells["x"].to_list() == ["é", "a"]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
def test_json_that_is_not_an_object_for_each_row_is_refused(orient, read):
    with pytest.raises(InputError, match=r"object (for|on) each"):
        read(pd.DataFrame({"x": [1, 2, 3], "y": [*"aba"]}).to_json(orient=orient))


def test_the_empty_row_that_pandas_leaves_below_two_rows_of_names_is_not_predicted(tmp_path):
    names = pd.MultiIndex.from_tuples([("size", "kg"), ("size", "cm"), ("kind", "y")])
    pd.DataFrame([[1.5, 2, "a"], [7.5, 9, "b"]] * 3, columns=names).to_excel(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", hints=Hints(every_row=True)).lines.tolist() == [4, 5, 6, 7, 8, 9]


def test_oranges_prefixes_count_where_none_marks_the_class(faults):
    schema = read_labelled(faults / "or_pre_noclass.tab").schema
    assert [(c.name, c.kind) for c in schema.columns] == [("D#k", "category"), ("C#x", "number")]


@pytest.mark.parametrize(
    ("line", "format"),
    [
        ("__label__{}\tgood film", "fasttext"),
        ("good film\t__label__{}", "fasttext"),
        ("__label__{}\t1.5", "csv"),
        ("__label__{}\tred\tlarge", "csv"),
        ("__label__{},good film", "csv"),
    ],
)
def test_a_tab_may_part_a_fasttext_label_from_its_text(line, format, read):
    table = read("\n".join(map(line.format, "abab")))
    assert table.format == format
    assert format == "csv" or table.cells.rows() == [("good film", label) for label in "abab"]


def test_a_model_that_took_fasttext_for_a_table_goes_on_doing_so(faults):
    path, columns = faults / "ft_tab.txt", ColumnOptions(target=1)
    model = train(path, columns=columns, reading=ReadOptions(format="csv"), holdout=0).model
    assert evaluate(model, path).accuracy == evaluate(model, path, reading=ReadOptions(format="csv")).accuracy
