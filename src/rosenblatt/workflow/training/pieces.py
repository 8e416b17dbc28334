"""The labelled rows to train on, in pieces. In memory, on disk or on a cluster, they are used in one way."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, quoted
from rosenblatt.scale.stores import Loaded, Store
from rosenblatt.tables import limits
from rosenblatt.tables.encode.histograms import Histogram, PieceSample, histograms_of, joined_samples
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.infer.labelled import Labelled
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.read import sizing
from rosenblatt.tables.schema import Schema
from rosenblatt.training.blocks import Block
from rosenblatt.training.progress import Callback, Progress
from rosenblatt.training.sources import Result, Source

MOST_PRINTS = 20_000


@dataclass(frozen=True, eq=False)
class Prints:
    """The `lowest` of the rows' fingerprints: a sample that has all the copies of each of its rows."""

    lowest: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    limit: int = 2**63
    """The sample has every fingerprint below this."""
    checksum: int = 0
    """Changes with any row's features, and with their order."""

    @classmethod
    def of(cls, rows: Rows) -> "Prints":
        prints = rows.fingerprints()
        return cls() + cls(prints, checksum=zlib.crc32(np.ascontiguousarray(prints).data))

    def __add__(self, other: "Prints") -> "Prints":
        both, limit = np.concatenate([self.lowest, other.lowest]), min(self.limit, other.limit)
        if len(both) > MOST_PRINTS:
            limit = min(limit, int(np.partition(both, MOST_PRINTS)[MOST_PRINTS]))
        return Prints(both[both < limit], limit, hash((self.checksum, other.checksum)))


@dataclass(frozen=True, eq=False)
class TableGuess:
    """What was learned from a table, or from a sample of a large one, without its rows."""

    source: str
    schema: Schema
    text_labels: bool
    unlabelled: int
    notices: tuple[str, ...]

    @staticmethod
    def of(table: Labelled) -> "TableGuess":
        return TableGuess(table.source, table.schema, table.text_labels, table.unlabelled, table.notices)


@dataclass(frozen=True, eq=False)
class LabelledPieces(TableGuess):
    store: Store
    to_rows: Callable[[Any], Rows]
    """Gives the typed rows of a stored piece."""
    report: Callback
    text_bytes: Counter[str]
    statistics: Statistics
    label_counts: dict[int, Counter[str]]
    """For each piece that has labelled rows."""
    prints: Prints
    usual: dict[str, Histogram]

    @classmethod
    def counted(
        cls,
        guess: TableGuess,
        store: Store,
        numbers: Sequence[int],
        to_rows: Callable[[Any], Rows],
        report: Callback,
        text_bytes: Counter[str],
    ) -> Self:
        """Count what the columns hold in every row of these pieces."""
        schema, label_counts, samples = guess.schema, {}, []
        statistics, prints = Statistics.of_nothing(schema), Prints()
        is_whole = isinstance(store, Loaded) and len(numbers) == 1
        count = partial(_count, schema, text_bytes, len(numbers), is_whole)
        counts = store.map(partial(_on_rows, count, to_rows), numbers)
        for number, (own, own_prints, sample) in zip(
            numbers, _reported(counts, len(numbers), "counting", report), strict=True
        ):
            statistics, prints = statistics + own, prints + own_prints
            samples.append(sample)
            if own.rows:
                label_counts[number] = own.labels
            if len(statistics.labels) > limits.MAX_CLASSES:
                raise InputError(
                    f"{guess.source}: the target {quoted(schema.target.name)} has more than "
                    f"{limits.MAX_CLASSES:,} different values, the limit for classes. Check ",
                    Setting("target"),
                    ".",
                )
        usual = histograms_of(joined_samples(samples), schema)
        return cls(
            **vars(guess),
            store=store,
            to_rows=to_rows,
            report=report,
            text_bytes=text_bytes,
            statistics=statistics,
            label_counts=label_counts,
            prints=prints,
            usual={
                own.name: replace(usual[own.name], gap_share=1 - own.present / statistics.rows)
                for own in statistics.columns
            },
        )

    @classmethod
    def in_memory(cls, table: Labelled) -> Self:
        sizes = sizing.text_bytes(table.rows.values)
        pieces = list(map(table.rows.take, sizing.even_runs(table.rows.values.width, len(table.rows), sizes)))
        return cls.counted(
            TableGuess.of(table),
            Loaded(pieces),
            range(len(pieces)),
            lambda own: own,
            lambda _: None,
            sizes,
        )

    def map(self, function: Callable[[int, Rows], Result], stage: str) -> Iterator[Result]:
        """Apply a function to each piece's number and rows, where the piece is."""
        results = self.store.map(partial(_on_rows, function, self.to_rows), list(self.label_counts))
        return _reported(results, len(self.label_counts), stage, self.report)

    def combine(
        self, part: Callable[[Rows], Any], whole: Callable[[list[Any]], Result], stage: str
    ) -> Result:
        """Apply `whole` to a `part` of each piece's rows. On a cluster, the parts stay there."""
        self.report(Progress(stage=stage))
        return self.store.combine(list(self.label_counts), partial(_of_rows, part, self.to_rows), whole)

    def encoded(
        self, encode: Callable[[int, Rows], Block], seed: int, mix: bool, is_last_pass: bool
    ) -> AbstractContextManager[Source]:
        self.report(Progress(stage="encoding the rows"))
        on_piece = partial(_on_rows, encode, self.to_rows)
        return self.store.source(on_piece, list(self.label_counts), seed, mix, is_last_pass)


def _count(
    schema: Schema, text_bytes: Counter[str], n_pieces: int, is_whole: bool, number: int, rows: Rows
) -> tuple[Statistics, Prints, PieceSample]:
    sample = PieceSample.of(rows.values, schema, n_pieces, is_whole)
    return Statistics.of(rows, schema, text_bytes), Prints.of(rows), sample


def _on_rows(
    function: Callable[[int, Rows], Result], to_rows: Callable[[Any], Rows], number: int, piece: Any
) -> Result:
    return function(number, to_rows(piece))


def _of_rows(function: Callable[[Rows], Result], to_rows: Callable[[Any], Rows], piece: Any) -> Result:
    return function(to_rows(piece))


def _reported(results: Iterator[Result], total: int, stage: str, report: Callback) -> Iterator[Result]:
    for done, result in enumerate(results, 1):
        report(Progress(stage=f"{stage}, {done / total:.0%} done"))
        yield result
