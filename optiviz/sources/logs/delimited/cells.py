"""Cuts lines into columns of cells."""

import csv
from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.data.tables.layout import Layout
from optiviz.problems.data.tables.rows import Row, cells_of, check_quotes, data_rows, split_rows

_NOT_ROWS = ("#", "---")  # how comments and rules begin


class Block(NamedTuple):
    lines: Array  # the number of each row's line
    columns: list[Sequence[str]]
    open_row: Row | None = None  # the last, if a quote in it is not closed yet


def _columns(cells: list[str], width: int) -> list[Sequence[str]]:
    return [cells[column::width] for column in range(width)]


def _cells_of_even_lines(lines: Sequence[str], delimiter: str, width: int) -> list[str] | None:
    """The quick way, for lines that are each one full row."""
    text = "\n".join(lines)
    if text.startswith(_NOT_ROWS) or any(f"\n{beginning}" in text for beginning in _NOT_ROWS):
        return None
    if '"' not in text:
        are_even = set(map(str.count, lines, repeat(delimiter))) == {width - 1}
        return text.replace("\n", delimiter).split(delimiter) if are_even else None
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    are_even = len(rows) == len(lines) and set(map(len, rows)) == {width}
    return list(chain.from_iterable(rows)) if are_even else None


def block_of(lines: Sequence[str], first_line: int, layout: Layout) -> Block:
    delimiter = layout.dialect.delimiter
    header = layout.top.header
    lines = layout.dialect.tidied(lines)
    if cells := _cells_of_even_lines(lines, delimiter, header.width):
        return Block(first_line + np.arange(len(lines)), _columns(cells, header.width))

    # An open quote swallows the empty line that is added.
    *rows, last = (row._replace(line=row.line + first_line - 1) for row in split_rows([*lines, ""], delimiter))
    rows = data_rows([row for row in rows if not row.text.startswith("# ")], delimiter, header)
    padded = (cells_of(row, delimiter) + [""] * header.width for row in rows)
    cells = [cell for row_cells in padded for cell in row_cells[: header.width]]
    numbers = np.array([row.line for row in rows], np.int64)
    return Block(numbers, _columns(cells, header.width), last if last.text else None)


def refuse_open_row(row: Row, layout: Layout) -> None:
    check_quotes(row, layout.dialect.delimiter, layout.top.header.width)


def lines_above_data(head: Sequence[str], layout: Layout) -> int:
    rows = list(split_rows(layout.dialect.tidied(head), layout.dialect.delimiter))
    return sum(row.text.count("\n") + 1 for row in rows[: layout.top.rows_above])
