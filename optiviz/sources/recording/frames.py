"""Splits a recording into checked frames, and goes on after damage."""

import struct
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.files import check_readable, read_start
from optiviz.recorder import format

_HEADER = struct.Struct(format.SEAL.format + format.LABEL.format.removeprefix("<"))
_MOST_DAMAGED_PLACES = 1000  # each can cost the check of a whole frame


class Payloads(NamedTuple):
    """Of one slice of the file, each in the file's order."""

    events: list[tuple[int, bytes]]  # with the writer
    points: dict[int, bytearray]  # by writer
    console: list[bytes]


def _check_preamble(path: Path) -> None:
    check_readable(path, "bytes in a recording or a log")
    start = read_start(path, format.PREAMBLE.size)
    if len(start) < format.PREAMBLE.size or not start.startswith(format.SIGNATURE):
        raise InputError(f"{path} is not a recording: it does not begin as one" if start else f"{path} is empty")
    _, version = format.PREAMBLE.unpack(start)
    if not 1 <= version <= format.VERSION:
        newest = format.VERSION
        raise InputError(f"{path} is in recording format {version}, and this optiviz reads up to format {newest}")


class FrameReader:
    def __init__(self, path: Path) -> None:
        _check_preamble(path)
        self.path = path
        self.place = format.PREAMBLE.size
        self.damaged_places = 0

    def note_damage(self) -> None:
        self.damaged_places += 1
        if self.damaged_places > _MOST_DAMAGED_PLACES:
            self.place = format.MOST_BYTES

    def read(self, count: int) -> Payloads:
        """The whole frames among the next `count` bytes, which must be more than any one frame has."""
        with self.path.open("rb") as file:
            file.seek(self.place)
            data = file.read(max(0, min(count, format.MOST_BYTES - self.place)))
        found = Payloads([], defaultdict(bytearray), [])
        used = self._split(data, found)
        self.place += used
        return found

    def _split(self, data: bytes, found: Payloads) -> int:
        """Returns how many bytes are done with. A frame that is cut off waits for its rest."""
        events, points, console = found
        unpack = _HEADER.unpack_from
        header_size = _HEADER.size
        seal_size = format.SEAL.size
        at = 0
        while at + header_size <= len(data):
            marker, check, length, writer, kind = unpack(data, at)
            end = at + header_size + length
            is_a_header = marker == format.MARKER and length <= format.LONGEST_PAYLOAD
            if is_a_header and end > len(data):
                break
            if not is_a_header or zlib.crc32(data[at + seal_size : end]) != check:
                self.note_damage()
                if self.damaged_places > _MOST_DAMAGED_PLACES:
                    break
                following = data.find(format.MARKER, at + 1)
                at = following if following >= 0 else len(data) - len(format.MARKER)
                continue
            payload = data[at + header_size : end]
            at = end
            if kind == format.POINTS and length % format.POINT.size == 0:
                points[writer] += payload
            elif kind == format.CONSOLE:
                console.append(payload)
            elif kind == format.EVENT:
                events.append((writer, payload))
        return at
