"""A sample of rows whose scores can be worked out again, quickly, with one column changed."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.matrices import dense_columns, sample_rows
from rosenblatt.predictors.categories import chosen_columns, row_levels
from rosenblatt.predictors.ensemble import EnsemblePredictor
from rosenblatt.predictors.units import UnitPredictor, Units
from rosenblatt.predictors.wiring import Wiring
from rosenblatt.scores import within_bounds
from rosenblatt.tables.model import TableModel

SAMPLED_ROWS = 1000


class Sample:
    """`values` holds the columns that are read beside the line, by `wired` numbers. `units` takes those.

    Where there are `categories`, the rows have `levels`, and the last of the values are their statistics.
    """

    def __init__(
        self,
        model: TableModel,
        predictor: UnitPredictor | EnsemblePredictor,
        matrix: Any,
        most: int = SAMPLED_ROWS,
    ) -> None:
        matrix, self.networks = matrix[sample_rows(matrix, most)], None
        if isinstance(predictor, EnsemblePredictor):
            self.networks, predictor = predictor.networks, predictor.units
        self.model, self.line = model, predictor.line
        self.matrix = matrix.tocsc() if sparse.issparse(matrix) else matrix
        wiring, self._bounds = predictor.units.wiring, predictor.units.bounds
        read = np.empty(0, np.int64) if self.networks is None else self.networks.inputs.columns
        self.wired, self.categories = np.union1d(wiring.columns, read), wiring.categories
        self._read, fills = np.searchsorted(self.wired, read), wiring.fills.take(self.wired, mode="clip")
        narrow = Wiring(np.searchsorted(self.wired, wiring.columns), wiring.thresholds, fills)
        self.units: Units = replace(predictor.units, wiring=narrow, bounds=np.array([fills, fills]))
        self.values = np.ascontiguousarray(chosen_columns(matrix, wiring.statistics(matrix), self.wired))
        if self.categories is not None:
            self.levels = row_levels(matrix, self.categories.owners, self.categories.levels)
        bounded = predictor.units.line_inputs(matrix)
        self._bounded = bounded.tocsc() if sparse.issparse(matrix) else bounded
        self._line_scores, self._other_scores = self.line.scores(bounded), self._beside_line(self.values)
        self._lines_without: dict[tuple[int, int], np.ndarray] = {}
        self.scores = self._line_scores + self._other_scores

    def __len__(self) -> int:
        return len(self.values)

    def column(self, feature: int) -> np.ndarray:
        return dense_columns(self.matrix, np.array([feature]))[:, 0]

    def scores_with(self, features: slice, new: Any) -> np.ndarray:
        """The scores if these features had `new` values, which may be one row for all."""
        coef, new = self.line.coef[:, features].T, new.tocsr() if sparse.issparse(new) else new
        if (span := (features.start, features.stop)) not in self._lines_without:
            self._lines_without[span] = self._line_scores - self._bounded[:, features] @ coef
        line_scores = self._lines_without[span] + within_bounds(new, self._bounds[:, features]) @ coef
        tested = (features.start <= self.wired) & (self.wired < features.stop)
        values = self.values.copy()
        values[:, tested] = dense_columns(new, self.wired[tested] - features.start)
        if (categories := self.categories) is not None and categories.levels[features.start]:
            levels, further = self.levels.copy(), self.wired >= len(categories.owners)
            owner = categories.owners[features.start]
            levels[owner] = row_levels(new, categories.owners[features], categories.levels[features])[owner]
            values[:, further] = categories.of_levels(levels)[:, self.wired[further] - len(categories.owners)]
        elif not tested.any():
            return line_scores + self._other_scores
        return line_scores + self._beside_line(values)

    def _beside_line(self, values: np.ndarray) -> np.ndarray:
        scores = self.units.scores(values)
        return scores if self.networks is None else scores + self.networks.scores(values[:, self._read])
