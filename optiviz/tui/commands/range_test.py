"""Runs a recording's command again, as a range test."""

import shlex
from functools import partial
from pathlib import Path

from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from optiviz.errors import InputError
from optiviz.player.session import follow
from optiviz.record.outcome import ENDED
from optiviz.recorder.trial import breaking
from optiviz.sources.feed import LoggedRun
from optiviz.sources.followed import Followed
from optiviz.sources.recording.feed import RecordingFeed
from optiviz.sources.recording.words import script_among
from optiviz.text import printable
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Options, do_nothing
from optiviz.tui.widgets.terminal import Training
from optiviz.watching import recent
from optiviz.watching.command import KeptCommand
from optiviz.watching.environment import USERS_ENVIRONMENT
from optiviz.watching.new_recording import without_secrets
from optiviz.watching.race import Race
from optiviz.watching.started import Started, recall
from optiviz.watching.starting import begin_recording

_INSTEAD = "use: optiviz watch --range-test SCRIPT.py"


class _Both:
    """So that quitting still asks about the script that was running before."""

    def __init__(self, earlier: Training, later: Training) -> None:
        self._earlier = earlier
        self._later = later

    @property
    def status(self) -> int | None:
        return None if self._earlier.status is None else self._later.status

    def interrupt(self) -> None:
        self._earlier.interrupt()
        self._later.interrupt()


class _Confirmation(Choose):
    """The command comes first, and the box is as tall as that needs."""

    def __init__(self, command: str, options: Options, hint: str) -> None:
        super().__init__("Run this command again, with a rising rate?", options, hint, searches=False)
        self._command = Static(Content(printable(command)))

    def body(self) -> list[Widget]:
        return [self._command, *super().body()]

    def on_resize(self) -> None:
        self.list.styles.height = len(self.options)
        self.query_one(Vertical).styles.height = "auto"


def _focused(player: Player) -> tuple[RecordingFeed, LoggedRun]:
    source = player.session.source
    for feed in source.feeds if isinstance(source, Followed) else ():
        for run in feed.runs:
            if isinstance(feed, RecordingFeed) and run.history is player.session.focused:
                return feed, run
    raise InputError(f"this run has no command to run again; {_INSTEAD}")


def _race_for(feed: RecordingFeed, run: LoggedRun, started: Started) -> Race:
    """Of the focused trial's optimizer, and short enough for the script."""
    trials = zip(feed.trials.all, started.replacements)
    replacements = [replacement for trial, replacement in trials if any(each is run for each in trial.runs)]
    history = run.history
    was_ended_early = feed.trials.race and feed.trials.race.steps
    has_run_its_length = history.outcome and history.outcome.code == ENDED and not was_ended_early
    steps = min(breaking.USUAL_STEPS, history.last) if has_run_its_length else breaking.USUAL_STEPS
    return Race(replacements, max(breaking.FEWEST_STEPS, steps), is_range_test=True)


def _start(player: Player, started: Started, race: Race) -> None:
    folder = Path(started.folder)
    if not folder.is_dir():
        raise InputError(f"the command's folder {folder} is no longer there")
    path = recent.default_path(f"{Path(script_among(started.words)).stem}-range")
    recording, words, _ = begin_recording(path, started.words, race, folder)
    training = KeptCommand(words, USERS_ENVIRONMENT, recording, folder)
    terminal = player.terminal
    terminal.training = _Both(terminal.training, training) if terminal.training else training
    feed = RecordingFeed(recording.path)
    feed.read()
    player.app.push_screen(Player(follow(Followed([feed]))))


def ask(player: Player) -> None:
    feed, run = _focused(player)
    try:
        started = recall(feed.command.started if feed.command else 0.0)
    except InputError as error:
        raise InputError(f"{error}; {_INSTEAD}") from None
    race = _race_for(feed, run, started)
    optimizers = "".join(f" with {replacement.name}" for replacement in race.replacements)
    beside = " The script is still running, and will share the machine with it." if feed.is_live else ""
    command = f"{shlex.join(without_secrets(started.words))}\nin {started.folder}\n"
    hint = f"It runs{optimizers} for at most {race.steps} updates, and replaces no checkpoint.{beside}"
    options: Options = {"Run it": partial(_start, player, started, race), "Go back": do_nothing}
    player.app.push_screen(_Confirmation(command, options, hint))
