"""Which columns matter to a model with units, and the curve of each."""

import numpy as np

from rosenblatt.matrices import Matrix
from rosenblatt.predictors.ensemble import EnsemblePredictor
from rosenblatt.predictors.units import UnitPredictor
from rosenblatt.scores import probabilities
from rosenblatt.tables.effects import Curve, Effects
from rosenblatt.tables.model import TableModel
from rosenblatt.training.blocks import Block
from rosenblatt.workflow.effects.permutation import permutation_importances
from rosenblatt.workflow.effects.rules import strongest_rules
from rosenblatt.workflow.effects.sample import Sample
from rosenblatt.workflow.effects.wording import ColumnSpan, known, span_of, spell

MOST_COLUMNS, MOST_LEVELS, MOST_CLASSES = 10, 12, 3
MOST_SHUFFLED = 1000  # of a LIBSVM file's features: those that units test, then the line's strongest
ROWS_FOR_NETWORKS = 128  # which take far longer over a row than units do
_QUANTILES = np.linspace(0.01, 0.99, 25)


def find_effects(model: TableModel, block: Block) -> Effects | None:
    """Read a model on some of its encoded training rows. Return None unless it has association units."""
    if model.is_numeric or not isinstance(predictor := model.predictor, UnitPredictor | EnsemblePredictor):
        return None
    varied = sample = Sample(model, predictor, block.matrix)
    if sample.networks is not None:
        varied = Sample(model, predictor, block.matrix, ROWS_FOR_NETWORKS)
    ranked = _ranked(varied)[:MOST_COLUMNS]
    curves = (_curve(sample, varied, span) for span, _ in ranked if span.column.kind != "text")
    return Effects(
        {span.column.name: share for span, share in ranked}, tuple(curves), strongest_rules(sample)
    )


def column_shares(
    model: TableModel, predictor: UnitPredictor | EnsemblePredictor, matrix: Matrix
) -> dict[str, float]:
    """`Effects.shares`, for every column that matters at all."""
    return {span.column.name: share for span, share in _ranked(Sample(model, predictor, matrix))}


def _ranked(sample: Sample) -> list[tuple[ColumnSpan, float]]:
    spans = _spans(sample)
    found = permutation_importances(
        sample.matrix, sample.scores, sample.scores_with, (own.features for own in spans)
    )
    return [
        (spans[j], float(found[j] / found.sum())) for j in np.argsort(-found, kind="stable") if found[j] > 0
    ]


def _spans(sample: Sample) -> list[ColumnSpan]:
    encoding = sample.model.encoding
    if encoding.schema.indices is None:
        return [ColumnSpan(*each) for each in encoding.spans]
    strengths = np.asarray(abs(sample.matrix).sum(axis=0)).ravel() * abs(sample.line.coef).max(axis=0)
    strengths[sample.wired] = np.inf
    return [span_of(encoding, j) for j in np.argsort(-strengths)[:MOST_SHUFFLED].tolist() if strengths[j]]


def _curve(sample: Sample, varied: Sample, span: ColumnSpan) -> Curve:
    """At values that are usual in the `sample`, for the `varied` rows."""
    column, features = span.column, span.features
    if column.is_numeric:
        features = slice(features.start, features.start + span.encoder.n_numbers(column))
        numbers = known(span, sample.column(features.start))
        distinct = np.unique(numbers)
        few = len(distinct) <= len(_QUANTILES)
        # Half follow the rows and half the distinct values, or a column that is mostly 0 would get no curve.
        spread = [np.quantile(each, _QUANTILES[::2], method="nearest") for each in (numbers, distinct)]
        places = (distinct if few else np.unique(spread)).tolist()
        settings, values = [(0, place) for place in places], [spell(span, place) for place in places]
    else:
        counts = np.asarray(sample.matrix[:, features].sum(axis=0)).ravel()
        levels = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS]).tolist()
        settings, values = [(level, 1.0) for level in levels], [span.encoder.categories[j] for j in levels]
    means = np.array([_mean_probabilities(varied, features, *setting) for setting in settings]).T
    names = sample.model.labels.names
    shown = (
        [sample.model.focus]
        if len(names) == 2
        else np.argsort(-np.ptp(means, axis=1), kind="stable")[:MOST_CLASSES]
    )
    lines = {names[k]: tuple(means[k].clip(0, 1).tolist()) for k in shown}
    ordered = column.is_numeric and column.kind != "boolean"
    return Curve(column.name, tuple(values), tuple(places) if ordered else None, lines)


def _mean_probabilities(sample: Sample, features: slice, offset: int, value: float) -> np.ndarray:
    """With one of the features at `value` in every row, and the others at 0."""
    row = np.zeros((1, features.stop - features.start))
    row[0, offset] = value
    return probabilities(sample.scores_with(features, row)).mean(axis=0)
