"""Extend an encoding to the categories, words and dates of further rows."""

from dataclasses import replace

import numpy as np

from rosenblatt.tables.encode.date_parts import choose_parts
from rosenblatt.tables.encode.encoding import Encoder, Encoding
from rosenblatt.tables.encode.spelling import natural_order, respellings, usual_spellings
from rosenblatt.tables.encode.statistics import ColumnStatistics, Statistics, bounds_of, check_categories
from rosenblatt.tables.encode.vocabulary import most_terms
from rosenblatt.tables.schema import Column

ROOM_TO_GROW = 2  # times the terms that training may keep


def extended(
    encoding: Encoding, statistics: Statistics, n_classes: int, earlier_rows: float
) -> tuple[Encoding, np.ndarray]:
    """The wider encoding, and where the present features stand in it. A column's new ones follow its old.

    `earlier_rows` is how many the model has learned from: infinite if it does not know.
    """
    if encoding.schema.indices is not None:
        return encoding, np.arange(encoding.width)
    most = ROOM_TO_GROW * most_terms(
        n_classes, sum(column.kind == "text" for column in encoding.schema.columns)
    )
    pairs = zip(encoding.spans, statistics.columns, strict=True)
    wider = replace(
        encoding,
        encoders=tuple(
            _extended(column, own, counts, most, earlier_rows) for (column, own, _), counts in pairs
        ),
    )
    places = [
        new.start + np.arange(old.stop - old.start)
        for (_, _, old), (_, _, new) in zip(encoding.spans, wider.spans, strict=True)
    ]
    return wider, np.concatenate(places)


def _extended(
    column: Column, encoder: Encoder, statistics: ColumnStatistics, most: int, earlier_rows: float
) -> Encoder:
    if encoder.bounds:
        parts = encoder.date_parts + choose_parts(statistics.date_parts, encoder.date_parts)
        return replace(encoder, bounds=bounds_of(encoder.bounds + statistics.bounds), date_parts=parts)
    if statistics.terms and not encoder.buckets:  # a hashed word has its bucket already
        room, with_fragments = most - len(encoder.terms), encoder.vocabulary.has_fragments
        return replace(
            encoder,
            terms=encoder.terms + statistics.terms.choose(room, with_fragments, encoder.terms, earlier_rows),
        )
    unseen = statistics.categories.keys() - set(encoder.categories)
    if not column.exact:
        unseen -= respellings(unseen, encoder.categories).keys()
    new = natural_order(usual_spellings({text: statistics.categories[text] for text in unseen}, column.exact))
    check_categories(len(encoder.categories + new), column.name)
    return replace(encoder, categories=encoder.categories + new)
