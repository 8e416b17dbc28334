"""Measure the final model on a test table, and count the rows of it that training had too."""

import operator
from collections.abc import Iterator
from functools import partial, reduce
from itertools import chain, islice
from typing import Any

import numpy as np

from rosenblatt.messages import counted
from rosenblatt.tables import ReadOptions, TableModel
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.workflow.evaluation import RowsToMeasure, measure
from rosenblatt.workflow.metrics import Outcomes, Residuals
from rosenblatt.workflow.training.validation.split import Split

MOST_COMPARED = 200_000


class TestTable:
    """Its start is read at once, so that its faults show before the training and not after."""

    __test__ = False

    def __init__(self, data: Any, reading: ReadOptions | None, encoding: Encoding, labels: Labels) -> None:
        self._table = RowsToMeasure(data, _for_another_file(reading), encoding, labels)
        pieces = iter(self._table)
        self._pieces = chain(list(islice(pieces, 2)), pieces)

    def measure(self, model: TableModel, split: Split) -> tuple[Outcomes | Residuals, list[str]]:
        """Once only. Also return the notices."""
        prints, n_rows = np.empty(0, np.uint64), 0

        def outcomes() -> Iterator[Any]:
            nonlocal prints, n_rows
            for rows, codes in self._pieces:
                n_rows += len(rows)
                if len(prints) < MOST_COMPARED:
                    prints = np.concatenate([prints, rows.fingerprints()])
                yield measure(model, rows, codes)

        total = reduce(operator.add, outcomes())
        return total, [*self._table.notices, *_duplicate_notices(split, np.sort(prints), n_rows)]


def _for_another_file(reading: ReadOptions | None) -> ReadOptions | None:
    """What is said of the text carries over. Dates and codes for missing are in the schema by now."""
    return reading and ReadOptions(
        encoding=reading.encoding,
        separator=reading.separator,
        quote=reading.quote,
        header=reading.header,
        decimal=reading.decimal,
    )


def _duplicate_notices(split: Split, prints: np.ndarray, n_rows: int) -> list[str]:
    """The sorted `prints` are those of the test table's `n_rows`, or of its first ones."""
    found = np.zeros(len(prints), bool)
    for places in split.map("all", partial(_places, prints), "looking for duplicates"):
        found[places] = True
    count = found[np.searchsorted(prints, prints)].sum()  # of equal prints, only the first is marked
    among = (
        f"the {counted(n_rows, 'test row')}"
        if len(prints) == n_rows
        else f"{len(prints):,} sampled test rows"
    )
    notice = f"Duplicates: a training row has the same features as {count:,} of {among}."
    return [f"{notice} Accuracy on new rows may be lower."] if count else []


def _places(prints: np.ndarray, rows: Rows, codes: np.ndarray) -> np.ndarray:
    """Where the sorted `prints` have that of one of the rows."""
    others = np.sort(rows.fingerprints())  # which makes the search ten times as quick
    places = np.searchsorted(prints, others)
    return places[prints.take(places, mode="clip") == others]
