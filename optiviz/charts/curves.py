"""Curves against the step, built once and then drawn at any cursor."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, mark_share
from optiviz.charts.braille import DOTS_ACROSS, dotted
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.thinning import thinned
from optiviz.charts.trail import Stretch, Trail, draw_stretches

_POINTS_IN_A_CELL = 2 * DOTS_ACROSS  # a peak and a trough for each column of dots
_FUTURE_STRENGTH = 0.45
_BAND_STRENGTH = 0.2
_SECONDS_OUT_OF_SIGHT = 0.003  # of a frame, for a chart that the previous one is standing in for

# By size and content, so that a curve that is the same in a rebuilt chart is not drawn again.
trails_in_use: WeakValueDictionary[Hashable, Trail] = WeakValueDictionary()


@dataclass
class Curve:
    style: int | None  # None: a guide or a ghost, which is drawn whole and muted
    values: Array
    steps: Array | None = None  # by default 0, 1, 2 and so on
    x: Array | None = None  # by default the steps
    dashed: bool = False
    band: tuple[Array, Array] | None = None
    best: tuple[float, float] | None = None  # a point to flag once the curve has ended


class _PlacedCurve:
    """A curve thinned to the width of its axes, with its points as shares of them."""

    def __init__(self, curve: Curve, axes: Axes) -> None:
        self.curve = curve
        kept = thinned(curve.values, _POINTS_IN_A_CELL * axes.width)
        self.steps = kept if curve.steps is None else curve.steps[kept]
        self.across = axes.x.share(self.steps if curve.x is None else curve.x[kept])
        self.up = axes.y.share(curve.values[kept])
        self.band = self._cells_in_band(axes, kept)
        content = axes.width, axes.height, self.across.tobytes(), self.up.tobytes()
        self._trail = trails_in_use.get(content) or Trail(axes.width, axes.height)
        trails_in_use[content] = self._trail

    def _cells_in_band(self, axes: Axes, kept: Array) -> Array | None:
        if self.curve.band is None or not len(kept):
            return None
        columns = (np.arange(axes.width) + 0.5) / axes.width
        rows = (np.arange(axes.height)[::-1, None] + 0.5) / axes.height

        def at_columns(edge: Array) -> Array:
            shares = axes.y.share(edge[kept]).clip(-1, 2)  # out of view either way, and finite
            return np.interp(columns, self.across, shares, right=np.nan)

        low, high = self.curve.band
        return (rows >= at_columns(low)) & (rows <= at_columns(high))

    def points_reached(self, cursor: int) -> int:
        return int(self.steps.searchsorted(cursor, "right"))

    def shares(self, points: slice) -> tuple[Array, Array]:
        return self.across[points], self.up[points]

    def layer(self, points: int, colour: int) -> "_Layer":
        return _Layer(Stretch(self._trail, self.shares, len(self.steps), points), colour, self.curve.dashed)


class _Layer(NamedTuple):
    stretch: Stretch
    colour: int
    is_dotted: bool


class CurveChart:
    def __init__(self, axes: Axes, curves: Sequence[Curve], previous: "CurveChart | None" = None) -> None:
        """Later curves are drawn on top.

        `previous` is the chart that this one replaces as rows stream in. It is shown until this one is complete, so
        that the curves do not flicker.
        """
        self.axes = axes
        self.is_complete = False  # whether the latest picture was
        self._has_been_complete = False
        self._curves = [_PlacedCurve(curve, axes) for curve in curves if axes.width]
        self._stand_in: CurveChart | None = None
        if previous and previous.axes.base.data.shape == axes.base.data.shape:
            self._stand_in = previous._unfinished_stand_in or previous

    @property
    def _unfinished_stand_in(self) -> "CurveChart | None":
        """It is finished first. Otherwise, if charts came faster than they are drawn, none would ever be shown."""
        return self._stand_in if self._stand_in and not self._stand_in._has_been_complete else None

    def draw(self, cursor: int, show_future: bool = False, seconds: float = math.inf) -> Cells:
        """If `seconds` are too few, `is_complete` is false afterwards, and the next call goes on with the work."""
        has_deadline = seconds < math.inf
        if has_deadline and self._unfinished_stand_in:
            return self._unfinished_stand_in.draw(cursor, show_future, seconds)
        if has_deadline and self._stand_in:
            seconds = min(seconds, _SECONDS_OUT_OF_SIGHT)

        layers = self._layers(cursor, show_future)
        self.is_complete = draw_stretches([layer.stretch for layer in layers], seconds)
        if self.is_complete:
            self._has_been_complete = True
            self._stand_in = None
        if self._stand_in:
            return self._stand_in.draw(cursor, show_future, seconds)
        return self._picture(layers, cursor)

    def _layers(self, cursor: int, show_future: bool) -> list[_Layer]:
        """From the bottom up."""
        palette = self.axes.palette
        beneath = []
        reached = []
        for placed in self._curves:
            curve = placed.curve
            if curve.style is None:
                beneath.append(placed.layer(len(placed.steps), palette.muted if curve.dashed else palette.frame))
                continue
            colour = palette.run(curve.style)
            if show_future:
                beneath.append(placed.layer(len(placed.steps), palette.faded(colour, _FUTURE_STRENGTH)))
            reached.append(placed.layer(placed.points_reached(cursor), colour))
        return beneath + reached

    def _picture(self, layers: list[_Layer], cursor: int) -> Cells:
        cells = self.axes.base.copy()
        inside = self.axes.inside(cells)
        for layer in layers:
            patterns = layer.stretch.picture()
            inside.dots(dotted(patterns) if layer.is_dotted else patterns, layer.colour)
        for placed in self._curves:
            reached = placed.points_reached(cursor)
            if placed.curve.style is not None and reached:
                self._shade_band(inside, placed, placed.curve.style, reached)
                self._mark_head(inside, placed, placed.curve.style, reached)
        return cells

    def _shade_band(self, inside: Cells, placed: _PlacedCurve, style: int, reached: int) -> None:
        palette = self.axes.palette
        if placed.band is not None and palette.has_colour:
            is_reached = np.arange(inside.width) <= placed.across[reached - 1] * inside.width
            inside.bg[placed.band & is_reached] = palette.faded(palette.run(style), _BAND_STRENGTH)

    def _mark_head(self, inside: Cells, placed: _PlacedCurve, style: int, reached: int) -> None:
        curve = placed.curve
        colour = self.axes.palette.run(style)
        if reached == len(placed.steps) and curve.best is not None:
            self.axes.mark(inside, *curve.best, "⚑", colour)
        mark_share(inside, *placed.shares(slice(reached)), marker(style, curve.dashed), colour)
