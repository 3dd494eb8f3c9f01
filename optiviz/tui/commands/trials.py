"""Repeating runs: over seeds, or in a search for their best settings."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.player.session import Session
from optiviz.scenario.overrides import Overrides
from optiviz.search.tuning import Tuning
from optiviz.tui.dialogs import Prompt, Reader

if TYPE_CHECKING:
    from optiviz.tui.player import Player


def _using_seeds(session: Session, count: int) -> Callable[[], None]:
    """Several seeds run on NumPy, so going back to one restores the scenario's engine."""
    engine = session.edits.original.table.engine if count == 1 else None
    return partial(session.commit, session.scenario.edited(Overrides(seeds=count, engine=engine).apply))


def toggle_seeds(player: "Player") -> None:
    session = player.session
    if session.scenario.table.seeds > 1:
        _using_seeds(session, 1)()
    elif not session.scenario.is_network and not any(
        phase.noise for run in session.scenario.runs for phase in run.phases
    ):
        raise InputError("seeds change nothing on a surface, unless a run has noise")
    else:
        _using_seeds(session, 12)()
        player.say("12 seeds; S goes back to one, and # chooses how many")


def choose_seed_count(player: "Player") -> None:
    def check(text: str) -> Callable[[], None]:
        return _using_seeds(player.session, read_number(text))  # type: ignore[arg-type]

    player.app.push_screen(Prompt("Number of seeds", "12", check))


def fair_race(player: "Player") -> None:
    from optiviz.tui.player import BackgroundJob

    session = player.session
    tuning = Tuning(session.scenario, interactive=True)

    def race() -> None:
        if session.scenario is not tuning.scenario:
            raise InputError("the runs were edited during tuning, so its result was not used; R tunes again")
        session.commit(tuning.winners())
        session.seek(0)
        session.ghost, session.shows_future = None, False
        player.app.push_screen(
            Reader("A fair race", tuning.summary(), lambda: setattr(session.playback, "playing", True))
        )

    player.start_errand(BackgroundJob("tuning", tuning, race))
