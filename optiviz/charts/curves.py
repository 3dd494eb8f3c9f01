"""Curves against the step, drawn once and then uncovered as far as any cursor."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.axes import Axes, mark_share
from optiviz.charts.braille import DOTS_ACROSS, DOTS_DOWN, cut_after, dotted
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.charts.segments import Segments
from optiviz.charts.thinning import thinned
from optiviz.charts.trail import Stretch, Trail, draw_stretches, shares_of
from optiviz.record.series import Series

_POINTS_IN_A_CELL = 2 * DOTS_ACROSS  # a peak and a trough for each column of dots
_SEGMENTS_IN_A_BLOCK = 64  # a curve is only ever drawn whole; blocks let that be spread over frames
_FUTURE_STRENGTH = 0.45
_FAINT_STRENGTH = 0.4
_BAND_STRENGTH = 0.2
_SECONDS_OUT_OF_SIGHT = 0.003  # of a frame, for a chart that the previous one is standing in for

# By size and content, so that a curve that is the same in a rebuilt chart is not drawn again.
trails_in_use: WeakValueDictionary[Hashable, Trail] = WeakValueDictionary()


Head = Callable[[int], tuple[float, float]]  # the true x and value at a cursor


@dataclass
class Curve:
    style: int | None  # None: a guide or a ghost, which is drawn whole and muted
    values: Array
    steps: Array | None = None  # by default 0, 1, 2 and so on
    x: Array | None = None  # never falling; by default the steps
    dashed: bool = False
    band: tuple[Array, Array] | None = None
    best: tuple[float, float] | None = None  # a point to flag once the curve has ended
    head: Head | None = None  # for a curve that has been thinned already
    is_faint: bool = False  # the raw values behind a smoothed curve
    marks: dict[str, Array] = field(default_factory=dict)  # by glyph, the steps that get it on the lower edge


def _first_in_each_column(steps: Array, axes: Axes) -> Array:
    """Infinity for a column with none."""
    bounds = steps.searchsorted(axes.x.value(np.arange(axes.width) / axes.width))
    has_any = np.diff(bounds, append=len(steps)) > 0
    return np.where(has_any, steps[np.minimum(bounds, len(steps) - 1)], np.inf)


class _PlacedCurve:
    """A curve thinned to the width of its axes, with its points as shares of them."""

    def __init__(self, curve: Curve, axes: Axes) -> None:
        self.curve = curve
        kept = thinned(curve.values, _POINTS_IN_A_CELL * axes.width)
        self.steps = kept if curve.steps is None else curve.steps[kept]
        self.across = axes.x.share(self.steps if curve.x is None else curve.x[kept])
        self.up = axes.y.share(curve.values[kept])
        self.band = self._cells_in_band(axes, kept)
        self.first_marked = {glyph: _first_in_each_column(steps, axes) for glyph, steps in curve.marks.items()}
        content = axes.width, axes.height, self.across.tobytes(), self.up.tobytes()
        trail = trails_in_use.get(content) or Trail(axes.width, axes.height, _SEGMENTS_IN_A_BLOCK)
        trails_in_use[content] = trail
        self.whole = Stretch(trail, shares_of(self.across, self.up), length=len(kept), points=len(kept))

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

    def head_at(self, cursor: int) -> tuple[float, float]:
        """Thinning keeps peaks and troughs, so the last point that it kept may be far from the true one."""
        curve = self.curve
        if curve.head:
            return curve.head(cursor)
        series = Series(curve.values, curve.steps)
        place = series.place_of(cursor)
        x = series.steps_of(place) if curve.x is None else curve.x[place]
        return float(x), float(curve.values[place])

    def picture(self) -> Array:
        patterns = self.whole.picture()
        return dotted(patterns) if self.curve.dashed else patterns

    def picture_at(self, cursor: int) -> Array:
        """A curve moves from left to right, so its past is what lies to the left of its head."""
        trail = self.whole.trail
        past = trail.segments[: trail.segments_within(self.points_reached(cursor))]
        if not len(past):
            return np.zeros((trail.height, trail.width), np.uint8)
        if len(past) == len(trail.segments):
            return self.picture()
        end_columns, _ = past.end
        column = int(end_columns[-1])
        arriving = past[int(end_columns.searchsorted(column)) :]
        return cut_after(self.picture(), column, _rows_in_last_column(arriving, DOTS_DOWN * trail.height))


def _rows_in_last_column(segments: Segments, row_count: int) -> Array:
    """Which rows of dots the segments pass through, in the column of dots where they all end."""
    across, down = segments.end - segments.start
    _, last_row = segments.end
    # A segment from the left enters the column half a dot before its end. An upright one lies wholly in it.
    first_row = last_row - down / np.maximum(2 * across, 1)
    rows = np.arange(row_count)[:, None]
    return ((rows >= np.minimum(first_row, last_row)) & (rows <= np.maximum(first_row, last_row))).any(axis=1)


class CurveChart:
    def __init__(self, axes: Axes, curves: Sequence[Curve], previous: "CurveChart | None" = None) -> None:
        """Later curves are drawn on top.

        `previous` is the chart that this one replaces as rows stream in. It is shown until this one is complete, so
        that the curves do not flicker.
        """
        self.axes = axes
        self.is_complete = False
        self._curves = [_PlacedCurve(curve, axes) for curve in curves if axes.width]
        self._stand_in: CurveChart | None = None
        if previous and previous.axes.base.data.shape == axes.base.data.shape:
            self._stand_in = previous._unfinished_stand_in or previous

    @property
    def _unfinished_stand_in(self) -> "CurveChart | None":
        """It is finished first. Otherwise, if charts came faster than they are drawn, none would ever be shown."""
        return self._stand_in if self._stand_in and not self._stand_in.is_complete else None

    def draw(self, cursor: int, show_future: bool = False, seconds: float = math.inf) -> Cells:
        """If `seconds` are too few, `is_complete` is false afterwards, and the next call goes on with the work."""
        has_deadline = seconds < math.inf
        if has_deadline and self._unfinished_stand_in:
            return self._unfinished_stand_in.draw(cursor, show_future, seconds)
        if has_deadline and self._stand_in:
            seconds = min(seconds, _SECONDS_OUT_OF_SIGHT)

        self.is_complete = self.is_complete or draw_stretches([placed.whole for placed in self._curves], seconds)
        if self.is_complete:
            self._stand_in = None
        if self._stand_in:
            return self._stand_in.draw(cursor, show_future)
        return self._picture(cursor, show_future)

    def _picture(self, cursor: int, show_future: bool) -> Cells:
        palette = self.axes.palette
        cells = self.axes.base.copy()
        inside = self.axes.inside(cells)
        runs = []
        for placed in self._curves:
            style = placed.curve.style
            if style is None:
                inside.dots(placed.picture(), palette.muted if placed.curve.dashed else palette.frame)
                continue
            if show_future:
                inside.dots(placed.picture(), palette.faded(palette.run(style), _FUTURE_STRENGTH))
            if placed.curve.is_faint:
                inside.dots(placed.picture_at(cursor), palette.faded(palette.run(style), _FAINT_STRENGTH))
            elif placed.points_reached(cursor):
                runs.append((placed, style))
        for placed, style in runs:
            self._shade_band(inside, placed, style, placed.points_reached(cursor))
            inside.dots(placed.picture_at(cursor), palette.run(style))
        for placed, style in runs:
            self._mark_head(inside, placed, style, cursor)
            self._mark_steps(cells.part(self.axes.left, 1 + inside.height, inside.width, 1), placed, cursor)
        return cells

    def _mark_steps(self, edge: Cells, placed: _PlacedCurve, cursor: int) -> None:
        for glyph, first_steps in placed.first_marked.items():
            is_marked = first_steps <= cursor
            edge.glyph[0, is_marked] = ord(glyph)
            edge.fg[0, is_marked] = self.axes.palette.warning

    def _shade_band(self, inside: Cells, placed: _PlacedCurve, style: int, reached: int) -> None:
        palette = self.axes.palette
        if placed.band is not None and palette.has_colour:
            is_reached = np.arange(inside.width) <= placed.across[reached - 1] * inside.width
            inside.bg[placed.band & is_reached] = palette.faded(palette.run(style), _BAND_STRENGTH)

    def _mark_head(self, inside: Cells, placed: _PlacedCurve, style: int, cursor: int) -> None:
        reached = placed.points_reached(cursor)
        curve = placed.curve
        colour = self.axes.palette.run(style)
        if reached == len(placed.steps) and curve.best is not None:
            self.axes.mark(inside, *curve.best, "⚑", colour)
        across = placed.across[:reached]
        up = placed.up[:reached]
        if placed.steps[reached - 1] < cursor and reached < len(placed.steps):
            x, value = placed.head_at(cursor)
            across = np.append(across, self.axes.x.share(x))
            up = np.append(up, self.axes.y.share(value))
        mark_share(inside, across, up, marker(style, curve.dashed), colour)
