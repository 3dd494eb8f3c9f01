"""A history whose figures each have their own steps, which is what recordings and logs hold."""

from collections.abc import Collection

import numpy as np

from optiviz.arrays import Array
from optiviz.record.history import Figure, History, LayerFigure
from optiviz.record.series import NO_SERIES, Series

_GROWTH = 3  # room that is never written to takes no memory, and each move costs fresh pages


class GrowingArray:
    """Appending never changes what earlier views of it show."""

    def __init__(self, dtype: type) -> None:
        self._room: Array = np.empty(0, dtype)
        self.values = self._room

    def extend(self, more: Array) -> None:
        length = len(self.values)
        end = length + len(more)
        if end > len(self._room):
            self._room = np.empty(max(end, _GROWTH * length), self._room.dtype)
            self._room[:length] = self.values
        self._room[length:end] = more
        self.values = self._room[:end]


class _Points:
    def __init__(self) -> None:
        self.steps = GrowingArray(np.int64)
        self.values = GrowingArray(np.float64)


class Log(History):
    def __init__(self) -> None:
        super().__init__()
        self._points: dict[Figure, _Points] = {}
        self._last = 0
        self._layer_points = 0
        self._names: list[str] = []
        self._layers: dict[str, list[str]] = {}

    @property
    def figures(self) -> Collection[Figure]:
        return self._points.keys()

    @property
    def names(self) -> list[str]:
        return self._names

    @property
    def last(self) -> int:
        return self._last

    @property
    def layer_version(self) -> int:
        return self._layer_points

    def layers(self, name: str) -> list[str]:
        return self._layers.get(name, [])

    def series(self, figure: Figure) -> Series:
        points = self._points.get(figure)
        return Series(points.values.values, points.steps.values) if points else NO_SERIES

    def path(self) -> Array:
        """A figure that happens to be called x is no position."""
        return np.empty((0, 0))

    def extend(self, figure: Figure, steps: Array, values: Array) -> None:
        """Steps are whole numbers from 0 that never fall, here or against those before. A step may repeat."""
        if not len(steps):
            return
        points = self._points.get(figure) or self._add(figure)
        points.steps.extend(steps)
        points.values.extend(values)
        self._last = max(self._last, int(steps[-1]))
        if isinstance(figure, LayerFigure):
            self._layer_points += len(steps)

    def _add(self, figure: Figure) -> _Points:
        if isinstance(figure, LayerFigure):
            self._layers.setdefault(figure.name, []).append(figure.layer)
        else:
            self._names.append(figure)
        self._points[figure] = _Points()
        return self._points[figure]
