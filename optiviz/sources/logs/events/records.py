"""Cuts bytes into records. Each is a length, the length's checksum, a body, and the body's checksum."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from optiviz.arrays import Array
from optiviz.sources.logs.events.checksums import checksums

_LENGTH = struct.Struct("<Q")
_CHECKSUM_BYTES = 4
HEADER_BYTES = _LENGTH.size + _CHECKSUM_BYTES
_FRAME_BYTES = HEADER_BYTES + _CHECKSUM_BYTES


class Records(NamedTuple):
    content: Array  # bytes
    starts: Array  # of the whole records
    lengths: Array  # of their bodies
    end: int  # of the last whole record
    next_size: int  # of the record that begins there, or 0 if its header is not whole
    is_damaged: bool  # whether that header is wrong, so that nothing after it can be found

    def sealed_bodies(self, indices: Array) -> Array:
        """A row for each of these records, which have one length: the body with its checksum."""
        width = self.lengths[indices[0]] + _CHECKSUM_BYTES
        return sliding_window_view(self.content, width)[self.starts[indices] + HEADER_BYTES]


def numbers_at(rows: Array, offset: int, dtype: str) -> Array:
    end = offset + np.dtype(dtype).itemsize
    return np.ascontiguousarray(rows[:, offset:end]).view(dtype)[:, 0]


def unsealed(rows: Array) -> Array:
    return rows[:, :-_CHECKSUM_BYTES]


def are_intact(rows: Array) -> Array:
    """Of rows that end in their checksums."""
    return checksums(unsealed(rows)) == numbers_at(rows, rows.shape[1] - _CHECKSUM_BYTES, "<u4")


def records_in(data: bytes) -> Records:
    content = np.frombuffer(data, np.uint8)
    found = []
    end = 0
    last_start = len(data) - HEADER_BYTES
    length_at = _LENGTH.unpack_from
    while end <= last_start:
        found.append(end)
        end += length_at(data, end)[0] + _FRAME_BYTES
    starts = np.array(found, np.int64)
    if not found:
        return Records(content, starts, starts, end=0, next_size=0, is_damaged=False)

    headers = sliding_window_view(content, HEADER_BYTES)[starts]
    damaged = np.flatnonzero(~are_intact(headers))
    count = len(found)
    next_size = 0
    if len(damaged):
        count = int(damaged[0])
    elif end > len(data):
        count -= 1
        next_size = end - found[count]
    if count < len(found):
        end = found[count]
    lengths = numbers_at(headers[:count], 0, "<i8")
    return Records(content, starts[:count], lengths, end, next_size, is_damaged=bool(len(damaged)))
