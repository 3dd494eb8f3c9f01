"""How a run ended for each value of one or two settings: a map, as the data that a picture of it needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.record.endings import Endings
from optiviz.record.outcome import BROKEN, CONVERGED, RUNNING


@dataclass(frozen=True)
class MapAxis:
    name: str
    low: float
    high: float
    count: int
    is_log: bool = False

    @cached_property
    def values(self) -> Array:
        spaced = np.geomspace if self.is_log else np.linspace
        values = spaced(self.low, self.high, self.count)
        return values.round().astype(int) if self.name == "batch_size" else values

    def nearest(self, value: Value) -> Array:
        """The index of the cell that holds a value."""
        with np.errstate(all="ignore"):
            low = self._position(self.low)
            share = (self._position(value) - low) / (self._position(self.high) - low)
        return np.rint(np.nan_to_num(share).clip(0, 1) * (self.count - 1)).astype(int)

    def _position(self, value: Value) -> Array:
        return np.log(value) if self.is_log else np.asarray(value, float)


@dataclass(frozen=True, eq=False)
class OutcomeMap:
    """It may still be filling in. Cells are numbered along x first."""

    x: MapAxis
    y: MapAxis | None
    budget: int  # the most steps that a cell could take
    endings: Endings  # of the first seed
    worst_code: Array  # how each cell's first seed ended, unless another diverged or failed
    stand_ins: Array  # by y and x: the cell itself if it has been run, or else a near one that has
    stability_limit: dict[str, Array] | None = None  # points along it, by the axes' names
    best_in_theory: dict[str, float] | None = None

    def measured(self, measure: str) -> Array:
        """`measure` is "steps", "loss" or "val_loss". NaN for the cells that it does not apply to."""
        if measure == "steps":
            return np.where(self.worst_code == CONVERGED, self.endings.steps, np.nan)
        has_no_loss = np.isin(self.worst_code, (RUNNING, *BROKEN))
        return np.where(has_no_loss, np.nan, getattr(self.endings, measure))
