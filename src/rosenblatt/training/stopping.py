"""When a run ends, and why."""

import math
from typing import Literal

import numpy as np

from rosenblatt.messages import Message, Setting

StopReason = Literal["clean_epoch", "tol", "no_improvement", "early_stopping", "max_iter", "partial_fit"]


def unfinished(max_iter: int, measure: str) -> Message:
    """The advice for a run that was still improving."""
    stopped = Message("Stopped at ", Setting("max_iter", int(max_iter)))
    return Message(stopped, f", before {measure} had levelled off. Raise ", Setting("max_iter"), ".")


class Stopping:
    """Stop at `max_iter`, when an epoch moves the weights less than `tol`, or at an epoch with no update.

    The last applies to a rule that `can_settle`: one that would never update again. A subclass may have
    further reasons. It keeps what they depend on in `memory`, which checkpoints hold.
    """

    def __init__(
        self, max_iter: int, n_rows: int, *, tol: float | None = None, can_settle: bool = True
    ) -> None:
        self.max_iter, self.n_rows, self.tol, self._can_settle = max_iter, n_rows, tol, can_settle
        self.epochs = self.unvisited = 0
        self.loss: float | None = None
        self.memory = np.empty(0)

    def allowance(self) -> int:
        """How many epochs can run before any rule but the clean epoch could apply."""
        return self.max_iter - self.epochs if self.tol is None else 1

    def cuts_short(self, visited: int) -> bool:
        """Whether to end the run after so many visits of this epoch. If so, `unvisited` counts the rest."""
        return False

    def judge(self, updates: np.ndarray, moved: float = math.inf) -> StopReason | None:
        """Take in the updates of the latest epochs, and give the reason to stop now, if there is one."""
        self.epochs += len(updates)
        if updates[-1] == 0 and self._can_settle:
            return "clean_epoch"
        if self.tol is not None and moved < self.tol:
            return "tol"
        return self._further_reason() or ("max_iter" if self.epochs >= self.max_iter else None)

    def _further_reason(self) -> StopReason | None:
        return None
