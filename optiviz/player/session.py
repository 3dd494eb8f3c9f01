"""One source as the user has it: the cursor, the focused run and the view."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from optiviz.analysis.events import OF_NOISY_RUNS, Breakpoint, Event, known_events
from optiviz.arrays import Window
from optiviz.player.playback import Playback
from optiviz.player.reports import Reports
from optiviz.player.view import View
from optiviz.player.window import followed
from optiviz.record.answer import Answer
from optiviz.record.controls import Controls, Motion, Standing
from optiviz.record.explanation import Explanation
from optiviz.record.history import History
from optiviz.record.layer_table import LayerTables
from optiviz.record.replay import LAST_UPDATE
from optiviz.record.source import Capability, Need, Note, Source
from optiviz.slots import Slots

_SECONDS_BETWEEN_REDRAWS = 0.15  # of whole charts, while rows stream in
_NEAREST_HORIZON = 10
_GROWTH_OF_THE_HORIZON = 1.25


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
        presentation = source.presentation
        self.view = View(list(presentation.panels), log_loss=presentation.log_loss, smoothing=presentation.smoothing)
        if Capability.LOGGED in source.capabilities:
            self.view.breakpoint = Breakpoint(OF_NOISY_RUNS)
        self._focus = 0
        self._follows_the_trials = True  # until the user chooses another run than the live trial's
        self.styles: tuple[int, ...] = ()  # each run's colour and marker
        self.ghost: Ghost | None = None
        self.shows_future = False  # after an edit, the whole new path is drawn
        self.version = 0  # rises whenever charts have to be built again
        self._layer_tables = Slots()
        self._take_in_source()

    def _take_in_source(self) -> None:
        source = self.source
        self._source_version = source.version
        self._taken_in_at = time.monotonic()
        self.runs = tuple(source.runs)
        self.histories = [run.history for run in self.runs]
        self.styles = (*self.styles, *range(len(self.styles), len(self.runs)))[: len(self.runs)]
        self._focus = min(self._focus, len(self.runs) - 1)  # a log that is rewritten may have fewer runs
        self.live_trial = source.live_trial
        if self.live_trial and self._follows_the_trials:
            self._focus = self.live_trial.run
        if not self.visible:
            self.view.hidden.clear()
        self.newest = source.newest
        self.last = source.last
        self.is_live = source.is_live
        self.reports = Reports(source)
        self.version += 1

    @property
    def focus(self) -> int:
        return self._focus

    @focus.setter
    def focus(self, index: int) -> None:
        self._focus = index
        self._follows_the_trials = self.live_trial is None or index == self.live_trial.run

    @property
    def cursor(self) -> int:
        return self.playback.cursor

    @property
    def present_step(self) -> int:
        """The cursor or, while that follows a race from the end of its longest run, the live trial's step."""
        return self.histories[self.live_trial.run].last if self.live_trial and self.is_following else self.cursor

    @property
    def horizon(self) -> int:
        """The end of the charts' axis. While the source grows it moves in stages, so that curves hold still."""
        if not self.is_live:
            return max(1, self.last)
        stage = math.ceil(math.log(max(_NEAREST_HORIZON, self.last), _GROWTH_OF_THE_HORIZON))
        return math.ceil(_GROWTH_OF_THE_HORIZON**stage)

    @property
    def is_following(self) -> bool:
        return self.is_live and self.playback.stays_at_the_end

    @property
    def focused(self) -> History:
        return self.histories[self.focus]

    @property
    def controls(self) -> Controls | None:
        """Of the focused run's script, while that is live."""
        return self.source.controls(min(self.focus, len(self.source.runs) - 1))

    @property
    def standing(self) -> Standing:
        controls = self.controls
        return controls.standing if controls else Standing()

    def is_paused(self, index: int) -> bool:
        """Whether a run's script is."""
        is_there = index < len(self.source.runs) and self.histories[index].outcome is None
        controls = self.source.controls(index) if is_there else None
        return controls is not None and controls.standing.motion is Motion.PAUSED

    def offers(self, needs: Iterable[Need]) -> bool:
        """What can be done to a script depends on the focus too."""

        def is_met(need: Need) -> bool:
            if need is Capability.STEERING:
                return self.controls is not None
            if need is Capability.PAUSED:
                return self.standing.motion is not Motion.RUNNING
            return self.source.offers([need])

        return all(map(is_met, needs))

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

    def layer_tables(self, index: int) -> LayerTables:
        finer = self.source.by_update(index)
        history = finer.value if finer and finer.value else self.histories[index]
        return self._layer_tables.get(index, history.identity, lambda: LayerTables(history))

    @property
    def printed_length(self) -> int:
        """How much of the focused run's console had been written before the step after the cursor's ended."""
        console = self.source.console(self.focus)
        if console is None:
            return 0
        times = self.focused.series("time")
        place = times.place_of(self.cursor) + 1
        is_at_the_end = self.cursor >= self.last or place >= len(times)
        return len(console) if is_at_the_end else console.length_at(times.values[place])

    def printed(self, count: int) -> list[str]:
        """The last lines of that."""
        console = self.source.console(self.focus)
        return console.lines(self.printed_length, count) if console else []

    @property
    def is_behind(self) -> bool:
        return self.source.version != self._source_version

    def work(self, seconds: float, holds_still: bool = False) -> bool:
        """Moves the source and the cursor on. Returns whether there is more to do."""
        source = self.source
        source.work(seconds)
        is_due = time.monotonic() > self._taken_in_at + _SECONDS_BETWEEN_REDRAWS
        if self.is_behind and (is_due or not self.newest or source.activity is None):
            self._take_in_source()
        was_playing = self.playback.playing
        self.playback.tick(0 if holds_still else self.speed, self.newest, self.last)
        if was_playing and not self.playback.playing and source.may_grow:
            self.playback.stays_at_the_end = True
        position = self.focused.position_at(self.cursor) if self.view.follows else None
        if position is not None:
            self.view.window = followed(self.window, position)
        return source.is_busy or self.playback.playing

    def seek(self, step: int) -> None:
        self.playback.seek(min(step, self.last), self.newest)
        self.view.update = LAST_UPDATE
        if self.view.is_slow:
            self.view.equation = 0

    def go_to_the_end(self) -> None:
        self.seek(self.last)
        self.playback.stays_at_the_end = self.source.may_grow

    def pause(self) -> None:
        self.seek(self.present_step)

    def step(self, direction: int) -> None:
        """To the next step at which something was recorded, or the one before."""
        histories = [self.histories[index] for index in self.visible]
        beside = (history.step_beside(self.present_step, direction) for history in histories)
        steps = [step for step in beside if step is not None]
        self.seek(min(steps, key=lambda step: direction * step, default=self.present_step + direction))

    def stop_at_event(self, start: int, limit: int) -> Event | None:
        """Moves to the first event on the way from one step to another, if there is one."""
        visible = [index for index in self.visible if index < len(self.source.runs)]
        runs = [self.runs[index] for index in visible]
        event = self.view.breakpoint.find(runs, start, limit, known_events(self.source, visible))
        if event:
            self.seek(event.step)
        return event


def follow(source: Source) -> Session:
    """A session at the source's end, which stays there as that moves on."""
    session = Session(source)
    session.go_to_the_end()
    return session
