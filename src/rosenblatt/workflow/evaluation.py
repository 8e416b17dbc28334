"""Measure a model on a table with labels."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.display import Displayed, Layout
from rosenblatt.errors import InputError
from rosenblatt.messages import counted, listed, quoted
from rosenblatt.tables import ReadOptions, TableModel
from rosenblatt.tables.align.pieces import MOST_UNSEEN_KEPT, AlignedPieces
from rosenblatt.tables.align.segments import Segments
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.encode.spelling import respellings
from rosenblatt.tables.options import ColumnRef, reading_for
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.workflow.layouts.measures import (
    headline,
    lay_out_confidence,
    lay_out_details,
    lay_out_segments,
)
from rosenblatt.workflow.metrics import Errors, Metrics, Outcomes, Residuals, outcomes_of
from rosenblatt.workflow.metrics.confidence import ConfidenceLevel, confidence_levels, count_sure
from rosenblatt.workflow.prediction import as_table_model


@dataclass(frozen=True, repr=False)
class _Evaluated(Displayed):
    source: str
    unlabelled_rows: int
    notices: tuple[str, ...]
    confidence: tuple[ConfidenceLevel, ...] | None
    """For a model with probabilities."""
    by_column: str | None
    by: dict[str, Metrics | Errors] | None
    """The measures in each segment of that column."""

    def to_json(self) -> dict[str, Any]:
        by = self.by and [{"segment": name, **asdict(own)} for name, own in self.by.items()]
        return asdict(self) | {"by": by}

    def layout(self) -> Layout:
        assert isinstance(self, Metrics | Errors)
        yield headline("{}", self)
        yield from lay_out_details(self, "these rows")
        if self.confidence:
            yield from lay_out_confidence(self.confidence)
        if self.by_column and self.by:
            yield from lay_out_segments(self.by_column, self.by, self)


@dataclass(frozen=True, repr=False)
class Evaluation(_Evaluated, Metrics):
    """The measures of a model that predicts classes."""


@dataclass(frozen=True, repr=False)
class NumericEvaluation(_Evaluated, Errors):
    """The measures of a model that predicts a number."""


def evaluate(
    model: TableModel,
    data: Any,
    *,
    threshold: float | str | None = None,
    by: ColumnRef | None = None,
    reading: ReadOptions | None = None,
    **options: Any,
) -> Evaluation | NumericEvaluation:
    """Do what `rosenblatt evaluate` does. `by` names a column of segments. The rest is as for `predict`.

    Examples
    --------
    >>> from rosenblatt.workflow import train
    >>> model = train({"kg": [9, 1], "bird": ["albatross", "owl"]}).model
    >>> evaluate(model, {"kg": [8, 2, 10], "bird": ["albatross", "owl", "owl"]}).confusion
    ((1, 0), (1, 1))
    """
    model, reading = as_table_model(model).with_threshold(threshold), reading_for(evaluate, reading, options)
    segments = None if by is None else Segments(by, model.encoding.schema)
    test, names = RowsToMeasure(data, reading, model.encoding, model.labels, segments), model.labels.names
    totals: dict[int | str, Any] = {}  # of all the rows, of those that the model is sure of, and by segment

    def add(key: int | str, found: Any) -> None:
        totals[key] = totals[key] + found if key in totals else found

    for rows, codes in test:
        add("all", outcomes_of(model, codes, scores := scores_of(model, rows), None))
        if model.has_probabilities:
            add("sure", count_sure(model, codes, scores))
        for number in [] if rows.groups is None else np.unique(rows.groups).tolist():
            add(number, outcomes_of(model, codes[own := rows.groups == number], scores[own], None))
    metrics, parts = totals["all"].metrics(names), None
    if segments:
        found = ((name, totals.get(segments.numbers[name])) for name in segments.in_order())
        parts = {
            name: own.metrics(names) for name, own in found if own and (model.is_numeric or own.counts.any())
        }
    return (NumericEvaluation if model.is_numeric else Evaluation)(
        **vars(metrics),
        source=test.source,
        unlabelled_rows=test.unlabelled,
        notices=tuple(test.notices),
        confidence=confidence_levels(totals["sure"], metrics.rows) if "sure" in totals else None,
        by_column=segments.name if segments else None,
        by=parts,
    )


def measure(model: TableModel, rows: Rows, codes: np.ndarray) -> Outcomes | Residuals:
    return outcomes_of(model, codes, scores_of(model, rows), rows.weights)


def scores_of(model: TableModel, rows: Rows) -> np.ndarray:
    return model.scores(model.encoding.encode(rows)) if len(rows) else no_scores(model)


def no_scores(model: TableModel) -> np.ndarray:
    """A piece may have no rows to measure, and an estimator would refuse that."""
    n_classes = len(model.labels.names)
    return np.empty(0 if n_classes <= 2 else (0, n_classes))


class RowsToMeasure:
    """Iterate once, for each piece's labelled rows and their class numbers. Afterwards, see `notices`.

    With `segments`, the rows' `groups` are the numbers of those.
    """

    def __init__(
        self,
        data: Any,
        reading: ReadOptions | None,
        encoding: Encoding,
        labels: Labels,
        segments: Segments | None = None,
    ) -> None:
        verbatim, self._segments = [segments.by] if segments else [], segments
        self._pieces = AlignedPieces(data, reading, encoding, labels.known, verbatim, labelled=True)
        self._labels, self._target = labels, encoding.schema.target.name
        self._strange: set[str] = set()  # spellings that training did not have
        self._unseen_rows = self.unlabelled = 0

    @property
    def source(self) -> str:
        return self._pieces.source

    def __iter__(self) -> Iterator[tuple[Rows, np.ndarray]]:
        for table, rows in self._pieces:
            if self._segments:
                rows = replace(rows, groups=self._segments.of(table, rows))
            assert rows.labels is not None
            spelled = rows.labels.drop_nulls()
            if rows.labels.has_nulls():
                self.unlabelled += rows.labels.null_count()
                rows = rows.take(rows.labels.is_not_null().to_numpy())
            codes = self._labels.codes(spelled)
            if not self._labels.is_numeric:
                self._unseen_rows += int((codes < 0).sum())
                if len(self._strange) < MOST_UNSEEN_KEPT:
                    self._strange |= set(spelled.unique()) - set(self._labels.known)
            yield rows, np.maximum(codes, 0) if self._labels.rest else codes
        if self.unlabelled == self._pieces.n_rows:
            raise InputError(
                f"{self.source} has no labels in {quoted(self._target)}. Use predict for such rows."
            )
        if self.unlabelled + self._unseen_rows == self._pieces.n_rows:
            raise InputError(
                f"{self.source}: the model has never seen the labels in {quoted(self._target)}, "
                f"{listed(sorted(self._strange))}. It knows {listed(self._labels.known)}. "
                "Spell them as in the training table."
            )

    @property
    def notices(self) -> list[str]:
        source, labels, notices = self.source, self._labels, self._pieces.notices
        if self.unlabelled:
            notices.append(f"{source}: left out {counted(self.unlabelled, 'row')} with no label.")
        if fits := respellings(sorted(self._strange), labels.known):
            notices.append(f"{source}: read the labels {listed(fits)} as {listed(fits.values())}.")
        if self._unseen_rows:
            unseen = listed(sorted(self._strange - set(fits)))
            notices.append(
                f"{source}: labels that the model has never seen, {unseen}, "
                f"are on {counted(self._unseen_rows, 'row')}. They count as "
                f"{quoted(labels.names[0]) if labels.rest else 'wrong'}."
            )
        return notices
