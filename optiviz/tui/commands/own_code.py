"""Bringing in rules and code of one's own."""

from collections.abc import Callable, Container
from functools import partial
from itertools import chain, count
from typing import TYPE_CHECKING

from optiviz.errors import InputError
from optiviz.optimizers import catalogue
from optiviz.player.edits import Version
from optiviz.scenario.code import Code
from optiviz.scenario.loading import parse_toml
from optiviz.scenario.raw import Raw, TypedTable
from optiviz.scenario.saving.save import rule_text, to_toml
from optiviz.tui.commands.runs import focused_run
from optiviz.tui.dialogs import Choose, TextEditor

if TYPE_CHECKING:
    from optiviz.tui.player import Player


def _unused_name(original: str, taken: Container[str]) -> str:
    """A second copy must not take the place of the first."""
    names = chain([f"my_{original}"], (f"my_{original}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def edit_rule(player: "Player") -> None:
    """Opens the focused run's own rule, or else a copy of a built-in one."""
    session = player.session

    def check(text: str) -> Callable[[], None]:
        content = parse_toml(text, "the rule")
        if list(content) != ["rule"] or not isinstance(content["rule"], dict) or len(content["rule"]) != 1:
            raise InputError("the text must hold exactly one [rule.NAME] table")
        ((name, table),) = content["rule"].items()
        is_as_written = name in session.scenario.table.rule and text == rule_text(session.scenario, name)
        if is_as_written:
            table = session.scenario.raw["rule"][name]
        elif isinstance(table, dict):
            table = TypedTable(table)
            table.text = text
        edited = session.edited(lambda raw: raw.setdefault("rule", {}).update({name: table}))
        if any(run.optimizer == name for run in edited.runs):
            return partial(session.commit, edited)
        shared = ("batch_size",) if "lr" in table.get("settings", {}) else ("lr", "batch_size")
        inherited = {key: value for key, value in focused_run(session).items() if key in shared}
        return partial(session.add_run, {"optimizer": name} | inherited, {name: table})

    def open_editor(name: str) -> None:
        if name in session.scenario.table.rule:
            text = rule_text(session.scenario, name)
        else:
            rule = catalogue.built_in(name)
            run = session.scenario.runs[session.focus]
            settings = run.phases[0].settings if run.optimizer == name else dict(rule.settings)
            text = to_toml({"rule": {_unused_name(name, session.scenario.table.rule): rule.as_table(settings)}})
        hint = "w is the weights, g the gradient and t the step, from 1. State carries over between steps."
        player.app.push_screen(TextEditor("Update rule", text, check, hint))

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
