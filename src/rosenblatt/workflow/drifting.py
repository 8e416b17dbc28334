"""Compare new rows with those that a model learned from. That takes no labels."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.display import Displayed, Grid, Layout
from rosenblatt.errors import InputError
from rosenblatt.matrices import sample_rows
from rosenblatt.messages import counted, listed
from rosenblatt.tables import ReadOptions, TableModel
from rosenblatt.tables.align.drift import DRIFTED, GROSS, Shift
from rosenblatt.tables.align.pieces import AlignedPieces
from rosenblatt.tables.encode.histograms import SAMPLED_ROWS, Histogram, compared_values
from rosenblatt.tables.options import reading_for
from rosenblatt.training.progress import Callback, Progress, reporter
from rosenblatt.workflow.prediction import as_table_model

MOST_SHOWN = 30


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    psi: float
    """The population stability index."""
    drifted: bool
    change: str | None
    """In words, if it has drifted."""

    @staticmethod
    def of(name: str, shift: Shift, least: float) -> "ColumnDrift":
        drifted = shift.reaches(least)
        return ColumnDrift(name, shift.psi, drifted, shift.in_words() if drifted else None)


@dataclass(frozen=True, repr=False)
class Drift(Displayed):
    source: str
    rows: int
    columns: tuple[ColumnDrift, ...]
    """The furthest first."""
    scores: ColumnDrift
    """Of the model's probability for the second class, its number or, past two classes, its prediction."""
    notices: tuple[str, ...]

    @property
    def drifted(self) -> bool:
        return any(each.drifted for each in (*self.columns, self.scores))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"drifted": self.drifted}

    def layout(self) -> Layout:
        moved = [each.column for each in self.columns if each.drifted]
        verdict = (
            f"Drift in {listed(moved)}"
            if moved
            else "Drift in the model's scores"
            if self.drifted
            else "No drift"
        )
        yield f"{verdict}, in {counted(self.rows, 'row')} of {self.source}."
        shown = (*self.columns[:MOST_SHOWN], replace(self.scores, column=f"({self.scores.column})"))
        yield Grid(
            ("column", "PSI", "drift"),
            [(own.column, f"{own.psi:.2f}", own.change or "") for own in shown],
            (0, 2),
        )
        if len(self.columns) > MOST_SHOWN:
            yield f"  and {counted(len(self.columns) - MOST_SHOWN, 'more column')}"


def drift(
    model: TableModel,
    data: Any,
    *,
    reading: ReadOptions | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> Drift:
    """Do what `rosenblatt drift` does. The parameters are as for `update`.

    Examples
    --------
    >>> from rosenblatt.workflow import train
    >>> model = train({"kg": range(1, 101), "bird": ["owl"] * 50 + ["albatross"] * 50}, keep="kg").model
    >>> drift(model, {"kg": range(1000, 100_000, 1000)}).columns[0].change
    '100% are above 100, against 0% in training'
    """
    model, reading = as_table_model(model), reading_for(drift, reading, options)
    encoding, usual, report = model.encoding, model.usual_scores, reporter(callback, False)
    if usual is None:
        raise InputError(
            "This model lacks the figures of its training rows that drift goes by: an earlier release saved "
            "it, or it was fitted on a matrix. Train it again on a table, or update it with 200 rows or more."
        )
    pieces = AlignedPieces(data, reading, replace(encoding, usual={}), model.labels.known)
    counts, of_scores = dict.fromkeys(encoding.usual, np.zeros(1, int)), np.zeros(1, int)
    for _, rows in pieces:
        values = compared_values(rows.values, encoding.schema, len(rows))
        counts = {name: own + encoding.usual[name].count(values[name]) for name, own in counts.items()}
        of_scores = of_scores + usual.count(_outputs(model, encoding.encode(rows)))
        report(Progress(stage=counted(pieces.n_rows, "row")))
    found = [ColumnDrift.of(name, Shift(encoding.usual[name], own), DRIFTED) for name, own in counts.items()]
    found.sort(key=lambda each: (not each.drifted, -each.psi))
    # A model is surer of its own training rows, so the scores of new ones always differ a little.
    name = (
        f"probability of {model.sides[1]}"
        if len(model.labels.names) == 2 and model.has_probabilities
        else "prediction"
    )
    scores = ColumnDrift.of(name, Shift(usual, of_scores), GROSS)
    return Drift(pieces.source, pieces.n_rows, tuple(found), scores, tuple(pieces.reading_notices))


def histogram_of_scores(model: TableModel, block: Any) -> Histogram:
    return Histogram.of(_outputs(model, block.matrix[sample_rows(block.matrix, SAMPLED_ROWS)]))


def _outputs(model: TableModel, matrix: Any) -> pl.Series:
    scores = model.scores(matrix)
    if model.is_numeric or (scores.ndim == 1 and model.has_probabilities):
        return pl.Series(model.expected(scores)[:, -1])
    return pl.Series(model.labels.names).gather(model.decide(scores))
