"""Says what was done with a table's columns."""

from collections import defaultdict
from collections.abc import Sequence

from optiviz.problems.data.tables.column import Column
from optiviz.problems.data.tables.identifiers import Reason
from optiviz.problems.data.tables.inputs import Input, typed_handle
from optiviz.problems.data.tables.sheet import Sheet

_MOST_NAMES_LISTED = 20


def remarks_on_target(sheet: Sheet, target: str, index: int, column: Column) -> list[str]:
    remarks = []
    if not sheet.header.is_present:
        remarks.append("no header")
    elif not sheet.header.matches(target):
        remarks.append(f"target: {sheet.header.label(index)}")
    if column.reading:
        remarks.append(f"{column.reading}: {column.named('the target')}")
    return remarks


def remarks_on_inputs(sheet: Sheet, inputs: Sequence[Input]) -> list[str]:
    used = [item for item in inputs if not item.left_out_for]
    left_out = [item for item in inputs if item.left_out_for]
    return [*_remarks_on_readings(used), *_remarks_on_left_out(sheet, left_out)]


def _remarks_on_readings(used: Sequence[Input]) -> list[str]:
    by_reading: defaultdict[str, list[str]] = defaultdict(list)
    for item in used:
        if item.column.has_words:
            note = " (empty cells are a category)" if item.column.is_empty.any() else ""
            by_reading["one-hot"].append(item.label + note)
        if item.column.reading:
            by_reading[item.column.reading].append(item.column.named(item.label))
    return [f"{reading}: {_listed(labels)}" for reading, labels in by_reading.items()]


def _remarks_on_left_out(sheet: Sheet, left_out: Sequence[Input]) -> list[str]:
    if not left_out:
        return []
    remarks = ["left out: " + ", ".join(f"{item.label} ({item.left_out_for})" for item in left_out)]
    if keepable := [item for item in left_out if item.left_out_for not in (Reason.EMPTY, Reason.AS_ASKED)]:
        remarks.append(f"to use one anyway, name it as in --keep {typed_handle(sheet, keepable[0].index)}")
    return remarks


def _listed(labels: Sequence[str]) -> str:
    shown = ", ".join(labels[:_MOST_NAMES_LISTED])
    more = len(labels) - _MOST_NAMES_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown
