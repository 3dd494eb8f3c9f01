"""Reads a column of cells as numbers. A blank is no value, while nan and inf are values."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.data.tables.numbers import read_amount
from optiviz.problems.data.tables.spelling import is_placeholder

_CELLS_FOR_TELLING_TEXT = 20


class Numbers(NamedTuple):
    rows: Array  # those that have a value
    values: Array
    unread_rows: Sequence[int] = ()  # those that have something else


def _number(cell: str, mark: str) -> float | None:
    if mark == "." or "." not in cell:
        with suppress(ValueError):
            return float(cell.replace(mark, "."))
    amount = read_amount(cell, mark) or read_amount(cell, ".")
    return amount.value if amount and not amount.unit else None  # units may differ from row to row


def _is_word(cell: str, mark: str) -> bool:
    return _number(cell, mark) is None and not is_placeholder(cell)


def is_text(cells: Iterable[str], mark: str) -> bool:
    """Whether there are words, and no numbers, among the first cells that are filled."""
    first = list(islice(filter(None, cells), _CELLS_FOR_TELLING_TEXT))
    return all(_number(cell, mark) is None for cell in first) and any(_is_word(cell, mark) for cell in first)


def _plain_numbers(cells: Sequence[str], mark: str) -> Numbers:
    """Raises ValueError unless every cell is empty or a number as Python writes it, but for the mark."""
    filled: Iterable[str] = filter(None, cells)
    if mark != ".":
        filled = (cell.replace(".", "?").replace(mark, ".") for cell in filled)  # a point may part thousands
    values = np.fromiter(map(float, filled), np.float64)
    if len(values) == len(cells):
        return Numbers(np.arange(len(cells)), values)
    return Numbers(np.flatnonzero(np.fromiter(map(bool, cells), bool, len(cells))), values)


def numbers_in(cells: Sequence[str], mark: str) -> Numbers:
    with suppress(ValueError):
        return _plain_numbers(cells, mark)
    by_cell = {cell: _number(cell, mark) for cell in set(cells)}
    words = {cell for cell, value in by_cell.items() if value is None and not is_placeholder(cell)}
    rows = [row for row, cell in enumerate(cells) if by_cell[cell] is not None]
    values = np.array([by_cell[cells[row]] for row in rows], np.float64)
    return Numbers(np.array(rows, np.int64), values, [row for row, cell in enumerate(cells) if cell in words])
