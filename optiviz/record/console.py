"""What a command printed, as a terminal would have shown it at any moment."""

import re

import numpy as np

from optiviz.arrays import Array
from optiviz.record.log import GrowingArray

_CURSOR_UP = b"\x1b[A"  # with which nested progress bars go back to the line above
_ONE_UP = b"\x1b[1A"  # the same
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)?|[@-_])")
_BYTES_LOOKED_AT = 4000  # of a line's end
_MOST_LINES_PASSED = 2000  # that were written over, before the search for more gives up


def _as_shown(line: bytes) -> str:
    """A carriage return starts the line again."""
    text = _ESCAPES.sub("", line.decode(errors="replace"))
    return next((part for part in reversed(text.split("\r")) if part.strip()), "").expandtabs().rstrip()


class Console:
    def __init__(self) -> None:
        self._text = bytearray()
        self._times = GrowingArray(np.float64)  # of each write, in seconds from the start
        self._ends = GrowingArray(np.int64)

    def __len__(self) -> int:
        return len(self._text)

    def extend(self, times: Array, lengths: Array, text: bytes) -> None:
        self._times.extend(times)
        self._ends.extend(len(self._text) + np.cumsum(lengths, dtype=np.int64))
        self._text += text

    def length_at(self, seconds: float) -> int:
        count = int(self._times.values.searchsorted(seconds))
        return min(int(self._ends.values[count - 1]), len(self)) if count else 0

    def lines(self, length: int, count: int) -> list[str]:
        """The last lines of the first `length` bytes. Only those are looked at, so it is quick at any size."""
        lines: list[str] = []
        end = length
        written_over = 0  # how many of the next lines up were
        for _ in range(count + _MOST_LINES_PASSED):
            if end <= 0 or len(lines) >= count:
                break
            start = self._text.rfind(b"\n", 0, end) + 1
            line = bytes(self._text[max(start, end - _BYTES_LOOKED_AT) : end]).replace(_ONE_UP, _CURSOR_UP)
            is_only_the_cursor = end == length and not line
            end = start - 1
            shown = _as_shown(line.rpartition(_CURSOR_UP)[-1])
            ups = line.count(_CURSOR_UP)
            if written_over:
                written_over += ups - 1
            elif ups and not shown:
                written_over = ups - 1
            elif not is_only_the_cursor:
                lines.append(shown)
                written_over = ups
        return lines[::-1]
