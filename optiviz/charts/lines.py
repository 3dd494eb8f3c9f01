"""Short lines that are always shown whole: a function's curve, a limit, a guide, an arrow."""

from functools import lru_cache

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.plotter import draw_lines
from optiviz.charts.segments import clipped, in_dots
from optiviz.charts.thinning import RepeatFilter


def line_picture(across: Array, up: Array, width: int, height: int) -> Array:
    """The braille patterns of the line through points that are given as shares of the picture."""
    return picture_of_packed(np.array([across, up], float).tobytes(), width, height)


@lru_cache(maxsize=64)
def picture_of_packed(points: bytes, width: int, height: int) -> Array:
    """Takes the points as bytes, so that the cache can compare them."""
    picture = np.zeros((height, width), np.uint8)
    if not picture.size:
        return picture
    across, up = np.frombuffer(points).reshape(2, -1)
    segments = RepeatFilter(width, height).kept(in_dots(clipped(across, up), width, height))
    if len(segments):
        (patch,) = draw_lines([segments])
        picture[patch.place] = patch.patterns
    return picture
