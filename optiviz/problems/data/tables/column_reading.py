"""Reads one column as numbers, dates, times or words."""

from typing import Any

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.problems.data.datasets import holds_numbers
from optiviz.problems.data.tables.amounts import as_amounts_or_words
from optiviz.problems.data.tables.column import Column, Place
from optiviz.problems.data.tables.date_forms import is_date
from optiviz.problems.data.tables.dates import days_of, read_dates
from optiviz.problems.data.tables.distinct_cells import MAJORITY, DistinctCells
from optiviz.problems.data.tables.names import Hint
from optiviz.problems.data.tables.numeric_dates import read_compact_dates, read_decimal_months
from optiviz.problems.data.tables.spelling import cell_key
from optiviz.problems.data.tables.times import read_times
from optiviz.problems.data.tables.words import as_words

_TRUTH = {"false": 0.0, "true": 1.0}
_SECONDS_IN_AN_HOUR = 3600


def category_column(series: Any) -> Column:
    """The cells as words, whatever they look like."""
    return as_words(DistinctCells(series))


def read_column(series: Any, place: Place, hint: Hint, mark: str) -> Column:
    series = series.infer_objects()
    kind = series.dtype.kind
    if kind == "M":  # datetimes
        return _date_column(days_of(series))
    if kind == "m":  # durations
        return _time_column(series.dt.total_seconds().to_numpy(float) / _SECONDS_IN_AN_HOUR)
    if kind == "c":
        raise place.error(series, series.notna().to_numpy(), "is a complex number")
    if holds_numbers(series):
        column = Column(series.to_numpy(float, na_value=np.nan))
    else:
        column = _read_text(DistinctCells(series), place, hint, mark)
    if column.has_words:
        return column
    if np.isinf(column.values).any():
        raise place.error(series, np.isinf(column.values), "is infinite")
    return _numbers_as_dates(column, hint) or column


def _read_text(cells: DistinctCells, place: Place, hint: Hint, mark: str) -> Column:
    return (
        _as_truths(cells)
        or _as_plain_numbers(cells, mark)
        or _as_dates(cells, place)
        or _as_times(cells, place)
        or as_amounts_or_words(cells, place, hint, mark)
    )


def _as_truths(cells: DistinctCells) -> Column | None:
    filled = cells.where(cells.is_filled)
    if not filled or any(cell_key(text) not in _TRUTH for text in filled):
        return None
    return Column(cells.by_row([_TRUTH.get(cell_key(text), np.nan) for text in cells.texts]))


def _as_plain_numbers(cells: DistinctCells, mark: str) -> Column | None:
    if mark != ".":
        return None
    values = pd.to_numeric(pd.Series(cells.texts, dtype=object), errors="coerce").to_numpy(float)
    return None if cells.unread(values).any() else Column(cells.by_row(values))


def _as_dates(cells: DistinctCells, place: Place) -> Column | None:
    if not cells.are_most(map(is_date, cells.texts)):
        return None
    dates = read_dates(cells.texts)
    if cells.share(~np.isnan(dates.days)) < MAJORITY:
        return None
    cells.refuse(place, cells.unread(dates.days), "is not a date like the others")
    return _date_column(cells.by_row(dates.days), dates.order, dates.doubt)


def _as_times(cells: DistinctCells, place: Place) -> Column | None:
    times = read_times(cells.texts)
    if not cells.are_most(~np.isnan(times.hours)):
        return None
    cells.refuse(place, cells.unread(times.hours), "is not a time like the others")
    cells.refuse(place, times.is_unclear, "may be h:m or m:s, since other times have three parts")
    return _time_column(cells.by_row(times.hours))


def _numbers_as_dates(column: Column, hint: Hint) -> Column | None:
    days = read_compact_dates(column.values) if hint is Hint.DATE else None
    if days is None and not column.reading:
        days = read_decimal_months(column.values)
    return None if days is None else _date_column(days)


def _date_column(days: Array, order: str = "", doubt: str = "") -> Column:
    since_first = days - np.fmin.reduce(days, initial=np.inf)
    reading = f"dates as days, {order} first" if order else "dates as days"
    return Column(since_first, reading, doubt, is_time=True)


def _time_column(hours: Array) -> Column:
    return Column(hours, "times as hours", is_time=True)
