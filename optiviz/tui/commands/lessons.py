"""Opening things: what the picker offers, and another scenario in the player."""

import time
from functools import partial
from pathlib import Path

from optiviz.player import recovery
from optiviz.player.editor import edit_scenario
from optiviz.player.playback import Playback
from optiviz.player.session import follow
from optiviz.record.source import Source
from optiviz.scenario.bugs import Bug, bugs
from optiviz.scenario.library import lessons
from optiviz.scenario.loading import load
from optiviz.scenario.overrides import Overrides
from optiviz.scenario.scenario import Scenario
from optiviz.sources.followed import Followed
from optiviz.sources.opening import open_feed
from optiviz.tui.commands import data, files, problems
from optiviz.tui.screens.picker import Entry, Picker
from optiviz.tui.screens.player import Player
from optiviz.watching import recent
from optiviz.watching.bug_hunt import BugHunt, preview

_RECORDINGS_LISTED = 4


def _first_function() -> Scenario:
    return load(None, Overrides(surface="himmelblau"))


def _begin_own_function(picker: Picker) -> None:
    problems.edit_formula(picker.play(_first_function()))


_OWN_WORK = [
    Entry(
        mark="+",
        name="your own function",
        title="Your own function",
        summary="Type a function of x and y as you would write it, and see optimizers descend it while you type.",
        scenario=_first_function,
        begin=_begin_own_function,
    ),
    Entry(
        mark="+",
        name="your own data",
        title="Your own data",
        summary="Train a network on a CSV file of yours, or on a bundled data set.",
        scenario=None,
        begin=lambda picker: data.choose_data(picker, picker.play),
    ),
    Entry(
        mark="+",
        name="open a file",
        title="Open a scenario file",
        summary="Open an experiment that you saved, or a lesson that someone gave you.",
        scenario=None,
        begin=lambda picker: files.open_file(picker, picker.play),
    ),
]


def _recording_entry(path: Path) -> Entry:
    def source() -> Source:
        return Followed([open_feed(path)])

    changed = time.strftime("%Y-%m-%d at %H:%M", time.localtime(path.stat().st_mtime))
    summary = f"A recording, last written on {changed}: {path}"
    return Entry("◉", path.stem, path.stem, summary, scenario=None, source=source)


def _bug_entry(bug: Bug) -> Entry:
    def begin(picker: Picker) -> None:
        picker.app.push_screen(Player(follow(BugHunt(bug))))

    title = f"Find the bug: {bug.title}"
    return Entry("?", bug.name, title, bug.symptoms, scenario=None, begin=begin, source=partial(preview, bug))


def new_picker() -> Picker:
    entries = list(map(_recording_entry, recent.recordings()[:_RECORDINGS_LISTED]))
    entries += [
        Entry(str(count), lesson.name, lesson.title, lesson.summary, partial(load, lesson.name))
        for count, lesson in enumerate(lessons(), 1)
    ]
    entries += map(_bug_entry, bugs().values())
    entries += _OWN_WORK
    for path in recovery.newest():
        summary = f"Edits that were not saved. Text that was still being typed is at the end of their file, {path}"
        entries.append(Entry("!", f"recovered {recovery.day_of(path)}", path.stem, summary, partial(load, path)))
    return Picker(entries)


def open_in_player(player: Player, scenario: Scenario) -> None:
    player.background.cancel()
    player.show(edit_scenario(scenario, Playback(True, scenario.table.speed), replacing=player.editor))
