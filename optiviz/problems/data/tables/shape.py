"""How wide and how full a table's rows are."""

from collections import Counter
from collections.abc import Iterable, Sequence

Cells = Sequence[str]

LEAST_COLUMNS = 2  # an input and a target


def filled_count(row: Cells) -> int:
    return sum(map(bool, row))


def used_width(row: Cells) -> int:
    """The width without the empty cells at the end."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def most_common(counts: Iterable[int]) -> int:
    """The largest, if several are as common."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def usual_width(rows: Iterable[Cells]) -> int:
    return most_common(map(len, rows))


def is_remark(row: Cells) -> bool:
    return row[0].startswith("# ")


def is_table_row(row: Cells) -> bool:
    """Neither blank, nor a title, nor a comment."""
    return filled_count(row) >= LEAST_COLUMNS and not is_remark(row)
