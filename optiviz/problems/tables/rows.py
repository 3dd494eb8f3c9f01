"""Cuts delimited text into rows, and names the line of any row that is damaged."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.limits import LIMITS
from optiviz.problems.tables.header import Header, most_common, used_width
from optiviz.problems.tables.spelling import begins_as_number
from optiviz.text import counted

csv.field_size_limit(max(csv.field_size_limit(), LIMITS["bytes in a data file"]))

_TOO_MANY_FOR_CHANCE = 4  # lines of one cell that each have a whole row's delimiters


class Row(NamedTuple):
    line: int  # where it begins, counting from 1
    text: str  # several lines, if a quoted cell has line breaks
    width: int


def split_rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    remaining = iter(lines)
    done = 0
    for line in remaining:
        if '"' in line:
            reader = csv.reader(chain([line], remaining), delimiter=delimiter, skipinitialspace=True)
            width = len(next(reader))
            length = reader.line_num
        else:
            width = line.count(delimiter) + 1
            length = 1
        yield Row(done + 1, "\n".join(lines[done : done + length]), width)
        done += length


def cells_of(row: Row, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([row.text], delimiter=delimiter, skipinitialspace=True))]


def _is_well_quoted(row: Row, delimiter: str) -> bool:
    try:
        next(csv.reader([row.text], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _swallows_rows(row: Row, delimiter: str, width: int) -> bool:
    """Whether the lines that a pair of quotes joins would each be a row without them."""
    lines = [line.replace('"', "").split(delimiter) for line in row.text.split("\n") if line.strip()]
    whole = [cells for cells in lines if len(cells) == width]
    if len(whole) >= _TOO_MANY_FOR_CHANCE:
        return 2 * len(whole) > len(lines)
    patterns = {tuple(begins_as_number(cell.strip()) for cell in cells) for cells in whole}
    return len(whole) == len(lines) > 1 and len(patterns) == 1 and any(patterns.pop())


def check_quotes(row: Row, delimiter: str, width: int) -> None:
    if "\n" in row.text and (not _is_well_quoted(row, delimiter) or _swallows_rows(row, delimiter, width)):
        raise InputError(f'line {row.line} has a quote (") that is not closed in its cell; close it or delete it')


def _check_width(row: Row, delimiter: str, header: Header, usual_width: int) -> None:
    """Rows may differ in the empty cells at their ends, as long as no cell can have moved."""
    needed = used_width(header.names) if header.is_present else len(header.names)
    others = "the header's" if header.is_present else "the other rows'"
    used = used_width(cells_of(row, delimiter))
    if used > needed and row.width != len(header.names):
        raise InputError(
            f"line {row.line} has more cells than {others} {needed}; "
            f"delete the extra ones, or put quotes round a cell that holds {delimiter!r}"
        )
    if used < needed and row.width < max(needed, usual_width):
        given = row.width - max(0, usual_width - needed)
        raise InputError(
            f"line {row.line} has {counted(max(given, used), 'cell')}, fewer than {others} {needed}; "
            "add what is missing, or delete the line"
        )


def data_rows(rows: Sequence[Row], delimiter: str, header: Header) -> list[Row]:
    """The rows without blank lines and comments. Each has its cells in the header's columns."""
    rows = [row for row in rows if row.text.strip(delimiter + " \t\x1a")]
    usual_width = most_common(row.width for row in rows)
    kept = []
    for row in rows:
        check_quotes(row, delimiter, usual_width)
        if row.text.startswith("#") and row.width != usual_width:
            continue
        if not row.width == usual_width == len(header.names):
            _check_width(row, delimiter, header, usual_width)
        kept.append(row)
    return kept
