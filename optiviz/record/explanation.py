"""One step's arithmetic in words and numbers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from optiviz.arrays import Array

_LONGEST_NUMBER = 15  # a longer cell is a remark, and does not widen the columns
_COLUMN_GAP = 2


class WorkedEquation(NamedTuple):
    equation: str
    lines: list[str]  # with the numbers filled in, for each coordinate or layer


class TableRow(NamedTuple):
    label: str
    cells: list[str]  # one for each coordinate or layer, or one for all


@dataclass
class Explanation:
    heading: str
    updates_in_step: int
    columns: list[str]
    rows: list[TableRow]
    equations: list[WorkedEquation] = field(default_factory=list)
    footnote: str = ""
    origin: Array | None = None  # on a surface: where the step began, and its parts
    arrows: dict[str, Array] = field(default_factory=dict)

    def __str__(self) -> str:
        worked = []
        for equation, lines in self.equations:
            worked.append(equation)
            worked += [f"  {line}" for line in lines]
        table = [line for block in self.table_blocks() for line in block]
        paragraphs = [self.heading, "\n".join(worked), "\n".join(table), self.footnote]
        return "\n\n".join(filter(None, paragraphs))

    def table_blocks(self, room: int = 120) -> list[list[str]]:
        """Columns that do not fit go on in another block. Each block begins with its headings."""
        label_width = max(len(row.label) for row in self.rows)
        numbers = [cell for row in self.rows for cell in row.cells if len(cell) <= _LONGEST_NUMBER]
        width = _COLUMN_GAP + max(map(len, [*self.columns, *numbers]))
        fitting = max(1, (room - label_width) // width)

        def line(row: TableRow, first: int) -> str:
            cells = (f" {cell}".rjust(width) for cell in row.cells[first : first + fitting])
            return row.label.ljust(label_width) + "".join(cells)

        rows = [TableRow("", self.columns), *self.rows]
        return [
            [line(row, first) for row in rows if len(row.cells) > first]
            for first in range(0, len(self.columns), fitting)
        ]
