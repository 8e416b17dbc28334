"""The one splitter: every held-out or validation row comes from here.

A model is judged on rows like those that it will meet. So rows with times are judged on the latest. Otherwise
a group, such as a patient's visits or the copies of one row, stays on one side, and classes keep their
shares.

`Splitter` takes all the rows' numbers at once. The functions under it also serve rows that come in pieces.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rosenblatt.training.blocks import Block
from rosenblatt.training.validation.agreement import strata
from rosenblatt.training.validation.copies import find_copies

FEWEST_ROWS = 20  # fewer are too few to judge by, and may be a truth table, which is there to be memorised
VALIDATION_FOLDS = 5


class Fold(NamedTuple):
    """The numbers (uint32) of the rows to fit, and of those to judge that fit by."""

    kept: np.ndarray
    held: np.ndarray


@dataclass(frozen=True, eq=False)
class Splitter:
    """Each row's class (see `strata`) and, if they matter, its group (from 0, with no gaps) or its time."""

    labels: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    @classmethod
    def of(cls, block: Block) -> Self:
        """Where the rows come with neither groups nor times, the copies of a row are a group."""
        if block.groups is not None:
            return cls(strata(block.labels), np.unique(block.groups, return_inverse=True)[1])
        return cls(strata(block.labels), find_copies(block) if block.times is None else None, block.times)

    def take(self, rows: np.ndarray) -> "Splitter":
        groups = None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        return Splitter(self.labels[rows], groups, None if self.times is None else self.times[rows])

    def around(self, held: np.ndarray) -> Fold:
        """A fold for rows that were held out of a sample. Nor are their groups or their times kept."""
        kept = np.ones(len(self.labels), bool)
        kept[held] = False
        if self.groups is not None:
            kept &= ~np.isin(self.groups, self.groups[held])
        if self.times is not None:
            kept &= self.times < self.times[held].min()
        return Fold(np.flatnonzero(kept).astype(np.uint32), held)

    def n_independent(self, weights: np.ndarray | None = None) -> float:
        """Kish's effective sample size, in which a group counts as one row with the weight of all its own."""
        weights = np.ones(len(self.labels)) if weights is None else weights / (weights.max() or 1)
        weights = weights if self.groups is None else np.bincount(self.groups, weights)
        return float(weights.sum() ** 2 / (np.square(weights).sum() or 1))

    def holdout(self, share: float, seed: int) -> np.ndarray:
        """Marks for about this share of the rows."""
        if self.times is not None:
            return time_spans(self.times, np.array([1 - share])) > 0
        if self.groups is not None:
            counts = sparse.csr_matrix((np.ones(len(self.labels), np.int64), (self.groups, self.labels)))
            return choose_groups(counts, share, seed)[self.groups]
        counts = np.bincount(self.labels)
        return mark_held(self.labels, 0 * counts, counts, (share * counts).astype(np.int64), seed)

    def folds(self, n_folds: int, seed: int) -> np.ndarray:
        """Each row's fold. In order of time, the earliest rows have -1: they are only ever trained on."""
        if self.times is not None:
            return time_spans(self.times, np.arange(1, n_folds + 1) / (n_folds + 1)) - 1
        groups = np.arange(len(self.labels)) if self.groups is None else self.groups
        classes = np.empty(groups.max() + 1, np.min_scalar_type(self.labels.max()))
        classes[groups] = self.labels  # a group goes with the class of one of its rows
        order = np.random.default_rng(seed).permutation(len(classes))
        folds = np.empty(len(classes), np.int32)
        folds[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % n_folds
        return folds[groups]

    def validation(self, enough: int, seed: int, most_folds: int = VALIDATION_FOLDS) -> list[Fold]:
        """As many folds as hold `enough` independent rows together, or none if the rows are too few.

        The last rows of a class are never held: no model could get them right, so they would look like noise.
        """
        totals = np.bincount(self.labels)
        if totals[totals > 1].sum() < FEWEST_ROWS:
            return []
        if self.times is None:
            folds = self.folds(VALIDATION_FOLDS, seed)
            wanted = min(math.ceil(enough * VALIDATION_FOLDS / self.n_independent() - 0.5), VALIDATION_FOLDS)
            marks = [folds == fold for fold in range(max(min(wanted, most_folds), 1))]
        else:
            marks = [self.holdout(1 / VALIDATION_FOLDS, seed)]
        found = []
        for held in marks:
            last = held & (np.bincount(self.labels[held], minlength=len(totals)) == totals)[self.labels]
            held &= ~(last if self.groups is None else np.isin(self.groups, self.groups[last]))
            if held.any():
                found.append(Fold(*(np.flatnonzero(side).astype(np.uint32) for side in (~held, held))))
        return found


def choose_groups(counts: sparse.csr_matrix, share: float, seed: int) -> np.ndarray:
    """Which groups to hold out, given each one's rows by class: near `share` of each, and never all of one.

    A group goes with its commonest class. What one class falls short by, or over, the next makes up.
    """
    sizes, left = (np.asarray(counts.sum(axis=axis)).ravel() for axis in (1, 0))
    held = np.zeros(len(sizes), bool)
    if not share:
        return held

    def hold(group: int) -> bool:
        entries = slice(counts.indptr[group], counts.indptr[group + 1])
        classes, rows = counts.indices[entries], counts.data[entries]
        if (left[classes] > rows).all():
            left[classes] -= rows
            held[group] = True
        return bool(held[group])

    filled = np.flatnonzero(sizes)
    filled = filled[np.argsort(scrambled(filled, seed))]
    commonest = np.asarray(counts[filled].argmax(axis=1)).ravel()
    wanted = 0.0
    for code in np.unique(commonest):
        groups = filled[commonest == code]
        wanted += share * sizes[groups].sum()
        for group, size in zip(groups.tolist(), sizes[groups].tolist(), strict=True):
            if size <= wanted and hold(group):
                wanted -= size
        if len(rest := groups[~held[groups]]):
            smallest = rest[sizes[rest].argmin()]
            if sizes[smallest] < 2 * wanted and hold(smallest):
                wanted -= sizes[smallest]
    for group in filled[np.argsort(sizes[filled], kind="stable")]:
        if held.any() or hold(group):
            break
    return held


def time_spans(times: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How many of these shares of the rows lie before each one. Rows of the same time stay together."""
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) == 1:
        return np.zeros(len(times), np.int32)
    before = np.cumsum(counts)[:-1] / len(times)
    cuts = [distinct[1 + np.abs(before - share).argmin()] for share in shares]
    return np.searchsorted(cuts, times, side="right").astype(np.int32)


def mark_held(
    codes: np.ndarray, earlier: np.ndarray, counts: np.ndarray, quotas: np.ndarray, seed: int
) -> np.ndarray:
    """Cut each class, in file order, into as many equal runs as its quota, and draw one row from each run.

    `earlier` counts each class's rows in the pieces before this one.
    """
    if not quotas.any():
        return np.zeros(len(codes), bool)
    here = np.bincount(codes, minlength=len(counts))
    # Only the runs that reach into this piece are looked at, and of each only the row that is drawn.
    first, last = (rank * quotas // np.maximum(counts, 1) for rank in (earlier, earlier + here - 1))
    n_runs = (last - first + 1) * ((quotas > 0) & (here > 0))
    code = np.repeat(np.arange(len(counts)), n_runs)
    run = np.arange(len(code)) + (first - (n_runs.cumsum() - n_runs))[code]
    total, quota = counts[code], quotas[code]
    start, stop = -(-run * total // quota), -(-(run + 1) * total // quota)
    ranks = start + scrambled(run * len(counts) + code, seed) % (stop - start) - earlier[code]
    places = (ranks + (here.cumsum() - here)[code])[(ranks >= 0) & (ranks < here[code])]
    held = np.zeros(len(codes), bool)
    held[np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")[places]] = True
    return held


def scrambled(numbers: np.ndarray, seed: int) -> np.ndarray:
    """A random-looking, non-negative function of each number and the seed."""
    bits = numbers.astype(np.uint64)
    for odd in np.random.SeedSequence(seed).generate_state(3, np.uint64) | np.uint64(1):
        bits = (bits + odd) * odd
        bits ^= bits >> np.uint64(32)
    return (bits >> np.uint64(1)).astype(np.int64)
