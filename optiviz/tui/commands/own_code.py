"""Bringing in rules and code of one's own."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.scenario.code import Code
from optiviz.scenario.loading import parse_toml
from optiviz.scenario.raw import Raw
from optiviz.scenario.saving import to_toml
from optiviz.tui.commands.runs import focused_run
from optiviz.tui.dialogs import Choose, TextEditor
from optiviz.tui.edits import Version

if TYPE_CHECKING:
    from optiviz.tui.player import Player


def edit_rule(player: "Player") -> None:
    """Opens the focused run's own rule, or else a copy of a built-in one."""
    session = player.session

    def check(text: str) -> Callable[[], None]:
        content = parse_toml(text, "the rule")
        if list(content) != ["rule"] or not isinstance(content["rule"], dict) or len(content["rule"]) != 1:
            raise InputError("the text must hold exactly one [rule.NAME] table")
        ((name, table),) = content["rule"].items()
        edited = session.edited(lambda raw: raw.setdefault("rule", {}).update({name: table}))
        if any(run.optimizer == name for run in edited.runs):
            return partial(session.commit, edited)
        shared = ("batch_size",) if "lr" in table.get("settings", {}) else ("lr", "batch_size")
        inherited = {key: value for key, value in focused_run(session).items() if key in shared}
        return partial(session.add_run, {"optimizer": name} | inherited, {name: table})

    def open_editor(name: str) -> None:
        table = session.scenario.raw.get("rule", {}).get(name)
        if table is None:
            rule, run = catalogue.built_in(name), session.scenario.runs[session.focus]
            settings = run.phases[0].settings if run.optimizer == name else dict(rule.settings)
            name, table = f"my_{name}", rule.as_table(settings)
        hint = "w is the weights, g the gradient and t the step, from 1. State carries over between steps."
        player.app.push_screen(TextEditor("Update rule", to_toml({"rule": {name: table}}), check, hint))

    current = str(session.scenario.runs[session.focus].optimizer)
    names = sorted([*session.scenario.table.rule, *catalogue.NAMES], key=lambda name: name != current)
    player.app.push_screen(Choose("Write a rule, starting from", {name: partial(open_editor, name) for name in names}))


def reload_code(player: "Player") -> None:
    session = player.session

    def refresh(raw: Raw) -> None:
        for table, key in [(raw.get("network", {}), "model"), *((run, "optimizer") for run in raw["run"])]:
            if isinstance(table.get(key), Code):
                table[key] = Code.parse(str(table[key]))

    scenario, was_saved = session.scenario.edited(refresh), not session.has_unsaved_edits
    session.experiment.forget_user_code()
    session.edits.current = Version(scenario, session.styles, session.focus)
    session.edits.saved = scenario if was_saved else session.edits.saved
    session.switch_to(session.edits.current)
    player.say("reloaded")
