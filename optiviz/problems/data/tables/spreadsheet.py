"""Reads an .xlsx workbook into a sheet."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data.tables.header import Top
from optiviz.problems.data.tables.header_search import find_top
from optiviz.problems.data.tables.shape import filled_count, is_table_row, used_width
from optiviz.problems.data.tables.sheet import Sheet

_HEAD_ROWS = 200
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[1-9]\d*:[A-Z]+[1-9]\d*)""")


class Worksheet(NamedTuple):
    name: str
    top: Top
    has_rivals: bool  # other worksheets that hold a table


class _MergedRange(NamedTuple):
    """Rows and columns count from 1, and both ends are inside."""

    left: int
    top: int
    right: int
    bottom: int


def _rows_of(worksheet: Any, most_rows: int | None = None) -> list[tuple[Any, ...]]:
    worksheet.reset_dimensions()  # some programs record them wrongly
    rows = []
    cell_count = 0
    for row in islice(worksheet.iter_rows(values_only=True), most_rows):
        cell_count += len(row)
        check_limit("rows x columns", cell_count)
        rows.append(row)
    return rows


def _merged_ranges(reader: Any, name: str) -> list[_MergedRange]:
    """From the worksheet's XML. openpyxl lists them only if it holds every cell, at over twice the cost."""
    paths = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    references = _MERGED_RANGE.findall(reader.archive.read(paths[name]))
    return [_MergedRange(*range_boundaries(reference.decode())) for reference in references]


def _with_width(row: tuple[Any, ...], width: int) -> list[Any]:
    cells = [None if cell == "" else cell for cell in row[:width]]
    return cells + [None] * (width - len(cells))


def _body_of(worksheet: Any, top: Top) -> list[list[Any]]:
    """The rows of data, with None in the empty cells."""
    rows = _rows_of(worksheet)[top.rows_above :]
    check_limit("rows x columns", len(rows) * top.header.width)
    return [_with_width(row, top.header.width) for row in rows]


def _fill_merged(body: list[list[Any]], top: Top, ranges: list[_MergedRange]) -> None:
    """A merged cell holds for all that it covers, unless it is a note with a row to itself."""
    width = top.header.width
    filled_counts = [width - row.count(None) for row in body]
    covered = 0
    for merged in ranges:
        rows = range(merged.top - 1 - top.rows_above, min(merged.bottom - top.rows_above, len(body)))
        columns = range(merged.left - 1, min(merged.right, width))
        if not 0 <= rows.start < len(body) or columns.start >= width:
            continue
        is_a_note = filled_counts[rows.start] == 1 and merged.right > merged.left
        if is_a_note:
            continue
        value = body[rows.start][columns.start]
        for row in rows:
            if filled_counts[row]:
                body[row][columns.start : columns.stop] = [value] * len(columns)
        covered += len(rows) * max(1, len(columns))
        check_limit("rows x columns", covered)  # ranges overlap only in a damaged file


@contextmanager
def _opened(content: bytes) -> Iterator[Any]:
    """openpyxl's reader, with the workbook loaded. pandas' would turn errors such as #DIV/0! into empty cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_limit("bytes in a data file", sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not needed
            reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
            reader.read()
            yield reader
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
    with _opened(content) as reader:
        heads = {worksheet.title: _as_text(_rows_of(worksheet, _HEAD_ROWS)) for worksheet in reader.wb.worksheets}
    tops = {name: find_top(rows, target) for name, rows in heads.items() if any(map(is_table_row, rows))}
    if not tops:
        raise InputError("no worksheet has a table of two columns or more")

    def rank(name: str) -> tuple[bool, int]:
        names_target = bool(tops[name].header.matches(target))
        size = sum(map(filled_count, tops[name].sample))
        return names_target, size

    best = max(tops, key=rank)
    return Worksheet(best, tops[best], has_rivals=len(tops) > 1)


def workbook_sheet(content: bytes, target: str, decimal: str | None) -> Sheet:
    import pandas as pd

    name, top, has_rivals = find_worksheet(content, target)
    with _opened(content) as reader:
        body = _body_of(reader.wb[name], top)
        _fill_merged(body, top, _merged_ranges(reader, name))
    cells = pd.DataFrame(body, columns=range(top.header.width), dtype=object)
    cells.index += top.rows_above + 1
    remarks = [f"worksheet '{name}'"] if has_rivals else []
    return Sheet(top.header, cells, decimal=decimal, remarks=[*remarks, *top.remarks])
