"""Open any model file as a model that takes tables."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt.destinations import StrPath
from rosenblatt.errors import InputError
from rosenblatt.messages import printable
from rosenblatt.models.base.levels import ColumnLevels
from rosenblatt.storage.model_file import load
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.schema import Column, Schema
from rosenblatt.tables.table import column_names


def load_table_model(path: StrPath) -> TableModel:
    model = load(path)
    if isinstance(model, TableModel):
        return model
    if not hasattr(model, "classes_"):
        raise InputError(f"{printable(path)} holds a regressor. Open it in Python, with rosenblatt.load.")
    return around_estimator(model)


def around_estimator(estimator: Any, names: Sequence[str] | None = None) -> TableModel:
    """Let a classifier that was fitted on a matrix take tables of its columns, then a `label` column.

    It never learned what to put in a missing cell, so the fill is NaN, which makes such a cell an error.
    """
    estimator = copy.copy(estimator)
    header = vars(estimator).pop("feature_names_in_", None)
    given = names or ([""] * estimator.n_features_in_ if header is None else header)
    (*names, target), _ = column_names([*given, "label"], "The model")
    listed: list[list[str] | None] = [None] * len(names)
    if levels := getattr(estimator, "_levels", None):  # the encoding takes over its 0/1 features
        listed, estimator._levels, estimator.n_features_in_ = levels.listed, None, len(levels.features.kinds)
    columns = tuple(
        Column(name, "number") if own is None else Column(name, "category", exact=True)
        for name, own in zip(names, listed, strict=True)
    )
    schema = Schema(columns, Column(target, "category"), (*names, target), named=header is not None)
    encoding = Encoding(schema, tuple(Encoder(fill=np.nan, categories=tuple(own or ())) for own in listed))
    spelled = tuple(map(str, estimator.classes_.tolist()))
    return TableModel(estimator, encoding, Labels(spelled, Labels.learn(spelled).type))


def as_saved(model: TableModel) -> Any:
    """Undo `around_estimator`, for a model that came from there."""
    encoding = model.encoding
    if not any(np.isnan(encoder.fill) for encoder in encoding.encoders):
        return model
    estimator = copy.copy(model.estimator)
    listed = [None if column.is_numeric else own.categories for column, own, _ in encoding.spans]
    if any(own is not None for own in listed):
        estimator._levels, estimator.n_features_in_ = ColumnLevels.listing(listed), len(listed)
    if encoding.schema.named:
        estimator.feature_names_in_ = np.array([column.name for column in encoding.schema.columns], object)
    return estimator
