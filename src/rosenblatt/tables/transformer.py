"""The table encoding as a scikit-learn transformer, and what any estimator of raw tables needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.tables.align.pieces import AlignedPieces
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.infer.labelled import hints_for_training, read_labelled
from rosenblatt.tables.model import stacked
from rosenblatt.tables.options import ColumnOptions, ColumnRef, DateOrder, Decimal, ReadOptions, with_keywords
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.read.reading import read_table
from rosenblatt.tables.table import Table, column_names

ROWS_A_CLASS = 5


@dataclass(kw_only=True, eq=False, repr=False)
class TableEstimator(BaseEstimator):
    """An estimator whose `X` is a raw table. A parameter named as an option of tables is that option."""

    drop: Sequence[ColumnRef] = ()
    keep: Sequence[ColumnRef] = ()
    numeric: Sequence[ColumnRef] = ()
    categorical: Sequence[ColumnRef] = ()
    text: Sequence[ColumnRef] = ()
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    reading: ReadOptions | None = None

    def _columns(self) -> ColumnOptions:
        return with_keywords(ColumnOptions, None, self.get_params(deep=False))

    def _read(self, X: Any) -> Table:
        """The table to fit on."""
        if sparse.issparse(X):
            raise InputError(
                "A sparse matrix is encoded already. Pass it to an estimator such as Perceptron."
            )
        if _is_matrix(X):
            check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        cells = ReadOptions(decimal=self.decimal, dates=self.dates, na=self.na, not_na=self.not_na)
        given = {name: value for name, value in vars(cells).items() if value}
        return read_table(
            X, with_keywords(ReadOptions, self.reading, given), hints_for_training(self._columns())
        )

    def _remember_columns(self, X: Any, table: Table) -> None:
        """Set `n_features_in_` and `feature_names_in_`."""
        has_mixed_labels = table.named and table.keys  # which scikit-learn refuses
        validate_data(
            self, X if hasattr(X, "shape") and not has_mixed_labels else table.cells, skip_check_array=True
        )

    def _encoded(self, X: Any, encoding: Encoding) -> Iterator[tuple[Rows, Any]]:
        """New rows, piece by piece, with their matrix. Gaps are expected here, so nothing warns of them."""
        if _is_matrix(X):  # which gets the errors that scikit-learn's tools expect
            validate_data(self, X, dtype=None, ensure_all_finite=False, reset=False)
        return ((rows, encoding.encode(rows)) for _, rows in AlignedPieces(X, self.reading, encoding, ()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _is_matrix(X: Any) -> bool:
    return isinstance(X, np.ndarray) and not X.dtype.names


def with_column(table: Table, name: str, cells: pl.Series) -> tuple[Table, str]:
    """The table with one more column, and its name, which gives way to those that the table has."""
    name = column_names([*table.names, name], table.source)[0][-1]
    return replace(table, cells=table.cells.with_columns(cells.alias(name))), name


@dataclass(kw_only=True, eq=False, repr=False)
class TableEncoder(TransformerMixin, TableEstimator):
    """Turn a raw data frame into the matrix that `train` would learn from, for any estimator.

    It guesses what each column holds, fills gaps, and encodes categories, dates and free text. It
    guesses no groups: drop their column, and pass them to the splitter.

    Parameters
    ----------
    drop, keep, numeric, categorical, text : sequence of names or positions
        As in `ColumnOptions`.
    decimal, dates, na, not_na
        As in `ReadOptions`.
    reading : ReadOptions, optional
    sparse_output : "auto", True or False
        By default the matrix is sparse if categories or words make it wide.

    Attributes
    ----------
    notices_ : tuple of str
        What was guessed.

    Examples
    --------
    >>> encoder = TableEncoder().fit({"kg": ["9 kg", None, "1 kg"], "home": ["sea", "wood", "sea"]})
    >>> encoder.get_feature_names_out().tolist()
    ['kg', 'kg is missing', 'home=sea', 'home=wood']
    >>> encoder.transform({"kg": None, "home": "wood"}).tolist()
    [[5.0, 1.0, 0.0, 1.0]]
    """

    sparse_output: Literal["auto"] | bool = "auto"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the encoding from a table of features. Classes in `y` choose among the words of text."""
        if self.sparse_output not in ("auto", True, False):
            raise InputError(Setting("sparse_output"), ' must be "auto", True or False.')
        table = self._read(X)
        # The guesses expect a target, so they get one that says nothing.
        with_target, target = with_column(table, "label", pl.repeat("0", len(table), eager=True))
        columns = replace(self._columns(), target=target)
        labelled = read_labelled(with_target, columns=columns, for_holdout=False)
        rows = replace(labelled.rows, labels=_classes(y, len(labelled.rows)))
        self._encoding = Encoding.learn(labelled.schema, Statistics.of(rows, labelled.schema))
        self.notices_ = labelled.notices
        self._remember_columns(X, table)
        return self

    def transform(self, X: Any) -> Any:
        """A float64 matrix, row for row. Columns match by name, and unseen categories are zeros."""
        check_is_fitted(self)
        matrix = stacked([block for _, block in self._encoded(X, self._encoding)])
        if self.sparse_output in ("auto", sparse.issparse(matrix)):
            return matrix
        return sparse.csr_matrix(matrix) if self.sparse_output else matrix.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column of the matrix. `input_features` names the columns of a bare matrix."""
        check_is_fitted(self)
        if input_features is None:
            return np.array(self._encoding.feature_names, object)
        given = list(map(str, input_features))
        if list(getattr(self, "feature_names_in_", given)) != given:
            raise InputError("input_features is not equal to feature_names_in_.")
        if len(given) != self.n_features_in_:
            raise InputError(
                f"input_features should have length equal to number of features ({self.n_features_in_}), "
                f"got {len(given)}."
            )
        schema = self._encoding.schema
        names = {} if schema.named else dict(zip(schema.order, given, strict=False))
        columns = tuple(replace(own, name=names.get(own.name, own.name)) for own in schema.columns)
        return np.array(
            replace(self._encoding, schema=replace(schema, columns=columns)).feature_names, object
        )


def _classes(y: Any, n_rows: int) -> pl.Series | None:
    """The labels as text, if `y` has one for each row, and they recur as classes do and quantities do not."""
    labels = pl.Series(np.asarray(y).astype(str).ravel())
    return labels if len(labels) == n_rows >= ROWS_A_CLASS * labels.n_unique() else None
