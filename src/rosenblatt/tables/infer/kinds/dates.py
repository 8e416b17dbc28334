"""Guess whether a column holds dates or times, and how they are written.

Each function takes the column's different texts, and how often each occurs.
"""

from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting, joined, quoted
from rosenblatt.tables.options import DateOrder
from rosenblatt.tables.parse.cells import as_text
from rosenblatt.tables.parse.dates import (
    MONTH_ALONE,
    RUN_TOGETHER,
    USUAL_FIRST_YEAR,
    parse_dates,
    parse_durations,
    parse_times,
)
from rosenblatt.tables.schema import Column
from rosenblatt.tables.table import Table

FAR_SHORTER = 2.5
"""One order wins if the dates would span this many times as long in the other."""
EARLIEST_MIDDLE = 1940
"""A span cannot tell 1950-60 from 2050-60, so its middle is put in the hundred years from this one."""
_SHAPE = rf"(\d:\d|\w[-/. ]+\w+[-/., ]+\d|^(?:{MONTH_ALONE}|{RUN_TOGETHER})$|^-?P(\d+D|T\d)\S*[DHMS]$)"
_ONLY_MINUTES = r"^-?(\d{3,}|[3-9]\d|2[5-9]):\d\d$|^-?\d+:\d\d[.,]\d+$"


def guess_date_or_time(table: Table, column: Column, text: pl.Series, weights: pl.Series) -> Column | None:
    if 2 * weights.filter(text.str.contains(_SHAPE)).sum() <= weights.sum():
        return None
    return _guess_time(column, text, weights) or _guess_date(table, column, text, weights)


def _share(values: pl.Series, weights: pl.Series) -> float:
    return float(weights.filter(values.is_not_null()).sum()) / float(weights.sum())


def _guess_time(column: Column, text: pl.Series, weights: pl.Series) -> Column | None:
    # A few ratios such as 50:50 and 70:30 are categories.
    varied = len(text) > 10 or 2 * len(text) > weights.sum()
    if varied and _share(parse_durations(text, minutes=True), weights) > 0.9:
        return replace(column, kind="time", unit="minutes" if text.str.contains(_ONLY_MINUTES).any() else "")
    return replace(column, kind="time") if _share(parse_times(text), weights) > 0.9 else None


def _guess_date(table: Table, column: Column, text: pl.Series, weights: pl.Series) -> Column | None:
    order = table.options.dates
    days = parse_dates(text, None)
    if days.has_nulls():
        readings = {each: parse_dates(text, each) for each in get_args(DateOrder)}
        if max(_share(reading, weights) for reading in readings.values()) < 0.75:
            return None
        if order is None and any(reading.count() > days.count() for reading in readings.values()):
            order = _guess_order(table, column, text, weights, readings)
    return replace(column, kind="date", dates=order, first_year=_guess_first_year(table, column, text, order))


def _guess_order(
    table: Table, column: Column, text: pl.Series, weights: pl.Series, readings: dict[DateOrder, pl.Series]
) -> DateOrder:
    shares = {order: _share(reading, weights) for order, reading in readings.items()}
    best = max(shares["day-first"], shares["month-first"])
    orders: list[DateOrder] = [order for order in readings if order != "year-first" and shares[order] == best]
    if shares["year-first"] >= best:
        # One mistyped day, as in 35/03/21, must not turn every day into a year.
        rivals = orders if best >= 0.9 * shares["year-first"] else []
        if all(_is_far_likelier(readings["year-first"], readings[order]) for order in rivals):
            return "year-first"
        if not any(_is_far_likelier(readings[order], readings["year-first"]) for order in orders):
            orders.append("year-first")
    differing = text.filter(readings[orders[0]] != readings[orders[-1]])
    with_points = "year-first" not in orders and differing.str.contains(r"^\d+\.").all()
    if differing.is_empty() or with_points:
        return orders[0]
    first = " or ".join(f"the {order.removesuffix('-first')}" for order in orders)
    raise InputError(
        f"{_first_of(table, column, differing)} could have {first} first, and no other date in the column "
        "settles it. Pass ",
        joined(" or ", (Setting("dates", order) for order in orders)),
        ".",
    )


def _is_far_likelier(days: pl.Series, other: pl.Series) -> bool:
    """Taking days for years spreads dates over decades. But it gathers those of a monthly series."""
    dates, others = _calendar(days), _calendar(other)
    if _span(others) < FAR_SHORTER * _span(dates):
        return False
    return _is_monthly(dates) or not (_is_monthly(others) or _misses_most_days(dates))


def _calendar(days: pl.Series) -> pl.Series:
    return days.drop_nulls().floor().cast(pl.Int32).cast(pl.Date).unique()


def _span(dates: pl.Series) -> float:
    """In days, with the best choice of century."""
    century = 36_525
    days = np.unique(dates.to_physical().to_numpy() % century)
    return float(century - np.diff(days, append=days[0] + century).max()) + 1


def _is_monthly(dates: pl.Series) -> bool:
    return (dates.dt.day() == 1).all() or (dates == dates.dt.month_end()).all()


def _misses_most_days(dates: pl.Series) -> bool:
    """Whether dates of many months all fall in the same few days of them."""
    return (
        dates.dt.month().n_unique() > 3 and len(dates) > 10 and bool(np.ptp(dates.dt.day().to_numpy()) < 15)
    )


def _guess_first_year(table: Table, column: Column, text: pl.Series, order: DateOrder | None) -> int:
    """Centre the hundred years on the column's own, so that new dates may lie on either side of them."""
    days = parse_dates(text, order)
    if not days.count():
        return USUAL_FIRST_YEAR
    short = (
        text.clear()
        if text.str.contains(r"\d{4}[-/. ]|[-/., ]\d{4}").all()
        else _short_years(text, order, days)
    )
    years = np.unique(_calendar(days).dt.year().to_numpy()).astype(np.int64)
    if len(short):
        in_full = _calendar(days.filter(~text.is_in(short.implode()))).dt.year().to_numpy()
        if (shortest := _shortest_run(years, float(np.median(in_full)) if len(in_full) else None)) is None:
            raise InputError(
                f"{_first_of(table, column, short)} has a two-digit year, and the column's years are too "
                "widely spread to show the century. Write them with four digits, or pass ",
                Setting("drop", [column.name]),
                ".",
            )
        years = shortest
    first = int(years[0] + years[-1]) // 2 - 49
    return min(max(first // 10 * 10 if first // 10 * 10 + 99 >= years[-1] else first, 1), 9_900)


def _short_years(text: pl.Series, order: DateOrder | None, days: pl.Series) -> pl.Series:
    return text.filter(days != parse_dates(text, order, USUAL_FIRST_YEAR - 100))


def _shortest_run(years: np.ndarray, near: float | None) -> np.ndarray | None:
    """The first and the last year, if one gap in the circle of a hundred is by far the widest."""
    ends = np.unique(years % 100)
    gaps = np.diff(ends, append=ends[0] + 100)
    widest, runner_up = np.sort(np.r_[gaps, 0])[[-1, -2]]
    if widest < max(2 * runner_up, 5):
        return None
    run = ends[gaps.argmax()] - np.array([100 - widest, 0])
    earliest_middle = EARLIEST_MIDDLE if near is None else near - 50
    return run + 100 * int(np.ceil((earliest_middle - run.mean()) / 100))


def has_short_years(cells: pl.Series, column: Column) -> bool:
    """Whether the century of one of these cells was guessed."""
    text = as_text(cells)
    return len(_short_years(text, column.dates, parse_dates(text, column.dates))) > 0


def _first_of(table: Table, column: Column, texts: pl.Series) -> str:
    row = as_text(table.cells[column.name]).is_in(texts.implode()).arg_true()[0]
    return f"{table.place(row, column.name)}: {quoted(table.cells[column.name][row])}"
