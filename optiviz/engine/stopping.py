"""The limit on the weights, and when a network's run ends."""

import sys
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.record.outcome import DIVERGED, OUT_OF_STEPS, RUNNING, STOPPED_EARLY, Outcome
from optiviz.scenario.tables import StopTable

_USUAL_LIMIT = 1e6


class Limit(NamedTuple):
    norm: float
    is_strict: bool  # otherwise a run may pass it while it does better than at its start


def norm_limit(table: StopTable) -> float:
    if table.diverged_above is None:
        return _USUAL_LIMIT
    return table.diverged_above or sys.float_info.max


def limit_for(table: StopTable) -> Limit:
    return Limit(norm_limit(table), is_strict=table.diverged_above is not None)


class Patience:
    """Early stopping for each lane. It remembers the best epoch, whose weights can then be replayed."""

    def __init__(self, epochs: int, lanes: int) -> None:
        self.epochs = epochs
        self.lowest = np.full(lanes, np.inf)
        self.best = np.zeros(lanes, int)

    def has_run_out(self, epoch: int, val_loss: Array) -> Array:
        improved = val_loss < self.lowest
        self.lowest = np.where(improved, val_loss, self.lowest)
        self.best = np.where(improved, epoch, self.best)
        return epoch - self.best >= self.epochs


class EpochStop:
    """Judges a network after each epoch, from epoch 0 on. Every array has a value for each lane."""

    def __init__(self, limit: Limit, budget: int) -> None:
        self.limit = limit
        self.budget = budget

    def _has_blown_up(self, loss: Array, weight_norm: Array) -> Array:
        is_in_reach = weight_norm <= self.limit.norm
        if not self.limit.is_strict:
            is_in_reach |= loss < self._first_loss
        return ~(is_in_reach & np.isfinite(loss))

    def ended(
        self, epoch: int, loss: Array, val_loss: Array, weight_norm: Array, patience: Patience | None
    ) -> dict[int, Outcome]:
        """The outcome of each lane that should not go on."""
        if epoch == 0:
            self._first_loss: Array = loss.copy()
        blown_up = self._has_blown_up(loss, weight_norm)
        at_budget = epoch == self.budget
        if not (patience or at_budget or blown_up.any()):
            return {}
        codes = np.full(len(loss), OUT_OF_STEPS if at_budget else RUNNING)
        if patience:
            codes[patience.has_run_out(epoch, val_loss)] = STOPPED_EARLY
        codes[blown_up] = DIVERGED
        outcomes = {}
        for lane in np.flatnonzero(codes != RUNNING).tolist():
            best = int(patience.best[lane]) if patience and not blown_up[lane] else None
            outcomes[lane] = Outcome(int(codes[lane]), epoch, best)
        return outcomes
