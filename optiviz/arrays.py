"""Type names for NumPy values, windows over them, and small things that NumPy lacks."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# One number, or an array of them with one for each run in a batch.
Value = Any
Window = tuple[tuple[float, float], ...]  # the lowest and highest value of each coordinate


def window_between(low: Array, high: Array) -> Window:
    return tuple(zip(low.tolist(), high.tolist()))


def contains(window: Window, position: Iterable[float]) -> bool:
    return all(low <= coordinate <= high for (low, high), coordinate in zip(window, position))


def squared_lengths(rows: Array) -> Array:
    """Along the last axis, as one BLAS product for each row."""
    return (rows[..., None, :] @ rows[..., None])[..., 0, 0]


def transposed(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def indices_by_key(keys: Array) -> list[Array]:
    """For each distinct key, where it stands."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    groups = np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)
    return groups if len(keys) else []
