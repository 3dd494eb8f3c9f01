"""The player: panels, the table of runs, notes and a timeline."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.geometry import Region

from optiviz.charts.cells import Cells
from optiviz.errors import InputError
from optiviz.jobs.experiment import Experiment
from optiviz.jobs.job import PooledJob
from optiviz.player.playback import Playback
from optiviz.player.session import Session
from optiviz.scenario.scenario import Scenario
from optiviz.tui.board import Board
from optiviz.tui.chrome import (
    computing,
    draw_header,
    draw_timeline,
    job_activity,
    position_text,
    session_badges,
)
from optiviz.tui.commands.moving import stop_at_event
from optiviz.tui.commentary import draw_commentary, note_rows
from optiviz.tui.dialogs import Options, Question
from optiviz.tui.run_table import RunTable
from optiviz.tui.stage import Stage, Target

_ARROW_MODES = {
    "start": "the arrows move the start; enter when done",
    "view": "the arrows move the view; enter when done",
}


class BackgroundJob(NamedTuple):
    """A job that runs beside playback."""

    label: str
    job: PooledJob
    then: Callable[[], object]
    writes: Path | None = None

    @property
    def heading(self) -> str:
        return f"Still {self.label} {self.writes or ''}".rstrip()


class Player(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.errand: BackgroundJob | None = None
        self.show(session)

    @classmethod
    def for_scenario(
        cls, scenario: Scenario, paused: bool = False, speed: float | None = None, experiment: Experiment | None = None
    ) -> "Player":
        return cls(Session(scenario, Playback(not paused, speed or scenario.table.speed), experiment))

    def on_mount(self) -> None:
        self.optiviz.last_player = self

    def scopes(self) -> set[str]:
        return {"all", "player", "network" if self.session.scenario.is_network else "surface"}

    def show(self, session: Session) -> None:
        self.session, self.board, self.table = session, Board(session), RunTable(session)
        self.saved_as: Path | None = None
        self.saved_content = session.scenario.file_text.content

    def open(self, scenario: Scenario) -> None:
        self.cancel_errand()
        self.show(Session(scenario, Playback(True, scenario.table.speed), self.session.experiment))

    def start_errand(self, errand: BackgroundJob) -> None:
        if self.errand:
            self.after_errand(partial(self.start_errand, errand))
        else:
            self.errand = errand

    def after_errand(self, then: Callable[[], object]) -> None:
        """Asks whether to wait for the errand or to cancel it. It may finish while the question is open."""
        assert self.errand is not None

        def wait() -> None:
            if errand := self.errand:
                self.errand = errand._replace(then=lambda: (errand.then(), then()))
            else:
                then()

        def cancel() -> None:
            self.cancel_errand()
            then()

        options: Options = {"Wait for it, then go on": wait, "Cancel it": cancel, "Go back": lambda: None}
        self.app.push_screen(Question(self.errand.heading, options))

    def cancel_errand(self) -> None:
        if self.errand:
            self.errand.job.close()
        self.errand = None

    def _continue_errand(self, seconds: float) -> None:
        errand, self.errand = self.errand, None
        assert errand is not None
        try:
            errand.job.work(seconds)
            if errand.job.done:
                errand.then()
            else:
                self.errand = errand
        except InputError as error:
            errand.job.close()
            self.say(str(error), is_error=True)

    def work_out_of_sight(self, seconds: float) -> bool:
        if self.errand and self.errand.writes and seconds:
            self._continue_errand(seconds)
        return bool(self.errand and self.errand.writes)

    def work(self, seconds: float) -> bool:
        session = self.session
        before, was_playing = session.cursor, session.playback.playing
        if self.errand and seconds:
            self._continue_errand(seconds)
        is_busy = session.work(seconds, holds_still=self.app.screen is not self)
        if was_playing and session.view.stops_at_events:
            stop_at_event(self, before, session.cursor)
        return is_busy or self.errand is not None

    def draw(self, cells: Cells) -> bool:
        session, palette, (width, height) = self.session, self.palette, (cells.width, cells.height)
        session.is_incomplete, now = False, time.monotonic()
        table_rows = 1 + min(len(session.traces), max(1, height // 6 + 1)) if height >= 12 else 0
        text_rows = max(2 if width < 120 else 1, 1 + note_rows(session, width)) if height >= 16 else int(height >= 8)
        table_top = height - 2 - text_rows - table_rows
        if table_top > 1:
            self.targets += self.board.draw(cells, Region(0, 1, width, table_top - 1), palette)
        if table_rows:
            self.table.draw(cells.part(0, table_top, width, table_rows), palette)
            self.targets.append(Target(Region(0, table_top + 1, width, table_rows - 1), self._click_run))
        if height >= 4:
            message = self.message if self.message[0] else (_ARROW_MODES.get(session.view.arrows_move, ""), False)
            draw_commentary(cells.part(0, height - 2 - text_rows, width, text_rows), session, message, palette)
            draw_timeline(cells.part(1, height - 2, width - 2, 1), session, palette)
            self.targets.append(Target(Region(0, height - 2, width, 1), self._click_timeline, drags=True))
            self.draw_footer(cells)
        busy = (
            [job_activity(self.errand.label, self.errand.job, now) + ", esc cancels"]
            if self.errand
            else computing(session, now)
        )
        draw_header(cells, session.scenario.title, [*busy, *session_badges(session)], position_text(session), palette)
        return session.is_incomplete or session.experiment.is_busy

    def _click_run(self, _: int, row: int) -> None:
        self.session.focus = min(self.table.first + row, len(self.session.traces) - 1)

    def _click_timeline(self, column: int, _: int) -> None:
        self.session.seek(round((column - 1) / max(1, self.size.width - 3) * self.session.last))

    def close_jobs(self) -> None:
        self.cancel_errand()
        self.session.experiment.close()
