"""The first step of training: read the table, and learn its classes and its encoding."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, listed, quoted
from rosenblatt.scale.checkpoints import CheckpointFile
from rosenblatt.tables import limits
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import QUANTITY, Labels
from rosenblatt.tables.encode.spelling import usual_spellings
from rosenblatt.tables.infer.cautions import spelling_notices
from rosenblatt.tables.infer.labelled import Labelled, read_labelled
from rosenblatt.tables.model import check_goal
from rosenblatt.training.progress import reporter
from rosenblatt.workflow.start import Start
from rosenblatt.workflow.training.large import open_large
from rosenblatt.workflow.training.pieces import LabelledPieces
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.validation.testing import TestTable


@dataclass(frozen=True, eq=False)
class Prepared:
    """`whole` is the table, if it is in memory. The `encoding` is that of all its rows."""

    labelled: LabelledPieces
    whole: Labelled | None
    estimator: Any
    labels: Labels
    encoding: Encoding
    start: Start | None
    test: TestTable | None
    checkpoint: CheckpointFile | None


def prepare(data: Any, request: Request, stack: ExitStack) -> Prepared:
    """All that can be wrong with the input shows here, before any fit. `stack` keeps a large table open."""
    checkpoint, placement, whole = request.open_checkpoint(), request.placement, None
    if placement.in_memory:
        whole = read_labelled(data, request.reading, request.columns, may_regress=request.may_regress)
        labelled = LabelledPieces.in_memory(whole)
    else:
        where = (
            placement.cluster,
            placement.partitions,
            reporter(request.callback, False),
            request.may_regress,
        )
        labelled = stack.enter_context(open_large(data, request.reading, request.columns, *where))
    request.tell(labelled.notices)
    estimator = request.estimator_for(labelled.schema.target)
    request.tell(spelling_notices(labelled.source, labelled.schema, labelled.statistics))
    labels, encoding = _learn_encoding(labelled, request.positive, estimator.least_gap_share)
    request.tell(_idle_text_notices(labelled.source, encoding))
    check_goal(request.goal, labels)
    if len(labels.names) > 2 and any(own.direction for own in encoding.schema.columns):
        problem = (
            f"Monotone effects need two classes or a number, and there are {len(labels.names):,} classes."
        )
        raise InputError(problem, " Train one against the rest with ", Setting("positive", ...), ".")
    start = None
    if request.start is not None:
        start = Start.of(request.start, encoding.feature_names, len(labels.names))
    test = None if request.test is None else TestTable(request.test, request.reading, encoding, labels)
    return Prepared(labelled, whole, estimator, labels, encoding, start, test, checkpoint)


@dataclass(frozen=True, eq=False)
class Encoded:
    """Training rows as an estimator takes them. `y` holds positions in `labels.names`, or else numbers."""

    table: Labelled
    encoding: Encoding
    labels: Labels
    X: Any
    y: np.ndarray

    @property
    def lines(self) -> np.ndarray:
        """Each row's line in the file."""
        return self.table.rows.lines


def encode_for_training(table: Labelled, positive: object = None) -> Encoded:
    """Learn the classes and the encoding from all of a table's rows, and encode them."""
    labels, encoding = _learn_encoding(LabelledPieces.in_memory(table), positive, False)
    assert table.rows.labels is not None
    return Encoded(table, encoding, labels, encoding.encode(table.rows), labels.codes(table.rows.labels))


def _learn_encoding(
    labelled: LabelledPieces, positive: object, least_gap_share: float
) -> tuple[Labels, Encoding]:
    names = usual_spellings(labelled.statistics.labels, labelled.schema.target.exact)
    labels = (
        QUANTITY if labelled.schema.target.is_numeric else Labels.learn(names, positive, labelled.text_labels)
    )
    if len(labels.names) == 1:
        raise InputError(
            f"{labelled.source}: the target {quoted(labelled.schema.target.name)} has only one class, "
            f"{quoted(labels.names[0])}. Training needs rows of at least two classes: "
            "add some, or check ",
            Setting("target"),
            ".",
        )
    encoding = Encoding.learn(labelled.schema, labelled.statistics, least_gap_share)
    check_size(encoding, labels)
    return labels, replace(encoding, usual=labelled.usual)


def _idle_text_notices(source: str, encoding: Encoding) -> list[str]:
    idle = [
        column.name for column, encoder, _ in encoding.spans if column.kind == "text" and not encoder.terms
    ]
    tells = "goes with the target" if encoding.schema.target.is_numeric else "tells the classes apart"
    return [f"{source}: no word in {listed(idle)} {tells}, so none is used."] if idle else []


def check_size(encoding: Encoding, labels: Labels) -> None:
    if not encoding.width:
        names = [column.name for column in encoding.schema.columns]
        raise InputError(
            f"No words in {listed(names)} tell the classes apart. Pass ", Setting("categorical", names), "."
        )
    scores = 1 if len(labels.names) <= 2 else len(labels.names)
    if encoding.width * scores > limits.MAX_WEIGHTS:
        raise InputError(
            f"{encoding.width:,} features and {scores:,} classes need more weights than the limit of "
            f"{limits.MAX_WEIGHTS:,}. Use fewer columns, or train one class with ",
            Setting("positive", ...),
            ".",
        )
