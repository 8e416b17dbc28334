"""`train` as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, listed
from rosenblatt.models.base.estimator import NO_WEIGHT
from rosenblatt.models.base.labels import as_labels, as_sample_weights, class_weights, find_and_number
from rosenblatt.models.base.settings import CLASS_WEIGHT, SEED, is_whole
from rosenblatt.scores import probabilities
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels, LabelType
from rosenblatt.tables.explaining import Explanations
from rosenblatt.tables.options import ColumnRef
from rosenblatt.tables.table import Table
from rosenblatt.tables.transformer import TableEstimator, with_column
from rosenblatt.workflow.estimators import AUTO, make_estimator, setting_names
from rosenblatt.workflow.influence import Influence, influential_columns
from rosenblatt.workflow.training.run import train

_LABEL_TYPES: dict[str, LabelType] = {"b": "boolean", "i": "integer", "u": "integer", "f": "float"}


def _has_probabilities(classifier: "TableClassifier") -> bool:
    estimator = make_estimator(classifier.model, {}, 0)
    return estimator is AUTO or hasattr(estimator, "predict_proba")


@dataclass(eq=False, repr=False)
class TableClassifier(ClassifierMixin, TableEstimator):
    """A scikit-learn classifier for a raw pandas or Polars frame, with strings, dates, text and gaps.

    It fits what `train` would, but measures nothing and chooses no threshold: `predict` gives the likeliest
    class.

    Parameters
    ----------
    model : str or one of this package's classifiers, default "auto"
        As for `train`. Set a named model's parameters as ``model__depth``, or give the classifier itself.
    drop, keep, numeric, categorical, text, group, time, weight
        As in `ColumnOptions`. The model's own validation rows follow `group` or `time`.
    decimal, dates, na, not_na
        As in `ReadOptions`.
    reading : ReadOptions, optional
    class_weight : "balanced" or a mapping from labels to weights, optional
    random_state : int, RandomState or None, default 0
        Seeds "auto", and a model that is given by name.

    Attributes
    ----------
    classes_ : ndarray
        The distinct labels of `y`, sorted.
    model_ : TableModel
        What `save` writes.
    feature_importances_ : ndarray
        For each column of `X`, its share of how far the scores move when each column is shuffled.
    notices_ : tuple of str
        What was guessed, and any warnings of the fit.

    Examples
    --------
    >>> birds = {"kg": ["9 kg", "1 kg", None, "2 kg"], "home": ["sea", "wood", "sea", "wood"]}
    >>> classifier = TableClassifier().fit(birds, ["albatross", "owl", "albatross", "owl"])
    >>> classifier.predict({"kg": "1.5 kg", "home": "wood"}).tolist()
    ['owl']
    """

    model: Any = AUTO
    _: KW_ONLY
    group: ColumnRef | None = None
    time: ColumnRef | None = None
    weight: ColumnRef | None = None
    class_weight: Any = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on a table of features. A row whose `sample_weight` is 0 is left out."""
        table = features = self._read(X)
        labels, weights, weight = as_labels(y, len(table)), as_sample_weights(sample_weight, len(table)), None
        if weights is not None:
            if self.weight is not None:
                raise InputError(Setting("weight"), " and sample_weight both weight the rows. Give one.")
            if not (kept := weights > 0).any():
                raise InputError(NO_WEIGHT)
            labels, weights = labels[kept], weights[kept]
            table, weight = with_column(table.filter(kept), "sample_weight", pl.Series(weights))
        classes, numbers = find_and_number(labels)
        names, columns = _spelled(classes), self._columns()
        table, target = _with_target(table, getattr(y, "name", None), names, numbers)
        result = train(
            table,
            self.model,
            columns=columns,
            target=target,
            keep=(*columns.keep, target),  # so that no two labels are taken for spellings of one
            categorical=(*columns.categorical, target),
            weight=weight or self.weight,
            class_weight=self._weights_by_name(classes, names),
            holdout=0,
            threshold=0,
            seed=self._seed(),
        )
        # Where the model has each class: it puts "9" before "10".
        positions = result.model.labels.codes(names.str.strip_chars())
        if (positions < 0).any():
            raise InputError(
                f"Every row of {listed(names.filter(positions < 0))} has a weight of 0. Drop them."
            )
        self._remember_columns(X, features)
        own = Labels(tuple(names[np.argsort(positions)]), _LABEL_TYPES.get(classes.dtype.kind, "text"))
        self.model_ = replace(result.model, labels=own, encoding=_without(result.model.encoding, weight))
        self.classes_, self._positions = classes, positions
        self.notices_ = tuple(map(_in_own_terms, result.notices))
        self._shares = _shares_by_column(features, influential_columns(result.model, result.encoded.X, None))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row. Columns match by name."""
        scores = self._scores(X)
        return self.classes_[np.argsort(self._positions)[self.model_.decide(scores)]]

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes, a score per row that is above 0 for `classes_[1]`. For more, one per class."""
        scores = self._scores(X)
        return scores[:, self._positions] if scores.ndim == 2 else scores if self._positions[1] else -scores

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        return probabilities(self.decision_function(X))

    def explain(self, X: Any, top: int | None = 3) -> Explanations:
        """Each row's `top` strongest reasons, as `TableModel.explain` finds them."""
        check_is_fitted(self)
        pieces = self._encoded(X, self.model_.encoding)
        return Explanations(each for piece in pieces for each in self.model_.explain_rows(*piece, top))

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return self._shares

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A parameter such as ``model__depth`` turns a name into its classifier."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith("model__")}
        super().set_params(**params)
        if nested and isinstance(self.model, str):
            if self.model == AUTO:
                raise InputError(
                    f'model="auto" has no parameter {min(nested)}. Name the model, as in '
                    'TableClassifier("association").'
                )
            self.model = make_estimator(self.model, {}, self._seed())
        return super().set_params(**nested)

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.concatenate([self.model_.scores(own) for _, own in self._encoded(X, self.model_.encoding)])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _seed(self) -> int:
        SEED.check("random_state", state := self.random_state)
        return int(state if is_whole(state) else check_random_state(state).randint(2**31))

    def _weights_by_name(self, classes: np.ndarray, names: pl.Series) -> Any:
        """`class_weight` as `train` takes it."""
        CLASS_WEIGHT.check("class_weight", setting := self.class_weight)
        if not isinstance(setting, Mapping):
            return setting or "auto"
        weights = class_weights(setting, classes, np.ones(len(classes)))
        return dict(zip(names.str.strip_chars(), weights.tolist(), strict=True))


def _spelled(classes: np.ndarray) -> pl.Series:
    if len(classes) < 2:
        raise InputError(f"Training needs two classes or more, but y has one class: {classes.tolist()}.")
    names = pl.Series([str(label) for label in classes], dtype=pl.String)
    bare = names.str.strip_chars()
    if len(unclear := names.filter(bare.is_duplicated() | (bare == ""))):
        raise InputError(
            f"y has labels that are blank, or differ only in spaces: {listed(unclear)}. Mend them."
        )
    return names


def _with_target(table: Table, name: object, names: pl.Series, numbers: np.ndarray) -> tuple[Table, str]:
    """No label counts as missing, whatever it spells."""
    cells = names.cast(pl.Categorical).gather(numbers)
    table, target = with_column(table, name if isinstance(name, str) else "label", cells)
    options = table.options
    spared = (f"{target}={label}" for label in names if label in options.na)
    return replace(table, options=replace(options, not_na=(*options.not_na, *spared))), target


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
