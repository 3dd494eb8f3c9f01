"""Turns points into the straight pieces of line that are in view."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.braille import DOTS_ACROSS, DOTS_DOWN

_HUGE = 1e300
_FAR = 1e9  # in widths of the view: as good as infinitely far, and still precise to far less than a dot


@dataclass(frozen=True)
class Segments:
    start: Array  # a row of x and a row of y
    end: Array
    point: Array  # the index of the point that each segment leads to

    def __len__(self) -> int:
        return len(self.point)

    @property
    def lengths(self) -> Array:
        """Along the axis on which each moves most."""
        return np.abs(self.end - self.start).max(axis=0)

    def __getitem__(self, chosen: slice | Array) -> "Segments":
        return Segments(self.start[:, chosen], self.end[:, chosen], self.point[chosen])


NO_SEGMENTS = Segments(np.empty((2, 0), np.int32), np.empty((2, 0), np.int32), np.empty(0, int))


def joined(parts: Sequence[Segments]) -> Segments:
    return Segments(
        np.concatenate([part.start for part in parts], axis=1),
        np.concatenate([part.end for part in parts], axis=1),
        np.concatenate([part.point for part in parts]),
    )


def _brought_near(points: Array) -> Array:
    """Far points move straight towards the unit square, so that clipping loses no precision."""
    nearest = points.clip(0, 1)
    offset = points.clip(-_HUGE, _HUGE) - nearest
    shrink = _FAR / np.maximum(np.abs(offset).max(axis=0), _FAR)
    return nearest + offset * shrink


def clipped(across: Array, up: Array) -> Segments:
    """The parts of the line through the points that lie in the unit square.

    NaN leaves a gap. The first point, and any after a gap, gets a segment of no length, so that a lone point shows.
    """
    points = np.array([across, up], float)
    if points.min(initial=0) >= 0 and points.max(initial=1) <= 1:
        return Segments(_previous(points), points, np.arange(len(across)))
    with np.errstate(all="ignore"):
        end = _brought_near(points)
        start = _previous(end)
        start = np.where(np.isnan(start), end, start)
        enter, leave = _crossings(start, end)
        (seen,) = (enter <= leave).nonzero()
        whole = Segments(start, end, np.arange(len(across)))[seen]
    change = whole.end - whole.start
    # Each end is measured from itself, so that one that is in view stays where it is to the last bit.
    start = whole.start + enter[seen] * change
    end = whole.end - (1 - leave[seen]) * change
    return Segments(start.clip(0, 1), end.clip(0, 1), seen)


def _previous(points: Array) -> Array:
    return np.concatenate([points[:, :1], points[:, :-1]], axis=1)


def _crossings(start: Array, end: Array) -> tuple[Array, Array]:
    """The shares of each segment at which it enters and leaves the unit square (Liang and Barsky)."""
    change = end - start
    at_low = -start / change
    at_high = (1 - start) / change
    is_level = change == 0
    level_entry = np.where((start >= 0) & (start <= 1), 0, np.inf)
    enter = np.where(is_level, level_entry, np.minimum(at_low, at_high))
    leave = np.where(is_level, 1, np.maximum(at_low, at_high))
    return enter.max(axis=0).clip(min=0), leave.min(axis=0).clip(max=1)


def in_dots(segments: Segments, width: int, height: int) -> Segments:
    """From shares across and up to the column and row of a dot, in a rectangle of this many cells."""
    columns = DOTS_ACROSS * width
    rows = DOTS_DOWN * height

    def dots(shares: Array) -> Array:
        across, up = shares
        column = np.minimum(across * columns, columns - 1)
        row = np.minimum((1 - up) * rows, rows - 1)
        return np.array([column, row]).astype(np.int32)

    return Segments(dots(segments.start), dots(segments.end), segments.point)
