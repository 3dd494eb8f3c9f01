"""What theory adds to a map of a quadratic bowl."""

from dataclasses import replace

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.sweep import Grid
from optiviz.optimizers.stability import linear_form, polyak


def _bowl_curvatures(plan: Plan) -> Array | None:
    phase, *later = plan.run.phases
    if plan.data or later or phase.schedule or phase.clip or not plan.surface.is_quadratic:
        return None
    curvatures = plan.surface.curvatures(*plan.start)
    return curvatures if curvatures[0] > 0 else None


def stability_limit(grid: Grid) -> dict[str, Array] | None:
    """The largest stable lr, along the map's other axis."""
    others = [axis for axis in (grid.x, grid.y) if axis and axis.name != "lr"]
    curvatures = _bowl_curvatures(grid.plan)
    if curvatures is None or "lr" not in grid.values or "clip" in grid.values:
        return None
    values = {axis.name: replace(axis, count=100).values for axis in others}
    phase = grid.plan.with_values(values).run.phases[0]
    if (form := linear_form(grid.plan.run.optimizer, phase.settings)) is None:
        return None
    return values | {
        "lr": np.broadcast_to(form.limit / (curvatures[-1] + phase.l2 + phase.settings["weight_decay"]), 100)
    }


def best_in_theory(grid: Grid) -> dict[str, float] | None:
    """Polyak's tuning, on a heavy ball's map of lr by momentum."""
    curvatures, phase = _bowl_curvatures(grid.plan), grid.plan.run.phases[0]
    name = {"momentum": "beta", "sgd": "momentum"}.get(str(grid.plan.run.optimizer), "")
    is_heavy_ball = not phase.settings.get("nesterov") and not phase.settings.get("dampening")
    if curvatures is None or set(grid.values) != {"lr", name} or not is_heavy_ball:
        return None
    return dict(zip(("lr", name), polyak(*curvatures[[0, -1]] + phase.l2 + phase.settings["weight_decay"])))
