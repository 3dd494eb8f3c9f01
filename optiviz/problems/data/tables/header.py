"""Finds the header among a table's first rows, if there is one, and finds a column by its name or number."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from optiviz.errors import InputError, unknown
from optiviz.problems.data.tables.spelling import begins_as_number, cell_key, is_placeholder
from optiviz.problems.data.tables.subheader import remark_on_subheader, subheader_rows
from optiviz.text import one_line

Cells = Sequence[str]

_ROWS_COMPARED = 50
_COLUMNS_COMPARED = 200
_FIRST_YEAR = 1800  # of columns that are named by their year


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" for a column with no name
    is_present: bool = True

    def label(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def handle(self, column: int) -> str:
        """What to type to mean this column."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 else str(column + 1)

    def matches(self, name: str) -> list[int]:
        """The columns with this name, spelled exactly if any is."""
        exact = [column for column, own in enumerate(self.names) if own and own == one_line(name)]
        return exact or [column for column, own in enumerate(self.names) if own and _is_named(own, name)]

    def find(self, name: str, role: str) -> list[int]:
        """The columns with this name, or else the one with this number, counting from 1."""
        if columns := self.matches(name):
            return columns
        if number := _column_number(name, len(self.names)):
            return [number - 1]
        if not self.is_present:
            raise InputError(f"there is no header, so give the {role} as a number from 1 to {len(self.names)}")
        raise InputError(unknown(role, name, filter(None, self.names)))

    def find_target(self, name: str) -> int:
        columns = self.find(name, "target column")
        if len(columns) > 1:
            numbers = " or ".join(str(column + 1) for column in columns)
            raise InputError(f"there are {len(columns)} columns named '{name}'; give the target's number: {numbers}")
        return columns[0]


@dataclass(frozen=True)
class Top:
    """The beginning of a table."""

    header: Header
    rows_above: int  # titles, the header, and units under it
    sample: Sequence[Cells]  # the first rows of data
    remarks: Sequence[str] = ()


class _Likeness(NamedTuple):
    """How many of a row's cells are like those below them, and how many are words above numbers."""

    alike: int
    unlike: int


def _is_named(cell: str, name: str) -> bool:
    """NumPy writes a header as a comment."""
    return cell_key(name) in (cell_key(cell), cell_key(cell.lstrip("#")))


def _column_number(name: str, width: int) -> int | None:
    digits = cell_key(name).removeprefix("column ")
    return next((number for number in range(1, width + 1) if str(number) == digits), None)


def filled_count(row: Cells) -> int:
    return sum(map(bool, row))


def used_width(row: Cells) -> int:
    """The width without the empty cells at the end."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def most_common(counts: Iterable[int]) -> int:
    """The largest, if several are as common."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def is_table_row(row: Cells) -> bool:
    """Neither blank, nor a title, nor a comment."""
    return filled_count(row) >= 2 and not row[0].startswith("# ")


def _cells_below(rows: Sequence[Cells], index: int, column: int) -> list[str]:
    below = rows[index + 1 : index + 1 + _ROWS_COMPARED]
    cells = [row[column] for row in below if column < len(row) and row != rows[index]]
    return [cell for cell in cells if not is_placeholder(cell)]


def _counts_up(row: Cells) -> bool:
    """Whether the row's numbers are 0, 1, 2, as pandas names columns, or are years in a row."""
    numbers = [cell for cell in row if begins_as_number(cell)]
    if len(numbers) < 3 or not numbers[0].isdecimal() or len(numbers[0]) > 4:
        return False
    first = int(numbers[0])
    return (first == 0 or first >= _FIRST_YEAR) and numbers == [str(first + step) for step in range(len(numbers))]


def _likeness(rows: Sequence[Cells], index: int) -> _Likeness:
    alike = 0
    unlike = 0
    for column, cell in enumerate(rows[index][:_COLUMNS_COMPARED]):
        below = _cells_below(rows, index, column)
        if is_placeholder(cell) or not below:
            continue
        is_over_numbers = 2 * sum(map(begins_as_number, below)) > len(below)
        if cell in below or (is_over_numbers and begins_as_number(cell)):
            alike += 1
        elif is_over_numbers:
            unlike += 1
    return _Likeness(alike, unlike)


def _is_header(rows: Sequence[Cells], index: int) -> bool:
    if _counts_up(rows[index]):
        return not any(map(_counts_up, rows[index + 1 : index + 2]))
    alike, unlike = _likeness(rows, index)
    return unlike > alike or not alike


def _first_full_row(rows: Sequence[Cells]) -> int:
    usual = most_common(filled_count(row) for row in rows if is_table_row(row))
    return next(index for index, row in enumerate(rows) if is_table_row(row) and filled_count(row) >= usual)


def _header_by_name(rows: Sequence[Cells], target: str) -> int | None:
    """The row that names the target. A value of the target, such as setosa, does not make its row a header."""
    first_full = _first_full_row(rows)
    naming = []
    for index, row in enumerate(rows[: first_full + _ROWS_COMPARED]):
        if filled_count(row) < 2 or cell_key(target) not in cell_key(" ".join(row)):
            continue
        for column in Header(list(row)).matches(target):
            below = _cells_below(rows, index, column)
            stands_out = row[column] not in below or _likeness(rows, index).unlike > 0
            is_measured = begins_as_number(target) and not target.isdecimal()
            may_be_first = index <= first_full and stands_out and not is_measured
            if may_be_first or (below and _is_header(rows, index)):
                naming.append(index)
    return max(naming, key=lambda index: filled_count(rows[index]), default=None)


def _header_by_looks(rows: Sequence[Cells]) -> int | None:
    """The first full row; or the one before it, since a header may leave the row names' column unnamed."""
    first_full = _first_full_row(rows)
    least = max(2, filled_count(rows[first_full]) - 1)
    earlier = [index for index in range(first_full) if filled_count(rows[index]) >= 2]
    for index in [first_full, *earlier[-1:]]:
        is_remark = rows[index][0].startswith("# ") and filled_count(rows[index]) != filled_count(rows[first_full])
        if filled_count(rows[index]) >= least and not is_remark and _is_header(rows, index):
            return index
    return None


def _with_row_names(names: list[str], sample: Sequence[Cells]) -> list[str]:
    """R's write.table gives the column of row names no cell in the header."""
    is_one_short = most_common(map(len, sample)) == len(names) + 1 == max(map(used_width, sample), default=0)
    mostly_fill_it = 2 * sum(used_width(row) > len(names) for row in sample) > len(sample)
    have_names = len({row[0] for row in sample}) == len(sample) > 1
    return ["", *names] if is_one_short and mostly_fill_it and have_names else names


def find_top(rows: Sequence[Cells], target: str) -> Top:
    """`rows` must hold a table row. The target, which may be "", helps to tell the header from a title."""
    may_be_a_number = _column_number(target, max(map(len, rows))) is not None
    index = None if may_be_a_number or not target else _header_by_name(rows, target)
    if index is None:
        index = _header_by_looks(rows)
    if index is None:
        start = next(index for index, row in enumerate(rows) if is_table_row(row) and not _is_title(rows, index))
        sample = [row for row in rows[start:] if any(row)]
        return Top(Header([""] * most_common(map(len, sample)), is_present=False), start, sample)
    skipped = [index + 1 + position for position in subheader_rows(rows[index + 1 :])]
    rows_above = max([index, *skipped]) + 1
    sample = [row for row in rows[rows_above:] if any(row)]
    names = [one_line(name) for name in rows[index]]
    if names[0] == "#" and len(names) == most_common(map(len, sample)) + 1:
        del names[0]  # a comment's mark, parted from the first name by a space
    remarks = [remark_on_subheader(rows[position]) for position in skipped]
    return Top(Header(_with_row_names(names, sample)), rows_above, sample, remarks)


def _is_title(rows: Sequence[Cells], index: int) -> bool:
    return index < _first_full_row(rows) and _is_header(rows, index)
