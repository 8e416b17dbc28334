"""Dates as days since 1970, and times of day and durations as hours."""

import polars as pl

from rosenblatt.tables.options import DateOrder
from rosenblatt.tables.parse.cells import as_text

MICROSECONDS_PER_DAY = 86_400e6
ZONE_NAMES = {
    **dict.fromkeys(("z", "utc", "gmt", "wet"), 0),
    **dict.fromkeys(("bst", "cet", "mez", "west"), 1),
    **dict.fromkeys(("cest", "mesz", "eet", "sast"), 2),
    **{"eest": 3, "msk": 3, "ist": 5.5, "sgt": 8, "hkt": 8, "awst": 8, "jst": 9, "kst": 9},
    **{
        "aest": 10,
        "aedt": 11,
        "nzst": 12,
        "nzdt": 13,
        "adt": -3,
        "ast": -4,
        "hst": -10,
        "akst": -9,
        "akdt": -8,
    },
    **{"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}
"""In hours. A name that several zones share shifts a whole column alike, and leaves its clocks as written."""
_TIME = (
    r"(?<hour>\d\d?)[:.](?<minute>[0-5]\d)(?:[:.](?<second>[0-6]\d(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
)
# JavaScript and Java add the zone's full name in brackets.
_ZONE = (
    rf"(?:(?:utc|gmt)?(?<zone>[+-]\d\d??)(?::?(?<zone_minute>\d\d))?|(?<zone_name>{'|'.join(ZONE_NAMES)}))"
    r"(?: \([^)]+\)|\[[^\]]+\])?"
)
_CLOCK = rf"{_TIME}\s*(?:{_ZONE})?"
_MORE_THAN_A_CLOCK = r"[0-9][:.][0-9]{2}[0-9:.,]*\s*[A-Za-z+-]"
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T]([01][0-9]|2[0-3])(:[0-5][0-9]){1,2})?$"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
_PART = r"(?:\d\d?(?:st|nd|rd|th)?|[a-z]{3,9})"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
MONTH_ALONE = rf"\d{{4}}-\d\d|{_MONTH}[a-z]*[- ]?(?:19|20)\d\d"
RUN_TOGETHER = rf"\d\d?{_MONTH}\d\d(?:\d\d)?"
"""As SAS and Stata write a day: 10JAN2024."""
_DAY = rf"{_WEEKDAY}(?<day>(?:\d{{3,4}}|{_PART})[-/. ]+{_PART}[-/., ]+\d{{1,4}}|{MONTH_ALONE}|{RUN_TOGETHER})"
_DURATION = r"^(?<sign>-)?(?<first>\d{1,6}):(?:(?<middle>[0-5]\d):)?(?<last>[0-5]\d(?:[.,]\d+)?)$"
_WITH_DAYS = r"^(?<days>-?\d{1,6}) days?,? \+?(?<rest>\d.*)$"  # as Python and pandas write one
_ISO_DURATION = (
    r"^(?<sign>-)?P(?:(?<D>-?\d+)D)?(?:T(?:(?<H>\d+)H)?(?:(?<M>\d+)M)?(?:(?<S>\d+(?:\.\d+)?)S)?)?$"
)
USUAL_FIRST_YEAR = 1970
"""Where the two-digit years of `%y` start."""
_PLAIN_FORMATS = [(r"^\d{4}-", "%Y-%m-%d"), (r"-\d{4}$", "%d-%B-%Y"), (r"-\d{4}$", "%B-%d-%Y")]
_SHORT, _SHORT_NAMED = r"^\d\d?-\d\d?-\d\d$", (r"^\d\d?-[a-z]+-\d\d$", "%d-%B-%y")
_FORMATS: dict[DateOrder | None, list[tuple[str, str]]] = {
    None: [_SHORT_NAMED],
    "day-first": [_SHORT_NAMED, (r"-\d{4}$", "%d-%m-%Y"), (_SHORT, "%d-%m-%y")],
    "month-first": [_SHORT_NAMED, (r"-\d{4}$", "%m-%d-%Y"), (_SHORT, "%m-%d-%y")],
    "year-first": [(r"^\d\d-[a-z]+-\d\d?$", "%y-%B-%d"), (r"^\d\d-\d\d?-\d\d?$", "%y-%m-%d")],
}


def parse_dates(text: pl.Series, order: DateOrder | None, first_year: int = USUAL_FIRST_YEAR) -> pl.Series:
    """Days since 1970 in UTC, or null. Without an `order`, only dates that need none are read.

    A two-digit year lies in the hundred years from `first_year`.
    """
    return _parse_iso(text) if text.str.contains(_ISO).all() else _parse_any(text, order, first_year)


def _parse_iso(text: pl.Series) -> pl.Series:
    """The commonest case, several times as fast."""
    cell = pl.first()
    hour, minute, second = (
        cell.str.slice(at, 2).cast(float, strict=False).fill_null(0) for at in (11, 14, 17)
    )
    day = cell.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    return text.to_frame().select(day + (hour + minute / 60 + second / 3600) / 24).to_series()


def _parse_any(text: pl.Series, order: DateOrder | None, first_year: int) -> pl.Series:
    parts = (
        text.str.to_lowercase().str.extract_groups(rf"^{_DAY}(?:(?:[t ,]+|:| at ){_CLOCK})?$").struct.unnest()
    )
    day = pl.col("day")
    tidy = (
        day.str.replace(r"^(\d{4}-\d\d)$", "${1}-01")
        .str.replace(r"^([a-z]+)[- ]?(\d{4})$", "1-${1}-${2}")
        .str.replace(r"^(\d\d?)([a-z]{3})(\d+)$", "${1}-${2}-${3}")
        .str.replace(r"(\d)(?:st|nd|rd|th)", "${1}")
        .str.replace(r"sept\b", "sep")
        # 1.2.10 is more likely a version than a day.
        .str.replace(r"^(\d\.\d+|\d{1,3}\.\d)\.\d\d?$", "")
        .str.replace_all(r"[-/., ]+", "-")
    )

    def read(shape: str, form: str) -> pl.Expr:
        date = pl.when(day.str.contains(shape)).then(day).str.to_date(form, strict=False)
        if "%y" not in form or first_year == USUAL_FIRST_YEAR:
            return date
        centuries = (first_year + 99 - date.dt.year()) // 100
        return date.dt.offset_by((100 * centuries).cast(pl.String) + "y")

    date = pl.coalesce(read(shape, form) for shape, form in (*_PLAIN_FORMATS, *_FORMATS[order]))
    hours = pl.when(pl.col("hour").is_null()).then(0.0).otherwise(_hours())
    return parts.with_columns(tidy).select(date.cast(pl.Float64) + hours / 24).to_series().alias(text.name)


def parse_either_order(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Dates that end in a full year, read with the day first and with the month first."""
    full = text.set(~text.str.contains(r"^\D*\d\d?[-/. ]+\d\d?[-/., ]+\d{4}").fill_null(False), None)
    return parse_dates(full, "day-first"), parse_dates(full, "month-first")


def parse_certain_dates(text: pl.Series) -> pl.Series:
    """Dates such as 14/09/2024, which only one order fits."""
    day, month = parse_either_order(text)
    return day.fill_null(month).set((day != month).fill_null(False), None)


def zone_offsets(cells: pl.Series) -> pl.Series:
    """By how many hours each clock is ahead of UTC, or null where it has no zone."""
    if getattr(cells.dtype, "time_zone", None):
        return (cells.dt.base_utc_offset() + cells.dt.dst_offset()).dt.total_minutes() / 60
    if cells.dtype.is_temporal() or not cells.cast(pl.String).str.contains(_MORE_THAN_A_CLOCK).any():
        return pl.Series(cells.name, dtype=pl.Float64).clear(len(cells))
    parts = (
        as_text(cells)
        .str.to_lowercase()
        .str.extract_groups(rf"(?:^|[t ,:]){_TIME}\s*{_ZONE}$")
        .struct.unnest()
    )
    return parts.select(_offset()).to_series().alias(cells.name)


def parse_times(text: pl.Series) -> pl.Series:
    """Hours since midnight in UTC, or null. `10.15` is a number, so points count only as in `10.15.00`."""
    clock = text.set(~text.str.contains(r":|^\d\d\.\d\d\.\d\d$").fill_null(False), None)
    parts = clock.str.to_lowercase().str.extract_groups(f"^{_CLOCK}$").struct.unnest()
    return parts.select(_hours()).to_series().alias(text.name)


def parse_durations(text: pl.Series, minutes: bool) -> pl.Series:
    """`h:mm:ss` and `h:mm` in hours or, with `minutes`, `h:mm:ss` and `m:ss` in minutes. Otherwise null."""
    first, middle, last = map(_number, ("first", "middle", "last"))
    seconds = 3600 * first + 60 * middle + last
    length = pl.coalesce(seconds / (60 if minutes else 3600), first + last / 60)
    signed = pl.when(pl.col("sign").is_null()).then(length).otherwise(-length)
    values = text.str.extract_groups(_DURATION).struct.unnest().select(signed).to_series().alias(text.name)
    if not text.str.contains("day|^-?P").any():
        return values
    return values.fill_null(_spelled_hours(text) * (60 if minutes else 1))


def _spelled_hours(text: pl.Series) -> pl.Series:
    """Of `1 days 02:00:00` and of `P1DT2H`."""
    days, rest = (
        text.str.replace(r"^(-?\d+ days?)$", "${1} 0:00").str.extract_groups(_WITH_DAYS).struct.unnest()
    )
    rest = rest.set(rest.str.contains("day").fill_null(False), None)
    parts = [_number(name) * hours for name, hours in zip("DHMS", (24, 1, 1 / 60, 1 / 3600), strict=True)]
    length = pl.when(pl.coalesce(parts).is_not_null()).then(pl.sum_horizontal(parts))
    signed = pl.when(pl.col("sign").is_null()).then(length).otherwise(-length)
    iso = text.str.extract_groups(_ISO_DURATION).struct.unnest().select(signed).to_series()
    return iso.fill_null(24 * days.cast(pl.Float64) + parse_durations(rest, minutes=False))


def from_temporal(values: pl.Series) -> pl.Series:
    """The same numbers from a column that has a date or time type."""
    if values.dtype == pl.Time:
        return values.cast(pl.Int64) / 3.6e12
    if values.dtype == pl.Duration:
        return values.dt.total_microseconds() / 3.6e9
    return values.dt.epoch("us") / MICROSECONDS_PER_DAY


def spelled_time(value: float, unit: str) -> str:
    """Hours as `h:mm`, with any seconds, or minutes as `m:ss`.

    >>> spelled_time(26.5, ""), spelled_time(-1 / 90, ""), spelled_time(45.5, "minutes")
    ('26:30', '-0:00:40', '45:30')
    """
    minutes, seconds = divmod(round(abs(value) * (60 if unit == "minutes" else 3_600), 3), 60)
    rest = f":{seconds:06.3f}".rstrip("0").removesuffix(".")
    if unit == "minutes":
        return f"{'-' * (value < 0)}{minutes:.0f}{rest}"
    return f"{'-' * (value < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}{rest if seconds else ''}"


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _hours() -> pl.Expr:
    afternoon = (pl.col("half") == "p").cast(pl.Float64)
    hour = pl.coalesce(_number("hour") % 12 + 12 * afternoon, _number("hour"))
    clock = hour + _number("minute") / 60 + _number("second").fill_null(0) / 3600
    return pl.when(_number("hour") <= 24).then(clock - _offset().fill_null(0))


def _offset() -> pl.Expr:
    west = pl.col("zone").str.starts_with("-").cast(pl.Float64)
    named = pl.col("zone_name").replace_strict(
        list(ZONE_NAMES), list(map(float, ZONE_NAMES.values())), default=None
    )
    return pl.coalesce(_number("zone") + (1 - 2 * west) * _number("zone_minute").fill_null(0) / 60, named)
