"""What theory adds to a map of a quadratic bowl."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optiviz.analysis.rates import linear_rule
from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.optimizers.stability import polyak
from optiviz.search.axis import START, Axis

_POINTS = 100  # along the limit's curve
_TOLERANCE = 1e-6  # of a check that a rule acts as the theory assumes


def _bowl_curvatures(plan: Plan) -> Array | None:
    """From the flattest to the steepest, if the plan runs on a bowl with settings that never change."""
    phase, *later = plan.run.phases
    if plan.data or later or phase.schedule or not plan.surface.is_quadratic:
        return None
    curvatures = plan.surface.curvatures(*plan.start)
    return curvatures if curvatures[0] > 0 else None


def _beside_the_rate(axes: Sequence[Axis]) -> list[Axis]:
    return [axis for axis in axes if axis.name != "lr"]


def stability_limit(plan: Plan, axes: Sequence[Axis]) -> dict[str, Array] | None:
    """The largest stable lr, along the map's other axis."""
    curvatures = _bowl_curvatures(plan)
    if curvatures is None or not any(axis.name == "lr" for axis in axes):
        return None
    values = {axis.name: replace(axis, count=_POINTS).values for axis in _beside_the_rate(axes)}
    run = plan.with_values(values).run
    phase = run.phases[0]
    form = linear_rule(run, phase, lr=1 / curvatures[-1])
    if form is None:
        return None
    steepest = curvatures[-1] + phase.l2 + form.decay
    lr = np.broadcast_to(form.limit / steepest, _POINTS)
    # That holds if the rate only scales the step, as it does in most rules.
    at_limit = linear_rule(run, phase, lr=np.nan_to_num(lr))
    if at_limit is None:
        return None
    holds = np.isclose(at_limit.steepest, steepest, rtol=_TOLERANCE, atol=0)
    if not holds.any():
        return None
    return values | {"lr": np.where(holds, lr, np.nan)}


def best_in_theory(plan: Plan, axes: Sequence[Axis]) -> dict[str, float] | None:
    """Polyak's tuning, on a map of lr by a setting that acts as a heavy ball's beta."""
    curvatures = _bowl_curvatures(plan)
    others = _beside_the_rate(axes)
    if curvatures is None or len(axes) != 2 or len(others) != 1:
        return None
    (other,) = others
    phase = plan.run.phases[0]
    form = linear_rule(plan.run, phase)
    if form is None or other.name.startswith(START):
        return None
    extremes = curvatures[[0, -1]] + phase.l2 + form.decay
    lr, beta = polyak(*extremes)
    best = {"lr": lr, other.name: beta}
    run = plan.with_values(best).run
    tuned = linear_rule(run, run.phases[0])
    if tuned is None:
        return None
    contractions = [tuned.contraction(curvature) for curvature in extremes]
    is_heavy_ball = np.allclose(contractions, math.sqrt(beta), atol=_TOLERANCE)
    return best if is_heavy_ball else None
