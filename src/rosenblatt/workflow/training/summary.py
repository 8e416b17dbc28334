"""The last step of training: the account of the run."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.display import Displayed, Grid, Layout
from rosenblatt.errors import InputError
from rosenblatt.messages import counted, figure, quoted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables import TableModel
from rosenblatt.workflow.influence import Influence
from rosenblatt.workflow.inspection import Facts, lay_out_facts
from rosenblatt.workflow.layouts.comparison import lay_out_choice, lay_out_hint
from rosenblatt.workflow.layouts.effects import lay_out_rules
from rosenblatt.workflow.layouts.measures import (
    MEASURE_NAMES,
    headline,
    lay_out_details,
    lay_out_measures,
    percent,
)
from rosenblatt.workflow.line import describe_line
from rosenblatt.workflow.metrics import Errors, Metrics, Outcomes, Residuals
from rosenblatt.workflow.training.fitting import Fits
from rosenblatt.workflow.training.measuring import Measures
from rosenblatt.workflow.training.placement import STREAM_OR_CLUSTER
from rosenblatt.workflow.training.preparing import Encoded, Prepared
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.splitting import Splits
from rosenblatt.workflow.training.validation.comparing import ModelComparison
from rosenblatt.workflow.training.validation.folds import Spread

MOST_INFLUENCES_SHOWN = 5
MOST_RULES_SHOWN = 3


@dataclass(frozen=True, repr=False)
class Summary(Displayed, Facts):
    """What was read, how the fit on all rows ended, and how well the model does.

    `holdout` measures a second model, which was fitted and encoded without the held-out rows.
    `test` measures the final one. `cv` has each measure over the folds, with no threshold but a fixed one.
    """

    source: str
    rows: int
    fitted_rows: int
    """All the `rows`, unless their fit did worse than the second model, which is then the final one."""
    unlabelled_rows: int
    class_weight: dict[str, float] | None
    train_accuracy: float | None
    train_rmse: float | None
    holdout: Metrics | Errors | None
    group: str | None
    """The column whose groups were held out whole."""
    known_groups: Metrics | Errors | None
    """Where that column was guessed, a holdout of single rows, whose groups were trained on too."""
    test: Metrics | Errors | None
    cv: dict[str, Spread] | None
    influence: tuple[Influence, ...]
    auto: bool
    """Whether the model was chosen by the `comparison`."""
    comparison: ModelComparison | None
    """Of the line with association units. Without `auto`, it is there only as a hint that they are better."""
    notices: tuple[str, ...]

    @property
    def holdout_accuracy(self) -> float | None:
        return self.holdout.accuracy if isinstance(self.holdout, Metrics) else None

    @property
    def test_accuracy(self) -> float | None:
        return self.test.accuracy if isinstance(self.test, Metrics) else None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"holdout_accuracy": self.holdout_accuracy, "test_accuracy": self.test_accuracy}

    def layout(self) -> Layout:
        left_out = f", leaving out {self.unlabelled_rows:,} with no label" if self.unlabelled_rows else ""
        yield f"Read {counted(self.rows, 'row')} from {self.source}{left_out}."
        if self.auto:
            yield from lay_out_choice(self.comparison)
        yield from lay_out_facts(self)
        if self.train_rmse is None:
            yield f"Training accuracy: {percent(self.train_accuracy)}"
        else:
            yield f"Training RMSE: {figure(self.train_rmse)}"
        if self.holdout:
            new = f", for new values of {quoted(self.group)}" if self.known_groups else ""
            yield headline(f"Holdout {{}}{new}", self.holdout)
        if self.known_groups:
            yield headline(f"Holdout {{}}, for known values of {quoted(self.group)}", self.known_groups)
        if self.test:
            yield headline("Test {}", self.test)
        if self.cv:
            n_folds, spell = (
                len(next(iter(self.cv.values())).folds),
                "{:.3f}".format if self.classes else figure,
            )
            yield ""
            how = " and with no threshold chosen on them" if self.classes else ""
            yield f"Cross-validation, over {n_folds} folds{how}:"
            spreads = [
                (MEASURE_NAMES[name], spell(own.mean), spell(own.std)) for name, own in self.cv.items()
            ]
            yield Grid(("measure", "mean", "standard deviation"), spreads)
        if self.test and self.holdout:
            yield from lay_out_measures(self.holdout, "the held-out rows")
        if measured := self.test or self.holdout:
            yield from lay_out_details(measured, "the test rows" if self.test else "the held-out rows")
        if top := self.influence[:MOST_INFLUENCES_SHOWN]:
            yield ""
            yield "Most influential columns:"
            direction = "higher favours" if any(each.favours for each in top) else ""
            rows = [(each.name, f"{each.share:.0%}", each.favours or "") for each in top]
            yield Grid(("column", "share", direction), rows, left=(0, 2))
        if self.effects:
            yield from lay_out_rules(self.effects.rules[:MOST_RULES_SHOWN], not self.classes)
        if self.comparison and not self.auto:
            yield from lay_out_hint(self.comparison)


@dataclass(frozen=True, eq=False, repr=False)
class Training(Displayed):
    """The final model, the summary, and the rows that it was fitted on.

    Attributes
    ----------
    folds : ndarray or None
        After cross-validation, the fold of each row that was trained on, as `PredefinedSplit` takes it.
    """

    model: TableModel
    summary: Summary
    folds: np.ndarray | None
    _measured: Outcomes | Residuals | None
    _encoded: Encoded | None

    @property
    def encoded(self) -> Encoded:
        if self._encoded is None:
            raise InputError("This needs the rows in memory. Train without ", STREAM_OR_CLUSTER, ".")
        return self._encoded

    @property
    def notices(self) -> tuple[str, ...]:
        return self.summary.notices

    def to_json(self) -> dict[str, Any]:
        return self.summary.to_json()

    def layout(self) -> Layout:
        yield from self.summary.layout()
        if isinstance((model := self.model).estimator, ClassicPerceptron):
            yield ""
            yield from describe_line(
                model.estimator, model.feature_names, model.labels.names, model.threshold
            )


def summarise(table: Prepared, splits: Splits, fits: Fits, measures: Measures, request: Request) -> Training:
    labelled, names, weights = table.labelled, table.labels.names, fits.recipe.class_weight
    model, rows, training = measures.model, fits.rows, measures.training
    holdout, known, test = (
        own.metrics(names, split.independence() if split else 1.0) if own else None
        for own, split in [
            (measures.holdout, splits.holdout),
            (measures.known_groups, splits.known_groups),
            (measures.test, None),
        ]
    )
    summary = Summary(
        **vars(Facts.of(model)),
        source=labelled.source,
        rows=labelled.statistics.rows,
        fitted_rows=rows.shape[0],
        unlabelled_rows=labelled.unlabelled,
        class_weight=None if weights is None else dict(zip(names, weights.tolist(), strict=True)),
        train_accuracy=training.accuracy if isinstance(training, Outcomes) else None,
        train_rmse=training.loss**0.5 if isinstance(training, Residuals) else None,
        holdout=holdout,
        group=labelled.schema.group.name if labelled.schema.group else None,
        known_groups=known,
        test=test,
        cv=measures.cv,
        influence=measures.influence,
        auto=request.is_auto,
        comparison=fits.comparison or measures.hint,
        notices=tuple(request.notices),
    )
    encoded = None
    if (whole := table.whole) is not None:
        if summary.fitted_rows < summary.rows:
            kept = splits.holdout.map_marked("kept", lambda rows, codes, marks: marks, "gathering the rows")
            whole = replace(whole, rows=whole.rows.take(np.concatenate(list(kept))))
        encoded = Encoded(whole, model.encoding, table.labels, rows.whole().matrix, rows.whole().labels)
    return Training(model, summary, splits.folds, measures.test or measures.holdout, encoded)
