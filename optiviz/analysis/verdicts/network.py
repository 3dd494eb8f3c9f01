"""Why a network's run ended as it did."""

import numpy as np

from optiviz.engine.plan import Plan
from optiviz.engine.stopping import norm_limit
from optiviz.record.outcome import DIVERGED, STOPPED_EARLY, Outcome
from optiviz.record.trace import Trace
from optiviz.record.verdict import Kind, Verdict

_OVERFITTED = 1.25  # times the best validation loss
_LATELY = 10  # the last tenth of the run, so that one bad epoch is not called overfitting
_FEWEST_LATE_EPOCHS = 2


def network_verdict(plan: Plan, trace: Trace, outcome: Outcome) -> Verdict:
    loss = trace["loss"]
    if outcome.code == DIVERGED:
        if np.isfinite(loss[-1]):
            return Verdict(Kind.BLEW_UP, norm_above=norm_limit(plan.stop))
        return Verdict(Kind.BLEW_UP, not_finite="loss")
    if outcome.best is not None:
        patience = plan.run.patience if outcome.code == STOPPED_EARLY else None
        return Verdict(Kind.BEST_RESTORED, best_epoch=outcome.best, patience=patience)
    if overfitting := _overfitting(trace):
        return overfitting
    if loss[-1] > loss[0]:
        return Verdict(Kind.WORSE_THAN_START, first_loss=float(loss[0]))
    return Verdict(Kind.BUDGET_SPENT, epochs=plan.budget)


def _overfitting(trace: Trace) -> Verdict | None:
    loss = trace["loss"]
    val_loss = trace["val_loss"]
    best = int(np.nanargmin(val_loss)) if np.isfinite(val_loss).any() else 0
    if best == 0:  # it never learnt anything that held on the validation rows
        return None
    late_epochs = max(_FEWEST_LATE_EPOCHS, trace.length // _LATELY)
    lately = np.median(val_loss[-late_epochs:])
    validates_worse = min(lately, val_loss[-1]) > _OVERFITTED * val_loss[best]
    trains_better = loss[-1] < loss[best]
    if not (validates_worse and trains_better):
        return None
    return Verdict(Kind.OVERFITTING, best_epoch=best, best_val_loss=float(val_loss[best]), val_loss=float(val_loss[-1]))
