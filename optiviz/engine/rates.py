"""How fast a run closes in on a quadratic bowl's minimum, in theory and in fact."""

from typing import NamedTuple

import numpy as np

from optiviz.engine.plan import Plan
from optiviz.engine.trace import Trace
from optiviz.optimizers.stability import Linear, linear_form
from optiviz.text import number


def linear_rule(plan: Plan, done: int) -> tuple[Linear | None, float]:
    """The rule's linear form, if clipping leaves it one, and the curvature that decay adds."""
    phase = plan.run.phase_after(done)
    form = None if phase.clip or plan.run.rule is None else linear_form(plan.run.optimizer, phase.settings)
    return form, phase.l2 + (phase.settings["weight_decay"] if form else 0.0)


class Rates(NamedTuple):
    """On a quadratic bowl: by what factor the error shrinks at each step."""

    condition_number: float
    predicted_rate: float  # NaN where theory is silent
    observed_rate: float

    def __str__(self) -> str:
        rates = [
            f"{word} {number(rate)}" for word, rate in zip(("predicted", "observed"), self[1:]) if np.isfinite(rate)
        ]
        return f"condition number {number(self.condition_number)}" + ("; rate " + ", ".join(rates)) * bool(rates)


def quadratic_rates(plan: Plan, trace: Trace) -> Rates | None:
    if plan.data or not trace.length or not plan.surface.is_quadratic:
        return None
    curvatures, phase = plan.surface.curvatures(*plan.start), plan.run.phase_after(max(0, trace.last - 1))
    if not curvatures[0] > 0:
        return None
    form, added = linear_rule(plan, phase.at)
    predicted = observed = np.nan
    with np.errstate(all="ignore"):
        if form and not phase.schedule and not phase.noise:
            predicted = max(
                form.contraction(phase.settings["lr"], float(curvature + added)) for curvature in curvatures
            )
        first = max((phase.at + trace.last) // 2, trace.last - 2000)
        lengths = np.log(np.linalg.norm(np.diff(trace.path()[:, first:]), axis=0))
        if not phase.noise and len(lengths) >= 3 and np.isfinite(lengths).all():
            observed = np.exp(np.polyfit(np.arange(len(lengths)), lengths, 1)[0])
        return Rates(float(curvatures[-1] / curvatures[0]), float(predicted), float(observed))
