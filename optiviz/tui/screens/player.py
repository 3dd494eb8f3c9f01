"""The player: panels, the list of runs, notes and a timeline."""

from collections.abc import Iterable
from functools import partial

from textual.geometry import Region

from optiviz.analysis.events import Event
from optiviz.charts.cells import Cells
from optiviz.player.editor import Editor
from optiviz.player.session import Session
from optiviz.player.view import Arrows
from optiviz.record.source import Capability, Need
from optiviz.tui.chrome.commentary import Remark, draw_commentary, note_rows
from optiviz.tui.chrome.header import activity_badge, draw_player_header, session_badges
from optiviz.tui.chrome.run_list import RunList
from optiviz.tui.chrome.timeline import draw_timeline, step_at
from optiviz.tui.panels.board import Board, Placed
from optiviz.tui.screens.background import Background
from optiviz.tui.widgets.stage import WORK_SECONDS, Stage, Target, top_stage

_ARROW_MODES = {
    Arrows.START: "the arrows move the start; enter when done",
    Arrows.VIEW: "the arrows move the view; enter when done",
    Arrows.LAYERS: "↑↓ choose · enter opens a group ▸ · esc back · / filter · y figure",
}
_SECONDS_BETWEEN_LOOKS = 0.03  # for news of a source that may grow, while the picture is still
# The rows above the footer that each part needs before it is drawn.
_ROWS_FOR_A_TIMELINE = 3
_ROWS_FOR_COMMENTARY = 7
_ROWS_FOR_A_LIST = 11
_ROWS_FOR_NOTES = 15
_ROWS_FOR_EACH_RUN_LISTED = 6
_WIDE_ENOUGH_FOR_ONE_LINE = 120


class Player(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.background = Background(self)
        self.show(session)

    def show(self, session: Session) -> None:
        self.session = session
        self.board = Board(session)
        self.run_list = RunList(session)
        self._script_keys = self._keys_for_the_script()  # as the footer has them

    def on_mount(self) -> None:
        if self.session.source.may_grow:
            self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look_for_news)

    def _look_for_news(self) -> None:
        if self.is_still and top_stage(self.app) is self:
            self.session.source.work(WORK_SECONDS)
            if self.session.is_behind:
                self.wake()

    @property
    def editor(self) -> Editor:
        """For actions that need Capability.EDITING."""
        assert isinstance(self.session, Editor)
        return self.session

    def offers(self, needs: Iterable[Need]) -> bool:
        return self.session.offers(needs)

    def announce(self, event: Event) -> None:
        self.say(f"{self.session.source.unit} {event.step}: {event.text}")

    def work_out_of_sight(self, seconds: float) -> bool:
        if self.background.is_writing:
            self.background.work(seconds)
        return self.background.is_writing

    def work(self, seconds: float) -> bool:
        self.background.work(seconds)
        session = self.session
        stops_at_events = session.playback.playing and session.view.stops_at_events
        before = session.cursor
        has_work = session.work(seconds, holds_still=self.app.screen is not self)
        event = session.stop_at_event(before, session.cursor) if stops_at_events else None
        if event:
            self.announce(event)
        self._hear_the_script()
        return has_work or self.background.task is not None

    def _keys_for_the_script(self) -> list[bool]:
        return [self.offers([need]) for need in (Capability.STEERING, Capability.PAUSED)]

    def _hear_the_script(self) -> None:
        script_keys = self._keys_for_the_script()
        if script_keys != self._script_keys:
            self._script_keys = script_keys
            self.refresh_bindings()
            if self.offers([Capability.PAUSED]):
                self.said = None  # which may be that it will pause
        for report in self.session.source.take_reports():
            self.say(report.text, report.is_refusal)

    @property
    def is_incomplete(self) -> bool:
        return self.board.is_incomplete or self.session.source.is_busy

    def _list_rows(self, height: int) -> int:
        if height < _ROWS_FOR_A_LIST:
            return 0
        most_runs = 1 + (height + 1) // _ROWS_FOR_EACH_RUN_LISTED
        return 1 + min(len(self.session.runs), most_runs)

    def _commentary_rows(self, width: int, height: int) -> int:
        if height < _ROWS_FOR_COMMENTARY:
            return 0
        if height < _ROWS_FOR_NOTES:
            return 1
        least = 1 if width >= _WIDE_ENOUGH_FOR_ONE_LINE else 2
        return max(least, 1 + note_rows(self.session, width))

    def _message(self) -> Remark | None:
        if self.said:
            return Remark([self.said.text], self.palette.bad if self.said.is_error else self.palette.accent)
        if self.session.view.arrows in _ARROW_MODES:
            return Remark([_ARROW_MODES[self.session.view.arrows]], self.palette.accent)
        return None

    def _badges(self) -> list[str]:
        activity = self.session.source.activity
        if task := self.background.task:
            busy = [f"{activity_badge(task.activity, task.job.seconds_left)}, esc cancels"]
        else:
            busy = [activity_badge(activity)] if activity else []
        return [*busy, *session_badges(self.session)]

    def draw(self, cells: Cells) -> None:
        session = self.session
        palette = self.palette
        width = cells.width
        timeline = Region(0, cells.height - 1, width, 1)
        rows = self._commentary_rows(width, cells.height)
        commentary = Region(0, timeline.y - rows, width, rows)
        rows = self._list_rows(cells.height)
        run_list = Region(0, commentary.y - rows, width, rows)
        panels = Region(0, 1, width, run_list.y - 1)

        if panels.height > 0:
            for placed in self.board.draw(cells, panels, palette):
                self.targets.append(Target(placed.region, partial(self._click_panel, placed)))
        if run_list.height:
            self.run_list.draw(cells.part(*run_list), palette)
            _, below_headings = run_list.split_horizontal(1)
            self.targets.append(Target(below_headings, self._click_run))
        if commentary.height:
            draw_commentary(cells.part(*commentary), session, self._message(), palette)
        if cells.height >= _ROWS_FOR_A_TIMELINE:
            draw_timeline(cells.part(1, timeline.y, width - 2, 1), session, palette)
            self.targets.append(Target(timeline, self._click_timeline, drags=True))
        draw_player_header(cells, session, self._badges(), palette)

    def _click_panel(self, placed: Placed, column: int, row: int) -> None:
        view = self.session.view
        if placed.place >= len(view.panels):  # it was closed since the last frame
            return
        view.selected = placed.place
        if placed.is_split or not self.offers([Capability.EDITING]):
            return
        position = self.board.panel(view.panels[placed.place]).position_at(column, row)
        if position:
            self.editor.move_start(position)

    def _click_run(self, _: int, row: int) -> None:
        self.session.focus = min(self.run_list.first + row, len(self.session.runs) - 1)

    def _click_timeline(self, column: int, _: int) -> None:
        self.session.seek(step_at(column - 1, self.size.width - 2, self.session.last))

    def close_jobs(self) -> None:
        self.background.cancel()
        self.session.source.close()
