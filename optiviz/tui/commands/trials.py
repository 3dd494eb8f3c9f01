"""Repeating runs: over seeds, or in a search for their best settings."""

from functools import partial
from typing import Any

from optiviz.errors import InputError
from optiviz.formula.typed import read_number
from optiviz.player.editor import Editor
from optiviz.scenario.overrides import Overrides
from optiviz.search.tuning import Tuning
from optiviz.tui.screens.background import Task
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Command, Prompt, Reader

_USUAL_SEEDS = 12


def _using_seeds(editor: Editor, count: Any) -> Command:
    """The scenario checks the count. Several seeds run on NumPy, so going back to one restores its engine."""
    engine = editor.edits.original.table.engine if count == 1 else None
    return partial(editor.commit, editor.scenario.edited(Overrides(seeds=count, engine=engine).apply))


def toggle_seeds(player: Player) -> None:
    editor = player.editor
    if editor.seed_count > 1:
        _using_seeds(editor, 1)()
    elif editor.source.depends_on_seed:
        _using_seeds(editor, _USUAL_SEEDS)()
        player.say(f"{_USUAL_SEEDS} seeds; S goes back to one, and # chooses how many")
    else:
        raise InputError("seeds change nothing on a surface, unless a run has noise")


def choose_seed_count(player: Player) -> None:
    def check(text: str) -> Command:
        return _using_seeds(player.editor, read_number(text))

    player.app.push_screen(Prompt("Number of seeds", str(_USUAL_SEEDS), check))


def fair_race(player: Player) -> None:
    editor = player.editor
    tuning = Tuning(editor.scenario, interactive=True)

    def start_playing() -> None:
        editor.playback.playing = True

    def race() -> None:
        if editor.scenario is not tuning.scenario:
            raise InputError("the runs were edited during tuning, so its result was not used; R tunes again")
        editor.commit(tuning.winners())
        editor.seek(0)
        editor.ghost = None
        editor.shows_future = False
        player.app.push_screen(Reader("A fair race", tuning.summary(), on_close=start_playing))

    player.background.start(Task("tuning", tuning, then=[race]))
