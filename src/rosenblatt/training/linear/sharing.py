"""Two ways for threads to share an epoch of the classic rule. Neither changes a weight or a count.

Each class learns against the rest by itself, so a thread can take some of the classes. With few classes, a
second thread helps to fetch shuffled rows, as `kernels/relay.py` describes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rosenblatt.kernels.base.rows import Csr, Examples
from rosenblatt.kernels.classic import ClassicState, run_epoch
from rosenblatt.kernels.relay import Relay, run_blocks
from rosenblatt.matrices import aligned
from rosenblatt.threads import side_by_side

LEAST_CLASSES = 2  # for a thread: a lone problem would pass for that of two classes
LEAST_SHARE_OF_A_CALL = 1 / 8  # less work than this does not repay starting a thread
LEAST_BYTES_FETCHED = 32 * 2**20  # fewer stay in the processor's cache
LEAST_ROW_BYTES = 192  # a shorter row takes no longer to fetch than to learn from
# A turn's blocks have to stay in their core's own cache, and so do the addresses of their pages.
BYTES_IN_A_BLOCK, MOST_ROWS_IN_A_BLOCK = 125_000, 512
PAGE, MOST_BYTES_MOVED = 4096, 2**20
_ARRAYS = ("weights", "biases", "steps", "products")


def sweep(
    state: ClassicState, examples: Examples, order: np.ndarray, at_once: int, n_threads: int
) -> np.ndarray | None:
    """Visit the rows in `order`, and return the mistakes and the updates. None if threads would not pay."""
    if len(order) < LEAST_SHARE_OF_A_CALL * at_once:
        return None
    if (n_shares := min(n_threads, len(state.biases) // LEAST_CLASSES)) > 1:
        return _by_class(state, examples, order, at_once * n_shares, n_shares)
    rows = examples.rows
    n_bytes = sum(array.nbytes for array in rows) if isinstance(rows, Csr) else rows.nbytes
    is_shuffled = (np.diff(order[:16]) != 1).any()
    if not (is_shuffled and n_bytes >= max(LEAST_BYTES_FETCHED, LEAST_ROW_BYTES * len(examples.labels))):
        return None
    size = min(BYTES_IN_A_BLOCK * len(examples.labels) // n_bytes + 1, MOST_ROWS_IN_A_BLOCK)
    return _in_relay(state, examples, order, at_once, size)


def _by_class(
    state: ClassicState, examples: Examples, order: np.ndarray, at_once: int, n_threads: int
) -> np.ndarray:
    cuts = [len(state.biases) * thread // n_threads for thread in range(n_threads + 1)]
    wrong = np.zeros((n_threads, len(examples.labels)), bool)

    def learn(thread: int) -> Iterator[int]:
        room = np.empty(at_once, np.uint32)
        with _borrowed(state, slice(cuts[thread], cuts[thread + 1])) as own:
            for start in range(0, len(order), at_once):
                rows = order[start : start + at_once]
                _, mistakes, updates = run_epoch(examples, own, rows, at_once, room)
                wrong[thread, room[:mistakes]] = True
                yield updates

    updates = side_by_side(learn, n_threads)
    return np.array([np.count_nonzero(wrong.any(axis=0)), np.sum(updates)])


def _in_relay(
    state: ClassicState, examples: Examples, order: np.ndarray, at_once: int, size: int
) -> np.ndarray:
    n_blocks, step = -(-len(order) // size), at_once // size + 1
    relay = Relay(order, np.empty((n_blocks, size), np.uint32), np.full(n_blocks, -1, np.int64))
    copies: dict[str, Any] = {name: aligned(getattr(state, name)) for name in _ARRAYS}
    states = state, state._replace(**copies)

    def learn(thread: int) -> Iterator[tuple[int, int]]:
        with _borrowed(states[thread], slice(0, None)) as own:
            for first in range(0, n_blocks, step):
                yield run_blocks(examples, own, relay, thread, first, min(first + step, n_blocks))

    return np.sum(side_by_side(learn, 2)[0], axis=0)


@contextmanager
def _borrowed(state: ClassicState, problems: slice) -> Iterator[ClassicState]:
    """The state of some problems, for one thread. Small arrays move to pages of their own meanwhile.

    Otherwise another core, reading ahead of its own arrays, would keep taking their cache lines away.
    """
    arrays: dict[str, Any] = {name: getattr(state, name)[problems] for name in _ARRAYS}
    moved: dict[str, Any] = {
        name: aligned(array, PAGE) for name, array in arrays.items() if array.nbytes <= MOST_BYTES_MOVED
    }
    yield state._replace(**arrays | moved, first_class=problems.start)
    for name, array in moved.items():
        arrays[name][:] = array
