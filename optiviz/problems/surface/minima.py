"""Finds a surface's minima, and a view that shows them with the start."""

from functools import lru_cache
from itertools import product

import numpy as np

from optiviz.arrays import Array, Window, window_between
from optiviz.problems.surface.function import Surface
from optiviz.problems.surface.newton import descended, newton_step

_MOST_CANDIDATES = 128
_POINTS_ON_A_LINE = 401
_POINTS_ON_A_SIDE = 61
_LONGEST_STEP = 8  # spacings of the grid, so that a candidate stays near its own dip
_RING_RADIUS = 1e-4  # of the window; the ground must be higher all round a minimum at this distance
_SAME_PLACE = 1e-3  # of the window
_LEVEL_SHARE = 1e-6  # of the surface's relief; heights that differ by less are level
_CORNER_RADIUS = 1e-7
_CORNER_DIGITS = 1e3  # far from the origin, the radius is this many last digits

# Where a view's minima are looked for.
_LEAST_REACH = 5.0
_REACH_BY_START = 2.5  # times the start's distance from the origin
_WIDENINGS = (1, 10, 1000)
_NEAR_THE_ORIGIN = 100  # a start further out is its own centre
_REACH_FROM_A_FAR_START = 25.0
# The view where there are none.
_LEAST_BARE_REACH = 2.0
_BARE_REACH_BY_START = 1.5
# What a view shows.
_LOWEST_SHOWN = 4
_NEAREST_SHOWN = 2
_OVERSHOOT = 0.6  # of the way from the start to the minimum, as room on its far side
_NO_WIDTH = 1e-6  # of the search's reach; the start is then at the minimum, and gives no size to go by
_MARGIN = 0.15  # of the view's width, on each side
_NARROWEST = 0.3  # of the view's wider side
_MARKED_MARGIN = 0.1  # of the view's width


def window_around(centre: Array | tuple[float, ...], reach: float) -> Window:
    return tuple((float(x) - reach, float(x) + reach) for x in centre)


def grid_over(window: Window) -> Array:
    """Evenly spaced points, as (*grid, coordinates)."""
    size = _POINTS_ON_A_LINE if len(window) == 1 else _POINTS_ON_A_SIDE
    axes = [np.linspace(low, high, size) for low, high in window]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def _neighbours(dimensions: int) -> list[Array]:
    return [np.array(shift) for shift in product((-1, 0, 1), repeat=dimensions) if any(shift)]


@lru_cache(maxsize=32)
def find_minima(surface: Surface, window: Window) -> Array:
    """Local minima inside the window, lowest first, one to a row. A search, so it can miss some."""
    surface = surface.without_constant
    low, high = np.transpose(window)
    width = high - low
    grid = grid_over(window)
    with np.errstate(all="ignore"):
        points = descended(surface, _dips_in(surface, grid), longest_step=_LONGEST_STEP * width / len(grid))
        is_inside = ((points >= low) & (points <= high)).all(axis=1)
        minima = points[is_inside & _is_minimum(surface, points, width)]
    lowest_first = np.argsort(surface.loss(*minima.T), kind="stable")
    return _distinct(minima[lowest_first], width)


def _dips_in(surface: Surface, grid: Array) -> Array:
    """The lowest of the grid's points that have no lower neighbour."""
    loss = surface.loss(*np.moveaxis(grid, -1, 0))
    padded = np.pad(loss, 1, constant_values=np.inf)
    is_dip = np.isfinite(loss)
    for shift in _neighbours(loss.ndim):
        shifted = tuple(slice(first, first + len(grid)) for first in 1 + shift)
        is_dip &= loss <= padded[shifted]
    lowest_first = np.argsort(loss[is_dip])
    return grid[is_dip][lowest_first[:_MOST_CANDIDATES]]


def _is_minimum(surface: Surface, points: Array, width: Array) -> Array:
    height = surface.loss(*points.T)
    radius = width * _RING_RADIUS
    is_dip = np.isfinite(height)
    for shift in _neighbours(len(width)):
        is_dip &= surface.loss(*(points + shift * radius).T) > height
    has_far_to_go = (np.abs(newton_step(surface, points)) > width * _SAME_PLACE).any(axis=1)
    return is_dip & (~has_far_to_go | _on_a_crease(surface, points, radius))


def _on_a_crease(surface: Surface, points: Array, offset: Array) -> Array:
    """Whether the gradient turns round within `offset` with no curvature to explain it, as at the foot of |x|."""
    before = surface.gradient(*(points - offset).T)
    after = surface.gradient(*(points + offset).T)
    return np.asarray((before * after < 0).all(axis=1))


def _distinct(points: Array, width: Array) -> Array:
    """Of points in the same place, only the first."""
    kept = points[:0]
    for point in points:
        is_elsewhere = (np.abs(kept - point) > width * _SAME_PLACE).any(axis=1)
        if is_elsewhere.all():
            kept = np.vstack([kept, point])
    return kept


def is_corner_minimum(surface: Surface, points: Array) -> Array:
    """For points that have no gradient, such as a cone's tip: whether no ground beside them is lower."""
    surface = surface.without_constant
    _, dimensions = points.shape
    radius = np.maximum(_CORNER_RADIUS, _CORNER_DIGITS * np.spacing(np.abs(points)))
    around = np.array([surface.loss(*(points + shift * radius).T) for shift in _neighbours(dimensions)])
    height = surface.loss(*points.T)
    return np.asarray((around > height).any(axis=0) & ~(around < height).any(axis=0))


def is_lowest(surface: Surface, minima: Array, start: tuple[float, ...]) -> Array:
    """Which of the minima are level with the lowest."""
    surface = surface.without_constant
    heights = surface.loss(*minima.T)
    in_sight = np.append(heights, surface.loss(*start))
    return heights <= in_sight.min() + _LEVEL_SHARE * np.ptp(in_sight)


@lru_cache(maxsize=32)
def fitting_view(surface: Surface, start: tuple[float, ...]) -> Window:
    """A window round the start and the lowest minima near it."""
    first = np.array(start, float)
    origin = np.zeros(len(start))
    extent = np.abs(first).max()
    least_reach = max(_LEAST_REACH, _REACH_BY_START * extent)
    searches = [(origin, least_reach * widening) for widening in _WIDENINGS]
    if extent > _NEAR_THE_ORIGIN:
        searches.insert(0, (first, _REACH_FROM_A_FAR_START))
    for centre, reach in searches:
        minima = find_minima(surface, window_around(centre, reach))
        if len(minima):
            return _window_holding(_points_to_show(surface, first, minima), reach)
    return window_around(origin, max(_LEAST_BARE_REACH, _BARE_REACH_BY_START * extent))


def _points_to_show(surface: Surface, start: Array, minima: Array) -> Array:
    highest = tuple(minima[-1])
    nearest = minima[np.argsort(np.abs(minima - start).max(axis=1))]
    lowest = nearest[is_lowest(surface, nearest, highest)]
    goal = lowest[0]
    overshoot = goal - _OVERSHOOT * (start - goal)
    return np.vstack([start, lowest[:_LOWEST_SHOWN], nearest[:_NEAREST_SHOWN], overshoot])


def _window_holding(points: Array, reach: float) -> Window:
    low = points.min(axis=0)
    high = points.max(axis=0)
    width = high - low
    widest = width.max() if width.max() > _NO_WIDTH * reach else reach / 2
    margin = np.maximum(_MARGIN * width, (_NARROWEST * widest - width) / 2)
    return window_between(low - margin, high + margin)


@lru_cache(maxsize=32)
def marked_minima(surface: Surface, window: Window) -> Array:
    """The minima in and around a view."""
    low, high = np.transpose(window)
    margin = _MARKED_MARGIN * (high - low)
    return find_minima(surface, window_between(low - margin, high + margin))
