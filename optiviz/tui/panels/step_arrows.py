"""The parts of one step, as arrows from the point where it began."""

import numpy as np

from optiviz.analysis.explain import Explanation
from optiviz.charts.axes import Axes, arrow
from optiviz.charts.cells import Cells
from optiviz.problems.surface.function import Surface
from optiviz.text import number

_SHORT = {"gradient": "grad", "momentum": "mom"}


def draw_step_arrows(axes: Axes, cells: Cells, explanation: Explanation, surface: Surface) -> str:
    """Short arrows are all stretched by one factor. Returns the key."""
    palette, inside, origin = axes.palette, axes.inside(cells), explanation.origin
    colours = {"gradient": palette.bad, "momentum": palette.accent, "decay": palette.good, "step": palette.text}
    arrows = {name: move for name, move in explanation.arrows.items() if np.isfinite(move).all() and move.any()}
    if origin is None or not arrows:
        return ""
    spans = np.array([scale.high - scale.low for scale in (axes.x, axes.y)])[: len(origin)]
    longest = max(1e-300, *(float(np.abs(move / spans).max()) for move in arrows.values()))
    stretch = max(1.0, float(f"{0.22 / longest:.1g}"))
    for row, (name, move) in enumerate(arrows.items()):
        x = [origin[0], origin[0] + stretch * move[0]]
        if len(origin) > 1:
            y = [origin[1], origin[1] + stretch * move[1]]
        else:  # along a curve they would cover each other
            y = [
                axes.y.value(
                    np.clip(axes.y.share(surface.loss(*origin)), 0, 0.7) + (len(arrows) - row) / max(1, axes.height)
                )
            ] * 2
        axes.line(inside, x, y, colours[name])
        direction = arrow(np.diff(axes.x.share(x))[0] * axes.width, np.diff(axes.y.share(y))[0] * 2 * axes.height)
        axes.mark(inside, x, y, direction + name[0], colours[name], arrow_if_outside=False)
    return " ".join(
        f"{name[0]}:{_SHORT.get(name, name) if axes.width < 50 else name}" for name in arrows
    ) + f" ×{number(stretch)}" * (stretch > 1)
