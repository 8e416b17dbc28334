"""Two threads run one epoch of the classic rule on shuffled rows, each with weights of its own.

A visit mostly waits for its row, and one core can wait for only so many cache lines. So the threads take
turns at blocks of the order: one fetches its next block while the other learns, and lists the wrong rows.
The right ones change nothing, so a thread keeps up with the other's block from the listed rows alone.

Both thus make every update, in order. Neither needs the other: it learns a block itself if that is late.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.kernels.base import simd
from rosenblatt.kernels.base.compiler import inlined, kernel
from rosenblatt.kernels.base.prefetch import fetch_now
from rosenblatt.kernels.base.rows import Examples
from rosenblatt.kernels.classic import ClassicState, correct, run_epoch

TURN = 4  # blocks: the other thread can keep up with the first ones while the last are being learned
PATIENCE = 300_000  # looks at a late block: a tenth of a millisecond or so


class Relay(NamedTuple):
    """What the threads share. If both learn a block, they write the same."""

    order: np.ndarray
    wrong: np.ndarray  # (blocks, rows in a block) uint32: room for each block's list
    n_wrong: np.ndarray  # (blocks,) int64: the length of the list, or −1 until it is complete


@inlined
def _wait_for(relay: Relay, block: int, looks: int) -> int:
    while looks > 0 and simd.receive(relay.n_wrong, block) < 0:
        looks -= 1
    return simd.receive(relay.n_wrong, block)


@inlined
def _keep_up(examples: Examples, rule: ClassicState, wrong: np.ndarray) -> int:
    """Make the updates of these wrong rows, and count them."""
    fetch_now(examples, wrong)
    if len(rule.biases) > 1:  # only the scores tell in which problems a row is wrong
        return run_epoch(examples, rule, wrong, len(wrong), wrong[:0])[2]
    for i in wrong:
        correct(examples, rule, i, np.intp(0), rule.steps[0, examples.labels[i]], 0)
    return len(wrong)


@kernel
def run_blocks(
    examples: Examples, rule: ClassicState, relay: Relay, thread: int, first: int, stop: int
) -> tuple[int, int]:
    """Learn from these blocks, as thread 0 or 1. Return the mistakes and the updates in all of them."""
    size, looks, mistakes, updates = relay.wrong.shape[1], PATIENCE, 0, 0
    for block in range(first, stop):
        is_others, next_turn = block // TURN % 2 != thread, block + TURN
        if is_others and block % TURN == 0 and simd.receive(relay.n_wrong, min(next_turn, stop - 1)) < 0:
            fetch_now(examples, relay.order[next_turn * size : (next_turn + TURN) * size])
        listed = _wait_for(relay, block, looks * is_others)
        if is_others:  # a thread that is late may have no core, so it gets no more patience until it is back
            looks = PATIENCE * (listed >= 0)
        if listed < 0:
            rows = relay.order[block * size : (block + 1) * size]
            _, listed, made = run_epoch(examples, rule, rows, size, relay.wrong[block])
            simd.send(relay.n_wrong, block, listed)
        else:
            made = _keep_up(examples, rule, relay.wrong[block][:listed])
        mistakes, updates = mistakes + listed, updates + made
    return mistakes, updates
