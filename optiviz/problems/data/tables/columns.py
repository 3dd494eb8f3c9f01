"""Reads one column as numbers, dates, times or words."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.problems.data.tables import dates
from optiviz.problems.data.tables.categories import find_categories
from optiviz.problems.data.tables.names import Hint
from optiviz.problems.data.tables.numbers import Amount, decimal_evidence, read_amount
from optiviz.problems.data.tables.spelling import MISSING, cell_key, is_placeholder
from optiviz.problems.data.tables.times import read_times
from optiviz.text import one_line

FEW_VALUES = 20  # a column of codes with no more than these is a category
# Odd cells among numbers are mistakes, unless there are at least this many, and this share.
_DELIBERATE_COUNT = 3
_DELIBERATE_SHARE = 0.05
_MOST_GRADES = 10  # as in 2, 3, 4, 5more
_MOST_UNITS = 4
_SMALL_SHARE = 0.1  # among percentages below this, 0.5 is more likely 0.5% than a half
_MULTIPLIERS = {"k", "m", "b", "bn", "mn", "mio", "thousand", "million", "billion"}
_TRUTH = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Column:
    values: Array  # floats with NaN for empty cells, or else keys of words with "" for them
    reading: str = ""  # how the cells were read, if that needs saying
    doubt: str = ""  # why it should not be an input, if its cells show that
    is_time: bool = False
    examples: str = ""  # of the spellings that the reading is about

    @property
    def has_words(self) -> bool:
        return bool(self.values.dtype == object)

    def named(self, label: str) -> str:
        return f"{label} ({self.examples})" if self.examples else label

    @property
    def is_empty(self) -> Array:
        return self.values == "" if self.has_words else np.isnan(self.values)


@dataclass(frozen=True)
class Place:
    """Where a column is, for messages."""

    label: str
    row_noun: str
    advice: str

    def error(self, series: Any, is_bad: Array, problem: str) -> InputError:
        first = int(is_bad.argmax())
        cell = one_line(str(series.iloc[first]))[:60]
        column = self.label if self.label.startswith("column ") else f"column '{self.label}'"
        return InputError(f"{self.row_noun} {series.index[first]}, {column}: '{cell}' {problem}; {self.advice}")


class _Cells:
    """A column's distinct cells, so that each is read once. Masks and values are over these, unless said otherwise."""

    def __init__(self, series: Any) -> None:
        codes, distinct = pd.factorize(series)
        self.originals = [*distinct.tolist(), ""]
        self.codes = np.where(codes < 0, len(distinct), codes)
        self.texts = [str(cell).strip() for cell in self.originals]
        self.counts = np.bincount(self.codes, minlength=len(self.texts))
        self.is_filled = np.array([not is_placeholder(text) for text in self.texts])

    def where(self, mask: Array) -> list[str]:
        return [self.texts[index] for index in np.flatnonzero(mask)]

    def share(self, mask: Iterable[bool] | Array) -> float:
        """Of the rows that are filled."""
        chosen = np.fromiter(mask, bool) & self.is_filled
        return float(self.counts[chosen].sum() / max(1, self.counts[self.is_filled].sum()))

    def are_deliberate(self, mask: Array) -> bool:
        return self.counts[mask].sum() >= _DELIBERATE_COUNT and self.share(mask) >= _DELIBERATE_SHARE

    def by_row(self, values: Any) -> Array:
        return np.asarray(values)[self.codes]


def _is_na_a_code(texts: Iterable[str]) -> bool:
    """NA is North America among EU and AS, and missing among yes and no."""
    others = set(texts) - MISSING
    return all(map(str.isupper, others)) and any(len(text) == 2 for text in others) and "YES" not in others


def _words(cells: _Cells, doubt: str = "") -> Column:
    missing = MISSING - {"NA"} if _is_na_a_code(cells.texts) else MISSING
    counts: Counter[str] = Counter()
    for text, count in zip(cells.texts, cells.counts.tolist()):
        if text not in missing:
            counts[text] += count
    keys, reading, examples = find_categories(counts)
    values = np.array([keys.get(text, "") for text in cells.texts], object)
    return Column(cells.by_row(values), reading, doubt, examples=examples)


def _mixed_amounts(cells: _Cells, units: list[str]) -> Column:
    """A few values, such as 1st, 2nd and 3rd, are a category. So are those with many endings, such as seats."""
    are_amounts = cells.is_filled.sum() > FEW_VALUES and len(units) <= _MOST_UNITS
    return _words(cells, f"mixed units: {', '.join(units)}" if are_amounts else "")


def _dates(days: Array, order: str = "", doubt: str = "") -> Column:
    since_first = days - np.fmin.reduce(days, initial=np.inf)
    return Column(since_first, f"dates as days, {order} first" if order else "dates as days", doubt, is_time=True)


def _times(hours: Array) -> Column:
    return Column(hours, "times as hours", is_time=True)


def _unit_key(unit: str) -> str:
    """1 year and 2 years have one unit, but 1 m and 2 ms do not."""
    return unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()


class _TextReader:
    def __init__(self, series: Any, place: Place, hint: Hint) -> None:
        self.series = series
        self.place = place
        self.hint = hint
        self.cells = _Cells(series)

    def read(self, mark: str) -> Column:
        return self._truths() or self._plain_numbers(mark) or self._moments() or self._amounts_or_words(mark)

    def _refuse(self, is_bad: Array, problem: str) -> None:
        if is_bad.any():
            raise self.place.error(self.series, self.cells.by_row(is_bad), problem)

    def _refuse_unread(self, values: Array, problem: str) -> None:
        self._refuse(np.isnan(values) & self.cells.is_filled, problem)

    def _truths(self) -> Column | None:
        filled = self.cells.where(self.cells.is_filled)
        if not filled or any(cell_key(text) not in _TRUTH for text in filled):
            return None
        return Column(self.cells.by_row([_TRUTH.get(cell_key(text), np.nan) for text in self.cells.texts]))

    def _plain_numbers(self, mark: str) -> Column | None:
        if mark != ".":
            return None
        values = pd.to_numeric(pd.Series(self.cells.texts, dtype=object), errors="coerce").to_numpy(float)
        return None if np.isnan(values[self.cells.is_filled]).any() else Column(self.cells.by_row(values))

    def _moments(self) -> Column | None:
        cells = self.cells
        if cells.share(map(dates.is_date, cells.texts)) > 0.5:
            days, order, doubt = dates.read_dates(cells.texts)
            if cells.share(~np.isnan(days)) >= 0.5:
                self._refuse_unread(days, "is not a date like the others")
                return _dates(cells.by_row(days), order, doubt)
        hours, is_unclear = read_times(cells.texts)
        if cells.share(~np.isnan(hours)) > 0.5:
            self._refuse_unread(hours, "is not a time like the others")
            self._refuse(is_unclear, "may be h:m or m:s, since other times have three parts")
            return _times(cells.by_row(hours))
        return None

    def _amounts_or_words(self, mark: str) -> Column:
        cells = self.cells
        mark = decimal_evidence(cell for cell in cells.originals if isinstance(cell, str))[0] or mark
        # A spreadsheet's or a DataFrame's own numbers always print with a point.
        marks = [mark if isinstance(cell, str) else "." for cell in cells.originals]
        amounts = list(map(read_amount, cells.texts, marks))
        units = sorted({_unit_key(amount.unit) for amount in amounts if amount and amount.unit})
        currencies = sorted({amount.currency for amount in amounts if amount and amount.currency})
        has_unit = np.array([bool(amount and amount.unit) for amount in amounts])
        is_mostly_units = cells.share(has_unit) > 0.5
        if len(currencies) > 1:
            return _mixed_amounts(cells, currencies)
        if len(units) > 1 and is_mostly_units:
            return _mixed_amounts(cells, units)
        is_bare = np.array([bool(amount and amount.value and not amount.unit) for amount in amounts])
        # 70 among 68 kg is in kg, but 900 among 1.2k is not in thousands.
        unit = units[0] if is_mostly_units else ""
        if unit in _MULTIPLIERS and is_bare.any():
            return _mixed_amounts(cells, [unit, "none"])
        values = np.array([_value(amount, unit) for amount in amounts])
        if np.isnan(values[cells.is_filled]).any():
            column = self._numbers_and_words(values)
            if not column.has_words:
                self._refuse_lost_per_cent(values)
            return column
        self._refuse_lost_per_cent(values)
        spelled = next((amount.unit for amount in amounts if amount and amount.unit), "")
        return Column(cells.by_row(values), f"numbers in {spelled}" if spelled else "")

    def _refuse_lost_per_cent(self, values: Array) -> None:
        """Among 10% and 49%, 0.45 is a share, but 45 has probably lost its sign."""
        has_sign = np.array(["%" in unicodedata.normalize("NFKC", text) for text in self.cells.texts])
        has_sign &= ~np.isnan(values)
        if not has_sign.any():
            return
        sizes = np.abs(np.nan_to_num(values))
        largest = sizes[has_sign].max()
        is_share = (sizes <= min(largest, 1)) | ((sizes < 1) & (largest >= _SMALL_SHARE))
        is_odd = ~has_sign & ~is_share
        if self.cells.share(is_odd) > self.cells.share(has_sign):
            self._refuse(has_sign, "has a % sign, unlike the others")
        self._refuse(is_odd, "has no % sign, unlike the others")

    def _numbers_and_words(self, values: Array) -> Column:
        """Tells words, grades, codes and a word for "no value" from numbers with a mistake among them."""
        cells = self.cells
        is_number = ~np.isnan(values)
        is_word = cells.is_filled & ~is_number
        words = cells.where(is_word)
        with_digits = [word for word in words if any(map(str.isdigit, word))]
        is_deliberate = cells.are_deliberate(is_word)
        if is_deliberate and len(words) == 1 and not with_digits and is_number.sum() > _MOST_GRADES:
            return Column(cells.by_row(values), f"'{one_line(words[0])}' as an empty cell")
        if cells.share(is_word) > 0.5:
            return _words(cells)
        if is_deliberate and cells.is_filled.sum() <= _MOST_GRADES and cells.counts[is_word].min() > 1:
            return _words(cells)
        are_whole = bool((values[is_number] == np.round(values[is_number])).all())
        are_codes = is_deliberate and sum(any(map(str.isalpha, word)) for word in with_digits) >= _DELIBERATE_COUNT
        if are_whole and (are_codes or self.hint in (Hint.CODE, Hint.NUMBERING)):
            return _words(cells, "codes" if cells.is_filled.sum() > FEW_VALUES else "")
        raise self.place.error(self.series, cells.by_row(is_word), "is not a number")


def _value(amount: Amount | None, unit: str) -> float:
    return amount.value if amount and _unit_key(amount.unit) in ("", unit) else np.nan


def category_column(series: Any) -> Column:
    """The cells as words, whatever they look like."""
    return _words(_Cells(series))


def read_column(series: Any, place: Place, hint: Hint, mark: str) -> Column:
    series = series.infer_objects()
    kind = series.dtype.kind
    if kind == "M":
        return _dates(dates.days_of(series))
    if kind == "m":
        return _times(series.dt.total_seconds().to_numpy(float) / 3600)
    if kind == "c":
        raise place.error(series, series.notna().to_numpy(), "is a complex number")
    if kind in "fiub":
        column = Column(series.to_numpy(float, na_value=np.nan))
    else:
        column = _TextReader(series, place, hint).read(mark)
    if column.has_words:
        return column
    if np.isinf(column.values).any():
        raise place.error(series, np.isinf(column.values), "is infinite")
    if hint is Hint.DATE and (days := dates.read_compact_dates(column.values)) is not None:
        return _dates(days)
    if not column.reading and (days := dates.read_decimal_months(column.values)) is not None:
        return _dates(days)
    return column
