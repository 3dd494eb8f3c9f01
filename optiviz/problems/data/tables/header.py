"""A table's header, which finds a column by its name or number."""

from collections.abc import Sequence
from dataclasses import dataclass

from optiviz.errors import InputError, unknown
from optiviz.problems.data.tables.shape import Cells
from optiviz.problems.data.tables.spelling import cell_key
from optiviz.text import one_line


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" for a column with no name
    is_present: bool = True

    @property
    def width(self) -> int:
        return len(self.names)

    def label(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def handle(self, column: int) -> str:
        """What to type to mean this column."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 else str(column + 1)

    def matches(self, name: str) -> list[int]:
        """The columns with this name, spelled exactly if any is."""
        exact = [column for column, own in enumerate(self.names) if own and own == one_line(name)]
        return exact or [column for column, own in enumerate(self.names) if own and _is_named(own, name)]

    def find(self, name: str, role: str) -> list[int]:
        """The columns with this name, or else the one with this number, counting from 1."""
        if columns := self.matches(name):
            return columns
        if number := column_number(name, self.width):
            return [number - 1]
        if not self.is_present:
            raise InputError(f"there is no header, so give the {role} as a number from 1 to {self.width}")
        raise InputError(unknown(role, name, filter(None, self.names)))

    def find_target(self, name: str) -> int:
        columns = self.find(name, "target column")
        if len(columns) > 1:
            numbers = " or ".join(str(column + 1) for column in columns)
            raise InputError(f"there are {len(columns)} columns named '{name}'; give the target's number: {numbers}")
        return columns[0]


@dataclass(frozen=True)
class Top:
    """The beginning of a table."""

    header: Header
    rows_above: int  # titles, the header, and units under it
    sample: Sequence[Cells]  # the first rows of data
    remarks: Sequence[str] = ()


def _is_named(cell: str, name: str) -> bool:
    """NumPy writes a header as a comment."""
    return cell_key(name) in (cell_key(cell), cell_key(cell.lstrip("#")))


def column_number(name: str, width: int) -> int | None:
    digits = cell_key(name).removeprefix("column ")
    return next((number for number in range(1, width + 1) if str(number) == digits), None)
