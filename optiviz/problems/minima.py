"""Finds a surface's minima, and a view that shows them with the start."""

from functools import lru_cache
from itertools import product

import numpy as np

from optiviz.arrays import Array
from optiviz.problems.named_surfaces import Window
from optiviz.problems.surface import Surface

_MOST = 128


@lru_cache(maxsize=32)
def find_minima(surface: Surface, window: Window) -> Array:
    """Local minima inside the window, lowest first, one to a row. A search, so it can miss some."""
    dimensions = len(window)
    low, high = np.transpose(window)
    size = 401 if dimensions == 1 else 61
    grid = np.meshgrid(*(np.linspace(*span, size) for span in window), indexing="ij")
    loss = surface.loss(*grid)
    padded = np.pad(loss, 1, constant_values=np.inf)
    lowest = np.isfinite(loss)
    for shift in product(range(3), repeat=dimensions):
        lowest &= loss <= padded[tuple(slice(offset, offset + size) for offset in shift)]
    points = np.stack([axis[lowest] for axis in grid], axis=-1)[np.argsort(loss[lowest])[:_MOST]]
    with np.errstate(all="ignore"):
        points = _polish(surface, points, (high - low) / size)
        height = surface.loss(*points.T)
        keep = np.isfinite(height) & ((points >= low) & (points <= high)).all(axis=1)
        ring = [np.array(shift) * (high - low) * 1e-4 for shift in product((-1, 0, 1), repeat=dimensions) if any(shift)]
        for offset in ring:
            keep &= surface.loss(*(points + offset).T) > height
        newton, _ = _newton_step(surface, points)
        keep &= ~(np.abs(newton) > (high - low) * 1e-3).any(axis=1) | _on_a_crease(surface, points, ring[0])
    distinct: list[Array] = []
    for found in points[keep][np.argsort(height[keep], kind="stable")]:
        if not distinct or (np.abs(np.array(distinct) - found) > (high - low) * 1e-3).any(axis=1).all():
            distinct.append(found)
    return np.array(distinct).reshape(-1, dimensions)


def _on_a_crease(surface: Surface, points: Array, offset: Array) -> Array:
    """Whether the gradient turns round within `offset` with no curvature to explain it, as at the foot of |x|."""
    before, after = surface.gradient(*(points - offset).T), surface.gradient(*(points + offset).T)
    return np.asarray((before * after < 0).all(axis=1))


def _newton_step(surface: Surface, points: Array) -> tuple[Array, Array]:
    """A step that leads downhill whatever the curvature's sign, and the gradient."""
    gradient = np.nan_to_num(surface.gradient(*points.T))
    curvature, directions = np.linalg.eigh(np.nan_to_num(surface.hessian(*points.T), posinf=0, neginf=0))
    along = np.einsum("nij,ni->nj", directions, gradient) / np.maximum(np.abs(curvature), 1e-30)
    return np.einsum("nij,nj->ni", directions, along), gradient


def _polish(surface: Surface, points: Array, cell: Array) -> Array:
    """Newton's method, taking the best of many step lengths."""
    lengths = np.concatenate([[0.0], 0.5 ** np.arange(24)])[:, None, None]
    for _ in range(40):
        step, _ = _newton_step(surface, points)
        step /= np.maximum(1, np.abs(step / (8 * cell)).max(axis=1, keepdims=True))
        tried = points - lengths * step
        best = np.nan_to_num(surface.loss(*np.moveaxis(tried, -1, 0)), nan=np.inf).argmin(axis=0)
        if not best.any():
            break
        points = tried[best, np.arange(len(points))]
    return points


@lru_cache(maxsize=32)
def fitting_view(surface: Surface, start: tuple[float, ...]) -> Window:
    """A window round the start and the lowest minima near it."""
    origin = np.array(start, float)
    reach = max(5.0, 2.5 * np.abs(origin).max())
    for widening in (1, 10, 1000):
        minima = find_minima(surface, ((-reach * widening, reach * widening),) * len(start))
        if len(minima):
            break
    else:
        half = max(2.0, 1.5 * np.abs(origin).max())
        return ((-half, half),) * len(start)
    heights = surface.loss(*minima.T)
    nearest = np.argsort(np.abs(minima - origin).max(axis=1))
    lowest = [index for index in nearest if np.isclose(heights[index], heights[0])][:4]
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
