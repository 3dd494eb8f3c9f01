"""Dates as days, and times as hours. Patterns say which cells are dates, since pandas would take '3rd' for one."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optiviz.arrays import Array

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_TIME_AFTER = rf"(?:(?:T|,? +){_CLOCK} ?(?:Z|[-+]\d\d(?::?\d\d)?)?(?: ?[a-z]{{3,4}})?)?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_CLEAR_FORMS = (
    rf"{_YEAR}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME_AFTER}",
    rf"{_YEAR}[-/](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{_YEAR}|{_YEAR}-?Q[1-4]|{_YEAR}\d{{4}}T\d{{6}}Z?",
    rf"{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /]?(?:{_YEAR}|\d\d){_TIME_AFTER}",
    rf"{_MONTH},?[- /]{_YEAR}|{_YEAR}[- /]{_MONTH}(?:[- /]{_DAY})?",
)
_CLEAR_DATE = re.compile("|".join(_CLEAR_FORMS), re.IGNORECASE)
_VERSION_NUMBER = r"(?:\d\.\d+|\d+\.\d)\.\d\d$"
_YEAR_LAST = re.compile(
    rf"(?!{_VERSION_NUMBER})(?P<first>\d{{1,2}})(?P<mark>[-/.])(?P<second>\d{{1,2}})(?P=mark)"
    rf"(?P<year>{_YEAR}|\d\d)(?P<time>{_TIME_AFTER})",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?:(?P<days>\d+) days?,? )?(?P<hours>\d{1,3})[:.](?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)?",
    re.IGNORECASE,
)
_ZONE_NAME = re.compile(r" [A-Z]{1,3}T$")  # EST and the like mean different offsets in different countries
_FIRST_YEAR_OF_1900S = 69  # for years of two digits, as in POSIX
_MONTHS = 12
_EVEN_GAPS = 1.15  # the longest gap over the shortest; 31 days over 28 is less


class Dates(NamedTuple):
    days: Array  # since 1970; NaN for a cell that is no date
    is_order_unclear: bool = False  # if so, the month was taken to come first


def is_date(text: str) -> bool:
    return bool(_CLEAR_DATE.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def days_of(moments: Any) -> Array:
    """Days since 1970, from datetimes. Those without a time zone count as UTC."""
    naive = pd.DatetimeIndex(pd.to_datetime(moments, utc=True)).tz_localize(None)
    return (naive.to_numpy("datetime64[us]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def _parse(texts: Sequence[str]) -> Array:
    cells = pd.Series([_ZONE_NAME.sub("", text) for text in texts], dtype=object)
    days = days_of(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    others = np.isnan(days)
    with warnings.catch_warnings(action="ignore"):  # about how slow it is to read each cell by itself
        days[others] = days_of(pd.to_datetime(cells[others], format="mixed", errors="coerce", utc=True))
    return days


def _year_first(match: re.Match[str], is_day_first: bool) -> str:
    year = int(match["year"])
    if year < 100:
        year += 1900 if year >= _FIRST_YEAR_OF_1900S else 2000
    day = int(match["first" if is_day_first else "second"])
    month = int(match["second" if is_day_first else "first"])
    return f"{year}-{month:02}-{day:02}{match['time']}" if month <= _MONTHS else ""


def _is_evenly_spaced(days: Array) -> bool:
    gaps = np.diff(np.unique(np.floor(days[~np.isnan(days)])))
    return len(gaps) > 1 and bool(gaps.max() <= _EVEN_GAPS * gaps.min())


def read_dates(texts: Sequence[str]) -> Dates:
    """Whether the day or the month comes first is decided once, from all the cells."""
    matches = [_YEAR_LAST.fullmatch(text) for text in texts]
    clear = [text if _CLEAR_DATE.fullmatch(text) else "" for text in texts]

    def read(is_day_first: bool) -> Array:
        return _parse([_year_first(match, is_day_first) if match else text for match, text in zip(matches, clear)])

    year_last = [match for match in matches if match]
    for_day_first = sum(int(match["first"]) > _MONTHS for match in year_last)
    for_month_first = sum(int(match["second"]) > _MONTHS for match in year_last)
    if for_day_first or for_month_first:
        return Dates(read(is_day_first=for_day_first > for_month_first))
    if all(match["mark"] == "." for match in year_last):  # no country writes the month first with points
        return Dates(read(is_day_first=True))
    day_first = read(is_day_first=True)
    month_first = read(is_day_first=False)
    for days in (month_first, day_first):
        if _is_evenly_spaced(days):
            return Dates(days)
    return Dates(month_first, is_order_unclear=not np.array_equal(day_first, month_first, equal_nan=True))


def read_compact_dates(numbers: Array) -> Array | None:
    """Days since 1970, if every number is a date such as 20240131."""
    texts = [f"{number:.0f}" for number in numbers]
    if not all(re.fullmatch(rf"{_YEAR}\d{{4}}|nan", text) for text in texts):
        return None
    days = days_of(pd.to_datetime(texts, format="%Y%m%d", errors="coerce"))
    return days if np.array_equal(np.isnan(days), np.isnan(numbers)) else None


def read_hours(text: str) -> float:
    """A time of day or a duration, or else NaN."""
    match = _TIME.fullmatch(text)
    if match is None or not (":" in text or match["half"]):
        return np.nan
    hours = int(match["hours"])
    if match["half"]:
        hours = hours % 12 + (12 if match["half"].lower() == "pm" else 0)
    return 24 * float(match["days"] or 0) + hours + int(match["minutes"]) / 60 + float(match["seconds"] or 0) / 3600
