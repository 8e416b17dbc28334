import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rosenblatt.cli.spelling import with_flags
from rosenblatt.errors import InputError
from rosenblatt.tables.read import pieces
from rosenblatt.tables.read.csv.cutting import cut_any, cut_regular
from rosenblatt.tables.read.csv.layout import Layout
from rosenblatt.tables.read.csv.records import Dialect, end_of_records, split_records
from rosenblatt.tables.read.text import Text
from rosenblatt.tables.read.trimming import Trimming


def layout(separator):
    dialect = Dialect(separator, trusted=separator == ",")
    return Layout(dialect, ("a", "b", "c"), False, 3, 1, {}, Trimming.of((), (), True), None, {}, ())


def span(text):
    return Text(text.encode(), io.BytesIO(), "t", None, None).whole()


def content(cut):
    cells = cut.cells.select(pl.all().fill_null("").str.strip_chars())
    return cells.rows(), cut.lines.tolist(), cut.ledger


CELLS = st.sampled_from(
    [
        "",
        "a",
        " b",
        '"c"',
        '"d,e"',
        '"f\ng"',
        '"h""i"',
        'j"',
        '"k',
        ' "l"',
        '"m" ',
        '"\t"',
        'n"o"',
        '"p"q"',
        '""',
        "#",
    ]
)


ROWS = st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.lists(CELLS, max_size=4), max_size=4)


@settings(max_examples=400)
@given(ROWS, st.sampled_from(",\t"), st.sampled_from(["\n", "\r\n"]))
def test_whatever_the_fast_path_accepts_the_plain_one_reads_alike(rows, separator, ending):
    text = span("".join(separator.join(row) + "\n" for row in [["x", "y", "z"], *rows]).replace("\n", ending))
    if (fast := cut_regular(text, layout(separator))) is not None:
        assert content(fast) == content(cut_any(text, layout(separator)))


@settings(max_examples=400)
@given(st.text('a"", \n\n', max_size=24), st.sampled_from([",", " ", ""]))
def test_a_span_never_ends_inside_a_record(text, separator):
    dialect, data = Dialect(separator, trusted=True), f"{text}\n".encode()
    starts = {record.line for record in split_records(text.split("\n"), dialect, width=99)}
    for line_end in (place + 1 for place, byte in enumerate(data[:-1]) if byte == ord("\n")):
        assert data[: end_of_records(dialect, data, line_end)].count(b"\n") + 1 in starts


@given(
    st.lists(st.lists(st.text('ab,;" \n', max_size=4).map("x{}x".format), min_size=3, max_size=3), min_size=1)
)
def test_what_the_csv_module_writes_is_read_back_with_its_line_numbers(rows):
    text, lines = io.StringIO(), []
    for row in rows:
        lines.append(1 + text.getvalue().count("\n"))
        csv.writer(text, lineterminator="\n").writerow(row)
    whole = span(text.getvalue())
    for cut in filter(None, (cut_regular(whole, layout(",")), cut_any(whole, layout(",")))):
        assert (cut.cells.rows(), cut.lines.tolist(), cut.ledger.rows) == (
            [*map(tuple, rows)],
            lines,
            len(rows),
        )


def test_unpaired_quotes_lose_no_rows(read):
    lines = ['ham\t"Hello there', "spam\tWin, now", 'ham\tso he said"', 'spam\t5" disks', "ham\tok"]
    assert read("\n".join(lines)).cells.rows() == [tuple(line.split("\t")) for line in lines]


def test_a_late_word_or_fraction_in_a_column_of_integers_is_kept(read):
    start = "x,y\n" + "1,a\n" * 1500
    assert read(start + "2.5,b\n").cells["x"][-1] == 2.5
    assert read(start + "two,b\n").cells["x"][-1] == "two"


def test_a_late_short_row_is_found(read):
    with pytest.raises(InputError, match="line 1502 has 2 cells"):
        read("x,y,z\n" + "1,a,\n" * 1500 + '2,"b,c"\n')


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("1,5;2,5;a\n3,5;4,5;b\n", ";"),
        ("1,5;a;b;c\n3,5;b;a;c\n", ";"),
        ("1,5 2,5 a\n3,5 4,5 b\n", " "),
        ("1,x|y,2\n3,y|z,4\n", ","),
        ("2020-01-01 10:00,1,a\n2020-01-02 11:00,2,b\n", ","),
        ("ham,call 555 now\nspam,win 100 now\n", ","),
        ("ham\tcall 555 now\nspam\twin 100 now\n", "\t"),
        ("1\t\t2\ta\n3\t4\t5\tb\n6\t7\t8\ta\n", "\t"),
        ("1\t\t2\ta\n3\t4\tb\n6\t7\ta\n8\t9\tb\n", " "),
        ("  1.5   2  a\n 13.5  14  b\n", " "),
        ('"Mass, in g";y\n1;a\n2;b\n', ";"),
        ("a 09:30 1\nb 10:15 2\n", " "),
    ],
)
def test_the_separator_is_found(text, separator, read):
    assert read(text).separator == separator


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("a,b,y\n0,0,0\n0,1,1\n", ["a", "b", "y"], 2),
        ("0,0,0\n0,1,0\n1,0,0\n1,1,1\n", None, 4),
        ("0,1,2\n5,3,0\n1,0,1\n", None, 3),
        ("1,2,rare\n3,1,a\n0,5,a\n2,2,a\n4,0,a\n", None, 5),
        ("1.5,,,a\n2,3,4,b\n5,6,7,a\n8,9,1,b\n", None, 4),
        ("many,a,a,x\nmany,a,b,x\n" + "2,a,b,x\n3,b,a,z\n" * 4, None, 10),
        ("NA,NA,a\n2,3,b\n5,6,a\n8,9,b\n", None, 4),
        ("0,1,2\n5.1,3.5,0\n4.9,3.1,1\n", ["0", "1", "2"], 2),
        ("0,1,label\n5.1,3.5,0\n4.9,3.1,1\n", ["0", "1", "label"], 2),
        ("2019,2020,trend\n5,3,up\n4,1,down\n2,2,up\n7,1,up\n", ["2019", "2020", "trend"], 4),
        (
            "sky,wind,play\nsun,weak,no\nrain,weak,yes\nsun,strong,no\nsun,weak,no\n",
            ["sky", "wind", "play"],
            4,
        ),
        ("sun,weak,no\nrain,weak,yes\nsun,strong,no\nsun,weak,no\n", None, 4),
        ("sun,weak,no\nrain,strong,yes\nsun,strong,no\nrain,weak,yes\n", None, 4),
        ("sky,play\nsun,no\nrain,yes\n", ["sky", "play"], 2),
        ("# a b y\n1 2 0\n3 4 1\n", ["a", "b", "y"], 2),
        ("# made by hand, in May, quickly\na,b,y\n1,2,0\n3,4,1\n", ["a", "b", "y"], 2),
        ('"mass\n(g)",y\n1,a\n2,b\n', ["mass (g)", "y"], 2),
        ("Report\nsky,play\nsun,no\nrain,yes\nsun,no\nsun,no\n", ["sky", "play"], 4),
    ],
)
def test_the_header_is_told_from_the_rows(text, names, rows, read):
    table = read(text)
    assert (table.names if table.named else None, len(table)) == (names, rows)


def test_each_guess_of_the_layout_can_be_overridden(read):
    table = read("x:y\n1:2\n'a:b':c\n", separator=":", quote="'", skip=1, header=True)
    assert (table.names, table.cells.rows(), table.lines.tolist()) == (["1", "2"], [("a:b", "c")], [3])
    assert len(read("x,y\n1,2\n", header=False)) == 2


def test_the_guesses_are_told_with_their_flags(read):
    notices = " ".join(map(with_flags, read("Birds\nx;x\n1;é\n;\n2;b\n".encode("cp1252")).notices))
    for part in (
        "Windows-1252",
        "semicolon-separated (--separator)",
        "--no-header",
        '"Birds" (--skip)',
        '"x_2"',
        "line 4",
    ):
        assert part in notices


@pytest.mark.parametrize(("opening", "closing"), [('"', '"'), ('"big', 'tv 5"')])
def test_two_stray_quotes_do_not_swallow_the_rows_between_them(opening, closing, read):
    notes = ["red"] * 5 + [opening] + ["red"] * 9 + [closing] + ["red"] * 4
    text = "x,note,y\n" + "".join(f"{n / 2},{note},{'ab'[n % 2]}\n" for n, note in enumerate(notes))
    assert read(text.replace(",", "\t")).cells["note"].to_list() == notes
    assert read(text, quote="none").cells["note"].to_list() == notes


def test_text_with_a_rows_worth_of_commas_on_each_line_is_one_cell(read):
    table = read('x,note,y\n1,"12 High St, Flat 3\nLeeds, UK",a\n2,none,b\n')
    assert table.cells["note"].to_list() == ["12 High St, Flat 3\nLeeds, UK", "none"]


@pytest.mark.parametrize(("header", "labels"), [("0,1,2", "01"), ("1,2,class", "ab"), ("19,20,y", "ab")])
def test_numbers_in_a_header_are_not_taken_for_a_row(header, labels, read):
    rows = "".join(f"{n * 7 % 30},{n * 11 % 30},{labels[n % 2]}\n" for n in range(30))
    assert read(f"{header}\n{rows}").names == header.split(",")
    assert len(read(f"0,1,{labels[0]}\n{rows}")) == 31


def test_a_repeated_header_above_categories_is_not_a_class(read):
    part = "colour,size,y\n" + "red,big,a\ngreen,small,b\n" * 15
    table = read(part * 2)
    assert (table.names, len(table)) == (["colour", "size", "y"], 60)


def test_a_first_row_of_minus_signs_is_data_where_they_come_again(read):
    assert len(read("lactose,y\n-,-\n+,+\n-,+\n+,-\n", header=True)) == 4


def test_a_category_called_sum_is_not_a_row_of_totals(read):
    assert len(read("function,n,y\nsum,1,a\nmean,2,b\nmax,1,a\nsum,4,b\n")) == 4


PETS = "".join(f"{n * 7 % 31},{['red', 'blue', 'tan'][n % 3]},{['cat', 'dog'][n % 2]}\n" for n in range(24))


def test_a_first_row_with_a_word_among_numbers_is_not_taken_for_names(read):
    assert len(read("<5,red,cat\n" + PETS)) == 25
    table = read(",colour,y\nmean,red,cat\n" + PETS)
    assert (table.names[1:], len(table)) == (["colour", "y"], 25)


def test_dashes_as_long_as_short_names_underline_them(read):
    assert read("x1,x2,y\n--,--,-\n" + PETS).lines[0] == 3
    assert len(read("a,y\n-,-\n+,+\n-,+\n+,-\n", header=True)) == 4


def test_files_that_were_joined_with_their_byte_order_marks_keep_one_header(read):
    table = read(("\ufeffcolour,size,y\n" + "red,big,a\ngreen,small,b\n" * 15) * 2)
    assert (table.names, len(table)) == (["colour", "size", "y"], 60)


def test_orange_may_put_the_roles_before_the_names(labelled):
    table = labelled("C#kg,cD#colour,mS#pet\n" + PETS)
    assert (table.schema.target.name, table.rows.values.columns) == ("cD#colour", ["C#kg"])
    assert labelled("C#kg,m#colour,y\n" + PETS).rows.values.columns == ["C#kg"]
    assert [column.kind for column in labelled("D#4,i#1,y\n" + PETS).schema.columns] == ["number", "category"]


def test_a_line_of_tokens_may_have_two_quotation_marks(read):
    lines = ["EU NNP B-NP ORG", "said VBD B-VP O", '" " O O', "no DT B-NP O", '" " O O'] * 5
    assert read("\n".join(lines)).cells.rows() == [tuple(line.split()) for line in lines]


@pytest.mark.parametrize("piece_bytes", [70, 2**24])
@pytest.mark.parametrize(("separator", "quote"), [(",", '"'), (" ", '"'), ("\t", '"'), (",", "'")])
def test_a_backslash_may_escape_a_quotation_mark(separator, quote, piece_bytes, read, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", piece_bytes)
    notes = [f"say {quote}hi{quote}, é", f"5{quote} nail", "plain"] * 4
    notes += ['up"\ndown'] * 3 * (quote == '"')
    rows = [("note", "y"), *((note, "ab"[n % 2]) for n, note in enumerate(notes))]
    text = io.StringIO()
    style = {"quotechar": quote, "quoting": csv.QUOTE_ALL, "escapechar": "\\", "doublequote": False}
    csv.writer(text, delimiter=separator, **style).writerows(rows)
    assert read(text.getvalue()).cells.rows() == rows[1:]


def test_a_quoted_cell_may_end_in_a_backslash(read):
    assert read('path,y\n"C:\\a, b\\","x"\n"D:\\","z"\n').cells["path"].to_list() == ["C:\\a, b\\", "D:\\"]


@pytest.mark.parametrize(
    "text",
    [
        " kg | y\n----+---\n  1 | a\n  2 | b\n(2 rows)\n\n",
        "+----+---+\n| kg | y |\n+----+---+\n|  1 | a |\n|  2 | b |\n+----+---+\n",
        "kg,y\n--,-\n1,a\n2,b\n\n(2 rows affected)\n",
    ],
    ids=["psql", "mysql", "sqlcmd"],
)
def test_what_a_sql_client_prints_is_read(text, labelled):
    rows = labelled(text).rows
    assert (rows.values["kg"].to_list(), rows.labels.to_list()) == ([1, 2], ["a", "b"])
