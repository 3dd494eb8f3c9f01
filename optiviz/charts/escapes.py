"""The terminal output that turns one picture into the next."""

from functools import lru_cache

import numpy as np
from rich.color import ColorSystem

from optiviz.arrays import Array
from optiviz.charts.cells import SECOND_HALF, Cells, as_text, style_of
from optiviz.charts.palette import DEFAULT

_ATTRIBUTES = ~0xFFFFFF  # bold, reverse and the terminal's own colour, which only a reset turns off
_RESET = "\x1b[0m"
_UNKNOWN = -1  # the terminal's colours before the first are sent


@lru_cache(maxsize=8192)
def _select(fg: int, bg: int, system: ColorSystem) -> str:
    """Rich gives a style's codes only round some text. The copy is because a style keeps the first that it gave."""
    codes, _, _ = style_of(fg, bg).copy().render("x", color_system=system).partition("x")
    return codes


def _changed_cells(before: Cells, after: Cells) -> Array:
    """A row with a wide character is sent whole, since writing over half of one would spoil the other half."""
    changed = (before.data != after.data).any(axis=0)
    has_wide = ((before.glyph == SECOND_HALF) | (after.glyph == SECOND_HALF)).any(axis=1)
    changed[changed.any(axis=1) & has_wide] = True
    return changed


def difference(before: Cells, after: Cells, system: ColorSystem, origin: tuple[int, int] = (0, 0)) -> str:
    """Only the cells that changed, so that a frame stays small over a slow link.

    `origin` is the column and row of the screen at which the picture begins.
    """
    left, top = origin
    rows, columns = _changed_cells(before, after).nonzero()
    if not len(rows):
        return ""
    glyphs, fgs, bgs = after.data[:, rows, columns]
    text = as_text(glyphs)
    jumps = np.append(True, (np.diff(rows) != 0) | (np.diff(columns) != 1))
    changes_colour = np.append(True, (np.diff(fgs) != 0) | (np.diff(bgs) != 0))
    starts = np.flatnonzero(jumps | changes_colour)
    ends = np.append(starts[1:], len(text))
    details = (values[starts].tolist() for values in (jumps, rows, columns, fgs, bgs))

    output = []
    ink = paper = _UNKNOWN
    for start, end, jump, row, column, fg, bg in zip(starts.tolist(), ends.tolist(), *details):
        if jump:
            output.append(f"\x1b[{top + row + 1};{left + column + 1}H")
        if (fg ^ ink) & _ATTRIBUTES or (bg ^ paper) & _ATTRIBUTES:
            output.append(_RESET + _select(fg, bg, system))
        elif fg != ink or bg != paper:
            output.append(_select(DEFAULT if fg == ink else fg, DEFAULT if bg == paper else bg, system))
        output.append(text[start:end])
        ink = fg
        paper = bg
    return "".join(output).replace("\0", "") + _RESET
