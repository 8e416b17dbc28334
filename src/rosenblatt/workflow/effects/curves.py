"""A column's curve: the model's mean probability or prediction in the rows that have each of its values."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.matrices import Matrix
from rosenblatt.tables.measured.effects import Curve
from rosenblatt.workflow.effects.relations import ColumnValues, can_be_anywhere, crossed, explained, values_of
from rosenblatt.workflow.effects.sample import Sample
from rosenblatt.workflow.effects.wording import ColumnSpan, spell

MOST_LEVELS, MOST_PLACES, MOST_CLASSES = 12, 25, 3
FEWEST_ROWS = 20  # at a place on a number's curve, unless the table is small
WEAKEST_RELATION = 0.01  # beyond chance, as `explained` measures it


@dataclass(frozen=True, eq=False)
class CurveRows:
    """All the rows with what the model expects of each, and two samples of them.

    `others` has the columns' values in the `compared` rows. The `varied` rows are scored with other values.
    """

    matrix: Matrix
    expected: np.ndarray
    compared: np.ndarray
    others: list[ColumnValues]
    varied: Sample


def find_curve(rows: CurveRows, span: ColumnSpan, has_copies: bool) -> Curve | None:
    """None if no row has a value."""
    column, model, values = span.column, rows.varied.model, values_of(span, rows.matrix)
    known = ~np.isnan(values)
    if not known.any():
        return None
    places, own = (_ranges if column.is_numeric else _levels)(values[known])
    codes = np.full(len(values), len(places))  # of the rows that are at no place
    codes[known] = own
    counts = np.bincount(codes)[: len(places)]
    means = np.array([np.bincount(codes, each)[: len(places)] for each in rows.expected.T]) / counts
    names, moved = model.labels.names or (model.target,), np.argsort(-np.ptp(means, axis=1), kind="stable")
    shown = [model.focus] if len(names) == 2 else moved[:MOST_CLASSES].tolist()
    possible, related = _relations(rows, span, codes[rows.compared], len(places))
    alone = {}
    if possible.sum() > 1 and not has_copies:
        found = {j: _all_else_equal(rows.varied, span, places[j]) for j in np.flatnonzero(possible).tolist()}
        alone = {
            names[k]: tuple(float(found[j][k]) if j in found else None for j in range(len(places)))
            for k in shown
        }
    return Curve(
        column.name,
        tuple(
            spell(span, each) if column.is_numeric else span.encoder.categories[int(each)] for each in places
        ),
        tuple(places) if column.is_numeric and column.kind != "boolean" else None,
        {names[k]: tuple(means[k].tolist()) for k in shown},
        tuple(counts.tolist()),
        alone,
        related,
    )


def _levels(positions: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The commonest levels, and each row's place among them, or after them."""
    counts = np.bincount(positions := positions.astype(np.intp))
    levels = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(counts))])
    places = np.full(len(counts), len(levels))
    places[levels] = np.arange(len(levels))
    return levels.tolist(), places[positions]


def _ranges(numbers: np.ndarray) -> tuple[list[float], np.ndarray]:
    """The median of each of some ranges of the numbers, and each row's range."""
    ordered = np.sort(numbers)
    cuts = np.flatnonzero(np.diff(ordered)) + 1  # where a new value starts
    if len(cuts) >= MOST_PLACES:
        # Half follow the rows and half the distinct values, or a column that is mostly 0 would get no curve.
        parts = np.linspace(0, 1, MOST_PLACES // 2 + 1)[1:-1]
        usual = ordered[(parts * len(ordered)).astype(int)]
        cuts = np.union1d(np.searchsorted(ordered, usual, "right"), cuts[(parts * len(cuts)).astype(int)])
    fewest, starts = 1 if len(cuts) == 1 else max(min(FEWEST_ROWS, len(ordered) // FEWEST_ROWS), 1), [0]
    for cut in cuts.tolist():
        if min(cut - starts[-1], len(ordered) - cut) >= fewest:
            starts.append(cut)
    middles = (np.array(starts) + np.array([*starts[1:], len(ordered)])) // 2
    return ordered[middles].tolist(), np.searchsorted(ordered[starts], numbers, "right") - 1


def _relations(
    rows: CurveRows, span: ColumnSpan, codes: np.ndarray, n_places: int
) -> tuple[np.ndarray, str | None]:
    """Which places occur in rows of every kind, and the column that goes most closely with this one."""
    possible, strengths = np.bincount(codes, minlength=n_places)[:n_places] > 0, {}
    for other in (each for each in rows.others if each.span != span):
        counts = crossed(codes, other.bands)
        possible[: len(counts)] &= can_be_anywhere(counts)[:n_places]
        by_chance = np.count_nonzero(counts.any(axis=0)) / len(codes)
        if (strength := explained(counts) - 3 * by_chance) > WEAKEST_RELATION:
            strengths[other.span.column.name] = strength
    return possible, max(strengths, key=strengths.__getitem__, default=None)


def _all_else_equal(sample: Sample, span: ColumnSpan, place: float) -> np.ndarray:
    """The means if every row had this number, or the category at this position."""
    features = span.features
    if span.column.is_numeric:
        features = slice(features.start, features.start + span.encoder.n_numbers(span.column))
    offset, value = (0, place) if span.column.is_numeric else (int(place), 1.0)
    row = np.zeros((1, features.stop - features.start))
    row[0, offset] = value
    return sample.model.expected(sample.scores_with(features, row)).mean(axis=0)
