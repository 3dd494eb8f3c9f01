"""How fast a run closes in on a quadratic bowl's minimum, in theory and in fact."""

from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array, Value
from optiviz.engine.plan import Plan
from optiviz.optimizers import catalogue
from optiviz.optimizers.rule import Rule
from optiviz.optimizers.stability import Linear, linear_form
from optiviz.record.trace import Trace
from optiviz.scenario.runs import Phase, Run
from optiviz.text import number

_FEWEST_STEPS_FITTED = 3
_MOST_STEPS_FITTED = 2000
_ONLY_FOR_SPEED = {"foreach", "fused", "differentiable"}


def equations_of(run: Run, phase: Phase) -> tuple[Rule, dict[str, Value]] | None:
    """The run's rule and settings. torch's SGD does the arithmetic of ours, so it has the same."""
    if run.rule:
        return run.rule, phase.settings
    if run.optimizer != "torch.optim.SGD":
        return None
    rule = catalogue.built_in("sgd")
    given = {name: value for name, value in phase.settings.items() if name not in _ONLY_FOR_SPEED}
    if given.pop("maximize", False) or given.keys() - rule.settings.keys():
        return None
    return rule, {**rule.settings, **given}


def linear_rule(run: Run, phase: Phase, lr: Value = None) -> Linear | None:
    """The run's linear form at this rate, if it has one and clipping leaves it so."""
    equations = equations_of(run, phase)
    if equations is None or np.any(phase.clip):
        return None
    rule, settings = equations
    return linear_form(rule, settings if lr is None else {**settings, "lr": lr})


class Stability(NamedTuple):
    """At each of some steps, for the update that follows it. NaN where theory is silent."""

    added_curvature: Array  # by the penalty and the decay
    steepest: Array  # the most curvature, with that added, at which the update is stable
    limit: Array  # the same, times the rate


def stability_along(run: Run, trace: Trace, steps: Array) -> Stability:
    found = Stability(
        added_curvature=np.zeros(len(steps)),
        steepest=np.full(len(steps), np.nan),
        limit=np.full(len(steps), np.nan),
    )
    if not trace.last:
        return found
    done = np.minimum(steps, trace.last - 1)
    for phase in run.phases:
        within = np.array([run.phase_after(count) is phase for count in done])
        if not within.any():
            continue
        found.added_curvature[within] = phase.l2
        form = linear_rule(run, phase, lr=trace["rate"][done[within] + 1])
        if form:
            found.added_curvature[within] += form.decay
            found.steepest[within] = form.steepest
            found.limit[within] = form.lr * found.steepest[within]
    return found


class Rates(NamedTuple):
    """On a quadratic bowl: by what factor the error shrinks at each step."""

    condition_number: float
    predicted_rate: float  # NaN where theory is silent
    observed_rate: float

    def __str__(self) -> str:
        rates = {"predicted": self.predicted_rate, "observed": self.observed_rate}
        known = [f"{word} {number(rate)}" for word, rate in rates.items() if np.isfinite(rate)]
        text = f"condition number {number(self.condition_number)}"
        return f"{text}; rate {', '.join(known)}" if known else text


def quadratic_rates(plan: Plan, trace: Trace) -> Rates | None:
    if plan.data or not trace.length or not plan.surface.is_quadratic:
        return None
    curvatures = plan.surface.curvatures(*plan.start)
    if not curvatures.min() > 0:
        return None
    phase = plan.run.phase_after(max(0, trace.last - 1))
    with np.errstate(all="ignore"):
        return Rates(
            condition_number=float(curvatures.max() / curvatures.min()),
            predicted_rate=_predicted_rate(plan.run, phase, curvatures),
            observed_rate=_observed_rate(trace, phase),
        )


def _predicted_rate(run: Run, phase: Phase, curvatures: Array) -> float:
    """That of the slowest direction."""
    form = None if phase.schedule or phase.noise else linear_rule(run, phase)
    if form is None:
        return np.nan
    return max(form.contraction(curvature + phase.l2 + form.decay).item() for curvature in curvatures)


def _observed_rate(trace: Trace, phase: Phase) -> float:
    """Fitted to the lengths of the steps, in the second half of the last phase."""
    half_way = (phase.at + trace.last) // 2
    first = max(half_way, trace.last - _MOST_STEPS_FITTED)
    steps = np.diff(trace.path()[:, first:])
    log_lengths = np.log(np.linalg.norm(steps, axis=0))
    if phase.noise or len(log_lengths) < _FEWEST_STEPS_FITTED or not np.isfinite(log_lengths).all():
        return np.nan
    slope, _ = np.polyfit(np.arange(len(log_lengths)), log_lengths, deg=1)
    return float(np.exp(slope))
