"""One source as the user has it: the cursor, the focused run and the view."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from optiviz.analysis.events import Event
from optiviz.arrays import Window
from optiviz.player.playback import Playback
from optiviz.player.reports import Reports
from optiviz.player.view import View
from optiviz.player.window import followed
from optiviz.record.answer import Answer
from optiviz.record.explanation import Explanation
from optiviz.record.history import History
from optiviz.record.replay import LAST_UPDATE
from optiviz.record.source import Note, Source

_SECONDS_BETWEEN_REDRAWS = 0.15  # of whole charts, while rows stream in


class Ghost(NamedTuple):
    """What a run did before an edit."""

    style: int
    history: History


class Setting(NamedTuple):
    name: str
    value: object


class Session:
    def __init__(self, source: Source, playback: Playback | None = None) -> None:
        self.source = source
        self.playback = playback or Playback()
        self.view = View(list(source.presentation.panels), log_loss=source.presentation.log_loss)
        self.focus = 0
        self.styles: tuple[int, ...] = ()  # each run's colour and marker
        self.ghost: Ghost | None = None
        self.shows_future = False  # after an edit, the whole new path is drawn
        self.version = 0  # rises whenever charts have to be built again
        self._take_in_source()

    def _take_in_source(self) -> None:
        source = self.source
        self._source_version = source.version
        self._taken_in_at = time.monotonic()
        self.runs = tuple(source.runs)
        self.histories = [run.history for run in self.runs]
        self.styles += tuple(range(len(self.styles), len(self.runs)))
        self.newest = source.newest
        self.last = source.last
        self.reports = Reports(source)
        self.version += 1

    @property
    def cursor(self) -> int:
        return self.playback.cursor

    @property
    def focused(self) -> History:
        return self.histories[self.focus]

    @property
    def visible(self) -> list[int]:
        """The runs that are drawn, in the source's order."""
        return [index for index, style in enumerate(self.styles) if style not in self.view.hidden]

    def focus_last(self, runs: Sequence[int]) -> list[int]:
        return sorted(runs, key=lambda index: index == self.focus)

    @property
    def seed_count(self) -> int:
        return len(self.runs[0].seeds)

    @property
    def window(self) -> Window:
        terrain = self.source.terrain
        chosen = self.view.window
        return chosen if chosen and len(chosen) == len(terrain.start) else terrain.view

    @property
    def notes(self) -> list[Note]:
        return [Note(min(note.at, self.last), note.text) for note in self.source.notes]

    @property
    def speed(self) -> float:
        return self.playback.speed(self.last, [note.at for note in self.notes])

    @property
    def has_unsaved_edits(self) -> bool:
        return False

    @property
    def marked_setting(self) -> Setting | None:
        """The focused run's setting that keys would turn."""
        return None

    def ghost_among(self, runs: Sequence[int]) -> History | None:
        if self.ghost and any(self.styles[index] == self.ghost.style for index in runs):
            return self.ghost.history
        return None

    def shows_the_end_of(self, index: int) -> bool:
        return self.shows_future or self.histories[index].has_ended_by(self.cursor)

    def update_at_cursor(self, index: int) -> int | None:
        """The step that led to the cursor or, at the start, the first. None if the run has taken none."""
        return min(max(1, self.cursor), self.histories[index].last) or None

    def explanation(self) -> Answer[Explanation] | None:
        step = self.update_at_cursor(self.focus)
        return self.source.replay.explanation(self.focus, step, self.view.update) if step else None

    def work(self, seconds: float, holds_still: bool = False) -> bool:
        """Moves the source and the cursor on. Returns whether there is more to do."""
        source = self.source
        source.work(seconds)
        is_due = time.monotonic() > self._taken_in_at + _SECONDS_BETWEEN_REDRAWS
        if source.version != self._source_version and (is_due or not self.newest or source.activity is None):
            self._take_in_source()
        self.playback.tick(0 if holds_still else self.speed, self.newest, self.last)
        position = self.focused.position_at(self.cursor) if self.view.follows else None
        if position is not None:
            self.view.window = followed(self.window, position)
        return source.is_busy or self.playback.playing

    def seek(self, step: int) -> None:
        self.playback.seek(min(step, self.last), self.newest)
        self.view.update = LAST_UPDATE
        if self.view.is_slow:
            self.view.equation = 0

    def pause(self) -> None:
        self.seek(self.cursor)

    def step(self, direction: int) -> None:
        """To the next step at which something was recorded, or the one before."""
        histories = [self.histories[index] for index in self.visible]
        beside = (history.step_beside(self.cursor, direction) for history in histories)
        steps = [step for step in beside if step is not None]
        self.seek(min(steps, key=lambda step: direction * step, default=self.cursor + direction))

    def stop_at_event(self, start: int, limit: int) -> Event | None:
        """Moves to the first event on the way from one step to another, if there is one."""
        event = self.view.breakpoint.find([self.runs[index] for index in self.visible], start, limit)
        if event:
            self.seek(event.step)
        return event
