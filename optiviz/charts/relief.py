"""A surface seen from the side, in three dimensions."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, Value, Window
from optiviz.charts.cells import Cells
from optiviz.charts.field import band_heights, contour_levels, finite_values
from optiviz.charts.palette import Palette, blend

_COARSE = np.s_[::4, ::4]  # enough of the samples to choose scales by
_HEIGHT = 0.6  # of the highest point, where the ground is 1 across
_ROOM = 1.08  # times the surface's own extent on the screen
_LEAST_KNEE = 1e-3  # of the whole range of the loss, for a surface that is mostly flat
_TINY_LOSS = 1e-300  # these two keep a level surface from dividing by zero
_TINY_SHARE = 1e-9
_WIRES = 6  # each way, without colour
_LOWEST_STRENGTH = 0.08
_RANGE_OF_STRENGTH = 0.4
_NO_SAMPLE = -1


class Projection(NamedTuple):
    across: Array  # shares of the picture
    up: Array
    away: Array  # from the eye


class Relief:
    """Heights are squeezed by a logarithm, so that steep walls do not flatten the valley."""

    def __init__(
        self, loss: Callable[[Array, Array], Array], window: Window, turn: float, tilt: float, samples: int
    ) -> None:
        """The angles are in degrees, and `samples` counts along one side."""
        self._window = window
        self._turn = math.radians(turn)
        self._tilt = math.radians(tilt)
        self._x, self._y = np.meshgrid(*(np.linspace(low, high, samples) for low, high in window))
        self._loss = loss(self._x, self._y)
        self._levels = contour_levels(self._loss[_COARSE])
        self._fit_heights()
        self._fit_picture()

    def _fit_heights(self) -> None:
        """The squeeze sets in at a knee, which half of the surface lies below."""
        finite = finite_values(self._loss[_COARSE])
        lowest, median, highest = np.quantile(finite if finite.size else [0.0, 1.0], [0, 0.5, 1]).tolist()
        self._floor = lowest
        self._knee = max(median - lowest, _LEAST_KNEE * (highest - lowest), _TINY_LOSS)
        self._top = max(math.asinh((highest - lowest) / self._knee), _TINY_SHARE)

    def _fit_picture(self) -> None:
        across, up, _ = self._rotated(self._x[_COARSE], self._y[_COARSE], self._loss[_COARSE])
        is_finite = np.isfinite(across) & np.isfinite(up)
        self._across = _Span.around(across[is_finite])
        self._up = _Span.around(up[is_finite])

    def _rotated(self, x: Value, y: Value, loss: Value) -> Projection:
        (left, right), (near, far) = self._window
        with np.errstate(all="ignore"):
            east = (np.asarray(x) - left) / (right - left) - 0.5
            north = (np.asarray(y) - near) / (far - near) - 0.5
            height = np.arcsinh((loss - self._floor) / self._knee) / self._top
            across = east * math.cos(self._turn) - north * math.sin(self._turn)
            away = east * math.sin(self._turn) + north * math.cos(self._turn)
            up = away * math.sin(self._tilt) + _HEIGHT * height * math.cos(self._tilt)
        return Projection(across, up, away)

    def project(self, x: Value, y: Value, loss: Value) -> Projection:
        across, up, away = self._rotated(x, y, loss)
        with np.errstate(all="ignore"):
            return Projection(self._across.share(across), self._up.share(up), away)

    def draw(self, inside: Cells, palette: Palette) -> None:
        if not inside.data.size:
            return
        samples = self.project(self._x, self._y, self._loss)
        is_seen = (samples.across >= 0) & (samples.across < 1) & (samples.up > 0) & (samples.up <= 1)
        if palette.has_colour:
            self._shade(inside, samples, is_seen, palette)
        else:
            _stipple(inside, samples, is_seen)

    def _shade(self, inside: Cells, samples: Projection, is_seen: Array, palette: Palette) -> None:
        far_to_near = np.flatnonzero(is_seen)[np.argsort(-samples.away[is_seen].astype(np.float32))]
        rows = ((1 - samples.up.flat[far_to_near]) * 2 * inside.height).astype(int)
        columns = (samples.across.flat[far_to_near] * inside.width).astype(int)
        nearest = np.full((2 * inside.height, inside.width), _NO_SAMPLE)
        nearest[rows, columns] = far_to_near

        is_filled = nearest != _NO_SAMPLE
        is_hole = ~is_filled[1:-1] & is_filled[:-2] & is_filled[2:]
        nearest[1:-1][is_hole] = nearest[2:][is_hole]

        heights = band_heights(self._loss.flat[nearest], self._levels)
        colours = blend(palette.bar, palette.accent, _LOWEST_STRENGTH + _RANGE_OF_STRENGTH * heights)
        inside.paint(np.where(nearest == _NO_SAMPLE, palette.background, colours))


def _stipple(inside: Cells, samples: Projection, is_seen: Array) -> None:
    """Without colour, the samples along a few rows and columns show the shape."""
    is_wire = np.arange(len(is_seen)) % (len(is_seen) // _WIRES) == 0
    shown = is_seen & (is_wire[:, None] | is_wire)
    rows = ((1 - samples.up[shown]) * inside.height).astype(int)
    columns = (samples.across[shown] * inside.width).astype(int)
    inside.glyph[rows, columns] = ord("·")


class _Span(NamedTuple):
    middle: float
    extent: float

    @classmethod
    def around(cls, values: Array) -> "_Span":
        if not values.size:
            return cls(0, 1)
        return cls((values.max() + values.min()) / 2, _ROOM * np.ptp(values) + _TINY_SHARE)

    def share(self, values: Array) -> Array:
        return (values - self.middle) / self.extent + 0.5
