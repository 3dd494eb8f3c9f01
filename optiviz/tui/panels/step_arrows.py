"""The parts of one step, as arrows from the point where it began."""

import numpy as np

from optiviz.charts.axes import Axes, arrow
from optiviz.charts.cells import Cells
from optiviz.record.explanation import Explanation
from optiviz.record.terrain import Terrain
from optiviz.text import number, rounded

_SHORT_NAMES = {"gradient": "grad", "momentum": "mom"}
_NARROW = 50  # below this many columns, the key has the short names
_LONGEST_SHARE = 0.22  # of the view, that short arrows are stretched to
_HIGHEST_SHARE = 0.7  # of the view, at which a stack of arrows may begin


def draw_step_arrows(axes: Axes, cells: Cells, explanation: Explanation, terrain: Terrain) -> str:
    """Short arrows are all stretched by one factor. Returns the key."""
    palette = axes.palette
    origin = explanation.origin
    moves = {name: move for name, move in explanation.arrows.items() if np.isfinite(move).all() and move.any()}
    if origin is None or not moves:
        return ""
    colours = {"gradient": palette.bad, "momentum": palette.accent, "decay": palette.good, "step": palette.text}
    spans = np.array([scale.high - scale.low for scale in (axes.x, axes.y)])[: len(origin)]
    longest = max(1e-300, *(float(np.abs(move / spans).max()) for move in moves.values()))
    stretch = max(1.0, rounded(_LONGEST_SHARE / longest, digits=1))
    inside = axes.inside(cells)
    for place, (name, move) in enumerate(moves.items()):
        ends = np.column_stack([origin, origin + stretch * move])
        if len(origin) == 2:
            x, y = ends
        else:  # along a curve they would cover each other, so each has a row above it
            (x,) = ends
            floor = np.clip(axes.y.share(terrain.loss(*origin)), 0, _HIGHEST_SHARE)
            rows_up = len(moves) - place
            y = np.full(2, axes.y.value(floor + rows_up / max(1, axes.height)))
        axes.line(inside, x, y, colours[name])
        (across,) = np.diff(axes.x.share(x)) * axes.width
        (up,) = np.diff(axes.y.share(y)) * 2 * axes.height  # a cell is twice as tall as it is wide
        axes.mark(inside, x, y, arrow(across, up) + name[0], colours[name], arrow_if_outside=False)
    names = _SHORT_NAMES if axes.width < _NARROW else {}
    key = [f"{name[0]}:{names.get(name, name)}" for name in moves]
    if stretch > 1:
        key.append(f"×{number(stretch)}")
    return " ".join(key)
