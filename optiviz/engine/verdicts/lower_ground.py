"""Looks for ground that is lower than where a run ended."""

import math
from collections.abc import Iterator

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.verdicts.descent import Descent
from optiviz.problems.minima import find_minima, grid_over, window_around
from optiviz.problems.named_surfaces import Window

_REACHES = (5.0, 50.0)
_CLEARLY_LOWER = 1e-6  # as a share of the heights in sight


def _windows(descent: Descent) -> Iterator[Window]:
    """Round the start, and of fixed sizes where possible, so that runs share the searches."""
    for reach in _REACHES:
        yield window_around(descent.start, reach)
    if _REACHES[-1] < 2 * descent.displacement < math.inf:
        yield window_around(descent.start, 2.0 ** math.ceil(math.log2(2 * descent.displacement)))


def _is_lower(descent: Descent, heights: Array) -> Array:
    relief = np.maximum(np.abs(descent.first_height - heights), abs(descent.last_height))
    return np.isfinite(heights) & (heights < descent.last_height - _CLEARLY_LOWER * relief)


def lower_minima(descent: Descent) -> Array:
    """Lowest first, one to a row, from the smallest window that has any."""
    for window in _windows(descent):
        minima = find_minima(descent.surface, window)
        lower = minima[_is_lower(descent, descent.surface.loss(*minima.T))]
        if len(lower):
            break
    return lower


def lower_ground(descent: Descent) -> list[float] | None:
    """A lower minimum, or else any lower point in sight, as on a surface with no floor."""
    lower = lower_minima(descent)
    if not len(lower):
        points = grid_over(next(_windows(descent))).reshape(-1, len(descent.start))
        heights = descent.surface.loss(*points.T)
        is_lower = _is_lower(descent, heights)
        lower = points[is_lower][np.argsort(heights[is_lower])]
    return lower[0].round(6).tolist() if len(lower) else None
