"""Which columns move a model's scores most."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import scipy

from rosenblatt.predictors.ensemble import EnsemblePredictor
from rosenblatt.predictors.units import UnitPredictor
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.parse.cells import spread
from rosenblatt.workflow.effects.columns import column_shares
from rosenblatt.workflow.effects.fragments import terms_of
from rosenblatt.workflow.effects.permutation import centred, permutation_importances

MOST_SHOWN = 10
ROWS_FOR_LINEAR, ROWS_FOR_OTHERS = 10_000, 200
MOST_COLUMNS_FOR_OTHERS = 100


@dataclass(frozen=True)
class Influence:
    column: str
    share: float
    """The column's part of the sum, over all columns, of how far each moves the scores."""
    favours: str | None
    """In a linear model, the class whose score rises most with a number, or else "less" or "more"."""
    copies: tuple[str, ...] = ()
    """For association units, the near-copies of the column whose part is in its `share`."""

    @property
    def name(self) -> str:
        return " ≈ ".join((self.column, *self.copies))


def influential_columns(
    model: TableModel, matrix: Any, most: int | None = MOST_SHOWN
) -> tuple[Influence, ...]:
    """Rank the columns by the root mean square change in the scores when each is shuffled among the rows.

    For a linear model that goes by the deviation of the column's part of the score, and takes no shuffle.
    For others it takes a prediction per column, so wide tables get no ranking, unless `most` is None,
    which asks for all the columns. The leading ones of association units have been measured already.
    """
    if most is None and isinstance(predictor := model.predictor, UnitPredictor | EnsemblePredictor):
        return tuple(Influence(*each, None) for each in column_shares(model, predictor, matrix).items())
    if (effects := model.effects) is not None:
        return tuple(
            Influence(*each, None, effects.copies.get(each[0], ())) for each in effects.shares.items()
        )
    encoding = model.encoding
    rows = ROWS_FOR_LINEAR if model.is_linear else ROWS_FOR_OTHERS
    sample = matrix[:: matrix.shape[0] // rows + 1]
    is_narrow = len(encoding.spans) <= MOST_COLUMNS_FOR_OTHERS and encoding.width <= 10_000
    with np.errstate(all="ignore"):
        if model.is_linear:
            importances = _linear_importances(model, sample)
        elif encoding.spans and (is_narrow or most is None):
            importances = _shuffled_importances(
                model, sample.toarray() if scipy.sparse.issparse(sample) else sample
            )
        else:
            return ()
        shares = importances / importances.sum()
    ranked = np.argsort(-shares, kind="stable")[:most]
    return tuple(_describe(model, int(j), float(shares[j])) for j in ranked if shares[j] > 0)


def influential_words(
    model: TableModel, values: pl.DataFrame, most: int = MOST_SHOWN
) -> tuple[Influence, ...]:
    """The same for each word and phrase in the `values` of some rows, as a share of the sum over them.

    A word brings its fragments with it, which can outweigh its own weight, or stand in for it.
    """
    found = [
        terms_of(encoder, model.coef_[:, span], spread(values[column.name], ROWS_FOR_LINEAR))
        for column, encoder, span in model.encoding.spans
        if encoder.terms and model.is_linear
    ]
    if not found:
        return ()
    terms = [term for own, _, _ in found for term in own]
    shares, by_term = np.concatenate([own for _, own, _ in found]), np.vstack([own for *_, own in found])
    importances = np.sqrt(shares * (1 - shares) * np.square(centred(by_term)).mean(axis=1))
    ranked = [j for j in np.argsort(-importances, kind="stable")[:most] if importances[j]]
    return tuple(
        Influence(terms[j], float(importances[j] / importances.sum()), _favoured(model, by_term[j]))
        for j in ranked
    )


def _feature_importances(weights: np.ndarray, sample: Any) -> np.ndarray:
    mean, square = (np.asarray(part.mean(axis=0)).ravel() for part in (sample, sample.power(2)))
    return np.sqrt(np.maximum(square - mean**2, 0) * (weights**2).mean(axis=1))


def _linear_importances(model: TableModel, sample: Any) -> np.ndarray:
    weights = centred(model.coef_.T)
    if model.encoding.schema.indices is not None:
        return _feature_importances(weights, sample)
    columns = sample.tocsc() if scipy.sparse.issparse(sample) else np.asfortranarray(sample)

    def deviation(span: slice) -> float:
        own = weights[span]
        # A column with fewer features than there are scores moves those in no more directions than that.
        part = columns[:, span] @ (
            np.transpose(np.linalg.qr(own.T, "r")) if 0 < len(own) < own.shape[1] else own
        )
        part -= part.sum(axis=0) / len(part)
        return math.sqrt(np.vdot(part, part) / len(part) / own.shape[1])

    return np.array([deviation(span) for _, _, span in model.encoding.spans])


def _shuffled_importances(model: TableModel, sample: np.ndarray) -> np.ndarray:
    def scores_with(span: slice, values: np.ndarray) -> np.ndarray:
        changed = sample.copy()
        changed[:, span] = values
        return model.scores(changed).reshape(len(sample), -1)

    scores, spans = model.scores(sample).reshape(len(sample), -1), (span for *_, span in model.encoding.spans)
    return permutation_importances(sample, scores, scores_with, spans)


def _describe(model: TableModel, position: int, share: float) -> Influence:
    if model.encoding.schema.indices is not None:
        name, feature, numeric = model.encoding.names_of([position])[0], position, True
    else:
        column, _, span = model.encoding.spans[position]
        name, feature, numeric = column.name, span.start, column.is_numeric
    return Influence(
        name, share, _favoured(model, model.coef_[:, feature]) if numeric and model.is_linear else None
    )


def _favoured(model: TableModel, weights: np.ndarray) -> str:
    return model.sides[int(weights[0] > 0 if len(weights) == 1 else weights.argmax())]
