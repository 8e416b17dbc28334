"""Every visit that the classic rule pays to a row, as a table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import clone

from rosenblatt.datasets import Dataset, name_features
from rosenblatt.destinations import StrPath, atomic_write
from rosenblatt.errors import InputError, TableWarning, warn_caller
from rosenblatt.messages import counted, printable
from rosenblatt.models.base.labels import find_classes
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables.infer.labelled import read_labelled
from rosenblatt.tables.writing import escape_notices, output_format, write_table
from rosenblatt.workflow.start import replay_arguments
from rosenblatt.workflow.steps.sheets import StepSheet
from rosenblatt.workflow.steps.visits import StepRecorder, Visits
from rosenblatt.workflow.steps.wording import Wording, side_names
from rosenblatt.workflow.training.preparing import encode_for_training
from rosenblatt.workflow.training.recipe import weights_of_classes
from rosenblatt.workflow.training.summary import Training

MOST_DISPLAYED = 200
MOST_IN_A_VECTOR = 6
_DOCUMENTS = {".md": "markdown", ".tex": "latex"}


@dataclass(frozen=True, eq=False, repr=False)
class StepTable:
    """A line for each visit to a row, or with more than two classes, a line for each visit and class.

    It displays in a notebook and prints as text. The lines are made on demand, a block at a time.

    Attributes
    ----------
    model : ClassicPerceptron
        The fitted estimator whose run this is.
    """

    model: ClassicPerceptron
    _recorder: StepRecorder
    _feature_names: Sequence[str]
    _class_names: Sequence[str]
    _file_lines: np.ndarray | None = None

    @classmethod
    def of(cls, training: Training, recorder: StepRecorder) -> Self:
        """The steps of the fit on all rows, given the recorder that was passed to `train`."""
        model, encoded = training.model, training.encoded
        lines = encoded.lines if encoded.table.line_word == "line" else None
        return cls(model.estimator, recorder, model.feature_names, model.labels.names, lines)

    def __len__(self) -> int:
        return self._recorder.n_lines

    def to_frame(self) -> pl.DataFrame:
        """All the lines, as a Polars data frame."""
        return pl.concat(map(self._frame, self._recorder.visits()))

    def save(
        self,
        path: StrPath,
        *,
        blank: bool = False,
        escape_formulas: bool = True,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        """Write every line to a file.

        Parameters
        ----------
        path : path
            A .md or .tex file to read, or a .csv, .tsv or .jsonl file, with .gz for gzip.
        blank : bool, default=False
            Make it a worksheet, which leaves the answers to be filled in.
        escape_formulas : bool, default=True
            In CSV, put an apostrophe before text that a spreadsheet would run. A `TableWarning` counts it.
        callback : callable, optional
            Gets a few words on each block.
        """
        format, blocks = steps_format(path), self._blocks(callback)
        if format not in _DOCUMENTS.values():
            escaped = write_table((self._frame(visits, blank) for visits in blocks), path, escape_formulas)
            for notice in escape_notices(escaped):
                warn_caller(notice, TableWarning)
            return
        words = Wording(self.model, self._feature_names, self._class_names)
        rows = (row for visits in blocks for row in words.rows(visits, blank))
        below = words.key(not blank and self._has_near_zero())
        if not blank:
            below += words.result(self._recorder.cycle)
        sheet = StepSheet(self._exercise(words), words.header, rows, below)
        vector = len(self._feature_names)
        room = (1.3, 1.5, vector, 1, vector, 1) if blank else ()
        with atomic_write(path) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(
                f"{line}\n" for line in (sheet.latex(room) if format == "latex" else sheet.markdown())
            )

    def __repr__(self) -> str:
        return self._head(in_full=False).text()

    def __str__(self) -> str:
        return self._head(in_full=True).text()

    def _repr_html_(self) -> str:
        return self._head(in_full=True).html()

    def _head(self, in_full: bool) -> StepSheet:
        """The first lines and their notes. In full, they stand between the exercise and its result."""
        words = Wording(self.model, self._feature_names, self._class_names, MOST_IN_A_VECTOR)
        visits = next(self._recorder.visits(MOST_DISPLAYED))
        rows, notes = list(words.rows(visits)), words.key(bool(visits.near_zero.any()))
        if (visits.near_zero & (visits.score != 0)).any() and not self.model.exact:
            notes.append("ClassicPerceptron(exact=True) works in exact decimals, as by hand.")
        if len(rows) < len(self):
            notes.append(f"The first {len(rows):,} of {counted(len(self), 'line')}. to_frame() has them all.")
        if not in_full:
            return StepSheet((), words.header, rows, notes)
        return StepSheet(
            self._exercise(words), words.header, rows, [*notes, *words.result(self._recorder.cycle)]
        )

    def _exercise(self, words: Wording) -> list[str]:
        return words.exercise(self._recorder.has_row_weights or self.model.class_weight is not None)

    def _has_near_zero(self) -> bool:
        return any(visits.near_zero.any() for visits in self._recorder.visits())

    def _blocks(self, callback: Callable[[Any], object] | None) -> Iterator[Visits]:
        done = 0
        for visits in self._recorder.visits():
            yield visits
            done += len(visits.score)
            if callback is not None:
                callback(f"line {done:,} of {len(self):,}")

    def _frame(self, visits: Visits, blank: bool = False) -> pl.DataFrame:
        names, classes = self._feature_names, pl.Series(self._class_names, dtype=pl.String)
        if len(set(names)) < len(names):
            names = [f"{number}_{name}" for number, name in enumerate(names, 1)]

        def named(prefix: str, values: np.ndarray) -> dict[str, np.ndarray]:
            return {f"{prefix}_{name}": column for name, column in zip(names, values.T, strict=True)}

        given = pl.DataFrame(
            {"step": visits.number, "epoch": visits.epoch, "row": visits.row + 1}
            | ({} if self._file_lines is None else {"line": self._file_lines[visits.row]})
            | named("x", visits.x)
            | {"label": classes.gather(visits.label)}
            | ({"class": classes.gather(visits.problem)} if len(classes) > 2 else {})
        )
        prediction = pl.Series(side_names(self._class_names), dtype=pl.String).gather(visits.side)
        answers = pl.DataFrame(
            {"score": visits.score, "near_zero": visits.near_zero, "prediction": prediction}
            | {"mistake": visits.mistake, **named("dw", visits.change[:, :-1]), "db": visits.change[:, -1]}
            | {**named("w", visits.weights[:, :-1]), "b": visits.weights[:, -1]}
        )
        return given.hstack(answers.clear(len(answers)) if blank else answers)


def step_table(
    X: Any,
    y: Any = None,
    model: ClassicPerceptron | None = None,
    *,
    start: Any = None,
    feature_names: Sequence[str] | None = None,
) -> StepTable:
    """Train the classic rule, and list every visit to a row, right ones too.

    Parameters
    ----------
    X, y : arrays or data frames
        Without `y`, `X` is a Dataset, or any table that `train` reads, with its labels in the last column.
    model : ClassicPerceptron, optional
        It is copied, and the copy is trained afresh. With `exact=True`, the table matches hand arithmetic.
    start : list of float, optional
        A weight for each feature, and then the bias. By default, a fitted model starts where its fit did.
    feature_names : list of str, optional

    Examples
    --------
    >>> steps = step_table("example:and", model=ClassicPerceptron(ties="mistake"))
    >>> steps.to_frame().select("epoch", "w_x1", "w_x2", "b").row(-1)
    (9, 3.0, 2.0, -4.0)
    >>> rule = ClassicPerceptron(eta0=0.1, ties="positive", exact=True)
    >>> step_table("example:and", model=rule, start=[0.3, -0.1, -0.2]).model.coef_
    array([[0.2, 0.1]])
    """
    estimator, recorder, classes = clone(model or ClassicPerceptron()), StepRecorder(), None
    if not isinstance(estimator, ClassicPerceptron):
        raise InputError(f"A step table is for ClassicPerceptron, not {type(estimator).__name__}.")
    names = getattr(X, "columns", None)
    if isinstance(X, Dataset):
        X, y, names = X.X, X.y if y is None else y, X.feature_names
    elif y is None:
        encoded = encode_for_training(read_labelled(X))
        X, names = encoded.X, encoded.encoding.feature_names
        y, classes = encoded.y, encoded.labels.names
        if isinstance(estimator.class_weight, dict):
            by_class = weights_of_classes(estimator.class_weight, encoded.labels, np.bincount(y))
            estimator.class_weight = dict(enumerate(np.asarray(by_class).tolist()))
    width = clone(estimator)._matrix(X, reset=True).shape[1]
    names = name_features(names if feature_names is None else feature_names, width)
    classes = classes or tuple(map(str, find_classes(y)))
    estimator.fit(X, y, recorder=recorder, **replay_arguments(model or estimator, start, names, classes))
    return StepTable(estimator, recorder, names, classes)


def steps_format(path: StrPath) -> str:
    """Refuse a name that `StepTable.save` could not write, before any work."""
    if (suffix := Path(path).suffix.lower()) in _DOCUMENTS:
        return _DOCUMENTS[suffix]
    with suppress(InputError):
        if (format := output_format(path)) != "parquet":
            return format
    raise InputError(
        f"Cannot write a step table as {printable(path)}. End it in .md, .tex, .csv, .tsv or .jsonl."
    )
