"""Protobuf's wire format, noting which bits decide a message's structure."""

from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array

VARINT = 0
FIXED_64 = 1
DELIMITED = 2
FIXED_32 = 5

_FIXED_BYTES = {FIXED_64: 8, FIXED_32: 4}
_GOES_ON = 0x80  # set in all bytes of a varint but the last
_DIGIT = 0x7F
_DIGIT_BITS = 7
_LONGEST_VARINT = 10
_TYPE_BITS = 3


class Malformed(Exception):
    """The bytes are no message."""


class Key(NamedTuple):
    number: int
    wire_type: int


class Span(NamedTuple):
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


Fields = dict[Key, list[Span]]


class Message:
    """Another message of this length has its fields in the same places, if it agrees in the bits of `structure`."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.structure = bytearray(len(data))

    def fields(self, span: Span) -> Fields:
        found: Fields = {}
        position = span.start
        while position < span.end:
            key_span = self._varint_at(position, span.end)
            number, wire_type = divmod(self.fixed_number(key_span), 1 << _TYPE_BITS)
            value = self._value_at(key_span.end, span.end, wire_type)
            if value.end > span.end:
                raise Malformed
            found.setdefault(Key(number, wire_type), []).append(value)
            position = value.end
        return found

    def fixed_bytes(self, span: Span) -> bytes:
        """Reads them, and makes them part of the structure."""
        self.structure[span.start : span.end] = b"\xff" * span.size
        return self._data[span.start : span.end]

    def fixed_number(self, span: Span) -> int:
        return sum((byte & _DIGIT) << (_DIGIT_BITS * index) for index, byte in enumerate(self.fixed_bytes(span)))

    def _value_at(self, start: int, limit: int, wire_type: int) -> Span:
        if wire_type == VARINT:
            return self._varint_at(start, limit)
        if wire_type == DELIMITED:
            length = self._varint_at(start, limit)
            return Span(length.end, length.end + self.fixed_number(length))
        if wire_type in _FIXED_BYTES:
            return Span(start, start + _FIXED_BYTES[wire_type])
        raise Malformed

    def _varint_at(self, start: int, limit: int) -> Span:
        for position in range(start, min(limit, start + _LONGEST_VARINT)):
            self.structure[position] |= _GOES_ON
            if not self._data[position] & _GOES_ON:
                return Span(start, position + 1)
        raise Malformed


def varints_at(rows: Array, span: Span) -> Array:
    """As int64. An empty span gives 0, which protobuf does not write."""
    numbers = np.zeros(len(rows), np.int64)
    for index in range(span.size):
        numbers |= (rows[:, span.start + index] & _DIGIT).astype(np.int64) << (_DIGIT_BITS * index)
    return numbers
