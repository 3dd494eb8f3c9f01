"""How small a gradient must be to count as none, on a surface of any scale and wherever its origin lies."""

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.problems.surface.function import Surface
from optiviz.problems.surface.newton import curvature_sizes, descended

USUAL_TOLERANCE = 1e-8
# Gradients of this size get the usual tolerance. Others get a share of their own size.
_USUAL_SLOPES = (1e-2, 1e5)
_SHARE_OF_SLOPE = 1e-9
_LONGEST_SLOPE = 10.0  # a minimum that is only far away is found as exactly as a near one
# A step shorter than half the last digit is lost, so a run stalls some last digits short of the minimum.
_STALLING_DISTANCE = 64 * np.finfo(float).eps
_LEVEL_ENOUGH = 1e-3  # of the first gradient, for a point to count as the bottom
_MOST_SHARPENING = 10  # from the start to the bottom; the run may not end in a corner that Newton's method found


def gradient_tolerance(surface: Surface, start: tuple[Value, ...]) -> Array:
    """One for each start: the coordinates may be arrays."""
    coordinates = np.broadcast_arrays(*start)
    starts = np.stack(coordinates, axis=-1).reshape(-1, len(start)).astype(float)
    tolerance = np.full(len(starts), USUAL_TOLERANCE)
    with np.errstate(all="ignore"):
        slope = np.linalg.norm(surface.gradient(*starts.T), axis=1)
        sizes, _ = curvature_sizes(surface, starts)
        steepest = sizes.max(axis=1)
        rounding = _rounding(starts, steepest)
        has_slope = np.isfinite(slope) & (slope > 0)
        unusual = has_slope & (~_is_usual(slope) | (rounding > USUAL_TOLERANCE))
        if unusual.any():
            tolerance[unusual] = _fitted(surface, starts[unusual], slope[unusual], steepest[unusual])
    return tolerance.reshape(coordinates[0].shape)


def _is_usual(slope: Array) -> Array:
    gentlest, steepest = _USUAL_SLOPES
    return (slope >= gentlest) & (slope <= steepest)


def _rounding(points: Array, curvature: Array) -> Array:
    """The gradient that is left when a minimum near these points has been found to the last digits."""
    return _STALLING_DISTANCE * np.linalg.norm(points, axis=1) * curvature


def _bottoms(surface: Surface, starts: Array, first_slope: Array) -> tuple[Array, Array]:
    """The level point below each start, or else the start itself, and whether one was found."""
    bottoms = starts.copy()
    is_bottom = np.zeros(len(starts), bool)
    for longest_step in (1.0, np.inf):  # short steps first, since a long one can leap into some distant dip
        (pending,) = (~is_bottom).nonzero()
        ends = descended(surface.without_constant, starts[pending], longest_step)
        is_level = np.linalg.norm(surface.gradient(*ends.T), axis=1) < _LEVEL_ENOUGH * first_slope[pending]
        bottoms[pending[is_level]] = ends[is_level]
        is_bottom[pending] = is_level
    return bottoms, is_bottom


def _fitted(surface: Surface, starts: Array, first_slope: Array, first_curvature: Array) -> Array:
    """A start on a steep wall or a plateau says little of the scale, so the bottom must agree with it."""
    bottoms, is_bottom = _bottoms(surface, starts, first_slope)
    sizes, _ = curvature_sizes(surface, bottoms)
    distance = np.minimum(np.linalg.norm(bottoms - starts, axis=1), _LONGEST_SLOPE)
    slope = np.median([first_slope, sizes.min(axis=1) * distance, np.ones(len(starts))], axis=0)
    for_scale = np.where(_is_usual(slope), USUAL_TOLERANCE, _SHARE_OF_SLOPE * slope)
    for_rounding = _rounding(bottoms, np.minimum(sizes.max(axis=1), _MOST_SHARPENING * first_curvature))
    starts_at_rest = first_slope <= _rounding(starts, first_curvature)
    for_rounding[~(is_bottom | starts_at_rest)] = 0
    one_digit = [float(f"{value:.0e}") for value in np.fmax(for_scale, for_rounding)]
    return np.array(one_digit)
