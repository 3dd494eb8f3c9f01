"""Rows of figures against the step, as bands of colour on a log scale."""

import numpy as np

from optiviz.arrays import Array
from optiviz.charts.cells import SPACE, Cells
from optiviz.charts.palette import Palette
from optiviz.charts.scales import Scale, fitted
from optiviz.record.series import Series
from optiviz.text import number

_SHADES = np.array([ord(glyph) for glyph in ".░▒▓█"])  # without colour
_NOT_FINITE = ord("╱")
_ZERO = ord("·")
_OUTLYING_SHARE = 0.02  # of the cells lie below the scale, so that one dead layer does not wash out the rest
_FUTURE_STRENGTH = 0.3
_KEY_WIDTH = 8
_KEY_DIGITS = 2


def peaks(series: Series, edges: Array) -> Array:
    """Between each two edges the highest value or, where there is none, the one that still holds."""
    found = series.at(edges[1:])
    bounds = series.place_of(edges) + 1
    has_values = np.diff(bounds) > 0
    if has_values.any():
        found[has_values] = np.fmax.reduceat(series.values[: bounds[-1]], bounds[:-1][has_values])
    return found


def against_their_medians(values: Array) -> Array:
    rows = []
    for row in values:
        usable = row[np.isfinite(row) & (row > 0)]
        rows.append(row / np.median(usable) if len(usable) else row)
    return np.array(rows)


def _paint(cells: Cells, shares: Array, palette: Palette) -> None:
    if palette.has_colour:
        cells.bg[:] = palette.heat(shares)
    else:
        cells.glyph[:] = _SHADES[np.rint(np.nan_to_num(shares).clip(0, 1) * (len(_SHADES) - 1)).astype(int)]


class HeatMap:
    def __init__(self, values: Array, thickness: int, palette: Palette, scale: Scale | None = None) -> None:
        """`values` has a column for each column of cells. NaN is for no value, and infinity for one not finite."""
        self._palette = palette
        usable = values[np.isfinite(values) & (values > 0)]
        ends = np.quantile(usable, [_OUTLYING_SHARE, 1]) if len(usable) else usable
        self.scale: Scale = scale or fitted([ends], is_log=True, margin=0)
        self.has_values = len(usable) > 0
        values = np.repeat(values, thickness, axis=0)
        self._past = Cells.blank(values.shape[1], len(values), palette)
        _paint(self._past, self.scale.share(values), palette)
        for is_special, glyph, colour in (
            (np.isnan(values), SPACE, palette.text),
            (values == 0, _ZERO, palette.muted),
            (np.isinf(values), _NOT_FINITE, palette.bad),
        ):
            self._past.glyph[is_special] = glyph
            self._past.fg[is_special] = colour
            self._past.bg[is_special] = palette.background
        self._future = Cells.blank(self._past.width, self._past.height, palette)
        if palette.has_colour:
            self._future.glyph[:] = self._past.glyph
            self._future.fg[:] = palette.faded(self._past.fg, _FUTURE_STRENGTH)
            self._future.bg[:] = palette.faded(self._past.bg, _FUTURE_STRENGTH)

    def draw(self, cells: Cells, columns_reached: int) -> None:
        cells.paste(self._future)
        cells.paste(self._past.part(0, 0, columns_reached, self._past.height))

    def draw_key(self, cells: Cells, end: int, row: int, unit: str = "") -> int:
        """Up to column `end`, if it fits. Returns the column where it begins."""
        low = f" ≤{number(self.scale.low, _KEY_DIGITS)}{unit} "
        high = f" {number(self.scale.high, _KEY_DIGITS)}{unit} "
        if not self.has_values or len(low) + _KEY_WIDTH + len(high) >= end:
            return end
        left = cells.write_right(end, row, high, self._palette.muted) - _KEY_WIDTH
        cells.write(left, row, " " * _KEY_WIDTH, self._palette.text)
        _paint(cells.part(left, row, _KEY_WIDTH, 1), np.linspace(0, 1, _KEY_WIDTH)[None], self._palette)
        return cells.write_right(left, row, low, self._palette.muted)
