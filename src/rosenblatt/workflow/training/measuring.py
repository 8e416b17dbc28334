"""The fourth step of training: choose the threshold, and take every measure that the summary gives."""

from dataclasses import dataclass, replace
from functools import partial

from rosenblatt.models.classic import ClassicPerceptron
from rosenblatt.tables import TableModel
from rosenblatt.tables.measured.intervals import Intervals, coverage_apart
from rosenblatt.training.blocks import Block
from rosenblatt.workflow.drifting import histogram_of_scores
from rosenblatt.workflow.effects.columns import find_effects
from rosenblatt.workflow.influence import Influence, influential_columns
from rosenblatt.workflow.metrics import Outcomes, Residuals
from rosenblatt.workflow.training.fitting import Fits, fit_twin, sides_for_twin
from rosenblatt.workflow.training.preparing import Prepared
from rosenblatt.workflow.training.request import Request
from rosenblatt.workflow.training.splitting import Splits
from rosenblatt.workflow.training.validation.comparing import ModelComparison, hint
from rosenblatt.workflow.training.validation.folds import Spread, each_fold, spreads
from rosenblatt.workflow.training.validation.outcomes import on_training_rows
from rosenblatt.workflow.training.validation.rare import catch_rare_classes
from rosenblatt.workflow.training.validation.thresholds import Chosen, reach_goal


@dataclass(frozen=True, eq=False)
class Measures:
    """`model` is the final one, with its threshold or its intervals, and its effects."""

    model: TableModel
    training: Outcomes | Residuals
    holdout: Outcomes | Residuals | None
    known_groups: Outcomes | Residuals | None
    test: Outcomes | Residuals | None
    cv: dict[str, Spread] | None
    influence: tuple[Influence, ...]
    hint: ModelComparison | None


def measure(table: Prepared, splits: Splits, fits: Fits, request: Request) -> Measures:
    final, recipe, chosen = fits.final, fits.recipe, _threshold(fits, request)
    request.tell(chosen.notices)
    if chosen.threshold != final.model.threshold:
        final, _ = on_training_rows(replace(final.model, threshold=chosen.threshold), fits.rows)
    model = replace(final.model, effects=fits.rows.on_one(partial(find_effects, final.model)))
    scores = fits.rows.on_one(partial(histogram_of_scores, model))
    model = replace(model, encoding=replace(model.encoding, usual=table.labelled.usual), usual_scores=scores)
    holdout = chosen.twin.outcomes if chosen.twin else None
    if isinstance(holdout, Residuals) and isinstance(fits.on_held, Residuals):
        pairs, final_pairs = (
            [own.sample[name].to_numpy() for name in ("prediction", "truth")]
            for own in (holdout, fits.on_held)
        )
        intervals, share = Intervals.of(*pairs).widened_for(*final_pairs), coverage_apart(*pairs)
        model = replace(model, intervals=intervals)
        holdout = holdout if share is None else replace(holdout, covered=share * holdout.n_rows)
    known = test = cv = None
    if splits.known_groups:
        as_saved = replace(recipe, threshold=model.threshold)
        known = fit_twin(as_saved, sides_for_twin(recipe, splits.known_groups, model.encoding)).outcomes
    if table.test:
        test, notices = table.test.measure(model, splits.holdout)
        request.tell(notices)
    if splits.folds is not None:
        folds = each_fold(splits.holdout, splits.folds)
        twins = (fit_twin(recipe, sides_for_twin(recipe, fold, model.encoding)) for fold in folds)
        cv = spreads([twin.outcomes.metrics(table.labels.names) for twin in twins])
    if recipe.class_weight is None:  # which moves the probabilities on purpose
        request.tell([*_worse_than_guessing(holdout, "held-out"), *_worse_than_guessing(test, "test")])
    # Elsewhere than in memory, the hint's samples would take further passes over the files.
    may_hint = not request.is_auto and request.placement.in_memory
    better = hint(fits.twin.model, splits.holdout) if may_hint and fits.twin else None
    influence = fits.rows.on_one(partial(_influence, model))
    return Measures(model, final.outcomes, holdout, known, test, cv, influence, better)


def _threshold(fits: Fits, request: Request) -> Chosen:
    recipe = fits.recipe
    if recipe.labels.is_numeric:
        return Chosen(0.0, fits.twin, [])
    if recipe.threshold is None:
        return reach_goal(request.goal, fits.final, fits.twin, fits.sides)
    # The textbook rule stays the textbook rule, and weights or a threshold are the user's own answer.
    answered = (
        request.threshold is not None or request.class_weight != "auto" or recipe.class_weight is not None
    )
    may_choose = not answered and not isinstance(recipe.estimator, ClassicPerceptron)
    return catch_rare_classes(fits.final, fits.twin, fits.sides, may_choose)


def _worse_than_guessing(outcomes: Outcomes | Residuals | None, which: str) -> list[str]:
    if outcomes is None or not outcomes.is_worse_than_constant:
        return []
    own, constant = map(outcomes.spelled, (outcomes.loss, outcomes.constant_loss))
    return [
        f"WORSE THAN GUESSING: on the {which} rows the {outcomes.loss_name} is {own}, and a constant "
        f"guess has {constant}. Do not rely on this model. Unless those rows differ in kind from the "
        "training rows, or a setting explains it, this is a fault in rosenblatt. Please report it."
    ]


def _influence(model: TableModel, block: Block) -> tuple[Influence, ...]:
    return influential_columns(model, block.matrix)
