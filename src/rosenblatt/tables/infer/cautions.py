"""Notices about training cells that were read as asked, but may not mean what they seem to."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rosenblatt.messages import Message, Setting, counted, listed, override, quoted
from rosenblatt.tables.encode.spelling import near_duplicates, rare_spellings
from rosenblatt.tables.encode.statistics import Statistics
from rosenblatt.tables.parse.cells import MISSING, as_text, by_column, present, spread
from rosenblatt.tables.parse.rows import Rows
from rosenblatt.tables.schema import Column, Schema
from rosenblatt.tables.table import Table

SAMPLE_ROWS = 2_000
MOST_NAMED = 5
FEWEST_ROWS_FOR_LEAKS, FEWEST_OF_A_CLASS, MOST_LEAKS = 50, 10, 3
ALL_BUT_DECIDES = 0.9
FAR_SHORT = 0.5  # shared among the deciding columns: where several do, the class may just be easy to tell


def cautions(table: Table, schema: Schema, rows: Rows) -> list[str]:
    """Look over `rows`, which were parsed from `table`."""
    notices: list[str] = []
    numbers = [column.tamed(rows.values[column.name]) for column in schema.columns if column.kind == "number"]
    for column in schema.columns:
        values = rows.values[column.name]
        if column.limits and len(wild := values.filter(column.tamed(values).is_null()).drop_nulls()):
            notice = f"{quoted(column.name)} has wild values such as {wild[0]:.15g}, which count as missing"
            notices.append(Message(notice, override(Setting("keep", [column.name])), "."))
    found = zip(numbers, by_column(_extreme_value, numbers, len(rows)), strict=True)
    extremes = {values.name: extreme for values, extreme in found if extreme is not None}
    spelled_missing: dict[str, list[str]] = {}
    for column, values in zip(schema.columns, rows.values, strict=True):
        if column.kind != "category":
            continue
        if values.has_nulls():
            spelled = as_text(table.cells[column.name].filter(values.is_null())).drop_nulls().unique()
            for spelling in sorted(set(spelled) & set(MISSING) - {"", "?", *column.na}):
                spelled_missing.setdefault(spelling, []).append(column.name)
    notices += [
        Message(
            f"{quoted(spelling)} counts as missing in {listed(names)}. If it is a category, pass ",
            Setting("not_na", [spelling]),
            ".",
        )
        for spelling, names in spelled_missing.items()
    ]
    for value in list(dict.fromkeys(extremes.values()))[:MOST_NAMED]:
        names = [name for name, extreme in extremes.items() if extreme == value]
        cells = sum(int((rows.values[name] == value).sum()) for name in names)
        code = f"{names[0]}={value:.15g}" if len(names) == 1 else f"{value:.15g}"
        notices.append(
            Message(
                f"the extreme value {value:.15g}, in {counted(cells, 'cell')}, sets the scale of "
                f"{listed(names)}. If it is a code for missing, pass ",
                Setting("na", [code]),
                ".",
            )
        )
    return [Message(f"{table.source}: ", notice) for notice in notices]


def leak_notices(source: str, schema: Schema, rows: Rows) -> list[str]:
    """Name the few columns that all but decide the class, each by itself, where no other comes near."""
    columns = [column for column in schema.columns if column.kind != "text"]
    if len(rows) < FEWEST_ROWS_FOR_LEAKS or len(schema.columns) < 2:
        return []
    # In random order, so that a file sorted by class does not make neighbours of rows that tie.
    sample = rows.take(np.random.default_rng(0).choice(len(rows), min(len(rows), SAMPLE_ROWS), replace=False))
    assert sample.labels is not None
    labels = schema.target.as_classes(sample.labels).rank("dense").to_numpy() - 1
    if np.count_nonzero((counts := np.bincount(labels)) >= FEWEST_OF_A_CLASS) < 2:
        return []
    # How often neighbours in the order of a column's values share a label: 0 by chance, and 1 always.
    # Each class may have its own stretch of the values at no cost.
    by_chance, free = len(labels) - counts @ counts / len(labels), np.count_nonzero(counts) - 1
    found = {own.name: 1 - (_changes(sample.values[own.name], labels) - free) / by_chance for own in columns}
    deciding = [name for name, own in found.items() if own >= ALL_BUT_DECIDES]
    others = [own for own in found.values() if own < ALL_BUT_DECIDES]
    if not 0 < len(deciding) <= min(MOST_LEAKS, len(schema.columns) - 1) or max(
        others, default=0
    ) > FAR_SHORT / len(deciding):
        return []
    what = "target" if schema.target.is_numeric else "class"
    is_category = {column.name: column.kind == "category" for column in columns}
    return [
        Message(
            f"{source}: {quoted(name)} alone all but decides the {what}. If it is filled in afterwards, "
            "that is a leak, and new rows will do far worse: pass ",
            Setting("drop", [name]),
            Message(
                ". If it is an identifier, and new rows will have other values, pass ", Setting("group", name)
            )
            if is_category[name] and schema.group is None
            else "",
            ".",
        )
        for name in deciding
    ]


def _changes(values: pl.Series, labels: np.ndarray) -> int:
    """Of the label, from row to row in the order of the values. A gap counts as a value."""
    ordered = labels.take((values if values.dtype.is_numeric() else values.hash()).to_numpy().argsort())
    return int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def spelling_notices(source: str, schema: Schema, statistics: Statistics) -> list[str]:
    """What becomes of labels and categories that look alike. The `statistics` are those of all rows."""
    counts = [statistics.labels, *(column.categories for column in statistics.columns)]
    pairs = zip((schema.target, *schema.columns), counts, strict=True)
    return [Message(f"{source}: ", notice) for column, own in pairs for notice in _spellings(column, own)]


def _spellings(column: Column, counts: Mapping[str, int]) -> Iterator[str]:
    if column.exact or not (alike := sorted(map(sorted, near_duplicates(counts)))):
        return
    if rare := rare_spellings(counts):
        shown = [f"{quoted(text)} as {quoted(rare[text])}" for text in sorted(rare)[:MOST_NAMED]]
        more = f" and {counted(len(rare) - MOST_NAMED, 'more spelling')}" if len(rare) > MOST_NAMED else ""
        cells = counted(sum(counts[text] for text in rare), "cell")
        notice = f"read {', '.join(shown)}{more} in {cells} of {quoted(column.name)}"
        yield Message(notice, override(Setting("keep", [column.name])), ".")
    if apart := [group for group in alike if rare.keys().isdisjoint(group)]:
        more = f", like {counted(len(apart) - 1, 'more such set')}" if len(apart) > 1 else ""
        yield f"{listed(apart[0])} in {quoted(column.name)} look alike, and are kept apart{more}."


def _extreme_value(values: pl.Series) -> float | None:
    """The least or the greatest value, if it lies far from a real spread of others."""
    sample = np.sort(present(spread(values, SAMPLE_ROWS)).to_numpy())
    for end in np.array([values.min(), values.max()], dtype=np.float64).tolist():
        others = sample[sample != end]
        is_none = end == 0 and len(others) < 0.7 * len(sample)  # as where most rows have no loan
        if is_none or np.count_nonzero(others[1:] != others[:-1]) < 4:
            continue
        low, high, trim = float(others[0]), float(others[-1]), len(others) // 100
        middle = float(others[-1 - trim]) - float(others[trim])
        gap = max(low - end, end - high)
        repeated = len(sample) - len(others) >= 3
        if gap > (1.5 if repeated else 10) * (high - low) or 0 < 100 * middle < abs(end - low):
            return float(end)
    return None
