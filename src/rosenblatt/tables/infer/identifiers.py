"""Recognise row numbers and identifiers, which give the answer away in a file sorted by class.

The rows may be a sample of a large input, made of runs of consecutive rows. Every test allows for that.
"""

import numpy as np
import polars as pl

from rosenblatt.tables import limits
from rosenblatt.tables.infer.names import is_called_counter, is_called_id, is_called_owner
from rosenblatt.tables.parse.cells import present, spread
from rosenblatt.tables.schema import Column

ENOUGH_ROWS = 20
SAMPLE_CELLS = 100_000
FEWEST_TIES = 10
"""Where chance gives this many ties, it gives none about once in 20,000 columns."""
YEARS = 1500, 2200
LARGEST_RAMP = 300  # of a setting that an experiment raises one by one, such as a voltage


def is_identifier(values: pl.Series, column: Column, unnamed_index: bool, unnamed_first: bool) -> bool:
    """Whether a parsed column names things, and does not measure them. Its values may repeat.

    `unnamed_index`: it is the first, and the header leaves it blank. `unnamed_first`: there is no header.
    """
    owner = is_called_owner(column.name) and len(values) >= ENOUGH_ROWS
    called_id = unnamed_index or is_called_id(column.name)
    if column.kind == "category":
        return called_id or (owner and _are_codes(values)) or _are_mostly_different(values, ENOUGH_ROWS, 0.7)
    if not (called_id or owner or unnamed_first) or not are_whole_numbers(values, column):
        return False
    # Two values are a yes and a no, as under "has id".
    return spread(values, 2_000).drop_nulls().n_unique() > 2 if called_id or owner else _are_serials(values)


def seldom_repeats(values: pl.Series) -> bool:
    """Whether an identifier has too few rows for each value to serve as a category."""
    return _are_mostly_different(values, 3, 0.5) or values.n_unique() > limits.MAX_CATEGORIES / 2


def is_row_number(values: pl.Series, column: Column, unnamed: bool) -> bool:
    """Whether both the name, or the lack of one, and the values say that a column numbers the rows."""
    counter = is_called_counter(column.name) or is_called_id(column.name)
    if not (counter or unnamed) or not are_whole_numbers(values, column):
        return False
    numbers = values.drop_nulls().to_numpy()
    if len(numbers) < (3 if counter else ENOUGH_ROWS // 2) or (not counter and _are_unix_times(numbers)):
        return False
    # A "sample number" may start again with each class. A few values that take turns do not count.
    varied = 2 * len(np.unique(numbers[:1_000])) > min(len(numbers), 40)
    may_restart = varied and is_called_counter(column.name)
    in_turn = _step_by_one(numbers) and (may_restart or _run_one_way(numbers))
    return in_turn or _are_shuffled_count(numbers)


def counts_rows(values: pl.Series, column: Column) -> bool:
    """Whether the values go up one by one, in any order and perhaps with gaps, as no measurement would.

    They start at 0 or 1, or they are large and are neither years nor times.
    """
    if values.count() < ENOUGH_ROWS or not are_whole_numbers(values, column):
        return False
    head = np.sort((values := present(values)).head(1_000).to_numpy())
    if (head[1:] == head[:-1]).any():
        return False
    numbers = values.to_numpy()
    low, high, mean_gap = numbers.min(), numbers.max(), np.ptp(numbers) / (len(numbers) - 1)
    are_years = YEARS[0] <= low <= YEARS[1]
    are_large = low >= 0 and high > LARGEST_RAMP and not are_years and not _are_unix_times(numbers)
    if _run_one_way(numbers) and (_step_by_one(numbers) or low > 10 * np.ptp(numbers)):
        return bool(low in (0, 1) or are_large)
    # A sample of shuffled rows seldom holds the very first.
    return bool(0 <= low <= 1 + 10 * (mean_gap - 1) or are_large) and _are_shuffled_count(numbers)


def order_predicts(values: pl.Series, labels: pl.Series) -> bool:
    """Whether ranges of the values explain a tenth of the labels' variation, and not by luck."""
    from scipy.special import chdtrc

    rows = pl.DataFrame({"value": values, "label": labels}).drop_nulls().sort("value")
    codes = rows["label"].rank("dense").to_numpy().astype(np.int64) - 1
    n_rows, n_classes = len(codes), int(codes.max()) + 1
    if n_classes < 2:
        return False
    n_ranges = min(max(n_rows // 10, 2), 50)
    counts = np.zeros((n_ranges, n_classes))
    np.add.at(counts, (np.arange(n_rows) * n_ranges // n_rows, codes), 1)
    chance = ((counts.sum(axis=0) / n_rows) ** 2).sum()
    # Goodman and Kruskal's tau, which is tested by chi-square once it is scaled.
    tau = (((counts**2).sum(axis=1) / counts.sum(axis=1)).sum() / n_rows - chance) / (1 - chance)
    luck = chdtrc((n_ranges - 1) * (n_classes - 1), tau * (n_rows - 1) * (n_classes - 1))
    return bool(tau >= 0.1 and luck < 0.001)


def are_whole_numbers(values: pl.Series, column: Column) -> bool:
    """Plain ones: an amount of money or of a unit is no identifier."""
    if column.kind != "number" or column.unit or column.symbol:
        return False
    numbers = spread(values, 1_000).to_numpy()
    return not (numbers > np.floor(numbers)).any()


def _are_mostly_different(values: pl.Series, fewest: int, share: float) -> bool:
    values = present(values)
    # The small sample spares most columns the large one.
    samples = (spread(values, cells) for cells in (2_000, SAMPLE_CELLS))
    return all(fewest <= sample.n_unique() > share * len(sample) for sample in samples)


def _are_codes(texts: pl.Series) -> bool:
    """Under `order`, A17 is an identifier and Carnivora is a category."""
    return spread(texts, 2_000).str.contains(r"\d").all()


def _step_by_one(numbers: np.ndarray) -> bool:
    """Mostly, since rows may have been removed."""
    return bool(np.mean(np.abs(np.diff(numbers[:SAMPLE_CELLS])) == 1) >= 0.5)


def _run_one_way(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers[:SAMPLE_CELLS])
    return bool((steps > 0).all() or (steps < 0).all())


def _are_shuffled_count(numbers: np.ndarray) -> bool:
    """Shuffled or sampled row numbers never repeat, where measurements over the same range would."""
    gaps = np.diff(np.sort(numbers))
    if gaps.min() != 1:
        return False
    ties_by_chance = len(numbers) ** 2 / 2 / gaps.sum()
    complete = numbers.min() in (0, 1) and gaps.max() == 1
    return bool(complete or ties_by_chance >= FEWEST_TIES)


def _are_unix_times(numbers: np.ndarray) -> bool:
    low, high = numbers.min(), numbers.max()
    return any(0.3e9 * unit < low and high < 2.5e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def _are_serials(values: pl.Series) -> bool:
    """Long, nearly all different, not round like prices, and not moments in time."""
    numbers = values.drop_nulls().to_numpy()
    if len(numbers) < ENOUGH_ROWS or numbers.min() < 0 or np.median(numbers) < 10**5:
        return False
    different = len(np.unique(numbers)) >= 0.85 * len(numbers)
    return bool(different and np.mean(numbers % 10 == 0) < 0.5 and not _are_unix_times(numbers))
