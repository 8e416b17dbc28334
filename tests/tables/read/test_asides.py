"""Further rows of heading, and notes at the foot, are left out. No row of data goes with them."""

import csv
import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt import InputError
from rosenblatt.tables import read_table
from rosenblatt.tables.read import pieces
from rosenblatt.workflow import evaluate, predict, train

EXPORTS = {
    "qualtrics.csv": ("Q3", 120, {"heading": 3}),
    "surveymonkey.csv": ("Will you renew?", 60, {"heading": 2}),
    "salesforce.csv": ("Stage", 100, {"heading": 1, "blank": 2, "notes": 5}),
}
HEADER = "name,kg,cm,home,bird\n"
ROWS = "".join(
    f"n{k},{k % 7}.5,{k % 5},{('sea', 'wood')[k % 3 > 0]},{('owl', 'tit')[k % 2]}\n" for k in range(20)
)


def left_out(table):
    return {reason: tally.count for reason, tally in table.ledger.left_out.items()}


def resaved(path, form):
    """As a spreadsheet saves it, with every row as wide as the table."""
    rows = list(csv.reader(path.read_text().splitlines()))
    rows = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
    if form == "csv":
        csv.writer(text := io.StringIO(), delimiter=";").writerows(rows)
        return text.getvalue()
    with xlsxwriter.Workbook(content := io.BytesIO(), {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return content.getvalue()


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("form", ["as it is", "csv", "xlsx"])
def test_an_export_gives_its_rows_under_the_first_names(name, form, faults, saved):
    table = read_table(faults / name if form == "as it is" else saved(resaved(faults / name, form)))
    assert (table.names[-1], len(table), left_out(table)) == EXPORTS[name]
    assert table.cells.to_series(-1).n_unique() == 2


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_has_the_same_rows_in_a_stream_and_at_prediction(name, faults, monkeypatch):
    path, rows = faults / name, EXPORTS[name][1]
    monkeypatch.setattr(pieces, "PIECE_BYTES", 3000)
    result = train(path, holdout=0, stream=True)
    assert result.summary.rows == evaluate(result.model, path).rows == rows
    assert len(predict(result.model, path).frame) == rows


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_of_a_few_rows_gets_as_many_predictions(name, faults, saved):
    lines, (_, n_rows, aside) = (faults / name).read_text().splitlines(True), EXPORTS[name]
    top, model = aside["heading"], train(faults / name, holdout=0).model
    for count in (1, 3):
        assert (
            len(predict(model, saved("".join(lines[: top + count] + lines[top + n_rows :]))).frame) == count
        )


@pytest.mark.parametrize(
    "more",
    [",kg,cm,,\n", 'Ring,"Mass,\nin kg",Length,Habitat,Species\n\ntext,real,integer,factor,factor\n'],
    ids=["units", "labels and types"],
)
def test_other_rows_that_describe_the_columns_are_heading_too(more, read):
    table = read(HEADER + more + ROWS)
    assert table.cells.equals(read(HEADER + ROWS).cells) and "the header takes" in table.notices[1]
    assert len(read(HEADER + more + ROWS, header=True)) > 20


def test_the_boxes_of_one_question_are_named_by_the_second_row(read):
    rows = "".join(f"{k + 100},{'Golf' * (k % 2)},{'Judo' * (k % 3 > 0)},a,{'YN'[k % 2]}\n" for k in range(9))
    table = read("ID,Sports?,,Why?,Renew?\n,Golf,Judo,Open-Ended Response,Response\n" + rows)
    assert (table.names, len(table)) == (["ID", "Sports?", "Judo", "Why?", "Renew?"], 9)


@pytest.mark.parametrize(
    "row",
    [
        *(
            "x,,,cliff,condor",
            "x,NA,NA,unknown,unknown",
            "x,refused,refused,cliff,condor",
            "x,heavy,,,condor",
        ),
        *(
            "x,heavy,long,cliff,owl",
            "x,heavy,long,sea,",
            "x,heavy,3,cliff,condor",
            "x,,,,",
            "x,,,unknown,unknown",
            "x,<5,12 cm,cliff,condor",
            "x,heavy,,cliff,condor",
        ),
    ],
)
def test_an_odd_first_row_is_still_a_row(row, read):
    assert len(read(f"{HEADER}{row}\n{ROWS}")) == 21


@pytest.mark.parametrize(
    ("more", "n_rows"),
    [
        ("r99,Other,Other,Other", 21),
        ("r99,s,w,maybe", 21),
        ("r99,Somewhere else entirely,Something else entirely,no", 21),
        (",Response,Response,Response", 20),
        ("Id,Where?,Why?,Again?\n{id},{ImportId: QID1},{ImportId: QID2},{ImportId: QID3}", 20),
    ],
)
def test_a_table_of_words_loses_only_a_row_of_questions(more, n_rows, read):
    rows = "".join(f"r{k},p,u,no\ns{k},q,v,yes\n" for k in range(10))
    assert len(read(f"id,a,b,y\n{more}\n{rows}")) == n_rows


def test_a_question_may_be_answered_in_numbers(read):
    rows = "".join(f"{k + 100},{k % 7},{'YN'[k % 2]}\n" for k in range(9))
    assert len(read("id,age,y\n,Open-Ended Response,Response\n" + rows)) == 9


def test_a_short_line_above_notes_is_a_note_too(read):
    assert len(read(f"{HEADER}{ROWS}Grand Totals (20 records)\n\nBy A, B, and C Ltd\n")) == 20


@pytest.mark.parametrize(
    "foot", ["\nSource: a survey\n", "\nCopyright, Example Ltd\n\nPage one", ',,,,\n"Two\nlines",,,,\n']
)
def test_notes_are_counted_and_the_totals_above_them_found(foot, read):
    table = read(f"{HEADER}{ROWS}Total,,40,,\n{foot}")
    assert (len(table), left_out(table)["totals"]) == (20, 1)
    assert any("of notes below the table, from line 24" in notice for notice in table.notices)


def test_a_sentence_below_numbers_needs_no_empty_line(read):
    assert read("kg,bird\n1,owl\n2,tit\n3,owl\nSource: a survey\n").cells["bird"].to_list() == [
        "owl",
        "tit",
        "owl",
    ]


@pytest.mark.parametrize(
    "end", ["n20", "\nn20,1.5", "\nn3", "\nA note\nn20,1.5,2,sea,owl\n", "\nA note\nn20,1.5,2,sea,owl,more\n"]
)
def test_a_broken_row_is_no_note(end, read):
    with pytest.raises(InputError, match=r"line 2[23] has \d cells? where"):
        read(HEADER + ROWS + end)


def test_an_empty_line_is_no_sign_where_every_row_has_one(read):
    with pytest.raises(InputError, match="truncated"):
        read((HEADER + ROWS).replace("\n", "\n\n") + "n20")


def test_what_could_be_a_row_gets_its_prediction(saved):
    model = train(saved(HEADER + ROWS), holdout=0).model
    assert len(predict(model, saved(HEADER + ROWS + "\nn20,,,,\n")).frame) == 21


CELLS = [["x", "n1", ""], ["1.5", "", "NA"], ["2", "", "?"], ["sea", "cliff", ""], ["owl", "condor", "Other"]]


@given(st.lists(st.tuples(*map(st.sampled_from, CELLS)), min_size=2, max_size=6), st.booleans())
def test_no_labelled_row_is_lost_at_either_end(tmp_path_factory, rows, apart):
    lines = [",".join(row) + "\n" for row in rows]
    path = tmp_path_factory.getbasetemp() / "ends.csv"
    path.write_text("".join([HEADER, *lines[::2], ROWS, "\n" * apart, *lines[1::2]]))
    assert len(read_table(path)) == 20 + len(rows)
