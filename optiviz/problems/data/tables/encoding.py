"""Turns a sheet into inputs and a target, and says what was done with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from optiviz.arrays import Array
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data.datasets import Table
from optiviz.problems.data.tables.column import Column
from optiviz.problems.data.tables.inputs import is_categorical, read_inputs, read_sheet_column
from optiviz.problems.data.tables.names import Hint, hint_in
from optiviz.problems.data.tables.numbers import decimal_mark
from optiviz.problems.data.tables.remarks import remarks_on_inputs, remarks_on_target
from optiviz.problems.data.tables.selection import select
from optiviz.problems.data.tables.sheet import Sheet
from optiviz.problems.data.tables.spelling import cell_key
from optiviz.problems.data.tables.summaries import check_no_labelled_totals, check_no_summary
from optiviz.text import counted

_ROWS_AT_ONCE = 512  # columns turn into rows several times faster in pieces that fit the cache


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


def _without_rows(sheet: Sheet, unwanted: Array, remark: str = "") -> Sheet:
    """The remark is made only if there are such rows."""
    if not unwanted.any():
        return sheet
    remarks = [*sheet.remarks, remark] if remark else sheet.remarks
    return replace(sheet, cells=sheet.cells[~unwanted], remarks=remarks)


def _only_data(sheet: Sheet, target: int) -> Sheet:
    """Without empty rows, and without repeats of the header."""
    is_empty = sheet.cells.isna().all(axis="columns").to_numpy()
    sheet = _without_rows(sheet, is_empty)
    repeats = _repeats_of_header(sheet, target)
    sheet = _without_rows(sheet, repeats, f"{counted(int(repeats.sum()), 'repeat')} of the header skipped")
    if sheet.cells.empty:
        raise InputError("there are no rows below the header")
    return sheet


def _read_targets(sheet: Sheet, index: int) -> Column:
    targets = read_sheet_column(sheet, index, "mend it, or empty the cell")
    if targets.is_empty.all():
        raise InputError(f"the target, {sheet.header.label(index)}, is empty in every row")
    if targets.doubt:
        raise InputError(f"the target holds {targets.doubt}; write all its cells in one clear way")
    return targets


def _has_classes(series: Any, targets: Column) -> bool | None:
    """None if the values are to decide."""
    if is_categorical(series):
        return True
    return False if targets.is_time else None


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


def encode(sheet: Sheet, target: str, drop: Sequence[str] = (), keep: Sequence[str] = ()) -> Table:
    selection = select(sheet.header, target, drop, keep)
    check_limit("rows", len(sheet.cells))
    check_limit("rows x columns", sheet.cells.size)
    sheet = _only_data(sheet, selection.target)
    check_no_labelled_totals(sheet)
    sheet = replace(sheet, decimal=sheet.decimal or decimal_mark(sheet.sample()))

    targets = _read_targets(sheet, selection.target)
    lacking = counted(int(targets.is_empty.sum()), "row")
    labelled = _without_rows(sheet, targets.is_empty, f"{lacking} with no target left out")
    inputs = read_inputs(labelled, selection, rows_in_table=len(sheet.cells))
    used = {item.index: item.column for item in inputs if not item.left_out_for}
    check_no_summary(sheet, used, targets)

    remarks = [
        *labelled.remarks,
        *remarks_on_target(labelled, target, selection.target, targets),
        *remarks_on_inputs(labelled, inputs),
    ]
    if not used:
        raise InputError("; ".join(["no column is left to use as an input", *remarks]))
    return Table(
        inputs=_as_matrix(list(used.values())),
        targets=targets.values[~targets.is_empty],
        has_classes=_has_classes(sheet.cells[selection.target], targets),
        remarks=remarks,
    )
