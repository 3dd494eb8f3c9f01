"""Finds a surface's minima, and a view that shows them with the start."""

from functools import lru_cache
from itertools import product

import numpy as np

from optiviz.arrays import Array, Window
from optiviz.problems.surface.function import Surface
from optiviz.problems.surface.newton import descended, newton_step

_MOST = 128
_LEVEL_SHARE = 1e-6  # of the surface's relief; heights that differ by less are level
_NEAR_THE_ORIGIN = 100  # a start further out is its own centre
_CORNER_RADIUS = 1e-7


def window_around(centre: Array | tuple[float, ...], reach: float) -> Window:
    return tuple((float(x) - reach, float(x) + reach) for x in centre)


def grid_over(window: Window) -> Array:
    """Evenly spaced points, as (*grid, coordinates)."""
    size = 401 if len(window) == 1 else 61
    return np.stack(np.meshgrid(*(np.linspace(*span, size) for span in window), indexing="ij"), axis=-1)


def _neighbours(dimensions: int) -> list[Array]:
    return [np.array(shift) for shift in product((-1, 0, 1), repeat=dimensions) if any(shift)]


@lru_cache(maxsize=32)
def find_minima(surface: Surface, window: Window) -> Array:
    """Local minima inside the window, lowest first, one to a row. A search, so it can miss some."""
    surface = surface.without_constant
    dimensions = len(window)
    low, high = np.transpose(window)
    grid = grid_over(window)
    size = len(grid)
    loss = surface.loss(*np.moveaxis(grid, -1, 0))
    padded = np.pad(loss, 1, constant_values=np.inf)
    lowest = np.isfinite(loss)
    for shift in product(range(3), repeat=dimensions):
        lowest &= loss <= padded[tuple(slice(offset, offset + size) for offset in shift)]
    points = grid[lowest][np.argsort(loss[lowest])[:_MOST]]
    with np.errstate(all="ignore"):
        points = descended(surface, points, longest_step=8 * (high - low) / size)
        height = surface.loss(*points.T)
        keep = np.isfinite(height) & ((points >= low) & (points <= high)).all(axis=1)
        ring = [shift * (high - low) * 1e-4 for shift in _neighbours(dimensions)]
        for offset in ring:
            keep &= surface.loss(*(points + offset).T) > height
        has_far_to_go = (np.abs(newton_step(surface, points)) > (high - low) * 1e-3).any(axis=1)
        keep &= ~has_far_to_go | _on_a_crease(surface, points, ring[0])
    distinct: list[Array] = []
    for found in points[keep][np.argsort(height[keep], kind="stable")]:
        if not distinct or (np.abs(np.array(distinct) - found) > (high - low) * 1e-3).any(axis=1).all():
            distinct.append(found)
    return np.array(distinct).reshape(-1, dimensions)


def _on_a_crease(surface: Surface, points: Array, offset: Array) -> Array:
    """Whether the gradient turns round within `offset` with no curvature to explain it, as at the foot of |x|."""
    before, after = surface.gradient(*(points - offset).T), surface.gradient(*(points + offset).T)
    return np.asarray((before * after < 0).all(axis=1))


def is_corner_minimum(surface: Surface, points: Array) -> Array:
    """For points that have no gradient, such as a cone's tip: whether no ground beside them is lower."""
    surface = surface.without_constant
    radius = np.maximum(_CORNER_RADIUS, 1e3 * np.spacing(np.abs(points)))
    around = np.array([surface.loss(*(points + shift * radius).T) for shift in _neighbours(points.shape[1])])
    height = surface.loss(*points.T)
    return np.asarray((around > height).any(axis=0) & ~(around < height).any(axis=0))


def is_lowest(surface: Surface, minima: Array, start: tuple[float, ...]) -> Array:
    """Which of the minima are level with the lowest."""
    heights = surface.without_constant.loss(*np.vstack([minima, start]).T)
    return heights[:-1] <= heights.min() + _LEVEL_SHARE * np.ptp(heights)


@lru_cache(maxsize=32)
def fitting_view(surface: Surface, start: tuple[float, ...]) -> Window:
    """A window round the start and the lowest minima near it."""
    origin = np.array(start, float)
    extent = np.abs(origin).max()
    reach = max(5.0, 2.5 * extent)
    searches = [(np.zeros(len(start)), reach * widening) for widening in (1, 10, 1000)]
    if extent > _NEAR_THE_ORIGIN:
        searches.insert(0, (origin, 25.0))
    for centre, reach in searches:
        minima = find_minima(surface, window_around(centre, reach))
        if len(minima):
            break
    else:
        return window_around(np.zeros(len(start)), max(2.0, 1.5 * extent))
    nearest = np.argsort(np.abs(minima - origin).max(axis=1))
    lowest = nearest[is_lowest(surface, minima, tuple(minima[-1]))[nearest]][:4]
    points = np.vstack([origin, minima[[*lowest, *nearest[:2]]]])
    # Leave room to overshoot on the far side of the minimum.
    points = np.vstack([points, points[1] - 0.6 * (origin - points[1])])
    low, high = points.min(axis=0), points.max(axis=0)
    widest = (high - low).max() if (high - low).max() > 1e-6 * reach else reach / 2
    margin = np.maximum(0.15 * (high - low), (0.3 * widest - (high - low)) / 2)
    return tuple((float(a), float(b)) for a, b in zip(low - margin, high + margin))


@lru_cache(maxsize=32)
def marked_minima(surface: Surface, window: Window) -> Array:
    """The minima in and around a view."""
    return find_minima(surface, tuple((low - 0.1 * (high - low), high + 0.1 * (high - low)) for low, high in window))
