"""The backdrop of the paths, and where a position lands on it."""

from abc import ABC, abstractmethod

import numpy as np
from textual.geometry import Size

from optiviz.arrays import Array, Window
from optiviz.charts.axes import Axes, boxed
from optiviz.charts.cells import Cells
from optiviz.charts.field import draw_contours
from optiviz.charts.palette import Palette
from optiviz.charts.relief import Relief
from optiviz.charts.scales import Scale, fitted
from optiviz.player.view import Angles
from optiviz.record.terrain import Terrain

_SAMPLES_IN_A_COLUMN = 4  # of a function of one variable
_MARGIN = 0.07  # above and below its curve
_MOST_RELIEF_SAMPLES = 280  # along each side
_LEAST_RELIEF_SAMPLES = 40


class Scene(ABC):
    base: Cells

    @abstractmethod
    def inside(self, cells: Cells) -> Cells: ...

    @abstractmethod
    def shares(self, positions: Array, losses: Array) -> tuple[Array, Array]:
        """Across and up the inside, for positions as (coordinates, points)."""


class FlatScene(Scene):
    axes: Axes

    def inside(self, cells: Cells) -> Cells:
        return self.axes.inside(cells)


class ContourScene(FlatScene):
    def __init__(self, size: Size, terrain: Terrain, window: Window, palette: Palette) -> None:
        x_range, y_range = window
        self.axes = Axes(*size, Scale(*x_range), Scale(*y_range), palette)
        self.base = self.axes.base
        draw_contours(self.inside(self.base), terrain.loss(*self.axes.grid()), palette)
        self.axes.name(self.base, terrain.names)

    def shares(self, positions: Array, losses: Array) -> tuple[Array, Array]:
        x, y = positions
        return self.axes.x.share(x), self.axes.y.share(y)


class CurveScene(FlatScene):
    """For a function of one variable."""

    def __init__(self, size: Size, terrain: Terrain, window: Window, palette: Palette) -> None:
        (x_range,) = window
        x = np.linspace(*x_range, _SAMPLES_IN_A_COLUMN * size.width)
        losses = terrain.loss(x)
        self.axes = Axes(*size, Scale(*x_range), fitted([losses], margin=_MARGIN), palette)
        self.base = self.axes.base
        inside = self.inside(self.base)
        across, up = self.axes.grid()
        inside.bg[up[::2] <= terrain.loss(across)] = palette.bar
        self.axes.line(inside, x, losses, palette.muted)
        self.axes.name(self.base, terrain.names)

    def shares(self, positions: Array, losses: Array) -> tuple[Array, Array]:
        (x,) = positions
        return self.axes.x.share(x), self.axes.y.share(losses)


class ReliefScene(Scene):
    def __init__(self, size: Size, terrain: Terrain, window: Window, angles: Angles, palette: Palette) -> None:
        self.base, inside = boxed(*size, "", palette)
        pixels = max(size.width, 2 * size.height)
        samples = min(_MOST_RELIEF_SAMPLES, _LEAST_RELIEF_SAMPLES + 2 * pixels)
        self._relief = Relief(terrain.loss, window, angles.turn, angles.tilt, samples)
        self._relief.draw(inside, palette)

    def inside(self, cells: Cells) -> Cells:
        return cells.part(1, 1, self.base.width - 2, self.base.height - 2)

    def shares(self, positions: Array, losses: Array) -> tuple[Array, Array]:
        x, y = positions
        across, up, _ = self._relief.project(x, y, losses)
        return across, up


def scene_for(size: Size, terrain: Terrain, window: Window, angles: Angles | None, palette: Palette) -> Scene:
    if len(window) == 1:
        return CurveScene(size, terrain, window, palette)
    if angles:
        return ReliefScene(size, terrain, window, angles, palette)
    return ContourScene(size, terrain, window, palette)
