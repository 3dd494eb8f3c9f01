"""Reads delimited text into a sheet."""

import io
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd

from optiviz.limits import check_limit
from optiviz.problems.data.tables.header import Top
from optiviz.problems.data.tables.layout import Layout, find_layout
from optiviz.problems.data.tables.numbers import decimal_mark
from optiviz.problems.data.tables.rows import Row, check_quotes, commented_lines, data_rows, split_rows
from optiviz.problems.data.tables.shape import Cells
from optiviz.problems.data.tables.sheet import Sheet
from optiviz.problems.data.tables.spelling import MISSING, begins_as_number
from optiviz.text import counted

_CELLS_FOR_THE_MARK = 1_000


def _empty_spellings(sample: Sequence[Cells], column: int) -> list[str]:
    """Lets pandas read numbers with gaps at full speed. Among words NA may be a word, so there it is left alone."""
    cells = [row[column] for row in sample if column < len(row) and row[column] not in MISSING]
    return list(MISSING) if cells and all(map(begins_as_number, cells)) else [""]


def _decimal_mark(sample: Sequence[Cells], delimiter: str) -> str:
    marked = (cell for cell in chain.from_iterable(sample) if "." in cell or "," in cell)
    return decimal_mark(islice(marked, _CELLS_FOR_THE_MARK), points_may_group=delimiter == ";")


def _rows_of_data(text: str, layout: Layout) -> list[Row]:
    dialect, top = layout
    lines = text.split("\n")
    check_limit("rows", len(lines) - 1 - top.rows_above)
    check_limit("rows x columns", (len(lines) - 1) * top.header.width)
    lines.append("")  # so that a quote left open in the last line runs on, as it does in any other
    rows = list(split_rows(dialect.tidied(lines), dialect.delimiter))
    for row in rows[: top.rows_above]:
        check_quotes(row, dialect.delimiter, top.header.width)
    return data_rows(rows[top.rows_above :], dialect.delimiter, top.header)


def _remark_on_comments(lines: set[int]) -> str:
    where = "on" if len(lines) == 1 else "the first on"
    return f"{counted(len(lines), 'commented-out row')} skipped, {where} line {min(lines)}"


def _parsed(rows: Sequence[Row], top: Top, delimiter: str, mark: str) -> Any:
    """A DataFrame, indexed by the rows' lines."""
    width = top.header.width
    widest = max(width, max(row.width for row in rows))
    check_limit("rows x columns", len(rows) * widest)
    body = io.BytesIO()
    body.writelines(f"{row.text}\n".encode() for row in rows)
    body.seek(0)
    cells = pd.read_csv(
        body,
        sep=delimiter,
        names=range(widest),
        decimal="." if mark == delimiter else mark,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values={column: _empty_spellings(top.sample, column) for column in range(width)},
        low_memory=False,
    )
    cells.index = [row.line for row in rows]
    return cells.iloc[:, :width]


def text_sheet(text: str, target: str, decimal: str | None) -> Sheet:
    layout = find_layout(text, target)
    top = layout.top
    delimiter = layout.dialect.delimiter
    rows = _rows_of_data(text, layout)
    remarks = list(top.remarks)
    if commented := commented_lines(rows, delimiter):
        rows = [row for row in rows if row.line not in commented]
        remarks.append(_remark_on_comments(commented))
    if not rows:
        return Sheet(top.header, pd.DataFrame(columns=range(top.header.width)))
    mark = decimal or _decimal_mark(top.sample, delimiter)
    return Sheet(top.header, _parsed(rows, top, delimiter, mark), row_noun="line", decimal=mark, remarks=remarks)
