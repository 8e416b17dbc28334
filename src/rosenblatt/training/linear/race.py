"""Run many starts of the classic rule side by side, and judge where they end.

`Weights` here have one more axis in front, with an entry per start.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from rosenblatt.kernels.race import LANES, Race, run_epochs
from rosenblatt.matrices import aligned, rows_per_call
from rosenblatt.predictors.line import Weights
from rosenblatt.training.blocks import Block
from rosenblatt.training.order import RowOrder

# A thread takes as many starts as fit in this much cache, which also bounds the memory for wide rows.
BYTES_PER_THREAD = 256 * 2**10
_SCORES_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class Runner:
    """The scaled rows, and the settings that all starts share."""

    block: Block
    step: float
    max_iter: int
    seed: int | None  # of the shuffle
    n_threads: int

    def groups(self, n_starts: int, n_problems: int) -> Iterator[range]:
        """Split the starts into the groups that run together."""
        lanes_bytes = n_problems * (self.block.matrix.shape[1] + 1) * LANES * 8
        size = max(BYTES_PER_THREAD // lanes_bytes, 1) * self.n_threads * LANES
        return (range(first, min(first + size, n_starts)) for first in range(0, n_starts, size))

    def run(self, initial: Weights, report: Callable[[int, int], object]) -> tuple[Weights, np.ndarray]:
        """Return the final weights, and (mistakes, updates) by start and epoch.

        A start that has had a clean epoch no longer changes, so it can run on until the others finish.
        `report` gets the number of epochs so far and the fewest mistakes in the latest.
        """
        n_starts, n_problems, _ = initial.coef.shape
        weights = _into_lanes(initial)
        shares = np.array_split(weights, min(self.n_threads, len(weights)))
        races = [Race(share, self.step) for share in shares]
        examples, order = self.block.examples(), RowOrder(len(self.block), self.seed)
        at_once = rows_per_call(self.block.matrix, n_problems * len(shares[0]))
        stretches: list[np.ndarray] = []
        done = 0
        with ThreadPoolExecutor(len(shares)) as pool:
            map_threads = pool.map if len(shares) > 1 else map
            while done < self.max_iter and (not stretches or stretches[-1][:, -1].any()):
                n_epochs = min(max(at_once // len(self.block), 1), self.max_iter - done, 1000)
                orders = order.epochs(done, n_epochs)
                counts = [np.zeros((n_epochs, len(share), 2, LANES)) for share in shares]
                for start in range(0, len(self.block), at_once):
                    rows = orders[:, start : start + at_once]
                    list(map_threads(run_epochs, repeat(examples), races, repeat(rows), counts))
                by_start = np.concatenate(counts, axis=1).transpose(1, 3, 0, 2).reshape(-1, n_epochs, 2)
                stretches.append(by_start[:n_starts].astype(np.int64))
                done += n_epochs
                report(done, int(stretches[-1][:, -1, 0].min()))
        return _out_of_lanes(weights, n_starts).require_finite(), np.concatenate(stretches, axis=1)


def judge(block: Block, weights: Weights, n_threads: int) -> tuple[np.ndarray, np.ndarray]:
    """Each start's accuracy, and the least lead of a row's true class. Scores are summed as in `predict`."""
    n_starts, n_problems, n_features = weights.coef.shape
    stacked = Weights(weights.coef.reshape(n_starts * n_problems, n_features), weights.intercept.ravel())
    at_once = max(_SCORES_AT_ONCE // len(stacked.intercept), 1)

    def judge_rows(start: int) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(start, start + at_once)
        labels = block.labels[rows]
        scores = stacked.scores(block.matrix[rows]).reshape(len(labels), n_starts, n_problems)
        if n_problems == 1:
            right = (scores[..., 0] > 0) == (labels == 1)[:, None]
            leads = scores[..., 0] * (2.0 * labels - 1)[:, None]
        else:
            right = scores.argmax(axis=2) == labels[:, None]
            own = np.arange(len(labels)), slice(None), labels
            leads = scores[own]
            scores[own] = -np.inf
            leads -= scores.max(axis=2)
        # Summed row by row, so that starts that get the same rows right tie exactly.
        weighted = right if block.weights is None else right * block.weights[rows, None]
        return weighted.sum(axis=0), leads.min(axis=0)

    with ThreadPoolExecutor(n_threads) as pool:
        map_threads = pool.map if n_threads > 1 else map
        right, leads = zip(*map_threads(judge_rows, range(0, len(block), at_once)), strict=True)
    total = len(block) if block.weights is None else block.weights.sum()
    return (np.sum(right, axis=0) / total).round(12), np.min(leads, axis=0)


def _into_lanes(weights: Weights) -> np.ndarray:
    """Spare lanes repeat the first starts."""
    joined = np.concatenate([weights.coef, weights.intercept[..., None]], axis=2)
    padded = np.resize(joined, (math.ceil(len(joined) / LANES), LANES, *joined.shape[1:]))
    return aligned(padded.transpose(0, 2, 3, 1))


def _out_of_lanes(lanes: np.ndarray, n_starts: int) -> Weights:
    joined = lanes.transpose(0, 3, 1, 2).reshape(-1, *lanes.shape[1:3])[:n_starts]
    return Weights(np.ascontiguousarray(joined[..., :-1]), joined[..., -1].copy())
