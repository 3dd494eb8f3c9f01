"""Turns a sheet into inputs and a target, and says what was done with it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data.datasets import Table
from optiviz.problems.data.tables.columns import Column, Place, category_column, read_column
from optiviz.problems.data.tables.identifiers import COUNTERS, is_numbered_category, reason_to_leave_out
from optiviz.problems.data.tables.names import Hint, hint_in
from optiviz.problems.data.tables.numbers import decimal_mark
from optiviz.problems.data.tables.selection import Selection, select
from optiviz.problems.data.tables.sheet import Sheet
from optiviz.problems.data.tables.spelling import cell_key
from optiviz.problems.data.tables.summaries import check_no_labelled_totals, check_no_summary
from optiviz.text import counted

_MOST_NAMES_LISTED = 20
_ROWS_AT_ONCE = 512  # columns turn into rows several times faster in pieces that fit the cache


@dataclass(frozen=True)
class _Input:
    index: int
    label: str
    column: Column
    left_out_for: str = ""


def _repeats_of_header(sheet: Sheet, target: int) -> Array:
    """Files that were joined end to end have their header in the middle too."""
    repeats = np.zeros(len(sheet.cells), bool)
    named = [index for index, name in enumerate(sheet.header.names) if name and hint_in(name) is not Hint.UNNAMED]
    if target not in named or sheet.cells[target].dtype.kind != "O":
        return repeats
    codes, distinct = pd.factorize(sheet.cells[target])
    target_key = cell_key(sheet.header.names[target])
    own_name = [code for code, cell in enumerate(distinct) if cell_key(str(cell)) == target_key]
    suspects = np.flatnonzero(np.isin(codes, own_name))
    names = [cell_key(sheet.header.names[index]) for index in named]
    for row, cells in zip(suspects, sheet.cells.iloc[suspects, named].to_numpy(object)):
        repeats[row] = all(cell_key(str(cell)) == name for cell, name in zip(cells, names))
    return repeats


def _without_rows(sheet: Sheet, unwanted: Array, noun: str = "", why: str = "") -> Sheet:
    if not unwanted.any():
        return sheet
    remarks = [f"{counted(int(unwanted.sum()), noun)} {why}"] if noun else []
    return replace(sheet, cells=sheet.cells[~unwanted], remarks=[*sheet.remarks, *remarks])


def _read(sheet: Sheet, index: int, advice: str) -> Column:
    place = Place(sheet.header.label(index), sheet.row_noun, advice)
    return read_column(sheet.cells[index], place, hint_in(sheet.header.names[index]), sheet.decimal or ".")


def _is_categorical(series: Any) -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype)


def _handle(sheet: Sheet, index: int) -> str:
    """The column as it is typed after --drop or --keep."""
    handle = sheet.header.handle(index)
    return shlex.quote(str(index + 1) if "," in handle else handle)


def _read_input(sheet: Sheet, index: int, selection: Selection, rows_in_table: int) -> _Input:
    series = sheet.cells[index]
    name = sheet.header.names[index]
    label = sheet.header.label(index)
    hint = hint_in(name)
    is_kept = index in selection.kept
    unread = Column(np.empty(0))
    if index in selection.dropped:
        return _Input(index, label, unread, "as asked")
    if not is_kept and sheet.header.is_present and (not name or hint is Hint.UNNAMED) and series.notna().any():
        return _Input(index, label, unread, "no name")
    if _is_categorical(series):
        column = category_column(series)
    else:
        column = _read(sheet, index, f"mend it, or leave the column out with --drop {_handle(sheet, index)}")
    if column.is_empty.all():
        return _Input(index, label, column, "empty")
    if is_kept:
        return _Input(index, label, column)
    if is_numbered_category(series, column, hint):
        return _Input(index, label, category_column(pd.Series(column.values)))
    return _Input(index, label, column, reason_to_leave_out(series, column, hint, rows_in_table))


def _read_inputs(sheet: Sheet, selection: Selection, rows_in_table: int) -> list[_Input]:
    others = [index for index in range(len(sheet.header.names)) if index != selection.target]
    inputs = [_read_input(sheet, index, selection, rows_in_table) for index in others]
    # Margins and delimiters at the ends of the lines are no columns.
    inputs = [item for item in inputs if sheet.header.names[item.index] or item.left_out_for != "empty"]
    if all(item.left_out_for for item in inputs):  # then 0, 1, 2, ... is the x of a curve
        return [replace(item, left_out_for="") if item.left_out_for in COUNTERS else item for item in inputs]
    return inputs


def _listed(labels: Sequence[str]) -> str:
    more = len(labels) - _MOST_NAMES_LISTED
    return ", ".join(labels[:_MOST_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _remarks_on(sheet: Sheet, inputs: Sequence[_Input]) -> list[str]:
    by_reading: dict[str, list[str]] = {}
    for item in inputs:
        if item.left_out_for:
            continue
        if item.column.has_words:
            note = " (empty cells are a category)" if item.column.is_empty.any() else ""
            by_reading.setdefault("one-hot", []).append(item.label + note)
        if item.column.reading:
            by_reading.setdefault(item.column.reading, []).append(item.column.named(item.label))
    remarks = [f"{reading}: {_listed(labels)}" for reading, labels in by_reading.items()]
    left_out = [item for item in inputs if item.left_out_for]
    if left_out:
        remarks.append("left out: " + ", ".join(f"{item.label} ({item.left_out_for})" for item in left_out))
    if keepable := [item for item in left_out if item.left_out_for not in ("empty", "as asked")]:
        remarks.append(f"to use one anyway, name it as in --keep {_handle(sheet, keepable[0].index)}")
    return remarks


def _as_matrix(columns: Sequence[Column]) -> Array:
    blocks = []  # each has a row for every input that its column gives
    width = 0
    for column in columns:
        if column.has_words:
            codes, distinct = pd.factorize(column.values)
            check_limit("rows x columns", len(codes) * (width + len(distinct)))
            blocks.append(codes == np.arange(len(distinct))[:, None])
        else:
            blocks.append(column.values[None])
        width += len(blocks[-1])
    matrix = np.empty((len(columns[0].values), width))
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        matrix[rows] = np.concatenate([block[:, rows] for block in blocks]).T
    return matrix


def _remarks_on_target(sheet: Sheet, target: str, index: int, column: Column) -> list[str]:
    remarks = []
    if not sheet.header.is_present:
        remarks.append("no header")
    elif not sheet.header.matches(target):
        remarks.append(f"target: {sheet.header.label(index)}")
    if column.reading:
        remarks.append(f"{column.reading}: {column.named('the target')}")
    return remarks


def encode(sheet: Sheet, target: str, drop: Sequence[str] = (), keep: Sequence[str] = ()) -> Table:
    selection = select(sheet.header, target, drop, keep)
    check_limit("rows", len(sheet.cells))
    check_limit("rows x columns", sheet.cells.size)
    sheet = _without_rows(sheet, sheet.cells.isna().all(axis="columns").to_numpy())
    sheet = _without_rows(sheet, _repeats_of_header(sheet, selection.target), "repeat", "of the header skipped")
    if sheet.cells.empty:
        raise InputError("there are no rows below the header")
    check_no_labelled_totals(sheet)
    sheet = replace(sheet, decimal=sheet.decimal or decimal_mark(sheet.sample()))
    whole = sheet

    targets = _read(sheet, selection.target, "mend it, or empty the cell")
    if targets.is_empty.all():
        raise InputError(f"the target, {sheet.header.label(selection.target)}, is empty in every row")
    if targets.doubt:
        raise InputError(f"the target holds {targets.doubt}; write all its cells in one clear way")
    sheet = _without_rows(sheet, targets.is_empty, "row", "with no target left out")

    inputs = _read_inputs(sheet, selection, len(whole.cells))
    used = {item.index: item.column for item in inputs if not item.left_out_for}
    check_no_summary(whole, used, targets)
    remarks = [*sheet.remarks, *_remarks_on_target(sheet, target, selection.target, targets)]
    remarks += _remarks_on(sheet, inputs)
    if not used:
        raise InputError("; ".join(["no column is left to use as an input", *remarks]))
    table = Table(_as_matrix(list(used.values())), targets.values[~targets.is_empty], remarks=remarks)
    if _is_categorical(sheet.cells[selection.target]):
        table.has_classes = True
    elif targets.is_time:
        table.has_classes = False
    return table
