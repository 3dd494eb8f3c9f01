"""Reads an .xlsx workbook into a sheet."""

import io
import warnings
import zipfile
from itertools import islice
from typing import Any, NamedTuple

import openpyxl

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.tables.header import Top, filled_count, find_top, is_table_row, used_width
from optiviz.problems.tables.sheet import Sheet

_HEAD_ROWS = 200


class Worksheet(NamedTuple):
    name: str
    top: Top
    has_rivals: bool  # other worksheets that hold a table


def _rows_of(worksheet: Any, most_rows: int | None) -> list[tuple[Any, ...]]:
    worksheet.reset_dimensions()  # some programs record them wrongly
    rows = []
    cell_count = 0
    for row in islice(worksheet.iter_rows(values_only=True), most_rows):
        cell_count += len(row)
        check_limit("rows x columns", cell_count)
        rows.append(row)
    return rows


def _read(content: bytes, name: str | None = None, most_rows: int | None = None) -> dict[str, list[tuple[Any, ...]]]:
    """The rows of one worksheet, or of all. pandas' reader would turn errors such as #DIV/0! into empty cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_limit("bytes in a data file", sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not needed
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            wanted = [worksheet for worksheet in book.worksheets if name in (None, worksheet.title)]
            return {worksheet.title: _rows_of(worksheet, most_rows) for worksheet in wanted}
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
    heads = {name: _as_text(rows) for name, rows in _read(content, most_rows=_HEAD_ROWS).items()}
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
    width = len(top.header.names)
    rows = [
        [None if cell == "" else cell for cell in row[:width]] for row in _read(content, name)[name][top.rows_above :]
    ]
    check_limit("rows x columns", len(rows) * width)
    cells = pd.DataFrame(rows, dtype=object).reindex(columns=range(width))
    cells.index += top.rows_above + 1
    remarks = [f"worksheet '{name}'"] if has_rivals else []
    return Sheet(top.header, cells, decimal=decimal, remarks=remarks)
