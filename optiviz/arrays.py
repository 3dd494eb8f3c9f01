"""Type names for NumPy values."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# One number, or an array of them with one for each run in a batch.
Value = Any
