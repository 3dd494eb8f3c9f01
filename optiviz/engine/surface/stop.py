"""When a run on a surface ends. Single runs and maps both ask here, with floats or with arrays."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.plan import Plan
from optiviz.engine.stopping import limit_for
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
    origin = (0.0,) * len(plan.start)
    return plan.start if plan.stop.diverged_above is None else origin


@dataclass(frozen=True)
class SurfaceStop:
    is_corner_minimum: Callable[[Array], Array]
    tolerance: Value
    limit: float
    limit_is_strict: bool  # otherwise a run may pass it on its way to a far minimum
    first_loss: Value
    first_gradient_norm: Value

    def is_in_bounds(self, loss: Value, distance: Value, gradient_norm: Value) -> Value:
        """Such a run goes on until it converges. NaN fails every comparison."""
        return (distance <= self.limit) & (abs(loss) + gradient_norm < math.inf)

    def surely_goes_on(self, loss: Value, distance: Value, gradient_norm: Value) -> Value:
        """The quick test for every step; where it fails, `codes` decides."""
        return self.is_in_bounds(loss, distance, gradient_norm) & (gradient_norm >= self.tolerance)

    def codes(self, loss: Array, distance: Array, gradient_norm: Array, position: Array, at_budget: bool) -> Array:
        """`position` has a row for each run. Convergence is tested before an update, so not at the budget."""
        is_in_reach = distance <= self.limit
        if not self.limit_is_strict:
            is_in_reach |= (loss <= self.first_loss) & (gradient_norm < self.first_gradient_norm)
        is_sound = is_in_reach & np.isfinite(loss) & np.isfinite(distance)
        at_corner = is_sound & ~np.isfinite(gradient_norm)
        if at_corner.any():
            at_corner &= self.is_corner_minimum(position)
        is_sound &= at_corner | ~np.isnan(gradient_norm)
        if at_budget:
            return np.where(is_sound, OUT_OF_STEPS, DIVERGED)
        has_arrived = at_corner | (gradient_norm < self.tolerance)
        return np.where(is_sound, np.where(has_arrived, CONVERGED, RUNNING), DIVERGED)

    def code(
        self, loss: float, distance: float, gradient_norm: float, position: Sequence[float], done: int, budget: int
    ) -> int:
        """For a single run. Its distance is tested only after an update."""
        if done == 0:
            distance = 0.0
        at_budget = done == budget
        if not at_budget and self.surely_goes_on(loss, distance, gradient_norm):
            return RUNNING
        losses, distances, gradient_norms = np.atleast_1d(loss, distance, gradient_norm)
        return self.codes(losses, distances, gradient_norms, np.array([position]), at_budget).item()


def stop_for(plan: Plan, first_loss: Value, first_gradient_norm: Value) -> SurfaceStop:
    limit = limit_for(plan.stop)
    return SurfaceStop(
        is_corner_minimum=partial(is_corner_minimum, plan.surface),
        tolerance=tolerance_for(plan),
        limit=limit.norm,
        limit_is_strict=limit.is_strict,
        first_loss=first_loss,
        first_gradient_norm=first_gradient_norm,
    )


def for_some_runs(stop: SurfaceStop, runs: Array) -> SurfaceStop:
    """From the stop of a whole batch."""
    return replace(
        stop,
        tolerance=stop.tolerance[runs] if np.ndim(stop.tolerance) else stop.tolerance,
        first_loss=stop.first_loss[runs],
        first_gradient_norm=stop.first_gradient_norm[runs],
    )
