"""Changing one run's settings: by a nudge, or in a branch from the cursor on."""

from typing import Any

from optiviz.errors import InputError
from optiviz.player.editor import Editor
from optiviz.player.knobs import turned
from optiviz.player.session import Setting
from optiviz.scenario.raw import Raw
from optiviz.scenario.run_text import parse_run, set_value
from optiviz.text import exact
from optiviz.tui.commands.runs import adding
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Command, Prompt


def _marked_knob(editor: Editor) -> Setting:
    """Or the first, if this run lacks the marked one."""
    values = editor.knobs
    name = editor.view.knob if editor.view.knob in values else next(iter(values))
    return Setting(name, values[name])


def _put(run: Raw, stage: Raw, name: str, value: Any) -> None:
    """`stage` is the run itself, or one of its changes."""
    if name.startswith("schedule.") and "schedule" not in stage:  # a change names its whole schedule
        latest_first = [*reversed(run.get("change", [])), run]
        stage["schedule"] = next(each["schedule"] for each in latest_first if "schedule" in each)
    set_value(stage, name, value)


def pick_knob(player: Player, direction: int) -> None:
    view = player.session.view
    values = player.editor.knobs
    names = list(values)
    place = names.index(view.knob) + direction if view.knob in names else 0
    view.knob = names[place % len(names)]
    player.say(f"[ and ] now turn {view.knob}, which is {exact(values[view.knob])}")


def nudge(player: Player, direction: int, is_coarse: bool = False) -> None:
    """On a branch, it is the last change that is turned."""
    editor = player.editor
    name, old = _marked_knob(editor)
    editor.view.knob = name
    value = turned(name, old, direction, is_coarse)

    def change(raw: Raw) -> None:
        run = raw["run"][editor.focus]
        last_stage = max(reversed(run.get("change", [])), key=lambda stage: int(stage["at"]), default=run)
        _put(run, last_stage, name, value)

    if value != old:
        editor.edit(change)


def _branched(editor: Editor, at: int, typed: Raw) -> Raw:
    run = editor.focused_run()
    run["change"] = [earlier for earlier in run.get("change", []) if earlier["at"] <= at]
    has_a_schedule = editor.scenario.runs[editor.focus].phase_after(at).schedule is not None
    change: Raw = {"at": at}
    for name, value in typed.items():
        if name == "schedule" and has_a_schedule and "kind" not in value:
            for key, inner in value.items():
                _put(run, change, f"schedule.{key}", inner)
        elif name != "optimizer":
            change[name] = value
    if change.keys() == {"at"}:
        raise InputError("give a setting to change, as in lr=0.01")
    run["change"].append(change)
    return run


def branch(player: Player) -> None:
    editor = player.editor
    editor.pause()
    at = editor.cursor
    if editor.focused.has_ended_by(at):
        raise InputError("this run has ended by now; go back to a step before its end to branch")
    knob, now = _marked_knob(editor)

    def check(text: str) -> Command:
        is_a_bare_value = text and "=" not in text
        typed = parse_run(f"run {knob}={text}" if is_a_bare_value else f"run {text}")
        return adding(editor, _branched(editor, at, typed))

    hint = "The branch keeps the optimizer's state, and the original stays in view."
    player.app.push_screen(Prompt(f"Branch after {editor.source.unit} {at}", f"{knob}={exact(now)}", check, hint))
