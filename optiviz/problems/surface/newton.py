"""Newton's method on a surface, for many points at once. Points are rows."""

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.problems.surface.function import Surface

_MOST_ITERATIONS = 40
_HALVINGS = 24
_STEP_LENGTHS = np.concatenate([[0.0], 0.5 ** np.arange(_HALVINGS)])  # staying put comes first, so it wins a tie
_FLAT_SHARE = 1e-12  # of the steepest curvature; a direction that is flatter is flat but for rounding
_LONGEST_STEP = 1e30  # on a straight slope


def curvature_sizes(surface: Surface, points: Array) -> tuple[Array, Array]:
    """How strongly the surface bends along each principal direction, up or down, and those directions."""
    hessians = np.nan_to_num(surface.hessian(*points.T), posinf=0, neginf=0)
    curvatures, directions = np.linalg.eigh(hessians)
    return np.abs(curvatures), directions


def newton_step(surface: Surface, points: Array) -> Array:
    """To be subtracted. It leads downhill whatever the curvature's sign."""
    gradient = np.nan_to_num(surface.gradient(*points.T))
    sizes, directions = curvature_sizes(surface, points)
    slopes = np.einsum("nij,ni->nj", directions, gradient)
    sizes = np.maximum(sizes, _FLAT_SHARE * sizes.max(axis=1, keepdims=True))
    sizes = np.maximum(sizes, np.abs(slopes) / _LONGEST_STEP)
    along = np.divide(slopes, sizes, out=np.zeros_like(slopes), where=sizes > 0)
    return np.einsum("nij,nj->ni", directions, along)


def descended(surface: Surface, points: Array, longest_step: Value) -> Array:
    """Where each point comes to rest, taking the best of many step lengths each time."""
    points = points.copy()
    moving = np.arange(len(points))
    for _ in range(_MOST_ITERATIONS):
        step = newton_step(surface, points[moving])
        times_too_long = np.abs(step / longest_step).max(axis=1, keepdims=True)
        step /= np.maximum(1, times_too_long)
        tried = points[moving] - _STEP_LENGTHS[:, None, None] * step
        heights = np.nan_to_num(surface.loss(*np.moveaxis(tried, -1, 0)), nan=np.inf)
        best = heights.argmin(axis=0)
        points[moving] = tried[best, np.arange(len(moving))]
        moving = moving[_STEP_LENGTHS[best] > 0]
        if not len(moving):
            break
    return points
