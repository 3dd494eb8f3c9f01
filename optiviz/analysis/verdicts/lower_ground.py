"""Looks for ground that is lower than where a run ended."""

import math
from collections.abc import Iterator

import numpy as np

from optiviz.analysis.verdicts.descent import Descent
from optiviz.arrays import Array, Window
from optiviz.problems.surface.minima import find_minima, grid_over, window_around

_REACHES = (5.0, 50.0)
_CLEAR_SHARE_OF_THE_FALL = 1e-6
_ROUNDING_SHARE = 1e-11  # of the heights in sight


def _windows(descent: Descent) -> Iterator[Window]:
    """Round the start, and of fixed sizes where possible, so that runs share the searches."""
    for reach in _REACHES:
        yield window_around(descent.start, reach)
    if _REACHES[-1] < 2 * descent.displacement < math.inf:
        yield window_around(descent.start, 2.0 ** math.ceil(math.log2(2 * descent.displacement)))


def _nearby_points(descent: Descent) -> Array:
    return grid_over(next(_windows(descent))).reshape(-1, len(descent.start))


def _lower_of(descent: Descent, points: Array) -> Array:
    """The points that are lower by more than rounding, and than the run had left to fall. Lowest first."""
    heights = descent.surface.loss(*points.T)
    nearby = descent.surface.loss(*_nearby_points(descent).T)
    relief = np.abs(nearby[np.isfinite(nearby)] - descent.last_height)
    margin = max(
        _CLEAR_SHARE_OF_THE_FALL * abs(descent.first_height - descent.last_height),
        _ROUNDING_SHARE * (abs(descent.last_height) + float(np.median(relief) if len(relief) else 0)),
    )
    is_lower = np.isfinite(heights) & (heights < descent.last_height - margin)
    return points[is_lower][np.argsort(heights[is_lower], kind="stable")]


def lower_minima(descent: Descent) -> Array:
    """One to a row. A minimum that lies in several windows is listed for each."""
    minima = np.vstack([find_minima(descent.surface, window) for window in _windows(descent)])
    return _lower_of(descent, minima)


def lower_ground(descent: Descent) -> list[float] | None:
    """A lower minimum, or else any lower point in sight, as on a surface with no floor."""
    lower = lower_minima(descent)
    if not len(lower):
        lower = _lower_of(descent, _nearby_points(descent))
    return lower[0].round(6).tolist() if len(lower) else None
