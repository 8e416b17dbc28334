"""Compare the line with association units by their loss, to choose between them or to give a hint."""

import operator
import warnings
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from rosenblatt.models.association import AssociationPerceptron
from rosenblatt.models.registry import FOR_NUMBERS, MODELS
from rosenblatt.scale.shuffling import joined
from rosenblatt.scores import MOST_LOSS
from rosenblatt.tables import TableModel
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.schema import Schema
from rosenblatt.training.blocks import Block
from rosenblatt.training.margin.numbers import target_bounds, without_wild
from rosenblatt.training.sources import InMemory
from rosenblatt.training.validation.splitting import Splitter
from rosenblatt.workflow.training.validation.split import Split, as_one_block

FEWEST_ROWS = 40
FEWEST_ROWS_FOR_HINT = 500  # fewer seldom show a clear lead, and are spared the units' compiling
MOST_CLASSES_FOR_HINT, GROUPS_FOR_HINT = 50, 32


@dataclass(frozen=True)
class ComparisonBudget:
    """How large a comparison is, and how far the units must lead in it."""

    rows: int
    cells: int  # in those rows
    validated: int
    least_lead: float  # as a share of the line's loss
    standard_errors: float

    def rows_for(self, schema: Schema) -> int:
        return min(self.rows, max(self.cells // (len(schema.columns) or 100), FEWEST_ROWS_FOR_HINT))


THOROUGH = ComparisonBudget(40_000, 2**22, 2000, 0.01, 2.0)
QUICK = ComparisonBudget(4000, 2**17, 2000, 0.03, 3.0)


@dataclass(frozen=True)
class ModelComparison:
    """Both models on the same rows, which neither has been fitted on."""

    rows: int
    units_are_better: bool
    """Clearly, and not by chance."""
    line_accuracy: float | None = None
    units_accuracy: float | None = None
    line_log_loss: float | None = None
    units_log_loss: float | None = None
    line_rmse: float | None = None
    units_rmse: float | None = None


def contenders(labels: Labels) -> tuple[Any, Any]:
    """The classes of the line and of the units."""
    entries = FOR_NUMBERS if labels.is_numeric else MODELS
    return entries["perceptron"].load(), entries["association"].load()


def compare(split: Split) -> ModelComparison | None:
    """On validation rows among the kept ones, so that the holdout can still measure the model that wins."""
    schema, n_classes = split.labelled.schema, len(split.labels.names)
    sample = [] if _is_all_text(schema) else split.sample("kept", THOROUGH.rows_for(schema))
    if sum(len(codes) for _, codes in sample) < FEWEST_ROWS:
        return None
    statistics = reduce(operator.add, (Statistics.of(rows, schema) for rows, _ in sample))
    if not (encoding := Encoding.learn(schema, statistics, AssociationPerceptron.least_gap_share)).width:
        return None
    block = as_one_block(encoding, sample)
    if not (folds := Splitter.of(block).validation(THOROUGH.validated, split.seed)):
        return None
    held = [block.take(fold.held) for fold in folds]

    def validate(kind: Any) -> np.ndarray:
        models = (
            _fitted(kind(random_state=split.seed), encoding, block.take(own.kept), n_classes) for own in folds
        )
        return np.vstack([_outputs(model, own) for model, own in zip(models, held, strict=True)])

    line, units = map(validate, contenders(split.labels))
    return _judge(joined(*held), line, units, THOROUGH)


def hint(twin: TableModel, split: Split) -> ModelComparison | None:
    """A few units on a sample, if they clearly beat the default model's twin on the held-out rows."""
    schema, n_classes, line = split.labelled.schema, len(split.labels.names), twin.estimator
    if (
        type(line) is not contenders(split.labels)[0]
        or line.class_weight is not None
        or split.labelled.statistics.rows < FEWEST_ROWS_FOR_HINT
        or n_classes > MOST_CLASSES_FOR_HINT
        or _is_all_text(schema)
    ):
        return None
    kept = as_one_block(twin.encoding, split.sample("kept", QUICK.rows_for(schema)))
    held = as_one_block(twin.encoding, split.sample("held", QUICK.validated))
    units = contenders(split.labels)[1](n_units=GROUPS_FOR_HINT, random_state=split.seed)
    units = _fitted(units, twin.encoding, kept, n_classes)
    found = _judge(held, _outputs(line, held), _outputs(units, held), QUICK)
    return found if found.units_are_better else None


def _is_all_text(schema: Schema) -> bool:
    return bool(schema.columns) and all(column.kind == "text" for column in schema.columns)


def _fitted(model: Any, encoding: Encoding, block: Block, n_classes: int) -> Any:
    with warnings.catch_warnings(action="ignore"):  # the real fit will give any that matter
        return model.fit_source(InMemory(block), np.arange(n_classes), encoding.features)


def _outputs(model: Any, rows: Block) -> np.ndarray:
    """A column of predictions, or the log-probabilities."""
    return model.predict(rows.matrix)[:, None] if rows.is_numeric else model.predict_log_proba(rows.matrix)


def _judge(rows: Block, line: np.ndarray, units: np.ndarray, budget: ComparisonBudget) -> ModelComparison:
    """From each model's `_outputs`. The test is paired, and the rows of a group count as one in it."""
    both = np.array([line, units])
    if rows.is_numeric:
        rows = without_wild(target_bounds(len(rows), rows), rows)
        losses = np.square(both[..., 0] - rows.labels)
    else:
        losses = np.minimum(-both[:, np.arange(len(rows)), rows.labels], MOST_LOSS)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    weights, groups = weights / weights.sum(), Splitter.of(rows).groups
    line_loss, units_loss = (losses @ weights).tolist()
    leads = (losses[0] - losses[1] - (line_loss - units_loss)) * weights
    error = float(np.linalg.norm(leads if groups is None else np.bincount(groups, leads)))
    better = line_loss - units_loss > max(budget.least_lead * line_loss, budget.standard_errors * error)
    if rows.is_numeric:
        return ModelComparison(len(rows), better, line_rmse=line_loss**0.5, units_rmse=units_loss**0.5)
    line_accuracy, units_accuracy = ((both.argmax(axis=2) == rows.labels) @ weights).tolist()
    return ModelComparison(len(rows), better, line_accuracy, units_accuracy, line_loss, units_loss)
