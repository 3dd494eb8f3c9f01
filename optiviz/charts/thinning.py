"""Leaves out what a screen could not show, so that the cost of drawing does not grow with the history."""

import math

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.braille import DOTS_ACROSS, DOTS_DOWN
from optiviz.charts.segments import Segments

# Where a segment is sampled, as shares of its length. More samples drop more of a tangle, and cost more for each step.
_SAMPLES = np.linspace(0, 1, 16, dtype=np.float32)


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
        self._columns = DOTS_ACROSS * width
        self._is_new = np.ones(self._columns * DOTS_DOWN * height, bool)

    def kept(self, segments: Segments) -> Segments:
        """`segments` are in dots."""
        # Most steps of a long run stay within one dot, and are not worth sampling.
        is_worth_sampling = (segments.start != segments.end).any(axis=0)
        is_worth_sampling[1:] |= (segments.start[:, 1:] != segments.end[:, :-1]).any(axis=0)
        is_worth_sampling[:1] = True
        segments = segments[is_worth_sampling.nonzero()[0]]

        samples = self._samples(segments)
        (new,) = self._is_new[samples].nonzero()
        dots, first = np.unique(samples[new], return_index=True)
        self._is_new[dots] = False
        return segments[np.unique(new[first] // len(_SAMPLES))]

    def _samples(self, segments: Segments) -> Array:
        """Flat indices of dots, one segment after another."""
        start = segments.start.astype(np.float32)[:, :, None]
        change = (segments.end - segments.start).astype(np.float32)[:, :, None]
        column, row = np.rint(start + change * _SAMPLES).astype(np.int32)
        return (row * self._columns + column).ravel()
