"""An estimator together with the encoding and the labels of the table it was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl
import scipy

from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting, listed, quoted
from rosenblatt.models.loaded import LoadedModel
from rosenblatt.predictors.base import Predictor
from rosenblatt.predictors.line import LinePredictor
from rosenblatt.scores import fires_at_zero, probabilities, winners
from rosenblatt.tables import metadata
from rosenblatt.tables.align.one_row import RowEncoder
from rosenblatt.tables.align.pieces import AlignedPieces
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.histograms import Histogram
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.explaining import Explanation, Explanations, Values, find_reasons, require_explainable
from rosenblatt.tables.goals import Goal
from rosenblatt.tables.measured.effects import Effects
from rosenblatt.tables.measured.intervals import Intervals
from rosenblatt.tables.options import ReadOptions, reading_for

Threshold = float | tuple[float, ...]


@dataclass(frozen=True, eq=False, repr=False)
class TableModel:
    """A model that predicts straight from a data frame or a file with the original columns.

    It reads data as the command does. The notices, such as a count of unseen categories, are given as
    warnings of the class `TableWarning`. A method that takes `options` takes their fields as keywords too.

    Attributes
    ----------
    fitted
        The `estimator` or, in a loaded model until that is asked for, what was read from the file.
    threshold : float or tuple of float
        With two classes, the second is predicted where the score is above this. With more it may be one
        for each class, and the class whose score is furthest above its own is predicted.
    focus : int
        With two classes, the position of the one that a threshold such as ``"p=0.2"`` refers to: the
        `positive` one if that was named in training, and otherwise the rarer.
    effects : Effects or None
        For association units: the columns that matter, their curves and the strongest rules, as `train`
        measured them.
    usual_scores : Histogram or None
        Of the training rows, for `drift`. The `encoding` has one for each column.
    intervals : Intervals or None
        For a numeric target: what `predict_interval` goes by, if any rows were held out.

    Examples
    --------
    >>> from rosenblatt.workflow import train
    >>> model = train({"size": ["big", "small"], "bird": ["albatross", "owl"]}).model
    >>> model.predict({"size": ["small"]})
    array(['owl'], dtype=object)
    >>> model.feature_names
    ['size=big', 'size=small']
    """

    fitted: Any
    encoding: Encoding
    labels: Labels
    threshold: Threshold = 0.0
    focus: int = 1
    effects: Effects | None = None
    usual_scores: Histogram | None = None
    intervals: Intervals | None = None

    def __post_init__(self) -> None:
        check_threshold(self.threshold, self.labels)

    def __repr__(self) -> str:
        classes = "" if self.is_numeric else f", classes=[{listed(self.labels.names)}]"
        return f"TableModel({self.class_name}, target={self.target!r}{classes})"

    @property
    def estimator(self) -> Any:
        """The fitted estimator. It takes `encode`'s matrix, and knows any classes by position: 0, 1, 2, …"""
        if isinstance(self.fitted, LoadedModel):  # from now on, a change to the estimator has to show
            object.__setattr__(self, "fitted", self.fitted.estimator)
        return self.fitted

    @property
    def predictor(self) -> Predictor:
        """What scores encoded rows. Its type tells what kind of model this is."""
        return self.fitted.predictor_

    @property
    def class_name(self) -> str:
        """Of the estimator."""
        return self.fitted.class_name

    @property
    def classes_(self) -> np.ndarray:
        """The classes: numbers or booleans where the training table had them, and otherwise strings."""
        if self.is_numeric:
            raise AttributeError("This model predicts a number, so it has no classes.")
        return self.labels.values

    @property
    def is_numeric(self) -> bool:
        """Whether it predicts a number."""
        return self.labels.is_numeric

    @property
    def target(self) -> str:
        return self.encoding.schema.target.name

    @property
    def sides(self) -> tuple[str, ...]:
        """What a column can favour: the classes, or less and more of a numeric target."""
        return self.labels.names or ("less", "more")

    @property
    def feature_names(self) -> list[str]:
        """The name of each column of `encode`'s matrix."""
        return self.encoding.feature_names

    @property
    def is_linear(self) -> bool:
        return isinstance(self.predictor, LinePredictor)

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are log-odds."""
        return self.fitted.has_probabilities

    @property
    def has_threshold(self) -> bool:
        return bool(np.any(self.threshold))

    @property
    def coef_(self) -> np.ndarray:
        """A linear model's weights: a row for each score, over `feature_names` and in the table's units."""
        return self.fitted.coef_.reshape(-1, self.encoding.width)

    @property
    def intercept_(self) -> np.ndarray:
        return np.reshape(self.fitted.intercept_, -1)

    def encode(self, data: Any, options: ReadOptions | None = None, **keywords: Any) -> Any:
        """The matrix that the estimator takes, with a row for each row of `data`."""
        return stacked([matrix for _, matrix in self._blocks(data, options, keywords)])

    def _blocks(
        self, data: Any, options: ReadOptions | None, keywords: dict[str, Any]
    ) -> Iterator[tuple[Values, Any]]:
        if options is None and not keywords and (row := self._one_row.encode(data)):
            yield [row[0]], row[1]
            return
        pieces = AlignedPieces(
            data, reading_for(self.predict, options, keywords), self.encoding, self.labels.known
        )
        for _, rows in pieces:
            yield rows.values.iter_rows(), self.encoding.encode(rows)
        pieces.warn()

    @cached_property
    def _one_row(self) -> RowEncoder:
        return RowEncoder(self.encoding)

    def __getstate__(self) -> dict[str, Any]:
        """Without the cells that were remembered, which are the callers' data."""
        return {name: value for name, value in vars(self).items() if name != "_one_row"}

    def decision_function(self, data: Any, options: ReadOptions | None = None, **keywords: Any) -> np.ndarray:
        """With two classes, one score a row, which favours the second; otherwise a score for each class."""
        return np.concatenate([self.scores(matrix) for _, matrix in self._blocks(data, options, keywords)])

    def predict(self, data: Any, options: ReadOptions | None = None, **keywords: Any) -> np.ndarray:
        """The class or the number for each row of a frame, or of anything else that `read_table` takes."""
        return self.predicted(self.decision_function(data, options, **keywords))

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.is_numeric else self.classes_[self.decide(scores)]

    def expected(self, scores: np.ndarray) -> np.ndarray:
        """A column for each class, with its probability, or one with the predicted number."""
        return scores.reshape(-1, 1) if self.is_numeric else probabilities(scores)

    def predict_interval(
        self, data: Any, coverage: float = 0.9, options: ReadOptions | None = None, **keywords: Any
    ) -> np.ndarray:
        """For each row, a lower and an upper end, between which this share of new rows' targets lie."""
        return self.require_intervals().around(self.decision_function(data, options, **keywords), coverage)

    def predict_proba(self, data: Any, options: ReadOptions | None = None, **keywords: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`. The threshold does not change them."""
        self.require_probabilities()
        return probabilities(self.decision_function(data, options, **keywords))

    def explain(
        self,
        data: Any,
        top: int | None = 3,
        options: ReadOptions | None = None,
        *,
        toward: Any = None,
        **keywords: Any,
    ) -> Explanations:
        """Each row's `top` strongest reasons, by column and value or by word. With None, all of them.

        With `toward`, only those that push toward that class, or toward "less" or "more" of a number.

        Examples
        --------
        >>> from rosenblatt.workflow import train
        >>> birds = {"kg": [9, 1, 8, 2], "ringed": ["yes", "yes", "no", "no"], "bird": ["gull", "owl"] * 2}
        >>> (found,) = train(birds).model.explain({"kg": 1.5, "ringed": "no"}, top=1)
        >>> found.prediction, str(found.reasons[0])
        ('owl', 'kg = 1.5')
        """
        if keywords:
            options = reading_for(self.explain, options, keywords)
        blocks = self._blocks(data, options, {})
        return Explanations(each for block in blocks for each in self.explain_rows(*block, top, toward))

    def explain_rows(
        self, values: Values, matrix: Any, top: int | None, toward: Any = None
    ) -> Iterator[Explanation]:
        """`explain` for rows that are already parsed, and encoded as `matrix`."""
        require_explainable(self.fitted)
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise InputError(f"The number of reasons must be 1 or more, not {top!r}.")
        scores = self.scores(matrix)
        predicted, lone = self.predicted(scores).tolist(), scores.ndim == 1
        which = np.zeros(len(scores), np.intp) if lone else self.decide(scores)
        sign = 0
        if toward is not None:
            side = self.side_of(toward)
            which, sign = (which, 2 * side - 1) if lone else (np.full(len(scores), side), 1)
        favoured = [None] * len(scores) if self.is_numeric else self.classes_[which + lone].tolist()
        own = scores if lone else scores[np.arange(len(scores)), which]
        found = find_reasons(self.predictor, self.encoding, values, matrix, which, top, sign)
        for label, favours, score, (baseline, reasons) in zip(
            predicted, favoured, own.tolist(), found, strict=True
        ):
            rest = score - baseline - sum(reason.contribution for reason in reasons)
            yield Explanation(label, favours, score, baseline, reasons, rest)

    def side_of(self, toward: Any) -> int:
        """Its position among the `sides`."""
        if toward in self.sides:
            return self.sides.index(toward)
        (side,) = Labels(self.sides).codes(pl.Series([str(toward).strip()]))
        if side < 0:
            raise InputError(
                Setting("toward"), f" must be one of {listed(self.sides, 20)}, not {quoted(toward)}."
            )
        return int(side)

    def confidence(self, scores: np.ndarray) -> np.ndarray:
        """The probability of the class that is predicted."""
        return probabilities(scores)[np.arange(len(scores)), self.decide(scores)]

    def require_intervals(self) -> Intervals:
        if not self.is_numeric:
            raise InputError("Intervals are for a numeric target, and this model predicts classes.")
        if self.intervals is None:
            cure = Message("train it on 20 rows or more, with a ", Setting("holdout"), " such as 0.2.")
            raise InputError("This model has no intervals, which held-out rows set: ", cure)
        return self.intervals

    def require_probabilities(self) -> None:
        if self.is_numeric:
            raise InputError("Probabilities are for classes, and this model predicts a number.")
        if not self.has_probabilities:
            raise InputError(
                f"This {self.class_name} gives scores, but no probabilities. For those, train "
                "the default model, association units or a multilayer network with this release."
            )

    def with_threshold(self, threshold: float | str | None) -> Self:
        """The same model with this threshold: a score, ``"p=0.2"`` or ``"cost=5"``."""
        if threshold is None:
            return self
        if self.is_numeric:
            raise only_for_classes("threshold", self.target)
        if (score := (goal := Goal.of(threshold)).as_score(self.focus, self.has_probabilities)) is None:
            raise InputError(
                f"It takes labelled rows to find {goal}. Give it as the ",
                Setting("threshold"),
                " of a training.",
            )
        check_goal(goal, self.labels)
        return replace(self, threshold=score)

    def scores(self, matrix: Any) -> np.ndarray:
        """`decision_function` for rows that are already encoded."""
        return np.asarray(self.fitted.row_scores(matrix), dtype=np.float64)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """The position in `classes_` of the class that the scores choose."""
        above = scores - np.asarray(self.threshold) if self.has_threshold else scores
        return winners(above, fires_at_zero(self.fitted)).astype(np.intp)

    def to_metadata(self) -> dict[str, Any]:
        threshold = np.asarray(self.threshold, float).tolist()
        effects = {} if self.effects is None else {"effects": self.effects.to_json()}
        scores = {"usual_scores": self.usual_scores.to_json()} if self.usual_scores else {}
        intervals = {"intervals": self.intervals.to_json()} if self.intervals else {}
        table = metadata.to_json(self.encoding, self.labels, threshold, self.focus)
        return table | effects | scores | intervals

    @classmethod
    def from_metadata(cls, saved: dict[str, Any], fitted: Any) -> Self:
        encoding, labels, threshold, focus = metadata.from_json(saved)
        effects = Effects.from_json(saved["effects"], labels.is_numeric) if "effects" in saved else None
        classes = np.asarray(getattr(fitted, "classes_", ())).tolist()
        if fitted.n_features_in_ != encoding.width or classes != list(range(len(labels.names))):
            raise InputError("The model is damaged: its weights do not fit its table. Train it again.")
        scores = Histogram.from_json(saved["usual_scores"]) if "usual_scores" in saved else None
        intervals = Intervals.from_json(saved["intervals"]) if "intervals" in saved else None
        return cls(fitted, encoding, labels, threshold, focus, effects, scores, intervals)


def stacked(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    return (
        np.vstack(blocks) if isinstance(blocks[0], np.ndarray) else scipy.sparse.vstack(blocks, format="csr")
    )


def check_threshold(threshold: Threshold, labels: Labels) -> None:
    if not np.isfinite(threshold).all():
        raise InputError(Setting("threshold"), " must be a finite number.")
    if np.ndim(threshold):
        if not 2 < len(labels.names) == np.size(threshold):
            raise InputError(Setting("threshold"), " is one number or, past two classes, one for each.")
    else:
        check_goal(Goal("score", threshold), labels)  # type: ignore[arg-type]


def only_for_classes(setting: str, target: str) -> InputError:
    return InputError(Setting(setting), f" is for classes, and {quoted(target)} is predicted as a number.")


def check_goal(goal: Goal, labels: Labels) -> None:
    if goal != Goal("score", 0) and len(labels.names) != 2:
        raise InputError(
            Setting("threshold"),
            f" needs two classes, and there are {len(labels.names)}. Train one against the rest with ",
            Setting("positive", ...),
            ".",
        )
