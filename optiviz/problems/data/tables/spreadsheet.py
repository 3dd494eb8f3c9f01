"""Reads an .xlsx workbook into a sheet."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import openpyxl
from openpyxl.utils import range_boundaries

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data.tables.header import Top, filled_count, find_top, is_table_row, used_width
from optiviz.problems.data.tables.sheet import Sheet

_HEAD_ROWS = 200
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[1-9]\d*:[A-Z]+[1-9]\d*)""")


Found = TypeVar("Found")


class Worksheet(NamedTuple):
    name: str
    top: Top
    has_rivals: bool  # other worksheets that hold a table


def _rows_of(worksheet: Any, most_rows: int | None = None) -> list[tuple[Any, ...]]:
    worksheet.reset_dimensions()  # some programs record them wrongly
    rows = []
    cell_count = 0
    for row in islice(worksheet.iter_rows(values_only=True), most_rows):
        cell_count += len(row)
        check_limit("rows x columns", cell_count)
        rows.append(row)
    return rows


def _merged_ranges(worksheet: Any) -> list[tuple[int, int, int, int]]:
    """Left, top, right and bottom, from 1. openpyxl lists them only if it holds every cell in memory."""
    with worksheet._get_source() as source:
        return [range_boundaries(found.decode()) for found in _MERGED_RANGE.findall(source.read())]


def _body_of(worksheet: Any, top: Top) -> list[list[Any]]:
    """The rows of data. A merged cell holds for all that it covers, unless it is a note with a row to itself."""
    width = len(top.header.names)
    rows = _rows_of(worksheet)[top.rows_above :]
    check_limit("rows x columns", len(rows) * width)
    body = [[None if cell == "" else cell for cell in row[:width]] + [None] * (width - len(row)) for row in rows]
    filled = [width - row.count(None) for row in body]
    covered = 0
    for left, first, right, last in _merged_ranges(worksheet):
        start = first - 1 - top.rows_above
        if not 0 <= start < len(body) or left > width or (filled[start] == 1 and right > left):
            continue
        columns = range(left - 1, min(right, width))
        for index in range(start, min(last - top.rows_above, len(body))):
            covered += max(1, len(columns))
            if filled[index]:
                body[index][columns.start : columns.stop] = [body[start][left - 1]] * len(columns)
        check_limit("rows x columns", covered)  # ranges overlap only in a damaged file
    return body


def _read(content: bytes, extract: Callable[[Any], Found], name: str | None = None) -> dict[str, Found]:
    """From one worksheet, or from all. pandas' reader would turn errors such as #DIV/0! into empty cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_limit("bytes in a data file", sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not needed
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            wanted = [worksheet for worksheet in book.worksheets if name in (None, worksheet.title)]
            return {worksheet.title: extract(worksheet) for worksheet in wanted}
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can fail in zipfile, zlib, the XML parser or openpyxl
        raise InputError(f"it cannot be read as an .xlsx workbook ({error}); save it as .xlsx or CSV") from None


def _as_text(rows: list[tuple[Any, ...]]) -> list[list[str]]:
    """All as wide as the widest."""
    texts = [["" if cell is None else str(cell).strip() for cell in row] for row in rows]
    width = max(map(used_width, texts), default=0)
    return [(row + [""] * width)[:width] for row in texts]


def find_worksheet(content: bytes, target: str) -> Worksheet:
    """The largest table among those that name the target, or among all if none does."""
    heads = _read(content, lambda worksheet: _as_text(_rows_of(worksheet, _HEAD_ROWS)))
    tops = {name: find_top(rows, target) for name, rows in heads.items() if any(map(is_table_row, rows))}
    if not tops:
        raise InputError("no worksheet has a table of two columns or more")

    def rank(name: str) -> tuple[bool, int]:
        return bool(tops[name].header.matches(target)), sum(map(filled_count, tops[name].sample))

    best = max(tops, key=rank)
    return Worksheet(best, tops[best], has_rivals=len(tops) > 1)


def workbook_sheet(content: bytes, target: str, decimal: str | None) -> Sheet:
    import pandas as pd

    name, top, has_rivals = find_worksheet(content, target)
    body = _read(content, lambda worksheet: _body_of(worksheet, top), name)[name]
    cells = pd.DataFrame(body, columns=range(len(top.header.names)), dtype=object)
    cells.index += top.rows_above + 1
    remarks = [f"worksheet '{name}'"] if has_rivals else []
    return Sheet(top.header, cells, decimal=decimal, remarks=[*remarks, *top.remarks])
