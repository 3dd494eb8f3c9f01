"""Arranges a track's points so that steps never fall, and none is lost.

Steps fall for three reasons. A resumed run covers steps a second time, and begins a new stretch. A count that restarts
with every epoch is counted on. Anything else is out of order, and is sorted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from optiviz.arrays import Array
from optiviz.sources.logs.names import listed
from optiviz.sources.logs.track import Points, Track

POINTS_OF_PROOF = 5  # fewer than this fall among earlier ones by chance
_MOST_RESUMPTIONS = 15  # more would crowd out other runs
_LEAST_RESTARTS = 2  # with no epoch to go by, one is more likely a second attempt
_ROOM_FOR_STEPS = 2**62


class _Gap(NamedTuple):
    """The places of two neighbouring points of a figure, between which the run was resumed."""

    after: int
    before: int


@dataclass
class Arrangement:
    stretches: list[dict[str, Points]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def falls_in(steps: Array) -> Array:
    """The indices of steps that are lower than the one before."""
    return np.flatnonzero(steps[1:] < steps[:-1]) + 1


def _restarts_with_epochs(track: Track, points: Points, falls: Array) -> bool:
    steps = points.steps
    if not len(falls) or int(steps.max()) * len(falls) > _ROOM_FOR_STEPS:
        return False
    rises = np.diff(steps)
    rises = rises[rises > 0]
    if len(rises) < len(falls):  # mostly falling
        return False
    first_interval_ends = steps.min() + np.median(rises)
    if (steps[falls] > first_interval_ends).any() or steps[0] > first_interval_ends:
        return False
    before = points.places[falls - 1]
    after = points.places[falls]
    if (np.searchsorted(track.beginnings, before, "right") != np.searchsorted(track.beginnings, after, "right")).any():
        return len(falls) > _MOST_RESUMPTIONS
    epochs = next((logged for name, logged in track.figures.items() if name.casefold() == "epoch"), None)
    if epochs is None:
        return len(falls) >= _LEAST_RESTARTS
    return bool((_value_by(epochs, after) > _value_by(epochs, before)).all()) or len(falls) > _MOST_RESUMPTIONS


def _value_by(points: Points, places: Array) -> Array:
    return points.values[np.maximum(points.places.searchsorted(places, "right") - 1, 0)]


def _counted_on(points: Points, falls: Array) -> Points:
    """Each epoch follows the last step of the one before. If it counts from 0, its first step comes one later."""
    lengths = np.zeros_like(points.steps)
    lengths[falls] = points.steps[falls - 1] + (points.steps[falls] == 0)
    return points._replace(steps=points.steps + lengths.cumsum())


def _covers_again(earlier: Array, later: Array) -> bool:
    """Of two runs of steps that do not fall."""
    covered = np.count_nonzero((earlier >= later[0]) & (earlier <= later[-1]))
    covering = np.count_nonzero((later >= earlier[0]) & (later <= earlier[-1]))
    repeats_them = covering >= covered and bool(np.isin(later[:POINTS_OF_PROOF], earlier[earlier >= later[0]]).any())
    return bool(repeats_them or min(covered, covering) >= POINTS_OF_PROOF)


def _gaps_in(points: Points, falls: Array) -> Iterator[_Gap]:
    for fall, (earlier, later) in zip(falls, pairwise(np.split(points.steps, falls))):
        if _covers_again(earlier, later):
            yield _Gap(after=int(points.places[fall]), before=int(points.places[fall - 1]))


def _resumptions(gaps: list[_Gap], beginnings: Sequence[int]) -> list[int]:
    """The fewest places that leave one in every gap: where a writer began, if one did."""
    places: list[int] = []
    for gap in sorted(gaps):
        if not places or places[-1] <= gap.before:
            begun = (place for place in beginnings if gap.before < place <= gap.after)
            places.append(max(begun, default=gap.after))
    return places if len(places) <= _MOST_RESUMPTIONS else []


def arranged(track: Track) -> Arrangement:
    figures = dict(track.figures)
    counted_on = []
    gaps: list[_Gap] = []
    for name, points in track.figures.items():
        falls = falls_in(points.steps)
        if _restarts_with_epochs(track, points, falls):
            figures[name] = _counted_on(points, falls)
            counted_on.append(name)
        elif 0 < len(falls) <= _MOST_RESUMPTIONS:
            gaps.extend(_gaps_in(points, falls))

    resumptions = _resumptions(gaps, track.beginnings)
    result = Arrangement([{} for _ in range(len(resumptions) + 1)])
    put_in_order = {}
    for name, points in figures.items():
        edges = [0, *points.places.searchsorted(resumptions), len(points.places)]
        for stretch, (start, end) in zip(result.stretches, pairwise(edges)):
            part = points.at(slice(start, end))
            if len(falls_in(part.steps)):
                part = part.at(np.argsort(part.steps, kind="stable"))
                put_in_order[name] = True
            if start < end:
                stretch[name] = part

    if resumptions:
        result.remarks.append("the steps go back, so what follows is shown as a further run")
    if counted_on:
        result.remarks.append(f"steps that begin again are counted on from the last: {listed(counted_on)}")
    if put_in_order:
        result.remarks.append(f"sorted by step: {listed(put_in_order)}")
    return result
