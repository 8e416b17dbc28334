"""Stata, SPSS and SAS store a date as a count, and only its display format says of what.

pyreadstat knows few of the formats, and wraps durations at 24 hours, so the counts are converted here.
"""

import re
from typing import Literal

import numpy as np
import polars as pl

Meaning = Literal["date", "moment", "clock", "duration"]
_DAY = 86_400
_SAS_START = _STATA_START = np.datetime64("1960-01-01")
_SPSS_START = np.datetime64("1582-10-14")
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999

# By program: the name of a format, what it shows, and the seconds in each step of the count.
_FORMATS: dict[str, list[tuple[str, Meaning, float]]] = {
    "SPSS": [
        (r"[AEJS]?DATE|QYR|MOYR|WKYR", "date", 1),
        (r"DATETIME|YMDHMS", "moment", 1),
        (r"[DM]?TIME", "duration", 1),
    ],
    "SAS": [
        (r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|NLDATM\w*|EURDFDT", "moment", 1),
        (r"(B|E|IS)8601(D[NTXZ]|LX)", "moment", 1),
        (r"TOD|TIMEAMPM|NLTIME|NLTIMAP|(B|E|IS)8601(T[MXZ]|LZ)", "clock", 1),
        (r"TIME|HHMM|HOUR|MMSS", "duration", 1),
        (
            r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|MONTH|QTRR?|YEAR|MONYY|YYMON",
            "date",
            _DAY,
        ),
        (r"(DOW|MON)NAME|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JULDAY|JULIAN|PDJUL[GI]", "date", _DAY),
        (r"(B|E|IS)8601DA|NLDATE\w*|EURDF\w+|MINGUO|NENGO|H(EB)?DATE", "date", _DAY),
    ],
    "Stata": [
        (r"%-?t[cC]([Hh]{2}|MM|mm|SS|ss|\.s+|[AaPp]\.?[Mm]\.?|[:._ +]|!.)+", "clock", 0.001),
        (r"%-?t[cC].*", "moment", 0.001),
        (r"%-?t?d.*", "date", _DAY),
    ],
}
_STATA_PERIODS = {"w": 52, "m": 12, "q": 4, "h": 2}  # in a year


def as_displayed(counts: pl.Series, program: str, display: str | None) -> pl.Series | None:
    """The dates, times or durations that the counts stand for. None if they are plain numbers."""
    if not display or not counts.dtype.is_numeric():
        return None
    values = counts.cast(pl.Float64).to_numpy()
    if program == "Stata" and (period := re.match(r"%-?t([wmqh])", display)):
        return _typed(counts.name, _first_days(values, _STATA_PERIODS[period[1]]) * _DAY, "date")
    name = display if program == "Stata" else display.upper().rstrip("0123456789.")
    for pattern, meaning, step in _FORMATS[program]:
        if re.fullmatch(pattern, name):
            start = {"SPSS": _SPSS_START, "SAS": _SAS_START, "Stata": _STATA_START}[program]
            shift = float(start.astype(np.int64)) * _DAY if meaning in ("date", "moment") else 0
            return _typed(counts.name, values * step + shift, meaning)
    return None


def _first_days(counts: np.ndarray, per_year: int) -> np.ndarray:
    """Stata's last week of a year takes the odd days, so every year starts a week."""
    years, within = np.divmod(np.nan_to_num(counts).clip(-1e9, 1e9).astype(np.int64), per_year)
    months = 12 * (years - 10) + within * (12 // per_year)
    days = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return np.where(np.isnan(counts), np.nan, days + 7 * within * (per_year == 52))


def _typed(name: str, seconds: np.ndarray, meaning: Meaning) -> pl.Series | None:
    if (seconds < _FIRST_DAY * _DAY).any() or (seconds > _LAST_DAY * _DAY).any():
        return None
    micro = (pl.Series(name, seconds, nan_to_null=True) * 1e6).round().cast(pl.Int64)
    if meaning in ("date", "moment"):
        moments = micro.cast(pl.Datetime("us"))
        return moments.dt.date() if meaning == "date" else moments
    if meaning == "duration" and ((seconds < 0) | (seconds >= _DAY)).any():
        return micro.cast(pl.Duration("us"))
    return (micro % (_DAY * 10**6) * 1_000).cast(pl.Time)
