"""A surface seen from the side, in three dimensions."""

import math

import numpy as np

from optiviz.arrays import Array, Value, Window
from optiviz.charts.cells import Cells
from optiviz.charts.field import band_heights, contour_levels
from optiviz.charts.palette import Palette, blend
from optiviz.problems.surface.function import Surface


class Relief:
    """Heights are squeezed by a logarithm, so that steep walls do not flatten the valley."""

    def __init__(self, surface: Surface, window: Window, turn: float, tilt: float, samples: int) -> None:
        self.window, self.turn, self.tilt = window, math.radians(turn), math.radians(tilt)
        self.x, self.y = np.meshgrid(*(np.linspace(*span, samples) for span in window))
        self.loss = surface.loss(self.x, self.y)
        coarse = self.loss[::4, ::4]
        finite = coarse[np.isfinite(coarse)].clip(-1e300, 1e300)
        self.floor, typical, top = map(float, np.quantile(finite if finite.size else [0.0, 1.0], [0, 0.5, 1]))
        self.knee = max(typical - self.floor, 1e-3 * (top - self.floor), 1e-300)
        self.top = max(math.asinh((top - self.floor) / self.knee), 1e-9)
        self.levels = contour_levels(coarse)
        self._middle, self._extent = np.zeros(2), np.ones(2)
        seen = np.array(self.project(self.x[::4, ::4], self.y[::4, ::4], coarse)[:2]).reshape(2, -1)
        if (seen := seen[:, np.isfinite(seen).all(axis=0)]).size:
            self._middle, self._extent = (
                (seen.max(axis=1) + seen.min(axis=1)) / 2 - 0.5,
                1.08 * np.ptp(seen, axis=1) + 1e-9,
            )

    def _height(self, loss: Value) -> Array:
        return np.arcsinh((loss - self.floor) / self.knee) / self.top

    def project(self, x: Value, y: Value, loss: Value) -> tuple[Array, Array, Array]:
        """Shares across and up the screen, and the distance from the eye."""
        with np.errstate(all="ignore"):
            u, v = ((np.asarray(value) - low) / (high - low) - 0.5 for value, (low, high) in zip((x, y), self.window))
            cos, sin = math.cos(self.turn), math.sin(self.turn)
            across, away = u * cos - v * sin, u * sin + v * cos
            up = away * math.sin(self.tilt) + 0.6 * self._height(loss) * math.cos(self.tilt)
            return (
                (across - self._middle[0]) / self._extent[0] + 0.5,
                (up - self._middle[1]) / self._extent[1] + 0.5,
                away,
            )

    def draw(self, inside: Cells, palette: Palette) -> None:
        if not inside.data.size:
            return
        across, up, away = self.project(self.x, self.y, self.loss)
        seen = (across >= 0) & (across < 1) & (up > 0) & (up <= 1)
        if not palette.has_colour:
            seen[np.ix_(*[np.arange(len(seen)) % (len(seen) // 6) > 0] * 2)] = False  # a wire frame
            inside.glyph[((1 - up[seen]) * inside.height).astype(int), (across[seen] * inside.width).astype(int)] = ord(
                "·"
            )
            return
        order = np.flatnonzero(seen)[np.argsort(-away[seen].astype(np.float32))]
        nearest = np.full((2 * inside.height, inside.width), -1)
        nearest[
            ((1 - up.flat[order]) * 2 * inside.height).astype(int), (across.flat[order] * inside.width).astype(int)
        ] = order
        gaps = (nearest[1:-1] < 0) & (nearest[:-2] >= 0) & (nearest[2:] >= 0)
        nearest[1:-1][gaps] = nearest[2:][gaps]
        colours = blend(
            palette.bar, palette.accent, 0.08 + 0.4 * band_heights(self.loss.flat[nearest.clip(0)], self.levels)
        )
        inside.paint(np.where(nearest >= 0, colours, palette.background))
