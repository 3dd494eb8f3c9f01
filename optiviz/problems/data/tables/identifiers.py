"""Tells the columns that only name or number the rows. In a sorted table they give the target away."""

from enum import StrEnum
from typing import Any

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.data.datasets import MOST_CLASSES
from optiviz.problems.data.tables.column import FEW_VALUES, Column
from optiviz.problems.data.tables.names import Hint


class Reason(StrEnum):
    """The usual reasons for leaving a column out."""

    AS_ASKED = "as asked"
    NO_NAME = "no name"
    EMPTY = "empty"
    IDENTIFIER = "an identifier"
    ROW_NUMBERS = "row numbers"
    SERIAL_NUMBERS = "serial numbers"


COUNTERS = (Reason.ROW_NUMBERS, Reason.SERIAL_NUMBERS)  # reasons that rest on the values alone
_FLAG_VALUES = 2  # a column with no more than these is a flag, whatever its name or length

# Fewer rows than these may count up, or hold each number once, by chance.
_LEAST_ROWS_IN_ORDER = 8
_LEAST_ROWS_SHUFFLED = 20
_NEARLY_ALL = 0.9
_YEARS = range(1800, 2101)
# Serial numbers creep up from a high start, as in 2024000, 2024003. A sweep or a sorted measurement takes longer steps.
_LEAST_ROWS_WITH_GAPS = 20
_LEAST_START_IN_STEPS = 250
_LONGEST_STEP = 100


def _has_whole_numbers(column: Column) -> bool:
    """Bare ones: neither dates nor amounts with a unit."""
    if column.has_words or column.reading:
        return False
    return not (np.floor(column.values) < column.values).any()


def _are_years(values: Array) -> bool:
    return values.min() in _YEARS and values.max() in _YEARS


def _is_in_order(values: Array) -> bool:
    """With no value twice."""
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _are_serial_numbers(values: Array) -> bool:
    if len(values) < _LEAST_ROWS_WITH_GAPS or not _is_in_order(values) or _are_years(values):
        return False
    usual_step = np.median(np.abs(np.diff(values)))
    return bool(usual_step == 1 or usual_step <= min(_LONGEST_STEP, values.min() / _LEAST_START_IN_STEPS))


def _numbers_the_rows(column: Column, rows_in_table: int) -> bool:
    """Whether the values count the table's rows, some of which may have been left out since."""
    values = column.values
    low = values.min()
    high = values.max()
    if not len(values) <= high - low + 1 <= rows_in_table or _are_years(values):
        return False
    if _is_in_order(values):
        return len(values) >= _LEAST_ROWS_IN_ORDER
    return low in (0, 1) and len(values) >= _LEAST_ROWS_SHUFFLED and len(np.unique(values)) == len(values)


def is_numbered_category(series: Any, column: Column, hint: Hint) -> bool:
    """A few codes that repeat, such as a store_id from 1 to 5."""
    return hint is Hint.CODE and _has_whole_numbers(column) and _FLAG_VALUES < series.nunique() <= _most_codes(column)


def _most_codes(column: Column) -> int:
    return min(FEW_VALUES, len(column.values) // 2)


def _reason_against_words(column: Column, hint: Hint) -> str:
    distinct = len(set(column.values))
    if distinct > min(MOST_CLASSES, max(_FLAG_VALUES, len(column.values) // 2)):
        return f"text with {distinct:,} different values"
    return Reason.IDENTIFIER if hint is Hint.CODE and distinct > FEW_VALUES else ""


def reason_to_leave_out(series: Any, column: Column, hint: Hint, rows_in_table: int) -> str:
    """Empty for a column that is a real input."""
    if column.doubt:
        return column.doubt
    if column.has_words:
        return _reason_against_words(column, hint)
    if hint in (Hint.QUANTITY, Hint.DATE) or not _has_whole_numbers(column):
        return ""
    if hint is Hint.CODE and series.nunique() > _most_codes(column):
        return Reason.IDENTIFIER
    if hint is Hint.NUMBERING and series.nunique() >= max(_NEARLY_ALL * series.count(), _LEAST_ROWS_IN_ORDER):
        return Reason.IDENTIFIER
    if _numbers_the_rows(column, rows_in_table):
        return Reason.ROW_NUMBERS
    return Reason.SERIAL_NUMBERS if _are_serial_numbers(column.values) else ""
