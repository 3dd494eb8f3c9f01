"""Filled contours."""

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette
from optiviz.text import number

BANDS = 9
_BANDS_FOR_A_LABEL = 3


def contour_levels(values: Array) -> Array:
    """Levels that part the area so that a bowl gets evenly spaced rings, whatever its sign and scale."""
    finite = np.sort(values[np.isfinite(values)].clip(-1e300, 1e300))
    places = ((np.arange(1, BANDS) / BANDS) ** 1.8 * len(finite)).astype(int)
    return np.array(sorted(set(finite[places].tolist()))) if finite.size else np.zeros(1)


def band_heights(values: Array, levels: Array) -> Array:
    return levels.searchsorted(values) / len(levels)


def draw_contours(inside: Cells, values: Array, palette: Palette) -> None:
    """`values` has two rows for each row of cells. Where the function is undefined, the ground is hatched."""
    if not inside.data.size:
        return
    heights, is_undefined = band_heights(values, contour_levels(values)), np.isnan(values)
    if palette.has_colour:
        inside.paint(np.where(is_undefined, palette.background, palette.ground(heights)))
    else:
        bands = np.ceil(heights[::2] * (BANDS - 1) / 2)
        edges = (np.diff(bands, axis=0, append=bands[-1:]) != 0) | (np.diff(bands, axis=1, append=bands[:, -1:]) != 0)
        inside.glyph[edges] = ord("·")
    inside.glyph[is_undefined[::2]], inside.fg[is_undefined[::2]] = ord("╱"), palette.bar


def draw_contour_key(line: Cells, label: str, values: Array, palette: Palette) -> None:
    """The bands from the lowest to the highest, with the value at some of the edges between them."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return
    levels = contour_levels(values)
    edges = [finite.min(), *levels, finite.max()]
    x = line.write(0, 0, f"{label} ", palette.muted)
    band_width = 2 if line.width >= 56 else 1
    bands = len(edges) - 1
    lowest = f"{number(edges[0], 2)} "
    highest = f" {number(edges[-1], 2)}"
    between = {band: f" {number(edges[band], 2)} " for band in range(_BANDS_FOR_A_LABEL, bands, _BANDS_FOR_A_LABEL)}
    if x + bands * band_width + sum(map(len, [lowest, highest, *between.values()])) > line.width:
        between = {}  # the ends matter most
    x = line.write(x, 0, lowest, palette.muted)
    for band in range(bands):
        if band in between:
            x = line.write(x, 0, between[band], palette.muted)
        start, x = x, line.write(x, 0, (" " if palette.has_colour else "·") * band_width, palette.text)
        if palette.has_colour:
            line.bg[:, start:x] = palette.ground(np.array(band / len(levels)))
    line.write(x, 0, highest, palette.muted)


def resampled(values: Array, rows: int, columns: int) -> Array:
    """Bilinear, from corner to corner."""
    for size in (rows, columns):
        place = (np.arange(size) + 0.5) / max(1, size) * (len(values) - 1)
        below, share = place.astype(int), (place % 1)[:, None]
        values = (values[below] * (1 - share) + values[below + 1] * share).T
    return values
