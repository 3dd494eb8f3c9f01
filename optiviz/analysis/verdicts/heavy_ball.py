"""Recognises plain descent and the heavy ball by their steps, in an optimizer that has no equations."""

from dataclasses import replace

import numpy as np

from optiviz.analysis.rates import equations_of
from optiviz.analysis.verdicts.descent import ROUNDING_DIGITS, Descent
from optiviz.optimizers import catalogue

_FEWEST_STEPS = 3  # two give the rate and beta, and the others test them
_AGREES_WITHIN = 1e-6  # of each step
_DECIMALS_OF_BETA = 6


def as_heavy_ball(descent: Descent) -> Descent:
    """The same run with `momentum` as its optimizer, if that takes the same steps. Otherwise the run as it is."""
    plan = descent.plan
    phase, *later = plan.run.phases
    if later or descent.trace.last < _FEWEST_STEPS or equations_of(plan.run, phase):
        return descent
    rates = descent.trace["rate"][1:]
    lr = float(rates[0])
    beta = _beta_that_fits(descent, lr) if (rates == lr).all() else None
    if beta is None:
        return descent
    settings = {**catalogue.built_in("momentum").settings, "lr": lr, "beta": beta}
    run = replace(plan.run, optimizer="momentum", phases=(replace(phase, settings=settings),))
    return Descent(replace(plan, run=run), descent.trace)


def _beta_that_fits(descent: Descent, lr: float) -> float | None:
    """The beta for which every step is beta times the one before, less lr times the gradient."""
    steps = np.diff(descent.path)
    gradients = descent.surface.gradient(*descent.path[:, :-1]).T
    unexplained = steps + lr * gradients
    first_step = steps[:, 0]
    carried_into_second = unexplained[:, 1]
    beta = round(float(carried_into_second @ first_step / (first_step @ first_step)), _DECIMALS_OF_BETA)
    unexplained[:, 1:] -= beta * steps[:, :-1]
    rounding = ROUNDING_DIGITS * np.spacing(np.abs(descent.path[:, 1:]))
    allowed = _AGREES_WITHIN * np.abs(steps).max(axis=0) + rounding
    fits = (np.abs(unexplained) <= allowed).all()
    return beta if fits and 0 <= beta < 1 else None
