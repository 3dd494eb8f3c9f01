"""Finds rows under the header that describe the columns further: units, or a survey's questions."""

import re
from collections import Counter
from collections.abc import Sequence

from optiviz.problems.data.tables.numbers import read_amount
from optiviz.problems.data.tables.spelling import begins_as_number, cell_key, is_placeholder, mostly_begin_as_numbers
from optiviz.text import one_line

ROWS_COMPARED = 200

_MOST_ROWS = 2  # Qualtrics writes the questions, and then their ids
_LEAST_SIGNS = 3
_SIGNS_OVER_NUMBERS = 2  # too few by itself, since one word above numbers may be a mistake
_SIGNS_OVER_CATEGORIES = 1
_SIGNS_OF_PUNCTUATION = 1
_RULE = re.compile(r"[-=+:]+")
_UNIT_WITH_DIGITS = re.compile(r"1 ?/ ?[^\W\d].*|10[\^*]\d+ ?/.+")
_NOT_A_LABEL = re.compile(r"#.+|[-+]?inf(?:inity)?|[<>≤≥].*", re.IGNORECASE)
_LOOKS_LIKE_A_LABEL = re.compile(r"\[.*\]|\(.*\)|\{.*\}|.*\?")
_LONGEST_SHOWN = 40


def _is_value(cell: str) -> bool:
    if _UNIT_WITH_DIGITS.fullmatch(cell):
        return False
    return begins_as_number(cell) or bool(_NOT_A_LABEL.fullmatch(cell))


def _signs_of_a_label(cell: str, below: Sequence[str]) -> int:
    data = below[_MOST_ROWS - 1 :]  # the next cell may be a label too
    counts = Counter(below)
    if mostly_begin_as_numbers(data) and not read_amount(cell, "."):
        signs = _SIGNS_OVER_NUMBERS
    elif data and all(counts[other] > 1 for other in data):
        signs = _SIGNS_OVER_CATEGORIES
    else:
        return 0
    if _LOOKS_LIKE_A_LABEL.fullmatch(cell):
        signs += _SIGNS_OF_PUNCTUATION
    return signs


def _describes_columns(row: Sequence[str], rows_below: Sequence[Sequence[str]]) -> bool:
    """Whether no cell is like the data, and enough are unlike it."""
    filled = {column: cell for column, cell in enumerate(row) if not is_placeholder(cell) and not _RULE.fullmatch(cell)}
    if any(map(_is_value, filled.values())):
        return False
    signs = 0
    for column, cell in filled.items():
        cells = [other[column] for other in rows_below if column < len(other)]
        below = [cell_key(other) for other in cells if not is_placeholder(other)]
        if cell_key(cell) in below:
            return False
        signs += _signs_of_a_label(cell, below)
    return signs >= _LEAST_SIGNS


def subheader_rows(rows: Sequence[Sequence[str]]) -> list[int]:
    """Their positions among the rows below the header."""
    filled = [index for index, row in enumerate(rows[:ROWS_COMPARED]) if any(row)]
    found = []
    for index in filled[:_MOST_ROWS]:
        if not _describes_columns(rows[index], rows[index + 1 : ROWS_COMPARED]):
            break
        found.append(index)
    return found


def remark_on_subheader(row: Sequence[str]) -> str:
    cells = one_line(", ".join(filter(None, row)))
    if len(cells) > _LONGEST_SHOWN:
        cells = cells[:_LONGEST_SHOWN] + "..."
    return f"skipped under the header: {cells}"
