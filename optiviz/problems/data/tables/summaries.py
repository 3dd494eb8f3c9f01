"""Finds a row of totals or averages at either end of a table, by its numbers or else by its label."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.problems.data.datasets import holds_numbers
from optiviz.problems.data.tables.agreement import LEAST_ROWS, Body, Summary, row_agreement
from optiviz.problems.data.tables.column import Column
from optiviz.problems.data.tables.numbers import amount_in_cell
from optiviz.problems.data.tables.sheet import Sheet
from optiviz.problems.data.tables.spelling import cell_key

_MOST_COLUMNS = 12  # more would add time, and no certainty
_TOTALS = ("total", "totals", "grand total", "sum")
_SUMMARY_WORD = re.compile(r"\b(?:totals?|sum|summe|gesamt|all|overall|average|avg|mean|mittelwert)\b")
_LAST_ROWS = 6  # as in count, min, max, total, mean and deviation
# How unlikely it must be that a row of data agrees so well. Some twenty comparisons are made in each table.
_CHANCE = 1e-6
_CHANCE_WITH_A_GAP = 1e-3  # if the row alone has an empty cell, or is alone in its category
_CHANCE_WITH_A_WORD = 0.1


class _Candidate(NamedTuple):
    data: slice  # with the rows nearest to the summary last
    rows: range  # that may summarise the data


def _has_lone_summary_word(series: Any, row: int) -> bool:
    cell = series.iloc[row]
    return isinstance(cell, str) and bool(_SUMMARY_WORD.search(cell_key(cell))) and (series == cell).sum() == 1


def _stands_alone(series: Any, row: int) -> bool:
    """Whether the row has the column's only gap, or the only category that occurs once."""
    cell = series.iloc[row]
    if not isinstance(cell, str):
        return series.isna().iloc[row] and series.isna().sum() == 1
    if (series == cell).sum() != 1:
        return False
    return not cell_key(cell) or (series.value_counts() == 1).sum() == 1


def _chance_allowed(sheet: Sheet, row: int) -> float:
    columns = [sheet.cells[index] for index in sheet.cells.columns[:_MOST_COLUMNS]]
    if any(_has_lone_summary_word(series, row) for series in columns):
        return _CHANCE_WITH_A_WORD
    if any(_stands_alone(series, row) for series in columns):
        return _CHANCE_WITH_A_GAP
    return _CHANCE


def _candidates(count: int) -> Iterator[_Candidate]:
    """The last few rows, and then the first."""
    for end in range(max(LEAST_ROWS, count - _LAST_ROWS), count):
        yield _Candidate(data=slice(end), rows=range(end, count))
    yield _Candidate(data=slice(None, 0, -1), rows=range(1))


def _error(sheet: Sheet, row: int, kind: Summary) -> InputError:
    others = ", and any other summary near it" if 0 < row < len(sheet.cells) - 1 else ""
    return InputError(f"{sheet.row_noun} {sheet.cells.index[row]} looks like a row of {kind}; delete it{others}")


def _in_every_row(sheet: Sheet, index: int, column: Column, has_target: Array) -> Array:
    """The input's numbers, with those of the rows that have no target, which a total counts too."""
    series = sheet.cells[index]
    if holds_numbers(series):
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(series[~has_target])
    amounts = [amount_in_cell(cell, sheet.decimal or ".") for cell in [*distinct, ""]]  # an empty cell's code is -1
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
    for candidate in _candidates(len(sheet.cells)):
        bodies = [Body(values[candidate.data]) for values in columns]
        for row in candidate.rows:
            if not has_target[row]:
                continue
            numbers = [float(values[row]) for values in columns]
            # A row of some class may have had its gaps filled with the means.
            is_of_a_class = targets.has_words and (targets.values == targets.values[row]).sum() > 1
            kind, chance = row_agreement(numbers, bodies, may_be_averages=not is_of_a_class)
            if kind and chance <= _CHANCE_WITH_A_WORD and chance <= _chance_allowed(sheet, row):
                raise _error(sheet, row, kind)


def check_no_labelled_totals(sheet: Sheet) -> None:
    """Totals that are out of date agree with nothing. Notes below them have one cell."""
    tail = sheet.cells.tail(_LAST_ROWS)
    table_rows = np.flatnonzero(tail.notna().sum(axis="columns") > 1)
    if not table_rows.size:
        return
    last = table_rows[-1]
    cells = tail.iloc[last].dropna()
    label = cells.iloc[0]
    labels = sheet.cells[cells.index[0]]
    if cell_key(str(label)).rstrip(":") in _TOTALS and (labels == label).sum() == 1:
        raise _error(sheet, len(sheet.cells) - len(tail) + last, Summary.TOTALS)
