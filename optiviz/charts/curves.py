"""Curves against the step, built once and then drawn at any cursor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, mark_share
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.trail import thinned


@dataclass
class Curve:
    style: int | None  # None: a guide or a ghost, which is drawn whole and muted
    values: Array
    steps: Array | None = None  # by default 0, 1, 2 and so on
    x: Array | None = None  # by default the steps
    dashed: bool = False
    band: tuple[Array, Array] | None = None
    best: tuple[float, float] | None = None  # a point to flag once the curve has ended


class CurveChart:
    def __init__(self, axes: Axes, curves: Sequence[Curve]) -> None:
        """Later curves are drawn on top."""
        self.axes, self._drawn = axes, []
        for curve in curves:
            kept = thinned(curve.values, 4 * axes.width)
            steps = kept if curve.steps is None else curve.steps[kept]
            x = steps if curve.x is None else curve.x[kept]
            trail = axes.trail(x, curve.values[kept], steps, curve.dashed)
            self._drawn.append(
                (curve, trail, steps, axes.x.share(x), axes.y.share(curve.values[kept]), self._band(curve, kept, x))
            )

    def _band(self, curve: Curve, kept: Array, x: Array) -> Array | None:
        if curve.band is None or not len(kept):
            return None
        columns, rows = (np.arange(self.axes.width) + 0.5) / self.axes.width, np.arange(self.axes.height)[::-1, None]
        low, high = (
            np.interp(columns, self.axes.x.share(x), self.axes.y.share(edge[kept]).clip(-1, 2), right=np.nan)
            * self.axes.height
            for edge in curve.band
        )
        return (rows + 0.5 >= low) & (rows + 0.5 <= high)

    def draw(self, cursor: int, show_future: bool = False) -> Cells:
        axes, palette = self.axes, self.axes.palette
        cells = axes.base.copy()
        inside, heads = axes.inside(cells), []
        for curve, trail, steps, across, up, band in self._drawn:
            if curve.style is None:
                inside.dots(trail.bits(), palette.muted if curve.dashed else palette.frame)
                continue
            colour, reached = palette.run(curve.style), int(steps.searchsorted(cursor, "right"))
            if show_future:
                inside.dots(trail.bits(), palette.faded(colour, 0.45))
            if band is not None and reached and palette.has_colour:
                shown = band & (np.arange(axes.width) <= across[reached - 1] * axes.width)
                inside.bg[shown] = palette.faded(colour, 0.2)
            heads.append((curve, trail.bits(cursor), across[:reached], up[:reached], reached == len(steps)))
        for curve, bits, *_ in heads:
            inside.dots(bits, palette.run(curve.style or 0))
        for curve, _, across, up, has_ended in heads:
            style = curve.style or 0
            if has_ended and curve.best is not None:
                axes.mark(inside, *curve.best, "⚑", palette.run(style))
            recent = slice(-2 if len(up) and 0 <= up[-1] <= 1 else 0, None)
            mark_share(inside, across[recent], up[recent], marker(style, curve.dashed), palette.run(style))
        return cells
