"""Columns that are named several at a time, as in `a,b`."""

from collections.abc import Sequence
from dataclasses import replace

from rosenblatt.tables.options import LISTS_OF_COLUMNS, ColumnOptions, ColumnRef
from rosenblatt.tables.table import resolve


def split_lists(refs: Sequence[ColumnRef], names: Sequence[str]) -> list[ColumnRef]:
    """Cut each reference at its commas, unless it names one column as it stands.

    >>> split_lists(["a, b", "mass, kg", 1], ["a", "b", "mass, kg"])
    ['a', 'b', 'mass, kg', 1]
    """

    def parts(ref: ColumnRef) -> Sequence[ColumnRef]:
        if not isinstance(ref, str) or "," not in ref or resolve(ref, names) is not None:
            return [ref]
        return [part.strip() for part in ref.split(",") if part.strip()] or [ref]

    return [part for ref in refs for part in parts(ref)]


def with_lists_split(options: ColumnOptions, names: Sequence[str]) -> ColumnOptions:
    lists = {role: split_lists(getattr(options, role), names) for role in LISTS_OF_COLUMNS}
    return replace(options, **lists)  # type: ignore[arg-type]
