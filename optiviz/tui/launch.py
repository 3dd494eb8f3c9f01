"""Starts the TUI."""

import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from optiviz.errors import InputError

if TYPE_CHECKING:
    from optiviz.scenario.scenario import Scenario


def launch(
    load: "Callable[[], Scenario] | None",
    paused: bool = False,
    speed: float | None = None,
    markers: str = "braille",
    theme: str = "dark",
) -> None:
    """Opens the player on the scenario that `load` gives, or else the picker."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout and sys.stdout.isatty()):
        raise InputError("the TUI needs a terminal; for results without one, use: optiviz run")
    if speed is not None and not 0 < speed < math.inf:
        raise InputError("--speed must be a number above 0")
    scenario = load() if load else None
    from optiviz.player.editor import edit_scenario
    from optiviz.player.playback import Playback
    from optiviz.tui.app import OptivizApp
    from optiviz.tui.guard import run_guarded

    session = edit_scenario(scenario, Playback(not paused, speed or scenario.table.speed)) if scenario else None
    if status := run_guarded(OptivizApp(session, markers, theme)):
        sys.exit(status)
