"""Filled contours."""

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.cells import Cells
from optiviz.charts.palette import Palette
from optiviz.text import number

BANDS = 9
_BANDS_FOR_A_LINE = 2  # without colour, only some of the edges are dotted in
_BANDS_FOR_A_LABEL = 3
_AREA_POWER = 1.8  # the area inside a ring grows as the square of its size, or a little less where the frame cuts it
_HUGE = 1e300
_LEAST_WIDTH_FOR_WIDE_BANDS = 56


def finite_values(values: Array) -> Array:
    """Flat, and small enough to subtract."""
    return values[np.isfinite(values)].clip(-_HUGE, _HUGE)


def contour_levels(values: Array) -> Array:
    """Levels that part the area so that a bowl gets evenly spaced rings, whatever its sign and scale."""
    finite = np.sort(finite_values(values))
    if not finite.size:
        return np.zeros(1)
    shares_of_area = (np.arange(1, BANDS) / BANDS) ** _AREA_POWER
    levels = finite[(shares_of_area * len(finite)).astype(int)]
    return np.array(sorted(set(levels.tolist())))


def band_heights(values: Array, levels: Array) -> Array:
    return levels.searchsorted(values) / len(levels)


def draw_contours(inside: Cells, values: Array, palette: Palette) -> None:
    """`values` has two rows for each row of cells. Where the function is undefined, the ground is hatched."""
    if not inside.data.size:
        return
    heights = band_heights(values, contour_levels(values))
    is_undefined = np.isnan(values)
    if palette.has_colour:
        inside.paint(np.where(is_undefined, palette.background, palette.ground(heights)))
    else:
        bands = np.ceil(heights[::2] * (BANDS - 1) / _BANDS_FOR_A_LINE)
        differs_below = np.diff(bands, axis=0, append=bands[-1:]) != 0
        differs_beside = np.diff(bands, axis=1, append=bands[:, -1:]) != 0
        inside.glyph[differs_below | differs_beside] = ord("·")
    inside.glyph[is_undefined[::2]] = ord("╱")
    inside.fg[is_undefined[::2]] = palette.bar


def draw_contour_key(line: Cells, label: str, values: Array, palette: Palette) -> None:
    """The bands from the lowest to the highest, with the value at some of the edges between them."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return
    levels = contour_levels(values)
    edges = [finite.min(), *levels, finite.max()]
    x = line.write(0, 0, f"{label} ", palette.muted)
    band_width = 2 if line.width >= _LEAST_WIDTH_FOR_WIDE_BANDS else 1
    swatch = (" " if palette.has_colour else "·") * band_width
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
        if palette.has_colour:
            line.bg[:, x : x + band_width] = palette.ground(np.array(band / len(levels)))
        x = line.write(x, 0, swatch, palette.text)
    line.write(x, 0, highest, palette.muted)


def resampled(values: Array, rows: int, columns: int) -> Array:
    """Bilinear, from corner to corner."""
    return _with_rows(_with_rows(values, rows).T, columns).T


def _with_rows(values: Array, rows: int) -> Array:
    place = (np.arange(rows) + 0.5) / max(1, rows) * (len(values) - 1)
    below = place.astype(int)
    share = (place % 1)[:, None]
    return values[below] * (1 - share) + values[below + 1] * share
