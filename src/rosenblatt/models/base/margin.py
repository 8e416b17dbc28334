"""What the models that learn by the margin rule share: its memory, and the sizes of its steps."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.features import Features, Widening
from rosenblatt.kernels.base.formulas import count_weights
from rosenblatt.matrices import Matrix
from rosenblatt.messages import Setting, listed
from rosenblatt.models.base import saved
from rosenblatt.models.base.rule import RuleModel
from rosenblatt.predictors.line import Weights
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.monotone import Projection
from rosenblatt.training.margin.rule import UpdateSettings
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.offsets import group_offsets


class MarginModel(RuleModel):
    _saved = saved.Saved(
        training={
            "memory": ("_memory", saved.memory()),
            "directions": ("_directions", saved.optional(saved.floats("features"))),
        }
    )
    _reads_features = True

    monotonic_cst: Any = None
    _memory: Memory
    _directions: np.ndarray | None = None  # by feature

    def _forget(self, dtype: np.dtype) -> None:
        super()._forget(dtype)
        self._directions = None

    def _widen(self, wider: Widening) -> None:
        super()._widen(wider)
        self._memory, self._directions = self._memory.widened(wider), wider.columns(self._directions)

    def _see_directions(self, features: Features | None) -> None:
        """From the setting or a table's columns. With neither, they stay as training began."""
        directions = self._directions if features is None else features.directions
        if self.monotonic_cst is not None:
            names = getattr(self, "feature_names_in_", None)
            directions = directions_by_column(self.monotonic_cst, self.n_features_in_, names)
            if (
                features is not None
                and (directions := directions[features.columns])[features.are("level")].any()
            ):
                raise InputError(Setting("monotonic_cst"), " must be 0 for a category, which has no order.")
        self._directions = directions if directions is not None and directions.any() else None
        if self._directions is not None and self._n_scores > 1:
            raise InputError(
                f"Monotone effects need two classes or a number, and there are {self._n_scores:,} classes."
            )

    def _with_right_signs(
        self,
        line: Weights,
        source: Source,
        target: Target,
        fit_intercept: bool,
        inputs: Callable[[Matrix], Matrix] | None = None,
    ) -> Weights:
        """The model's `line`, within its monotone constraints. The memory follows it."""
        if self._directions is None or (line.coef * self._directions >= 0).all():
            return line
        assert self._stats is not None
        facts = self._directions, self._stats, target, fit_intercept, self.predictor_.scores, inputs
        line = source.on_one(Projection(line, *facts).on)
        self._memory = self._memory.restarted_at(line)
        return line

    def _draws(self) -> int:
        """The seed of the random draws in the coming epochs."""
        return self._seed + self._epochs_seen % 2**31 * 2**32

    def _steps(
        self, source: Source, stats: ColumnStats, gain: float | None, fit_intercept: bool
    ) -> UpdateSettings:
        """Take in the rows' weights. They are made to average 1, so that the margin keeps its meaning."""
        target = self._target(source)
        self._see_weight(target.total_weight(source))
        target = type(target)(target.weights * self._relative_factor(stats.n_rows))
        n_weights = count_weights(int(stats.varies.sum()), target.n_free_scores)
        return UpdateSettings(
            gain, n_weights, target, fit_intercept, self._draws(), directions=self._directions
        )

    def _with_group_offsets(
        self, line: Weights, source: Source, target: Target, features: Features | None
    ) -> Weights:
        """The model's `line`, with an offset for each group if they are features. The memory follows it."""
        if features is None or features.group_column is None:
            return line
        levels = features.of_column(features.group_column)
        line = line.plus(group_offsets(source, self.predictor_.scores, target, levels))
        self._memory = self._memory.restarted_at(line)
        return line


def directions_by_column(setting: Any, n_columns: int, names: Any) -> np.ndarray:
    """Read `monotonic_cst` as scikit-learn's boosted trees do.

    >>> directions_by_column({"debt": -1}, 2, ["age", "debt"])
    array([ 0., -1.])
    """
    named = Setting("monotonic_cst")
    if isinstance(setting, Mapping):
        if names is None:
            raise InputError(named, " names columns, and X has no names. Give a list of 1, -1 and 0.")
        if unknown := setting.keys() - set(names):
            raise InputError(named, f" names {listed(sorted(map(str, unknown)))}, which X lacks.")
        setting = [setting.get(name, 0) for name in names]
    if len(setting) != n_columns:
        raise InputError(named, f" has {len(setting):,} entries, and X has {n_columns:,} columns.")
    return np.array(setting, np.float64)
