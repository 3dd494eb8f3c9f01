"""Why a run ended as it did. A cause is named only where the record and the curvature show it."""

import numpy as np

from optiviz.arrays import Array
from optiviz.engine.plan import Plan
from optiviz.engine.rates import linear_rule
from optiviz.engine.stopping import CONVERGED, DIVERGED, FAILED, STOPPED_EARLY, Stop
from optiviz.engine.trace import Trace
from optiviz.problems.minima import find_minima, fitting_view
from optiviz.text import counted, number, point

_TAIL = 60  # the steps in which to look for a pattern


def reason(plan: Plan, trace: Trace) -> str:
    outcome = trace.outcome
    if outcome is None or outcome.code == FAILED:
        return outcome.message if outcome else ""
    with np.errstate(all="ignore"):
        if plan.data:
            return _network_reason(plan, trace)
        if outcome.code == CONVERGED:
            return _resting_place(plan, trace) + f"gradient norm fell below {number(plan.stop.gradient_below)}"
        return _divergence(plan, trace) if outcome.code == DIVERGED else _unfinished(plan, trace)


def budget_spent(plan: Plan) -> str:
    return f"used all {counted(plan.budget, 'epoch' if plan.data else 'step')}"


def _too_large(plan: Plan) -> str:
    return f"the weights' norm passed {number(Stop(plan.stop).limit)}"


def _network_reason(plan: Plan, trace: Trace) -> str:
    outcome, loss, val_loss = trace.outcome, trace["loss"], trace["val_loss"]
    assert outcome is not None
    if outcome.code == DIVERGED:
        return _too_large(plan) if np.isfinite(loss[-1]) else "the loss is no longer a finite number"
    if outcome.best is not None:
        waited = f"no better validation loss in {counted(plan.run.patience or 0, 'epoch')}"
        cause = waited if outcome.code == STOPPED_EARLY else "used all epochs"
        return f"{cause}; restored the weights of epoch {outcome.best}"
    best = int(np.nanargmin(val_loss)) if np.isfinite(val_loss).any() else 0
    lately = val_loss[-max(2, trace.length // 10) :]
    if (
        best
        and np.median(lately) > 1.25 * val_loss[best]
        and val_loss[-1] > 1.25 * val_loss[best]
        and loss[-1] < loss[best]
    ):
        then, now = number(val_loss[best], 3), number(val_loss[-1], 3)
        return f"overfitting: validation loss was {then} at epoch {best} and is now {now}"
    if loss[-1] > loss[0]:
        return f"the loss ended above where it began ({number(loss[0], 3)})"
    return budget_spent(plan)


def _instability(plan: Plan, trace: Trace, done: int) -> str:
    form, added = linear_rule(plan, done)
    curvature = plan.surface.curvatures(*trace.path()[:, done])[-1] + added
    product = trace["rate"][done + 1] * curvature
    if form is None or not product >= form.limit * (1 - 1e-12):
        return ""
    digits = next((n for n in range(3, 10) if number(product, n) != number(form.limit, n)), 0)
    relation = "above" if digits else "at"
    where = "" if plan.surface.is_quadratic else f" at step {done + 1}"
    return (
        f"lr x curvature = {number(product, digits or 3)}{where}, "
        f"{relation} the limit of {number(form.limit, digits or 3)}; "
        f"try lr below {number(form.limit / curvature, max(3, digits))}"
    )


def _divergence(plan: Plan, trace: Trace) -> str:
    loss, end = trace["loss"], trace.path()[:, -1]
    if not np.isfinite(end).all():
        fallback = "the update gave a number that is not finite"
    elif trace.last and trace["weight_norm"][-1] > Stop(plan.stop).limit:
        fallback = _too_large(plan)
    elif np.isnan(loss[-1]):
        return f"left the formula's domain at {point(end)}"
    elif np.isfinite(loss[-1]):
        return f"the gradient does not exist at {point(end)}"
    else:
        fallback = f"the loss is infinite at {point(end)}"
    if trace.last and loss[-1] < loss[:-1].min() and loss[-1] < 0:
        return f"ran downhill and found no floor; {fallback}"
    if not trace.last or not loss[-1] > loss[0]:
        return fallback
    # The blow-up begins where the loss last stopped falling.
    rising_since = int(np.flatnonzero(np.diff(loss, prepend=np.inf) <= 0)[-1])
    suspects = [trace.last - 1] if plan.surface.is_quadratic else range(max(0, rising_since - 1), trace.last)[:20]
    return next(filter(None, (_instability(plan, trace, done) for done in suspects)), fallback)


def _resting_place(plan: Plan, trace: Trace) -> str:
    surface, end, loss = plan.surface, trace.path()[:, -1], trace["loss"][-1]
    curvatures = surface.curvatures(*end) + plan.run.phase_after(trace.last).l2
    if curvatures[0] < -1e-5:
        return f"stuck at a {'saddle' if curvatures[-1] >= 0 else 'maximum'}, curvature {number(curvatures[0], 3)}; "
    if surface.is_quadratic or plan.run.phase_after(trace.last).l2:
        return ""
    minima = find_minima(surface, fitting_view(surface, plan.start))
    if len(minima) and surface.loss(*minima[0]) < loss - 1e-6 * max(1, abs(loss), abs(trace["loss"][0] - loss)):
        place = "in a local minimum" if curvatures[0] > 1e-5 else "on flat ground"
        return f"stuck {place}, with lower ground at {point(minima[0].round(6), 3)}; "
    return ""


def _period(tail: Array) -> int:
    size = np.ptp(tail, axis=1).max()
    if not size > 1e-9 * np.abs(tail).max():
        return 0
    periods = range(2, tail.shape[1] // 3)
    return next(
        (
            p
            for p in periods
            if np.abs(tail[:, -p:] - tail[:, -2 * p : -p]).max() < 1e-6 * np.ptp(tail[:, -p:], axis=1).max()
        ),
        0,
    )


def _unfinished(plan: Plan, trace: Trace) -> str:
    spent = budget_spent(plan)
    tail, loss, rate = trace.path()[:, -_TAIL:], trace["loss"][-_TAIL:], trace["rate"][1:]
    phase, moves = plan.run.phase_after(trace.last - 1), np.diff(tail)
    travelled, gained = np.linalg.norm(moves, axis=0).sum(), np.linalg.norm(tail[:, -1] - tail[:, 0])
    unstable = _instability(plan, trace, trace.last - 1) if plan.surface.is_quadratic else ""
    if period := _period(tail):
        return (
            "oscillating between 2 points" if period == 2 else f"cycling through {period} points"
        ) + f": {unstable}" * bool(unstable)
    if unstable and loss[-1] >= loss[len(loss) // 2]:
        return f"unstable: {unstable}"
    if trace.last < 10 or trace["gradient_norm"][-1] < 1e-8:
        return spent
    if phase.schedule and rate[-1] < 1e-3 * rate.max():
        return f"the schedule brought the rate down to {number(rate[-1], 3)}"
    if (
        phase.settings.get("weight_decay")
        and travelled < 1e-4 * trace["weight_norm"][-1]
        and trace["gradient_norm"][-1] > 1e-3 * trace["gradient_norm"].max()
    ):
        return f"at rest at {point(tail[:, -1])}, with weight decay pulling against the gradient"
    is_falling = loss[len(loss) // 2 :].mean() < loss[: len(loss) // 2].mean()
    if phase.noise:
        return f"{spent}, with gradient noise on"
    if gained < 0.2 * travelled:
        return "oscillating: its steps mostly undo each other" + ", but the swings shrink" * bool(
            loss[-10:].max() < 0.5 * loss[:10].max()
        )
    hessian = plan.surface.hessian(*tail[:, -1])
    if not np.isfinite(hessian).all() or not is_falling:
        return spent
    curvatures, directions = np.linalg.eigh(hessian)
    is_slow = trace["gradient_norm"][-1] < 1e-2 * trace["gradient_norm"].max()
    if (
        curvatures[0] < 0 < curvatures[-1]
        and is_slow
        and np.linalg.norm(plan.surface.gradient(*tail[:, -1])) < -0.1 * curvatures[0]
    ):
        return f"lingering near a saddle, curvature {number(curvatures[0], 3)}"
    along_flattest = abs(directions[:, 0] @ (tail[:, -1] - tail[:, 0])) > 0.95 * gained
    if linear_rule(plan, phase.at)[0] and along_flattest and curvatures[-1] > 9.9 * abs(curvatures[0]):
        along, across = number(curvatures[0], 3), number(curvatures[-1], 3)
        return f"crawling along a flat direction: curvature {along} along it, {across} across"
    return f"{spent}, still descending"
