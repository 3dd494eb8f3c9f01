"""Why a network's run ended as it did."""

import numpy as np

from optiviz.engine.plan import Plan
from optiviz.engine.stopping import norm_limit
from optiviz.record.outcome import DIVERGED, STOPPED_EARLY, Outcome
from optiviz.record.trace import Trace
from optiviz.record.verdict import Kind, Verdict

_OVERFITTED = 1.25  # times the best validation loss
_LATELY = 10  # the last tenth of the run, so that one bad epoch is not called overfitting


def network_verdict(plan: Plan, trace: Trace, outcome: Outcome) -> Verdict:
    loss, val_loss = trace["loss"], trace["val_loss"]
    if outcome.code == DIVERGED:
        if np.isfinite(loss[-1]):
            return Verdict(Kind.BLEW_UP, norm_above=norm_limit(plan.stop))
        return Verdict(Kind.BLEW_UP, not_finite="loss")
    if outcome.best is not None:
        patience = plan.run.patience if outcome.code == STOPPED_EARLY else None
        return Verdict(Kind.BEST_RESTORED, best_epoch=outcome.best, patience=patience)
    best = int(np.nanargmin(val_loss)) if np.isfinite(val_loss).any() else 0
    lately = np.median(val_loss[-max(2, trace.length // _LATELY) :])
    validates_worse = min(lately, val_loss[-1]) > _OVERFITTED * val_loss[best]
    if best and validates_worse and loss[-1] < loss[best]:
        return Verdict(
            Kind.OVERFITTING, best_epoch=best, best_val_loss=float(val_loss[best]), val_loss=float(val_loss[-1])
        )
    if loss[-1] > loss[0]:
        return Verdict(Kind.WORSE_THAN_START, first_loss=float(loss[0]))
    return Verdict(Kind.BUDGET_SPENT, epochs=plan.budget)
