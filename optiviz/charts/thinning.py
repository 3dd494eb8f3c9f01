"""Leaves out what a screen could not show, so that the cost of drawing does not grow with the history."""

import math

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.braille import DOTS_ACROSS, DOTS_DOWN
from optiviz.charts.segments import Segments

# Where a segment is sampled, as shares of its length. More samples drop more of a tangle, and cost more for each step.
_SAMPLES = np.linspace(0, 1, 16, dtype=np.float32)
_LONG_SEGMENTS_IN_A_TANGLE = 2000  # all different: by then they have covered the picture about twice
_MOST_SQUARES = 25_000  # about the dots of a panel in a large window, which plotext can fill in a second


def thinned(values: Array, most: int) -> Array:
    """The indices of about `most` points that keep the ends and every peak, trough and gap that a screen could show."""
    size = math.ceil(2 * len(values) / max(2, most))  # each bucket gives its lowest and its highest
    if size <= 2:
        return np.arange(len(values))
    whole = len(values) // size * size
    in_buckets = _extremes(values[:whole].reshape(-1, size))
    in_the_rest = whole - 1 + _extremes(values[None, whole - 1 :])
    return np.unique(np.concatenate([[0], in_buckets, in_the_rest, [len(values) - 1]]))


def _extremes(buckets: Array) -> Array:
    """The flat indices of each row's lowest and highest values, and of its first NaN."""
    starts = np.arange(0, buckets.size, buckets.shape[1])
    lowest = starts + buckets.argmin(axis=1)  # or the first NaN
    found = [lowest, starts + buckets.argmax(axis=1)]
    has_gap = np.isnan(buckets.flat[lowest])
    if has_gap.any():
        broken = buckets[has_gap]
        found.append(starts[has_gap] + np.where(np.isnan(broken), np.inf, broken).argmin(axis=1))
        found.append(starts[has_gap] + np.where(np.isnan(broken), -np.inf, broken).argmax(axis=1))
    return np.concatenate(found)


class RepeatFilter:
    """Keeps a segment only if it goes somewhere new, judging by a few samples along it.

    So a line keeps at most one segment for each dot of the picture, however long it grows. What is kept does not
    depend on how many segments come at a time.
    """

    def __init__(self, width: int, height: int) -> None:
        columns = DOTS_ACROSS * width
        rows = DOTS_DOWN * height
        self._dots = _Visits(columns, rows, side=1)
        self._squares = _Visits(columns, rows, side=math.ceil(math.sqrt(columns * rows / _MOST_SQUARES)))
        self._long_count = 0

    def kept(self, segments: Segments) -> Segments:
        """`segments` are in dots."""
        segments = _without_pauses(segments)
        segments = segments[self._dots.goes_somewhere_new(segments)]
        return self._without_tangle(segments) if len(segments) else segments

    def _without_tangle(self, segments: Segments) -> Segments:
        """A tangle over a large picture would take too long to fill in dot by dot, so it is judged by squares."""
        is_long = segments.lengths >= len(_SAMPLES)
        long_counts = self._long_count + np.cumsum(is_long)
        self._long_count = int(long_counts[-1])
        is_in_tangle = is_long & (long_counts > _LONG_SEGMENTS_IN_A_TANGLE)
        return segments[self._squares.goes_somewhere_new(segments) | ~is_in_tangle]


def _without_pauses(segments: Segments) -> Segments:
    """Most steps of a long run stay in the dot where the last one ended, and are not worth sampling."""
    is_kept = (segments.start != segments.end).any(axis=0)
    is_kept[1:] |= (segments.start[:, 1:] != segments.end[:, :-1]).any(axis=0)
    is_kept[:1] = True
    return segments[np.flatnonzero(is_kept)]


class _Visits:
    """Which squares of a picture a line has been seen in. `side` is in dots."""

    def __init__(self, columns: int, rows: int, side: int) -> None:
        self._side = side
        self._across = math.ceil(columns / side)
        self._is_new = np.ones(self._across * math.ceil(rows / side), bool)

    def goes_somewhere_new(self, segments: Segments) -> Array:
        """For each segment, whether it is the first to be seen in some square."""
        samples = self._samples(segments)
        new = np.flatnonzero(self._is_new[samples])
        squares, firsts = np.unique(samples[new], return_index=True)
        self._is_new[squares] = False
        is_first = np.zeros(len(segments), bool)
        is_first[new[firsts] // len(_SAMPLES)] = True
        return is_first

    def _samples(self, segments: Segments) -> Array:
        """Flat indices of squares, one segment after another."""
        start = segments.start.astype(np.float32)[:, :, None]
        change = (segments.end - segments.start).astype(np.float32)[:, :, None]
        column, row = np.rint(start + change * _SAMPLES).astype(np.int32) // self._side
        return (row * self._across + column).ravel()
