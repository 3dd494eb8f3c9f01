"""A rectangle of terminal cells, held as arrays."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rich.cells import cell_len, chop_cells, get_character_cell_size, set_cell_size
from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from optiviz.arrays import Array
from optiviz.charts.braille import BRAILLE, is_braille, stand_ins
from optiviz.charts.palette import BOLD, DEFAULT, REVERSE, Palette, channels
from optiviz.text import printable

SPACE = ord(" ")
UPPER_HALF = ord("▀")
FULL_BLOCK = ord("█")
SECOND_HALF = 0  # the cell that a wide character spills into
_CONSOLE = Console(quiet=True)  # Rich needs one to wrap text


@lru_cache(maxsize=4096)
def _code_points(text: str) -> Array:
    """One for each cell that the text takes up."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", printable(text).replace("\n", " "))
    codes = []
    for char in text:
        size = get_character_cell_size(char)
        if size > 0:
            codes.append(ord(char))
        if size > 1:
            codes.append(SECOND_HALF)
    return np.array(codes, np.uint32)


def as_text(glyphs: Array) -> str:
    """One character for each cell, so a wide one is followed by a NUL."""
    return glyphs.astype("<u4").tobytes().decode("utf-32-le")


def shortened(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    if width <= 0:
        return ""
    return set_cell_size(text, width - 1).rstrip() + "…"


def shortened_at_the_start(text: str, width: int) -> str:
    """For dotted names, whose ends tell them apart."""
    return shortened(text[::-1], width)[::-1]


def folded(line: str, width: int) -> list[str]:
    """As a terminal breaks it."""
    return chop_cells(line, max(2, width)) or [""]


@lru_cache(maxsize=1024)
def wrapped(text: str, width: int) -> tuple[str, ...]:
    lines = [Text(line).wrap(_CONSOLE, max(2, width)) for line in text.splitlines()]
    return tuple(part.plain.rstrip() for parts in lines for part in parts)


def _rich_colour(colour: int) -> Color | None:
    return None if colour & DEFAULT else Color.from_rgb(*channels(colour))


@lru_cache(maxsize=8192)
def style_of(fg: int, bg: int) -> Style:
    return Style(
        color=_rich_colour(fg),
        bgcolor=_rich_colour(bg),
        bold=True if fg & BOLD else None,
        reverse=True if fg & REVERSE else None,
    )


class Cells:
    def __init__(self, data: Array) -> None:
        """`data` has three planes: the code points, their colours, and the colours behind them."""
        self.data = data
        self.glyph, self.fg, self.bg = data
        self.height, self.width = self.glyph.shape

    @classmethod
    def blank(cls, width: int, height: int, palette: Palette) -> "Cells":
        cells = cls(np.empty((3, max(0, height), max(0, width)), np.uint32))
        cells.glyph[:] = SPACE
        cells.fg[:] = palette.text
        cells.bg[:] = palette.background
        return cells

    def copy(self) -> "Cells":
        return Cells(self.data.copy())

    def part(self, x: int, y: int, width: int, height: int) -> "Cells":
        """A view: drawing on it draws on these cells."""
        return Cells(self.data[:, y : y + max(0, height), x : x + max(0, width)])

    def paste(self, other: "Cells", x: int = 0, y: int = 0) -> None:
        target = self.part(x, y, other.width, other.height)
        target.data[:] = other.data[:, : target.height, : target.width]

    def write(self, x: int, y: int, text: str, fg: int, width: int | None = None) -> int:
        """Writes what fits, with an ellipsis if that is not all, and returns the column after it."""
        room = self.width - x if width is None else min(width, self.width - x)
        if not (0 <= y < self.height and x >= 0 and room > 0):
            return x
        codes = _code_points(text)
        if len(codes) > room:
            codes = _code_points(shortened(text, room))[:room]
        self.glyph[y, x : x + len(codes)] = codes
        self.fg[y, x : x + len(codes)] = fg
        return x + len(codes)

    def write_right(self, end: int, y: int, text: str, fg: int) -> int:
        """Writes up to column `end`, and returns the column where the text begins."""
        start = max(0, end - len(_code_points(text)))
        self.write(start, y, text, fg, end - start)
        return start

    def paint(self, colours: Array) -> None:
        """Fills with an image that has two rows for each row of cells."""
        self.fg[:] = colours[::2]
        self.bg[:] = colours[1::2]
        self.glyph[:] = np.where(self.fg == self.bg, SPACE, UPPER_HALF)

    def dots(self, patterns: Array, colour: int) -> None:
        """Lays a picture in braille over the cells. A cell has one colour, so it shows only the topmost picture."""
        is_lit = patterns > 0
        self.glyph[is_lit] = patterns[is_lit].astype(np.uint32) + BRAILLE
        self.fg[is_lit] = colour

    def replace_braille(self, markers: str) -> None:
        if markers != "braille":
            found = is_braille(self.glyph)
            self.glyph[found] = stand_ins(markers)[self.glyph[found] - BRAILLE]

    def line(self, row: int) -> str:
        return as_text(self.glyph[row])

    def stretches(self, row: int) -> Iterator[tuple[str, int, int]]:
        """The row as (text, fg, bg), one for each stretch of the same colours."""
        if not self.width:
            return
        line = self.line(row)
        fgs = self.fg[row]
        bgs = self.bg[row]
        changes = np.flatnonzero((fgs[1:] != fgs[:-1]) | (bgs[1:] != bgs[:-1])) + 1
        starts = [0, *changes.tolist()]
        for (start, end), fg, bg in zip(pairwise([*starts, self.width]), fgs[starts].tolist(), bgs[starts].tolist()):
            yield line[start:end].replace("\0", ""), fg, bg

    def __str__(self) -> str:
        return "\n".join(self.line(row).replace("\0", "") for row in range(self.height))
