"""Frames, ticks and tick labels, drawn by plotext.

Its native kernel aborts the process on NaN or on points far outside the axes. So it is given only
positions between 0 and 1, and labels of our own.
"""

from functools import lru_cache

import numpy as np
import plotext

from optiviz.arrays import Array

Ticks = tuple[tuple[float, str], ...]  # a position from 0 to 1, and its label


@lru_cache(maxsize=256)
def frame_glyphs(width: int, height: int, x_ticks: Ticks, y_ticks: Ticks) -> Array:
    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.plot_size(width, height)
    for axis, ticks in (("x", x_ticks), ("y", y_ticks)):
        ruler = figure.ruler(axis).lim(0, 1).alignment(lim="edge")
        ruler.ticks([min(max(position, 0.0), 1.0) for position, _ in ticks], [label for _, label in ticks])
    lines = figure.build().string(colorless=True).split("\n")[:height]
    return np.frombuffer("".join(line.ljust(width) for line in lines).encode("utf-32-le"), "<u4").reshape(height, width)
