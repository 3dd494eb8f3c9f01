"""A history with every figure at every step, which is what the engine records."""

from collections.abc import Collection, Sequence

import numpy as np

from optiviz.arrays import Array
from optiviz.record.history import COORDINATES, Figure, History
from optiviz.record.series import NO_SERIES, Series


class Trace(History):
    def __init__(self) -> None:
        super().__init__()
        self.columns: dict[Figure, int] = {}
        self.length = 0
        self._values = np.empty((0, 0))

    @property
    def figures(self) -> Collection[Figure]:
        return self.columns

    @property
    def last(self) -> int:
        return max(0, self.length - 1)

    @property
    def updates(self) -> int:
        return int(self["updates"][-1]) if "updates" in self else self.last

    def __getitem__(self, figure: Figure) -> Array:
        """The values so far; all NaN if this run has no such figure."""
        if figure not in self.columns:
            return np.full(self.length, np.nan)
        return self._values[self.columns[figure], : self.length]

    def series(self, figure: Figure) -> Series:
        return Series(self[figure]) if figure in self.columns else NO_SERIES

    def has_value(self, figure: Figure, cursor: int) -> bool:
        return figure in self.columns

    def value(self, figure: Figure, cursor: int) -> float:
        """Makes no series, since a frame asks this of every seed."""
        if figure not in self.columns:
            return np.nan
        return float(self._values[self.columns[figure], self.shown_at(cursor)])

    def path(self) -> Array:
        """A view, not a copy: the coordinates are neighbouring columns."""
        places = [self.columns[name] for name in COORDINATES if name in self.columns]
        first = min(places, default=0)
        return self._values[first : first + len(places), : self.length]

    def extend(self, rows: Array, columns: Sequence[Figure]) -> None:
        if not len(rows):
            return
        self.columns = self.columns or {figure: index for index, figure in enumerate(columns)}
        end = self.length + len(rows)
        if end > self._values.shape[1]:
            grown = np.empty((len(columns), max(end, 2 * self.length)))
            if self.length:
                grown[:, : self.length] = self._values[:, : self.length]
            self._values = grown
        self._values[:, self.length : end] = rows.T
        self.length = end

    def rows(self) -> Array:
        return self._values[:, : self.length].T
