"""Everything that plotext draws: frames with their ticks, lines and bars. No other module talks to it.

Its native kernel aborts the process on NaN or on a point far outside the axes, so it is given only whole dots that lie
on its canvas, and labels of our own. It draws without colour; the callers colour and combine what comes back.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import plotext

from optiviz.arrays import Array
from optiviz.charts.braille import BRAILLE, DOTS_ACROSS, DOTS_DOWN, is_braille
from optiviz.charts.scales import Ticks
from optiviz.charts.segments import Segments, joined

_DOTS_IN_A_CELL = np.array([[DOTS_ACROSS], [DOTS_DOWN]])
# plotext leaves this much of a cell free at the near and far ends of an axis. With limits that allow for it, a segment
# gets the same dots wherever on the canvas it is drawn.
_NEAR_MARGIN = 0.0017585662
_FAR_MARGIN = 0.001616152
# Not quite a half, so that no line runs exactly between two dots and leaves the choice to rounding.
_MIDDLE_OF_A_DOT = 0.50001
# What a build takes for each point given, each dot of line and each cell of canvas. Only the proportions matter much.
_SECONDS_FOR_A_POINT = 7e-6
_SECONDS_FOR_A_DOT = 4e-7
_SECONDS_FOR_A_CELL = 5e-8


class Marker(NamedTuple):
    """One of plotext's markers, and the parts into which it divides a cell."""

    symbol: str
    across: int = 1
    down: int = 1


DOTS = Marker("braille", DOTS_ACROSS, DOTS_DOWN)
BLOCKS = Marker("hd", 2, 2)


class Patch(NamedTuple):
    """Braille patterns, and the cells of the picture that they belong in."""

    patterns: Array
    place: tuple[slice, slice]


def _figure(width: int, height: int) -> Any:
    plotext.terminal.limit(False, False)
    return plotext.figure.clear().plot_size(width, height)


def _glyphs(figure: Any, width: int, height: int) -> Array:
    text = figure.build().string(colorless=True).replace("\n", "")
    return np.frombuffer(text.encode("utf-32-le"), "<u4").reshape(height, width)


def _on_bare_canvas(figure: Any, signal: Any, width: int, height: int) -> Array:
    """Draws a signal whose x counts cells from the left, and whose y counts cells from the top."""
    figure.axes(False)
    figure.ruler("x").lim(_NEAR_MARGIN, width - _FAR_MARGIN).alignment(lim="edge").ticks([])
    figure.ruler("y").lim(_NEAR_MARGIN, height - _FAR_MARGIN).alignment(lim="edge").ticks([]).direction(-1)
    figure.draw(signal)
    return _glyphs(figure, width, height)


@lru_cache(maxsize=256)
def frame_glyphs(width: int, height: int, x_ticks: Ticks, y_ticks: Ticks) -> Array:
    figure = _figure(width, height)
    for axis, ticks in (("x", x_ticks), ("y", y_ticks)):
        shares = [min(max(tick.share, 0.0), 1.0) for tick in ticks]
        labels = [tick.label for tick in ticks]
        figure.ruler(axis).lim(0, 1).alignment(lim="edge").ticks(shares, labels)
    return _glyphs(figure, width, height)


def _from_first_to_last(parts: int, parts_in_a_cell: int) -> tuple[float, float]:
    """In cells: well inside the first part, and well inside the last."""
    return 0.25 / parts_in_a_cell, (parts - 0.25) / parts_in_a_cell


@lru_cache(maxsize=4096)
def horizontal_bar(length: int, rows: int, marker: Marker) -> Array:
    """The glyphs of a bar from the left. Its length, 1 or more, is in the marker's parts of a cell."""
    width = math.ceil(length / marker.across)
    left, right = _from_first_to_last(length, marker.across)
    top, bottom = _from_first_to_last(marker.down, marker.down)
    figure = _figure(width, rows)
    middles = [row + 0.5 for row in range(rows)]
    signal = figure.bar(
        middles, [left] * rows, [right] * rows, marker=marker.symbol, width=bottom - top, orientation="horizontal"
    )
    return _on_bare_canvas(figure, signal, width, rows)


@lru_cache(maxsize=4096)
def vertical_bar(length: int, rows: int, marker: Marker) -> Array:
    """The glyphs, from the top, of a column of cells in which a bar stands. Its length is as in `horizontal_bar`."""
    foot, head = _from_first_to_last(length, marker.down)
    left, right = _from_first_to_last(marker.across, marker.across)
    figure = _figure(1, rows)
    signal = figure.bar([0.5], [rows - foot], [rows - head], marker=marker.symbol, width=right - left)
    return _on_bare_canvas(figure, signal, 1, rows).ravel()


def seconds_to_draw(line: Segments) -> float:
    """A rough forecast, for sharing work out between frames."""
    dots = line.lengths.sum()
    columns, rows = np.ptp(line.end, axis=1).tolist()
    cells = columns * rows / (DOTS_ACROSS * DOTS_DOWN)
    return len(line) * _SECONDS_FOR_A_POINT + dots * _SECONDS_FOR_A_DOT + cells * _SECONDS_FOR_A_CELL


def draw_lines(lines: Sequence[Segments]) -> list[Patch]:
    """Draws lines, none of them empty, whose segments are in dots.

    A build has a fixed cost, so the lines share one: each has a strip of the canvas that just holds it.
    """
    segments = joined(lines)
    counts = [len(line) for line in lines]
    firsts = np.cumsum(counts) - counts
    corner = np.minimum.reduceat(np.minimum(segments.start, segments.end), firsts, axis=1) // _DOTS_IN_A_CELL
    far_corner = np.maximum.reduceat(np.maximum(segments.start, segments.end), firsts, axis=1) // _DOTS_IN_A_CELL
    lefts, tops = corner
    widths, heights = far_corner - corner + 1
    strip_tops = np.cumsum(heights) - heights
    shift = (np.array([-lefts, strip_tops - tops]) * _DOTS_IN_A_CELL).repeat(counts, axis=1)
    canvas = _draw_segments(segments.start + shift, segments.end + shift, int(widths.max()), int(heights.sum()))

    patches = []
    for left, top, width, height, strip_top in np.transpose([lefts, tops, widths, heights, strip_tops]).tolist():
        patterns = canvas[strip_top : strip_top + height, :width]
        patches.append(Patch(patterns, np.s_[top : top + height, left : left + width]))
    return patches


def _draw_segments(start: Array, end: Array, width: int, height: int) -> Array:
    points, breaks = _polyline(start, end)
    x, y = (points + _MIDDLE_OF_A_DOT) / _DOTS_IN_A_CELL
    figure = _figure(width, height)
    signal = figure.signal(x.tolist(), y.tolist(), marker=DOTS.symbol).lines()
    for index in breaks.tolist():
        signal.line(index, False)
    glyphs = _on_bare_canvas(figure, signal, width, height)
    return np.where(is_braille(glyphs), glyphs - BRAILLE, 0).astype(np.uint8)


def _polyline(start: Array, end: Array) -> tuple[Array, Array]:
    """The fewest points that give these segments, and the indices of those that are not joined to the one before."""
    across, down = end - start
    is_joined = (start[:, 1:] == end[:, :-1]).all(axis=0)
    is_parallel = across[1:] * down[:-1] == down[1:] * across[:-1]
    is_onward = across[1:] * across[:-1] + down[1:] * down[:-1] > 0
    needs_start = np.append(True, ~is_joined)
    needs_end = np.append(~(is_joined & is_parallel & is_onward), True)

    (needed,) = np.column_stack([needs_start, needs_end]).ravel().nonzero()
    starts_and_ends = np.stack([start, end], axis=2).reshape(2, -1)
    is_start = needed % 2 == 0
    return starts_and_ends[:, needed], np.flatnonzero(is_start)
