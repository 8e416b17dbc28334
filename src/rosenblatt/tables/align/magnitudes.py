"""The usual size of each column's numbers, by which a file in other units is recognised."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import scipy

from rosenblatt.tables.parse.cells import spread
from rosenblatt.tables.schema import Schema

Magnitudes = Mapping[str, tuple[float, float, float]]
"""By column: the first decile, the median and the last decile of the sizes of its values other than 0."""

SAMPLED_ROWS, FEWEST_VALUES = 2000, 20
LEAST_RATIO = 8  # so that a factor of 10 is found
BY_CHANCE = 1e-6


def sample_of_numbers(values: pl.DataFrame, n_pieces: int) -> pl.DataFrame:
    """A piece's part of a sample of a table. Each column is sorted by itself, so no row leaves a cluster."""
    step = len(values) * n_pieces // SAMPLED_ROWS + 1
    return values.select(pl.col(pl.Float64).gather_every(step).sort())


def find_magnitudes(values: pl.DataFrame, schema: Schema) -> Magnitudes:
    """For the columns of numbers. What counts time may grow without end, so it has none."""
    names = [own.name for own in schema.columns if own.kind == "number" and own != schema.time]
    sizes = {name: _sizes(values[name]) for name in names}
    return {
        name: (own[len(own) // 10].item(), own[len(own) // 2].item(), own[-1 - len(own) // 10].item())
        for name, own in sizes.items()
        if len(own) >= FEWEST_VALUES
    }


def changes_of_unit(usual: Magnitudes, values: pl.DataFrame) -> dict[str, float]:
    """The columns whose values are many times their usual size or a small part of it, with that factor."""
    found = {}
    for name, (low, median, high) in usual.items():
        if len(sizes := _sizes(values[name])):
            ratio = sizes[len(sizes) // 2].item() / median
            beyond = np.count_nonzero(sizes > high if ratio > 1 else sizes < low)
            # A tenth of the rows lay beyond. Rows that are copies or in groups make chance go further.
            luck = scipy.special.bdtrc(beyond - 1, len(sizes), 0.1)
            if max(ratio, 1 / ratio) >= LEAST_RATIO and 3 * beyond > 2 * len(sizes) and luck < BY_CHANCE:
                found[name] = ratio
    return found


def magnitudes_from_json(saved: Any, schema: Schema) -> Magnitudes:
    numbers = {column.name for column in schema.columns if column.kind == "number"}
    return {name: tuple(sizes) for name, sizes in saved.items() if name in numbers}


def _sizes(values: pl.Series) -> np.ndarray:
    sizes = abs(spread(values, SAMPLED_ROWS).to_numpy())
    return np.sort(sizes[sizes > 0])
