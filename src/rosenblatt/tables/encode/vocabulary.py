"""Choose the terms of a column of free text that get a weight, and find them in texts."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np
import polars as pl
import scipy

from rosenblatt.matrices import entries
from rosenblatt.tables.encode.words import (
    BLANKED,
    fragments,
    is_fragment,
    slices,
    without_contacts,
    words_and_phrases,
)
from rosenblatt.tables.parse.cells import spread

MOST_COUNTED, MOST_COUNTED_BYTES = 2**19, 2**25
SLICES_AT_ONCE = 2  # adding counts up costs as much as counting
FEWEST_ROWS = 3  # a rarer term teaches little, and may give a person away
FEWEST_GUARDED_ROWS = 100  # a smaller table has little but rare words, and keeps them
MOST_TERMS, MOST_TERM_WEIGHTS = 2**18, 2**23
# Fragments let `charged` learn from `charge`, and make a row about five times as long. That pays while
# words are scarce: in few texts, or short ones.
SCARCE_IN_ALL, SCARCE_IN_A_TEXT = 2**20, 100
MOST_WORDS_REMEMBERED = 30_000
FEWEST_TESTED_ROWS = 100  # in fewer, even a telling word would look like chance
FALSE_DISCOVERIES = 0.05  # the share of the telling terms that may be so by chance
_KEYS = ("term", "is_word", "label")
_ADDED_UP = pl.sum("rows"), pl.min("lowest"), pl.max("highest")


@dataclass(frozen=True, eq=False)
class TermCounts:
    """How many `rows` of each `label` have each word and phrase. Past `MOST_COUNTED`, the rarest are lost.

    The `lowest` and `highest` hash of their texts say which rows have a word that only one or two have.
    """

    counts: pl.DataFrame
    labels: Counter[str]
    words: int
    n_rows: int
    """Of the column, whether or not they were all counted."""

    @classmethod
    def of(cls, texts: pl.Series, labels: pl.Series | None = None, all_bytes: int = 0) -> Self:
        """With `labels`, only the terms that tell them apart will be chosen.

        If the whole column has `all_bytes` above `MOST_COUNTED_BYTES`, a sample of these rows is counted.
        """
        own = pl.repeat("", len(texts), eager=True) if labels is None else labels.fill_null("")
        n_rows, most = len(texts), len(texts) * MOST_COUNTED_BYTES // max(all_bytes, 1) + 1
        texts, own = spread(texts, most), spread(own, most).alias("label")
        parts = (cls._of_few(texts[some], own[some]) for some in slices(texts))
        total = next(parts)
        while batch := list(islice(parts, SLICES_AT_ONCE)):
            total = total._with(*batch)
        return replace(total, n_rows=n_rows)

    @classmethod
    def _of_few(cls, texts: pl.Series, labels: pl.Series) -> Self:
        found = words_and_phrases(without_contacts(texts))
        once, hashes = found.unique(), texts.hash().cast(pl.UInt32, wrap_numerical=True)
        counts = (
            once.with_columns(labels.gather(once["row"]), hash=hashes.gather(once["row"]))
            .group_by(_KEYS)
            .agg(rows=pl.len().cast(pl.Int64), lowest=pl.min("hash"), highest=pl.max("hash"))
            .filter(~pl.col("term").str.contains(BLANKED, literal=True))
        )
        label_counts = Counter(dict(labels.value_counts().iter_rows()))
        return cls(counts, label_counts, int(found["is_word"].sum()), len(texts))

    def __add__(self, other: Self) -> Self:
        return self._with(other)

    def _with(self, *others: Self) -> Self:
        parts = self, *others
        counts = pl.concat([own.counts for own in parts]).group_by(_KEYS).agg(_ADDED_UP)
        if len(counts) > MOST_COUNTED:  # all that are as rare go together, and a phrase before a word
            ranks = 2 * counts["rows"].to_numpy() + counts["is_word"].to_numpy()
            counts = counts.filter(ranks > np.partition(ranks, -MOST_COUNTED - 1)[-MOST_COUNTED - 1])
        labels = sum((own.labels for own in parts), Counter[str]())
        return type(self)(counts, labels, sum(own.words for own in parts), sum(own.n_rows for own in parts))

    @property
    def words_are_scarce(self) -> bool:
        return self.words <= min(SCARCE_IN_ALL, SCARCE_IN_A_TEXT * self.labels.total())

    def choose(
        self, most: int, with_fragments: bool, known: Collection[str] = (), earlier_rows: float = 0
    ) -> tuple[str, ...]:
        """The terms worth a weight, beyond those `known`: words, then phrases and fragments.

        A model that has learned from `earlier_rows` takes new words without a test of whether they tell.
        """
        counts = self.counts.select(*_KEYS, "rows")
        counts = pl.concat([counts, self._fragments()]) if with_fragments else counts
        terms = counts.group_by("term", "is_word").agg(pl.sum("rows"))
        is_word, wanted = pl.col("is_word"), pl.col("rows") >= FEWEST_ROWS
        if len(self.labels) > 1 and self.labels.total() >= FEWEST_TESTED_ROWS:
            wanted &= pl.col("term").is_in(self._telling(counts).implode()) | (is_word & (earlier_rows > 0))
        elif self.n_rows + earlier_rows < FEWEST_GUARDED_ROWS:
            wanted |= is_word
        is_known = pl.col("term").is_in(pl.Series(list(known), dtype=pl.String).implode())
        commonest = terms.filter(wanted, ~is_known).top_k(max(most, 0), by=["rows", "is_word", "term"])
        return tuple(commonest.sort(~is_word, "term")["term"])

    def _fragments(self) -> pl.DataFrame:
        """Those that enough rows have. A row counts once for each of its words that has the fragment."""
        words = self.counts.filter("is_word")
        distinct = words["term"].unique()
        of_each = list(map(fragments, distinct.to_list()))
        owners = np.arange(len(distinct)).repeat(list(map(len, of_each)))
        links = pl.DataFrame([distinct[owners], pl.Series("fragment", list(chain(*of_each)), pl.String)])
        found = words.join(links, on="term").with_columns(term="fragment", is_word=False)
        # One row may have `anna`, `annas` and `hanna`, so a sum over words cannot tell how many rows do.
        texts = pl.concat([found.select("term", "rows", text=end) for end in ("lowest", "highest")])
        fewest = texts.group_by("term").agg(pl.max("rows"), pl.col("text").n_unique())
        common = fewest.filter(pl.max_horizontal("rows", "text") >= FEWEST_ROWS)
        return found.join(common, on="term", how="semi").group_by(_KEYS).agg(pl.sum("rows"))

    def _telling(self, counts: pl.DataFrame) -> pl.Series:
        """The terms that some label has too often for chance, by Benjamini and Hochberg's procedure.

        It grows lenient as more terms pass. So a telling text keeps most of its terms, and an idle one none.
        """
        shares = {label: rows / self.labels.total() for label, rows in self.labels.items()}
        counts = counts.with_columns(
            total=pl.sum("rows").over("term"),
            share=pl.col("label").replace_strict(shares, return_dtype=pl.Float64),
        ).filter(pl.col("total") >= FEWEST_ROWS)
        rows, total, share = (counts[name].to_numpy() for name in ("rows", "total", "share"))
        chances = counts.with_columns(chance=len(shares) * scipy.special.bdtrc(rows - 1, total, share))
        ranked = chances.group_by("term").agg(pl.min("chance")).sort("chance", "term")
        limits = FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1) / max(len(ranked), 1)
        return ranked["term"].head(
            int(np.flatnonzero(ranked["chance"].to_numpy() <= limits).max(initial=-1)) + 1
        )


def most_terms(n_classes: int, n_columns: int) -> int:
    """For each of a table's columns of text, so that the model stays of a size to train and to load."""
    return min(MOST_TERMS, MOST_TERM_WEIGHTS // max(n_classes, 1)) // max(n_columns, 1)


class Vocabulary:
    def __init__(self, terms: Sequence[str]) -> None:
        self._terms, self.has_fragments = terms, any(map(is_fragment, terms))
        self._implied: dict[str, list[int]] = {}

    def __reduce__(self) -> tuple[type, tuple[Sequence[str]]]:
        return Vocabulary, (self._terms,)  # without the caches, which hold the callers' words

    @cached_property
    def _enum(self) -> pl.Enum:
        return pl.Enum(self._terms)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self._terms)}

    def ones(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The distinct pairs of a row and the position of a term that it has."""
        found, size = words_and_phrases(texts), len(self._terms)
        if self.has_fragments:
            distinct = found.select("term", "is_word").unique("term").with_row_index("which")
            pairs = found.join(distinct, on="term")
            has = _marks(pairs["row"].to_numpy(), pairs["which"].to_numpy(), (len(texts), len(distinct)))
            given = list(map(self._given, distinct["term"].to_list(), distinct["is_word"].to_list()))
            givers = np.repeat(np.arange(len(given)), list(map(len, given)))
            ones = has @ _marks(givers, np.fromiter(chain(*given), np.int32), (len(given), size))
        else:
            positions = found["term"].cast(self._enum, strict=False).to_physical()
            rows = found["row"].filter(positions.is_not_null()).to_numpy()
            ones = _marks(rows, positions.drop_nulls().to_numpy(), (len(texts), size))
        return entries(ones)[:2]

    def given_by(self, terms: Mapping[str, bool]) -> dict[str, list[int]]:
        """For each of a text's words and phrases, the positions of the terms that it gives."""
        return {term: self._given(term, is_word) for term, is_word in terms.items()}

    def _given(self, term: str, is_word: bool) -> list[int]:
        positions = self._positions
        if not (is_word and self.has_fragments):
            return [positions[term]] if term in positions else []
        if (found := self._implied.get(term)) is None:
            if len(self._implied) >= MOST_WORDS_REMEMBERED:
                self._implied = {}
            found = [positions[own] for own in (term, *fragments(term)) if own in positions]
            self._implied[term] = found
        return found

    def by_word(self, terms: Mapping[str, bool], amounts: Mapping[int, float]) -> dict[str, float]:
        """Share out the amount for each position equally among a text's words or phrases that give it."""
        given = self.given_by(terms)
        each = {place: amounts.get(place, 0) / n for place, n in Counter(chain(*given.values())).items()}
        return {term: math.fsum(map(each.__getitem__, own)) for term, own in given.items() if own}


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> scipy.sparse.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return scipy.sparse.csr_array((np.ones(len(rows), bool), places), shape=shape)
