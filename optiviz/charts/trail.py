"""A line in braille dots that remembers the step at which each dot was first lit.

Drawing it at any cursor is then one comparison, however long the history is.
"""

import numpy as np

from optiviz.arrays import Array

_NEVER = np.iinfo(np.int32).max
_BIT_OF_DOT = np.array([[0, 3], [1, 4], [2, 5], [6, 7]])
_FAR = 1e9


def _brought_near(x: Array, y: Array) -> tuple[Array, Array]:
    """Far points move in along their direction, so that clipping loses no precision."""
    x, y = np.clip(x, -1e300, 1e300), np.clip(y, -1e300, 1e300)
    shrink = _FAR / np.maximum(np.maximum(np.abs(x), np.abs(y)), _FAR)
    return x * shrink, y * shrink


def clipped(x: Array, y: Array) -> tuple[Array, Array]:
    """The parts of the segments inside the unit square, as rows x0, y0, x1, y1, and which segments they are."""
    with np.errstate(all="ignore"):
        if ((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)).all():
            return np.array([x[:-1], y[:-1], x[1:], y[1:]]), np.arange(len(x) - 1)
        points = np.array(_brought_near(x, y))
        start, change = points[:, :-1], np.diff(points)
        at_low, at_high = -start / change, (1 - start) / change
        is_level, is_inside = change == 0, (start >= 0) & (start <= 1)
        enter = np.where(is_level, np.where(is_inside, 0, np.inf), np.minimum(at_low, at_high)).max(axis=0).clip(min=0)
        leave = np.where(is_level, 1, np.maximum(at_low, at_high)).min(axis=0).clip(max=1)
        (kept,) = (enter <= leave).nonzero()
        ends = [start[:, kept] + share[kept] * change[:, kept] for share in (enter, leave)]
        return np.vstack(ends).clip(0, 1), kept


class Trail:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._first_lit = np.full((height, width, 8), _NEVER, np.int32)

    def add(self, x: Array, y: Array, steps: Array | int = 0, dashed: bool = False) -> "Trail":
        """Joins points given as shares of the axes. A segment appears with the step at its end; NaN leaves a gap."""
        if len(x) < 2 or not self._first_lit.size:
            return self
        ends, kept = clipped(np.asarray(x, float), np.asarray(y, float))
        across, down = 2 * self.width, 4 * self.height
        ends[1::2] = 1 - ends[1::2]
        sizes = np.array([[across], [down]] * 2)
        dots = np.minimum((ends * sizes).astype(np.int64), sizes - 1)
        # A long run draws the same few segments again and again.
        _, distinct = np.unique(np.ravel_multi_index(tuple(dots), sizes.ravel()), return_index=True)
        x0, y0, x1, y1 = dots[:, distinct]
        spans = np.maximum(np.abs(x1 - x0), np.abs(y1 - y0))
        owner = np.repeat(np.arange(len(spans)), spans + 1)
        share = (np.arange(len(owner)) - (np.cumsum(spans + 1) - spans - 1)[owner]) / np.maximum(spans, 1)[owner]
        column, row = (np.rint(a[owner] + (b - a)[owner] * share).astype(np.int64) for a, b in ((x0, x1), (y0, y1)))
        when = np.broadcast_to(steps, len(x))[1:][kept[distinct]].astype(np.int32)[owner]
        if dashed:
            is_steep = (np.abs(y1 - y0) > 2 * np.abs(x1 - x0))[owner]
            when[np.where(is_steep, row, column) % 3 > 0] = _NEVER
        place = ((row >> 2) * self.width + (column >> 1)) * 8 + _BIT_OF_DOT[row & 3, column & 1]
        np.minimum.at(self._first_lit.reshape(-1), place, when)
        return self

    def bits(self, cursor: int = _NEVER - 1) -> Array:
        return np.packbits((self._first_lit <= cursor).reshape(-1), bitorder="little").reshape(self.height, self.width)


def thinned(values: Array, most: int) -> Array:
    """The indices of at most about `most` points that keep every peak and trough that a screen could show."""
    size = -(-2 * len(values) // max(2, most))
    if size <= 2:
        return np.arange(len(values))
    whole = len(values) // size * size
    buckets, starts, rest = values[:whole].reshape(-1, size), np.arange(0, whole, size), values[whole - 1 :]
    last_few = [0, whole - 1 + rest.argmin(), whole - 1 + rest.argmax(), len(values) - 1]
    return np.sort(np.concatenate([starts + buckets.argmin(axis=1), starts + buckets.argmax(axis=1), last_few]))
