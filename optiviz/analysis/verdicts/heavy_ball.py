"""Recognises plain descent and the heavy ball by their steps, in an optimizer that has no equations."""

from dataclasses import replace

import numpy as np

from optiviz.analysis.rates import equations_of
from optiviz.analysis.verdicts.descent import Descent
from optiviz.optimizers import catalogue

_FEWEST_STEPS = 3  # two give the rate and beta, and the others test them
_AGREES_WITHIN = 1e-6  # of each step
_ROUNDING = 8  # last digits of the position


def as_heavy_ball(descent: Descent) -> Descent:
    """The same run with `momentum` as its optimizer, if that takes the same steps. Otherwise the run as it is."""
    plan, (phase, *later) = descent.plan, descent.plan.run.phases
    if later or descent.trace.last < _FEWEST_STEPS or equations_of(plan.run, phase):
        return descent
    rates = descent.trace["rate"][1:]
    lr = float(rates[0])
    if not (rates == lr).all():
        return descent
    steps = np.diff(descent.path)
    carried = steps + lr * descent.surface.gradient(*descent.path[:, :-1]).T
    beta = round(float(carried[:, 1] @ steps[:, 0] / (steps[:, 0] @ steps[:, 0])), 6)
    carried[:, 1:] -= beta * steps[:, :-1]
    allowed = _AGREES_WITHIN * np.abs(steps).max(axis=0) + _ROUNDING * np.spacing(np.abs(descent.path[:, 1:]))
    if not (0 <= beta < 1 and (np.abs(carried) <= allowed).all()):
        return descent
    settings = {**catalogue.built_in("momentum").settings, "lr": lr, "beta": beta}
    run = replace(plan.run, optimizer="momentum", phases=(replace(phase, settings=settings),))
    return Descent(replace(plan, run=run), descent.trace)
