"""Opens a data file, which may be text, gzipped text or a workbook. Looking at the top of text needs no pandas."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from optiviz.errors import InputError, naming
from optiviz.files import decoded, read_bytes
from optiviz.limits import LIMITS
from optiviz.problems.data.datasets import Table
from optiviz.problems.data.tables.header import Top
from optiviz.problems.data.tables.layout import find_layout

_LIMIT = "bytes in a data file"
_GZIP_MARK = b"\x1f\x8b"
_ZIP_MARK = b"PK"


def _unpacked(content: bytes, path: Path) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(LIMITS[_LIMIT] + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot unpack {path}, which is damaged: {error}") from None
    if len(content) > LIMITS[_LIMIT]:
        raise InputError(f"too many {_LIMIT}: unpacked, {path} is past the limit of {LIMITS[_LIMIT]:,}")
    return content


def _is_workbook(content: bytes, path: Path) -> bool:
    if not content.startswith(_ZIP_MARK):
        return False
    return path.suffix.lower() == ".xlsx" or zipfile.is_zipfile(io.BytesIO(content))


def _content(path: Path) -> str | bytes:
    """The text, or a workbook's bytes."""
    content = read_bytes(path, _LIMIT)
    if content.startswith(_GZIP_MARK):
        content = _unpacked(content, path)
    return content if _is_workbook(content, path) else decoded(content, path)


def read_top(path: Path, target: str = "") -> Top:
    content = _content(path)
    with naming(path):
        if isinstance(content, str):
            return find_layout(content, target).top
        from optiviz.problems.data.tables.spreadsheet import find_worksheet

        return find_worksheet(content, target).top


def read_table(
    path: Path, target: str, decimal: str | None = None, drop: Sequence[str] = (), keep: Sequence[str] = ()
) -> Table:
    from optiviz.problems.data.tables.delimited import text_sheet
    from optiviz.problems.data.tables.encoding import encode

    content = _content(path)
    with naming(path):
        if isinstance(content, str):
            sheet = text_sheet(content, target, decimal)
        else:
            from optiviz.problems.data.tables.spreadsheet import workbook_sheet

            sheet = workbook_sheet(content, target, decimal)
        return encode(sheet, target, drop, keep)
