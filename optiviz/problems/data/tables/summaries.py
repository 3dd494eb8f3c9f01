"""Finds a row of totals or averages at either end of a table, by its numbers or else by its label."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.problems.data.tables.columns import Column
from optiviz.problems.data.tables.numbers import read_amount
from optiviz.problems.data.tables.sheet import Sheet
from optiviz.problems.data.tables.spelling import cell_key

_MOST_COLUMNS = 12  # more would add time, and no certainty
_TOTALS = ("total", "totals", "grand total", "sum")
_SUMMARY_WORD = re.compile(r"\b(?:totals?|sum|summe|gesamt|all|overall|average|avg|mean|mittelwert)\b")
_LAST_ROWS = 6  # as in count, min, max, total, mean and deviation
_LEAST_ROWS = 3
_ROWS_FOR_DECIMALS = 30
_ROWS_FOR_CORRELATIONS = 500
_PRECISION = 1e-9
_COMMON = 0.2  # a value that this share of the rows have proves nothing
# How unlikely it must be that a row of data agrees so well. Some twenty comparisons are made in each table.
_CHANCE = 1e-6
_CHANCE_WITH_A_GAP = 1e-3  # if the row alone has an empty cell, or is alone in its category
_CHANCE_WITH_A_WORD = 0.1


class _Agreement(NamedTuple):
    kind: str  # "totals", "averages", or "" if the cell is neither
    chance: float = 1.0  # that a cell of data agrees as well


def _last_digit(value: float) -> float:
    """0.01 for 48.23."""
    digits = np.format_float_positional(value, precision=12, fractional=False)
    return 10.0 ** -len(digits.partition(".")[2])


class _Body:
    """The numbers that a row may summarise, with those nearest to it last."""

    def __init__(self, values: Array) -> None:
        self.values = values[~np.isnan(values)]
        self.total = float(self.values.sum())
        self.last_digit = min(map(_last_digit, self.values[-_ROWS_FOR_DECIMALS:]), default=1.0)

    def agreement(self, value: float) -> _Agreement | None:
        """None if the cell speaks neither for a summary nor against one."""
        count = len(self.values)
        if np.isnan(value) or count < _LEAST_ROWS:
            return None
        mean = self.total / count
        rounding = max(_last_digit(value) / 2, abs(value) * _PRECISION)
        # A spreadsheet adds the numbers that it holds, and saves the rounded ones that it shows.
        drift = self.last_digit * math.sqrt(count)
        if abs(value - mean) <= rounding * (1 + _PRECISION) + drift / count:
            is_a_grids_centre = math.isclose(2 * value, self.values.min() + self.values.max(), abs_tol=_PRECISION)
            return None if is_a_grids_centre else self._weighed("averages", value, mean, rounding)
        if abs(value - self.total) <= rounding + drift:
            doubles = abs(value - 2 * self.values[-1]) <= rounding + self.last_digit  # as 1, 2, 4, 8 do
            return None if doubles else self._weighed("totals", value, self.total, rounding)
        return _Agreement("")

    def _weighed(self, kind: str, value: float, expected: float, rounding: float) -> _Agreement | None:
        reach = max(abs(value - expected), rounding)
        share_as_near = float(np.mean(np.abs(self.values - expected) <= reach))
        spread = float(self.values.std())
        if share_as_near > _COMMON or not spread or np.count_nonzero(self.values) < _LEAST_ROWS:
            return None
        # Cauchy's density, since real data has outliers.
        distance = math.hypot(spread, value - self.total / len(self.values))
        density = spread / distance / distance / math.pi
        return _Agreement(kind, min(1.0, max(share_as_near, 2 * reach * density)))


def _lone_cells(sheet: Sheet, row: int) -> Iterator[str]:
    """The row's words that no other row has in their column, and "" for each gap or category that is its alone."""
    for column in sheet.cells.columns[:_MOST_COLUMNS]:
        series = sheet.cells[column]
        cell = series.iloc[row]
        if isinstance(cell, str):
            if (series == cell).sum() == 1:
                yield cell_key(cell)
                if (series.value_counts() == 1).sum() == 1:
                    yield ""
        elif series.iloc[[row]].isna().all() and series.isna().sum() == 1:
            yield ""


def _chance_allowed(sheet: Sheet, row: int) -> float:
    cells = list(_lone_cells(sheet, row))
    if any(map(_SUMMARY_WORD.search, cells)):
        return _CHANCE_WITH_A_WORD
    return _CHANCE_WITH_A_GAP if "" in cells else _CHANCE


def _independent_parts(columns: Sequence[Array]) -> Array:
    """The share of each column's spread that the columns before it do not explain."""
    rows = np.column_stack([values[-_ROWS_FOR_CORRELATIONS:] for values in columns])
    centred = np.nan_to_num(rows - np.nansum(rows, axis=0) / np.isfinite(rows).sum(axis=0))
    scaled = np.nan_to_num(centred / np.linalg.norm(centred, axis=0))
    parts = np.abs(np.diag(np.linalg.qr(scaled, mode="r")))
    return np.pad(parts, (0, len(columns) - len(parts)))


def _summary(cells: Sequence[_Agreement | None], columns: Sequence[Array], may_be_averages: bool) -> _Agreement:
    """Averages must agree in every column. Totals may stand beside rates, which are worked out afresh."""
    telling = [(cell, values) for cell, values in zip(cells, columns) if cell]
    agreeing = sorted((pair for pair in telling if pair[0].kind), key=lambda pair: pair[0].chance)
    totals = sum(cell.kind == "totals" for cell, _ in agreeing)
    if not agreeing or len(telling) - len(agreeing) > totals or not (totals or may_be_averages):
        return _Agreement("")
    # Where columns move together, a row that is average in one is average in all.
    parts = _independent_parts([values for _, values in agreeing])
    chances = np.fmin(1, np.array([cell.chance for cell, _ in agreeing]) / parts)
    ways_to_choose = math.comb(len(telling), len(agreeing))
    return _Agreement("totals" if totals else "averages", float(chances.prod()) * ways_to_choose)


def _candidates(count: int) -> Iterator[tuple[slice, range]]:
    """Rows of data, and the rows that may summarise them."""
    at_the_end = ((slice(end), range(end, count)) for end in range(max(_LEAST_ROWS, count - _LAST_ROWS), count))
    return chain(at_the_end, [(slice(None, 0, -1), range(1))])


def _error(sheet: Sheet, row: int, kind: str) -> InputError:
    others = ", and any other summary near it" if 0 < row < len(sheet.cells) - 1 else ""
    return InputError(f"{sheet.row_noun} {sheet.cells.index[row]} looks like a row of {kind}; delete it{others}")


def _in_every_row(sheet: Sheet, index: int, column: Column, has_target: Array) -> Array:
    """The input's numbers, with those of the rows that have no target, which a total counts too."""
    series = sheet.cells[index]
    if series.dtype.kind in "fiub":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(series[~has_target])
    mark = sheet.decimal or "."
    amounts = [read_amount(str(cell), mark if isinstance(cell, str) else ".") for cell in [*distinct, ""]]
    values = np.empty(len(series))
    values[has_target] = column.values
    values[~has_target] = np.array([amount.value if amount else np.nan for amount in amounts])[codes]
    return values


def _can_be_added(column: Column) -> bool:
    return not column.has_words and not column.is_time


@np.errstate(all="ignore")  # sums of huge numbers overflow, and then agree with nothing
def check_no_summary(sheet: Sheet, inputs: Mapping[int, Column], targets: Column) -> None:
    """The sheet and the targets have every row; the inputs have those with a target."""
    has_target = ~targets.is_empty
    addable = [index for index, column in inputs.items() if _can_be_added(column)]
    columns = [_in_every_row(sheet, index, inputs[index], has_target) for index in addable[:_MOST_COLUMNS]]
    if _can_be_added(targets):
        columns.append(targets.values)
    for data, rows in _candidates(len(sheet.cells)):
        summarised = [values[data] for values in columns]
        bodies = list(map(_Body, summarised))
        for row in filter(has_target.__getitem__, rows):
            cells = [body.agreement(float(values[row])) for body, values in zip(bodies, columns)]
            # A row of some class may have had its gaps filled with the means.
            is_of_a_class = targets.has_words and (targets.values == targets.values[row]).sum() > 1
            kind, chance = _summary(cells, summarised, may_be_averages=not is_of_a_class)
            if chance <= _CHANCE_WITH_A_WORD and chance <= _chance_allowed(sheet, row):
                raise _error(sheet, row, kind)


def check_no_labelled_totals(sheet: Sheet) -> None:
    """Totals that are out of date agree with nothing. Notes below them have one cell."""
    tail = sheet.cells.tail(_LAST_ROWS)
    for position in np.flatnonzero(tail.notna().sum(axis="columns") > 1)[-1:]:
        cells = tail.iloc[position].dropna()
        label = cells.iloc[0]
        if cell_key(str(label)).rstrip(":") in _TOTALS and (sheet.cells[cells.index[0]] == label).sum() == 1:
            raise _error(sheet, len(sheet.cells) - len(tail) + position, "totals")
