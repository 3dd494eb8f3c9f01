"""One run's points as they were logged: under their own names, in their own order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.limits import check_limit
from optiviz.record.log import GrowingArray


class Points(NamedTuple):
    places: Array  # rising through the log, so that different figures' points can be put in order
    steps: Array
    values: Array

    def at(self, index: Array | slice) -> "Points":
        return Points(self.places[index], self.steps[index], self.values[index])


class _GrowingPoints:
    def __init__(self) -> None:
        self._places = GrowingArray(np.int64)
        self._steps = GrowingArray(np.int64)
        self._values = GrowingArray(np.float64)

    def extend(self, more: Points) -> Points:
        """Returns all of them."""
        self._places.extend(more.places)
        self._steps.extend(more.steps)
        self._values.extend(more.values)
        return Points(self._places.values, self._steps.values, self._values.values)


class Track:
    def __init__(self, beginnings: Sequence[int] = ()) -> None:
        self.figures: dict[str, Points] = {}
        self.point_count = 0
        self.beginnings = beginnings  # its reader's, which may grow
        self._growing: dict[str, _GrowingPoints] = {}

    def add(self, name: str, points: Points) -> None:
        if not len(points.steps):
            return
        if name not in self._growing:
            check_limit("figures in a recording or a log", len(self._growing) + 1)
            self._growing[name] = _GrowingPoints()
        self.figures[name] = self._growing[name].extend(points)
        self.point_count += len(points.steps)
