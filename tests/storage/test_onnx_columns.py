"""A row gets the same probability as a dict, in a batch, through the command and through raw ONNX."""

import contextlib
import datetime
import io
import json

import numpy as np
import onnx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rosenblatt
from rosenblatt import InputError
from rosenblatt.cli.app import run
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.tables import ColumnOptions, ReadOptions
from rosenblatt.workflow import train

onnxruntime = pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
EPOCH = datetime.datetime(1970, 1, 1)
ROWS = st.fixed_dictionaries(
    {
        "fee": st.none() | st.just(-200.0) | st.floats(-50, 500).map(lambda fee: round(fee, 2)),
        "label": st.sampled_from(["basic", "Basic", "PLUS", "plus", "Île", "new", None]),
        "_paperless": st.sampled_from(["yes", "No", "TRUE", "0", "maybe", None]),
        "sent": st.none()
        | st.integers(-(10**8), 2 * 10**9).map(lambda n: EPOCH + datetime.timedelta(seconds=n)),
    }
)


@pytest.fixture(
    scope="module", params=[("Perceptron", 2), ("Perceptron", 3), ("AssociationPerceptron", 2)], ids=str
)
def served(request, tmp_path_factory):
    (kind, n_classes), random, folder = (
        request.param,
        np.random.default_rng(0),
        tmp_path_factory.mktemp("served"),
    )
    fee, plan = random.normal(50, 20, 900), random.choice(["basic", "plus", "Île"], 900)
    sent = [
        datetime.datetime(2024, 2, 1) + datetime.timedelta(hours=int(n))
        for n in random.integers(0, 3000, 900)
    ]
    level = abs(fee - 45) / 10 + (plan == "plus") + np.array([moment.hour for moment in sent]) / 12
    table = {
        "fee": np.where(random.random(900) < 0.1, -200, fee),
        "label": plan,
        "_paperless": random.choice(["yes", "no", ""], 900),
        "sent": sent,
        "y": np.searchsorted([3, 4][: n_classes - 1], level + random.normal(0, 0.3, 900)),
    }
    model = train(table, getattr(rosenblatt, kind)(), reading=ReadOptions(na=["fee=-200"]), holdout=0).model
    assert {"sent hour=9", "sent weekday=Mon", "sent month=Mar"} <= set(model.feature_names)
    rosenblatt.save(model, folder / "m")
    assert export_onnx(model, folder / "m.onnx", raw=True) == ["fee", "label_2", "_paperless", "sent"]
    return model, folder, onnxruntime.InferenceSession(folder / "m.onnx")


@settings(max_examples=20)
@given(rows=st.lists(ROWS, min_size=1, max_size=5))
def test_every_way_of_serving_gives_the_same_probability(served, rows):
    model, folder, session = served
    expected = model.predict_proba(rows)
    assert_allclose(np.vstack([model.predict_proba(row) for row in rows]), expected, atol=1e-9)

    frame = pl.DataFrame(rows, {"fee": float, "label": str, "_paperless": str, "sent": pl.Datetime})
    frame.write_csv(folder / "new.csv")
    with contextlib.redirect_stderr(io.StringIO()), pytest.raises(SystemExit, match="0"):
        run(["predict", f"{folder}/m", f"{folder}/new.csv", "--probabilities", "-o", f"{folder}/p.csv"])
    assert_allclose(pl.read_csv(folder / "p.csv").drop("prediction").to_numpy(), expected, atol=1e-9)

    inputs = {
        "fee": frame["fee"].to_numpy(),
        "label_2": frame["label"].fill_null("").to_numpy(),
        "_paperless": frame["_paperless"].fill_null("").to_numpy(),
        "sent": (frame["sent"].dt.epoch("us") / 86_400e6).to_numpy(),
    }
    labels, probabilities = session.run(["label", "probabilities"], inputs)
    assert_allclose(probabilities, expected, atol=1e-5)
    assert labels.tolist() == model.predict(rows).tolist()


def test_the_matrix_graph_gives_probabilities_on_request(tmp_path):
    model = train("example:iris").model
    export_onnx(model, tmp_path / "m.onnx", probabilities=True)
    *_, found = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(
        None, {"X": model.encode("example:iris")}
    )
    assert_allclose(found, model.predict_proba("example:iris"), atol=1e-9)


def test_free_text_has_no_raw_graph_but_takes_a_list_of_strings(tmp_path):
    model = train(
        {"note": ["lost card", "send cash"], "y": ["a", "b"]}, columns=ColumnOptions(text="note")
    ).model
    assert model.predict(["my card", "cash, please"]).tolist() == ["a", "b"]
    with pytest.raises(InputError, match='free text in "note"'):
        export_onnx(model, tmp_path / "m.onnx", raw=True)


def session_of(model, folder, **options):
    export_onnx(model, folder / "m.onnx", **options)
    return onnxruntime.InferenceSession(folder / "m.onnx")


def test_each_inputs_unit_is_printed_and_is_in_the_graph(command, faults):
    laps = pl.read_csv(faults / "laps.csv")
    stay = pl.Series("stay", [datetime.timedelta(minutes=7 * row % 100) for row in range(len(laps))])
    laps.insert_column(1, stay).write_parquet("t.parquet")
    assert command("train", "t.parquet", "-o", "m").status == 0
    assert '"lap" (minutes), "stay" (hours)' in command("export", "m", "--raw", "-o", "m.onnx").err
    assert [own.doc_string for own in onnx.load("m.onnx").graph.input] == ["minutes", "hours"]
    session = onnxruntime.InferenceSession("m.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["units"]) == {
        "lap": "minutes",
        "stay": "hours",
    }
    (found,) = session.run(["probabilities"], {"lap": np.array([40.5]), "stay": np.array([1.5])})
    row = {"lap": "40:30", "stay": datetime.timedelta(minutes=90)}
    assert_allclose(found, rosenblatt.load("m").predict_proba(row))


def test_a_date_of_one_zone_needs_its_offset_only_in_another(faults, tmp_path):
    model = train(faults / "zone_train.csv").model
    session = session_of(model, tmp_path, raw=True)
    for zone, more in (("-08:00", {}), ("+05:30", {"sent offset": np.array([5.5, 5.5])})):
        sent = [datetime.datetime.fromisoformat(f"2024-01-10 {hour}:00{zone}") for hour in (11, 22)]
        (found,) = session.run(
            ["probabilities"], {"sent": np.array([t.timestamp() / 86_400 for t in sent])} | more
        )
        assert_allclose(found, model.predict_proba({"sent": sent}))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(
    st.integers(0, 999), st.sampled_from([2, 3, 5, 16, 23, 37, "sparse"]), st.integers(2, 3), st.booleans()
)
def test_a_tie_of_the_textbook_rule_falls_the_same_way(tmp_path_factory, seed, width, n_classes, exact):
    random = np.random.default_rng(seed)
    table = {f"x{j}": random.integers(-3, 4, 240) / 10 for j in range(3 if width == "sparse" else width)}
    table |= {"shop": [f"s{row % 110}" for row in random.permutation(240)]} if width == "sparse" else {}
    estimator = rosenblatt.ClassicPerceptron(eta0=0.1, exact=exact, max_iter=2)
    model = train(table | {"y": random.integers(0, n_classes, 240)}, estimator, holdout=0).model
    matrix = model.encode(table)
    X = matrix.toarray() if width == "sparse" else matrix
    labels, scores = session_of(model, tmp_path_factory.mktemp("ties")).run(None, {"X": X})
    assert scores.ravel().tolist() == model.decision_function(table).ravel().tolist()
    assert labels.tolist() == model.predict(table).tolist()
