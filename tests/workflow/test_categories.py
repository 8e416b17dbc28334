"""A model that tests categories by their statistics is read, saved and exported like any other."""

import re
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from rosenblatt import InputError, load, save, train, update
from rosenblatt.storage.model_file import read_contents, write_contents
from rosenblatt.storage.onnx_export import export_onnx
from rosenblatt.tables.encode.encoding import Encoder
from rosenblatt.tables.schema import Column
from rosenblatt.workflow.effects.sample import Sample
from rosenblatt.workflow.effects.wording import ColumnSpan, among
from tests.categorical import OF_PAIR, OF_STATE, shops, strange_shops

pytestmark = pytest.mark.filterwarnings("ignore::rosenblatt.TableWarning")
ROWS = strange_shops(300)


@cache
def trained(kind, n_classes=2):
    if kind == "updated":
        return update(trained("association"), ROWS.with_columns(y=shops(300, seed=7)["y"])).model
    table = shops(2000, n_classes=n_classes).with_columns(x=pl.when(pl.int_range(2000) % 50 > 0).then("x"))
    model = train(table, kind, holdout=0).model
    assert [1, 2] in model.estimator.units_.wiring.categories.lookups.tolist()
    return model


@pytest.fixture(
    scope="module",
    params=[("association", 2), ("association", 3), ("updated", 2), ("ensemble", 2), ("ensemble", 3)],
    ids=str,
)
def model(request):
    return trained(request.param[0]) if request.param[1] == 2 else trained(*request.param)


def test_rules_name_the_levels_that_favour_their_class():
    found = {"state": [], "(shop, item)": []}
    for rule in trained("association").effects.rules:
        for subject, negated, listed in re.findall(
            r"(state|\(shop, item\)) (not )?in \{(.*?)\}", rule.conditions
        ):
            codes = np.array(re.findall(r"(?:st|sh|it)(\d+)", listed), int)
            effects = OF_STATE[codes] if subject == "state" else OF_PAIR[codes[::2], codes[1::2]]
            favours_one = (rule.label == "1") == (rule.probability > rule.usual_probability)
            found[subject].append(effects.mean() * (-1 if negated else 1) * (1 if favours_one else -1))
    assert all(len(own) and np.mean(own) > 0.5 for own in found.values()), found


@pytest.mark.parametrize(
    ("passing", "text"),
    [
        (range(1, 8), "state in {CA, NY, TX, and 4 more}"),
        (range(1, 5), "state in {CA, NY, TX, s0}"),
        ([0, 2], "state in {NY, other}"),
        ([0, *range(2, 20)], "state not in {CA}"),
    ],
)
def test_the_shorter_list_of_levels_is_given_with_the_commonest_first(passing, text):
    states = Encoder(categories=("CA", "NY", "TX", *(f"s{n}" for n in range(16))))
    levels = np.arange(20).repeat([1, 9, 8, 7, *[2] * 16])
    span = ColumnSpan(Column("state", "category"), states, slice(0, 19))
    assert among([span], levels[:, None], np.isin(levels, passing)) == text


@pytest.mark.parametrize("which", [("association",), ("association", 3), ("updated",)], ids=str)
def test_reasons_add_up_to_the_score_and_name_whole_columns(which):
    model = trained(*which)
    explanations, scores = model.explain(ROWS, top=None), model.decision_function(ROWS)
    sums = [each.baseline + sum(reason.contribution for reason in each.reasons) for each in explanations]
    assert_allclose(sums, scores if scores.ndim == 1 else scores.max(axis=1), atol=1e-4)
    assert {reason.column for each in explanations for reason in each.reasons} == set(ROWS.columns)


@settings(max_examples=12)
@given(st.integers(0, 3), st.sampled_from([np.asarray, sparse.csr_array]), st.integers(0, 2**16))
def test_scores_with_a_changed_column_are_those_of_the_changed_rows(model, column, form, seed):
    matrix, features = sparse.csr_array(model.encode(ROWS)).toarray(), model.encoding.spans[column][2]
    sample, changed = Sample(model, model.predictor, form(matrix)), matrix.copy()
    changed[:, features] = np.random.default_rng(seed).permutation(matrix[:, features])
    found = sample.scores_with(features, form(changed[:, features]))
    assert_allclose(found, model.predictor.scores(changed), atol=1e-4)


def test_onnx_agrees_with_the_model(model, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    columns = {column.name: column.to_numpy() for column in ROWS.fill_null("")}
    for raw, inputs in ((True, columns), (False, {"X": sparse.csr_array(model.encode(ROWS)).toarray()})):
        export_onnx(model, tmp_path / "m.onnx", raw=raw, probabilities=True)
        (found,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["probabilities"], inputs)
        assert_allclose(found, model.predict_proba(ROWS), atol=1e-5)


def test_a_saved_model_comes_back_whole(model, tmp_path):
    save(model, tmp_path / "m")
    loaded, expected = load(tmp_path / "m"), model.predict_proba(ROWS)
    assert_allclose(loaded.predict_proba(ROWS), expected, atol=1e-12)
    assert_allclose(
        np.vstack([loaded.predict_proba(row) for row in ROWS[:9].to_dicts()]), expected[:9], atol=1e-9
    )
    assert loaded.effects == model.effects
    save(loaded, tmp_path / "again")
    assert_array_equal(load(tmp_path / "again").estimator.predict_proba(model.encode(ROWS)), expected)


CATEGORIES, FOLDS = "prediction.units_.wiring.categories", "training.folded_categories"
NETWORKS = "prediction.networks_"
DAMAGE = [
    (f"{CATEGORIES}.owners", lambda own: own + 1000),
    (f"{CATEGORIES}.owners", lambda own: own[:-1]),
    (f"{CATEGORIES}.levels", lambda own: -own),
    (f"{CATEGORIES}.lookups", lambda own: own + 5),
    (f"{CATEGORIES}.lookups", lambda own: own[:0]),
    (f"{CATEGORIES}.lookups", lambda own: own[:, :1]),
    (f"{CATEGORIES}.keys", lambda own: own[::-1]),
    (f"{CATEGORIES}.keys", lambda own: own - 1),
    (f"{CATEGORIES}.values", lambda own: own * np.nan),
    (f"{CATEGORIES}.values", lambda own: own[:, :0]),
    (CATEGORIES, lambda own: None),
    (FOLDS, lambda own: None),
    (f"{FOLDS}.sums", lambda own: own[:0]),
    (f"{FOLDS}.sums", lambda own: own[:, :0]),
    (f"{FOLDS}.sums", lambda own: own[:, 1:]),
    (f"{FOLDS}.sums", lambda own: np.hstack([own, own])),
    (f"{FOLDS}.sums", lambda own: own[:, :, 1:]),
    (f"{FOLDS}.sums", lambda own: own * np.nan),
    (f"{FOLDS}.sums", lambda own: own * 0),
    (f"{FOLDS}.salts", lambda own: own[1:]),
    (f"{NETWORKS}.parameters", lambda own: own[:0]),
    (f"{NETWORKS}.parameters", lambda own: own[:, 1:]),
    (f"{NETWORKS}.parameters", lambda own: own * np.nan),
    (f"{NETWORKS}.layer_sizes", lambda own: own[:-1]),
    (f"{NETWORKS}.inputs.columns", lambda own: own + 1000),
    (f"{NETWORKS}.inputs.columns", lambda own: own[::-1]),
    (f"{NETWORKS}.inputs.ramps", lambda own: own + 1000),
    (f"{NETWORKS}.inputs.fills", lambda own: own * np.nan),
    (f"{NETWORKS}.inputs.spreads", lambda own: own * 0),
    (f"{NETWORKS}.inputs.highs", lambda own: own - 1000),
]


@pytest.mark.parametrize(("place", "change"), DAMAGE, ids=[place.rpartition(".")[2] for place, _ in DAMAGE])
def test_a_damaged_file_is_refused(place, change, tmp_path):
    save(trained("ensemble" if NETWORKS in place else "association"), path := tmp_path / "m")
    part = contents = read_contents(path)
    *parents, name = place.split(".")
    for parent in parents:
        part = part[parent]
    sections = ("estimator", "settings", "prediction", "run", "training")
    whole = {title: contents[title] for title in sections if title in contents}
    write_contents(path, whole, contents["table"])
    assert load(path).estimator.classes_.tolist() == [0, 1]
    part[name] = change(part[name])
    write_contents(path, whole, contents["table"])
    with pytest.raises(InputError, match="damaged"):
        load(path).estimator  # noqa: B018
