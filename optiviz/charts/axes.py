"""A titled frame with two scales, and the ways of marking things inside it."""

import math

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.charts.braille import dotted
from optiviz.charts.cells import Cells, shortened, wrapped
from optiviz.charts.lines import line_picture
from optiviz.charts.palette import BOLD, Palette
from optiviz.charts.plotter import frame_glyphs
from optiviz.charts.scales import Scale, Ticks
from optiviz.charts.segments import clipped

_ARROWS = "→↗↑↖←↙↓↘"
_BOX_DRAWING = range(0x2500, 0x2580)
_LEAST_WIDTH = 12
_LEAST_HEIGHT = 4
_MOST_TICKS = 8
_COLUMNS_FOR_A_TICK = 6
_ROWS_FOR_A_TICK = 2


def arrow(across: float, up: float) -> str:
    turns = math.atan2(up, across) / math.tau
    return _ARROWS[round(turns * len(_ARROWS)) % len(_ARROWS)]


def titled(cells: Cells, title: str, palette: Palette, hint: str = "", colour: int | None = None) -> None:
    """Writes on the top edge. The hint is left out if it does not fit."""
    if not title:
        return
    corners = np.flatnonzero(cells.glyph[:1] == ord("┌"))
    start = int(corners[0]) + 1 if len(corners) else 0
    ink = palette.text if colour is None else colour
    end = cells.write(start, 0, f" {title} ", ink | BOLD, cells.width - start - 1)
    if hint and end + len(f" {hint} ") < cells.width:
        cells.write_right(cells.width - 1, 0, f" {hint} ", palette.muted)


def boxed(width: int, height: int, title: str, palette: Palette, hint: str = "") -> tuple[Cells, Cells]:
    """An empty frame, and a view of its inside."""
    cells = Cells.blank(width, height, palette)
    if width > 2 and height > 1:
        cells.glyph[:] = frame_glyphs(width, height, (), ())
        cells.fg[:] = palette.frame
    titled(cells, title, palette, hint)
    return cells, cells.part(1, 1, width - 2, height - 2)


def message(width: int, height: int, title: str, text: str, palette: Palette) -> Cells:
    cells, inside = boxed(width, height, title, palette)
    lines = wrapped(text, inside.width - 2)
    first_row = max(0, (inside.height - len(lines)) // 2)
    for row, line in enumerate(lines, first_row):
        inside.write(max(0, (inside.width - len(line)) // 2), row, line, palette.muted)
    return cells


def _label_width(ticks: Ticks) -> int:
    return max((len(tick.label) for tick in ticks), default=0)


class Axes:
    """`left`, `width` and `height` are of the inside of the frame. They are 0 if there is no room for one."""

    def __init__(self, width: int, height: int, x: Scale, y: Scale, palette: Palette, y_labels: bool = True) -> None:
        self.x = x
        self.y = y
        self.palette = palette
        self.base = Cells.blank(width, height, palette)
        self.left = self.width = self.height = 0
        if width < _LEAST_WIDTH or height < _LEAST_HEIGHT:
            return
        y_ticks = y.ticks(min(_MOST_TICKS, (height - 2) // _ROWS_FOR_A_TICK)) if y_labels else ()
        if not 0 < _label_width(y_ticks) <= width // 3:
            y_ticks = ()
        self.left = _label_width(y_ticks) + 1
        self.width = width - self.left - 1
        self.height = height - 3  # two edges, and the labels under the lower one
        x_ticks = x.ticks(min(_MOST_TICKS, self.width // _COLUMNS_FOR_A_TICK))
        glyphs = frame_glyphs(width, height, x_ticks, y_ticks)
        is_edge = (glyphs >= _BOX_DRAWING.start) & (glyphs < _BOX_DRAWING.stop)
        self.base.glyph[:] = glyphs
        self.base.fg[:] = np.where(is_edge, palette.frame, palette.muted)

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

    def grid(self) -> tuple[Array, Array]:
        """The values at the middle of every half cell: a row of x, and a column of y from the top."""
        across = (np.arange(self.width) + 0.5) / max(1, self.width)
        down = (np.arange(2 * self.height) + 0.5) / max(1, 2 * self.height)
        return self.x.value(across)[None], self.y.value(1 - down)[:, None]

    def value_at(self, column: int, row: int) -> tuple[float, float] | None:
        across = column - self.left + 0.5
        down = row - 0.5
        if not (0 < across < self.width and 0 < down < self.height):
            return None
        return self.x.value(across / self.width), self.y.value(1 - down / self.height)

    def line(self, inside: Cells, x: Value, y: Value, colour: int, dashed: bool = False) -> None:
        """Joins up to a few hundred points, all at once. NaN leaves a gap."""
        patterns = line_picture(self.x.share(x), self.y.share(y), self.width, self.height)
        inside.dots(dotted(patterns) if dashed else patterns, colour)

    def mark(self, inside: Cells, x: Value, y: Value, glyph: str, colour: int, arrow_if_outside: bool = True) -> None:
        """Marks the last point. If it is outside, an arrow marks where the line through the points left."""
        across = self.x.share(np.atleast_1d(x))
        up = self.y.share(np.atleast_1d(y))
        mark_share(inside, across, up, glyph, colour, arrow_if_outside)

    def scatter(self, inside: Cells, x: Array, y: Array, glyphs: Value, colours: Value) -> None:
        if not inside.data.size:
            return
        across = self.x.share(x)
        up = self.y.share(y)
        seen = (across >= 0) & (across < 1) & (up > 0) & (up <= 1)
        rows = ((1 - up[seen]) * self.height).astype(int)
        columns = (across[seen] * self.width).astype(int)
        inside.glyph[rows, columns] = np.broadcast_to(glyphs, seen.shape)[seen]
        inside.fg[rows, columns] = np.broadcast_to(colours, seen.shape)[seen]


def mark_share(inside: Cells, across: Array, up: Array, glyph: str, colour: int, arrow_if_outside: bool = True) -> None:
    """As `Axes.mark`, for shares of the inside. If the last point is NaN, a cross marks the one before it."""
    if not len(across):
        return
    x = float(across[-1])
    y = float(up[-1])
    if math.isnan(x + y):
        mark_share(inside, across[-2:-1], up[-2:-1], "×", colour)
        return
    if not (0 <= x <= 1 and 0 <= y <= 1):
        if not arrow_if_outside:
            return
        glyph = arrow(_side(x), _side(y))
        x, y = _exit(across, up)
    column = min(int(x * inside.width), inside.width - len(glyph))
    row = min(int((1 - y) * inside.height), inside.height - 1)
    inside.write(max(0, column), row, glyph, colour | BOLD)


def _side(share: float) -> int:
    if share < 0:
        return -1
    return 1 if share > 1 else 0


def _exit(across: Array, up: Array) -> Array:
    """Where the line last left the unit square; if it was never there, the nearest place to its end."""
    seen = clipped(across, up)
    return seen.end[:, -1] if len(seen) else np.clip([across[-1], up[-1]], 0, 1)
