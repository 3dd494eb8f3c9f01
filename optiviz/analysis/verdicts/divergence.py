"""Why a run on a surface diverged."""

import numpy as np

from optiviz.analysis.rates import linear_rule
from optiviz.analysis.verdicts.descent import Descent
from optiviz.engine.stopping import norm_limit
from optiviz.engine.surface.stop import centre_for
from optiviz.record.verdict import Kind, Verdict

_STEPS_SEARCHED = 5000  # back from the end, for where the blow-up began
_MOST_SUSPECTS = 20
_NEAR_THE_ORIGIN = 1e-3  # of the limit; from such a start, the distance is the norm
_LIMIT_ROUNDING = 1e-12  # of the limit of stability; a run that is this close to it is at it


def instability(descent: Descent, done: int) -> Verdict | None:
    """If the step after `done` finished ones was past its rule's limit of stability."""
    plan = descent.plan
    phase = plan.run.phase_after(done)
    rate = float(descent.trace["rate"][done + 1])
    form = linear_rule(plan.run, phase, rate)
    if form is None:
        return None
    steepest = plan.surface.curvatures(*descent.path[:, done]).max()
    curvature = steepest + phase.l2 + form.decay.item()
    product = float(rate * curvature)
    limit = form.limit.item()
    if not product >= limit * (1 - _LIMIT_ROUNDING):
        return None
    step = None if plan.surface.is_quadratic else done + 1
    return Verdict(Kind.UNSTABLE, lr=rate, lr_x_curvature=product, limit=limit, step=step)


def divergence(descent: Descent) -> Verdict:
    symptom = _symptom(descent)
    last = descent.trace.last
    if symptom.kind is not Kind.BLEW_UP or not last:
        return symptom
    first = max(0, last - _STEPS_SEARCHED)
    heights = descent.heights_from(first)
    if heights[-1] < min(heights[:-1].min(), descent.first_height):
        return Verdict(Kind.NO_FLOOR, **symptom.values)
    if not heights[-1] > descent.first_height:
        return symptom
    if descent.plan.surface.is_quadratic:
        return instability(descent, last - 1) or symptom
    # The blow-up begins where the loss last stopped falling.
    falls = np.flatnonzero(np.diff(heights, prepend=np.inf) <= 0)
    rising_since = first + int(falls[-1])
    suspects = range(max(0, rising_since - 1), last)
    for done in suspects[:_MOST_SUSPECTS]:
        if cause := instability(descent, done):
            return cause
    return symptom


def _symptom(descent: Descent) -> Verdict:
    """What ended the run, with no word on what led to it."""
    end = descent.end
    if not np.isfinite(end).all():
        return Verdict(Kind.BLEW_UP, not_finite="weights")
    limit = norm_limit(descent.plan.stop)
    centre = centre_for(descent.plan)
    if descent.trace.last and np.linalg.norm(end - centre) > limit:
        if np.linalg.norm(centre) < _NEAR_THE_ORIGIN * limit:
            return Verdict(Kind.BLEW_UP, norm_above=limit)
        return Verdict(Kind.BLEW_UP, distance_above=limit)
    loss = descent.trace["loss"][-1]
    if np.isnan(loss):
        return Verdict(Kind.LEFT_DOMAIN, position=end.tolist())
    if np.isfinite(loss):
        return Verdict(Kind.NO_GRADIENT, position=end.tolist())
    return Verdict(Kind.BLEW_UP, position=end.tolist())
