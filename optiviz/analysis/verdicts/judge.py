"""The verdict on any finished run."""

import numpy as np

from optiviz.analysis.verdicts.descent import Descent
from optiviz.analysis.verdicts.divergence import divergence
from optiviz.analysis.verdicts.heavy_ball import as_heavy_ball
from optiviz.analysis.verdicts.network import network_verdict
from optiviz.analysis.verdicts.resting import resting_place
from optiviz.analysis.verdicts.unfinished import Unfinished
from optiviz.engine.plan import Plan
from optiviz.engine.surface.stop import tolerance_for
from optiviz.record.outcome import CONVERGED, DIVERGED, FAILED
from optiviz.record.trace import Trace
from optiviz.record.verdict import Kind, Verdict


def judge(plan: Plan, trace: Trace) -> Verdict:
    outcome = trace.outcome
    assert outcome is not None
    if outcome.code == FAILED:
        return Verdict(Kind.FAILED, message=outcome.message)
    with np.errstate(all="ignore"):
        if plan.data:
            return network_verdict(plan, trace, outcome)
        verdict = _on_surface(as_heavy_ball(Descent(plan, trace)), outcome.code)
    return Verdict(verdict.kind, plan.surface.names, **verdict.values)


def _on_surface(descent: Descent, code: int) -> Verdict:
    if code == DIVERGED:
        return divergence(descent)
    if code != CONVERGED:
        return Unfinished(descent).verdict()
    if np.isfinite(descent.trace["gradient_norm"][-1]):
        return resting_place(descent).with_values(tolerance=tolerance_for(descent.plan))
    return resting_place(descent).with_values(corner=descent.end.tolist())
