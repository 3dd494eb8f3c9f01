"""The trend of a noisy figure."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from optiviz.arrays import Array
from optiviz.record.series import Series

_MOST_POINTS = 1000


def smoothed(series: Series, window: int) -> Series:
    """The mean of the finite values among about the last `window`, at up to a thousand steps.

    A running sum would be quicker, but one spike would cost every later mean its digits.
    """
    size = max(1, min(math.ceil(len(series) / _MOST_POINTS), window))
    starts = np.arange(0, len(series), size)
    is_finite = np.isfinite(series.values)
    blocks = max(1, round(window / size))

    def over_the_window(values: Array) -> Array:
        in_blocks = np.add.reduceat(values, starts, dtype=float)
        return sliding_window_view(np.pad(in_blocks, (blocks - 1, 0)), blocks).sum(axis=1)

    with np.errstate(all="ignore"):
        means = over_the_window(np.where(is_finite, series.values, 0)) / over_the_window(is_finite)
    ends = np.minimum(starts + size, len(series)) - 1
    return Series(means, series.steps_of(ends))
