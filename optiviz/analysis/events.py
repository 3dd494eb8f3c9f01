"""Breakpoints: the next step at which something happens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from optiviz.arrays import Array
from optiviz.record.outcome import spoken
from optiviz.record.trace import Trace
from optiviz.text import number

KINDS = {
    "rise": "the loss rises",
    "threshold": "the loss crosses a threshold",
    "lead": "the lead changes",
    "end": "a run ends",
}


@dataclass(frozen=True)
class Breakpoint:
    kinds: tuple[str, ...] = tuple(KINDS)
    threshold: float | None = None

    def find(self, traces: Sequence[Trace], names: Sequence[str], cursor: int, limit: int) -> tuple[int, str] | None:
        """The nearest event after the cursor on the way to `limit`, which may lie before it."""
        direction, size = (1 if limit > cursor else -1), 1024
        named = [(trace, name) for trace, name in zip(traces, names) if trace.length]
        while cursor != limit and named:
            reach = cursor + direction * min(size, abs(limit - cursor))
            low, high = sorted((cursor + direction, reach))
            if events := list(self._within(named, np.arange(max(1, low), high + 1), direction)):
                return min(events, key=lambda event: direction * event[0])
            cursor, size = reach, min(2 * size, 65536)
        return None

    def _within(self, named: list[tuple[Trace, str]], steps: Array, direction: int) -> Iterator[tuple[int, str]]:
        if not len(steps):
            return
        window = np.arange(steps[0] - 2, steps[-1] + 1)
        losses = np.array([trace["loss"].take(window, mode="clip") for trace, _ in named])
        earlier, before, now = losses[:, :-2], losses[:, 1:-1], losses[:, 2:]

        def nearest(happens: Array) -> list[int]:
            return np.flatnonzero(happens)[::direction][:1].tolist()

        for row, (trace, name) in enumerate(named):
            if "end" in self.kinds and trace.outcome and steps[0] <= trace.last <= steps[-1]:
                yield trace.last, f"{name} ends: {spoken(trace.outcome.status)}"
            if "threshold" in self.kinds and self.threshold is not None:
                for at in nearest((before[row] < self.threshold) != (now[row] < self.threshold)):
                    yield int(steps[at]), f"the loss of {name} crosses {number(self.threshold)}"
            if "rise" in self.kinds:
                for at in nearest((now[row] > before[row]) & (before[row] <= earlier[row])):
                    yield int(steps[at]), f"the loss of {name} starts to rise"
        if "lead" in self.kinds:
            leader = np.where(np.isnan(losses), np.inf, losses).argmin(axis=0)
            for at in nearest((leader[2:] != leader[1:-1]) & (steps > 1)):  # at step 0 all runs tie
                yield int(steps[at]), f"{named[leader[2 + at]][1]} takes the lead"
