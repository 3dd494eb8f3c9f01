"""Why a network's run ended as it did."""

from collections.abc import Sequence

import numpy as np

from optiviz.analysis.findings.overfitting import overfit
from optiviz.analysis.findings.wording import as_json
from optiviz.engine.plan import Plan
from optiviz.engine.stopping import norm_limit
from optiviz.record.finding import Fault, Finding
from optiviz.record.outcome import DIVERGED, STOPPED_EARLY, Outcome
from optiviz.record.trace import Trace
from optiviz.record.verdict import Kind, Verdict


def network_verdict(plan: Plan, trace: Trace, outcome: Outcome) -> Verdict:
    loss = trace["loss"]
    if outcome.code == DIVERGED:
        if np.isfinite(loss[-1]):
            return Verdict(Kind.BLEW_UP, norm_above=norm_limit(plan.stop))
        return Verdict(Kind.BLEW_UP, not_finite="loss")
    if outcome.best is not None:
        patience = plan.run.patience if outcome.code == STOPPED_EARLY else None
        return Verdict(Kind.BEST_RESTORED, best_epoch=outcome.best, patience=patience)
    if found := overfit(trace.series("val_loss"), trace.series("loss")):
        return Verdict(Kind.OVERFITTING, best_epoch=found.best_step, best_val_loss=found.best, val_loss=found.last)
    if loss[-1] > loss[0]:
        return Verdict(Kind.WORSE_THAN_START, first_loss=float(loss[0]))
    return Verdict(Kind.BUDGET_SPENT, epochs=plan.budget)


def with_findings(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    """The verdict has words of its own for overfitting, which count epochs."""
    is_told = verdict.kind is Kind.OVERFITTING
    told = [as_json(finding) for finding in findings if not (is_told and finding.kind is Fault.OVERFITTING)]
    return verdict.with_values(findings=told or None)
