"""Fit a linear model on a Dask array or data frame."""

from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from rosenblatt.errors import InputError
from rosenblatt.models.base.estimator import Supervised
from rosenblatt.models.base.labels import as_labels, as_numbers, find_classes, number_labels
from rosenblatt.models.base.settings import COUNT
from rosenblatt.scale.connection import connect
from rosenblatt.scale.mixing import OnCluster
from rosenblatt.training.blocks import Block
from rosenblatt.training.progress import Callback

Fitted = TypeVar("Fitted", bound=Supervised)


def fit_on_cluster(
    model: Fitted,
    X: Any,
    y: Any,
    client: Any,
    *,
    n_partitions: int | None = None,
    callback: Callback | None = None,
) -> Fitted:
    """Fit `model` on the workers of a Dask cluster. No row comes to the client.

    The result depends on `model.random_state` and on the partitions, not on the workers.

    Parameters
    ----------
    model : Perceptron, AssociationPerceptron, ClassicPerceptron, LinearRegressor or AssociationRegressor
    X : Dask array or data frame of numbers
        An array's chunks may be SciPy sparse matrices. For a data frame with categories, text or missing
        cells, use `rosenblatt.workflow.train(frame, cluster=client)`.
    y : Dask array or series
        Split into the same rows as `X`.
    client : distributed.Client
    n_partitions : int, optional
        Number of partitions on the cluster. By default, as many as `X` has.
    callback : callable, optional
        Gets a `Progress` after each epoch.

    Examples
    --------
    docs/large-data.md has one that starts a cluster.
    """
    if not isinstance(model, Supervised):
        raise InputError(
            f"fit_on_cluster takes one of rosenblatt's estimators, not a {type(model).__name__}."
        )
    model._require_streaming()
    model._check_settings()
    with connect(client) as client:
        row_chunks, label_chunks = _chunks(X, y)
        n_partitions = len(row_chunks) if n_partitions is None else n_partitions
        COUNT.check("n_partitions", n_partitions)
        futures = client.compute([*row_chunks, *label_chunks])
        rows, labels = futures[: len(row_chunks)], futures[len(row_chunks) :]
        found = client.gather(client.map(_first if model.is_numeric else _classes, labels, pure=False))
        if not (found := [own for own in found if len(own)]):
            raise InputError("X has no rows.")
        classes = None if model.is_numeric else find_classes(np.concatenate(found))
        settings = {"classes": classes, "allow_nan": get_tags(model).input_tags.allow_nan}
        blocks = client.map(_block, rows, labels, range(len(rows)), **settings, pure=False)
        seed = model._draw_seed()
        source = OnCluster(client, blocks, n_partitions, seed)
        del futures, rows, labels, blocks  # lets the workers free them
        model.fit_source(source, classes, callback=callback)
    if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
        model.feature_names_in_ = np.array(X.columns, object)
    return model


def _chunks(X: Any, y: Any) -> tuple[list[Any], list[Any]]:
    if not (hasattr(X, "to_delayed") and hasattr(y, "to_delayed") and X.ndim == 2):
        raise InputError("X must be a Dask array or data frame with two axes, and y a Dask array or series.")
    if hasattr(X, "rechunk"):
        X = X.rechunk({1: -1})
        if hasattr(y, "rechunk") and X.shape[0] == y.shape[0]:  # unknown lengths are NaN, and never equal
            y = y.rechunk({0: X.chunks[0]})
    rows, labels = (
        np.ravel(part.to_delayed()).tolist() if hasattr(part, "rechunk") else part.to_delayed()
        for part in (X, y)
    )
    if len(rows) != len(labels):
        raise InputError(f"X has {len(rows)} partitions and y has {len(labels)}. Split them alike.")
    return rows, labels


def _classes(labels: Any) -> np.ndarray:
    return find_classes(np.ravel(labels))


def _first(labels: Any) -> np.ndarray:
    return np.zeros(min(len(labels), 1))


def _block(rows: Any, labels: Any, number: int, classes: np.ndarray | None, allow_nan: bool) -> Block:
    try:
        matrix: Any = sparse.csr_array(rows, copy=True) if sparse.issparse(rows) else np.asarray(rows)
        matrix = matrix.astype(np.float32 if matrix.dtype == np.float32 else np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(
            "X must hold numbers only. rosenblatt.workflow.train encodes other columns."
        ) from None
    if sparse.issparse(matrix):
        matrix.check_format(full_check=True)
        matrix.sum_duplicates()
    values = matrix.data if sparse.issparse(matrix) else matrix
    if (np.isinf(values) if allow_nan else ~np.isfinite(values)).any():
        what = "infinity" if allow_nan else "NaN or infinity"
        raise InputError(f"X contains {what} in partition {number}. Fill the cells or drop the rows.")
    if classes is None:
        return Block(matrix, as_numbers(np.ravel(labels), matrix.shape[0]))
    labels = as_labels(np.ravel(labels), matrix.shape[0])
    return Block(matrix, number_labels(labels, classes) if len(labels) else np.empty(0, np.int32))
