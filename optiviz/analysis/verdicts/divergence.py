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


def instability(descent: Descent, done: int) -> Verdict | None:
    """If the step after `done` finished ones was past its rule's limit of stability."""
    plan = descent.plan
    phase = plan.run.phase_after(done)
    rate = float(descent.trace["rate"][done + 1])
    form = linear_rule(plan.run, phase, rate)
    if form is None:
        return None
    curvature = plan.surface.curvatures(*descent.path[:, done])[-1] + phase.l2 + form.decay.item()
    product = float(rate * curvature)
    limit = form.limit.item()
    if not product >= limit * (1 - 1e-12):
        return None
    step = None if plan.surface.is_quadratic else done + 1
    return Verdict(Kind.UNSTABLE, lr=rate, lr_x_curvature=product, limit=limit, step=step)


def divergence(descent: Descent) -> Verdict:
    plan, trace, end = descent.plan, descent.trace, descent.end
    limit = norm_limit(plan.stop)
    loss = trace["loss"][-1]
    if not np.isfinite(end).all():
        blow_up = Verdict(Kind.BLEW_UP, not_finite="weights")
    elif trace.last and np.linalg.norm(end - centre_for(plan)) > limit:
        is_near_the_origin = np.linalg.norm(centre_for(plan)) < _NEAR_THE_ORIGIN * limit
        by_norm = Verdict(Kind.BLEW_UP, norm_above=limit)
        blow_up = by_norm if is_near_the_origin else Verdict(Kind.BLEW_UP, distance_above=limit)
    elif np.isnan(loss):
        return Verdict(Kind.LEFT_DOMAIN, position=end.tolist())
    elif np.isfinite(loss):
        return Verdict(Kind.NO_GRADIENT, position=end.tolist())
    else:
        blow_up = Verdict(Kind.BLEW_UP, position=end.tolist())
    if not trace.last:
        return blow_up
    first = max(0, trace.last - _STEPS_SEARCHED)
    heights = descent.heights(slice(first, None))
    if heights[-1] < min(heights[:-1].min(), descent.first_height):
        return Verdict(Kind.NO_FLOOR, **blow_up.values)
    if not heights[-1] > descent.first_height:
        return blow_up
    if plan.surface.is_quadratic:
        return instability(descent, trace.last - 1) or blow_up
    # The blow-up begins where the loss last stopped falling.
    rising_since = first + int(np.flatnonzero(np.diff(heights, prepend=np.inf) <= 0)[-1])
    suspects = range(max(0, rising_since - 1), trace.last)[:_MOST_SUSPECTS]
    return next(filter(None, (instability(descent, done) for done in suspects)), blow_up)
