"""What `TableClassifier` and `TableRegressor` share: they are thin estimators over `train`."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting
from rosenblatt.models.base.estimator import NO_WEIGHT
from rosenblatt.models.base.labels import as_sample_weights
from rosenblatt.models.base.settings import SEED, is_whole
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.explaining import Explanations
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.options import ColumnRef, Task
from rosenblatt.tables.table import Table
from rosenblatt.tables.transformer import TableEstimator, with_column
from rosenblatt.workflow.estimators import AUTO, make_estimator, regressor_for, setting_names
from rosenblatt.workflow.influence import Influence, influential_columns
from rosenblatt.workflow.training.run import train
from rosenblatt.workflow.training.summary import Training


@dataclass(eq=False, repr=False)
class TrainedEstimator(TableEstimator):
    """`TableClassifier` describes the parameters."""

    model: Any = AUTO
    _: KW_ONLY
    group: ColumnRef | None = None
    time: ColumnRef | None = None
    weight: ColumnRef | None = None
    increasing: Sequence[ColumnRef] = ()
    decreasing: Sequence[ColumnRef] = ()
    random_state: Any = 0

    _task: ClassVar[Task]

    def _weighted(
        self, table: Table, labels: np.ndarray, sample_weight: Any
    ) -> tuple[Table, np.ndarray, str | None]:
        """The rows that have any weight, with a column for it, and that column's name."""
        weights, weight = as_sample_weights(sample_weight, len(table)), None
        if weights is not None:
            if self.weight is not None:
                raise InputError(Setting("weight"), " and sample_weight both weight the rows. Give one.")
            if not (kept := weights > 0).any():
                raise InputError(NO_WEIGHT)
            labels, weights = labels[kept], weights[kept]
            table, weight = with_column(table.filter(kept), "sample_weight", pl.Series(weights))
        return table, labels, weight

    def _train(self, table: Table, target: str, weight: str | None, **how: Any) -> Training:
        columns = self._columns()
        keep = (*columns.keep, target)  # so that no two labels are taken for spellings of one
        columns = replace(columns, target=target, task=self._task, keep=keep, weight=weight or self.weight)
        return train(table, self.model, columns=columns, seed=self._seed(), **how)

    def _adopt(self, result: Training, X: Any, features: Table, weight: str | None) -> None:
        self._remember_columns(X, features)
        self.model_: TableModel = replace(result.model, encoding=_without(result.model.encoding, weight))
        self.notices_ = tuple(map(_in_own_terms, result.notices))
        self._shares = _shares_by_column(features, influential_columns(result.model, result.encoded.X, None))

    def explain(self, X: Any, top: int | None = 3, *, toward: Any = None) -> Explanations:
        """Each row's `top` strongest reasons, as `TableModel.explain` finds them."""
        check_is_fitted(self)
        pieces = self._encoded(X, self.model_.encoding)
        return Explanations(
            each
            for rows, matrix in pieces
            for each in self.model_.explain_rows(rows.values.iter_rows(), matrix, top, toward)
        )

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._shares

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A parameter such as ``model__depth`` turns a name into its estimator."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("model__")}
        super().set_params(**params)
        if nested and isinstance(self.model, str):
            if self.model == AUTO:
                raise InputError(
                    f'model="auto" has no parameter {min(nested)}. Name the model, as in '
                    f'{type(self).__name__}("association").'
                )
            self.model = make_estimator(self.model, {}, self._seed())
            if self._task == "regression" and self.model._entry.regressor:
                self.model = regressor_for(self.model, "y")
        return super().set_params(**nested)

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.concatenate([self.model_.scores(own) for _, own in self._encoded(X, self.model_.encoding)])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _seed(self) -> int:
        SEED.check("random_state", state := self.random_state)
        return int(state if is_whole(state) else check_random_state(state).randint(2**31))


def _without(encoding: Encoding, weight: str | None) -> Encoding:
    """New rows lack the column of `sample_weight`, and where they match by position it must take no place."""
    if weight is None:
        return encoding
    order = tuple(name for name in encoding.schema.order if name != weight)
    return replace(encoding, schema=replace(encoding.schema, order=order, weight=None))


def _shares_by_column(table: Table, influence: Iterable[Influence]) -> np.ndarray:
    """A column of objects or lists gets the sum over those that it was spread over."""
    whole = {part: name for name, parts in table.nested.items() for part in parts}
    totals = dict.fromkeys((whole.get(name, name) for name in table.names), 0.0)
    for each in influence:
        totals[whole.get(each.column, each.column)] += each.share
    return np.array(list(totals.values()))


def _in_own_terms(notice: str) -> str:
    """A setting of the model is spelled as `set_params` takes it."""

    def spell(setting: Setting) -> str:
        is_nested = setting.name in setting_names() - {"class_weight", "random_state"}
        return f"{'model__' * is_nested}{setting}"

    return notice.spelled(spell) if isinstance(notice, Message) else notice
