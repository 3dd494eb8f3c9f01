"""Finds the header among a table's first rows, if there is one."""

from collections.abc import Sequence
from typing import NamedTuple

from optiviz.problems.data.tables.header import Header, Top, column_number
from optiviz.problems.data.tables.shape import (
    LEAST_COLUMNS,
    Cells,
    filled_count,
    is_remark,
    is_table_row,
    most_common,
    used_width,
    usual_width,
)
from optiviz.problems.data.tables.spelling import begins_as_number, cell_key, is_placeholder, mostly_begin_as_numbers
from optiviz.problems.data.tables.subheader import remark_on_subheader, subheader_rows
from optiviz.text import one_line

_ROWS_COMPARED = 50
_COLUMNS_COMPARED = 200
_FIRST_YEAR = 1800  # of columns that are named by their year
_YEAR_DIGITS = 4
_LEAST_COUNTED_COLUMNS = 3  # two numbers may count up by chance


class _Likeness(NamedTuple):
    """How many of a row's cells are like those below them, and how many are words above numbers."""

    alike: int
    unlike: int


def find_top(rows: Sequence[Cells], target: str) -> Top:
    """`rows` must hold a table row. The target, which may be "", helps to tell the header from a title."""
    may_be_a_number = column_number(target, max(map(len, rows))) is not None
    index = None if may_be_a_number or not target else _header_by_name(rows, target)
    if index is None:
        index = _header_by_looks(rows)
    return _top_without_header(rows) if index is None else _top_with_header(rows, index)


def _top_without_header(rows: Sequence[Cells]) -> Top:
    start = next(index for index, row in enumerate(rows) if is_table_row(row) and not _is_title(rows, index))
    sample = [row for row in rows[start:] if any(row)]
    return Top(Header([""] * usual_width(sample), is_present=False), start, sample)


def _top_with_header(rows: Sequence[Cells], index: int) -> Top:
    skipped = [index + 1 + position for position in subheader_rows(rows[index + 1 :])]
    rows_above = max([index, *skipped]) + 1
    sample = [row for row in rows[rows_above:] if any(row)]
    names = [one_line(name) for name in rows[index]]
    if names[0] == "#" and len(names) == usual_width(sample) + 1:
        del names[0]  # a comment's mark, parted from the first name by a space
    remarks = [remark_on_subheader(rows[position]) for position in skipped]
    return Top(Header(_with_row_names(names, sample)), rows_above, sample, remarks)


def _cells_below(rows: Sequence[Cells], index: int, column: int) -> list[str]:
    below = rows[index + 1 : index + 1 + _ROWS_COMPARED]
    cells = [row[column] for row in below if column < len(row) and row != rows[index]]
    return [cell for cell in cells if not is_placeholder(cell)]


def _counts_up(row: Cells) -> bool:
    """Whether the row's numbers are 0, 1, 2, as pandas names columns, or are years in a row."""
    numbers = [cell for cell in row if begins_as_number(cell)]
    if len(numbers) < _LEAST_COUNTED_COLUMNS or not numbers[0].isdecimal() or len(numbers[0]) > _YEAR_DIGITS:
        return False
    first = int(numbers[0])
    counting = [str(first + step) for step in range(len(numbers))]
    return (first == 0 or first >= _FIRST_YEAR) and numbers == counting


def _likeness(rows: Sequence[Cells], index: int) -> _Likeness:
    alike = 0
    unlike = 0
    for column, cell in enumerate(rows[index][:_COLUMNS_COMPARED]):
        below = _cells_below(rows, index, column)
        if is_placeholder(cell) or not below:
            continue
        is_over_numbers = mostly_begin_as_numbers(below)
        if cell in below or (is_over_numbers and begins_as_number(cell)):
            alike += 1
        elif is_over_numbers:
            unlike += 1
    return _Likeness(alike, unlike)


def _is_header(rows: Sequence[Cells], index: int) -> bool:
    if _counts_up(rows[index]):
        is_last = index + 1 == len(rows)
        return is_last or not _counts_up(rows[index + 1])
    alike, unlike = _likeness(rows, index)
    return unlike > alike or not alike


def _is_title(rows: Sequence[Cells], index: int) -> bool:
    return index < _first_full_row(rows) and _is_header(rows, index)


def _first_full_row(rows: Sequence[Cells]) -> int:
    usual = most_common(filled_count(row) for row in rows if is_table_row(row))
    return next(index for index, row in enumerate(rows) if is_table_row(row) and filled_count(row) >= usual)


def _header_by_name(rows: Sequence[Cells], target: str) -> int | None:
    """The fullest row that names the target."""
    first_full = _first_full_row(rows)
    searched = range(min(len(rows), first_full + _ROWS_COMPARED))
    naming = [index for index in searched if _names_target(rows, index, target, first_full)]
    return max(naming, key=lambda index: filled_count(rows[index]), default=None)


def _names_target(rows: Sequence[Cells], index: int, target: str, first_full: int) -> bool:
    """A value of the target, such as setosa, does not make its row a header."""
    row = rows[index]
    if filled_count(row) < LEAST_COLUMNS or cell_key(target) not in cell_key(" ".join(row)):
        return False
    is_measured = begins_as_number(target) and not target.isdecimal()
    for column in Header(list(row)).matches(target):
        below = _cells_below(rows, index, column)
        stands_out = row[column] not in below or _likeness(rows, index).unlike > 0
        may_be_first = index <= first_full and stands_out and not is_measured
        if may_be_first or (below and _is_header(rows, index)):
            return True
    return False


def _header_by_looks(rows: Sequence[Cells]) -> int | None:
    """The first full row; or the one before it, since a header may leave the row names' column unnamed."""
    first_full = _first_full_row(rows)
    full_count = filled_count(rows[first_full])
    least = max(LEAST_COLUMNS, full_count - 1)
    earlier = [index for index in range(first_full) if filled_count(rows[index]) >= LEAST_COLUMNS]
    for index in [first_full, *earlier[-1:]]:
        count = filled_count(rows[index])
        is_only_a_remark = is_remark(rows[index]) and count != full_count
        if count >= least and not is_only_a_remark and _is_header(rows, index):
            return index
    return None


def _with_row_names(names: list[str], sample: Sequence[Cells]) -> list[str]:
    """R's write.table gives the column of row names no cell in the header."""
    widest = max(map(used_width, sample), default=0)
    is_one_short = usual_width(sample) == widest == len(names) + 1
    mostly_fill_it = sum(used_width(row) > len(names) for row in sample) > len(sample) / 2
    have_names = len(sample) > 1 and len({row[0] for row in sample}) == len(sample)
    return ["", *names] if is_one_short and mostly_fill_it and have_names else names
