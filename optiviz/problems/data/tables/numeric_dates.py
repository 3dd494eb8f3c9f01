"""Finds dates in a column that was read as numbers."""

import re

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.problems.data.tables.date_forms import YEAR
from optiviz.problems.data.tables.dates import MONTHS, days_of

# Among decimals, 1 in 50 ends like a year; but readings such as 8.2015 and 8.2016 share their whole part.
_YEARS_AFTER_A_POINT = range(1900, 2100)
_LEAST_MONTHS = 3
_YEAR_SHIFT = 10_000  # moves four digits before the point
_DECIMALS_KEPT = 6  # after the shift, so that only the float's own error is rounded away


def read_compact_dates(numbers: Array) -> Array | None:
    """Days since 1970, if every number is a date such as 20240131."""
    texts = [f"{number:.0f}" for number in numbers]
    if not all(re.fullmatch(rf"{YEAR}\d{{4}}|nan", text) for text in texts):
        return None
    days = days_of(pd.to_datetime(texts, format="%Y%m%d", errors="coerce"))
    return days if np.array_equal(np.isnan(days), np.isnan(numbers)) else None


def read_decimal_months(numbers: Array) -> Array | None:
    """Days since 1970, if every number is a month such as 01.2015."""
    lowest = np.fmin.reduce(numbers, initial=np.inf)
    highest = np.fmax.reduce(numbers, initial=-np.inf)
    if not 1 < lowest < highest < MONTHS + 1:
        return None
    is_filled = ~np.isnan(numbers)
    shifted = np.round(numbers[is_filled] * _YEAR_SHIFT, _DECIMALS_KEPT)
    months, years = np.divmod(shifted, _YEAR_SHIFT)
    if not np.isin(years, _YEARS_AFTER_A_POINT).all() or len(np.unique(months)) < _LEAST_MONTHS:
        return None
    days = np.full(len(numbers), np.nan)
    days[is_filled] = days_of(pd.to_datetime({"year": years, "month": months, "day": 1}))
    return days
