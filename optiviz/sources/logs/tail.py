"""The part of a growing file that has not been taken yet."""

from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError, naming
from optiviz.limits import check_limit

BYTES_LIMIT = "bytes in a recording or a log"
_LANDMARK_BYTES = 256


class Rewritten(Exception):
    """What was taken from a file is no longer what the file holds."""


class Stamp(NamedTuple):
    size: int = 0
    changed_at: float = 0.0


def stamp_of(path: Path) -> Stamp | None:
    """None for a file that has gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    with naming(path):
        check_limit(BYTES_LIMIT, status.st_size)
    return Stamp(status.st_size, status.st_mtime)


class Tail:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.stamp = Stamp()
        self._first_taken = b""
        self._last_taken = b""

    @property
    def bytes_left(self) -> int:
        return self.stamp.size - self.offset

    def has_changed(self) -> bool:
        """Since this was last asked."""
        stamp = stamp_of(self.path)
        if stamp is None or stamp == self.stamp:
            return False
        if self.offset and stamp.size <= self.stamp.size:
            raise Rewritten
        self.stamp = stamp
        return True

    def peek(self, count: int) -> bytes:
        try:
            with self.path.open("rb", buffering=0) as file:
                file.seek(self.offset - len(self._last_taken))
                last_taken = file.read(len(self._last_taken))
                content = file.read(min(count, self.bytes_left))
                file.seek(0)
                first_taken = file.read(len(self._first_taken))
        except FileNotFoundError:
            self.stamp = self.stamp._replace(size=self.offset)
            return b""
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from None
        is_cut_short = len(content) < min(count, self.bytes_left)
        if is_cut_short or first_taken != self._first_taken or last_taken != self._last_taken:
            raise Rewritten
        return content

    def take(self, content: bytes) -> None:
        """`content` is the beginning of what `peek` gave."""
        if not self.offset:
            self._first_taken = content[:_LANDMARK_BYTES]
        self._last_taken = (self._last_taken + content[-_LANDMARK_BYTES:])[-_LANDMARK_BYTES:]
        self.offset += len(content)

    def skip(self, count: int) -> None:
        self._last_taken = b""
        self.offset += count
