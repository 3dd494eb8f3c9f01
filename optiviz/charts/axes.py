"""A titled frame with two scales, and the ways of marking things inside it."""

import math

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.charts.cells import Cells, shortened, wrapped
from optiviz.charts.frame import frame_glyphs
from optiviz.charts.palette import BOLD, Palette
from optiviz.charts.scales import Scale
from optiviz.charts.trail import Trail, clipped

_ARROWS = "→↗↑↖←↙↓↘"
_BOX_DRAWING = 0x2500 >> 7


def arrow(across: float, up: float) -> str:
    return _ARROWS[round(math.atan2(up, across) / (math.pi / 4)) % 8]


def titled(cells: Cells, title: str, palette: Palette, hint: str = "", colour: int | None = None) -> None:
    """Writes on the top edge. The hint is left out if it does not fit."""
    if not title:
        return
    corners = np.flatnonzero(cells.glyph[:1] == ord("┌"))
    start = int(corners[0]) + 1 if len(corners) else 0
    end = cells.write(
        start, 0, f" {title} ", (palette.text if colour is None else colour) | BOLD, cells.width - start - 1
    )
    if hint and end + len(hint) + 3 <= cells.width:
        cells.write_right(cells.width - 1, 0, f" {hint} ", palette.muted)


def boxed(width: int, height: int, title: str, palette: Palette, hint: str = "") -> tuple[Cells, Cells]:
    """An empty frame, and a view of its inside."""
    cells = Cells.blank(width, height, palette)
    if width > 2 and height > 1:
        cells.glyph[:], cells.fg[:] = frame_glyphs(width, height, (), ()), palette.frame
    titled(cells, title, palette, hint)
    return cells, cells.part(1, 1, width - 2, height - 2)


def message(width: int, height: int, title: str, text: str, palette: Palette) -> Cells:
    cells, inside = boxed(width, height, title, palette)
    lines = wrapped(text, inside.width - 2)
    for row, line in enumerate(lines, max(0, (inside.height - len(lines)) // 2)):
        inside.write(max(0, (inside.width - len(line)) // 2), row, line, palette.muted)
    return cells


class Axes:
    def __init__(self, width: int, height: int, x: Scale, y: Scale, palette: Palette, y_labels: bool = True) -> None:
        self.x, self.y, self.palette = x, y, palette
        self.base = Cells.blank(width, height, palette)
        self.left = self.width = self.height = 0
        if width < 12 or height < 4:
            return
        y_ticks = y.ticks(min(8, max(2, (height - 2) // 2)))
        label_width = max(len(label) for _, label in y_ticks) if y_labels else 0
        if not 0 < label_width <= width // 3:
            y_ticks, label_width = (), 0
        self.left, self.width, self.height = label_width + 1, width - label_width - 2, height - 3
        glyphs = frame_glyphs(width, height, x.ticks(min(8, self.width // 6)), y_ticks)
        self.base.glyph[:] = glyphs
        self.base.fg[:] = np.where(glyphs >> 7 == _BOX_DRAWING, palette.frame, palette.muted)

    def inside(self, cells: Cells) -> Cells:
        return cells.part(self.left, 1, self.width, self.height)

    def name(self, cells: Cells, variables: tuple[str, ...]) -> None:
        """Writes the variables' names on the bottom edge, unless they are x and y as everyone expects."""
        if not self.width or variables in (("x",), ("x", "y")):
            return
        row = self.height + 1
        room = max(1, self.width // 2 - len(" ↑  "))
        across, *others = (shortened(name, room) for name in variables)
        cells.write_right(self.left + self.width, row, f" {across} → ", self.palette.text)
        for up in others:
            cells.write(self.left, row, f" ↑ {up} ", self.palette.text)

    def trail(self, x: Value = (), y: Value = (), steps: Array | int = 0, dashed: bool = False) -> Trail:
        return Trail(self.width, self.height).add(self.x.share(x), self.y.share(y), steps, dashed)

    def grid(self) -> tuple[Array, Array]:
        """The values at the middle of every half cell: a row of x, and a column of y from the top."""
        across, down = ((np.arange(count) + 0.5) / max(1, count) for count in (self.width, 2 * self.height))
        return self.x.value(across)[None], self.y.value(1 - down)[:, None]

    def value_at(self, column: int, row: int) -> tuple[float, float] | None:
        across, down = column - self.left + 0.5, row - 0.5
        if not (0 < across < self.width and 0 < down < self.height):
            return None
        return self.x.value(across / self.width), self.y.value(1 - down / self.height)

    def mark(self, inside: Cells, x: Value, y: Value, glyph: str, colour: int, arrow_if_outside: bool = True) -> None:
        """Marks the last point. If it is outside, an arrow marks where the line through the points left."""
        mark_share(
            inside, self.x.share(np.atleast_1d(x)), self.y.share(np.atleast_1d(y)), glyph, colour, arrow_if_outside
        )

    def scatter(self, inside: Cells, x: Array, y: Array, glyphs: Value, colours: Value) -> None:
        across, up = self.x.share(x), self.y.share(y)
        seen = (across >= 0) & (across < 1) & (up > 0) & (up <= 1) & bool(inside.data.size)
        place = ((1 - up[seen]) * self.height).astype(int), (across[seen] * self.width).astype(int)
        inside.glyph[place], inside.fg[place] = (np.broadcast_to(v, seen.shape)[seen] for v in (glyphs, colours))


def mark_share(inside: Cells, across: Array, up: Array, glyph: str, colour: int, arrow_if_outside: bool = True) -> None:
    if not len(across):
        return
    x, y = float(across[-1]), float(up[-1])
    if math.isnan(x + y):
        if len(across) > 1:
            mark_share(inside, across[-2:-1], up[-2:-1], "×", colour)
        return
    if not (0 <= x <= 1 and 0 <= y <= 1):
        if not arrow_if_outside:
            return
        glyph = arrow((x > 1) - (x < 0), (y > 1) - (y < 0))
        ends, _ = clipped(across, up)
        x, y = ends[2:, -1] if ends.size else (min(max(x, 0), 1), min(max(y, 0), 1))
    column, row = min(int(x * inside.width), inside.width - 1), min(int((1 - y) * inside.height), inside.height - 1)
    inside.write(max(0, min(column, inside.width - len(glyph))), row, glyph, colour | BOLD)
