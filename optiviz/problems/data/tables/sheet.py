"""A table's cells under their header: the one form that files, spreadsheets and DataFrames all take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from optiviz.problems.data.tables.header import Header
from optiviz.problems.data.tables.subheader import ROWS_COMPARED, remark_on_subheader, subheader_rows
from optiviz.text import one_line

_SAMPLE_CELLS = 2_000
_SAMPLE_COLUMNS = 200


@dataclass(frozen=True)
class Sheet:
    header: Header
    cells: Any  # a DataFrame whose columns count from 0, and whose index has the rows' numbers for messages
    row_noun: str = "row"
    decimal: str | None = None  # None: infer it
    remarks: Sequence[str] = ()
    target: str = ""  # the column that holds targets which were given apart from the inputs

    def sample(self) -> list[str]:
        """The first cells, as text."""
        rows = max(1, _SAMPLE_CELLS // self.header.width)
        return [str(cell) for cell in self.cells.head(rows).to_numpy(object).flat]


def _head_as_text(cells: Any) -> list[list[str]]:
    head = cells.iloc[:ROWS_COMPARED, :_SAMPLE_COLUMNS].astype(object)
    return [[str(cell).strip() for cell in row] for row in head.where(head.notna(), "").to_numpy()]


def _name_of(label: Any) -> str:
    """A header of several levels gives each column a tuple."""
    parts = label if isinstance(label, tuple) else (label,)
    return one_line(" ".join(map(str, parts)))


def frame_sheet(frame: Any) -> Sheet:
    """A copy of a DataFrame. Its index is no input."""
    from pandas.api.types import infer_dtype, is_scalar

    header = Header([_name_of(label) for label in frame.columns])
    cells = frame.set_axis(range(header.width), axis="columns").copy()
    for column in cells:
        if cells[column].dtype == object and infer_dtype(cells[column]) != "string":
            cells[column] = cells[column].map(lambda cell: cell if is_scalar(cell) else str(cell))
    head = _head_as_text(cells)
    skipped = subheader_rows(head)
    first_of_data = skipped[-1] + 1 if skipped else 0
    remarks = [remark_on_subheader(head[position]) for position in skipped]
    return Sheet(header, cells.iloc[first_of_data:], remarks=remarks)
