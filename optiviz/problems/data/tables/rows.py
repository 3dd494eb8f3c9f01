"""Cuts delimited text into rows, and names the line of any row that is damaged."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from optiviz.errors import InputError
from optiviz.limits import LIMITS
from optiviz.problems.data.tables.comments import commented_out
from optiviz.problems.data.tables.header import Header
from optiviz.problems.data.tables.shape import most_common, used_width
from optiviz.problems.data.tables.spelling import begins_as_number
from optiviz.text import counted

csv.field_size_limit(max(csv.field_size_limit(), LIMITS["bytes in a data file"]))

# Prose in one cell does not have this many delimiters with nearly every line as wide as a row.
_TOO_MANY_FOR_CHANCE = 12
_NEARLY_ALL = 0.8


class Row(NamedTuple):
    line: int  # where it begins, counting from 1
    text: str  # several lines, if a quoted cell has line breaks
    width: int


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _width_of_line(line: str, delimiter: str) -> int | None:
    """None if a quote is still open at its end. Counting is faster than parsing, so only the quoted part is parsed."""
    first_quote = line.find('"')
    if first_quote < 0:
        return line.count(delimiter) + 1
    start = line.rfind(delimiter, 0, first_quote) + 1
    end = line.rfind('"') + 1
    reader = _reader([line[start:end], ""], delimiter)
    width = line.count(delimiter, 0, start) + len(next(reader)) + line.count(delimiter, end)
    return width if reader.line_num == 1 else None


def split_rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    remaining = iter(lines)
    done = 0
    for line in remaining:
        if width := _width_of_line(line, delimiter):
            yield Row(done + 1, line, width)
            done += 1
        else:
            reader = _reader(chain([line], remaining), delimiter)
            width = len(next(reader))
            yield Row(done + 1, "\n".join(lines[done : done + reader.line_num]), width)
            done += reader.line_num


def _is_blank(row: Row, delimiter: str) -> bool:
    """Empty cells, a rule drawn under a header, or DOS's mark for the end of a file."""
    nothing = delimiter + ' \t"\x1a'
    if row.text.strip(nothing + "-=+:"):
        return False
    return "---" in row.text or "===" in row.text or not row.text.strip(nothing)


def _is_comment(row: Row) -> bool:
    """#ff0000 before a delimiter is a cell."""
    return row.text.startswith(("# ", "##") if row.width > 1 else "#")


def cells_of(row: Row, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([row.text], delimiter))]


def _is_well_quoted(row: Row, delimiter: str) -> bool:
    try:
        next(_reader([row.text], delimiter, strict=True))
    except csv.Error:
        return False
    return True


def _swallows_rows(row: Row, delimiter: str, width: int) -> bool:
    """Whether the lines that a pair of quotes joins would each be a row without them."""
    lines = [line.replace('"', "").split(delimiter) for line in row.text.split("\n") if line.strip()]
    whole = [cells for cells in lines if len(cells) == width]
    if len(whole) * (width - 1) >= _TOO_MANY_FOR_CHANCE:
        return len(whole) >= _NEARLY_ALL * len(lines)
    if len(lines) <= 1 or len(whole) < len(lines):
        return False
    first, *others = map(_which_are_numbers, whole)
    return any(first) and all(other == first for other in others)


def _which_are_numbers(cells: Sequence[str]) -> list[bool]:
    return [begins_as_number(cell.strip()) for cell in cells]


def check_quotes(row: Row, delimiter: str, width: int) -> None:
    if "\n" in row.text and (not _is_well_quoted(row, delimiter) or _swallows_rows(row, delimiter, width)):
        raise InputError(f'line {row.line} has a quote (") that is not closed in its cell; close it or delete it')


def _check_width(row: Row, delimiter: str, header: Header, usual_width: int) -> None:
    """Rows may differ in the empty cells at their ends, as long as no cell can have moved."""
    needed = used_width(header.names) if header.is_present else header.width
    others = "the header's" if header.is_present else "the other rows'"
    used = used_width(cells_of(row, delimiter))
    if used > needed and row.width != header.width:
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
    rows = [row for row in rows if not _is_blank(row, delimiter)]
    usual_width = most_common(row.width for row in rows)
    kept = []
    for row in rows:
        check_quotes(row, delimiter, usual_width)
        if row.width != usual_width and _is_comment(row):
            continue
        if row.width != usual_width or row.width != header.width:
            _check_width(row, delimiter, header, usual_width)
        kept.append(row)
    return kept


def commented_lines(rows: Sequence[Row], delimiter: str) -> set[int]:
    """The lines of rows that are as wide as any other, but begin with a comment's #."""
    if not any(row.text.startswith("#") for row in rows):
        return set()
    first_cells = [row.text.partition(delimiter)[0].strip() for row in rows]
    comments = commented_out(first_cells)
    return {row.line for row, cell in zip(rows, first_cells) if cell in comments}
