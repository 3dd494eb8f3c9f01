"""When a run ends, and how. Single runs and maps both ask here, with floats or with arrays."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.scenario.tables import StopTable

STATUSES = ("running", "converged", "diverged", "stopped_early", "failed", "out_of_steps")
RUNNING, CONVERGED, DIVERGED, STOPPED_EARLY, FAILED, OUT_OF_STEPS = range(len(STATUSES))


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


class Stop:
    def __init__(self, table: StopTable) -> None:
        self.tolerance = table.gradient_below
        self.limit = table.diverged_above or sys.float_info.max

    def goes_on(self, loss: Value, weight_norm: Value, gradient_norm: Value) -> Value:
        """NaN fails every comparison, so it stops a run too."""
        return (weight_norm <= self.limit) & (gradient_norm >= self.tolerance) & (abs(loss) < math.inf)

    def code(self, loss: Value, weight_norm: Value, gradient_norm: Value, at_budget: bool) -> Array:
        """Convergence is tested before an update, so it is not tested once the budget is spent."""
        is_sound = self.goes_on(loss, weight_norm, np.maximum(gradient_norm, self.tolerance))
        otherwise = OUT_OF_STEPS if at_budget else np.where(gradient_norm < self.tolerance, CONVERGED, RUNNING)
        return np.where(is_sound, otherwise, DIVERGED)


class Patience:
    """Early stopping for each lane. It remembers the best epoch, whose weights can then be replayed."""

    def __init__(self, epochs: int, lanes: int) -> None:
        self.epochs, self.lowest, self.best = epochs, np.full(lanes, np.inf), np.zeros(lanes, int)

    def has_run_out(self, epoch: int, val_loss: Array) -> Array:
        improved = val_loss < self.lowest
        self.lowest, self.best = np.where(improved, val_loss, self.lowest), np.where(improved, epoch, self.best)
        return epoch - self.best >= self.epochs
