"""What theory adds to a map of a quadratic bowl."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from optiviz.analysis.rates import linear_rule
from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.optimizers.stability import polyak
from optiviz.search.sweep import Grid

_POINTS = 100  # along the limit's curve


def _bowl_curvatures(plan: Plan) -> Array | None:
    phase, *later = plan.run.phases
    if plan.data or later or phase.schedule or not plan.surface.is_quadratic:
        return None
    curvatures = plan.surface.curvatures(*plan.start)
    return curvatures if curvatures[0] > 0 else None


@lru_cache(maxsize=8)
def stability_limit(grid: Grid) -> dict[str, Array] | None:
    """The largest stable lr, along the map's other axis."""
    curvatures = _bowl_curvatures(grid.plan)
    if curvatures is None or "lr" not in grid.values:
        return None
    others = [axis for axis in (grid.x, grid.y) if axis and axis.name != "lr"]
    values = {axis.name: replace(axis, count=_POINTS).values for axis in others}
    run = grid.plan.with_values(values).run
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
    holds = np.isclose(at_limit.steepest, steepest, rtol=1e-6, atol=0)
    return values | {"lr": np.where(holds, lr, np.nan)} if holds.any() else None


@lru_cache(maxsize=8)
def best_in_theory(grid: Grid) -> dict[str, float] | None:
    """Polyak's tuning, on a map of lr by a setting that acts as a heavy ball's beta."""
    curvatures = _bowl_curvatures(grid.plan)
    others = grid.values.keys() - {"lr"}
    if curvatures is None or len(grid.values) != 2 or len(others) != 1:
        return None
    (name,) = others
    phase = grid.plan.run.phases[0]
    form = linear_rule(grid.plan.run, phase)
    if form is None or name.startswith("start."):
        return None
    ends = curvatures[[0, -1]] + phase.l2 + form.decay
    lr, beta = polyak(*ends)
    best = {"lr": lr, name: beta}
    run = grid.plan.with_values(best).run
    tuned = linear_rule(run, run.phases[0])
    is_heavy_ball = tuned and all(np.allclose(tuned.contraction(end), math.sqrt(beta), atol=1e-6) for end in ends)
    return best if is_heavy_ball else None
