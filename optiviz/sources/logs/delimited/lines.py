"""The whole lines of a growing text file, a slice at a time."""

import time
from pathlib import Path

from optiviz.errors import InputError
from optiviz.files import decoded
from optiviz.sources.feed import is_live
from optiviz.sources.logs.reader import SECONDS_FOR_A_LINE_END
from optiviz.sources.logs.tail import Rewritten, Tail

LONGEST_ROW = 16 * 1024**2
_BUFFER_BYTES = 4096


class Lines:
    def __init__(self, path: Path) -> None:
        self.tail = Tail(path)
        self.is_behind = False
        self.is_unended = False  # whether the last line that was given had no line end
        self._byte_order_mark = b""
        self._encoding = "ascii"  # of the line ends

    @property
    def is_finished(self) -> bool:
        return not self.is_behind and not is_live(self.tail.stamp.changed_at)

    @property
    def _has_waited_for_a_line_end(self) -> bool:
        """People save files with none. A writer with a full buffer stops anywhere, and may be long in going on."""
        stamp = self.tail.stamp
        is_as_typed = self.tail.offset > 0 and stamp.size % _BUFFER_BYTES != 0
        has_rested = time.time() - stamp.changed_at >= SECONDS_FOR_A_LINE_END
        return self.is_finished or (is_as_typed and has_rested and not self.is_behind)

    def next_slice(self, size: int) -> list[str] | None:
        """None if there is nothing new. A last line with no end is given only after a wait."""
        if self.tail.has_changed():
            if self.is_unended:
                raise Rewritten
        elif not (self.is_behind or (self.tail.bytes_left and self._has_waited_for_a_line_end)):
            return None
        data = self.tail.peek(size)
        if not self.tail.offset:
            self._note_mark(data)
        if not self._end_of_lines(data):
            data = self.tail.peek(LONGEST_ROW)
        end = self._end_of_lines(data)
        self.is_behind = len(data) < self.tail.bytes_left
        if not end and self.is_behind:
            raise InputError(f"cannot read {self.tail.path}: it has a line of over {LONGEST_ROW:,} bytes")
        if not end and data and self._has_waited_for_a_line_end:
            end = len(data)
            self.is_unended = True
        mark = self._byte_order_mark if self.tail.offset and end else b""
        text = decoded(mark + data[:end], self.tail.path)
        self.tail.take(data[:end])
        return text.removesuffix("\n").split("\n") if text else []

    def _note_mark(self, data: bytes) -> None:
        """Every slice needs the file's mark to be decoded by."""
        from bs4.dammit import EncodingDetector

        rest, encoding = EncodingDetector.strip_byte_order_mark(data)
        self._byte_order_mark = data.removesuffix(rest)
        self._encoding = encoding or "ascii"

    def _end_of_lines(self, data: bytes) -> int:
        for character in "\n\r":
            line_end = character.encode(self._encoding)
            if line_end in data:
                return data.rindex(line_end) + len(line_end)
        return 0
