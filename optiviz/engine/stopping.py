"""The ways in which a run can end, and when a network's run does."""

import sys
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array
from optiviz.scenario.tables import StopTable

STATUSES = ("running", "converged", "diverged", "stopped_early", "failed", "out_of_steps")
RUNNING, CONVERGED, DIVERGED, STOPPED_EARLY, FAILED, OUT_OF_STEPS = range(len(STATUSES))
_USUAL_LIMIT = 1e6


def spoken(status: str) -> str:
    return status.replace("_", " ")


@dataclass(frozen=True)
class Outcome:
    code: int
    last: int  # the step, or on a network the epoch, at which the run ended
    best: int | None = None  # the epoch whose weights early stopping restored
    message: str = ""  # why it failed
    traceback: str = ""

    @property
    def status(self) -> str:
        return STATUSES[self.code]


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
