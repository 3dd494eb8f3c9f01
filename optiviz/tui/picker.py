"""The picker: the lessons as a course, with search, a summary and a preview."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual import events
from textual.geometry import Region

from optiviz.charts.axes import boxed, message
from optiviz.charts.cells import Cells, wrapped
from optiviz.charts.palette import BOLD, marker
from optiviz.errors import InputError
from optiviz.player.session import Session
from optiviz.scenario.library import lessons
from optiviz.scenario.loading import load
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.scenario import Scenario
from optiviz.tui import recovery
from optiviz.tui.board import Board
from optiviz.tui.chrome import computing, draw_header
from optiviz.tui.commands import data, files, problems
from optiviz.tui.player import Player
from optiviz.tui.stage import Stage, Target

_SETTLING_SECONDS = 0.35  # before a network is trained for a preview


class Entry(NamedTuple):
    label: str
    title: str
    summary: str
    preview: Callable[[], Scenario] | None
    begin: Callable[[], object] | None = None  # by default, plays what is previewed


class Picker(Stage):
    def __init__(self) -> None:
        super().__init__()
        self.search, self.is_searching, self.index, self.first = "", False, 0, 0
        self.entries = [
            Entry(f"{count:>2} {each.name}", each.title, each.summary, partial(load, each.name))
            for count, each in enumerate(lessons(), 1)
        ]
        own_function = partial(load, None, Overrides(surface="himmelblau"))
        self.entries += [
            Entry(
                " + your own function",
                "Your own function",
                "Type a function of x and y as you would write it, and see optimizers descend it while you type.",
                own_function,
                lambda: self._play(own_function(), problems.edit_formula),
            ),
            Entry(
                " + your own data",
                "Your own data",
                "Train a network on a CSV file of yours, or on a bundled data set.",
                None,
                partial(data.choose_data, self, self._play),
            ),
            Entry(
                " + open a file",
                "Open a scenario file",
                "Open an experiment that you saved, or a lesson that someone gave you.",
                None,
                partial(files.open_file, self, self._play),
            ),
        ]
        for path in recovery.newest():
            summary = f"Edits that were not saved. Text that was still being typed is at the end of their file, {path}"
            self.entries.append(Entry(f" ! recovered {path.stem[5:10]}", path.stem, summary, partial(load, path)))
        self.board: Board | None = None
        self._previewed: Entry | None = None
        self._chosen_at = 0.0

    def scopes(self) -> set[str]:
        return {"all", "picker"}

    @property
    def matches(self) -> list[Entry]:
        words = self.search.lower().split()
        found = [entry for entry in self.entries if all(word in " ".join(entry[:3]).lower() for word in words)]
        return sorted(
            found, key=lambda e: (e.label[3:] != self.search.lower(), not all(word in e.label for word in words))
        )

    @property
    def entry(self) -> Entry | None:
        return next(iter(self.matches[self.index :]), None)

    def move(self, by: int) -> None:
        self.index = max(0, min(self.index + by, len(self.matches) - 1))

    def begin_search(self) -> None:
        self.is_searching = True

    def end_search(self) -> None:
        self.search, self.is_searching, self.index = "", False, 0

    def typed(self, event: events.Key) -> bool:
        if event.key == "backspace":
            self.search = self.search[:-1]
        elif event.is_printable and event.character and (self.is_searching or event.character not in "q?/ "):
            self.search += event.character
        else:
            return False
        self.is_searching, self.index = bool(self.search), 0
        return True

    def open(self) -> None:
        if (entry := self.entry) and entry.begin:
            entry.begin()
        elif entry and entry.preview:
            self._play(entry.preview())

    def _play(self, scenario: Scenario, then: Callable[[Player], object] | None = None) -> None:
        player = Player.for_scenario(scenario, experiment=self.board.session.experiment if self.board else None)
        self.board = self._previewed = None
        self.app.push_screen(player)
        if then:
            player.call_after_refresh(player.attempt, then, player)

    def work(self, seconds: float) -> bool:
        entry = self.entry
        if entry is not self._previewed:
            self._previewed, self._chosen_at = entry, time.monotonic()
            self._preview(entry)
        if self.board is None or entry is None or entry.preview is None:
            return False
        session = self.board.session
        if session.scenario.is_network and time.monotonic() < self._chosen_at + _SETTLING_SECONDS:
            return True
        is_busy = session.work(seconds or 0.01)
        session.seek(session.last)
        return is_busy

    def _preview(self, entry: Entry | None) -> None:
        try:
            if entry and entry.preview:
                scenario = Overrides(seeds=1).on(entry.preview())
                self.board = Board(Session(scenario, experiment=self.board.session.experiment if self.board else None))
        except InputError as error:
            self.say(str(error), is_error=True)

    def _click(self, _: int, row: int) -> None:
        if self.first + row == self.index:
            self.open()
        self.move(self.first + row - self.index)

    def draw(self, cells: Cells) -> bool:
        palette, matches = self.palette, self.matches
        width = min(cells.width, 31) if cells.width >= 60 else cells.width
        box, inside = boxed(width, max(0, cells.height - 2), "Lessons", palette)
        inside.write(
            1,
            0,
            f"/ {self.search}▏" if self.is_searching else "/ type to search",
            palette.accent if self.is_searching else palette.muted,
        )
        rows = max(1, inside.height - 1)
        self.first = max(0, min(self.first, self.index, len(matches) - rows), self.index - rows + 1)
        for row, entry in enumerate(matches[self.first : self.first + rows], 1):
            if is_current := entry is self.entry:
                inside.bg[row : row + 1] = palette.bar
            inside.write(
                1,
                row,
                entry.label,
                palette.highlight if is_current else palette.text,
            )
        if (below := len(matches) - self.first - rows) > 0:
            box.write_right(width - 1, box.height - 1, f" ↓ {below} more ", palette.muted)
        cells.paste(box, 0, 1)
        self.targets.append(Target(Region(1, 3, width - 2, min(rows, len(matches))), self._click))
        is_busy = cells.width > width and self._draw_details(
            cells.part(width + 1, 1, cells.width - width - 1, cells.height - 2)
        )
        busy = (
            computing(self.board.session, time.monotonic()) if self.board and self.entry and self.entry.preview else []
        )
        draw_header(cells, "optiviz · a debugger for optimizers", busy, "", palette)
        self.draw_footer(cells)
        return is_busy

    def _draw_details(self, cells: Cells) -> bool:
        palette, entry = self.palette, self.entry
        if entry is None:
            cells.paste(message(cells.width, cells.height, "", "No lesson matches. Escape clears the search.", palette))
            return False
        cells.write(0, 0, entry.title, palette.accent | BOLD)
        lines = wrapped(self.message[0] or entry.summary, cells.width - 1)
        for row, line in enumerate(lines, 1):
            cells.write(0, row, line, palette.bad if self.message[1] else palette.text)
        top = 1 + max(len(lines), 4 if cells.width < 70 else 2)
        if entry.preview is None or self.board is None or self.message[1]:
            cells.paste(message(cells.width, max(0, cells.height - top), "", "Press enter to begin.", palette), 0, top)
            return False
        session, x, row = self.board.session, 0, 0
        session.is_incomplete, legend = False, []
        for index, name in enumerate(session.scenario.names):
            x, row = (0, row + 1) if x and x + len(name) + 2 > cells.width else (x, row)
            legend.append((x, row, f"{marker(index)} {name}", palette.run(index)))
            x += len(name) + 4
        for x, line_number, text, colour in legend:
            cells.write(x, cells.height - 1 - row + line_number, text, colour)
        area = Region(0, top, cells.width, max(0, cells.height - top - row - 1))
        session.view.is_maximised = cells.width < 100
        self.board.draw(cells, area, palette)
        return session.is_incomplete or session.experiment.is_busy

    def close_jobs(self) -> None:
        if self.board:
            self.board.session.experiment.close()
