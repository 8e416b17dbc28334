import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_transformer_get_feature_names_out,
    check_transformer_get_feature_names_out_pandas,
    parametrize_with_checks,
)

from rosenblatt.tables import TableEncoder
from rosenblatt.workflow import train

FRAME = pd.DataFrame(
    {
        "id": range(300),
        "price": [f"${n % 17}.50" if n % 9 else None for n in range(300)],
        "shop": [f"s{n * 7 % 120}" for n in range(300)],
    }
)
LABELS = np.arange(300) % 17 > 8


@parametrize_with_checks([TableEncoder()])
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


def test_it_gives_the_matrix_that_training_does():
    model, encoder = train(FRAME.assign(y=LABELS)).model, TableEncoder().fit(FRAME)
    assert encoder.get_feature_names_out().tolist() == model.feature_names
    assert_array_equal(encoder.transform(FRAME.iloc[:, ::-1]).toarray(), model.encode(FRAME).toarray())
    assert any('"id"' in notice for notice in encoder.notices_)


@pytest.mark.parametrize(("wanted", "is_sparse"), [("auto", False), (True, True), (False, False)])
def test_the_matrix_is_sparse_on_request(wanted, is_sparse):
    assert (
        sparse.issparse(TableEncoder(drop=["shop"], sparse_output=wanted).fit_transform(FRAME)) == is_sparse
    )


def test_a_raw_frame_goes_through_a_search_with_any_estimator():
    encoder = TableEncoder(sparse_output=False).set_output(transform="pandas")
    pipeline = make_pipeline(encoder, HistGradientBoostingClassifier(max_iter=5))
    search = GridSearchCV(pipeline, {"tableencoder__drop": [["price"], ["shop"]]}, cv=2).fit(FRAME, LABELS)
    assert search.best_params_ == {"tableencoder__drop": ["shop"]}


@pytest.mark.parametrize("labels", [[0, 1, 2], ["a", 1, "c"], [2, 1, 0]])
def test_a_label_wins_over_a_position(labels):
    frame = pd.DataFrame([[1, 20, 300], [4, 50, 600]], columns=labels)
    assert TableEncoder(drop=[1]).fit_transform(frame).tolist() == [[1, 300], [4, 600]]
    assert TableEncoder(drop=[3]).fit_transform(frame).tolist() == [[1, 20], [4, 50]]


@pytest.mark.parametrize("sequence", [pd.Index, pd.Series, np.array, set, dict.fromkeys])
def test_columns_come_in_any_collection(sequence):
    frame = pd.DataFrame({"a": [1, 4], "b": [2, 5], "c": [3, 6]})
    for refs in (["b", "c"], [2, 3]):
        encoder = TableEncoder(categorical=sequence(refs)).fit(frame)
        assert encoder.get_feature_names_out().tolist() == ["a", "b=2", "b=5", "c=3", "c=6"]


@pytest.mark.parametrize(
    "check", [check_transformer_get_feature_names_out, check_transformer_get_feature_names_out_pandas]
)
def test_it_passes_the_checks_of_names(check):
    check("TableEncoder", TableEncoder())


def test_names_pass_through_an_imputer():
    pipeline = make_pipeline(SimpleImputer(strategy="most_frequent"), TableEncoder())
    pipeline.fit(pd.DataFrame({"kg": [1.5, np.nan, 3], "home": ["sea", "wood", "sea"]}))
    assert pipeline.get_feature_names_out().tolist() == ["kg", "home=sea", "home=wood"]
