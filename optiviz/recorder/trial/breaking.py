"""The rates of a range test, and the sign that its loss has broken. The reader of a recording uses this too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median, pstdev

LOWEST_RATE = 1e-7
HIGHEST_RATE = 100.0
USUAL_STEPS = 200
FEWEST_STEPS = 20

_CALM_SHARE = 0.15  # of the sweep, where the rate is too low to matter, so that the loss shows only its noise
_WINDOW_SHARE = 0.025
_SHARE_OF_THE_FALL = 0.5
_TIMES_THE_NOISE = 4
_SHARE_OF_THE_START = 0.05


def rate_at(step: int, steps: int) -> float:
    """Steps count from 1."""
    return LOWEST_RATE * (HIGHEST_RATE / LOWEST_RATE) ** ((step - 1) / (steps - 1))


def calm_part(losses: Sequence[float], steps: int) -> Sequence[float]:
    return losses[: round(_CALM_SHARE * steps)]


class BreakWatch:
    """The loss has broken once it has given back half of its fall, and more than noise could explain."""

    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._window = 2 * round(_WINDOW_SHARE * steps / 2) + 1
        self._losses: list[float] = []
        self._lowest = math.inf

    def has_broken_with(self, loss: float) -> bool:
        if not math.isfinite(loss):
            return True
        self._losses.append(loss)
        calm = calm_part(self._losses, self._steps)
        if len(calm) == len(self._losses):
            return False
        start = median(calm)
        level = median(self._losses[-self._window :])
        self._lowest = min(self._lowest, level, start)
        fall = start - self._lowest
        allowed = max(_SHARE_OF_THE_FALL * fall, _TIMES_THE_NOISE * pstdev(calm), _SHARE_OF_THE_START * abs(start))
        return level - self._lowest > allowed
