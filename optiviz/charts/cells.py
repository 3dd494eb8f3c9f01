"""A rectangle of terminal cells, held as arrays."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from rich.cells import cell_len, get_character_cell_size, set_cell_size
from rich.color import Color
from rich.console import Console
from rich.style import Style
from rich.text import Text

from optiviz.arrays import Array
from optiviz.charts.palette import BOLD, DEFAULT, REVERSE, Palette
from optiviz.text import printable

SPACE, BRAILLE, UPPER_HALF = ord(" "), 0x2800, ord("▀")
SECOND_HALF = 0  # the cell that a wide character spills into
_CONSOLE = Console(quiet=True)  # Rich needs one to wrap text


@lru_cache(maxsize=4096)
def _code_points(text: str) -> Array:
    codes = []
    for char in (
        text
        if text.isascii() and text.isprintable()
        else unicodedata.normalize("NFC", printable(text).replace("\n", " "))
    ):
        codes += [ord(char), SECOND_HALF][: get_character_cell_size(char)]
    return np.array(codes, np.uint32)


def shortened(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(0, width - 1)).rstrip() + "…" * (width > 0)


@lru_cache(maxsize=1024)
def wrapped(text: str, width: int) -> tuple[str, ...]:
    lines = [Text(line).wrap(_CONSOLE, max(2, width)) for line in text.splitlines()]
    return tuple(part.plain.rstrip() for parts in lines for part in parts)


@lru_cache(maxsize=8192)
def style_of(fg: int, bg: int) -> Style:
    ink, paper = (None if c & DEFAULT else Color.from_rgb(c >> 16 & 255, c >> 8 & 255, c & 255) for c in (fg, bg))
    return Style(color=ink, bgcolor=paper, bold=bool(fg & BOLD) or None, reverse=bool(fg & REVERSE) or None)


@cache
def _stand_ins(markers: str) -> Array:
    """For each pattern of braille dots, the glyph that stands in for it."""
    dots = np.arange(256)
    corners = sum(((dots & mask) > 0) << place for place, mask in enumerate((0x03, 0x18, 0x44, 0xA0)))
    glyphs = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█" if markers == "blocks" else " ''\".|/*.\\|*_***"
    return np.array([ord(glyph) for glyph in glyphs], np.uint32)[corners]


class Cells:
    def __init__(self, data: Array) -> None:
        self.data = data
        self.glyph, self.fg, self.bg = data
        self.height, self.width = data.shape[1:]

    @classmethod
    def blank(cls, width: int, height: int, palette: Palette) -> "Cells":
        data = np.empty((3, max(0, height), max(0, width)), np.uint32)
        data[0], data[1], data[2] = SPACE, palette.text, palette.background
        return cls(data)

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
        upper, self.bg[:] = colours[::2], colours[1::2]
        self.glyph[:], self.fg[:] = np.where(upper == self.bg, SPACE, UPPER_HALF), upper

    def dots(self, bits: Array, colour: int) -> None:
        lit = bits > 0
        self.glyph[lit], self.fg[lit] = bits[lit].astype(np.uint32) + BRAILLE, colour

    def replace_braille(self, markers: str) -> None:
        if markers != "braille":
            is_braille = (self.glyph & ~np.uint32(0xFF)) == BRAILLE
            self.glyph[is_braille] = _stand_ins(markers)[self.glyph[is_braille] & 0xFF]

    def line(self, row: int) -> str:
        return self.glyph[row].astype("<u4").tobytes().decode("utf-32-le")

    def stretches(self, row: int) -> Iterator[tuple[str, int, int]]:
        """The row as (text, fg, bg), one for each stretch of the same colours."""
        line, colours = self.line(row), self.data[1:, row]
        starts = [0, *(np.flatnonzero((colours[:, 1:] != colours[:, :-1]).any(axis=0)) + 1).tolist()][: self.width]
        for (start, end), fg, bg in zip(pairwise([*starts, self.width]), *colours[:, starts].tolist()):
            yield line[start:end].replace("\0", ""), fg, bg

    def __str__(self) -> str:
        return "\n".join(self.line(row).replace("\0", "") for row in range(self.height))
