"""The record of one run: a few numbers for every step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.stopping import Outcome


class About(NamedTuple):
    """What a run learns of its data as it loads it."""

    description: str = ""
    largest_class_share: float | None = None


class Trace:
    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self.length = 0
        self.identity = object()  # for cache keys that must not keep the record alive
        self.outcome: Outcome | None = None
        self.about = About()
        self._values = np.empty((0, 0))

    @property
    def last(self) -> int:
        return max(0, self.length - 1)

    @property
    def updates(self) -> int:
        return int(self["updates"][-1]) if "updates" in self else self.last

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> Array:
        """The column so far; all NaN if this run has no such column."""
        return self._values[self.columns[column], : self.length] if column in self else np.full(self.length, np.nan)

    def extend(self, rows: Array, columns: Sequence[str]) -> None:
        if not len(rows):
            return
        self.columns = self.columns or {name: index for index, name in enumerate(columns)}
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

    def has_ended_by(self, cursor: int) -> bool:
        return self.outcome is not None and cursor >= self.last

    def shown_at(self, cursor: int) -> int:
        """The step whose weights the run holds at the cursor: its best, once early stopping has restored them."""
        if self.outcome and self.outcome.best is not None and cursor >= self.last:
            return self.outcome.best
        return min(cursor, self.last)

    def value(self, column: str, cursor: int) -> float:
        return float(self._values[self.columns[column], self.shown_at(cursor)]) if column in self else np.nan

    def path(self) -> Array:
        """The positions on a surface, as (coordinates, steps)."""
        first = self.columns.get("x", 0)
        return self._values[first : first + ("x" in self) + ("y" in self), : self.length]
