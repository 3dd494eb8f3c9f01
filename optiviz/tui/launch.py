"""Starts the TUI. It is imported late, so that bad input is refused at once."""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from optiviz.errors import InputError

if TYPE_CHECKING:
    from optiviz.player.session import Session
    from optiviz.scenario.bugs import Bug
    from optiviz.scenario.scenario import Scenario
    from optiviz.tui.widgets.terminal import Training


def check_terminal(otherwise: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise InputError(f"the TUI needs a terminal; {otherwise}")


def _check_speed(speed: float | None) -> None:
    if speed is not None and not 0 < speed < math.inf:
        raise InputError("--speed must be a number above 0")


def show(session: "Session | None", markers: str, theme: str, training: "Training | None" = None) -> None:
    """With no session, it opens the picker. It returns only if the user quits."""
    from optiviz.tui.app import OptivizApp
    from optiviz.tui.guard import run_guarded

    app = OptivizApp(session, markers, theme)
    app.training = training
    if status := run_guarded(app):
        sys.exit(status)


def launch(
    load: "Callable[[], Scenario] | None",
    paused: bool = False,
    speed: float | None = None,
    markers: str = "braille",
    theme: str = "dark",
) -> None:
    """Opens the player on the scenario that `load` gives, or else the picker."""
    check_terminal("for results without one, use: optiviz run")
    _check_speed(speed)
    scenario = load() if load else None
    from optiviz.player.editor import edit_scenario
    from optiviz.player.playback import Playback

    session = edit_scenario(scenario, Playback(not paused, speed or scenario.table.speed)) if scenario else None
    show(session, markers, theme)


def launch_logged(
    names: Sequence[str | Path],
    paused: bool = False,
    speed: float | None = None,
    markers: str = "braille",
    theme: str = "dark",
) -> None:
    """Opens the player on recordings and logs: at their end, unless it is told how to play from their start."""
    check_terminal("for the figures without one, use: optiviz export")
    _check_speed(speed)
    from optiviz.player.playback import Playback
    from optiviz.player.session import Session, follow
    from optiviz.sources.opening import open_logged

    source = open_logged(names)
    show(Session(source, Playback(not paused, speed)) if paused or speed else follow(source), markers, theme)


def launch_bug_hunt(bug: "Bug", markers: str, theme: str) -> None:
    check_terminal("this lesson is only for the player")
    from optiviz.player.session import follow
    from optiviz.watching.bug_hunt import BugHunt

    show(follow(BugHunt(bug)), markers, theme)
