"""Finds a table's header and delimiter."""

import csv
import io
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError, naming, unknown
from optiviz.files import read_text
from optiviz.text import one_line

_SAMPLE_CELLS = 20_000


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    lines_above: int  # those before the data, the header included
    sample: list[str]


def cell_key(text: str) -> str:
    """Spellings that a person would call the same get one key."""
    return unicodedata.normalize("NFKC", one_line(text)).casefold().rstrip(".") or text.strip()


def find_layout(text: str, target: str) -> Layout:
    """The header is the row that names the target, which also tells the delimiter."""
    layouts, others = [], []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text[:2_000_000]), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, 500)]
        except csv.Error:  # a field too long to be one: this is not the delimiter
            continue
        for index, (row, line) in enumerate(rows[:50]):
            if sum(map(bool, row)) < 2:
                continue
            if cell_key(target) in map(cell_key, row):
                sample = islice((cell for later, _ in rows[index + 1 :] for cell in later), _SAMPLE_CELLS)
                layouts.append(Layout(delimiter, row, line, list(sample)))
            others.append([cell for cell in row if cell])
    if layouts:
        return max(layouts, key=lambda layout: sum(map(bool, layout.names)))
    if not others:
        raise InputError("found no columns parted by commas, semicolons, tabs or bars")
    usual_width = Counter(map(len, others)).most_common(1)[0][0]
    header = next(row for row in others if len(row) >= usual_width)
    raise InputError(unknown("target column", target, map(one_line, header)))


def check_target(path: Path, target: str) -> None:
    """Refuses a wrong column name at once. A large file is left to the worker that reads it."""
    if path.stat().st_size < 2_000_000:
        text = read_text(path, "bytes in a data file")
        with naming(path):
            find_layout(text, target)
