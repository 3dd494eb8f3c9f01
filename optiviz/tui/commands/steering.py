"""Stepping in on a script that is training now."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from optiviz.errors import InputError
from optiviz.player.interventions import check_it_is_not_past, read_change, read_condition, snapshots_to_offer
from optiviz.record.controls import Controls, Snapshot
from optiviz.recorder.steering.changes import NO_CHANGES, NO_LIMIT
from optiviz.recorder.steering.conditions import Condition
from optiviz.text import exact, number
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Choose, Command, Options, Prompt, do_nothing


class _Setting(NamedTuple):
    option: str
    question: str
    hint: str


_SETTINGS = {
    "rate": _Setting("Scale the rate", "Multiply the script's rate by", "Such as 0.1. Its scheduler goes on working."),
    "decay": _Setting("Change weight decay", "Weight decay", "For the groups that have some, or for all if none has."),
    "clip": _Setting(
        "Change, add or remove clipping",
        "Clip gradients to",
        "The limit of the script's clipping, or else of their norm; or 'off'.",
    ),
}
_TO_UNDO = "Leave it empty for the script's own."


def _controls(player: Player) -> Controls:
    """Anew each time, since the process may have changed while a dialog was open."""
    controls = player.session.controls
    if controls is None:
        raise InputError("the script has ended")
    return controls


def pause(player: Player) -> None:
    _controls(player).pause()


def resume(player: Player) -> None:
    _controls(player).resume()
    player.session.go_to_the_end()


def take_one_update(player: Player) -> None:
    _controls(player).take_one_update()
    player.session.go_to_the_end()


def stop(player: Player) -> None:
    options: Options = {"Go back": do_nothing, "Stop it, as Ctrl-C would": lambda: _controls(player).stop()}
    player.app.push_screen(Choose("Stop the script?", options, searches=False))


def _change(player: Player, settings: dict[str, float | None]) -> None:
    def change(is_for_all: bool) -> None:
        _controls(player).change(settings, is_for_all)

    if name := _controls(player).name_among_several:
        options: Options = {f"Only {name}": partial(change, False), "All of them": partial(change, True)}
        player.app.push_screen(Choose("For which optimizers?", options, searches=False))
    else:
        change(is_for_all=True)


def _ask_for_change(player: Player, name: str) -> None:
    def check(text: str) -> Command:
        return partial(_change, player, {name: read_change(name, text)})

    value = getattr(_controls(player).changes, name)
    initial = "" if value is None else "off" if value == NO_LIMIT else exact(value)
    setting = _SETTINGS[name]
    hint = setting.hint if value is None else f"{setting.hint}\n{_TO_UNDO}"
    player.app.push_screen(Prompt(setting.question, initial, check, hint))


def step_in(player: Player) -> None:
    controls = _controls(player)
    in_force = controls.changes.words()
    options: Options = {}
    for name, setting in _SETTINGS.items():
        now = f" (now {in_force[name]})" if name in in_force else ""
        options[setting.option + now] = partial(_ask_for_change, player, name)
    if controls.standing.changes:
        options["Go back to the script's own settings"] = partial(_change, player, NO_CHANGES._asdict())
    options["Restore earlier weights"] = partial(restore, player)
    options["Stop the script"] = partial(stop, player)
    hint = "Each is marked in the recording, and stays if you quit."
    player.app.push_screen(Choose("Step in", options, hint, searches=False))


def restore(player: Player) -> None:
    session = player.session
    controls = _controls(player)
    history = controls.history

    def label(snapshot: Snapshot) -> str:
        text = f"Step {snapshot.step}" if snapshot.step else "Step 0, before the first update"
        if snapshot.is_present:
            return f"{text} (the present weights)"
        following = snapshot.step + 1  # whose loss is that of these weights
        is_known = following <= history.last and history.has_value("loss", following)
        return f"{text} (the next loss was {number(history.value('loss', following))})" if is_known else text

    def use(snapshot: Snapshot) -> None:
        _controls(player).restore(snapshot)
        session.go_to_the_end()

    options: Options = {label(each): partial(use, each) for each in snapshots_to_offer(controls, session.cursor)}
    hint = "The script's step count, schedule and data go on from where they are."
    if finding := controls.paused_for:
        hint = f"The finding ({finding.title}) is from step {finding.step}. {hint}"
    player.app.push_screen(Choose("Restore the weights and optimizer state of", options, hint, searches=False))


def _add_condition(player: Player, condition: Condition) -> None:
    _controls(player).add_condition(condition)
    is_known = not condition.is_logged or any(condition.figure in history for history in player.session.histories)
    doubt = "" if is_known else f", though it has logged no {condition.figure} yet"
    player.say(f"the script will pause at {condition.text}{doubt}")


def _ask_for_condition(player: Player) -> None:
    def check(text: str) -> Command:
        controls = _controls(player)
        condition = read_condition(text, controls.history)
        if not controls.has_trials_to_come:  # in which it could still hold
            check_it_is_not_past(condition, controls.history)
        return partial(_add_condition, player, condition)

    controls = _controls(player)
    controls.check()
    name = controls.name_among_several
    hint = "loss > 5 · gradient_norm not finite · rate < 1e-6 · step = 900\nor a figure that it logs: val_loss < 0.3"
    player.app.push_screen(
        Prompt(f"Pause the script when, for {name}" if name else "Pause the script when", "", check, hint)
    )


def _break_on_findings(player: Player, is_on: bool) -> None:
    _controls(player).break_on_findings(is_on)
    player.say(f"the script will {'' if is_on else 'not '}pause at a new finding")


def _remove_condition(player: Player, condition: Condition) -> None:
    _controls(player).remove_condition(condition)
    player.say(f"the script will not pause at {condition.text}")


def choose_breakpoint(player: Player, for_playback: Callable[[Player], None]) -> None:
    controls = _controls(player)
    options: Options = {"Pause the script on a condition": partial(_ask_for_condition, player)}
    if not controls.breaks_on_findings:
        options["Pause the script at a new finding"] = partial(_break_on_findings, player, True)
    else:
        options["Remove: a new finding"] = partial(_break_on_findings, player, False)
    for condition in controls.conditions:
        run = "" if condition.run is None else f" (optimizer {condition.run + 1})"
        options[f"Remove: {condition.text}{run}"] = partial(_remove_condition, player, condition)
    options["Set a breakpoint for playback alone"] = partial(for_playback, player)
    hint = "The script's breakpoints lapse when you quit."
    player.app.push_screen(Choose("Breakpoint", options, hint, searches=False))
