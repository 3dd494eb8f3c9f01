"""Looks for ground that is lower than where a run ended."""

import math
from collections.abc import Iterator

import numpy as np

from optiviz.analysis.verdicts.descent import Descent
from optiviz.arrays import Array, Window
from optiviz.problems.surface.minima import find_minima, grid_over, window_around

_NEAR_REACH = 5.0
_FAR_REACH = 50.0
_CLEAR_SHARE_OF_THE_FALL = 1e-6
_ROUNDING_SHARE = 1e-11  # of the heights in sight
_DECIMALS_OF_A_PLACE = 6


def as_place(point: Array) -> list[float]:
    """Without the digits that a search leaves in doubt."""
    return point.round(_DECIMALS_OF_A_PLACE).tolist()


def _windows(descent: Descent) -> Iterator[Window]:
    """Round the start, and of fixed sizes where possible, so that runs share the searches."""
    yield window_around(descent.start, _NEAR_REACH)
    yield window_around(descent.start, _FAR_REACH)
    reach = 2 * descent.displacement
    if _FAR_REACH < reach < math.inf:
        yield window_around(descent.start, 2.0 ** math.ceil(math.log2(reach)))


def _nearby_points(descent: Descent) -> Array:
    grid = grid_over(window_around(descent.start, _NEAR_REACH))
    return grid.reshape(-1, len(descent.start))


def _typical_relief(descent: Descent) -> float:
    """The median difference of the ground nearby from the last height."""
    heights = descent.surface.loss(*_nearby_points(descent).T)
    relief = np.sort(np.abs(heights[np.isfinite(heights)] - descent.last_height))
    # np.median would import numpy.ma, which takes as long as all the rest of a verdict.
    return float(relief[len(relief) // 2]) if len(relief) else 0.0


def _lower_of(descent: Descent, points: Array) -> Array:
    """The points that are lower by more than rounding, and than the run had left to fall. Lowest first."""
    heights = descent.surface.loss(*points.T)
    left_to_fall = _CLEAR_SHARE_OF_THE_FALL * descent.height_change
    rounding = _ROUNDING_SHARE * (abs(descent.last_height) + _typical_relief(descent))
    is_lower = np.isfinite(heights) & (heights < descent.last_height - max(left_to_fall, rounding))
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
    return as_place(lower[0]) if len(lower) else None
