"""Quitting and going back, with a question wherever work could be lost."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import App

from optiviz.player.view import Arrows
from optiviz.record.source import Capability
from optiviz.scenario.scenario import Scenario
from optiviz.tui.commands.files import save_scenario
from optiviz.tui.commands.layers import back_out
from optiviz.tui.commands.lessons import new_picker, open_in_player
from optiviz.tui.commands.trials import toggle_seeds
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Command, Dialog, Options, Question, do_nothing
from optiviz.tui.widgets.stage import Stage
from optiviz.tui.widgets.terminal import TerminalApp


def _player_of(app: App[Any]) -> Player | None:
    return next((screen for screen in reversed(app.screen_stack) if isinstance(screen, Player)), None)


def before_leaving(app: App[Any], then: Command) -> None:
    """Asks in turn about text that was not applied, an export under way, and unsaved edits."""
    ask_again = partial(before_leaving, app, then)
    dialog = next((screen for screen in app.screen_stack if isinstance(screen, Dialog) and screen.draft), None)
    player = _player_of(app)
    if dialog:
        dialog.ask_to_discard(ask_again)
    elif player and player.background.is_writing:
        player.background.ask_to_wait(ask_again)
    elif player and player.session.has_unsaved_edits:
        options: Options = {
            "Save them": partial(save_scenario, player, ask_again),
            "Discard them": then,
            "Go back": do_nothing,
        }
        app.push_screen(Question("There are unsaved edits", options))
    else:
        then()


def _ask_about_training(app: TerminalApp) -> None:
    """Of a script that it has only joined, the player asks only if it has paused that."""
    player = _player_of(app)
    is_paused = player is not None and player.offers([Capability.PAUSED])
    training = app.training if app.training and app.training.status is None else None
    if not (training or is_paused):
        app.exit()
        return

    def stop() -> None:
        if training:
            training.interrupt()
        elif player and player.session.controls:
            player.session.controls.stop()
        app.exit()

    options: Options = {
        f"Quit, and {'let it go on' if is_paused else 'leave it running'} (optiviz play joins it again)": app.exit,
        "Stop it, as Ctrl-C would, and quit": stop,
        "Go back": do_nothing,
    }
    app.push_screen(Question("The script is paused" if is_paused else "The script is still running", options))


def ask_and_quit(app: TerminalApp) -> None:
    before_leaving(app, partial(_ask_about_training, app))


def quit_app(stage: Stage) -> None:
    ask_and_quit(stage.terminal)


def replace_scenario(player: Player, choose: Callable[[Stage, Callable[[Scenario], object]], None]) -> None:
    before_leaving(player.app, partial(choose, player, partial(open_in_player, player)))


def _cancel_task(player: Player) -> None:
    task = player.background.task
    assert task is not None

    def cancel() -> None:
        if player.background.task:
            player.background.cancel()
            player.say("cancelled")

    if task.writes:
        player.app.push_screen(Question(task.heading, {"Let it finish": do_nothing, "Cancel it": cancel}))
    else:
        cancel()


def _leave_for_the_picker(player: Player) -> None:
    player.close_jobs()
    if player.offers([Capability.EDITING]):
        player.editor.edits.saved = player.editor.scenario  # the user has chosen to discard any edits
    if len(player.app.screen_stack) > 1:
        player.leave()
    else:
        player.app.push_screen(new_picker())


def go_back(player: Player) -> None:
    """Undoes the innermost thing: a mode, a job, a maximised panel, and at last the player itself."""
    session = player.session
    view = session.view
    is_running_seeds = session.seed_count > 1 and session.source.activity is not None
    if view.arrows is Arrows.LAYERS:
        back_out(player)
    elif view.arrows is not Arrows.CURSOR or view.is_slow:
        view.arrows = Arrows.CURSOR
        view.equation = None
    elif player.background.task:
        _cancel_task(player)
    elif is_running_seeds and player.offers([Capability.EDITING]):
        toggle_seeds(player)
        player.say("cancelled the seeds")
    elif view.is_maximised:
        view.is_maximised = False
    elif player.offers([Capability.PAUSED]):
        options: Options = {"Go back": do_nothing, "Leave, and let it go on": partial(_leave_for_the_picker, player)}
        player.app.push_screen(Question("The script is paused", options))
    else:
        before_leaving(player.app, partial(_leave_for_the_picker, player))
