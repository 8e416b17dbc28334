"""Notice when the weights come back to where they have been."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.messages import counted
from rosenblatt.predictors.line import Weights

EPOCHS_IN_FULL = 10_000


@dataclass(frozen=True)
class Cycle:
    """The weights after epoch `end` are exactly those after epoch `start`, where 0 is the run's beginning."""

    start: int
    end: int
    updates: int  # in between

    def __str__(self) -> str:
        then = f"after epoch {self.start:,}" if self.start else "at the start"
        return (
            f"The weights cycle: after epoch {self.end:,} they are as they were {then}, "
            f"so the same {counted(self.updates, 'update')} will repeat for ever."
        )


class CycleFinder:
    """For a rule with no memory but its weights, on rows in a fixed order: a return then repeats for ever."""

    def __init__(self, start: Weights) -> None:
        self._seen = {_fingerprint(start): (0, 0)}

    def after_epoch(self, epoch: int, n_updates: int, weights: Weights) -> Cycle | None:
        fingerprint = _fingerprint(weights)
        earlier, made = self._seen.get(fingerprint, (epoch, n_updates))
        # Ever rarer landmarks bound the memory, and a cycle still comes back to one of them.
        if epoch <= EPOCHS_IN_FULL or epoch.bit_count() == 1:
            self._seen[fingerprint] = earlier, made
        return Cycle(earlier, epoch, n_updates - made) if n_updates > made else None


def _fingerprint(weights: Weights) -> int:
    return hash((np.append(weights.coef, weights.intercept) + 0.0).tobytes())  # adding 0 turns −0 into 0
