"""Dates as days. Patterns say which cells are dates, since pandas would take '3rd' for one."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.problems.data.tables.centuries import find_centuries

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r"(?:Z|[-+]\d\d(?::?\d\d)?)?(?: ?[a-z]{3,4})?|(?:GMT|UTC)[-+]\d{1,2}(?::?\d\d)?"
_TIME_AFTER = rf"(?:(?:T|,? +){_CLOCK} ?(?:{_ZONE}))?"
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
_NAMED_MONTH_AND_SHORT_YEAR = re.compile(
    rf"(?P<before>{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH}[- /]{_DAY}(?:,? |[-/,])))"
    rf"(?P<year>\d\d)(?P<time>{_TIME_AFTER})",
    re.IGNORECASE,
)
_MONTH_AND_NUMBER = re.compile(rf"(?P<month>{_MONTH})(?:-| ?['’])(?P<number>\d{{1,2}})", re.IGNORECASE)
_FULL_YEAR = re.compile(rf"(?<![\d.]){_YEAR}(?!\d)|(?<=\.){_YEAR}(?= |$)")
_ZONE_NAME = re.compile(r" [A-Z]{1,3}T$")  # EST and the like mean different offsets in different countries
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)([-+])(\d{1,2}?):?(\d\d)?$", re.IGNORECASE)
_MONTHS = 12
_LONGEST_MONTH = 31
_EVEN_GAPS = 1.15  # the longest gap over the shortest; 31 days over 28 is less
_NEARLY_ALL = 0.9  # a reading that fails on more cells is the wrong one, and on fewer has met a mistake
# The wrong reading turns days into years, and so spreads a column out. A few dates may be close by chance.
_CLEARLY_SHORTER = 3
_LEAST_DATES_COMPARED = 8
_MOST_MONTHS_PER_DAY = 0.75  # days strewn over a year span as many months, if they are read as years
# Among decimals, 1 in 50 ends like a year; but readings such as 8.2015 and 8.2016 share their whole part.
_YEARS_AFTER_A_POINT = (1900, 2100)
_LEAST_MONTHS = 3


class Dates(NamedTuple):
    days: Array  # since 1970; NaN for a cell that is no date
    order: str = ""  # which part was taken to come first, if that needs saying
    doubt: str = ""  # what the cells leave open


def is_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_CLEAR_DATE, _YEAR_LAST, _MONTH_AND_NUMBER))


def days_of(moments: Any) -> Array:
    """Days since 1970, from datetimes. Those without a time zone count as UTC."""
    naive = pd.DatetimeIndex(pd.to_datetime(moments, utc=True)).tz_localize(None)
    return (naive.to_numpy("datetime64[us]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def _with_plain_zone(text: str) -> str:
    """pandas would take GMT+1 for an hour behind, as POSIX does."""
    text = _NAMED_OFFSET.sub(lambda match: f"{match[1]}{match[2]:0>2}:{match[3] or '00'}", text)
    return _ZONE_NAME.sub("", text)


def _parse(texts: Sequence[str]) -> Array:
    cells = pd.Series([_with_plain_zone(text) if ":" in text else text for text in texts], dtype=object)
    days = days_of(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True))
    others = np.isnan(days)
    with warnings.catch_warnings(action="ignore"):  # about how slow it is to read each cell by itself
        days[others] = days_of(pd.to_datetime(cells[others], format="mixed", errors="coerce", utc=True))
    return days


def _distinct(days: Array) -> Array:
    return np.unique(np.floor(days[~np.isnan(days)]))


def _span(days: Array) -> float:
    return float(np.diff(_distinct(days)).sum())


def _is_evenly_spaced(days: Array) -> bool:
    gaps = np.diff(_distinct(days))
    return len(gaps) > 1 and bool(gaps.max() <= _EVEN_GAPS * gaps.min())


def _are_on_month_edges(days: Array) -> bool:
    moments = pd.to_datetime(_distinct(days), unit="D")
    return bool((moments.is_month_start | moments.is_month_end).all())


def _ends_in_years(matches: Sequence[re.Match[str]]) -> bool:
    """Whether Jan-15 is January 2015, as Excel means it, and not the 15th."""
    if not matches or any(len(match["number"]) < 2 for match in matches):
        return False
    numbers = {int(match["number"]) for match in matches}
    if not 1 <= min(numbers) <= max(numbers) <= _LONGEST_MONTH:
        return True
    years = max(numbers) - min(numbers) + 1
    as_days = _parse([f"{match['number']} {match['month']} 2000" for match in matches])
    fill_the_years = 2 * len(numbers) >= years
    return fill_the_years and _MONTHS * (years - 1) <= _MOST_MONTHS_PER_DAY * _span(as_days)


def _with_first_days(texts: Sequence[str]) -> list[str]:
    """Jan-15 as 1-Jan-15."""
    matches = list(map(_MONTH_AND_NUMBER.fullmatch, texts))
    if not _ends_in_years([match for match in matches if match]):
        return list(texts)
    return [f"1-{match['month']}-{match['number']}" if match else text for match, text in zip(matches, texts)]


class _DateReader:
    """Which part comes first is decided once, from all the cells."""

    def __init__(self, texts: Sequence[str]) -> None:
        texts = _with_first_days(texts)
        self.matches = list(map(_YEAR_LAST.fullmatch, texts))
        self.numeric = [match for match in self.matches if match]
        self.clear = [text if _CLEAR_DATE.fullmatch(text) else "" for text in texts]
        self.named = list(map(_NAMED_MONTH_AND_SHORT_YEAR.fullmatch, self.clear))

    def read(self) -> Dates:
        usual = self._with_year_last()
        if not self.numeric or any(len(match["first"]) != 2 or len(match["year"]) != 2 for match in self.numeric):
            return usual
        return self._likelier(usual, self._in_order(year="first", month="second", day="year")._replace(order="year"))

    def _in_order(self, year: str, month: str, day: str) -> Dates:
        """Each argument names the part of a numeric date that holds it."""
        years = {int(match[year]) for match in self.numeric} | {int(match["year"]) for match in self.named if match}
        short_years = {number for number in years if number < 100}
        if short_years:
            years |= {int(found[0]) for found in map(_FULL_YEAR.search, self.clear) if found}
        full_years, are_clear = find_centuries(short_years, years - short_years)

        def spelled(numeric: re.Match[str] | None, named: re.Match[str] | None, clear: str) -> str:
            if named:
                return f"{named['before']}{full_years[int(named['year'])]}{named['time']}"
            if not numeric or int(numeric[month]) > _MONTHS or int(numeric[day]) > _LONGEST_MONTH:
                return clear
            full_year = full_years.get(int(numeric[year]), numeric[year])
            return f"{full_year}-{numeric[month]:0>2}-{numeric[day]:0>2}{numeric['time']}"

        days = _parse(list(map(spelled, self.matches, self.named, self.clear)))
        return Dates(days, doubt="" if are_clear else "dates whose century is unclear")

    def _with_year_last(self) -> Dates:
        def read(is_day_first: bool) -> Dates:
            day, month = ("first", "second") if is_day_first else ("second", "first")
            return self._in_order("year", month, day)

        for_day_first = sum(int(match["first"]) > _MONTHS for match in self.numeric)
        for_month_first = sum(int(match["second"]) > _MONTHS for match in self.numeric)
        if for_day_first or for_month_first:
            return read(is_day_first=for_day_first > for_month_first)
        day_first = read(is_day_first=True)
        if all(match["mark"] == "." for match in self.numeric):  # no country writes the month first with points
            return day_first
        month_first = read(is_day_first=False)
        if _is_evenly_spaced(month_first.days) or np.array_equal(day_first.days, month_first.days, equal_nan=True):
            return month_first
        if _is_evenly_spaced(day_first.days):
            return day_first
        return Dates(month_first.days, "month", "dates that may have the day or the month first")

    def _likelier(self, usual: Dates, year_first: Dates) -> Dates:
        """Of the two readings of 23-12-01."""
        usual_count = np.isfinite(usual.days).sum()
        year_first_count = np.isfinite(year_first.days).sum()
        if year_first_count <= _NEARLY_ALL * usual_count:
            return usual
        if usual_count <= _NEARLY_ALL * year_first_count:
            return year_first
        if _span(usual.days) <= _span(year_first.days) or _are_on_month_edges(usual.days):
            return usual
        if _is_evenly_spaced(year_first.days):
            return year_first
        if _is_evenly_spaced(usual.days):
            return usual
        are_enough = len(_distinct(usual.days)) >= _LEAST_DATES_COMPARED
        is_clearly_shorter = are_enough and _CLEARLY_SHORTER * _span(year_first.days) <= _span(usual.days)
        has_dashes = self.numeric[0]["mark"] == "-"  # with other marks the year is seldom first
        if is_clearly_shorter and has_dashes:
            return year_first
        if is_clearly_shorter or (has_dashes and year_first_count >= usual_count):
            return year_first._replace(doubt="dates that may have the year first or last")
        return usual


def read_dates(texts: Sequence[str]) -> Dates:
    return _DateReader(texts).read()


def read_compact_dates(numbers: Array) -> Array | None:
    """Days since 1970, if every number is a date such as 20240131."""
    texts = [f"{number:.0f}" for number in numbers]
    if not all(re.fullmatch(rf"{_YEAR}\d{{4}}|nan", text) for text in texts):
        return None
    days = days_of(pd.to_datetime(texts, format="%Y%m%d", errors="coerce"))
    return days if np.array_equal(np.isnan(days), np.isnan(numbers)) else None


def read_decimal_months(numbers: Array) -> Array | None:
    """Days since 1970, if every number is a month such as 01.2015."""
    if not 1 < np.fmin.reduce(numbers, initial=np.inf) < np.fmax.reduce(numbers, initial=-np.inf) < _MONTHS + 1:
        return None
    is_filled = ~np.isnan(numbers)
    months, years = np.divmod(np.round(numbers[is_filled] * 10_000, 6), 10_000)
    are_years = np.isin(years, np.arange(*_YEARS_AFTER_A_POINT)).all()
    if not are_years or len(np.unique(months)) < _LEAST_MONTHS:
        return None
    days = np.full(len(numbers), np.nan)
    days[is_filled] = days_of(pd.to_datetime({"year": years, "month": months, "day": 1}))
    return days
