"""The epoch loop, and the history that it leaves."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from rosenblatt.training.progress import Callback, Progress
from rosenblatt.training.rules import Rule
from rosenblatt.training.sources import Epochs
from rosenblatt.training.stopping import Stopping, StopReason

_HISTORY = np.dtype((np.record, [("epoch", "i8"), ("mistakes", "i8"), ("updates", "i8"), ("accuracy", "f8")]))


@dataclass(frozen=True, eq=False)
class Run:
    counts: np.ndarray  # (mistakes, updates) per epoch
    stop_reason: StopReason
    unvisited: int = 0  # rows that the last epoch never came to
    stopping: Stopping | None = None


class Checkpoint(Protocol):
    """Keeps a run's state between processes."""

    def restore(self) -> dict[str, Any] | None: ...

    def store(self, state: dict[str, Any]) -> None: ...


def run_to_stop(
    rule: Rule,
    epochs: Epochs,
    stopping: Stopping,
    report: Callback,
    first_epoch: int = 0,
    checkpoint: Checkpoint | None = None,
) -> Run:
    """Train until `stopping` says so. `first_epoch` carries on the shuffles of earlier fits."""
    stretches = []
    reason = None
    if checkpoint is not None and (kept := checkpoint.restore()) is not None:
        for name, array in rule.arrays().items():
            array[...] = kept["arrays"][name]
        stretches, reason = [kept["counts"]], kept["reason"]
        stopping.epochs, (stopping.unvisited, stopping.memory) = len(kept["counts"]), kept["stopping"]
    while reason is None:
        before = None if stopping.tol is None else rule.weights()
        counts = epochs.run(first_epoch + stopping.epochs, stopping.allowance(), stopping.cuts_short)
        reason = stopping.judge(counts[:, 1], math.inf if before is None else before.distance(rule.weights()))
        stretches.append(counts)
        if checkpoint is not None:
            progress = {
                "counts": np.concatenate(stretches),
                "stopping": [stopping.unvisited, stopping.memory],
            }
            checkpoint.store({"arrays": rule.arrays(), "reason": reason, **progress})
        mistakes = int(counts[-1, 0]) if rule.counts_mistakes else None
        report(Progress(stopping.epochs, stopping.max_iter, mistakes, stopping.loss))
    return Run(np.concatenate(stretches), reason, stopping.unvisited, stopping)


def make_history(counts: np.ndarray, n_rows: int, unvisited: int = 0) -> np.recarray:
    """A record per epoch. `mistakes` and `accuracy` judge each row as it was visited, before its update."""
    history = np.empty(counts.shape[:-1], _HISTORY)
    history["epoch"] = np.arange(1, counts.shape[-2] + 1)
    history["mistakes"], history["updates"] = counts[..., 0], counts[..., 1]
    history["accuracy"] = 1 - counts[..., 0] / n_rows
    if unvisited:
        history["accuracy"][-1] = 1 - counts[-1, 0] / (n_rows - unvisited)
    return history.view(np.recarray)


@cache
def history_of_one_row(mistakes: int, updates: int) -> np.recarray:
    """Copy it, which is quicker than making one."""
    return make_history(np.array([[mistakes, updates]]), 1)
