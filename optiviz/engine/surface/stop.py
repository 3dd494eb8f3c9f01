"""When a run on a surface ends. Single runs and maps both ask here, with floats or with arrays."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.plan import Plan
from optiviz.engine.stopping import norm_limit
from optiviz.problems.surface.function import Surface
from optiviz.problems.surface.minima import is_corner_minimum
from optiviz.problems.surface.tolerance import gradient_tolerance
from optiviz.record.outcome import CONVERGED, DIVERGED, OUT_OF_STEPS, RUNNING


def tolerance_for(plan: Plan) -> Value:
    if plan.stop.gradient_below is not None:
        return plan.stop.gradient_below
    tolerance = gradient_tolerance(plan.surface, plan.start)
    return tolerance if tolerance.ndim else float(tolerance)


def centre_for(plan: Plan) -> tuple[Value, ...]:
    """The point that distance is measured from. A limit that the scenario sets is on the weights' norm."""
    return plan.start if plan.stop.diverged_above is None else (0.0,) * len(plan.start)


@dataclass(frozen=True)
class SurfaceStop:
    surface: Surface
    tolerance: Value
    limit: float
    limit_is_strict: bool  # otherwise a run may pass it on its way to a far minimum
    first_loss: Value
    first_gradient_norm: Value

    @classmethod
    def for_plan(cls, plan: Plan, first_loss: Value, first_gradient_norm: Value) -> Self:
        return cls(
            surface=plan.surface,
            tolerance=tolerance_for(plan),
            limit=norm_limit(plan.stop),
            limit_is_strict=plan.stop.diverged_above is not None,
            first_loss=first_loss,
            first_gradient_norm=first_gradient_norm,
        )

    def only(self, runs: Array) -> Self:
        """The same for some runs of a batch."""
        return replace(
            self,
            tolerance=self.tolerance[runs] if np.ndim(self.tolerance) else self.tolerance,
            first_loss=self.first_loss[runs],
            first_gradient_norm=self.first_gradient_norm[runs],
        )

    def is_in_bounds(self, loss: Value, distance: Value, gradient_norm: Value) -> Value:
        """Such a run goes on until it converges. NaN fails every comparison."""
        return (distance <= self.limit) & (abs(loss) + gradient_norm < math.inf)

    def surely_goes_on(self, loss: Value, distance: Value, gradient_norm: Value) -> Value:
        """The quick test for every step; where it fails, `code` decides."""
        return self.is_in_bounds(loss, distance, gradient_norm) & (gradient_norm >= self.tolerance)

    def code(self, loss: Value, distance: Value, gradient_norm: Value, position: Array, at_budget: bool) -> Array:
        """`position` has a row for each run. Convergence is tested before an update, so not at the budget."""
        loss, distance, gradient_norm = np.atleast_1d(loss, distance, gradient_norm)
        is_better_off = (loss <= self.first_loss) & (gradient_norm < self.first_gradient_norm)
        is_in_reach = (distance <= self.limit) | (is_better_off & (not self.limit_is_strict))
        is_sound = is_in_reach & np.isfinite(loss) & np.isfinite(distance)
        at_corner = is_sound & ~np.isfinite(gradient_norm)
        if at_corner.any():
            at_corner &= is_corner_minimum(self.surface, position)
        is_sound &= at_corner | ~np.isnan(gradient_norm)
        if at_budget:
            return np.where(is_sound, OUT_OF_STEPS, DIVERGED)
        has_arrived = at_corner | (gradient_norm < self.tolerance)
        return np.where(is_sound, np.where(has_arrived, CONVERGED, RUNNING), DIVERGED)
