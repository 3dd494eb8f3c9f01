"""The columns that the user has named: the target, and those to drop or keep."""

from collections.abc import Sequence
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.problems.data.tables.header import Header


class Selection(NamedTuple):
    target: int
    dropped: set[int]
    kept: set[int]


def select(header: Header, target: str, drop: Sequence[str], keep: Sequence[str]) -> Selection:
    target_column = header.find_target(target)
    dropped = {column for name in drop for column in header.find(name, "column to drop")}
    kept = {column for name in keep for column in header.find(name, "column to keep")}
    if target_column in dropped:
        raise InputError(f"{header.label(target_column)} is the target, so it cannot be dropped")
    if both := dropped & kept:
        raise InputError(f"{header.label(min(both))} is named both to drop and to keep; choose one")
    return Selection(target_column, dropped, kept)
