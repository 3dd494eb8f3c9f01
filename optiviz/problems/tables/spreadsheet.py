"""Reads an .xlsx workbook into a sheet."""

import io
import warnings
import zipfile
from typing import Any, NamedTuple

import pandas as pd

from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.tables.header import Top, filled_count, find_top, is_table_row
from optiviz.problems.tables.sheet import Sheet

_HEAD_ROWS = 200


class Worksheet(NamedTuple):
    name: str
    top: Top
    has_rivals: bool  # other worksheets that hold a table


def _read(content: bytes, **options: Any) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_limit("bytes in a data file", sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not needed
            return pd.read_excel(
                io.BytesIO(content), engine="openpyxl", header=None, dtype=object, na_filter=False, **options
            )
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can fail in zipfile, zlib, the XML parser or openpyxl
        raise InputError(f"it cannot be read as an .xlsx workbook ({error}); save it as .xlsx or CSV") from None


def find_worksheet(content: bytes, target: str) -> Worksheet:
    """The largest table among those that name the target, or among all if none does."""
    tops = {}
    for name, head in _read(content, sheet_name=None, nrows=_HEAD_ROWS).items():
        rows = [["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in head.to_numpy()]
        if any(map(is_table_row, rows)):
            tops[name] = find_top(rows, target)
    if not tops:
        raise InputError("no worksheet has a table of two columns or more")

    def rank(name: str) -> tuple[bool, int]:
        return bool(tops[name].header.matches(target)), sum(map(filled_count, tops[name].sample))

    best = max(tops, key=rank)
    return Worksheet(best, tops[best], has_rivals=len(tops) > 1)


def workbook_sheet(content: bytes, target: str, decimal: str | None) -> Sheet:
    name, top, has_rivals = find_worksheet(content, target)
    cells = _read(content, sheet_name=name)
    cells.index += 1
    cells = cells.iloc[top.rows_above :, : len(top.header.names)]
    cells = cells.where(cells != "")
    remarks = [f"worksheet '{name}'"] if has_rivals else []
    return Sheet(top.header, cells, decimal=decimal, remarks=remarks)
