"""The limit on the weights, and when a network's run ends."""

import sys

import numpy as np

from optiviz.arrays import Array
from optiviz.scenario.tables import StopTable

_USUAL_LIMIT = 1e6


def norm_limit(table: StopTable) -> float:
    if table.diverged_above is None:
        return _USUAL_LIMIT
    return table.diverged_above or sys.float_info.max


def has_blown_up(table: StopTable, loss: Array, weight_norm: Array, first_loss: Array) -> Array:
    """For each lane of a network. Unless the scenario sets a limit, large weights are fine while they fit the data."""
    is_too_large = ~(weight_norm <= norm_limit(table))
    if table.diverged_above is None:
        is_too_large &= ~(loss < first_loss)
    return is_too_large | ~np.isfinite(loss)


class Patience:
    """Early stopping for each lane. It remembers the best epoch, whose weights can then be replayed."""

    def __init__(self, epochs: int, lanes: int) -> None:
        self.epochs, self.lowest, self.best = epochs, np.full(lanes, np.inf), np.zeros(lanes, int)

    def has_run_out(self, epoch: int, val_loss: Array) -> Array:
        improved = val_loss < self.lowest
        self.lowest, self.best = np.where(improved, val_loss, self.lowest), np.where(improved, epoch, self.best)
        return epoch - self.best >= self.epochs
