"""A finished run on a surface, in the terms that its verdict is judged in."""

from functools import cached_property

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.problems.surface.function import with_penalty
from optiviz.problems.surface.newton import newton_step
from optiviz.record.trace import Trace

ROUNDING_DIGITS = 8  # a difference of no more last digits than this may be rounding
_STEPS_IN_A_BLOCK = 8192  # beyond this a formula's intermediate arrays leave the processor's cache


class Descent:
    """Heights are compared only with heights and lengths with lengths, so no scale, constant or origin matters."""

    def __init__(self, plan: Plan, trace: Trace) -> None:
        self.plan = plan
        self.trace = trace
        self.phase = plan.run.phase_after(max(0, trace.last - 1))
        self.surface = with_penalty(plan.surface.without_constant, self.phase.l2)
        self.path = trace.path()
        self.start = np.array(plan.start)
        self.end = self.path[:, -1]

    def heights_from(self, step: int) -> Array:
        path = self.path[:, step:]
        heights = np.empty(self.trace.length - step)
        for first in range(0, len(heights), _STEPS_IN_A_BLOCK):
            block = slice(first, first + _STEPS_IN_A_BLOCK)
            heights[block] = self.surface.loss(*path[:, block])
        return heights

    def last_heights(self, count: int) -> Array:
        return self.surface.loss(*self.path[:, -count:])

    @cached_property
    def first_height(self) -> float:
        return float(self.surface.loss(*self.start))

    @cached_property
    def last_height(self) -> float:
        return float(self.surface.loss(*self.end))

    @cached_property
    def height_rounding(self) -> float:
        """A difference from the last height that is no larger than this may be rounding."""
        return ROUNDING_DIGITS * float(np.spacing(abs(self.last_height)))

    @cached_property
    def height_change(self) -> float:
        return abs(self.first_height - self.last_height)

    @cached_property
    def last_gradient(self) -> Array:
        return self.surface.gradient(*self.end)

    @cached_property
    def last_curvatures(self) -> Array:
        """From the lowest to the highest."""
        return self.surface.curvatures(*self.end)

    @cached_property
    def displacement(self) -> float:
        return float(np.linalg.norm(self.end - self.start))

    @cached_property
    def last_digit(self) -> float:
        """The smallest move that the coordinates can make at the end."""
        return float(np.spacing(np.abs(self.end).max()))

    @cached_property
    def distance_left(self) -> float:
        """To the nearest point with no slope, if the surface were as it is at the end all the way there."""
        return float(np.linalg.norm(newton_step(self.surface, self.end[None])))
