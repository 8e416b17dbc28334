"""Codes and labels are used as in training, whichever of them a new table gives."""

import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rosenblatt import InputError, load, save
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.tables import ColumnOptions, ReadOptions, read_table
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.workflow import evaluate, train

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
REGIONS = {1: "north", 2: "south", 3: "west"}


@pytest.fixture
def spss(tmp_path):
    def write(columns, name="table.sav", **labels):
        pyreadstat.write_sav(pd.DataFrame(columns), str(tmp_path / name), variable_value_labels=labels)
        return tmp_path / name

    return write


@pytest.fixture
def regions(faults, tmp_path):
    save(train(faults / "train.dta").model, tmp_path / "model")
    return load(tmp_path / "model")


def test_one_code_without_a_label_is_the_only_one_unseen(regions, faults):
    assert regions.encode(faults / "new_9.dta")[:, :3].tolist() == [
        [0, 1, 0],
        [0, 1, 0],
        [1, 0, 0],
        [0, 0, 0],
    ]
    model = train(faults / "spss_train.sav").model
    codes = pyreadstat.read_sav(faults / "spss_new.sav")[0]["plan"].to_numpy()
    assert (model.encode(faults / "spss_new.sav")[:, :3] == (codes[:, None] == [1, 2, 3])).all()


def test_a_model_of_labels_takes_bare_codes_and_follows_a_renumbering(regions, spss, saved, tmp_path):
    expected = [[0, 1, 0, 0], [0, 0, 1, 0]]
    for table in (
        {"region": [2, 3], "x": [0, 0]},
        {"region": ["south", 3.0], "x": [0, 0]},
        saved("region,x\n2.0,0\n3,0\n"),
        spss({"region": [7, 1], "x": [0, 0]}, region={7: "south", 1: "west"}),
    ):
        assert regions.encode(table).tolist() == expected
    export_onnx(regions, tmp_path / "m.onnx", raw=True)
    session = pytest.importorskip("onnxruntime").InferenceSession(tmp_path / "m.onnx")
    (scores,) = session.run(["scores"], {"region": np.array(["2", "west"]), "x": np.zeros(2)})
    np.testing.assert_allclose(scores[:, 0], regions.scores(np.array(expected, float)))


def test_a_model_of_codes_takes_labels_but_no_renumbering(faults, spss):
    model = train(faults / "likert.sav").model
    assert model.encode(faults / "likert_new.sav").tolist() == [[5], [1]]
    assert model.encode({"agree": ["fully", "3", 2]}).tolist() == [[5], [3], [2]]
    with pytest.raises(InputError, match='"agree": "fully" has the code 1, but had 5'):
        model.encode(spss({"agree": [1, 3]}, agree={1: "fully", 5: "not at all"}))
    levels = train(faults / "likert.sav", columns=ColumnOptions(categorical="agree")).model
    assert levels.encode(faults / "likert_new.sav").argmax(axis=1).tolist() == [4, 0]


@pytest.mark.parametrize("known", [["north", "south"], [1, 2]])
def test_a_model_that_has_no_value_labels_uses_the_side_that_it_knows(known, spss):
    model = train({"region": known, "y": known}, columns=ColumnOptions(categorical="region")).model
    assert model.encode(spss({"region": [2, 1]}, region=REGIONS)).tolist() == [[0, 1], [1, 0]]
    assert model.encode(spss({"region": [2, 9]}, region=REGIONS)).tolist() == [[0, 1], [0, 0]]
    assert evaluate(model, spss({"region": [2, 1], "y": [2, 1]}, region=REGIONS, y=REGIONS)).accuracy == 1


def test_na_and_numeric_take_codes(spss):
    def region(path, na=(), numeric=()):
        return (
            read_labelled(path, ReadOptions(na=na), ColumnOptions(numeric=numeric))
            .rows.values["region"]
            .to_list()
        )

    path = spss({"region": [1, 2, 3, 2], "y": [0, 1, 0, 1]}, region=REGIONS)
    assert region(path, na="region=3") == region(path, na="west") == ["north", "south", None, "south"]
    assert region(path, numeric="region") == [1, 2, 3, 2]
    assert region(path, na="west", numeric="region") == [1, 2, None, 2]
    stray = spss({"region": [1, 2, 9, 2], "y": [0, 1, 0, 1]}, region=REGIONS)
    assert region(stray, na="region=9") == ["north", "south", None, "south"]


def test_labels_of_strings_and_labels_that_are_numbers(spss):
    labels = {"sex": {"f": "female", "m": "male"}, "kids": {1: "0", 2: "1"}}
    model = train(spss({"sex": ["f", "m"], "kids": [1, 2], "y": [0, 1]}, **labels)).model
    assert model.encode({"sex": "m", "kids": "1"}).tolist() == [[0, 1, 0, 1]]
    assert model.encode(spss({"sex": ["m", "x"], "kids": [1, 3]}, **labels)).tolist() == [
        [0, 1, 1, 0],
        [0] * 4,
    ]


def test_files_that_differ_in_their_unlabelled_codes_are_joined_as_codes(faults, spss, tmp_path):
    for number, name in enumerate(("spss_train.sav", "spss_new.sav")):
        shutil.copy(faults / name, tmp_path / f"wave{number}.sav")
    assert sorted(read_table(tmp_path / "wave*.sav").cells["plan"].unique()) == [1, 2, 3, 4]
    for code in (1, 3):
        spss({"region": [code]}, f"part{code}.sav", region=REGIONS)
    table = read_table(tmp_path / "part*.sav")
    assert (table.cells["region"].to_list(), table.codes("region").to_list()) == (["north", "west"], [1, 3])
