"""Which columns matter to a model with units, and the curve of each."""

import numpy as np
from scipy import sparse

from rosenblatt.matrices import Matrix, sample_rows
from rosenblatt.predictors.ensemble import EnsemblePredictor
from rosenblatt.predictors.units import UnitPredictor
from rosenblatt.tables.measured.effects import Effects
from rosenblatt.tables.model import TableModel
from rosenblatt.training.blocks import Block
from rosenblatt.workflow.effects.curves import CurveRows, find_curve
from rosenblatt.workflow.effects.permutation import permutation_importances, shuffled_rows, size_of
from rosenblatt.workflow.effects.relations import ColumnValues, near_copies, values_of
from rosenblatt.workflow.effects.rules import strongest_rules
from rosenblatt.workflow.effects.sample import Sample
from rosenblatt.workflow.effects.wording import ColumnSpan, span_of

MOST_COLUMNS, MOST_ROWS = 10, 100_000
MOST_SHUFFLED = 1000  # of a LIBSVM file's features: those that units test, then the line's strongest
MOST_COMPARED, COMPARED_ROWS = 50, 4000  # to learn how the columns go together
ROWS_FOR_NETWORKS = 128  # which take far longer over a row than units do


def find_effects(model: TableModel, block: Block) -> Effects | None:
    """Read a model on its encoded training rows. Return None unless it has association units."""
    if not isinstance(predictor := model.predictor, UnitPredictor | EnsemblePredictor):
        return None
    matrix = block.matrix
    if len(block) > MOST_ROWS:
        matrix = matrix[sample_rows(matrix, MOST_ROWS)]
    varied = sample = Sample(model, predictor, matrix)
    if sample.networks is not None:
        varied = Sample(model, predictor, matrix, ROWS_FOR_NETWORKS)
    ranked, compared = _ranked(varied), sample_rows(matrix, COMPARED_ROWS)
    spans, few = [span for span, _ in ranked if span.column.kind != "text"], matrix[compared]
    others = [ColumnValues(span, values_of(span, few)) for span in spans[:MOST_COMPARED]]
    groups = {name: [each.span for each in own] for name, own in near_copies(others).items()}
    shares = dict(list(_shares(varied, ranked, groups).items())[:MOST_COLUMNS])
    rows = CurveRows(matrix, model.expected(predictor.scores(matrix)), compared, others, varied)
    shown = [groups[name] for name in shares if name in groups]
    curves = (find_curve(rows, span, len(group) > 1) for group in shown for span in group)
    copies = {first.column.name: tuple(each.column.name for each in rest) for first, *rest in shown if rest}
    return Effects(shares, tuple(filter(None, curves)), strongest_rules(sample), copies)


def column_shares(
    model: TableModel, predictor: UnitPredictor | EnsemblePredictor, matrix: Matrix
) -> dict[str, float]:
    """Like `Effects.shares`, for every column that matters at all, and with near-copies apart."""
    sample = Sample(model, predictor, matrix)
    return _shares(sample, _ranked(sample), {})


def _ranked(sample: Sample) -> list[tuple[ColumnSpan, float]]:
    spans = _spans(sample)
    found = permutation_importances(
        sample.matrix, sample.scores, sample.scores_with, (own.features for own in spans)
    )
    return [(spans[j], float(found[j])) for j in np.argsort(-found, kind="stable") if found[j] > 0]


def _shares(
    sample: Sample, ranked: list[tuple[ColumnSpan, float]], groups: dict[str, list[ColumnSpan]]
) -> dict[str, float]:
    """Near-copies are shuffled together. Apart, two whose weights cancel would both look strong."""
    found = {span.column.name: importance for span, importance in ranked}
    for name, group in groups.items():
        if len(group) > 1:
            found[name] = _joint_importance(sample, group)
            for span in group[1:]:
                del found[span.column.name]
    total = sum(found.values()) or 1.0
    return {name: found[name] / total for name in sorted(found, key=found.__getitem__, reverse=True)}


def _joint_importance(sample: Sample, spans: list[ColumnSpan]) -> float:
    matrix, moves = sparse.csr_array(sample.matrix), np.zeros(sample.matrix.shape[1], sample.matrix.dtype)
    for span in spans:
        moves[span.features] = 1
    changed = sparse.csr_array(matrix * (1 - moves) + matrix[shuffled_rows(len(sample))] * moves)
    return size_of(sample.model.predictor.scores(changed) - sample.scores)


def _spans(sample: Sample) -> list[ColumnSpan]:
    encoding = sample.model.encoding
    if encoding.schema.indices is None:
        return [ColumnSpan(*each) for each in encoding.spans]
    strengths = np.asarray(abs(sample.matrix).sum(axis=0)).ravel() * abs(sample.line.coef).max(axis=0)
    strengths[sample.wired] = np.inf
    return [span_of(encoding, j) for j in np.argsort(-strengths)[:MOST_SHUFFLED].tolist() if strengths[j]]
