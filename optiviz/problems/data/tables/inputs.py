"""Reads every column but the target, and decides which to leave out."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from optiviz.problems.data.tables.column import Column, Place
from optiviz.problems.data.tables.column_reading import category_column, read_column
from optiviz.problems.data.tables.identifiers import COUNTERS, Reason, is_numbered_category, reason_to_leave_out
from optiviz.problems.data.tables.names import Hint, hint_in
from optiviz.problems.data.tables.selection import Selection
from optiviz.problems.data.tables.sheet import Sheet


@dataclass(frozen=True)
class Input:
    index: int
    label: str
    column: Column
    left_out_for: str = ""  # a Reason, or a doubt about its cells


def read_sheet_column(sheet: Sheet, index: int, advice: str) -> Column:
    place = Place(sheet.header.label(index), sheet.row_noun, advice)
    return read_column(sheet.cells[index], place, hint_in(sheet.header.names[index]), sheet.decimal or ".")


def is_categorical(series: Any) -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype)


def typed_handle(sheet: Sheet, index: int) -> str:
    """The column as it is typed after --drop or --keep."""
    handle = sheet.header.handle(index)
    return shlex.quote(str(index + 1) if "," in handle else handle)


def _read_input(sheet: Sheet, index: int, selection: Selection, rows_in_table: int) -> Input:
    series = sheet.cells[index]
    name = sheet.header.names[index]
    label = sheet.header.label(index)
    hint = hint_in(name)
    is_kept = index in selection.kept
    unread = Column(np.empty(0))
    if index in selection.dropped:
        return Input(index, label, unread, Reason.AS_ASKED)
    is_unnamed = sheet.header.is_present and (not name or hint is Hint.UNNAMED)
    if is_unnamed and not is_kept and series.notna().any():
        return Input(index, label, unread, Reason.NO_NAME)
    if is_categorical(series):
        column = category_column(series)
    else:
        advice = f"mend it, or leave the column out with --drop {typed_handle(sheet, index)}"
        column = read_sheet_column(sheet, index, advice)
    if column.is_empty.all():
        return Input(index, label, column, Reason.EMPTY)
    if is_kept:
        return Input(index, label, column)
    if is_numbered_category(series, column, hint):
        return Input(index, label, category_column(pd.Series(column.values)))
    return Input(index, label, column, reason_to_leave_out(series, column, hint, rows_in_table))


def read_inputs(sheet: Sheet, selection: Selection, rows_in_table: int) -> list[Input]:
    others = [index for index in range(sheet.header.width) if index != selection.target]
    inputs = [_read_input(sheet, index, selection, rows_in_table) for index in others]
    # Margins and delimiters at the ends of the lines are no columns.
    inputs = [item for item in inputs if sheet.header.names[item.index] or item.left_out_for is not Reason.EMPTY]
    if all(item.left_out_for for item in inputs):  # then 0, 1, 2, ... is the x of a curve
        return [replace(item, left_out_for="") if item.left_out_for in COUNTERS else item for item in inputs]
    return inputs
