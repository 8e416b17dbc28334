"""The order in which an epoch visits the rows."""

from collections.abc import Iterator

import numpy as np

from rosenblatt.kernels.shuffle import fill_orders


class RowOrder:
    """File order if `seed` is None, or else a permutation fixed by the seed and the epoch's number."""

    def __init__(self, n_rows: int, seed: int | None) -> None:
        self.n_rows, self.seed = n_rows, seed
        self._orders = np.arange(n_rows, dtype=np.uint32)[None]

    def epochs(self, first: int, count: int) -> np.ndarray:
        """A row per epoch, or one row that serves them all. The next call overwrites it."""
        if self.seed is not None:
            if len(self._orders) != count:
                self._orders = np.empty((count, self.n_rows), np.uint32)
            fill_orders(self._orders, self.seed, first)
        return self._orders

    def epoch(self, number: int) -> np.ndarray:
        return self.epochs(number, 1)[0]


def shuffled_runs(n_rows: int, length: int, seed: int | None, epoch: int) -> np.ndarray:
    """An epoch's order, in which runs of `length` neighbouring rows stay together."""
    runs = RowOrder(-(-n_rows // length), seed).epoch(epoch)
    if length == 1:
        return runs
    rows = (runs[:, None] * np.uint32(length) + np.arange(length, dtype=np.uint32)).ravel()
    return rows[rows < n_rows]


class RunOrder:
    """For a matrix too large for the processor's cache, whose rows are fetched `at_once` at a time.

    Memory is far faster to read in runs, so it shuffles runs of neighbouring rows. Each fetch holds `RUNS` of
    them, and its rows are shuffled again for their visits. So even a sorted table is well mixed.
    With `among`, the rows are those of the matrix that have these numbers.
    """

    RUNS = 512

    def __init__(self, n_rows: int, seed: int | None, at_once: int, among: np.ndarray | None = None) -> None:
        self.n_rows, self.seed, self._among = n_rows, seed, among
        self._length = max(at_once // self.RUNS, 1)
        self._at_once = at_once // self._length * self._length
        self._runs = RowOrder(-(-n_rows // self._length), seed)

    def fetches(self, epoch: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows of each fetch, and the order in which to visit them, as positions among those rows."""
        firsts = self._runs.epoch(epoch) * np.uint32(self._length)
        offsets, n_runs = np.arange(self._length, dtype=np.uint32), self._at_once // self._length
        in_turn = RowOrder(self._at_once, self.seed).epoch(epoch)
        for start in range(0, len(firsts), n_runs):
            rows = (firsts[start : start + n_runs, None] + offsets).ravel()
            visits = in_turn
            # The last fetch may be short, and so may the last run.
            if len(rows) < self._at_once or rows.max() >= self.n_rows:
                rows = rows[rows < self.n_rows]
                visits = in_turn[in_turn < len(rows)]
            yield rows if self._among is None else self._among.take(rows), visits

    def epoch(self, number: int) -> np.ndarray:
        return np.concatenate([rows[visits] for rows, visits in self.fetches(number)])
