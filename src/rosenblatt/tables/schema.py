"""What each column of a table holds, and how it is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from rosenblatt.tables.options import DateOrder, Decimal
from rosenblatt.tables.parse.indices import Indices
from rosenblatt.tables.table import resolve

Kind = Literal["number", "boolean", "date", "time", "category", "text"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    decimal: Decimal = "."
    unit: str = ""
    """What is typed after each number, as in `12 kg`. For times, "minutes" says that `45:10` is `mm:ss`."""
    symbol: str | None = None
    """The currency or `%` beside the numbers, or "" for neither. With None, any is ignored and 40% is 40."""
    fractions: bool = False
    """Whether numbers that had no symbol were so small that a later 40% can only be 0.4."""
    dates: DateOrder | None = None
    first_year: int = 1970
    """Two-digit years lie in the hundred years from this one."""
    exact: bool = False
    """Whether spellings that look alike stay apart, however rare."""
    na: tuple[str, ...] = ()
    not_na: tuple[str, ...] = ()
    thousands: bool = False
    """Whether training met thousands separators, so that `1,200` by itself is in no doubt."""
    typed: bool = False
    """Whether a value's type and zone must fit the column.

    Not so in a model of format 1 or 2. There every clock is taken in UTC, a duration among numbers is its
    seconds, and a duration of SPSS or SAS is a time of day.
    """
    zones: tuple[int, ...] = ()
    """The offsets from UTC that training met, in minutes. Without any, the column's clocks have no zones."""
    codes: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """The value label of each of the `codes`, in a column that came from Stata or SPSS."""
    limits: tuple[float, ...] = ()
    """A number outside these two is wild, and counts as missing. Only a numeric target calls for them."""
    bands: tuple[float, ...] = ()
    """For a numeric target, the values above which its quarters begin."""
    direction: int = 0
    """1 if its rise may never lower the score, and -1 if it may never raise it."""

    def tamed(self, values: pl.Series) -> pl.Series:
        """With null for the wild values. A monotone effect needs their order, so there they are clipped."""
        if not self.limits or (sound := values.is_between(self.limits[0], self.limits[1])).all():
            return values
        return values.clip(*self.limits) if self.direction else values.set(~sound.fill_null(True), None)

    def as_classes(self, labels: pl.Series) -> pl.Series:
        """A target's labels or, wherever classes are called for, the quarters of its numbers."""
        if not self.is_numeric:
            return labels
        names = pl.Series(labels.name, [str(band) for band in range(len(self.bands) + 1)])
        return names.gather(np.searchsorted(self.bands, labels.to_numpy()))

    @property
    def is_numeric(self) -> bool:
        """Whether a parsed cell is a float. Otherwise it is a string."""
        return self.kind not in ("category", "text")


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    """The features."""
    target: Column
    order: tuple[str, ...]
    """Every column of the training table, used or not, so that a file with no header can be matched."""
    named: bool
    indices: Indices | None = None
    """The features of a LIBSVM file or a sparse matrix, which then has no `columns`."""
    group: Column | None = None
    """The column whose groups are held out whole. Only training needs it and the next two: none is saved."""
    weight: Column | None = None
    time: Column | None = None


def codes_by_column(entries: Sequence[str], names: Sequence[str]) -> Callable[[str], tuple[str, ...]]:
    """Look up `VALUE` and `COLUMN=VALUE` entries once, to ask of many columns which values apply."""
    split = [split_code(entry, names) for entry in entries]
    return lambda name: tuple(value for column, value in split if column in (name, None))


def codes_for(name: str, entries: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    return codes_by_column(entries, names)(name)


def split_code(entry: str, names: Sequence[str]) -> tuple[str | None, str]:
    # A column's name may itself hold an equals sign.
    for position in (i for i, character in enumerate(entry) if character == "=" and i):
        if (name := resolve(entry[:position], names)) is not None:
            return name, entry[position + 1 :].strip()
    return None, entry.strip()
