"""Type names for NumPy values, and what NumPy 1 lacks."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# One number, or an array of them with one for each run in a batch.
Value = Any
Window = tuple[tuple[float, float], ...]  # the lowest and highest value of each coordinate


def squared_lengths(rows: Array) -> Array:
    """Along the last axis, as one BLAS product for each row."""
    return (rows[..., None, :] @ rows[..., None])[..., 0, 0]


def transposed(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)
