"""The terminal output that turns one picture into the next."""

from functools import lru_cache

import numpy as np
from rich.color import ColorSystem

from optiviz.charts.cells import SECOND_HALF, Cells, style_of
from optiviz.charts.palette import DEFAULT

_ATTRIBUTES = ~0xFFFFFF


@lru_cache(maxsize=8192)
def _select(fg: int, bg: int, system: ColorSystem) -> str:
    return style_of(fg, bg).copy().render("x", color_system=system).partition("x")[0]


def difference(before: Cells, after: Cells, system: ColorSystem, origin: tuple[int, int] = (0, 0)) -> str:
    """Only the cells that changed, so that a frame stays small over a slow link.

    `origin` is the column and row of the screen at which the picture begins.
    """
    left, top = origin
    changed = (before.data != after.data).any(axis=0)
    changed[changed.any(axis=1) & ((before.glyph == SECOND_HALF) | (after.glyph == SECOND_HALF)).any(axis=1)] = True
    rows, columns = changed.nonzero()
    if not len(rows):
        return ""
    glyphs, fgs, bgs = after.data[:, rows, columns]
    text = glyphs.astype("<u4").tobytes().decode("utf-32-le")
    jumps = np.diff(rows * (after.width + 1) + columns, prepend=-2) != 1
    starts = np.flatnonzero(jumps | (np.diff(fgs, prepend=0) != 0) | (np.diff(bgs, prepend=0) != 0))
    out, ink, paper = [], -1, -1
    details = (values[starts].tolist() for values in (jumps, rows, columns, fgs, bgs))
    for start, end, jump, row, column, fg, bg in zip(starts.tolist(), [*starts[1:].tolist(), len(text)], *details):
        if jump:
            out.append(f"\x1b[{top + row + 1};{left + column + 1}H")
        if (fg ^ ink) & _ATTRIBUTES or (bg ^ paper) & _ATTRIBUTES:
            out.append("\x1b[0m" + _select(fg, bg, system))
        elif fg != ink or bg != paper:
            out.append(_select(DEFAULT if fg == ink else fg, DEFAULT if bg == paper else bg, system))
        out.append(text[start:end])
        ink, paper = fg, bg
    return "".join(out).replace("\0", "") + "\x1b[0m"
