"""How small a gradient must be to count as none, on a surface of any scale and wherever its origin lies."""

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.problems.newton import curvature_sizes, descended
from optiviz.problems.surface import Surface

USUAL_TOLERANCE = 1e-8
# Gradients of this size get the usual tolerance. Others get a share of their own size.
_USUAL_SLOPES = (1e-2, 1e5)
_SHARE_OF_SLOPE = 1e-9
_LONGEST_SLOPE = 10.0  # a minimum that is only far away is found as exactly as a near one
# A step shorter than half the last digit is lost, so a run stalls some last digits short of the minimum.
_STALLING_DISTANCE = 64 * np.finfo(float).eps
_MOST_FOR_ROUNDING = 1e-3  # of the first gradient; at a corner the curvature, and so the estimate, has no bound


def gradient_tolerance(surface: Surface, start: tuple[Value, ...]) -> Array:
    """One for each start: the coordinates may be arrays."""
    coordinates = np.broadcast_arrays(*start)
    starts = np.stack(coordinates, axis=-1).reshape(-1, len(start)).astype(float)
    tolerance = np.full(len(starts), USUAL_TOLERANCE)
    with np.errstate(all="ignore"):
        slope = np.linalg.norm(surface.gradient(*starts.T), axis=1)
        rounding = _rounding(surface, starts)
        has_slope = np.isfinite(slope) & (slope > 0)
        unusual = has_slope & (~_is_usual(slope) | (rounding > USUAL_TOLERANCE))
        if unusual.any():
            tolerance[unusual] = _fitted(surface, starts[unusual], slope[unusual], rounding[unusual])
    return tolerance.reshape(coordinates[0].shape)


def _is_usual(slope: Array) -> Array:
    gentlest, steepest = _USUAL_SLOPES
    return (slope >= gentlest) & (slope <= steepest)


def _rounding(surface: Surface, points: Array) -> Array:
    """The gradient that is left when a minimum near these points has been found to the last digits."""
    sizes, _ = curvature_sizes(surface, points)
    return _STALLING_DISTANCE * np.linalg.norm(points, axis=1) * sizes.max(axis=1)


def _fitted(surface: Surface, starts: Array, first_slope: Array, first_rounding: Array) -> Array:
    """A start on a steep wall or a plateau says little of the scale, so the bottom must agree with it."""
    bottoms = descended(surface.without_constant, starts, longest_step=np.inf)
    sizes, _ = curvature_sizes(surface, bottoms)
    distance = np.minimum(np.linalg.norm(bottoms - starts, axis=1), _LONGEST_SLOPE)
    slope_of_bottom = sizes.min(axis=1) * distance
    slope = np.median([first_slope, slope_of_bottom, np.ones(len(starts))], axis=0)
    for_scale = np.where(_is_usual(slope), USUAL_TOLERANCE, _SHARE_OF_SLOPE * slope)
    for_rounding = np.fmin(_rounding(surface, bottoms), _MOST_FOR_ROUNDING * first_slope)
    for_rounding = np.where(first_slope <= first_rounding, first_rounding, for_rounding)
    one_digit = [float(f"{value:.0e}") for value in np.fmax(for_scale, for_rounding)]
    return np.array(one_digit)
