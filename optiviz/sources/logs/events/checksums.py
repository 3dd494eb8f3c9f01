"""The masked CRC-32C of TensorFlow's records, for many records of one length at once."""

from functools import cache

import numpy as np

from optiviz.arrays import Array

_POLYNOMIAL = np.uint32(0x82F63B78)
_MASK_DELTA = np.uint32(0xA282EAD8)
_STATE_BYTES = 4
_BLOCK_BYTES = 256


@cache
def _tables() -> Array:
    """A CRC is linear, so a block's is the XOR of one entry for each byte. The last row is for the last byte."""
    last = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        last = (last >> 1) ^ ((last & 1) * _POLYNOMIAL)
    rows = [last]
    while len(rows) < _BLOCK_BYTES:
        rows.append((rows[-1] >> 8) ^ last[rows[-1] & 0xFF])
    return np.array(rows[::-1], np.uint32)


def checksums(rows: Array) -> Array:
    state = np.full(len(rows), 0xFFFFFFFF, "<u4")
    for start in range(0, rows.shape[1], _BLOCK_BYTES):
        block = rows[:, start : start + _BLOCK_BYTES].T.copy()
        width = len(block)
        block[:_STATE_BYTES] ^= state.view(np.uint8).reshape(-1, _STATE_BYTES).T[:width]
        entries = _tables()[-width:].take(block + 256 * np.arange(width)[:, None])
        unused_state = state >> (8 * width) if width < _STATE_BYTES else np.uint32(0)
        state = (np.bitwise_xor.reduce(entries, axis=0) ^ unused_state).astype("<u4")
    crc = ~state
    return ((crc >> 15) | (crc << 17)) + _MASK_DELTA
