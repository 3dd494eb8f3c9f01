"""The rates of a range test, and the sign that its loss has broken. The reader of a recording uses this too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median

LOWEST_RATE = 1e-7
HIGHEST_RATE = 100.0
USUAL_STEPS = 200
FEWEST_STEPS = 20
MOST_STEPS = 10_000

_CALM_SHARE = 0.15  # of the sweep, where the rate is too low to matter, so that the loss shows only its noise
_FEWEST_CALM = 6
_VARIANCE_OF_A_BEND = 6  # as a multiple of the loss's
_WINDOW_SHARE = 0.025
_LONGEST_REACH = 25  # to each side of the window's middle
_SHARE_OF_THE_FALL = 0.5
_TIMES_THE_NOISE = 4
_SHARE_OF_THE_START = 0.05


def rate_at(step: int, steps: int) -> float:
    """Steps count from 1."""
    return LOWEST_RATE * (HIGHEST_RATE / LOWEST_RATE) ** ((step - 1) / (steps - 1))


def calm_length(steps: int) -> int:
    return max(_FEWEST_CALM, round(_CALM_SHARE * steps))


def noise_in(calm: Sequence[float]) -> float:
    """Its standard deviation, from second differences, which leave out any steady fall."""
    bends = [before - 2 * loss + after for before, loss, after in zip(calm, calm[1:], calm[2:])]
    return math.hypot(*bends) / math.sqrt(_VARIANCE_OF_A_BEND * len(bends))


class BreakWatch:
    """The loss has broken once it has given back half of its fall, and more than noise could explain."""

    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._window = 2 * min(_LONGEST_REACH, round(_WINDOW_SHARE * steps / 2)) + 1
        self._losses: list[float] = []
        self._lowest = math.inf
        self._start: float | None = None
        self._noise = 0.0

    def has_broken_with(self, loss: float) -> bool:
        if not math.isfinite(loss):
            return True
        self._losses.append(loss)
        if len(self._losses) <= calm_length(self._steps):
            return False
        if self._start is None:
            self._start = median(self._losses[:-1])
            self._noise = noise_in(self._losses[:-1])
        start = self._start
        level = median(self._losses[-self._window :])
        self._lowest = min(self._lowest, level, start)
        fall = start - self._lowest
        allowed = max(_SHARE_OF_THE_FALL * fall, _TIMES_THE_NOISE * self._noise, _SHARE_OF_THE_START * abs(start))
        return level - self._lowest > allowed
