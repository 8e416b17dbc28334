"""The third step of training: settle on a model, and fit it on all rows and, as a twin, on the kept ones."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rosenblatt.messages import counted
from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Schema
from rosenblatt.training.sources import Source
from rosenblatt.workflow.metrics import Outcomes, Residuals
from rosenblatt.workflow.training.preparing import Prepared
from rosenblatt.workflow.training.recipe import Recipe, weights_of_classes
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.splitting import Splits
from rosenblatt.workflow.training.validation.comparing import ModelComparison, compare, contenders
from rosenblatt.workflow.training.validation.outcomes import Measured, on_held_out_rows, on_training_rows
from rosenblatt.workflow.training.validation.rounding import rounding_notices
from rosenblatt.workflow.training.validation.sides import Sides
from rosenblatt.workflow.training.validation.split import Split


@dataclass(frozen=True, eq=False)
class Fits:
    """The `final` model is measured on the `rows` that it learned from, and the `twin` on held-out ones."""

    recipe: Recipe
    final: Measured
    rows: Source
    twin: Measured | None
    sides: Sides
    """Those of the holdout, as the twin has them."""
    comparison: ModelComparison | None
    on_held: Outcomes | Residuals
    """The final model on the held-out rows."""


def fit(table: Prepared, splits: Splits, request: Request, stack: ExitStack) -> Fits:
    """`stack` keeps the final model's encoded rows open."""
    split, estimator, encoding = splits.holdout, table.estimator, table.encoding
    comparison = compare(split) if request.is_auto else None
    recorder = None if table.labels.is_numeric else request.recorder
    if comparison and comparison.units_are_better:
        estimator, recorder = contenders(table.labels)[1](random_state=request.seed), None
        encoding = Encoding.learn(table.labelled.schema, table.labelled.statistics, estimator.least_gap_share)
    recipe = _recipe(estimator, table, split, request)
    sides = sides_for_twin(recipe, split, encoding)
    # A row's age goes by its number among the rows of a fit, so with `half_life` the twin needs its own.
    serves_twin = sides.encoding is encoding and estimator.half_life is None
    is_last_pass = serves_twin and not (splits.need_the_table or table.test)
    rows = stack.enter_context(split.encoded("all", encoding, recipe.mixes_rows, is_last_pass))
    sides = replace(sides, all_rows=rows if serves_twin else None)
    model, notices = recipe.fit(encoding, rows, recorder)
    request.tell([*notices, *rounding_notices(recipe, model, rows)])
    final, on_held = on_training_rows(model, rows)
    twin = fit_twin(recipe, sides) if split.n_held else None
    if twin and (shortfall := _shortfall(on_held, twin.outcomes)):
        if isinstance(estimator, ClassicPerceptron):  # the textbook rule stays the textbook rule
            request.tell([f"{shortfall} Its last weights are a matter of chance: the pocket keeps the best."])
        else:
            # A recorder tells the rows by their places among the kept ones.
            kept = sides if recorder is None else replace(sides, all_rows=None)
            rows = stack.enter_context(kept.kept(recipe.mixes_rows))
            model = twin.model if recorder is None else recipe.fit(twin.model.encoding, rows, recorder)[0]
            final, on_held = on_training_rows(model, rows)[0], twin.outcomes
            request.tell([f"{shortfall} So that one is kept, fitted on {counted(rows.shape[0], 'row')}."])
    return Fits(recipe, final, rows, twin, sides, comparison, on_held)


def sides_for_twin(recipe: Recipe, split: Split, full: Encoding) -> Sides:
    """With the encoding that the kept rows alone give. That is the `full` one itself if they agree."""
    return Sides(split, (_kept_encoding(recipe, split, full) if split.n_held else None) or full)


def fit_twin(recipe: Recipe, sides: Sides) -> Measured:
    """Learn a model from the kept rows alone, and measure it on the others."""
    with sides.kept(recipe.mixes_rows) as rows:
        model = recipe.fit(sides.encoding, rows)[0]
    return on_held_out_rows(model, sides)


def _recipe(estimator: Any, table: Prepared, split: Split, request: Request) -> Recipe:
    labels, goal = table.labels, request.goal
    recipe = Recipe(
        estimator,
        labels,
        0.0,
        1,
        None,
        request.callback,
        table.checkpoint,
        table.start,
        table.labelled.prints.checksum,
    )
    if labels.is_numeric:
        return recipe
    totals, setting = _class_totals(split), request.class_weight
    weights = weights_of_classes(estimator.class_weight if setting == "auto" else setting, labels, totals)
    focus = int(request.positive is not None or totals[1] <= totals[0])
    # Class weights move the probabilities away from those that a cost has to be set against.
    threshold = goal.as_score(focus, estimator.has_probabilities and (weights is None or goal.kind == "p"))
    return replace(recipe, threshold=threshold, focus=focus, class_weight=weights)


def _class_totals(split: Split) -> np.ndarray:
    if split.labelled.schema.weight is None:
        return split.class_counts.astype(np.float64)
    return split.total("all", partial(_weights_by_class, len(split.class_counts)), "adding up the weights")


def _weights_by_class(n_classes: int, rows: Rows, codes: np.ndarray) -> np.ndarray:
    return np.bincount(codes, rows.weights, n_classes)


def _kept_encoding(recipe: Recipe, split: Split, full: Encoding) -> Encoding | None:
    """The encoding that the kept rows alone give, or None if it makes no difference from the `full` one."""
    counted = split.labelled.statistics
    pairs = zip(full.schema.columns, counted.columns, strict=True)
    if all(
        column.is_numeric and column.kind != "date" and own.present == counted.rows for column, own in pairs
    ):
        return None  # numbers without gaps have nothing to learn
    statistics = split.total("kept", partial(_statistics, full.schema, split.labelled.text_bytes), "counting")
    encoding = Encoding.learn(full.schema, statistics, recipe.estimator.least_gap_share)
    return encoding if encoding.width and not encoding.agrees_with(full, counted) else None


def _statistics(schema: Schema, text_bytes: Counter[str], rows: Rows, codes: np.ndarray) -> Statistics:
    return Statistics.of(rows, schema, text_bytes)


def _shortfall(final: Outcomes | Residuals, twin: Outcomes | Residuals) -> str:
    """A sentence, if the final model does clearly worse on the held-out rows although it has seen them."""
    if final.loss <= twin.loss + twin.margin_of_error:
        return ""
    what = f"{'an' if isinstance(twin, Residuals) else 'a'} {twin.loss_name}"
    return (
        f"On the held-out rows, the fit on all rows has {what} of {twin.spelled(final.loss)}, and the fit "
        f"without them has {twin.spelled(twin.loss)}."
    )
