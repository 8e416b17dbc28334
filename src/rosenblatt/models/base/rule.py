"""The life cycle of a model that a `Rule` trains row by row: in memory, on disk or on a cluster."""

from collections.abc import Callable
from typing import Any, Protocol

from sklearn.exceptions import ConvergenceWarning

from rosenblatt.errors import warn_caller
from rosenblatt.kernels.classic import Counts
from rosenblatt.matrices import explain_non_finite
from rosenblatt.models.base.online import OnlineClassifier, OnlineLearner
from rosenblatt.training.blocks import Block
from rosenblatt.training.loop import Checkpoint, Run, history_of_one_row, run_to_stop
from rosenblatt.training.progress import Callback, reporter
from rosenblatt.training.recording import Recorder
from rosenblatt.training.rules import Rule, Watcher
from rosenblatt.training.sources import InMemory, Source
from rosenblatt.training.stopping import Stopping


class Train(Protocol):
    def __call__(self, rule: Rule, *watchers: Watcher) -> Run:
        """Run a rule over the rows until it is time to stop."""


class RuleModel(OnlineLearner):
    """A subclass says when to stop, builds its rule, and picks the weights to keep."""

    verbose: bool

    def _stopping(self, source: Source, rule: Any) -> Stopping:
        raise NotImplementedError

    def _learn(self, source: Source, train: Train) -> Run:
        """Build a rule that carries on from the current state, `train` it, and adopt its weights."""
        raise NotImplementedError

    def _advice_at_max_iter(self) -> str | None:
        raise NotImplementedError

    def _require_streaming(self) -> None:
        """A rule needs one block at a time."""

    def _fit(
        self,
        source: Source,
        callback: Callback | None,
        recorder: Recorder | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self._fit_by(self._learn, source, callback, recorder, checkpoint)

    def _fit_by(
        self,
        learn: Callable[[Source, Train], Run],
        source: Source,
        callback: Callback | None,
        recorder: Recorder | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        def to_the_end(rule: Rule, *watchers: Watcher) -> Run:
            stopping = self._stopping(source, rule)
            return self._train(source, stopping, callback, recorder, checkpoint, rule, *watchers)

        with source.explain_non_finite():
            run = learn(source, to_the_end)
            self._conclude(run, source)
        if run.stop_reason == "max_iter" and (advice := self._advice_at_max_iter()):
            warn_caller(advice, ConvergenceWarning)

    def _fit_batch(self, source: Source) -> None:
        def one_epoch(rule: Rule, *watchers: Watcher) -> Run:
            run = self._train(source, Stopping(1, source.shape[0]), None, None, None, rule, *watchers)
            return Run(run.counts, "partial_fit")

        with source.explain_non_finite():
            self._conclude(self._learn(source, one_epoch), source)

    def _learn_row(self, block: Block) -> Counts | None:
        """`_learn` for a batch of one row, or None if the settings need the whole of that.

        Return the mistakes, the updates, and the class that is predicted for the row afterwards.
        """
        return None

    def _fit_row(self, block: Block) -> bool:
        try:
            counts = None if self.verbose else self._learn_row(block)
        except FloatingPointError:
            with explain_non_finite(block.matrix, block.numbers):
                raise
        if counts is None:
            return False
        mistakes, updates, predicted = counts
        self._epochs_seen += 1
        self.history_, self.n_iter_ = history_of_one_row(mistakes, updates).copy(), 1
        self.stop_reason_, self.converged_ = "partial_fit", predicted == block.labels.item()
        return True

    def _train(
        self,
        source: Source,
        stopping: Stopping,
        callback: Callback | None,
        recorder: Recorder | None,
        checkpoint: Checkpoint | None,
        rule: Rule,
        *watchers: Watcher,
    ) -> Run:
        seed, report = self._shuffle_seed(), reporter(callback, self.verbose)
        if recorder is not None:
            recorder.begin(rule, source.whole(), seed, self._epochs_seen)
            watchers = (*watchers, recorder)
        epochs = (InMemory(source.whole(), watchers) if watchers else source).epochs(rule, seed)
        run = run_to_stop(rule, epochs, stopping, report, self._epochs_seen, checkpoint)
        self._epochs_seen += len(run.counts)
        return run


class RuleClassifier(OnlineClassifier, RuleModel):
    pass
