"""The function that runs descend, as far as a picture needs it."""

from collections.abc import Callable
from typing import NamedTuple

from optiviz.arrays import Array, Window


class Terrain(NamedTuple):
    formula: str
    names: tuple[str, ...]  # of its one or two variables
    loss: Callable[..., Array]  # takes an array for each variable
    start: tuple[float, ...]
    view: Window
    minima: Array  # (minima, coordinates), in and around the view
    is_lowest: Array  # for each of them
