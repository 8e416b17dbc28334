"""Predict a row for each row of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.destinations import StrPath
from rosenblatt.display import Displayed, Grid, Layout
from rosenblatt.errors import InputError, TableWarning, warn_caller
from rosenblatt.messages import Setting, counted, figure
from rosenblatt.models.base.settings import is_number
from rosenblatt.scores import probabilities
from rosenblatt.tables import ReadOptions, TableModel
from rosenblatt.tables.align.pieces import AlignedPieces
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.explaining import Explanation
from rosenblatt.tables.model import only_for_classes
from rosenblatt.tables.options import ColumnRef, reading_for
from rosenblatt.tables.parse.references import split_lists
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.table import Table, column_names
from rosenblatt.tables.writing import escape_notices, write_table

ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Displayed):
    frame: pl.DataFrame
    """The carried columns, then `prediction`, then those that were asked for."""
    notices: tuple[str, ...]

    def write(self, path: StrPath, *, escape_formulas: bool = True) -> None:
        """Write `.csv`, `.tsv`, `.jsonl` or `.parquet`, whole or not at all.

        With `escape_formulas`, CSV has an apostrophe before text that a spreadsheet would run, and a
        `TableWarning` counts those cells.
        """
        for notice in escape_notices(write_table(self.frame, path, escape_formulas)):
            warn_caller(notice, TableWarning)

    def layout(self) -> Layout:
        frame = self.frame
        rows = [list(map(_cell, row)) for row in frame.head(ROWS_SHOWN).iter_rows()]
        yield f"Predictions for {counted(len(frame), 'row')}:"
        yield Grid(frame.columns, rows, [j for j, own in enumerate(frame.dtypes) if not own.is_numeric()])
        if len(frame) > len(rows):
            yield f"  and {len(frame) - len(rows):,} more, in its frame"


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def as_table_model(model: Any) -> TableModel:
    """The model itself, or that of a fitted `TableClassifier` or `TableRegressor`."""
    if isinstance(found := getattr(model, "model_", model), TableModel):
        return found
    raise InputError(
        f"This takes a TableModel, not a {type(model).__name__}: the model of what train or update returns, "
        "or what load opens. An estimator has its own methods, such as predict and partial_fit."
    )


def predict(
    model: TableModel,
    data: Any,
    *,
    scores: bool = False,
    probabilities: bool = False,
    interval: float | None = None,
    min_confidence: float | None = None,
    explain: int | None = None,
    toward: Any = None,
    threshold: float | str | None = None,
    carry: Sequence[ColumnRef] = (),
    reading: ReadOptions | None = None,
    **options: Any,
) -> Predictions:
    """Do what `rosenblatt predict` does. `data` is what `read_table` takes.

    Parameters
    ----------
    scores : bool
        Add a column `score_LABEL` for each class or, with two classes, for the positive one.
    probabilities : bool
        Add a column `p_LABEL` for each class.
    interval : float, optional
        For a numeric target, add the columns `lower` and `upper`, with this coverage, such as 0.9.
    min_confidence : float, optional
        Add the column `confidence`, the probability of the predicted class. Below this, there is
        no prediction.
    explain : int, optional
        Add the columns `reason_1` to `reason_N`, as `TableModel.explain` finds them.
    toward : label, optional
        Give only the reasons that push toward this class.
    threshold : float or str, optional
        In place of the saved one: a score, ``"p=0.2"`` or ``"cost=5"``.
    carry : sequence of names or positions
        Columns of `data` to copy to the result.
    reading : ReadOptions, optional
    **options
        Any field of `ReadOptions`, such as ``decimal=","``.

    Examples
    --------
    >>> from rosenblatt.workflow import train
    >>> model = train({"kg": [9, 1], "bird": ["albatross", "owl"]}).model
    >>> predict(model, {"ring": ["007"], "kg": [2]}, carry=["ring"]).frame.rows()
    [('007', 'owl')]
    """
    pieces = PredictionsInPieces(
        model,
        data,
        scores=scores,
        probabilities=probabilities,
        interval=interval,
        min_confidence=min_confidence,
        explain=explain,
        toward=toward,
        threshold=threshold,
        carry=carry,
        reading=reading_for(predict, reading, options),
    )
    return Predictions(pl.concat(list(pieces), how="vertical_relaxed"), pieces.notices)


class PredictionsInPieces:
    """`predict` in bounded memory: iterate once for the frames, or `write` them. Then see `notices`."""

    def __init__(
        self,
        model: TableModel,
        data: Any,
        *,
        scores: bool = False,
        probabilities: bool = False,
        interval: float | None = None,
        min_confidence: float | None = None,
        explain: int | None = None,
        toward: Any = None,
        threshold: float | str | None = None,
        carry: Sequence[ColumnRef] = (),
        reading: ReadOptions | None = None,
        **options: Any,
    ) -> None:
        model, reading = as_table_model(model), reading_for(PredictionsInPieces, reading, options)
        if probabilities or min_confidence is not None:
            model.require_probabilities()
        if scores and model.is_numeric:
            raise only_for_classes("scores", model.target)
        if interval is not None:
            model.require_intervals().check(interval, "interval")
        if min_confidence is not None and not (is_number(min_confidence) and 0 <= min_confidence <= 1):
            raise InputError(
                Setting("min_confidence"), f" is a probability, such as 0.8, not {min_confidence!r}."
            )
        if toward is not None and explain is None:
            raise InputError(
                Setting("toward"), " chooses among reasons, so it needs ", Setting("explain", 3), "."
            )
        self._min_confidence, self._toward = (
            min_confidence,
            None if toward is None else model.sides[model.side_of(toward)],
        )
        self._model, self._scores, self._probabilities = (
            model.with_threshold(threshold),
            scores,
            probabilities,
        )
        self._interval, self._explain, self._escaped = interval, explain, 0
        self._carry = [carry] if isinstance(carry, str | int) else carry
        self._pieces = AlignedPieces(data, reading, model.encoding, model.labels.known, self._carry)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for table, rows in self._pieces:
            yield _beside(self._results(rows), table, self._carry)

    def _results(self, rows: Rows) -> list[pl.Series]:
        model, names = self._model, self._model.labels.names
        scores = model.scores(matrix := model.encoding.encode(rows))
        predicted = (
            pl.Series(scores) if model.is_numeric else _as_spelled(model.labels).gather(model.decide(scores))
        )
        results = [predicted.alias("prediction")]
        if self._min_confidence is not None:
            confidence = pl.Series("confidence", model.confidence(scores))
            results = [results[0].set(confidence < self._min_confidence, None), confidence]
        if self._interval is not None:
            ends = model.require_intervals().around(scores, self._interval)
            results += [pl.Series("lower", ends[:, 0]), pl.Series("upper", ends[:, 1])]
        if self._scores:
            results += _by_class("score", names, scores.reshape(len(rows), -1))
        if self._probabilities:
            results += _by_class("p", names, probabilities(scores))
        if self._explain is not None:
            explanations = model.explain_rows(rows.values.iter_rows(), matrix, self._explain, self._toward)
            lines = [
                _in_words(each, names, self._toward or own)
                for each, own in zip(explanations, predicted.cast(pl.String), strict=True)
            ]
            for place in range(self._explain):
                results.append(
                    pl.Series(
                        f"reason_{place + 1}",
                        [own[place] if place < len(own) else None for own in lines],
                        pl.String,
                    )
                )
        return results

    def write(self, path: StrPath, *, escape_formulas: bool = True) -> None:
        self._escaped = write_table(self, path, escape_formulas)

    @property
    def n_rows(self) -> int:
        """How many have been predicted so far."""
        return self._pieces.n_rows

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self._pieces.notices, *escape_notices(self._escaped))


def _in_words(explanation: Explanation, names: Sequence[str], predicted: str) -> list[str]:
    """With two classes, what counts against one is told as counting for the other."""

    def push(amount: float) -> str:
        if not names:
            return "+" * (amount > 0) + figure(amount)
        return (
            f"+{abs(amount):.3g} for {names[amount > 0]}"
            if len(names) == 2
            else f"{amount:+.3g} for {predicted}"
        )

    return [f"{reason} ({push(reason.contribution)})" for reason in explanation.reasons]


def _by_class(prefix: str, names: Sequence[str], values: np.ndarray) -> list[pl.Series]:
    """A lone column is for the second of two classes."""
    return [
        pl.Series(f"{prefix}_{name}", own)
        for name, own in zip(names[-values.shape[1] :], values.T, strict=True)
    ]


def _beside(results: list[pl.Series], table: Table, carry: Sequence[ColumnRef]) -> pl.DataFrame:
    carry = split_lists(carry, table.names)
    carried = [
        table.cells[name] for name in dict.fromkeys(name for ref in carry for name in table.find_all(ref))
    ]
    # A carried column that is itself called "prediction" is the one to give way.
    names, _ = column_names([column.name for column in (*results, *carried)], table.source)
    return pl.DataFrame([*map(pl.Series.alias, carried, names[len(results) :]), *results])


def _as_spelled(labels: Labels) -> pl.Series:
    """Numbers or booleans where that loses nothing of the spelling, for formats that have types."""
    typed = pl.Series(labels.values.tolist())
    return typed if tuple(typed.cast(pl.String)) == labels.names else pl.Series(labels.names)
