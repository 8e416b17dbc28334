"""Rows spread over Dask workers, as a source for the epoch loop.

Training is by iterative parameter mixing (McDonald, Hall and Mann, 2010): each partition runs an epoch from
the shared weights, and the results are averaged. Every task is a pure function of its inputs, and sums are
taken in a fixed order. So the workers' number and timing do not matter, and a lost worker's tasks are redone.
"""

import copy
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise
from operator import getitem
from typing import Any

import numpy as np

from rosenblatt.scale.shuffling import cut_at, joined, shuffled
from rosenblatt.training.blocks import Block
from rosenblatt.training.order import RowOrder
from rosenblatt.training.rules import Rule
from rosenblatt.training.sources import CutsShort, Result, Source

Future = Any

MOST_SLICES = 1024  # dealing m blocks to n partitions takes m × n tasks, so more are dealt in two rounds
FAN_IN = 16
LEAST_RUNS, LONGEST_RUN = 8192, 64  # in a partition, and in rows


class OnCluster(Source):
    """Deals `blocks`, which are futures, among `n_partitions`. No row comes to the client."""

    def __init__(self, client: Any, blocks: Sequence[Future], n_partitions: int, seed: int) -> None:
        self.client = client
        firsts = accumulate(client.gather(client.map(len, blocks, pure=False))[:-1], initial=0)
        numbered = client.map(Block.numbered, blocks, list(firsts), pure=False)
        self._adopt(_deal(client, numbered, n_partitions, seed))

    def _adopt(self, partitions: list[Future]) -> None:
        facts = self.client.gather(self.client.map(_describe, partitions, pure=False))
        self.partitions = [own for own, (shape, _) in zip(partitions, facts, strict=True) if shape[0]]
        self.n_partitions, self.is_mixed = len(self.partitions), len(self.partitions) > 1
        (_, width), self.dtype = facts[0]
        self.shape = (sum(shape[0] for shape, _ in facts), width)

    def derived(self, derive: Callable[[Block], Block]) -> AbstractContextManager[Source]:
        twin, shared = copy.copy(self), [share(self.client, derive)] * self.n_partitions
        twin._adopt(self.client.map(_apply, shared, self.partitions, pure=False))
        return nullcontext(twin)

    def map(self, function: Callable[[Block], Result]) -> Iterator[Result]:
        shared = [share(self.client, function)] * self.n_partitions
        return (future.result() for future in self.client.map(_apply, shared, self.partitions, pure=False))

    def on_one(self, function: Callable[[Block], Result]) -> Result:
        return self.client.submit(function, self.partitions[0], pure=False).result()

    def hold(self, derive: Callable[[Block], Block]) -> Callable[[Callable[[Block], Result]], Result]:
        held = self.client.submit(_apply, share(self.client, derive), self.partitions[0], pure=False)
        return lambda function: self.client.submit(
            _apply, share(self.client, function), held, pure=False
        ).result()

    def epochs(self, rule: Rule, seed: int | None) -> "_MixedEpochs":
        settings = {"rule": share(self.client, rule.fork()), "seed": seed}
        prepared = self.client.map(_prepare, self.partitions, **settings, pure=False)
        return _MixedEpochs(self.client, prepared, self.shape[0], rule, seed)


@dataclass(frozen=True)
class _MixedEpochs:
    client: Any
    partitions: list[Future]
    n_rows: int
    rule: Rule
    seed: int | None

    def run(self, first_epoch: int, most: int, cuts_short: CutsShort) -> np.ndarray:
        settings = {
            "rule": share(self.client, self.rule.fork()),
            "seed": self.seed,
            "epoch": first_epoch,
        }
        parts = self.client.map(_learn, self.partitions, range(len(self.partitions)), **settings, pure=False)
        while len(parts) > 1:
            groups = [parts[first : first + FAN_IN] for first in range(0, len(parts), FAN_IN)]
            parts = [self.client.submit(_add_up, *group, pure=False) for group in groups]
        counts, *sums = parts[0].result()
        self.rule.mix(sums, self.n_rows)
        return counts[None]


def share(client: Any, value: Any) -> Future:
    """Send a value once for many tasks. Unlike scattered data, a task's result survives a worker's death."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(getitem, (value,), 0, pure=False)


def _deal(client: Any, blocks: Sequence[Future], n_partitions: int, seed: int) -> list[Future]:
    def deal(hands: Sequence[Future], shares: Sequence[int], *key: int) -> list[Future]:
        cuts = [
            client.submit(_cut, hand, shares, (seed, *key, h), pure=False) for h, hand in enumerate(hands)
        ]
        slices = [client.map(getitem, [cut] * len(shares), range(len(shares)), pure=False) for cut in cuts]
        return [client.submit(joined, *own, pure=False) for own in zip(*slices, strict=True)]

    if len(blocks) * n_partitions <= MOST_SLICES:
        return deal(blocks, [1] * n_partitions)
    size = math.ceil(math.sqrt(len(blocks)))
    shares = [len(part) for part in np.array_split(range(n_partitions), math.isqrt(n_partitions))]
    piles = [deal(blocks[first : first + size], shares, 1, first) for first in range(0, len(blocks), size)]
    return [
        partition
        for p, own in enumerate(zip(*piles, strict=True))
        for partition in deal(own, [1] * shares[p], 2, p)
    ]


def _cut(block: Block, shares: Sequence[int], seed: tuple[int, ...]) -> list[Block]:
    block = shuffled(block, seed)
    cuts = [cut_at(len(block), end / sum(shares), seed[-1]) for end in np.cumsum([0, *shares])]
    return [block.take(slice(start, stop)) for start, stop in pairwise(cuts)]


def _describe(block: Block) -> tuple[tuple[int, int], np.dtype]:
    return block.matrix.shape, block.matrix.dtype


def _apply(function: Callable[[Block], Result], block: Block) -> Result:
    return function(block)


def _run_length(block: Block, rule: Rule, seed: int | None) -> int:
    """Memory is far faster to read in runs. A rule that copies its rows can mix them once, as it does so.

    Each epoch then shuffles whole runs.
    """
    return min(len(block) // LEAST_RUNS + 1, LONGEST_RUN) if rule.gathers and seed is not None else 1


def _prepare(block: Block, rule: Rule, seed: int | None) -> Block:
    in_runs = _run_length(block, rule, seed) > 1
    return rule.prepare(block, RowOrder(len(block), seed).epoch(0) if in_runs else None)


def _learn(block: Block, number: int, rule: Rule, seed: int | None, epoch: int) -> list[np.ndarray]:
    own = rule.fork(number)
    counts = own.sweep_block(block, seed, number, epoch, _run_length(block, rule, seed))
    return [counts, *own.contribution(len(block))]


def _add_up(*parts: list[np.ndarray]) -> list[np.ndarray]:
    return [reduce(np.add, terms) for terms in zip(*parts, strict=True)]
