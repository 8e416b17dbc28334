"""What the models that learn by the margin rule share: its memory, and the sizes of its steps."""

from rosenblatt.features import Features, Widening
from rosenblatt.kernels.base.formulas import count_weights
from rosenblatt.models.base import saved
from rosenblatt.models.base.rule import RuleModel
from rosenblatt.predictors.line import Weights
from rosenblatt.training.margin.memory import Memory
from rosenblatt.training.margin.rule import UpdateSettings
from rosenblatt.training.scaling import ColumnStats
from rosenblatt.training.sources import Source
from rosenblatt.training.targets import Target
from rosenblatt.training.validation.offsets import group_offsets


class MarginModel(RuleModel):
    _saved = saved.Saved(training={"memory": ("_memory", saved.memory())})
    _reads_features = True

    _memory: Memory

    def _widen(self, wider: Widening) -> None:
        super()._widen(wider)
        self._memory = self._memory.widened(wider)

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
        return UpdateSettings(gain, n_weights, target, fit_intercept, self._draws())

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
