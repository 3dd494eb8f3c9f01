"""The picker: the lessons as a course, with search, a summary and a preview."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.geometry import Region
from textual.widgets import Input, Static

from optiviz.charts.axes import message
from optiviz.charts.cells import Cells
from optiviz.charts.palette import marker
from optiviz.errors import InputError
from optiviz.player.editor import Editor, edit_scenario
from optiviz.player.playback import Playback
from optiviz.player.session import follow
from optiviz.record.source import Source
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.scenario import Scenario
from optiviz.text import printable
from optiviz.tui.chrome.header import activity_badge
from optiviz.tui.panels.board import Board
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.footer import SteadyFooter
from optiviz.tui.widgets.options import ChangingList
from optiviz.tui.widgets.stage import WORK_SECONDS, Stage

_SETTLING_SECONDS = 0.35  # before slow runs are started for a preview
_KEYS_THAT_DO_NOT_START_A_SEARCH = "q?/ "
_WIDE_ENOUGH_FOR_ALL_PANELS = 100
_LEGEND_GAP = 2


class Entry(NamedTuple):
    mark: str  # its number in the course, or a sign
    name: str
    title: str
    summary: str
    scenario: Callable[[], Scenario] | None  # to preview
    begin: Callable[["Picker"], object] | None = None  # by default, plays the scenario
    source: Callable[[], Source] | None = None  # to preview and play, in place of a scenario

    @property
    def label(self) -> str:
        return f"{self.mark:>2} {self.name}"


def _matching(entries: Sequence[Entry], search: str) -> list[Entry]:
    """An exact name first, then names that hold the words, and then titles and summaries that do."""
    words = search.lower().split()

    def holds_all(text: str) -> bool:
        return all(word in text.lower() for word in words)

    found = [entry for entry in entries if holds_all(f"{entry.label} {entry.title} {entry.summary}")]
    return sorted(found, key=lambda entry: (entry.name != search.lower(), not holds_all(entry.label)))


def _legend_rows(names: Sequence[str], width: int) -> list[dict[int, str]]:
    """For each row, its entries by run."""
    rows: list[dict[int, str]] = [{}]
    for index, name in enumerate(names):
        text = f"{marker(index)} {name}"
        taken = sum(len(earlier) + _LEGEND_GAP for earlier in rows[-1].values())
        if taken and taken + len(text) > width:
            rows.append({})
        rows[-1][index] = text
    return rows


class _List(ChangingList):
    chosen_before_click: int | None = None

    def on_click(self, event: events.Click) -> None:
        """Comes before the list's own handler, which chooses what was clicked."""
        self.chosen_before_click = self.highlighted


class Picker(Stage):
    HORIZONTAL_BREAKPOINTS = [(0, "-list-only"), (60, "-narrow"), (102, "-wide")]  # noqa: RUF012 (Textual's type)

    def __init__(self, entries: Sequence[Entry]) -> None:
        super().__init__()
        self.entries = entries
        self.matches = list(entries)
        self.search = Input(placeholder="/ type to search", select_on_focus=False)
        self.search.cursor_blink = False
        self.list = _List(*(Content(printable(entry.label)) for entry in entries))
        self._box = Vertical(id="lessons")
        has_recordings = any(entry.source and not entry.begin for entry in entries)
        self._box.border_title = "Recordings and lessons" if has_recordings else "Lessons"
        self._activity = Static(id="activity")
        self._title = Static(id="title")
        self._summary = Static(id="summary")
        self._preview: Editor | None = None  # kept while other entries are chosen, for its worker
        self._board: Board | None = None
        self._previewed: Entry | None = None
        self._chosen_at = 0.0

    def compose(self) -> ComposeResult:
        with Horizontal(id="header"):
            yield Static("optiviz · a debugger for optimizers", id="name")
            yield self._activity
        with Horizontal():
            with self._box:
                yield self.search
                yield self.list
            with Vertical(id="details"):
                yield self._title
                yield self._summary
                yield self.canvas
        yield SteadyFooter()

    def on_mount(self) -> None:
        self.watch(self.list, "scroll_y", self.wake, init=False)

    @property
    def entry(self) -> Entry | None:
        return self.matches[self.list.highlighted or 0] if self.matches else None

    def move(self, by: int) -> None:
        self.list.highlighted = (self.list.highlighted or 0) + by  # which the list keeps in range

    def begin_search(self) -> None:
        self.set_focus(self.search)

    def end_search(self) -> None:
        self.set_focus(None)
        if self.search.value:
            self.search.clear()
            self._filter()

    def before_typing(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            self.begin_search()
        elif event.key == "backspace" and len(self.search.value) <= 1:
            self.attempt(self.end_search)
        elif event.is_printable and event.character and event.character not in _KEYS_THAT_DO_NOT_START_A_SEARCH:
            self.begin_search()

    def on_input_changed(self) -> None:
        if _matching(self.entries, self.search.value) != self.matches:
            self.attempt(self._filter)

    def _filter(self) -> None:
        self.matches = _matching(self.entries, self.search.value)
        self.list.set_options([Content(printable(entry.label)) for entry in self.matches])
        self.list.action_first()

    def on_option_list_option_selected(self) -> None:
        """A click previews an entry, and a second one opens it."""
        was_chosen = self.list.highlighted == self.list.chosen_before_click
        if was_chosen and self.app.screen is self:
            self.attempt(self.open)
        self.wake()

    def open(self) -> None:
        entry = self.entry
        if entry and entry.begin:
            entry.begin(self)
        elif entry and entry.scenario:
            self.play(entry.scenario())
        elif entry and entry.source:
            source = self._board.session.source if self._board and entry is self._previewed else entry.source()
            self._previewed = None
            self.app.push_screen(Player(follow(source)))

    def play(self, scenario: Scenario) -> Player:
        player = Player(edit_scenario(scenario, Playback(True, scenario.table.speed), replacing=self._preview))
        self._preview = None
        self._board = None
        self._previewed = None
        self.app.push_screen(player)
        return player

    def _choose(self, entry: Entry | None) -> None:
        self._previewed = entry
        self._chosen_at = time.monotonic()
        self._board = None
        try:
            if entry and entry.source:
                self._board = Board(follow(entry.source()))
            elif entry and entry.scenario:
                self._preview = edit_scenario(Overrides(seeds=1).on(entry.scenario()), replacing=self._preview)
                self._board = Board(self._preview)
        except InputError as error:
            self.say(str(error), is_error=True)

    def _hint(self) -> str:
        if self.focused is self.search:
            return "esc clears"
        below = round(self.list.max_scroll_y - self.list.scroll_y)
        return f"↓ {below} more" if below > 0 else ""

    def _show_texts(self) -> None:
        entry = self.entry
        summary = entry.summary if entry else ""
        activity = self._board.session.source.activity if self._board else None
        _update(self._title, entry.title if entry else "")
        _update(self._summary, self.said.text if self.said else summary)
        _update(self._activity, activity_badge(activity) if activity else "")
        if (self._box.border_subtitle or "") != self._hint():
            self._box.border_subtitle = self._hint()
        self._summary.set_class(bool(self.said and self.said.is_error), "error")

    def work(self, seconds: float) -> bool:
        if self.entry is not self._previewed:
            self._choose(self.entry)
        has_work = self._work_on_preview(seconds or WORK_SECONDS)
        self._show_texts()
        return has_work

    def _work_on_preview(self, seconds: float) -> bool:
        if self._board is None:
            return False
        preview = self._board.session
        is_slow = isinstance(preview, Editor) and not preview.source.is_quick(0)
        if is_slow and time.monotonic() < self._chosen_at + _SETTLING_SECONDS:
            return True
        preview.view.is_maximised = self.canvas.size.width < _WIDE_ENOUGH_FOR_ALL_PANELS
        has_work = preview.work(seconds)
        preview.seek(preview.last)
        return has_work

    @property
    def is_incomplete(self) -> bool:
        return self._board is not None and (self._board.is_incomplete or self._board.session.source.is_busy)

    def draw(self, cells: Cells) -> None:
        palette = self.palette
        if self._board is None:
            text = "Press enter to begin." if self.entry else "No lesson matches. Escape clears the search."
            cells.paste(message(cells.width, cells.height, "", text, palette))
            return
        legend = _legend_rows([run.name for run in self._board.session.runs], cells.width)
        top = cells.height - len(legend)
        self._board.draw(cells, Region(0, 0, cells.width, max(0, top)), palette)
        for row, entries in enumerate(legend, top):
            x = 0
            for index, text in entries.items():
                x = cells.write(x, row, text, palette.run(index)) + _LEGEND_GAP

    def close_jobs(self) -> None:
        if self._preview:
            self._preview.source.close()


def _update(label: Static, text: str) -> None:
    """Only if it has changed, since every update costs a layout."""
    content = Content(printable(text))
    if label.content != content:
        label.update(content)
