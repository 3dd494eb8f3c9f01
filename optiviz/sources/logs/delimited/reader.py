"""Follows a delimited file, and hands its rows to a table."""

from itertools import takewhile
from pathlib import Path

from optiviz.errors import InputError, naming
from optiviz.problems.data.tables.rows import Row
from optiviz.sources.logs.delimited.cells import block_of, lines_above_data, refuse_open_row
from optiviz.sources.logs.delimited.columns import layout_of
from optiviz.sources.logs.delimited.lines import LONGEST_ROW, Lines
from optiviz.sources.logs.delimited.table import Table
from optiviz.sources.logs.reader import WAITING, Reader

_SLICE_BYTES = 256 * 1024
_SLICE_BYTES_PER_COLUMN = 1024  # in a wide table, so that the work for each column is spread over many rows
_HEAD_LINES = 80
_LONGEST_OPEN_ROW = LONGEST_ROW // 16  # it is parsed again with every slice


class DelimitedReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._lines: Lines | None = None
        self._table: Table | None = None
        self._next_line = 1
        self._open_row: Row | None = None

    def read(self, paths: list[Path]) -> bool:
        [path] = paths
        source = self._lines = self._lines or Lines(path)
        width = self._table.layout.top.header.width if self._table else 0
        lines = source.next_slice(max(_SLICE_BYTES, width * _SLICE_BYTES_PER_COLUMN))
        self.is_behind = source.is_behind
        self.changed_at = source.tail.stamp.changed_at
        with naming(path):
            if lines and source.is_unended and self._table:
                self._take_unended(lines, self._table)
            elif lines:
                self._take(lines, path)
            self._check_the_end(source)
        return lines is not None

    def _take(self, lines: list[str], path: Path) -> None:
        if self._table is None:
            blank_count = sum(1 for _ in takewhile(lambda line: not line.strip(), lines))
            self._next_line += blank_count
            lines = lines[blank_count:]
            if not lines:
                return
            head = lines[:_HEAD_LINES]
            self._table = Table(layout_of("\n".join(head)), path, self)
            above = lines_above_data(head, self._table.layout)
            self._next_line += above
            lines = lines[above:]
        self._take_rows(lines, self._table)

    def _take_rows(self, lines: list[str], table: Table) -> None:
        carried = self._open_row.text.split("\n")[:-1] if self._open_row else []
        block = block_of(carried + lines, self._next_line - len(carried), table.layout)
        table.take(block)
        self._next_line += len(lines)
        self._open_row = block.open_row

    def _take_unended(self, lines: list[str], table: Table) -> None:
        """A job that was killed leaves part of a row."""
        try:
            self._take_rows(lines, table)
        except InputError as error:
            self.remarks["cut short"] = f"the last line is left out, as it seems cut short: {error}"

    def _check_the_end(self, source: Lines) -> None:
        self.remarks.pop(WAITING, None)
        if source.tail.bytes_left and not source.is_behind and not source.is_finished:
            self.remarks[WAITING] = f"line {self._next_line} has no end yet, and waits while the file may be growing"
        has_ended = source.is_finished and not source.tail.bytes_left
        if has_ended and self._table is None:
            raise InputError("the file is empty")
        if self._table and self._open_row and (has_ended or len(self._open_row.text) > _LONGEST_OPEN_ROW):
            refuse_open_row(self._open_row, self._table.layout)
        if self._open_row:
            self.remarks[WAITING] = f'line {self._open_row.line} has a quote (") that is not closed yet'
