"""Finds what parts the columns of a text file."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.problems.data.tables.header import Cells, Top, find_top, is_table_row, most_common
from optiviz.problems.data.tables.rows import cells_of, check_quotes, split_rows

_HEAD_LINES = 500
_LEAST_HEAD_LINES = 20
_HEAD_CHARACTERS = 200_000
_CELLS_SCORED = 2_000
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


def _head(text: str) -> list[str]:
    lines = text[: _HEAD_CHARACTERS * _LEAST_HEAD_LINES].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    return lines[: max(_LEAST_HEAD_LINES, text.count("\n", 0, _HEAD_CHARACTERS) + 1)]


def _fit(rows: Sequence[Cells]) -> float:
    """The right delimiter gives rows of one width, and frees the numbers."""
    rows = [row for row in rows if any(row) and not row[0].startswith("#")] or rows
    width = most_common(len(row) for row in rows if len(row) > 1)
    even = [row for row in rows if len(row) == width]
    cells = list(islice(filter(None, chain.from_iterable(even)), _CELLS_SCORED))
    numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
    return len(even) / len(rows) + 0.5 * numbers / max(1, len(cells))


def _cuts_through_cells(top: Top) -> bool:
    """Whether the spaces that were taken for gaps lie inside the cells of a delimited file."""
    first_row = top.header.names if top.header.is_present else top.sample[0]
    return any(map(_DELIMITER_OUTSIDE_NUMBER.search, first_row))


def find_layout(text: str, target: str) -> Layout:
    head = _head(text)
    ranked = []
    for dialect in _DIALECTS:
        rows = [cells_of(row, dialect.delimiter) for row in split_rows(dialect.tidied(head), dialect.delimiter)]
        if not any(map(is_table_row, rows)):
            continue
        top = find_top(rows, target)
        is_plausible = not (dialect.close_gaps and _cuts_through_cells(top))
        names_target = bool(top.header.matches(target))
        header_fits = len(top.header.names) == most_common(map(len, top.sample))
        rank = (is_plausible, names_target, _fit(rows), header_fits)
        ranked.append((rank, Layout(dialect, top)))
    if not ranked:
        for row in split_rows(head, ","):
            check_quotes(row, ",", row.width)
        raise InputError("found no columns parted by commas, semicolons, tabs, bars or spaces")
    return max(ranked, key=lambda entry: entry[0])[1]
