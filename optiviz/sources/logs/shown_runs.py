"""Keeps runs up to date with a track. A run is replaced only if what it already shows has changed."""

from typing import NamedTuple

import numpy as np

from optiviz.record.log import Log
from optiviz.sources.feed import LoggedRun
from optiviz.sources.logs.names import distinct, listed
from optiviz.sources.logs.stretches import POINTS_OF_PROOF, arranged, falls_in
from optiviz.sources.logs.track import Points, Track
from optiviz.sources.roles import ACCURACIES, describe_roles, figure_of, names_by_role, role_of

_GROWTH_BETWEEN_ARRANGEMENTS = 2  # while loading, so that their cost stays in proportion to the log's size


class Stretch(NamedTuple):
    run: LoggedRun
    label: str  # "" for the first
    figures: dict[str, str]  # by logged name


def _is_above_one(points: Points) -> bool:
    return bool((points.values > 1).any())


def _is_beginning_of(history: Log, wanted: dict[str, Points]) -> bool:
    for figure in history.names:
        shown = history.series(figure)
        if figure not in wanted or shown.steps is None:
            return False
        start = wanted[figure].at(slice(len(shown)))
        if not (np.array_equal(start.steps, shown.steps) and np.array_equal(start.values, shown.values, True)):
            return False
    return True


def _label(logged: dict[str, Points]) -> str:
    """By the loss, or else the figure with most points, since others may have steps of their own."""
    name = names_by_role(logged).get("loss") or max(logged, key=lambda name: len(logged[name].steps))
    return f"again from step {logged[name].steps[0]}"


def _stretch(logged: dict[str, Points], label: str, earlier: LoggedRun | None) -> Stretch:
    percentages = [name for name in logged if role_of(name) in ACCURACIES and _is_above_one(logged[name])]
    chosen = names_by_role(logged, percentages)
    figures = dict(zip(logged, distinct(figure_of(name, chosen) for name in logged)))
    wanted = {figures[name]: points for name, points in logged.items()}
    run = earlier if earlier and _is_beginning_of(earlier.history, wanted) else LoggedRun("")
    for figure, points in wanted.items():
        rest = points.at(slice(len(run.history.series(figure)), None))
        run.history.extend(figure, rest.steps, rest.values)
    run.description = describe_roles(chosen)
    if percentages:
        run.description.append(f"Shown as plain numbers, since they pass 1: {listed(percentages)}.")
    return Stretch(run, label, figures)


class ShownRuns:
    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self.remarks: list[str] = []
        self._track = Track()
        self._shown: dict[str, Points] = {}
        self._shown_count = 0
        self._shifts: dict[str, int] = {}  # what is added to the steps of a figure that is counted on

    def update(self, track: Track, is_loading: bool) -> bool:
        """Returns whether anything changed."""
        is_same_track = track is self._track
        if not track.point_count or (is_same_track and track.point_count == self._shown_count):
            return False
        if not (is_same_track and self._append_news()):
            if is_loading and track.point_count < _GROWTH_BETWEEN_ARRANGEMENTS * self._shown_count:
                return False
            self._arrange(track)
        self._track = track
        self._shown = dict(track.figures)
        self._shown_count = track.point_count
        return True

    def _append_news(self) -> bool:
        """Does nothing, and returns False, unless all new points simply continue the last stretch."""
        last = self.stretches[-1]
        news = {}
        for name, points in self._track.figures.items():
            if points is self._shown.get(name):
                continue
            if name not in last.figures:
                return False
            count = len(self._shown[name].steps)
            if len(falls_in(points.steps[max(0, count - POINTS_OF_PROOF) :])):
                return False
            figure = last.figures[name]
            steps = points.steps[count:] + self._shifts[name]
            series = last.run.history.series(figure)
            if steps[0] < series.steps_of(np.array(-1)):
                return False
            news[figure] = Points(points.places[count:], steps, points.values[count:])
            if figure in ACCURACIES and _is_above_one(news[figure]):
                return False
        for figure, points in news.items():
            last.run.history.extend(figure, points.steps, points.values)
        return True

    def _arrange(self, track: Track) -> None:
        arrangement = arranged(track)
        earlier = (stretch.run for stretch in self.stretches)
        self.stretches = [
            _stretch(logged, _label(logged) if index else "", next(earlier, None))
            for index, logged in enumerate(arrangement.stretches)
        ]
        self.remarks = arrangement.remarks
        self._shifts = {
            name: int(points.steps[points.places.argmax()] - track.figures[name].steps[-1])
            for name, points in arrangement.stretches[-1].items()
        }
