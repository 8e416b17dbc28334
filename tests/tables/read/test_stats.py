import bz2
import gzip
import sys
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rosenblatt.errors import InputError
from rosenblatt.tables import ReadOptions, read_table
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.workflow import check

WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "por": pyreadstat.write_por,
    "xpt": pyreadstat.write_xport,
}
BIRDS = pd.DataFrame({"KG": [9.5, 1.25, np.nan, 2.0], "BIRD": ["gull", "owl", "gull", "owl"]})


def saved(folder, suffix, frame=BIRDS, **options):
    WRITERS[suffix](frame, str(path := folder / f"table.{suffix}"), **options)
    return path


@pytest.mark.parametrize("suffix", ["dta", "sav", "xpt"])
def test_the_endometrial_files_give_the_verdict_of_the_csv(command, data, suffix):
    paths = data / "endometrial.csv", data / "separation" / f"endometrial.{suffix}"
    plain, found = (command("check", path, "--target", "HG", "--json").json for path in paths)
    assert (found["kind"], [each["name"] for each in found["infinite"]]) == ("quasi-complete", ["NV"])
    assert found["perfect_lines"] == [line - 1 for line in plain["perfect_lines"]]  # there is no header line


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_is_known_by_its_content_even_when_gzipped(tmp_path, suffix):
    (packed := tmp_path / "upload").write_bytes(gzip.compress(saved(tmp_path, suffix).read_bytes()))
    assert read_table(packed).cells.rows() == [(9.5, "gull"), (1.25, "owl"), (None, "gull"), (2, "owl")]


def test_train_and_predict_read_them(command, tmp_path):
    path = saved(tmp_path, "sav", BIRDS.fillna(8))
    assert command("train", path, "-o", "m").status == 0
    assert command("predict", "m", path).out.split()[1:] == BIRDS["BIRD"].tolist()


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels_are_categories_in_the_order_of_their_codes(tmp_path, suffix):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "age": [30, 99, 41, 52], "pain": [1, 2, 2, 3]})
    labels = {"pain": {1: "none", 2: "mild", 3: "bad", 4: "unused"}, "age": {99: "refused"}}
    path = saved(tmp_path, suffix, frame, variable_value_labels=labels)
    assert read_table(path).cells.row(1) == (2, 99, "mild")
    found = check(path, family="ordinal")
    assert (found.classes, found.result.kind) == (("none", "mild", "bad"), "complete")
    assert any('na=["age=99"]' in notice for notice in found.notices)


def test_codes_that_share_a_label_stay_apart(tmp_path):
    labels = {"a": {1: "other", 2: "other"}}
    path = saved(tmp_path, "sav", pd.DataFrame({"a": [1, 2]}), variable_value_labels=labels)
    assert read_table(path).cells["a"].to_list() == ["other (1)", "other (2)"]


def test_missing_codes_are_missing(tmp_path):
    ranges = {"a": [{"lo": 97, "hi": 99}]}
    spss = saved(tmp_path, "sav", pd.DataFrame({"a": [1, 98, 99, 2]}), missing_ranges=ranges)
    stata = saved(
        tmp_path, "dta", pd.DataFrame({"a": [1, "a", "b", 2]}), missing_user_values={"a": ["a", "b"]}
    )
    assert [read_table(path).cells["a"].to_list() for path in (spss, stata)] == [[1, None, None, 2]] * 2


@pytest.mark.parametrize("version", [114, 118])
def test_dates_and_single_precision_are_read_as_they_were_typed(tmp_path, version):
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-02-29"]), "x": np.float32([1.64])})
    frame.to_stata(tmp_path / "t.dta", convert_dates={"day": "td"}, write_index=False, version=version)
    assert read_table(tmp_path / "t.dta").cells.row(0) == (date(2024, 2, 29), 1.64)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = saved(tmp_path, suffix, pd.concat([BIRDS] * 200))
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="truncated"):
        read_table(path)


@pytest.mark.parametrize(("suffix", "name"), [("dta", "Stata"), ("sav", "SPSS"), ("xpt", "SAS")])
def test_without_the_extra_the_error_names_the_format_and_the_cure(tmp_path, monkeypatch, suffix, name):
    path = saved(tmp_path, suffix)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=rf"{name}.*pip install .*\[stats\]"):
        read_table(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.rds", gzip.compress(b"X\n\0\0\0\x03\0\x04\x03\x01")),
        ("t.RData", gzip.compress(b"RDX3\nX\n\0\0\0\x03")),
        ("t.rda", bz2.compress(b"RDX2\nX\n\0\0\0\x02")),
    ],
    ids=["rds", "RData", "rda"],
)
def test_a_file_of_r_is_refused_by_name(command, name, content):
    Path(name).write_bytes(content)
    outcome = command("check", name)
    assert outcome.status == 2 and "R data file" in outcome.err and "write.csv" in outcome.err


# 15 May 2024 as each program counts it: Stata's and SAS's days since 1960, and SPSS's seconds since 1582.
DAY, NOON = date(2024, 5, 15), datetime(2024, 5, 15, 12)
DAYS, SECONDS = (DAY - date(1960, 1, 1)).days, (DAY - date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("suffix", "displays", "count", "expected"),
    [
        ("dta", ["%td", "%tdDD/NN/CCYY", "%-tdMon_dd,_CCYY", "%dD_m_Y"], DAYS, DAY),
        ("dta", ["%tc", "%tcDDmonCCYY_HH:MM", "%tC"], (DAYS + 0.5) * 86_400e3, NOON),
        ("dta", ["%tcHH:MM", "%tchh:MM_am"], 5_400e3, time(1, 30)),
        ("dta", ["%tw"], 64 * 52 + 2, date(2024, 1, 15)),
        ("dta", ["%tm", "%tmCCYY-NN"], 64 * 12 + 4, date(2024, 5, 1)),
        ("dta", ["%tq"], -1, date(1959, 10, 1)),
        ("dta", ["%th"], 129, date(2024, 7, 1)),
        ("dta", ["%ty", "%9.0g"], 2024, 2024),
        (
            "xpt",
            ["MONYY7.", "DATE9.", "YYQ6.", "WORDDATE18.", "E8601DA10.", "YYMMDDN8.", "YEAR4."],
            DAYS,
            DAY,
        ),
        ("xpt", ["DTDATE9.", "DATETIME20.", "E8601DT19.", "DTMONYY7."], (DAYS + 0.5) * 86_400, NOON),
        ("xpt", ["TIME8.", "HHMM5.", "MMSS8."], 26 * 3_600, timedelta(hours=26)),
        ("xpt", ["TOD8."], 26 * 3_600, time(2)),
        ("xpt", ["DOLLAR8.", "BEST12."], 26, 26),
        ("sav", ["QYR8", "MOYR8", "WKYR10", "EDATE10"], SECONDS, DAY),
        ("sav", ["DATETIME20"], SECONDS + 43_200, NOON),
        ("sav", ["DTIME12", "TIME8"], 26 * 3_600, timedelta(hours=26)),
        ("sav", ["TIME8"], -60, timedelta(minutes=-1)),
        ("sav", ["WKDAY9", "MONTH9"], 3, 3),
    ],
)
def test_dates_and_durations_go_by_each_programs_formats(tmp_path, suffix, displays, count, expected):
    formats = {f"c{number}": display for number, display in enumerate(displays)}
    frame = pd.DataFrame({name: [np.nan, count] for name in formats} | {"k": [1, 2]})
    cells = read_table(saved(tmp_path, suffix, frame, variable_format=formats)).cells.drop("k")
    assert cells.rows() == [(None,) * len(formats), (expected,) * len(formats)]


def test_stays_of_days_and_dates_stored_as_seconds_are_whole(faults):
    seconds = pyreadstat.read_sav(faults / "stay.sav", disable_datetime_conversion=True)[0]["stay"]
    np.testing.assert_allclose(read_labelled(faults / "stay.sav").rows.values["stay"], seconds / 3_600)
    assert read_table(faults / "dtdate2.xpt").cells["d"][0] == datetime(2022, 12, 21)


@pytest.mark.parametrize(("name", "problem"), [("two.xpt", "several members"), ("cut.xpt", "cut short")])
def test_a_transport_file_must_be_one_whole_table(faults, name, problem):
    with pytest.raises(InputError, match=problem):
        read_table(faults / name)


@pytest.mark.parametrize(("version", "lost"), [(5, 1), (5, 160), (8, 80), (8, 720)])
def test_a_transport_file_that_lost_whole_records_is_cut_short(tmp_path, version, lost):
    frame = pd.DataFrame(np.arange(1.0, 301).reshape(100, 3), columns=["A", "B", "C"])
    path = saved(tmp_path, "xpt", frame, file_format_version=version)
    assert len(read_table(path)) == 100
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


@pytest.mark.parametrize(
    ("encoding", "word"), [("latin-1", "café"), ("L1", "café"), ("mac_roman", "café"), ("euc_kr", "커피")]
)
def test_any_of_pythons_names_for_an_encoding_will_do(tmp_path, encoding, word):
    pd.DataFrame({"drink": ["XXXX"]}).to_stata(path := tmp_path / "t.dta", write_index=False, version=114)
    path.write_bytes(path.read_bytes().replace(b"XXXX", word.encode(encoding)))
    assert read_table(path, ReadOptions(encoding=encoding)).cells["drink"].to_list() == [word]
