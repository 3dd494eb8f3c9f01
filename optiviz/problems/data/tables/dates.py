"""Reads a column of written dates as days."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.problems.data.tables.centuries import CENTURY, Centuries, find_centuries
from optiviz.problems.data.tables.date_forms import (
    CLEAR_DATE,
    FULL_YEAR,
    MONTH_AND_NUMBER,
    NAMED_MONTH_AND_SHORT_YEAR,
    THREE_NUMBERS,
)

_ZONE_NAME = re.compile(r" [A-Z]{1,3}T$")  # EST and the like mean different offsets in different countries
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?P<sign>[-+])(?P<hours>\d{1,2}?):?(?P<minutes>\d\d)?$", re.IGNORECASE)
MONTHS = 12
_LONGEST_MONTH = 31
_EVEN_GAPS = 1.15  # the longest gap over the shortest; 31 days over 28 is less
_NEARLY_ALL = 0.9  # a reading that fails on more cells is the wrong one, and on fewer has met a mistake
# The wrong reading turns days into years, and so spreads a column out. A few dates may be close by chance.
_CLEARLY_SHORTER = 3
_LEAST_DATES_COMPARED = 8
_MOST_MONTHS_PER_DAY = 0.75  # days strewn over a year span as many months, if they are read as years
_SHORT_YEAR_DIGITS = 2


class Dates(NamedTuple):
    days: Array  # since 1970; NaN for a cell that is no date
    order: str = ""  # which part was taken to come first, if that needs saying
    doubt: str = ""  # what the cells leave open


class _Order(NamedTuple):
    """Which group of a numeric date's match holds each part."""

    year: str
    month: str
    day: str


_DAY_FIRST = _Order(day="first", month="second", year="third")
_MONTH_FIRST = _Order(month="first", day="second", year="third")
_YEAR_FIRST = _Order(year="first", month="second", day="third")


class _Cell(NamedTuple):
    numeric: re.Match[str] | None  # as in 01/02/03
    named: re.Match[str] | None  # as in 1 Feb 03
    clear: str  # the text, if the order of its parts is plain

    @classmethod
    def of(cls, text: str) -> "_Cell":
        clear = text if CLEAR_DATE.fullmatch(text) else ""
        return cls(THREE_NUMBERS.fullmatch(text), NAMED_MONTH_AND_SHORT_YEAR.fullmatch(clear), clear)

    def spelled(self, order: _Order, full_years: dict[int, int]) -> str:
        """So that it can be read in only one way."""
        if self.named:
            year = full_years[int(self.named["year"])]
            return f"{self.named['before']}{year}{self.named['time']}"
        if not self.numeric:
            return self.clear
        written_year, month, day = self.numeric.group(order.year, order.month, order.day)
        if int(month) > MONTHS or int(day) > _LONGEST_MONTH:
            return self.clear
        full_year = full_years.get(int(written_year), written_year)
        return f"{full_year}-{month:0>2}-{day:0>2}{self.numeric['time']}"


def days_of(moments: Any) -> Array:
    """Days since 1970, from datetimes. Those without a time zone count as UTC."""
    naive = pd.DatetimeIndex(pd.to_datetime(moments, utc=True)).tz_localize(None)
    return (naive.to_numpy("datetime64[us]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def _with_plain_zone(text: str) -> str:
    """pandas would take GMT+1 for an hour behind, as POSIX does."""
    text = _NAMED_OFFSET.sub(lambda match: f"{match['sign']}{match['hours']:0>2}:{match['minutes'] or '00'}", text)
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
    if not matches or any(len(match["number"]) < _SHORT_YEAR_DIGITS for match in matches):
        return False
    numbers = {int(match["number"]) for match in matches}
    if not 1 <= min(numbers) <= max(numbers) <= _LONGEST_MONTH:
        return True
    years = max(numbers) - min(numbers) + 1
    as_days = _parse([f"{match['number']} {match['month']} 2000" for match in matches])
    fill_the_years = len(numbers) >= years / 2
    return fill_the_years and MONTHS * (years - 1) <= _MOST_MONTHS_PER_DAY * _span(as_days)


def _with_first_days(texts: Sequence[str]) -> list[str]:
    """Jan-15 as 1-Jan-15."""
    matches = list(map(MONTH_AND_NUMBER.fullmatch, texts))
    if not _ends_in_years([match for match in matches if match]):
        return list(texts)
    return [f"1-{match['month']}-{match['number']}" if match else text for match, text in zip(matches, texts)]


def _may_start_with_year(numeric: re.Match[str]) -> bool:
    return len(numeric["first"]) == len(numeric["third"]) == _SHORT_YEAR_DIGITS


class _DateReader:
    """Which part comes first is decided once, from all the cells."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.cells = [_Cell.of(text) for text in _with_first_days(texts)]
        self.numeric = [cell.numeric for cell in self.cells if cell.numeric]

    def read(self) -> Dates:
        usual = self._with_year_last()
        if not self.numeric or not all(map(_may_start_with_year, self.numeric)):
            return usual
        year_first = self._in_order(_YEAR_FIRST)._replace(order="year")
        return self._likelier(usual, year_first)

    def _centuries(self, order: _Order) -> Centuries:
        years = {int(match[order.year]) for match in self.numeric}
        years |= {int(cell.named["year"]) for cell in self.cells if cell.named}
        short_years = {year for year in years if year < CENTURY}
        if short_years:
            searches = (FULL_YEAR.search(cell.clear) for cell in self.cells)
            years |= {int(found[0]) for found in searches if found}
        return find_centuries(short_years, years - short_years)

    def _in_order(self, order: _Order) -> Dates:
        centuries = self._centuries(order)
        days = _parse([cell.spelled(order, centuries.full_years) for cell in self.cells])
        return Dates(days, doubt="" if centuries.are_clear else "dates whose century is unclear")

    def _with_year_last(self) -> Dates:
        for_day_first = sum(int(match["first"]) > MONTHS for match in self.numeric)
        for_month_first = sum(int(match["second"]) > MONTHS for match in self.numeric)
        if for_day_first or for_month_first:
            return self._in_order(_DAY_FIRST if for_day_first > for_month_first else _MONTH_FIRST)
        day_first = self._in_order(_DAY_FIRST)
        if all(match["mark"] == "." for match in self.numeric):  # no country writes the month first with points
            return day_first
        month_first = self._in_order(_MONTH_FIRST)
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
