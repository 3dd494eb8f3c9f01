"""The findings of one run, kept up to date as it grows."""

from collections.abc import Sequence

from optiviz.record.finding import Finding
from optiviz.record.history import History


class Diagnosis:
    def latest(self, history: History, peers: Sequence[History]) -> Sequence[Finding]:
        return ()
