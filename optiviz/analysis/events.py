"""Breakpoints: the next step at which something happens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.record.outcome import spoken
from optiviz.record.series import Series
from optiviz.record.source import RunRecord, Source
from optiviz.text import number

KINDS = {
    "finding": "something has gone wrong, or was changed",
    "rise": "the loss rises",
    "threshold": "the loss crosses a threshold",
    "lead": "the lead changes",
    "end": "a run ends",
}
OF_NOISY_RUNS = ("finding", "end")  # a batch's loss rises, and takes the lead, every few steps
# Values are searched in stretches that double, so that a near event is found at once.
_FIRST_STRETCH = 1024
_LONGEST_STRETCH = 65_536


class Event(NamedTuple):
    step: int
    text: str


def known_events(source: Source, indices: Iterable[int]) -> Iterator[Event]:
    for index in indices:
        run = source.runs[index]
        whose = f"{run.name}: " if len(source.runs) > 1 else ""
        for finding in source.findings(index):
            yield Event(finding.at, f"{whose}{finding.message} (!: evidence)")
        for mark in run.history.marks:
            yield Event(mark.step, whose + mark.text)


@dataclass(frozen=True)
class Breakpoint:
    kinds: tuple[str, ...] = tuple(KINDS)
    threshold: float | None = None

    def find(self, runs: Sequence[RunRecord], cursor: int, limit: int, known: Iterable[Event] = ()) -> Event | None:
        """The nearest event after the cursor on the way to `limit`, which may lie before it.

        `known` are the findings and the marks.
        """
        low, high = sorted((cursor, limit))
        on_the_way = (event for event in known if low <= event.step <= high and event.step != cursor)
        nearest = min(on_the_way, key=lambda event: abs(event.step - cursor), default=None)
        if nearest is None or "finding" not in self.kinds:
            return self._search(runs, cursor, limit)
        found = self._search(runs, cursor, nearest.step)
        return found if found and found.step != nearest.step else nearest

    def _search(self, runs: Sequence[RunRecord], cursor: int, limit: int) -> Event | None:
        runs = [run for run in runs if run.history.has_begun]
        direction = 1 if limit > cursor else -1
        stretch = _FIRST_STRETCH
        while cursor != limit and runs:
            reach = _reach([run.history.series("loss") for run in runs], cursor, limit, stretch)
            low, high = sorted((cursor + direction, reach))
            events = list(self._within(runs, max(1, low), high, direction))
            if events:
                return min(events, key=lambda event: direction * event.step)
            cursor = reach
            stretch = min(2 * stretch, _LONGEST_STRETCH)
        return None

    def _within(self, runs: Sequence[RunRecord], low: int, high: int, direction: int) -> Iterator[Event]:
        """The nearest event of each kind, for each run."""

        def nearest(steps: Array) -> list[int]:
            return steps[::direction][:1].tolist()

        for run in runs:
            history = run.history
            loss = history.series("loss")
            places = loss.places_between(low, high)
            steps = loss.steps_of(places)
            now, before, earlier = (loss.values[np.maximum(places - back, 0)] for back in (0, 1, 2))
            if "end" in self.kinds and history.outcome and low <= history.last <= high:
                yield Event(history.last, f"{run.name} ends: {spoken(history.outcome.status)}")
            if "threshold" in self.kinds and self.threshold is not None:
                crosses = (before < self.threshold) != (now < self.threshold)
                for step in nearest(steps[crosses]):
                    yield Event(step, f"the loss of {run.name} crosses {number(self.threshold)}")
            if "rise" in self.kinds:
                for step in nearest(steps[(now > before) & (before <= earlier)]):
                    yield Event(step, f"the loss of {run.name} starts to rise")
        if "lead" in self.kinds:
            losses = [run.history.series("loss") for run in runs]
            for step in nearest(_changes_of_lead(losses, low, high)):
                leader = runs[_leaders(losses, np.array([step]))[0]]
                yield Event(step, f"{leader.name} takes the lead")


def _reach(losses: Sequence[Series], cursor: int, limit: int, count: int) -> int:
    """The step that lies `count` values on towards the limit. A log's steps may be billions apart."""
    direction = 1 if limit > cursor else -1
    steps = [limit]
    for loss in losses:
        place = loss.place_of(cursor) + count if direction > 0 else loss.place_of(cursor - 1) - count
        if 0 <= place < len(loss):
            steps.append(int(loss.steps_of(place)))
    return min(steps, key=lambda step: direction * step)


def _leaders(losses: Sequence[Series], steps: Array) -> Array:
    values = np.array([loss.at(steps) for loss in losses])
    return np.where(np.isnan(values), np.inf, values).argmin(axis=0)


def _changes_of_lead(losses: Sequence[Series], low: int, high: int) -> Array:
    begins = min((int(loss.steps_of(np.array(0))) for loss in losses if len(loss)), default=0)
    first_with_a_leader = max(1, begins)  # at step 0 all runs tie
    first = max(low - 1, first_with_a_leader)
    later = (loss.steps_of(loss.places_between(first + 1, high)) for loss in losses)
    steps = np.unique(np.concatenate([[first], *later]))
    return steps[1:][np.diff(_leaders(losses, steps)) != 0]
