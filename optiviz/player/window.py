"""Moving the part of a surface that is in sight."""

from collections.abc import Sequence

import numpy as np

from optiviz.arrays import Array, Window, contains, window_between

_FREE_SHARE = 0.6  # a followed run may roam this far from the middle towards an edge
_FURTHEST_FOLLOWED = 1e9  # in half-widths from 0; beyond it the axes have too few digits
_WIDEST = 1e100
_NARROWEST = 1e-100
_NARROWEST_SHARE = 1e-11  # of the distance from 0; below it the axes have too few digits


def offset(window: Window, shares: Sequence[float]) -> Array:
    """Shares of the width and the height, as distances. A window of one variable has no height."""
    low, high = np.transpose(window)
    return (high - low) * shares[: len(window)]


def panned(window: Window, shares: Sequence[float]) -> Window:
    low, high = np.transpose(window) + offset(window, shares)
    return window_between(low, high)


def zoomed(window: Window, factor: float, position: Array | None) -> Window:
    """About the position if it is in sight, so that it stays where it is on screen."""
    low, high = np.transpose(window)
    pivot = (low + high) / 2
    if position is not None and contains(window, position):
        pivot = position
    low, high = pivot + (np.transpose(window) - pivot) * factor
    size = high - low
    is_usable = (size < _WIDEST) & (size > _NARROWEST_SHARE * np.abs(pivot) + _NARROWEST)
    return window_between(low, high) if is_usable.all() else window


def followed(window: Window, position: Array) -> Window:
    """Centred on the position, once that nears an edge."""
    low, high = np.transpose(window)
    half = (high - low) / 2
    can_be_shown = (np.abs(position) < _FURTHEST_FOLLOWED * half).all()
    nears_an_edge = (np.abs(position - low - half) > _FREE_SHARE * half).any()
    return window_between(position - half, position + half) if can_be_shown and nears_an_edge else window
