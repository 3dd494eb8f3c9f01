"""Turns blocks of cells into points on tracks."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from optiviz.arrays import Array, indices_by_key
from optiviz.errors import InputError
from optiviz.limits import check_limit
from optiviz.problems.data.tables.layout import Layout
from optiviz.problems.data.tables.numbers import decimal_evidence
from optiviz.problems.data.tables.spelling import is_placeholder
from optiviz.sources.logs.delimited.cells import Block
from optiviz.sources.logs.delimited.columns import FigureColumn, columns_of, figure_name
from optiviz.sources.logs.delimited.labels import Labels, labels_in
from optiviz.sources.logs.delimited.numbers import Numbers, is_text, numbers_in
from optiviz.sources.logs.reader import Reader
from optiviz.sources.logs.track import Points
from optiviz.text import one_line

_CELLS_FOR_THE_MARK = 200
_LONGEST_CELL_SHOWN = 40


def _cell_at(block: Block, row: int, column: FigureColumn) -> str:
    cell = one_line(block.columns[column.position][row])[:_LONGEST_CELL_SHOWN]
    return f"line {block.lines[row]}, column '{column.name}': '{cell}'"


class Table:
    def __init__(self, layout: Layout, path: Path, reader: Reader) -> None:
        check_limit("figures in a recording or a log", layout.top.header.width - 1)
        self.layout = layout
        self._columns = columns_of(layout.top, path)
        self._reader = reader
        self._proved_mark: str | None = None
        self._mark = "."
        self._numeric: set[FigureColumn] = set()
        self._rows_taken = 0
        self._counts_rows = False
        reader.remarks.update({remark: remark for remark in layout.top.remarks})

    def take(self, block: Block) -> None:
        if self._proved_mark is None:
            self._find_mark(block)
        block, steps = self._rows_with_steps(block)
        if not len(steps):
            return
        steps = self._whole_steps(block, steps)
        labels = labels_in(block, self._columns)
        check_limit("runs", len({label.run for label in labels.distinct}))
        for column in self._columns.figures:
            self._take_column(block, column, steps, labels)
        if self._counts_rows:
            self._take_column(block, self._columns.step, steps, labels)
        self._rows_taken += len(steps)

    def _find_mark(self, block: Block) -> None:
        """Until a cell proves the mark, a comma is the decimal mark unless commas part the columns."""
        positions = [column.position for column in (self._columns.step, *self._columns.figures)]
        by_row = chain.from_iterable(zip(*(block.columns[position] for position in positions)))
        marked = (cell for cell in by_row if "." in cell or "," in cell)
        self._proved_mark, unclear = decimal_evidence(islice(marked, _CELLS_FOR_THE_MARK))
        self._mark = self._proved_mark or self._mark
        doubtful = next((cell for cell in unclear if "," in cell), None)
        if self._proved_mark is None and doubtful:
            self._mark = "." if self.layout.dialect.delimiter == "," else ","
            meaning = "a decimal mark" if self._mark == "," else "a thousands mark"
            self._reader.remarks["mark"] = f"the comma in '{one_line(doubtful)}' is read as {meaning}"

    def _rows_with_steps(self, block: Block) -> tuple[Block, Array]:
        """Any other row must be empty, or the header again."""
        numbers = numbers_in(block.columns[self._columns.step.position], self._mark)
        if len(numbers.rows) == len(block.lines):
            return block, numbers.values
        for row in np.setdiff1d(np.arange(len(block.lines)), numbers.rows):
            cells = [one_line(column[row].lstrip("\ufeff")) for column in block.columns]
            if cells == self.layout.top.header.names:
                self._reader.beginnings.append(int(block.lines[row]))
            elif not all(map(is_placeholder, cells)):
                place = _cell_at(block, row, self._columns.step)
                raise InputError(f"{place} is not a step; give the row its step, or delete it")
        columns: list[Sequence[str]] = [[column[row] for row in numbers.rows] for column in block.columns]
        return Block(block.lines[numbers.rows], columns), numbers.values

    def _whole_steps(self, block: Block, steps: Array) -> Array:
        column = self._columns.step
        is_fraction = steps != np.floor(steps)
        is_wrong = ~np.isfinite(steps) | (is_fraction & (not self._columns.counts_epochs))
        if is_wrong.any():
            raise InputError(f"{_cell_at(block, int(is_wrong.argmax()), column)} is not a whole number of steps")
        if is_fraction.any() and not self._counts_rows:
            self._counts_rows = not self._rows_taken
            consequence = "the steps count rows" if self._counts_rows else "they are rounded down"
            self._reader.remarks["fractions"] = f"'{column.name}' has fractions, so {consequence}"
        if self._counts_rows:
            return self._rows_taken + np.arange(len(steps))
        return self._reader.checked_steps(steps)

    def _numbers(self, block: Block, column: FigureColumn) -> Numbers | None:
        cells = block.columns[column.position]
        if column not in self._numeric and is_text(cells, self._mark):
            self._reader.leave_out(column.name)
            return None
        numbers = numbers_in(cells, self._mark)
        if len(numbers.rows):
            self._numeric.add(column)
        if numbers.unread_rows:
            remark = f"{_cell_at(block, numbers.unread_rows[0], column)} is not a number; such cells are left out"
            self._reader.remarks.setdefault(f"column {column.position}", remark)
        return numbers

    def _take_column(self, block: Block, column: FigureColumn, steps: Array, labels: Labels) -> None:
        numbers = self._numbers(block, column)
        if numbers is None:
            return
        points = Points(block.lines[numbers.rows], steps[numbers.rows], numbers.values)
        label_indices = labels.of_rows[numbers.rows]
        for indices in indices_by_key(label_indices):
            label = labels.distinct[label_indices[indices[0]]]
            track = self._reader.track(", ".join(filter(None, [label.run, column.run])))
            track.add(figure_name(column, label.part), points.at(indices))
