"""A session on a scenario, which the user can change."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

from optiviz.arrays import Array
from optiviz.player.edits import Edits, Version, differs
from optiviz.player.knobs import knobs
from optiviz.player.playback import Playback
from optiviz.player.session import Ghost, Session, Setting
from optiviz.record.source import Capability, Note
from optiviz.scenario.raw import Raw, forget_lesson
from optiviz.scenario.scenario import Scenario
from optiviz.sources.simulation import Simulation

_SECONDS_FOR_AN_EDIT = 0.012  # of computing before its first frame
_DIGITS_OF_A_START = 3  # after the first digit of the view's width


def _problem(scenario: Scenario) -> object:
    return scenario.formula, len(scenario.start), scenario.table.data


class Editor(Session):
    source: Simulation

    def __init__(self, source: Simulation, playback: Playback | None = None) -> None:
        super().__init__(source, playback)
        self.edits = Edits(source.scenario)

    @property
    def scenario(self) -> Scenario:
        """The one on screen, which may be a preview."""
        return self.source.scenario

    @property
    def has_unsaved_edits(self) -> bool:
        return differs(self.edits.current.scenario, self.edits.saved)

    @property
    def notes(self) -> list[Note]:
        """Only for as long as no edit has made them untrue."""
        return [] if differs(self.scenario, self.edits.original) else super().notes

    @property
    def knobs(self) -> dict[str, Any]:
        return knobs(self.scenario, self.focus, first_rate=self.focused.value("rate", 1))

    @property
    def marked_setting(self) -> Setting | None:
        values = self.knobs
        name = self.view.knob
        if name not in values:
            return None
        changes = self.runs[self.focus].changes
        return Setting(f"@{changes[-1]} {name}" if changes else name, values[name])

    def focused_run(self, keep_name: bool = False) -> Raw:
        """A copy, as a file would hold it."""
        run = copy.deepcopy(self.scenario.raw["run"][self.focus])
        if not keep_name:
            run.pop("name", None)
        return run

    def version_with(self, scenario: Scenario) -> Version:
        """For a scenario with the same runs."""
        return Version(scenario, self.styles, self.focus)

    def display(self, version: Version) -> None:
        self.source.load(version.scenario)
        self.styles = version.styles
        self.focus = version.focus
        self.view.hidden &= set(self.styles) - {self.styles[self.focus]}
        self._take_in_source()

    def switch_to(self, version: Version) -> None:
        """Shows another version with the cursor where it was, and the focused run's old path as a ghost."""
        playback = self.playback
        goal = playback.goal or self.cursor
        if self.cursor == self.last:
            goal = version.scenario.budget
        is_same_problem = _problem(version.scenario) == _problem(self.scenario)
        keeps_window = is_same_problem and Capability.SURFACE in self.source.capabilities
        self.view.window = self.window if keeps_window else None
        style = version.styles[version.focus]
        before = dict(zip(self.styles, self.histories)).get(style)

        self.display(version)
        self.shows_future = True
        self.ghost = None
        if is_same_problem and before and before.has_begun and before not in self.histories:
            self.ghost = Ghost(style, before)
        are_quick = [self.source.is_quick(index) for index in range(len(self.runs))]
        playback.goal = None if playback.playing and not all(are_quick) else goal
        if any(are_quick):
            self.source.work(_SECONDS_FOR_AN_EDIT)
            self._take_in_source()
        playback.cursor = min(playback.cursor, self.newest)

    def edited(self, change: Callable[[Raw], object]) -> Scenario:
        """Checks an edit, without applying it."""

        def change_and_forget(raw: Raw) -> None:
            change(raw)
            forget_lesson(raw)

        return self.edits.current.scenario.edited(change_and_forget)

    def _commit(self, version: Version) -> None:
        self.edits.current = self.edits.current._replace(focus=self.focus)
        self.edits.add(version)
        self.switch_to(version)

    def commit(self, scenario: Scenario) -> None:
        self._commit(self.version_with(scenario))

    def edit(self, change: Callable[[Raw], object]) -> None:
        self.commit(self.edited(change))

    def undo(self) -> None:
        self.switch_to(self.edits.undo())

    def redo(self) -> None:
        self.switch_to(self.edits.redo())

    def add_run(self, run: Raw, rules: Raw | None = None) -> None:
        def append(raw: Raw) -> None:
            raw["run"].append(run)
            if rules:
                raw["rule"] = raw.get("rule", {}) | rules

        count = len(self.styles)
        free_style = min(set(range(count + 1)) - set(self.styles))
        self._commit(Version(self.edited(append), (*self.styles, free_style), focus=count))

    def remove_run(self, index: int) -> None:
        styles = self.styles[:index] + self.styles[index + 1 :]
        scenario = self.edited(lambda raw: raw["run"].pop(index))
        self._commit(Version(scenario, styles, focus=min(index, len(styles) - 1)))

    def move_start(self, position: Sequence[float] | Array) -> None:
        """Rounded to what the view can tell apart."""
        start = [
            round(float(coordinate), _DIGITS_OF_A_START - math.floor(math.log10(high - low)))
            for coordinate, (low, high) in zip(position, self.window)
        ]
        self.edit(lambda raw: raw["surface"].update(start=start))

    def reload_code(self, scenario: Scenario) -> None:
        """Takes the place of the current version, since the old code is gone."""
        if not self.has_unsaved_edits:
            self.edits.saved = scenario
        self.source.experiment.forget_user_code()
        self.edits.current = self.version_with(scenario)
        self.switch_to(self.edits.current)


def edit_scenario(scenario: Scenario, playback: Playback | None = None, replacing: Editor | None = None) -> Editor:
    """A session that is replaced hands over its worker, and so whatever that has loaded."""
    if replacing is None:
        return Editor(Simulation.for_watching(scenario), playback)
    replacing.source.load(scenario)
    return Editor(replacing.source, playback)
