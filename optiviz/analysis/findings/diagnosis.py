"""The findings of one run, kept up to date as it grows."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from optiviz.analysis.findings import layers, stalls
from optiviz.analysis.findings.causes import in_order
from optiviz.analysis.findings.facts import facts
from optiviz.analysis.findings.not_finite import not_finite
from optiviz.analysis.findings.overfitting import overfitting
from optiviz.analysis.findings.rises import rises
from optiviz.analysis.findings.training import Training
from optiviz.record.finding import Finding
from optiviz.record.history import History

_AT_ANY_TIME = (facts, not_finite, rises, overfitting)
_OF_A_STALL = (
    layers.dead_units,
    layers.vanishing_gradients,
    stalls.schedule_collapsed,
    stalls.eps_dominates,
    stalls.updates_rounded_away,
    stalls.decay_dominates,
    stalls.rate_too_low,
)
_REST = 30  # times as long as the last diagnosis took, so that a long run that grows keeps its frame rate


def diagnose(history: History, settings: Mapping[str, object], peers: Sequence[History] = ()) -> list[Finding]:
    """`history` counts updates. `peers` are the runs of the same script."""
    with np.errstate(all="ignore"):
        training = Training(history, settings, peers)
        if training.is_a_range_test:  # it is meant to break
            return []
        can_stall = len(training.loss) >= stalls.FEWEST_UPDATES and training.broken_at is None
        detectors = _AT_ANY_TIME + _OF_A_STALL if can_stall else _AT_ANY_TIME
        return in_order([finding for detect in detectors for finding in detect(training)])


class Diagnosis:
    def __init__(self) -> None:
        self._findings: list[Finding] = []
        self._state: object = None
        self._rests_until = 0.0

    def latest(self, history: History, settings: Mapping[str, object], peers: Sequence[History]) -> list[Finding]:
        state = history.last, history.layer_version, len(history.observations), history.outcome
        started = time.monotonic()
        if state != self._state and (history.outcome or started >= self._rests_until):
            self._state = state
            self._findings = diagnose(history, settings, peers)
            now = time.monotonic()
            self._rests_until = now + _REST * (now - started)
        return self._findings
