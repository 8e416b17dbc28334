"""Apply the splitter to a table, in a way that needs only one piece of its rows at a time."""

import copy
import operator
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy import sparse

from rosenblatt.errors import InputError
from rosenblatt.scale.shuffling import joined
from rosenblatt.scale.stores import Loaded
from rosenblatt.tables.encode.encoding import Encoding
from rosenblatt.tables.encode.labels import Labels
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.training.blocks import Block
from rosenblatt.training.sources import Result, Source
from rosenblatt.training.validation.copies import are_common
from rosenblatt.training.validation.splitting import (
    FEWEST_ROWS,
    Splitter,
    choose_groups,
    mark_held,
    scrambled,
)
from rosenblatt.workflow.training.pieces import LabelledPieces

BUNDLES = 2**16
"""Groups are hashed into this many bundles, which are held out whole, so that any number of them fits."""
MOST_COUNTED_ROWS = 2**22
Side = Literal["all", "kept", "held"]
Bands = tuple[float, ...]
Together = Literal["groups", "copies"]
Marks = tuple[np.ndarray, np.ndarray]
"""For the kept rows of a piece, and for the held ones."""
Marker = Callable[[int, Rows, np.ndarray], Marks]
"""It is given a piece's number, rows and class numbers."""
Sample = list[tuple[Rows, np.ndarray]]
"""Rows of some pieces, with their class numbers."""


def holdout_quotas(counts: np.ndarray, share: float) -> np.ndarray:
    """`share` of each class, always leaving it a row to train on. A tiny table has no holdout."""
    return np.minimum(np.round(share * counts).astype(np.int64), (counts - 1).clip(0)) * (
        counts.sum() >= FEWEST_ROWS
    )


class Split:
    """The labelled rows: all of them, the ones kept for training, or the ones held out.

    `together` says which rows stay on one side. Without it, a table with times holds out the latest.
    A numeric target's values stand in for the class numbers, and its quarters keep their shares.
    """

    def __init__(
        self, labelled: LabelledPieces, labels: Labels, share: float, seed: int, together: Together | None
    ) -> None:
        self.labelled, self.labels, self.seed, self.together = labelled, labels, seed, together
        target = labelled.schema.target
        strata = Labels(tuple(map(str, range(len(target.bands) + 1)))) if labels.is_numeric else labels
        earlier, counts = {}, np.zeros(len(strata.names), np.int64)
        for piece, found in labelled.label_counts.items():
            earlier[piece] = counts.copy()
            np.add.at(counts, strata.codes(pl.Series(list(found), dtype=pl.String)), list(found.values()))
        quotas = holdout_quotas(counts, share)
        self._mark_by(partial(_by_quota, target.bands, earlier, counts, quotas, seed))
        self.class_counts, self.n_held = counts, int(quotas.sum())
        if together and self.n_held:
            count = partial(_count_bundles, target.bands, together, len(counts))
            pieces = self.map("all", count, f"counting the {together}")
            by_bundle = reduce(operator.add, (piece.tocsr() for piece in pieces))
            held = choose_groups(by_bundle, share, seed)
            self._mark_by(partial(_by_bundle, together, held))
            self.n_held = int(by_bundle[held].sum())
        elif labelled.schema.time is not None and self.n_held:
            latest = self.splitter().holdout(share, seed)
            self._mark(kept=~latest, held=latest)

    def _mark_by(self, marker: Marker) -> None:
        self._marking = _Marking(self.labels, marker, isinstance(self.labelled.store, Loaded))

    def splitter(self) -> Splitter:
        """For all the rows, in the order of the pieces. This takes a few numbers for each, in memory."""
        gather = partial(_splitting_numbers, self.labelled.schema.target.bands, self.together)
        pieces = self.map("all", gather, "gathering the labels")
        labels, bundles, times = (
            None if own[0] is None else np.concatenate(own) for own in zip(*pieces, strict=True)
        )
        assert labels is not None
        return Splitter(
            labels, None if bundles is None else np.unique(bundles, return_inverse=True)[1], times
        )

    def by_marks(self, kept: np.ndarray, held: np.ndarray) -> Self:
        """Another split of the same rows, which are marked in the order of the pieces."""
        split = copy.copy(self)
        split._mark(kept, held)
        return split

    def _mark(self, kept: np.ndarray, held: np.ndarray) -> None:
        sizes = self.labelled.label_counts
        ends = np.cumsum([found.total() for found in sizes.values()])[:-1]
        marks = zip(np.split(kept, ends), np.split(held, ends), strict=True)
        self._mark_by(partial(_by_marks, dict(zip(sizes, marks, strict=True))))
        self.n_held = int(held.sum())
        classes = self.map_marked("kept", _classes_among, "counting the classes")
        if self.n_held and not self.labels.is_numeric and len(set().union(*classes)) < 2:
            raise InputError(
                f"{self.labelled.source}: the rows that are left to train on, once the latest ones or a fold "
                "are held out, have only one class. Hold out fewer, or split them another way."
            )

    def map(self, side: Side, function: Callable[[Rows, np.ndarray], Result], stage: str) -> Iterator[Result]:
        """Apply a function to each piece's rows and their class numbers."""
        return self.map_marked(side, partial(_on_marked, function), stage)

    def map_marked(
        self, side: Side, function: Callable[[Rows, np.ndarray, np.ndarray], Result], stage: str
    ) -> Iterator[Result]:
        """The function gets all of a piece's rows, and marks for those on the side. This spares a copy."""
        return self.labelled.map(partial(self._marking.apply, side, function), stage)

    def total(self, side: Side, function: Callable[[Rows, np.ndarray], Result], stage: str) -> Result:
        return reduce(operator.add, self.map(side, function, stage))

    def independence(self) -> float:
        """What a held-out row is worth, at the least: those that stay together may be wholly alike."""
        if self.together is None:
            return 1.0
        sample = partial(_sampled_sets, self.together, self.n_held // MOST_COUNTED_ROWS + 1)
        sizes = np.unique(np.concatenate(list(self.map("held", sample, "counting"))), return_counts=True)[1]
        return float(sizes.sum() / np.square(sizes).sum()) if len(sizes) else 1 / MOST_COUNTED_ROWS

    def sample(self, side: Literal["kept", "held"], n_rows: int) -> Sample:
        """About this many rows, drawn at random."""
        share = n_rows / (self.n_held if side == "held" else self.labelled.statistics.rows - self.n_held)
        pieces = self.map_marked(side, partial(_sample, share, self.seed), "sampling")
        return [(rows, codes) for rows, codes in pieces if len(codes)]

    def encoded(
        self, side: Literal["all", "kept"], encoding: Encoding, mix: bool, is_last_pass: bool = False
    ) -> AbstractContextManager[Source]:
        """The blocks of all the rows have marks for those that are `held`."""
        encode = partial(as_block, encoding)
        if side == "all":
            on_piece = partial(self._marking.apply, "held", encode)
        else:
            on_piece = partial(self._marking.apply, side, partial(_on_marked, encode))
        return self.labelled.encoded(on_piece, self.seed, mix, is_last_pass)


def as_block(encoding: Encoding, rows: Rows, codes: np.ndarray, held: np.ndarray | None = None) -> Block:
    """With the groups or the times, so that a model's own validation rows follow them too."""
    groups = None if rows.groups is None else _groups(rows)
    times = None if rows.times is None else rows.times.astype(np.float64, copy=False)
    return Block(encoding.encode(rows), for_kernels(codes), rows.weights, None, held, groups, times)


def for_kernels(codes: np.ndarray) -> np.ndarray:
    return codes if codes.dtype.kind == "f" else codes.astype(np.int32)


def as_one_block(encoding: Encoding, sample: Sample) -> Block:
    return joined(*(as_block(encoding, rows, codes) for rows, codes in sample))


def _groups(rows: Rows) -> np.ndarray:
    """A row with no group stands alone."""
    assert rows.groups is not None
    return np.where(rows.groups < 0, -1 - rows.lines.astype(np.int64), rows.groups)


def _bundles(together: Together, rows: Rows) -> np.ndarray:
    if together == "groups":
        return scrambled(_groups(rows), 0) % BUNDLES
    prints = rows.fingerprints()
    return scrambled(np.where(are_common(prints), rows.lines.astype(np.uint64), prints), 0) % BUNDLES


def _strata(bands: Bands, codes: np.ndarray) -> np.ndarray:
    return np.searchsorted(bands, codes) if codes.dtype.kind == "f" else codes


def _count_bundles(
    bands: Bands, together: Together, n_classes: int, rows: Rows, codes: np.ndarray
) -> sparse.coo_matrix:
    cells = (_bundles(together, rows), _strata(bands, codes))
    counts = sparse.coo_matrix((np.ones(len(rows), np.int64), cells), shape=(BUNDLES, n_classes))
    counts.sum_duplicates()
    return counts


def _splitting_numbers(
    bands: Bands, together: Together | None, rows: Rows, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    return _strata(bands, codes).astype(np.int16), together and _bundles(together, rows), rows.times


def _by_quota(
    bands: Bands,
    earlier: dict[int, np.ndarray],
    counts: np.ndarray,
    quotas: np.ndarray,
    seed: int,
    piece: int,
    rows: Rows,
    codes: np.ndarray,
) -> Marks:
    return ~(held := mark_held(_strata(bands, codes), earlier[piece], counts, quotas, seed)), held


def _by_bundle(together: Together, chosen: np.ndarray, piece: int, rows: Rows, codes: np.ndarray) -> Marks:
    return ~(held := chosen[_bundles(together, rows)]), held


def _by_marks(marks: dict[int, Marks], piece: int, rows: Rows, codes: np.ndarray) -> Marks:
    return marks[piece]


@dataclass(frozen=True, eq=False)
class _Marking:
    """Finds the class numbers and the marks of a piece. If the rows are in memory, it `remembers` them."""

    labels: Labels
    marker: Marker
    remembers: bool
    _known: dict[tuple[str, int], Any] = field(default_factory=dict)

    def apply(
        self, side: Side, function: Callable[[Rows, np.ndarray, np.ndarray], Result], piece: int, rows: Rows
    ) -> Result:
        codes = self._once(("codes", piece), self.labels.codes, rows.labels)
        if side == "all":
            return function(rows, codes, np.ones(len(rows), bool))
        kept, held = self._once(("marks", piece), self.marker, piece, rows, codes)
        return function(rows, codes, held if side == "held" else kept)

    def _once(self, key: tuple[str, int], find: Callable[..., Any], *arguments: Any) -> Any:
        found = self._known[key] if key in self._known else find(*arguments)
        return self._known.setdefault(key, found) if self.remembers else found


def _on_marked(
    function: Callable[[Rows, np.ndarray], Result], rows: Rows, codes: np.ndarray, marks: np.ndarray
) -> Result:
    return function(rows, codes) if marks.all() else function(rows.take(marks), codes[marks])


def _sampled_sets(together: Together, one_in: int, rows: Rows, codes: np.ndarray) -> np.ndarray:
    """For the rows of some of the sets that stay together, the numbers of those sets."""
    sets = scrambled(_groups(rows) if together == "groups" else rows.fingerprints(), 1)
    return sets[sets % one_in == 0]


def _classes_among(rows: Rows, codes: np.ndarray, marks: np.ndarray) -> set[int]:
    return set(np.unique(codes[marks]).tolist())


def _sample(
    share: float, seed: int, rows: Rows, codes: np.ndarray, marks: np.ndarray
) -> tuple[Rows, np.ndarray]:
    places = np.flatnonzero(marks)
    random = np.random.default_rng([seed, *rows.lines[places[:1]].tolist()])
    chosen = places[random.random(len(places)) < share]
    return rows.take(chosen), codes[chosen]
