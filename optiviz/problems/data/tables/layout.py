"""Finds what parts the columns of a text file."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.problems.data.tables.header import Top
from optiviz.problems.data.tables.header_search import find_top
from optiviz.problems.data.tables.rows import cells_of, check_quotes, split_rows
from optiviz.problems.data.tables.shape import Cells, is_table_row, most_common, usual_width

_HEAD_LINES = 500
_LEAST_HEAD_LINES = 20
_HEAD_CHARACTERS = 200_000
_CELLS_SCORED = 2_000
_WEIGHT_OF_NUMBERS = 0.5  # against that of even rows, since a table may hold only words
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?")
_DELIMITER_OUTSIDE_NUMBER = re.compile(r"[;|]|(?<!\d),|,(?!\d)")


class Dialect(NamedTuple):
    delimiter: str
    close_gaps: Callable[[str], str] | None = None  # for lined-up columns: leaves one delimiter in each gap

    def tidied(self, lines: Sequence[str]) -> Sequence[str]:
        return list(map(self.close_gaps, lines)) if self.close_gaps else lines


# Of two that fit a file as well, the earlier is taken. The last lets cells hold single spaces.
_DIALECTS = (
    *map(Dialect, "\t;|,"),
    Dialect(" ", lambda line: " ".join(line.split())),
    Dialect("\t", lambda line: re.sub(r"\s{2,}", "\t", line.strip())),
)


class Layout(NamedTuple):
    dialect: Dialect
    top: Top


class _Rank(NamedTuple):
    """How well a dialect suits a file, with what matters most first."""

    is_plausible: bool
    names_target: bool
    fit: float
    header_fits: bool


def _head(text: str) -> list[str]:
    """The first lines: fewer if they are long."""
    lines_begun = text.count("\n", 0, _HEAD_CHARACTERS) + 1
    count = min(_HEAD_LINES, max(_LEAST_HEAD_LINES, lines_begun))
    beginning = text[: _HEAD_CHARACTERS * _LEAST_HEAD_LINES]
    return beginning.split("\n", count)[:count]


def _fit(rows: Sequence[Cells]) -> float:
    """The right delimiter gives rows of one width, and frees the numbers."""
    rows = [row for row in rows if any(row) and not row[0].startswith("#")] or rows
    width = most_common(len(row) for row in rows if len(row) > 1)
    even = [row for row in rows if len(row) == width]
    cells = list(islice(filter(None, chain.from_iterable(even)), _CELLS_SCORED))
    numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
    return len(even) / len(rows) + _WEIGHT_OF_NUMBERS * numbers / max(1, len(cells))


def _cuts_through_cells(top: Top) -> bool:
    """Whether the spaces that were taken for gaps lie inside the cells of a delimited file."""
    first_row = top.header.names if top.header.is_present else top.sample[0]
    return any(map(_DELIMITER_OUTSIDE_NUMBER.search, first_row))


def _rank(layout: Layout, rows: Sequence[Cells], target: str) -> _Rank:
    dialect, top = layout
    return _Rank(
        is_plausible=not (dialect.close_gaps and _cuts_through_cells(top)),
        names_target=bool(top.header.matches(target)),
        fit=_fit(rows),
        header_fits=top.header.width == usual_width(top.sample),
    )


def find_layout(text: str, target: str) -> Layout:
    head = _head(text)
    layouts: dict[_Rank, Layout] = {}
    for dialect in _DIALECTS:
        rows = [cells_of(row, dialect.delimiter) for row in split_rows(dialect.tidied(head), dialect.delimiter)]
        if any(map(is_table_row, rows)):
            layout = Layout(dialect, find_top(rows, target))
            layouts.setdefault(_rank(layout, rows, target), layout)
    if not layouts:
        for row in split_rows(head, ","):
            check_quotes(row, ",", row.width)
        raise InputError("found no columns parted by commas, semicolons, tabs, bars or spaces")
    return layouts[max(layouts)]
