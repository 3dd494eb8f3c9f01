"""Braille cells: two dots across and four down, each dot one bit of the cell's pattern."""

from functools import cache, lru_cache

import numpy as np

from optiviz.arrays import Array

BRAILLE = 0x2800  # the code point of the empty pattern
DOTS_ACROSS = 2
DOTS_DOWN = 4
_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)  # laid out as the dots are
_PATTERNS = np.arange(256, dtype=np.uint8)
_DOT_SPACING = 3  # along a dotted line
# Indexed by the quarters that hold a dot: 1 for the top left, 2 top right, 4 bottom left and 8 bottom right.
_STAND_INS = {"blocks": " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█", "ascii": " ''\".|/*.\\|*_***"}


def is_braille(glyphs: Array) -> Array:
    return (glyphs & ~np.uint32(0xFF)) == BRAILLE


@cache
def stand_ins(markers: str) -> Array:
    """For each pattern, the glyph that stands in for it in a font with no braille."""
    quarters = [_BITS[:2, 0], _BITS[:2, 1], _BITS[2:, 0], _BITS[2:, 1]]
    index = np.zeros(len(_PATTERNS), int)
    for place, quarter in enumerate(quarters):
        index[(_PATTERNS & quarter.sum()) > 0] += 1 << place
    return np.array([ord(glyph) for glyph in _STAND_INS[markers]], np.uint32)[index]


@cache
def _upright_dots() -> Array:
    """For each pattern, the sides of the cell in which a line runs more up than across."""
    upright = np.zeros_like(_PATTERNS)
    for side in _BITS.T:
        lit = np.count_nonzero(_PATTERNS[:, None] & side, axis=1)
        upright[lit >= _DOT_SPACING] |= side.sum(dtype=np.uint8)
    return upright


@lru_cache(maxsize=64)
def _every_third(bits: tuple[int, ...], cells: int) -> Array:
    """For cells in a line, the bits of every third row or column of dots. `bits` has those of each in one cell."""
    kept = np.tile(bits, cells)
    kept[np.arange(len(kept)) % _DOT_SPACING > 0] = 0
    return kept.reshape(cells, len(bits)).sum(axis=1).astype(np.uint8)


def dotted(patterns: Array) -> Array:
    """A solid line with most of its dots rubbed out: by rows where it is steep, and by columns elsewhere."""
    height, width = patterns.shape
    rows = _every_third(tuple(_BITS.sum(axis=1).tolist()), height)[:, None]
    columns = _every_third(tuple(_BITS.sum(axis=0).tolist()), width)
    upright = _upright_dots()[patterns]
    return patterns & ((upright & rows) | (~upright & columns))


def cut_after(patterns: Array, column: int, rows: Array) -> Array:
    """The dots to the left of a column of dots, and those in it whose rows are true in `rows`."""
    cell, side = divmod(column, DOTS_ACROSS)
    earlier_sides = _BITS[:, :side].sum(dtype=np.uint8)
    chosen = np.where(rows.reshape(-1, DOTS_DOWN), _BITS[:, side], 0).sum(axis=1, dtype=np.uint8)
    cut = patterns.copy()
    cut[:, cell] &= earlier_sides | chosen
    cut[:, cell + 1 :] = 0
    return cut
