"""A sample of rows whose scores can be worked out again, quickly, with one column changed."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.matrices import dense_columns, sample_rows
from rosenblatt.predictors.units import UnitPredictor, Units
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.scores import probabilities, within_bounds
from rosenblatt.tables.model import TableModel

SAMPLED_ROWS = 1000


class Sample:
    """`values` holds the features that units test, which `wired` numbers. `units` takes those alone."""

    def __init__(self, model: TableModel, predictor: UnitPredictor, matrix: Any) -> None:
        matrix = matrix[sample_rows(matrix, SAMPLED_ROWS)]
        self.model, self.line = model, predictor.line
        self.matrix = matrix.tocsc() if sparse.issparse(matrix) else matrix
        wiring, self._bounds = predictor.units.wiring, predictor.units.bounds
        self.wired, places = np.unique(wiring.columns, return_inverse=True)
        narrow = Wiring(places.reshape(wiring.columns.shape), wiring.thresholds, wiring.fills[self.wired])
        self.units: Units = replace(predictor.units, wiring=narrow, bounds=self._bounds[:, self.wired])
        self.values = np.ascontiguousarray(dense_columns(matrix, self.wired))
        bounded = predictor.units.line_inputs(matrix)
        self._bounded = bounded.tocsc() if sparse.issparse(matrix) else bounded
        self._line_scores, self._unit_scores = self.line.scores(bounded), self.units.scores(self.values)
        self.scores = self._line_scores + self._unit_scores
        self.probabilities = probabilities(self.scores)

    def __len__(self) -> int:
        return len(self.values)

    def column(self, feature: int) -> np.ndarray:
        return dense_columns(self.matrix, np.array([feature]))[:, 0]

    def scores_with(self, features: slice, new: Any) -> np.ndarray:
        """The scores if these features had `new` values."""
        coef = self.line.coef[:, features].T
        bounded = within_bounds(new.tocsr() if sparse.issparse(new) else new, self._bounds[:, features])
        line_scores = self._line_scores + (bounded - self._bounded[:, features]) @ coef
        tested = (features.start <= self.wired) & (self.wired < features.stop)
        if not tested.any():
            return line_scores + self._unit_scores
        values = self.values.copy()
        values[:, tested] = dense_columns(new, self.wired[tested] - features.start)
        return line_scores + self.units.scores(values)
