"""Quitting and going back, with a question wherever work could be lost."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from optiviz.tui.commands.files import save_scenario
from optiviz.tui.dialogs import Options, Question

if TYPE_CHECKING:
    from optiviz.tui.player import Player


def before_leaving(player: "Player | None", then: Callable[[], object]) -> None:
    """Asks in turn about text that was not applied, an export under way, and unsaved edits."""
    if player is None:
        then()
        return
    ask_again = partial(before_leaving, player, then)
    if dialog := player.optiviz.dialog_with_draft:
        dialog.ask_to_discard(ask_again)
    elif player.errand and player.errand.writes:
        player.after_errand(ask_again)
    elif player.session.has_unsaved_edits:
        options: Options = {
            "Save them": partial(save_scenario, player, ask_again),
            "Discard them": then,
            "Go back": lambda: None,
        }
        player.app.push_screen(Question("There are unsaved edits", options))
    else:
        then()


def _cancel_errand(player: "Player") -> None:
    errand = player.errand
    assert errand is not None

    def cancel() -> None:
        if player.errand:
            player.cancel_errand()
            player.say("cancelled")

    if errand.writes:
        player.app.push_screen(Question(errand.heading, {"Let it finish": lambda: None, "Cancel it": cancel}))
    else:
        cancel()


def go_back(player: "Player") -> None:
    """Undoes the innermost thing: a mode, a job, a maximised panel, and at last the player itself."""
    from optiviz.tui.commands.trials import toggle_seeds
    from optiviz.tui.picker import Picker

    session = player.session
    view = session.view

    def leave() -> None:
        player.close_jobs()
        session.edits.saved = session.scenario
        if len(player.app.screen_stack) > 1:
            player.app.pop_screen()
        else:
            player.app.push_screen(Picker())

    if view.arrows_move or view.equation is not None:
        view.arrows_move = ""
        view.equation = None
    elif player.errand:
        _cancel_errand(player)
    elif session.scenario.table.seeds > 1 and not session.experiment.done:
        toggle_seeds(player)
        player.say("cancelled the seeds")
    elif view.is_maximised:
        view.is_maximised = False
    else:
        before_leaving(player, leave)
