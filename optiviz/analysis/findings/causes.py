"""Puts findings in order: the earliest cause first, with its consequences after it."""

from collections.abc import Sequence

from optiviz.record.finding import Fault, Finding

_OF_A_WRECK = (Fault.NOT_FINITE, Fault.DEAD_UNITS, Fault.VANISHING_GRADIENTS, Fault.EPS_DOMINATES, Fault.OVERFITTING)
_OF_A_BAD_GRADIENT = (Fault.RATE_TOO_HIGH, Fault.LOSS_SPIKE, Fault.DECAY_DOMINATES, *_OF_A_WRECK[:-1])
# At the same step, a finding comes before those that are listed after it.
_CAN_CAUSE = {
    Fault.NOT_IN_OPTIMIZER: (Fault.NO_GRADIENT, Fault.LOSS_SPIKE),
    Fault.STALE_GRADIENTS: _OF_A_BAD_GRADIENT,
    Fault.NO_GRADIENT: (Fault.DECAY_DOMINATES, Fault.EPS_DOMINATES),
    Fault.DOUBLE_SOFTMAX: (Fault.VANISHING_GRADIENTS, Fault.EPS_DOMINATES, Fault.DECAY_DOMINATES),
    Fault.EVAL_MODE: (Fault.RATE_TOO_HIGH, *_OF_A_WRECK),
    Fault.RATE_TOO_HIGH: _OF_A_WRECK,
    Fault.LOSS_SPIKE: _OF_A_WRECK,
    Fault.DEAD_UNITS: (Fault.VANISHING_GRADIENTS, Fault.EPS_DOMINATES, Fault.DECAY_DOMINATES),
    Fault.VANISHING_GRADIENTS: (Fault.EPS_DOMINATES, Fault.DECAY_DOMINATES, Fault.UPDATES_ROUNDED_AWAY),
    Fault.EPS_DOMINATES: (Fault.DECAY_DOMINATES, Fault.UPDATES_ROUNDED_AWAY),
    Fault.DECAY_DOMINATES: (Fault.DEAD_UNITS, Fault.VANISHING_GRADIENTS, Fault.EPS_DOMINATES),
    Fault.SCHEDULE_COLLAPSED: (Fault.UPDATES_ROUNDED_AWAY,),
}
_ORDER = list(dict.fromkeys([*_CAN_CAUSE, *Fault]))


def in_order(findings: Sequence[Finding]) -> list[Finding]:
    too_high_at = max((each.step for each in findings if each.kind is Fault.RATE_TOO_HIGH), default=0)

    def precedence(finding: Finding) -> tuple[int, int]:
        """A rate can wreck a layer before the loss shows it, though not before the first update."""
        may_follow = finding.kind in _OF_A_WRECK and finding.step > 1
        return max(finding.step, too_high_at) if may_follow else finding.step, _ORDER.index(finding.kind)

    found = sorted(findings, key=precedence)
    if any(each.kind is not Fault.RATE_TOO_LOW for each in found):  # whatever stops learning makes updates small
        found = [each for each in found if each.kind is not Fault.RATE_TOO_LOW]
    families: list[list[Finding]] = []
    for finding in found:
        for family in families:
            may_follow = any(finding.kind in _CAN_CAUSE.get(member.kind, ()) for member in family)
            if may_follow and not finding.has_own_cause:
                family.append(finding._replace(cause=family[0].kind, advice=family[0].advice))
                break
        else:
            families.append([finding])
    return [finding for family in families for finding in family]
