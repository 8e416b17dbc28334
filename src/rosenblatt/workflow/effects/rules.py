"""The strongest units, as rules.

A unit has too many conditions to read, and a small part in any score. So a rule takes up to three of
them, which many units share, and is judged by the whole model's predictions in the rows that it covers.
"""

import numpy as np

from rosenblatt.tables.measured.effects import DecisionRule
from rosenblatt.workflow.effects.sample import Sample
from rosenblatt.workflow.effects.wording import Condition, among, conjunction, known, span_of

MOST_RULES, MOST_TESTS, MOST_GROUPS = 8, 3, 64
COST_OF_TEST = 0.9  # a longer rule has to be clearly stronger
COVERED = 0.2  # what is left of a row's weight once a rule covers it, so that the next tells something new
WEAKEST = 0.01  # of the first rule's strength


def strongest_rules(sample: Sample) -> tuple[DecisionRule, ...]:
    wiring, names = sample.units.wiring, sample.model.labels.names or (sample.model.target,)
    n_groups, depth = min(len(wiring.columns), MOST_GROUPS), wiring.columns.shape[1]
    if not n_groups:
        return ()
    cells = wiring.cells(sample.values, np.arange(len(sample), dtype=np.uint32), None)[:, :n_groups].T
    starts = cells >> (depth - (length := min(MOST_TESTS, depth)))
    # Each pattern picks some of a group's first tests, and says how they come out.
    patterns = [
        (picked, bits) for picked in range(1, 2**length) for bits in range(2**length) if not bits & ~picked
    ]
    covers = np.vstack([starts & picked == bits for picked, bits in patterns]).astype(np.float32)
    discounts = np.repeat([COST_OF_TEST ** picked.bit_count() for picked, _ in patterns], n_groups)
    expected = sample.model.expected(sample.scores)
    excess = expected - (usual := expected.mean(axis=0))
    excess = (excess / (abs(excess).max() or 1)).astype(np.float32)
    if sample.model.is_numeric:  # a low prediction is as telling as a high one
        excess = np.c_[excess, -excess]
    counts, row_weights, first = covers.sum(axis=1).clip(1), np.ones((len(sample), 1), np.float32), 0.0
    rules: dict[str, DecisionRule] = {}
    for _ in range(MOST_RULES):
        strengths = discounts * np.square((covers @ (excess * row_weights)).max(axis=1)) / counts
        best = int(strengths.argmax())
        if strengths[best] <= WEAKEST * (first := first or float(strengths[best])):
            break
        rows, (pattern, group) = covers[best] > 0, divmod(best, n_groups)
        within = expected[rows].mean(axis=0)
        k = sample.model.focus if len(names) == 2 else int((within - usual).argmax())
        text = _wording(sample, group, length, *patterns[pattern])
        rules.setdefault(
            text, DecisionRule(text, float(rows.mean()), names[k], float(within[k]), float(usual[k]))
        )
        row_weights[rows] *= COVERED
        shared = covers @ covers[best]
        discounts[shared > 0.7 * (counts + counts[best] - shared)] = 0  # much the same rows
    return tuple(rules.values())


def _wording(sample: Sample, group: int, length: int, picked: int, bits: int) -> str:
    wiring = sample.units.wiring
    tests = zip(
        wiring.columns[group], wiring.thresholds[group].tolist(), reversed(range(length)), strict=False
    )
    conditions, lookups = [], dict[tuple[int, ...], np.ndarray]()
    for place, threshold, bit in tests:
        column, above = int(sample.wired[place]), bool(bits >> bit & 1)
        if not picked >> bit & 1:
            continue
        if sample.categories is None or column < len(sample.categories.owners):
            conditions.append(_condition(sample, column, threshold, above))
        else:
            firsts = sample.categories.first_features(np.array(column - len(sample.categories.owners)))
            key, holds = tuple(dict.fromkeys(firsts.tolist())), (sample.values[:, place] > threshold) == above
            lookups[key] = lookups.get(key, True) & holds
    worded = [_levels(sample, firsts, holds) for firsts, holds in lookups.items()]
    return " and ".join(filter(None, [conjunction(conditions), *worded]))


def _levels(sample: Sample, firsts: tuple[int, ...], holds: np.ndarray) -> str:
    """A test of the statistics of a category or a pair, as the sample's levels that pass it."""
    assert sample.categories is not None
    spans = [span_of(sample.model.encoding, first) for first in firsts]
    return among(spans, sample.levels[sample.categories.owners[list(firsts)]].T, holds)


def _condition(sample: Sample, feature: int, threshold: float, above: bool) -> Condition:
    span = span_of(sample.model.encoding, feature)
    if (
        len(span.encoder.categories) == 2
        and not above
        and sample.matrix[:, span.features].sum() == len(sample)
    ):
        feature, above = 2 * span.features.start + 1 - feature, True  # what is not the one is the other
    whole = bool((known(span, sample.column(feature)) % 1 == 0).all())
    return Condition(span, feature, threshold, above, whole)
